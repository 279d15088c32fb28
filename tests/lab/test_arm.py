"""Nodes whose every program is for Arm, under emulation."""

import re
from pathlib import Path

import pytest

from tests.lab import cuda_headers, program
from tests.lab.cluster import started
from tests.support import ids

pytestmark = pytest.mark.slow

NODE, HOURS = "tegra101", 3 * 3600
# Optimising would double the time of a build under emulation.
READY_TO_BUILD = """
rm /etc/pip.conf; cd /usr/local/cuda/lib
ln -s /usr/lib/*/tegra/libcuda.so.1 libcuda.so; ln -s /usr/lib/*/libcurand.so.10 libcurand.so
for name in gcc g++; do
    printf '#!/bin/sh\\nexec /usr/bin/%s "$@" -O0 -g0' $name >/tmp/wrapper
    install /tmp/wrapper /usr/local/bin/arm-linux-gnueabihf-$name
done
"""


def emulators():
    return [line for line in Path("/proc/mounts").read_text().splitlines() if ".binfmt" in line]


def site_changes(lab):
    result = lab.playbook("site.yml", timeout=HOURS)
    assert result.returncode == 0, result.stdout[-3000:]
    assert "CUDA works on 1 of 1 node." in result.stdout
    return int(re.findall(r"changed=(\d+)", result.stdout)[0])


@pytest.mark.parametrize(
    ("arch", "profile", "processor", "backend"),
    [("arm64", "orin", "aarch64", "pycuda"), ("armhf", "tk1", "armv7l", "ctypes")],
)
def test_site_takes_a_bare_node_to_a_passing_check(arch, profile, processor, backend):
    with started(1, profile, bare=True, machine=f"--arch={arch}") as lab:
        assert lab.ssh(NODE, "uname -m", user="ubuntu") == f"{processor}\n"

        assert site_changes(lab) > 0

        node = lab.one("check", NODE, status=0)
        assert (ids(node), node["users"][0]["backend"]) == ([], backend)
        assert node["devices"][0]["kernel"] == "passed"
        program.install_plain(lab, NODE)
        assert program.plain_works(lab, NODE)
        assert site_changes(lab) == 0
    assert not any(f"/{lab.name}.binfmt" in line for line in emulators())


def test_pycuda_is_built_on_a_32_bit_node_and_runs_the_kernel(tmp_path):
    cuda_headers.fetch(tmp_path)
    with started(1, "tk1", bare=True, machine="--arch=armhf") as lab:
        parts = {"mpi": "skip", "pycuda": "skip"}
        lab.one("provision", NODE, status=0, variables={"gpuherd_parts": parts}, timeout=HOURS)
        cuda_headers.copy(tmp_path, lab, NODE, "/usr/local/cuda-6.5")
        lab.shell(NODE, READY_TO_BUILD)
        settings = {"gpuherd_parts": {"mpi": "skip"}, "gpuherd_offline": True}

        node = lab.one("provision", NODE, status=0, variables=settings, timeout=HOURS)

        assert (ids(node), node["users"][0]["backend"]) == ([], "pycuda")
        assert node["devices"][0]["kernel"] == "passed"
