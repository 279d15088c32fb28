"""Every rule, with the part that it judges and the steps that cure its finding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gpuherd.catalogue import Part
from gpuherd.diagnosis.rules import access, cuda, driver, environment, software, users
from gpuherd.reports.model import Finding, Topic
from gpuherd.state.node import Node
from gpuherd.steps import Step


@dataclass(frozen=True)
class Rule:
    """The first cure mends the fault itself. The others set up what that brings to the node."""

    id: str
    find: Callable[[Node], Iterator[Finding]]
    topic: Topic
    part: Part | None = None
    cures: tuple[Step, ...] = ()


OPEN = (Step.MODES, Step.GROUPS)
EXPORT = (Step.EXPORTS, Step.DOTFILES)

RULES = (
    Rule("user.missing", users.missing, "node", "users", (Step.ACCOUNTS, Step.GROUPS, *EXPORT)),
    Rule("user.shell", users.shell, "launch"),
    Rule("driver.not_loaded", driver.not_loaded, "cuda", "driver", (Step.DEVICES, *OPEN)),
    Rule("driver.nodes_missing", driver.nodes_missing, "cuda", "driver", (Step.DEVICES, *OPEN)),
    Rule("driver.libcuda_missing", driver.libcuda_missing, "cuda", "driver", (Step.LOADER,)),
    Rule("access.device_mode", access.device_mode, "cuda", "access", OPEN),
    Rule("access.group", access.group, "cuda", "access", (Step.GROUPS,)),
    Rule("env.visible_devices", environment.visible_devices, "cuda", "env"),
    Rule("cuda.hang", cuda.hang, "cuda"),
    Rule("cuda.crash", cuda.crash, "cuda"),
    Rule("cuda.wrong_result", cuda.wrong_result, "cuda"),
    Rule(
        "toolkit.missing",
        software.toolkit_missing,
        "launch",
        "toolkit",
        (Step.TOOLKIT, Step.LINK, *EXPORT),
    ),
    Rule("toolkit.link", software.toolkit_link, "launch", "toolkit", (Step.LINK,)),
    Rule("mpi.missing", software.mpi_missing, "launch", "mpi", (Step.MPI,)),
    Rule("env.missing", environment.missing, "launch", "env", EXPORT),
)


def cures(finding_id: str) -> tuple[Step, ...]:
    return next((rule.cures for rule in RULES if rule.id == finding_id), ())
