"""Which toolkit and MPI a node's jobs should get."""

from gpuherd import platforms
from gpuherd.observation.machine import Implementation, Mpi, Toolkit
from gpuherd.observation.probe import User
from gpuherd.state.node import Node
from gpuherd.text import version_key

LINK = "/usr/local/cuda"
MPI_PACKAGES = {"openmpi": ("openmpi-bin", "libopenmpi-dev"), "mpich": ("mpich", "libmpich-dev")}
# Neither MPI's packages bring the compiler that mpicc calls.
C_PACKAGES = ("gcc", "libc6-dev")


def toolkit(node: Node) -> Toolkit | None:
    """The declared toolkit, else the linked one, else the newest that the driver can run."""
    declared = node.wishes.cuda_toolkit_version
    newest_supported = version_key(platforms.fitting_toolkit(node.seen))
    whole = [each for each in node.seen.toolkits if each.libcudart]
    return max(
        (each for each in whole if not declared or each.version == declared),
        key=lambda each: (
            each.root == node.seen.toolkit_link.resolved,
            version_key(each.version) <= newest_supported,
            version_key(each.version),
        ),
        default=None,
    )


def lacks_toolkit(node: Node) -> bool:
    """Users who all bring their own, such as from environment modules, need no other."""
    sessions = node.rank_sessions()
    all_have_own = bool(sessions) and all(each.finds_nvcc and each.libcudart for each in sessions)
    return toolkit(node) is None and bool(node.wishes.cuda_toolkit_version or not all_have_own)


def installed_toolkit_packages(node: Node, version: str) -> list[str]:
    suffix = "-" + version.replace(".", "-")
    installed = node.seen.packages.installed
    return [name for name in installed if name.startswith("cuda-") and name.endswith(suffix)]


def toolkit_version_to_install(node: Node) -> str | None:
    """A damaged toolkit is restored in its own version, not joined by another."""
    damaged = [each.version for each in node.seen.toolkits if each.version]
    packaged = [
        name.removeprefix("cuda-toolkit-").replace("-", ".")
        for name in node.seen.packages.installed
        if name.startswith("cuda-toolkit-") and name[-1].isdigit() and name.count("-") == 3
    ]
    known = max(damaged + packaged, key=version_key, default=None)
    return node.wishes.cuda_toolkit_version or known or platforms.fitting_toolkit(node.seen)


def toolkit_package(version: str) -> str:
    return "cuda-toolkit-" + version.replace(".", "-")


def wrong_link(node: Node) -> Toolkit | None:
    """The toolkit that the link should lead to, if it does not."""
    chosen = toolkit(node)
    if chosen and chosen.root.startswith(LINK) and node.seen.toolkit_link.resolved != chosen.root:
        return chosen
    return None


def link_is_a_folder(node: Node) -> bool:
    link = node.seen.toolkit_link
    return link.target is None and link.resolved is not None


def mpi(node: Node) -> Mpi | None:
    declared = node.wishes.mpi_implementation
    fitting = (each for each in node.seen.mpi if declared in ("", each.implementation))
    return max(fitting, key=lambda each: each.is_chosen, default=None)


def lacks_mpi(node: Node) -> bool:
    """Users who all bring their own, such as from environment modules, need no other."""
    declared = node.wishes.mpi_implementation
    have_own = [
        user.rank_session.finds_mpi and (not declared or implementation(node, user) == declared)
        for user in node.seen.users
        if user.rank_session
    ]
    return mpi(node) is None and not (have_own and all(have_own))


def implementation(node: Node, user: User | None = None) -> Implementation | None:
    """That of the mpirun which the user gets, or by default any job user, else the node's."""
    for each in [user] if user else node.seen.users:
        if each.mpi and each.mpi.launcher:
            return each.mpi.launcher.implementation
    chosen = mpi(node)
    return chosen.implementation if chosen else None
