"""The packages that gpuherd's parts come from."""

from __future__ import absolute_import, division, print_function

import re

from ..system.files import find, read_text
from ..system.process import output_of
from . import package_sources

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

RELEVANT = re.compile(
    r"cuda|nvidia|openmpi|mpich|^lib(cudnn|cublas|cufft|curand|cusolver|cusparse|nccl|nvinfer)"
    r"|^(gcc|libc6-dev|xserver-xorg-core)$"
)
LOG_ENTRY = re.compile(
    r"^[\d-]+ [\d:]+ (?:install|upgrade|remove|purge) ([a-z0-9][a-z0-9+.-]*).*", re.M
)
# Otherwise it rewrites its caches, and a check must write nothing.
APT_CACHE = ["apt-cache", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="]
LOCK_LIST = "/etc/dnf/plugins/versionlock.list"
STATUS, STATUS_LIMIT = "/var/lib/dpkg/status", 64 << 20
UNFINISHED = re.compile(
    r"^Package: (\S+)\n(?:.+\n)*?Status: \w+ \w+ (?:half-|unpacked)", re.MULTILINE
)
KERNEL_SERIES = re.compile(
    r"Package: linux-image-([a-z][a-z0-9.-]*)\nStatus: \w+ ok installed\n"
    r"(?:.+\n)*?Depends: (?:.*, )?linux-image-(\d[\w.+-]*)"
)


def parse_status(status, wish=""):
    # type: (str, str) -> Dict[str, str]
    """The version of each relevant installed package in dpkg's status file. `wish` can be hold."""
    installed = {}
    for paragraph in status.split("\n\n"):
        fields = dict(re.findall(r"^(Package|Status|Version): *(.*)$", paragraph, re.MULTILINE))
        name, state = fields.get("Package", ""), fields.get("Status", "")
        if RELEVANT.search(name) and state.startswith(wish) and state.endswith(" installed"):
            installed[name] = fields.get("Version", "")
    return installed


def unfinished(status):
    # type: (str) -> List[str]
    return UNFINISHED.findall(status) if " half-" in status or " unpacked\n" in status else []


def kernel_series(status):
    # type: (str) -> Dict[str, str]
    """The newest kernel of each package that brings new ones, such as generic-hwe-24.04."""
    return dict(KERNEL_SERIES.findall(status))


def _rpm_packages():
    # type: () -> Dict[str, str]
    listing = output_of(
        ["rpm", "--query", "--all", "--queryformat=%{NAME} %{VERSION}-%{RELEASE}\n"]
    )
    rows = re.findall(r"^([\w+.-]+) (\S+)$", listing or "", re.MULTILINE)
    return {name: version for name, version in rows if RELEVANT.search(name)}


def _locked(installed):
    # type: (Dict[str, str]) -> List[str]
    locks = read_text(LOCK_LIST) or ""
    return sorted(set(re.findall(r"^(\S+?)-\d+:", locks, re.MULTILINE)).intersection(installed))


def parse_log(log):
    # type: (str) -> Dict[str, str]
    """The last thing that dpkg did to each relevant package, and to each kernel."""
    entries = ((found.group(1), found.group(0).strip()) for found in LOG_ENTRY.finditer(log))
    return {name: line for name, line in entries if RELEVANT.search(name) or "linux-image" in name}


def _ships_libcuda(name):
    # type: (str) -> bool
    lists = find(*["/var/lib/dpkg/info/" + name + end for end in (".list", ":*.list")])
    paths = "".join(read_text(path) or "" for path in lists)
    return re.search(r"(?<!/compat)(?<!/stubs)/libcuda\.so\.\d+\.\d", paths) is not None


def _libcuda_offers(driver_version):
    # type: (Optional[str]) -> List[List[str]]
    branch = "libnvidia-compute-" + (driver_version or "").split(".")[0]
    names = ["nvidia-l4t-cuda", branch, branch + "-server", "libnvidia-compute", "libcuda1"]
    listing = output_of(APT_CACHE + ["madison"] + names) or ""
    return [list(row) for row in re.findall(r"^ *(\S+) \| *(\S+) \|.*Packages$", listing, re.M)]


def observe(has_libcuda, has_toolkit, driver_version):
    # type: (bool, bool, Optional[str]) -> Dict[str, Any]
    status, old_log, log = (
        read_text(path, STATUS_LIMIT) or ""
        for path in (STATUS, "/var/log/dpkg.log.1", "/var/log/dpkg.log")
    )
    installed = parse_status(status) if status else _rpm_packages()
    # Asking apt takes a second or more, and matters only when something is gone.
    offers = None if has_toolkit else output_of(APT_CACHE + ["pkgnames", "cuda-toolkit-"])
    return {
        "toolkit_offers": re.findall(r"^cuda-toolkit-\d+-\d+$", offers or "", re.MULTILINE),
        "unfinished": unfinished(status),
        "kernel_series": kernel_series(status),
        "repositories": package_sources.addresses(),
        "installed": installed,
        "held": sorted(parse_status(status, "hold"))
        if "Status: hold" in status
        else _locked(installed),
        "log": parse_log(old_log + log),
        "libcuda_owners": [] if has_libcuda else sorted(filter(_ships_libcuda, installed)),
        "libcuda_offers": [] if has_libcuda else _libcuda_offers(driver_version),
    }
