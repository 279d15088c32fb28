"""How a person could cause each finding by accident. Every one changes real state."""

from dataclasses import dataclass

from gpuherd.errors import InputError
from gpuherd.lab import profiles
from gpuherd.lab.access import JOB_USER
from gpuherd.lab.cluster import Lab

LEAVE_VIDEO = f"gpasswd --delete {JOB_USER} video || :"
BASHRC = f"/home/{JOB_USER}/.bashrc"
DROP_BLOCK = "sed -i '/^# BEGIN gpuherd/,/^# END gpuherd/d'"
USB_BRIDGE = (
    "[ -e /sys/class/net/l4tbr0 ] || ip link add l4tbr0 type bridge;"
    " ip address replace 192.168.55.1/24 dev l4tbr0; ip link set l4tbr0 up"
)


@dataclass(frozen=True)
class Breakage:
    id: str
    story: str
    script: str
    profile: str | None = None
    # Some faults lie between nodes. This runs on all the others.
    peer_script: str | None = None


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
    Breakage(
        "mpi.mismatch",
        "MPICH was installed, and made the default",
        "apt-get install --yes mpich libmpich-dev;"
        " update-alternatives --set mpirun /usr/bin/mpirun.mpich;"
        " update-alternatives --set mpi /usr/bin/mpicc.mpich",
    ),
    Breakage(
        "mpi.interface",
        "every node got a Jetson's USB bridge, and MPI here was free to use it",
        f"{USB_BRIDGE}; {DROP_BLOCK} /etc/openmpi/*.conf $(ls /etc/ucx/ucx.conf 2>/dev/null)",
        peer_script=USB_BRIDGE,
    ),
    Breakage(
        "mpi.hosts",
        "/etc/hosts went back to Debian's own",
        "printf '127.0.0.1\\tlocalhost\\n127.0.1.1\\t%s\\n' $(hostname) >/etc/hosts",
    ),
    Breakage(
        "mpi.ssh",
        f"the authorized_keys of {JOB_USER} was deleted",
        f"rm /home/{JOB_USER}/.ssh/authorized_keys",
    ),
    Breakage(
        "mpi.blocked",
        "a firewall lets in only SSH",
        "nft 'add table ip site; add chain ip site input { type filter hook input priority 0; };"
        " add rule ip site input iifname eth0 tcp dport != 22 tcp flags & (syn | ack) == syn drop'",
    ),
    Breakage(
        "mpi.slow_link",
        "its link fell back to 10 Mbit/s",
        "tc qdisc replace dev eth0 root tbf rate 10mbit burst 32kb latency 200ms",
    ),
    Breakage(
        "gpu.compute_mode", "CUDA programs were prohibited", "nvidia-smi -c PROHIBITED", "x86"
    ),
    Breakage(
        "cluster.uid_mismatch",
        f"{JOB_USER} was given another uid",
        f"pkill -KILL -u {JOB_USER} && sleep 1; usermod --uid 1234 {JOB_USER}",
    ),
    Breakage(
        "cluster.duplicate_identity",
        "it took a peer's hostname, as a cloned image does",
        "hostname $(awk -v own=$(hostname) '/ # / && $2 != own { print $2; exit }' /etc/hosts)",
    ),
)


def apply(lab: Lab, node: str, finding_id: str) -> str:
    """Break the node, and return what happened to it."""
    lab.container(node)
    if finding_id == "node.unreachable":
        lab.stop(node)
        return "it was switched off"
    profile = profiles.family(lab.nodes()[node])
    possible = {each.id: each for each in BREAKAGES if each.profile in (None, profile)}
    if finding_id not in possible:
        choices = ", ".join(["node.unreachable", *possible])
        raise InputError(f"a {profile} node cannot be given {finding_id!r}: choose from {choices}")
    breakage = possible[finding_id]
    lab.shell(node, breakage.script)
    if breakage.peer_script:
        for peer in filter(lab.is_running, set(lab.nodes()) - {node}):
            lab.shell(peer, breakage.peer_script)
    return breakage.story
