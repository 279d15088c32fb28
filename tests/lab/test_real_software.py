"""Where the lab's stand-ins give way to the real thing: nvcc, PyCUDA's source, a 32-bit Python."""

import os

import pytest

from gpuherd.lab import host, images, podman
from tests.lab import cuda_headers
from tests.lab.cluster import started
from tests.support import ROOT, ids, module_result

pytestmark = pytest.mark.slow

NODE = "tegra101"
BUILD_32_BIT_LIBCUDA = (
    "import json, pathlib; from builder.nvidia_software import build_libcuda;"
    " build_libcuda(json.load(open('/profile.json')), pathlib.Path('/out/libcuda.so.1'), [])"
)
WITH_32_BIT_LIBRARIES = """
cp /opt/gpuherd-lab/profile.json /srv/i386; chroot /srv/i386 python3 -c "{}"
mkdir -p /usr/lib/i386-linux-gnu
cp -a /srv/i386/usr/lib/i386-linux-gnu/*.so* /srv/i386/out/* /usr/lib/i386-linux-gnu
ln -s i386-linux-gnu/ld-linux.so.2 /usr/lib/ld-linux.so.2
echo /usr/lib/i386-linux-gnu >/etc/ld.so.conf.d/i386-linux-gnu.conf; ldconfig
"""


def test_debians_real_toolkit_compiles_for_the_job_user_over_plain_ssh():
    mirror = host.debian_mirror() or pytest.skip("this machine's apt has no Debian mirror")
    with started(1, "no-gpu", bare=True) as lab:
        lab.put(NODE, "/etc/apt/sources.list", f"deb {mirror} bookworm main contrib non-free\n")
        settings = {
            "gpuherd_node_type": "head",
            "gpuherd_parts": {"mpi": "skip"},
            "gpuherd_offline": True,
            "cuda_toolkit_source": "distribution",
        }
        node = lab.one("provision", NODE, status=0, variables=settings, timeout=3600)
        assert (node["platform"]["toolkit"], node["findings"]) == ("11.8", [])
        lab.put(NODE, "/tmp/job.cu", (ROOT / "tests/hardware/full_job.cu").read_text())
        assert "sm_80" in lab.ssh(NODE, "nvcc -arch=sm_80 /tmp/job.cu -o job && cuobjdump job")
        assert lab.one("provision", NODE, status=0, variables=settings)["changes"] == []


def test_pycuda_is_built_once_and_installed_on_three_nodes(tmp_path):
    cuda_headers.fetch(tmp_path)
    with started(3, "orin") as lab:
        for node in lab.nodes():
            cuda_headers.copy(tmp_path, lab, node, "/usr/local/cuda-12.6")
            lab.shell(
                node,
                "rm -r /opt/gpuherd/pycuda /etc/pip.conf; cd /usr/local/cuda/lib64;"
                " ln -s /usr/lib/*/nvidia/libcuda.so.1 libcuda.so;"
                " ln -s /usr/lib/*/libcurand.so.10 libcurand.so;"
                " printf '#!/bin/sh\\ntouch /compiled; exec /usr/bin/g++ \"$@\"' >/tmp/counting;"
                " install /tmp/counting /usr/local/bin/$(gcc -dumpmachine)-g++",
            )

        settings = {"gpuherd_offline": True, "pycuda_share_wheels": True}
        nodes = lab.report("provision", status=0, variables=settings, timeout=3600)

        assert [ids(each) for each in nodes.values()] == [[]] * 3
        assert [each["users"][0]["backend"] for each in nodes.values()] == ["pycuda"] * 3
        assert [each["devices"][0]["kernel"] for each in nodes.values()] == ["passed"] * 3
        builders = [node for node in nodes if lab.shell(node, "find /compiled 2>/dev/null || :")]
        assert len(builders) == 1


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs a processor that runs i386")
def test_the_probe_runs_in_a_32_bit_process(tmp_path):
    options = [
        "--variant=apt",
        "--architectures=i386",
        "--include=python3,gcc,libc6-dev",
        "--skip=check/qemu",
    ]
    mirror, root = filter(None, [host.debian_mirror()]), tmp_path / "i386.tar"
    keyring = f"--keyring={host.DEBIAN_KEYRING}"
    host.run(host.as_root("mmdebstrap", *options, keyring, "bookworm", root, *mirror))
    with started(1) as lab:
        podman.run("cp", root, f"{lab.container(NODE)}:/srv")
        lab.shell(NODE, "mkdir /srv/i386; tar -C /srv/i386 --exclude=./dev/* -xf /srv/i386.tar")
        podman.run("cp", images.HERE / "builder", f"{lab.container(NODE)}:/srv/i386")
        lab.shell(NODE, WITH_32_BIT_LIBRARIES.format(BUILD_32_BIT_LIBCUDA))
        python = "/srv/i386/usr/bin/python3"

        narrow = lab.module(
            NODE, "cuda_device_query", user="mpinode", python=python, backend="auto"
        )

        assert narrow["libcuda"] == "/usr/lib/i386-linux-gnu/libcuda.so.1"
        assert narrow["devices"] == lab.module(NODE, "cuda_device_query", user="mpinode")["devices"]
        assert narrow["devices"][0]["kernel"] == "passed"
        # A 32-bit program that has its 32-bit libraries is no fault.
        assert ids(lab.one("check", NODE, "--program", python, status=0)) == []
        options = ("--become", f"--extra-vars=ansible_python_interpreter={python}")
        burned = module_result(NODE, lab.inventory, "gpu_burn", {"seconds": 1}, *options)["gpus"]
        assert [(gpu["ending"], gpu["wrong"]) for gpu in burned] == [("finished", {})]
