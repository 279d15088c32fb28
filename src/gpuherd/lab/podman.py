"""Podman, run as root with the options that systemd in a container needs."""

import resource
import subprocess
from pathlib import Path

from gpuherd.lab import host

LABEL = "gpuherd.lab"


def command(*arguments: str | Path) -> list[str]:
    # crun refuses hosts with hybrid cgroups.
    return host.as_root("podman", "--runtime", "runc", *arguments)


def run(*arguments: str | Path) -> str:
    return host.run(command(*arguments))


def exists(kind: str, name: str) -> bool:
    return subprocess.run(command(kind, "exists", name), capture_output=True).returncode == 0


def limit_options() -> list[str]:
    """Podman's default limits fail where they exceed the host's own."""
    options = []
    for name, limit in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
        hard = resource.getrlimit(limit)[1]
        value = 16384 if hard == resource.RLIM_INFINITY else min(hard, 16384)
        options.append(f"--ulimit={name}={value}:{value}")
    return options


def remove_containers(lab_name: str) -> None:
    found = run("ps", "--all", "--quiet", f"--filter=label={LABEL}={lab_name}").split()
    if found:
        run("stop", "--ignore", "--time=0", *found)
        run("rm", "--ignore", "--force", *found)
