"""How a person could cause each finding by accident. Every one changes real state."""

from dataclasses import dataclass

from gpuherd.errors import InputError
from gpuherd.lab.access import JOB_USER
from gpuherd.lab.cluster import Lab

LEAVE_VIDEO = f"gpasswd --delete {JOB_USER} video || :"
BASHRC = f"/home/{JOB_USER}/.bashrc"


@dataclass(frozen=True)
class Breakage:
    id: str
    story: str
    script: str
    profile: str | None = None


BREAKAGES = (
    Breakage(
        "node.python",
        "Python was removed",
        "rm -f /usr/bin/python3 /usr/bin/python3.*",
    ),
    Breakage("user.missing", f"{JOB_USER} was deleted", f"userdel --force --remove {JOB_USER}"),
    Breakage("user.shell", ".bashrc ends the shell", f"sed -i '1i exit' {BASHRC}"),
    Breakage("access.group", f"{JOB_USER} was taken out of group video", LEAVE_VIDEO, "tk1"),
    Breakage(
        "access.group",
        f"the driver was limited to group video, and {JOB_USER} is not in it",
        "echo 'options nvidia NVreg_DeviceFileGID=44 NVreg_DeviceFileMode=0660'"
        " >/etc/modprobe.d/nvidia-video.conf; rmmod nvidia_uvm nvidia; rm /dev/nvidia*;"
        f" ub-device-create; {LEAVE_VIDEO}",
        "x86",
    ),
    Breakage(
        "access.device_mode",
        "the udev rules were lost, and the device nodes are root's alone",
        "rm -f /etc/udev/rules.d/*; chown root:root /dev/nvmap /dev/nvhost-*;"
        " chmod 600 /dev/nvmap /dev/nvhost-*",
        "tk1",
    ),
    Breakage(
        "access.device_mode",
        "a hardening script closed the device nodes",
        "chmod 600 /dev/nvidia*",
        "x86",
    ),
    Breakage(
        "driver.not_loaded",
        "the nvidia module was blacklisted",
        "echo 'blacklist nvidia' >/etc/modprobe.d/blacklist-nvidia.conf;"
        " rm -f /etc/systemd/system/*.wants/gpuherd-driver.service /dev/nvidia*;"
        " rmmod nvidia_uvm nvidia",
        "x86",
    ),
    Breakage("driver.nodes_missing", "the device nodes were deleted", "rm /dev/nvhost-*", "tk1"),
    Breakage(
        "driver.nodes_missing",
        "nothing makes the device nodes at boot",
        "rm -f /etc/udev/rules.d/71-nvidia.rules /dev/nvidia*"
        " /etc/systemd/system/*.wants/gpuherd-driver.service",
        "x86",
    ),
    Breakage(
        "driver.libcuda_missing",
        "the loader's entry for the Tegra libraries was lost",
        "rm -f /etc/ld.so.conf.d/nvidia-tegra.conf /etc/ld.so.conf.d/gpuherd-*; ldconfig",
        "tk1",
    ),
    Breakage(
        "driver.libcuda_missing",
        "the driver's library package was removed",
        "dpkg --remove libnvidia-compute-580",
        "x86",
    ),
    Breakage(
        "toolkit.missing",
        "the toolkit was removed",
        "apt-get remove --yes 'cuda-toolkit-*'; rm -f /usr/local/cuda",
    ),
    Breakage(
        "toolkit.link",
        "/usr/local/cuda points to a toolkit that is gone",
        "ln -sfn /usr/local/cuda-5.5 /usr/local/cuda",
    ),
    Breakage(
        "env.missing",
        "the exports sit at the end of .bashrc, where no remote command reads them",
        f"cat /etc/gpuherd/env/{JOB_USER}.sh >>{BASHRC}; rm /etc/gpuherd/env/{JOB_USER}.sh",
    ),
    Breakage(
        "env.visible_devices",
        ".bashrc empties CUDA_VISIBLE_DEVICES",
        f"sed -i '1i export CUDA_VISIBLE_DEVICES=' {BASHRC}",
    ),
    Breakage("mpi.missing", "Open MPI was removed", "apt-get remove --yes openmpi-bin"),
)


def apply(lab: Lab, node: str, finding_id: str) -> str:
    """Break the node, and return what happened to it."""
    lab.container(node)
    if finding_id == "node.unreachable":
        lab.stop(node)
        return "it was switched off"
    profile = lab.nodes()[node]
    possible = {each.id: each for each in BREAKAGES if each.profile in (None, profile)}
    if finding_id not in possible:
        choices = ", ".join(["node.unreachable", *possible])
        raise InputError(f"a {profile} node cannot be given {finding_id!r}: choose from {choices}")
    lab.shell(node, possible[finding_id].script)
    return possible[finding_id].story
