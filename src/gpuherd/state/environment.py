"""What a job user's shells should have on their paths, and what they lack."""

import posixpath
from dataclasses import dataclass, field

from gpuherd.observation.probe import Session
from gpuherd.state import software
from gpuherd.state.node import Node

SYSTEM_PREFIXES = ("/usr", "/usr/local")
SHELLS_WITH_START_UP_FILE = ("bash", "zsh", "csh", "tcsh")


@dataclass
class Exports:
    programs: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


def exports(node: Node) -> Exports:
    result = Exports()
    toolkit, mpi = software.toolkit(node), software.mpi(node)
    if node.wishes.mode("toolkit") != "skip":
        if toolkit is None and software.lacks_toolkit(node):
            is_32_bit = node.seen.machine.architecture.startswith(("armv7", "i686"))
            _add_toolkit(result, software.LINK, "lib" if is_32_bit else "lib64")
        elif toolkit and toolkit.libcudart and toolkit.root not in SYSTEM_PREFIXES:
            is_linked = node.seen.toolkit_link.resolved == toolkit.root
            libraries = posixpath.relpath(posixpath.dirname(toolkit.libcudart), toolkit.root)
            _add_toolkit(result, software.LINK if is_linked else toolkit.root, libraries)
    if mpi and node.wishes.mode("mpi") != "skip":
        prefix = posixpath.dirname(mpi.bin)
        if prefix not in SYSTEM_PREFIXES:
            result.programs.append(mpi.bin)
            result.libraries.append(f"{prefix}/lib")
    result.variables.update(node.wishes.user_env_variables)
    return result


def _add_toolkit(result: Exports, home: str, libraries: str) -> None:
    result.programs.append(f"{home}/bin")
    result.libraries.append(f"{home}/{libraries}")
    result.variables["CUDA_HOME"] = home


def not_found(node: Node, session: Session) -> list[str]:
    """What the node has and this session cannot find."""
    names = []
    if node.wishes.mode("toolkit") != "skip" and software.toolkit(node):
        path = session.environment.get("PATH", "").split(":")
        waits_for_link = software.wrong_link(node) and f"{software.LINK}/bin" in path
        if not waits_for_link:
            names += [] if session.finds_nvcc else ["nvcc"]
            names += [] if session.libcudart else ["libcudart"]
    if node.wishes.mode("mpi") != "skip" and software.mpi(node) and not session.finds_mpi:
        names.append("the MPI daemon")
    return names
