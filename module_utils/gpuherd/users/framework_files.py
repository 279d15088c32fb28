"""What a Python's frameworks were built for. None is imported. It runs as the user: see bundle."""

from __future__ import absolute_import, division, print_function

import glob
import importlib
import json
import os
import re
import sys

from ..system.as_user import emitter
from ..system.elf import read_elf
from ..system.files import read_text
from ..system.libraries import cache_entries, cache_listing

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

    Build = Tuple[Optional[str], List[str], List[str]]

DISTRIBUTIONS = {
    "torch": "torch$",
    "jax": r"jax(lib|-cuda\d+-(plugin|pjrt))?$",
    "cupy": r"cupy(-cuda\w+)?$",
    "tensorflow": r"(tensorflow(-[cg]pu|-cpu-aws|-aarch64)?|tf-nightly(-cpu)?)$",
}
CUDA_LIBRARY = re.compile(r"lib(cu(?!da\.)|nv(?!idia)|nccl)\w*\.so[.\d]*$")
WHEEL_LIBRARY = re.compile(r"^(\S+/(lib\w+\.so[.\d]*)),", re.MULTILINE)
# A CUDA build that does not say for which version.
SOME_CUDA = ""


def _search(pattern, path):
    # type: (str, str) -> Optional[str]
    found = re.search(pattern, read_text(path) or "", re.MULTILINE)
    return found.group(1) if found else None


def _on_path(pattern):
    # type: (str) -> List[str]
    escaped = (re.sub(r"([*?[])", r"[\1]", folder) for folder in sys.path)
    return [path for each in escaped for path in sorted(glob.glob(os.path.join(each, pattern)))]


def _installed():
    # type: () -> Dict[str, Tuple[str, str]]
    """Each distribution's version and folder of records. The first on the path wins."""
    names = ((path, os.path.basename(path)) for path in reversed(_on_path("*-*.dist-info")))
    parts = ((path, name[: -len(".dist-info")].rpartition("-")) for path, name in names)
    return {name.lower().replace("_", "-"): (version, path) for path, (name, _, version) in parts}


def _torch(folder):
    # type: (str) -> Build
    """Each reader gives the CUDA version, the GPU code, and the libraries that it must have."""
    cuda = _search(r"^cuda\b[^=]*= *['\"]([\d.]+)", folder + "/version.py")
    flags = _search(r"NVCC_FLAGS_EXTRA (.*)", folder + "/include/ATen/cuda/CUDAConfig.h") or ""
    codes = re.findall(r"\w+", " ".join(re.findall(r"code=\[?([\w,]+)", flags)))
    # Before 2.0, the library was split.
    parts = (read_elf(folder + "/lib/libtorch_cuda" + end) for end in (".so", "_cpp.so"))
    needed = [name for elf in parts if elf for name in elf["needed"]]
    return cuda, codes, sorted(set(filter(CUDA_LIBRARY.match, needed)))


def _runtime_and_blas(cuda):
    # type: (Optional[str]) -> List[str]
    """Before CUDA 12, a library's number is not always the toolkit's."""
    major = int((cuda or "0").split(".")[0])
    return [name % major for name in ("libcudart.so.%d", "libcublas.so.%d") if major >= 12]


def _jax(_):
    # type: (str) -> Build
    majors = [path.rpartition("cuda")[2] for path in _on_path("jax_plugins/xla_cuda[0-9][0-9]")]
    # Older releases had CUDA in jaxlib itself.
    cuda = max(majors) if majors else SOME_CUDA if _on_path("jaxlib/cuda/*.so") else None
    return cuda, [], _runtime_and_blas(cuda)


def _cupy(folder):
    # type: (str) -> Build
    cuda = _search(r'"cuda": *"(\d+(?:\.\d+)?)', folder + "/.data/_wheel.json") or SOME_CUDA
    # It has the runtime built in, and compiles its kernels as it goes.
    return cuda, [], [name.replace("cudart", "nvrtc") for name in _runtime_and_blas(cuda)]


def _tensorflow(folder):
    # type: (str) -> Build
    path = folder + "/python/platform/build_info.py"
    if _search(r"is_cuda_build\W+(True|False)", path) == "False":
        return None, [], []
    cuda = _search(r"cuda_version\W+(\d+\.\d+)", path) or SOME_CUDA
    codes = re.findall(r"\w+", _search(r"cuda_compute_capabilities\W+\[(.*?)\]", path) or "")
    cudnn = _search(r"cudnn_version\W+(\d+)", path)
    return cuda, codes, _runtime_and_blas(cuda) + (["libcudnn.so." + cudnn] if cudnn else [])


READERS = (("torch", _torch), ("jax", _jax), ("cupy", _cupy), ("tensorflow", _tensorflow))


def _wheel_libraries(installed):
    # type: (Dict[str, Tuple[str, str]]) -> Dict[str, Tuple[str, str]]
    """The path and version of each library that one of NVIDIA's wheels has brought."""
    return {
        library: (os.path.join(os.path.dirname(records), path), version)
        for name, (version, records) in installed.items()
        if name.startswith("nvidia-")
        for path, library in WHEEL_LIBRARY.findall(read_text(records + "/RECORD") or "")
    }


def _first(name, folders):
    # type: (str, List[str]) -> Optional[str]
    paths = (os.path.join(folder, name) for folder in folders)
    return next((os.path.realpath(path) for path in paths if os.path.isfile(path)), None)


def _libraries(folder, needed, of_wheels, cached):
    # type: (str, List[str], Dict[str, Tuple[str, str]], List[str]) -> List[Dict[str, Any]]
    """Each that it needs, and those that they need in turn, with where the loader could get it."""
    searched = list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    homes = [os.environ.get(name) for name in ("CUDA_PATH", "CUDA_HOME")] + ["/usr/local/cuda"]
    elsewhere = [folder + "/lib", folder + ".libs", sys.prefix + "/lib"] + cached
    elsewhere += [home + "/lib64" for home in homes if home]
    found, names = [], list(needed)
    for name in names:
        path, version = of_wheels.get(name, ("", None))
        own, on_path = _first(name, [os.path.dirname(path)]), _first(name, searched)
        is_found = bool(own or on_path or _first(name, elsewhere))
        found.append(
            {"name": name, "own": own, "version": version, "on_path": on_path, "is_found": is_found}
        )
        elf = read_elf(own) if own else None
        names += [n for n in (elf["needed"] if elf else []) if n in of_wheels and n not in names]
    return found


def _folder_of(name):
    # type: (str) -> Optional[str]
    """What an uninstall leaves behind has no __init__.py, and is no package."""
    spec = importlib.import_module("importlib.util").find_spec(name)
    is_package = spec and spec.submodule_search_locations and spec.has_location
    return str(os.path.dirname(spec.origin)) if is_package else None


def main(request_text):
    # type: (str) -> None
    emit, installed = emitter(json.loads(request_text)["marker"]), _installed()
    of_wheels, frameworks = _wheel_libraries(installed), []
    cached = sorted({os.path.dirname(path) for _, path in cache_entries(cache_listing())})
    for name, read in READERS:
        folder = _folder_of(name)
        if folder:
            own = sorted(each for each in installed if re.match(DISTRIBUTIONS[name], each))
            cuda, codes, needed = read(folder)
            frameworks.append(
                {
                    "name": name,
                    "folder": folder,
                    "distributions": {each: installed[each][0] for each in own},
                    "installer": _search(r"(\w+)", installed[own[0]][1] + "/INSTALLER")
                    if own
                    else None,
                    "cuda": cuda,
                    "codes": codes,
                    "libraries": _libraries(folder, needed, of_wheels, cached),
                }
            )
    emit(version="%d.%d" % sys.version_info[:2], prefix=sys.prefix, frameworks=frameworks)
