"""The planner of each step."""

from collections.abc import Callable

from gpuherd.model.settings import HostSettings
from gpuherd.model.values import is_image
from gpuherd.plans import (
    access,
    cluster,
    containers,
    driver,
    driver_install,
    environment,
    health,
    jetson,
    mpi,
    pycuda,
    rcuda,
    samples,
    toolkit,
    unwanted,
    users,
)
from gpuherd.plans.model import Plan
from gpuherd.policy.node import Node
from gpuherd.policy.refusals import refusals
from gpuherd.policy.steps import LIST_STEPS, Step
from gpuherd.util.aliases import takes_old_keywords
from gpuherd.util.errors import GpuherdError

PLANNERS: dict[Step, Callable[[Node], Plan]] = {
    Step.ACCOUNTS: users.accounts,
    Step.LOGINS: users.logins,
    Step.DRIVER: driver_install.install,
    Step.SERVICES: driver_install.services,
    Step.JETSON: jetson.settings,
    Step.COMPILER: toolkit.host_compiler,
    Step.DEVICES: driver.module_and_nodes,
    Step.LOADER: driver.loader,
    Step.MODES: access.modes,
    Step.GROUPS: access.groups,
    Step.COMPUTE_MODE: driver.compute_mode,
    Step.WRAPPER: access.wrapper,
    Step.CONTAINERS: containers.install,
    Step.TOOLKIT: toolkit.install,
    Step.LINK: toolkit.link,
    Step.MPI: mpi.install,
    Step.RCUDA_FILES: rcuda.install,
    Step.RCUDA: rcuda.configure,
    Step.SAMPLES: samples.install,
    Step.BUILD_SAMPLES: samples.build,
    Step.EXPORTS: environment.exports,
    Step.DOTFILES: environment.dotfiles,
    Step.KEYS: cluster.keys,
    Step.NAMES: cluster.host_names,
    Step.TRUST: cluster.ssh_trust,
    Step.HOSTFILE: cluster.hostfile,
    Step.NETWORK: cluster.subnet,
    Step.PYCUDA: pycuda.install,
    Step.HEALTH: health.command,
}
CLUSTER_STEPS = (Step.KEYS, *LIST_STEPS)
STEPS_THAT_NEED_PEERS = (
    Step.ACCOUNTS,
    Step.LOGINS,
    Step.TOOLKIT,
    Step.MPI,
    Step.RCUDA,
    Step.BUILD_SAMPLES,
    *CLUSTER_STEPS,
)
# No later plan reads what these change, so the node need not be observed again after them.
SELF_CONTAINED_STEPS = (Step.WRAPPER, Step.HEALTH, *LIST_STEPS)


@takes_old_keywords
def depth_for(step: Step, settings: HostSettings, of_run: str) -> str:
    """How much of the node a plan must see. Only the run's own probe shows a library that fails."""
    if step in (Step.LOADER, Step.PYCUDA):
        return of_run
    if step is Step.CONTAINERS:
        has_image = settings.images or any(is_image(user.context) for user in settings.users)
        return of_run if has_image else "none"
    if step is Step.BUILD_SAMPLES or (
        step is Step.COMPUTE_MODE and settings.gpu_driver_compute_mode
    ):
        return "quick"
    needs_sessions = (Step.EXPORTS, Step.DOTFILES, *STEPS_THAT_NEED_PEERS)
    return "session" if step in needs_sessions else "none"


@takes_old_keywords
def is_managed(step: Step, settings: HostSettings) -> bool:
    return settings.mode(step.part) == "manage"


def plan(step: Step, node: Node) -> Plan:
    is_outside = step in CLUSTER_STEPS and node.name not in node.roster.seen
    if is_outside or (step.needs_gpu and not node.has_gpu):
        return Plan()
    for refusal in (each for each in refusals(node) if each.part == step.part):
        raise GpuherdError(f"{refusal.variable}: {refusal.reason}")
    result = PLANNERS[step](node)
    unwanted.add_to(result, step, node)
    return result
