"""NVIDIA's real headers, from its wheels, which a build of PyCUDA needs."""

import sys

from gpuherd.lab import podman
from tests.support import ROOT, succeed

WHEELS = [
    f"nvidia-{name}-cu12" for name in ("cuda-runtime", "cuda-nvcc", "cuda-profiler-api", "curand")
]


def fetch(folder):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder]
    succeed(*install, "--constraint", ROOT / "constraints.txt", *WHEELS)


def copy(folder, lab, node, toolkit):
    for each in folder.glob("nvidia/*/include"):
        podman.run("cp", f"{each}/.", f"{lab.container(node)}:{toolkit}/include")
