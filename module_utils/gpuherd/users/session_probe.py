"""What a job's process sees before it starts CUDA. It runs as the job user: see bundle."""

from __future__ import absolute_import, division, print_function

import ctypes
import errno
import glob
import grp
import os
import re
import resource

from ..gpu.rcuda_probe import first_runtime
from ..gpu.runtime_probe import load_runtime
from ..system.as_user import find_command
from ..system.files import read_text
from ..system.libraries import mapped_library
from .start_up_files import START_UP_FILES, assignment_of, start_up_files
from .terminal_probe import terminal_installs

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence

REPORTED_VARIABLE = re.compile(
    r"(PATH|LD_LIBRARY_PATH|LD_PRELOAD|LIBRARY_PATH|CPATH|NVCC_CCBIN|NVIDIA_VISIBLE_DEVICES)$"
    r"|CUDA|RCUDA|MPI|OMPI_|OPAL_|PMIX_|PRTE_|HYDRA_"
)
SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL")
URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/@\s]+@")
COMMANDS = ("nvcc", "mpirun", "orted", "prted", "hydra_pmi_proxy", "ssh")


def device_access(patterns):
    # type: (List[str]) -> Dict[str, str]
    return {
        path: "r" * os.access(path, os.R_OK) + "w" * os.access(path, os.W_OK)
        for pattern in patterns
        for path in glob.glob(pattern)
    }


def blocked_devices(patterns):
    # type: (Sequence[str]) -> List[str]
    """A device cgroup refuses with EPERM, where a node's mode refuses with EACCES."""
    libc = ctypes.CDLL(None, use_errno=True)
    return [
        path
        for pattern in patterns
        for path in sorted(glob.glob(pattern))
        if libc.access(path.encode("utf-8"), os.R_OK | os.W_OK)
        and ctypes.get_errno() == errno.EPERM
    ]


def visible_devices_sources(patterns):
    # type: (List[str]) -> List[str]
    """Each `file:line: assignment` of CUDA_VISIBLE_DEVICES in start-up files and their includes."""
    pattern = assignment_of("CUDA_VISIBLE_DEVICES")
    return [
        "{0}:{1}: {2}".format(path, number, found.group(1).strip())
        for path in start_up_files(patterns)
        for number, found in enumerate(map(pattern.match, (read_text(path) or "").split("\n")), 1)
        if found
    ]


def _group_label(gid):
    # type: (int) -> str
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)


def observe_session(request):
    # type: (Dict[str, Any]) -> Dict[str, Any]
    gids = sorted(set(os.getgroups() + [os.getgid()]))
    restricted = "CUDA_VISIBLE_DEVICES" in os.environ
    files = request["variable_files"] or START_UP_FILES.split()
    lockable = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    session = {
        "uid": os.getuid(),
        "gids": gids,
        "groups": [_group_label(gid) for gid in gids],
        "environment": {
            name: URL_PASSWORD.sub(r"\1(hidden)@", value)
            for name, value in os.environ.items()
            if REPORTED_VARIABLE.match(name) and not SECRET_VARIABLE.search(name)
        },
        "lockable_bytes": None if lockable == resource.RLIM_INFINITY else lockable,
        "commands": {name: find_command(name) for name in COMMANDS},
        "libcudart": first_runtime()
        if request["is_rcuda_client"]
        else load_runtime(request["runtimes"]) and mapped_library("libcudart"),
        "visible_devices_sources": visible_devices_sources(files) if restricted else [],
    }
    return dict(session, **terminal_installs()) if request["reads_terminal"] else session
