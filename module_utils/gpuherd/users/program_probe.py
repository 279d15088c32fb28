"""Whether a program could start for a job user. It runs as that user: see bundle.

ldd would run code that the program names, so the loader's search is followed here instead.
"""

from __future__ import absolute_import, division, print_function

import hashlib
import mmap
import os
import re
import sys
import time

from ..system.as_user import find_command
from ..system.elf import read_elf
from ..system.files import find, is_program, read_text
from ..system.libraries import cache_entries, cache_listing

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Set

DEFAULT_LIBRARY_FOLDERS = (
    "/lib/*-linux-* /usr/lib/*-linux-* /lib64 /usr/lib64 /lib32 /usr/lib32 /lib /usr/lib"
)
SEARCHED_TREES = "/usr/local /opt /usr/lib /usr/lib32 /usr/lib64 ~"
# Only the runtime has this text.
RUNTIME_MARK = b"CUDA driver version is insufficient for CUDA runtime version"
SEARCH_SECONDS, MAX_LIBRARIES = 5, 1000


def _folders(search_paths, owner):
    # type: (List[str], str) -> List[str]
    origin = os.path.dirname(owner)
    return [
        (folder or ".").replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
        for search_path in filter(None, search_paths)
        for folder in search_path.split(":")
    ]


def _unresolved(program, elf):
    # type: (str, Dict[str, Any]) -> List[Dict[str, Any]]
    cache = cache_entries(cache_listing())
    from_user = _folders([os.environ.get("LD_LIBRARY_PATH", "")], program)
    defaults = find(*DEFAULT_LIBRARY_FOLDERS.split())
    seen, missing = set(), []  # type: (Set[str], List[Dict[str, Any]])
    queue = [(program, elf, [])]  # type: List[Any]
    for owner, details, inherited in queue:
        rpath = _folders(details["rpath"], owner) + inherited
        runpath = _folders(details["runpath"], owner)
        for name in details["needed"]:
            if name in seen or len(seen) >= MAX_LIBRARIES:
                continue
            seen.add(name)
            first = ([] if runpath else rpath) + from_user + runpath
            paths = [os.path.join(folder, name) for folder in first]
            paths += [path for soname, path in cache if soname == name]
            paths += [os.path.join(folder, name) for folder in defaults]
            found = [(path, read_elf(path)) for path in ([name] if "/" in name else paths)]
            found = [(path, each) for path, each in found if each]
            fitting = [
                (path, each, rpath) for path, each in found if each and each["kind"] == elf["kind"]
            ]
            queue.extend(fitting[:1])
            if not fitting:
                missing.append({"name": name, "needed_by": owner, "copies": [p for p, _ in found]})
    return missing


def _add_copies(missing):
    # type: (List[Dict[str, Any]]) -> bool
    """Look for the libraries all over the node. Returns whether the search was finished."""
    by_name = {os.path.basename(each["name"]): each for each in missing}
    deadline, trees = time.time() + SEARCH_SECONDS, SEARCHED_TREES.split() if missing else []
    finished = True
    for folder, _, names in (each for tree in trees for each in os.walk(os.path.expanduser(tree))):
        for name in set(names).intersection(by_name):
            by_name[name]["copies"].append(os.path.join(folder, name))
        if time.time() > deadline:
            finished = False
            break
    for each in missing:
        copies = ((path, read_elf(path)) for path in each["copies"])
        each["copies"] = {path: elf["kind"] for path, elf in copies if elf}
    return finished


def _digest(path):
    # type: (str) -> str
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        for chunk in iter(lambda: stream.read(1 << 20), b""):
            digest.update(chunk)
    return digest.hexdigest()


def _local_cuda(path, needed):
    # type: (str, List[str]) -> List[str]
    with open(path, "rb") as stream:
        has_runtime = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ).find(RUNTIME_MARK) >= 0
    is_static = has_runtime and not any(name.startswith("libcudart.so") for name in needed)
    return ["static_runtime"] * is_static + ["driver_api"] * ("libcuda.so.1" in needed)


def _script_interpreter(path):
    # type: (str) -> Optional[str]
    words = re.match(r"#![ \t]*([^ \t\n]+)[ \t]*([^ \t\n]*)", read_text(path, 256) or "")
    if words is None:
        return None
    is_env = words.group(1).endswith("/env") and not words.group(2).startswith("-")
    return words.group(2) if is_env else words.group(1)


def observe_program(name):
    # type: (str) -> Dict[str, Any]
    """As for mpirun, a relative path starts at the user's home, and a bare name is on PATH."""
    path = os.path.abspath(("/" not in name and find_command(name)) or os.path.expanduser(name))
    program = {"name": name, "path": path}  # type: Dict[str, Any]
    if not os.path.isfile(path):
        return dict(program, state="absent")
    if not os.access(path, os.R_OK | os.X_OK):
        return dict(program, state="unreadable" if is_program(path) else "not_executable")
    elf, own = read_elf(path), read_elf(sys.executable)
    interpreter = elf["interpreter"] if elf else _script_interpreter(path)
    missing = _unresolved(os.path.realpath(path), elf) if elf else []
    is_damaged = elf is None and (read_text(path, 4) or "") == "\x7fELF"
    return dict(
        program,
        state="damaged" if is_damaged else "present",
        sha256=_digest(path),
        kind=elf and elf["kind"],
        node_kind=own and own["kind"],
        absent_interpreter=interpreter if interpreter and not find_command(interpreter) else None,
        searched_everywhere=_add_copies(missing),
        missing_libraries=missing,
        local_cuda=_local_cuda(path, elf["needed"]) if elf else [],
    )
