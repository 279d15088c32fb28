"""Where the driver's libcuda is, and whether the dynamic loader knows it."""

from __future__ import absolute_import, division, print_function

import os
import stat

from ..system.files import config_lines, find, is_native_elf
from ..system.libraries import cache_entries, cache_listing

MYPY = False
if MYPY:
    from typing import Any, Dict, List

# A toolkit's stubs and compat folders are left out: they are not the driver's library.
LIBCUDA_FOLDERS = (
    "/usr/lib/*-linux-*/tegra",
    "/usr/lib/*-linux-*/nvidia",
    "/usr/lib/*-linux-*/nvidia/current",
    "/opt/nvidia/l4t-gpu-libs/*",
    "/usr/lib/*-linux-*",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/nvidia/lib64",
)
MAX_INCLUDE_DEPTH = 8


def configured_folders(path="/etc/ld.so.conf", depth=0):
    # type: (str, int) -> List[str]
    folders = []  # type: List[str]
    for line in config_lines(path):
        words = line.split()
        if words[0] != "include":
            folders.append(os.path.realpath(line))
        elif depth < MAX_INCLUDE_DEPTH:
            for included in find(*[os.path.join(os.path.dirname(path), w) for w in words[1:]]):
                folders += configured_folders(included, depth + 1)
    return folders


def parse_cache(listing):
    # type: (str) -> List[List[str]]
    """Name and path of each CUDA library in the output of `ldconfig -p`."""
    entries = cache_entries(listing)
    return [list(each) for each in entries if each[0].startswith(("libcuda.so", "libcudart.so"))]


def only_root_can_change(path):
    # type: (str) -> bool
    status = os.stat(path)
    others_write = status.st_mode & stat.S_IWOTH or (
        status.st_mode & stat.S_IWGRP and status.st_gid
    )
    if status.st_uid or others_write:
        return False
    return path == "/" or only_root_can_change(os.path.dirname(path))


def observe():
    # type: () -> Dict[str, Any]
    candidates = find(*[folder + "/libcuda.so.*" for folder in LIBCUDA_FOLDERS])
    files = sorted({os.path.realpath(path) for path in candidates if is_native_elf(path)})
    cached = {}  # type: Dict[str, str]
    for name, path in parse_cache(cache_listing()):
        if is_native_elf(path):
            cached.setdefault(name, path)
    return {
        "libcuda_files": [{"path": path, "trusted": only_root_can_change(path)} for path in files],
        "cached": cached,
        "resolved": os.path.realpath(cached["libcuda.so.1"]) if "libcuda.so.1" in cached else None,
        "folders": sorted(set(configured_folders())),
    }
