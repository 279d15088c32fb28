"""The GPU's device nodes, the udev rules on them, and who has them open."""

from __future__ import absolute_import, division, print_function

import fnmatch
import os
import re
import stat

from .accounts import group_name
from .files import config_lines, find, read_pairs, read_text

MYPY = False
if MYPY:
    from typing import Any, Dict, List

PATTERNS = (
    "/dev/nvidia[0-9]*",
    "/dev/nvidiactl",
    "/dev/nvidia-uvm*",
    "/dev/nvmap",
    "/dev/nvhost-*",
    "/dev/nvgpu/*/*",
    "/dev/dri/renderD*",
)
GPU_NODE = re.compile(r"/dev/(nvidia\d+$|nvhost-.*gpu$|nvgpu/)")
UDEV_TERM = re.compile(r'([\w{}]+)\s*(==|!=|:=|\+=|=)\s*"([^"]*)"')


def locks_permissions(rule, path):
    # type: (str, str) -> bool
    """Whether a udev rule names this node and sets its access with the final `:=`."""
    terms = UDEV_TERM.findall(rule)
    names = {"KERNEL": os.path.basename(path), "ENV{DEVNAME}": path}
    tests = [
        any(fnmatch.fnmatchcase(names[key], pattern) for pattern in value.split("|"))
        for key, operator, value in terms
        if key in names and operator == "=="
    ]
    is_final = any(key in ("MODE", "GROUP") and operator == ":=" for key, operator, _ in terms)
    return is_final and bool(tests) and all(tests)


def list_nodes():
    # type: () -> List[Dict[str, Any]]
    final_rules = [
        (path, line)
        for path in find("/etc/udev/rules.d/*.rules", "/lib/udev/rules.d/*.rules")
        for line in config_lines(path)
        if ":=" in line
    ]
    nodes = []
    for path in find(*PATTERNS):
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if stat.S_ISCHR(status.st_mode):
            locks = [name for name, rule in final_rules if locks_permissions(rule, path)]
            nodes.append(
                {
                    "path": path,
                    "uid": status.st_uid,
                    "gid": status.st_gid,
                    "group": group_name(status.st_gid),
                    "mode": stat.S_IMODE(status.st_mode),
                    "locked_by": locks[0] if locks else None,
                }
            )
    return nodes


def registered_nodes():
    # type: () -> Dict[str, List[int]]
    """Major and minor of each GPU node that the kernel announces, whether /dev has it or not."""
    numbers = {}
    for event in (read_pairs(path, "=") for path in find("/sys/dev/char/*/uevent")):
        path = "/dev/" + event.get("DEVNAME", "")
        if any(fnmatch.fnmatchcase(path, pattern) for pattern in PATTERNS):
            numbers[path] = [int(event["MAJOR"]), int(event["MINOR"])]
    return numbers


def _open_gpu_nodes(process):
    # type: (str) -> List[str]
    paths = []
    for descriptor in find(process + "/fd/*"):
        try:
            paths.append(os.readlink(descriptor))
        except OSError:
            continue
    return [path for path in paths if GPU_NODE.match(path)]


def nodes_in_use():
    # type: () -> List[str]
    """Nodes held by CUDA programs. Xorg and nvidia-persistenced hold them too, without libcuda."""
    held = set()
    for process in find("/proc/[0-9]*"):
        paths = _open_gpu_nodes(process)
        if paths and "/libcuda.so" in (read_text(process + "/maps", 64 << 20) or ""):
            held.update(paths)
    return sorted(held)
