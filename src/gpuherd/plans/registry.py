"""The planner of each step."""

from collections.abc import Callable

from gpuherd.plans import access, driver, environment, software, users
from gpuherd.plans.model import Plan
from gpuherd.state.node import Node
from gpuherd.steps import Step
from gpuherd.wishes import Wishes

PLANNERS: dict[Step, Callable[[Node], Plan]] = {
    Step.ACCOUNTS: users.accounts,
    Step.DEVICES: driver.module_and_nodes,
    Step.LOADER: driver.loader,
    Step.MODES: access.modes,
    Step.GROUPS: access.groups,
    Step.TOOLKIT: software.toolkit,
    Step.LINK: software.link,
    Step.MPI: software.mpi,
    Step.EXPORTS: environment.exports,
    Step.DOTFILES: environment.dotfiles,
    Step.PYCUDA: software.pycuda,
}
# These depend on what users find in their own environments.
STEPS_THAT_NEED_SESSIONS = (Step.TOOLKIT, Step.MPI, Step.EXPORTS, Step.DOTFILES)


def is_managed(step: Step, wishes: Wishes) -> bool:
    return wishes.mode(step.part) == "manage"


def plan(step: Step, node: Node) -> Plan:
    return Plan() if step.needs_gpu and not node.has_gpu else PLANNERS[step](node)
