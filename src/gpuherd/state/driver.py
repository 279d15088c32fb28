"""The state of the kernel driver and of its libcuda."""

import posixpath

from gpuherd.observation.machine import LibcudaFile, ModprobeLine
from gpuherd.observation.probe import Device
from gpuherd.state.node import Node

# The loader searches these without being told.
DEFAULT_FOLDERS = ("/usr/lib", "/usr/lib64")


def unloaded_modules(node: Node) -> list[str]:
    """Modules that exist and could drive a GPU here. One built into the kernel is not on disk."""
    driver = node.seen.driver
    free_gpus = [gpu for gpu in node.seen.machine.pci_gpus if gpu.driver in (None, "nvidia")]
    if not (node.is_jetson or free_gpus):
        return []
    return [name for name in node.family.modules if name in {*driver.on_disk} - {*driver.loaded}]


def is_running(node: Node) -> bool:
    if "nvidia" in node.family.modules:
        return set(node.family.modules) <= set(node.seen.driver.loaded)
    return not unloaded_modules(node)


def modprobe_lines(node: Node) -> list[ModprobeLine]:
    names = unloaded_modules(node)
    lines = node.seen.driver.modprobe_lines
    return [line for line in lines if line.words[1].replace("-", "_") in names]


def disabling_lines(node: Node) -> list[ModprobeLine]:
    """A blacklist only stops automatic loading. These forbid the module, on purpose."""
    return [
        line
        for line in modprobe_lines(node)
        if line.words[0] in ("install", "alias")
        and posixpath.basename(line.words[-1]) in ("false", "true", "off")
    ]


def libcuda_file(node: Node) -> LibcudaFile | None:
    """The file that belongs to this GPU's driver, never another driver's left beside it."""
    files = node.seen.loader.libcuda_files
    if node.is_jetson:
        other_gpu = "/nvgpu/" if node.family.name == "openrm" else "/openrm/"
        fitting = [each for each in files if ".so.1" in each.path and other_gpu not in each.path]
    else:
        fitting = [each for each in files if each.path.endswith(f".so.{node.seen.driver.version}")]
        if node.seen.driver.version is None and len(files) == 1:
            fitting = files
    return fitting[0] if fitting else None


def loader_knows_folder(node: Node, library: LibcudaFile) -> bool:
    return posixpath.dirname(library.path) in (*node.seen.loader.folders, *DEFAULT_FOLDERS)


def libcuda_packages(node: Node) -> list[str]:
    """What brings libcuda back, as name=version. Only the running driver's own version will do."""
    packages = node.seen.packages
    if packages.libcuda_owners:
        return [f"{name}={packages.installed[name]}" for name in packages.libcuda_owners]
    is_server = any("-server" in name for name in packages.installed)
    for name, version in sorted(
        packages.libcuda_offers, key=lambda offer: offer[0].endswith("-server") != is_server
    ):
        if node.is_jetson:
            fits = name == "nvidia-l4t-cuda" and version == packages.installed.get(
                "nvidia-l4t-core"
            )
        else:
            fits = version.split(":")[-1].split("-")[0] == node.seen.driver.version
        if fits:
            return [f"{name}={version}"]
    return []


def known_gpus(node: Node) -> list[Device]:
    probes = [probe for _, probe in node.probes()] + list(filter(None, [node.seen.root_probe]))
    return max((probe.devices for probe in probes), key=len, default=[])


def declared_compute_mode(node: Node) -> str | None:
    """A Jetson has no compute modes, and may share the variable with servers."""
    return None if node.is_jetson else node.wishes.gpu_driver_compute_mode or None


def in_other_mode(node: Node) -> list[Device]:
    declared = declared_compute_mode(node)
    return [
        gpu for gpu in known_gpus(node) if declared and gpu.compute_mode not in (declared, None)
    ]
