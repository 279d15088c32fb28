"""The Debian packages that gpuherd's parts come from."""

from __future__ import absolute_import, division, print_function

import re

from .files import find, read_text
from .process import output_of

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

RELEVANT = re.compile(r"cuda|nvidia|openmpi|mpich|^(gcc|libc6-dev)$")
STATUS_LIMIT = 64 << 20


def parse_status(status):
    # type: (str) -> Dict[str, str]
    """The version of each relevant installed package in dpkg's status file."""
    installed = {}
    for paragraph in status.split("\n\n"):
        fields = dict(re.findall(r"^(Package|Status|Version): *(.*)$", paragraph, re.MULTILINE))
        name = fields.get("Package", "")
        if RELEVANT.search(name) and fields.get("Status", "").endswith(" installed"):
            installed[name] = fields.get("Version", "")
    return installed


def _ships_libcuda(name):
    # type: (str) -> bool
    lists = find(*["/var/lib/dpkg/info/" + name + end for end in (".list", ":*.list")])
    paths = "".join(read_text(path) or "" for path in lists)
    return re.search(r"(?<!/compat)(?<!/stubs)/libcuda\.so\.\d+\.\d", paths) is not None


def _libcuda_offers(driver_version):
    # type: (Optional[str]) -> List[List[str]]
    branch = "libnvidia-compute-" + (driver_version or "").split(".")[0]
    names = ["nvidia-l4t-cuda", branch, branch + "-server", "libnvidia-compute", "libcuda1"]
    listing = output_of(["apt-cache", "madison"] + names) or ""
    return [list(row) for row in re.findall(r"^ *(\S+) \| *(\S+) \|.*Packages$", listing, re.M)]


def observe(has_libcuda, driver_version):
    # type: (bool, Optional[str]) -> Dict[str, Any]
    installed = parse_status(read_text("/var/lib/dpkg/status", STATUS_LIMIT) or "")
    # Asking apt takes a second or more, and matters only when libcuda is gone.
    return {
        "installed": installed,
        "libcuda_owners": [] if has_libcuda else sorted(filter(_ships_libcuda, installed)),
        "libcuda_offers": [] if has_libcuda else _libcuda_offers(driver_version),
    }
