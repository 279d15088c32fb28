"""A job user's own MPI program, started as they would start it."""

from pathlib import Path

BUILD = "mpicc ring.c -o program $(ls /usr/local/cuda/lib*/libcudart.so.* | tail -n 1)"


def install(lab, nodes=None):
    for node in nodes or lab.nodes():
        lab.put(node, "/home/mpinode/ring.c", Path(__file__).with_name("ring.c").read_text())
        lab.ssh(node, BUILD)


def plain_mpirun(lab, node="tegra101"):
    """What it prints, or None if it fails or hangs."""
    # Into a file, since what a hung job leaves behind would keep the connection open.
    mpirun = "timeout -k 1 6 mpirun --hostfile ~/hostfile ./program"
    result = lab.try_ssh(node, f"{mpirun} </dev/null >output 2>errors && cat output")
    if result.returncode == 0:
        return result.stdout
    for each in filter(lab.is_running, lab.nodes()):
        lab.shell(each, "pkill -KILL -u mpinode 'program|orted|prte|hydra' || :")
    return None
