"""The role entry points that change a node, in the one order in which they ever run."""

from enum import Enum
from itertools import takewhile

from gpuherd.model.catalogue import Part
from gpuherd.model.settings import HostSettings
from gpuherd.util.aliases import takes_old_keywords

# The limit on one task, and on one that may install or build.
TASK_SECONDS, LONG_STEP_SECONDS = 120, 2 * 3600


class Step(str, Enum):
    """The value is role/entry point."""

    ACCOUNTS = "job_users/accounts"
    LOGINS = "job_users/logins"
    DRIVER = "gpu_driver/install"
    DEVICES = "gpu_driver/devices"
    LOADER = "gpu_driver/loader"
    MODES = "gpu_access/modes"
    GROUPS = "gpu_access/groups"
    SERVICES = "gpu_driver/services"
    COMPUTE_MODE = "gpu_driver/compute_mode"
    JETSON = "jetson/settings"
    WRAPPER = "gpu_access/wrapper"
    CONTAINERS = "container_toolkit/install"
    TOOLKIT = "cuda_toolkit/install"
    LINK = "cuda_toolkit/link"
    COMPILER = "cuda_toolkit/compiler"
    MPI = "mpi/install"
    RCUDA_FILES = "rcuda/install"
    RCUDA = "rcuda/configure"
    SAMPLES = "cuda_samples/install"
    BUILD_SAMPLES = "cuda_samples/build"
    EXPORTS = "user_env/exports"
    DOTFILES = "user_env/dotfiles"
    KEYS = "mpi/keys"
    NAMES = "mpi/names"
    TRUST = "mpi/trust"
    HOSTFILE = "mpi/hostfile"
    NETWORK = "mpi/network"
    PYCUDA = "pycuda/install"
    HEALTH = "gpu_health/command"

    @property
    def role(self) -> str:
        return self.value.split("/")[0]

    @property
    def entry_point(self) -> str:
        return self.value.split("/")[1]

    @property
    def taken_by(self) -> str:
        """The role/entry point through which the playbooks take it."""
        return LISTS if self in LIST_STEPS else self.value

    @property
    def part(self) -> Part | None:
        return PART_OF_ROLE[self.role]

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.role, self.part))))

    @property
    def needs_gpu(self) -> bool:
        return self.part in ("driver", "access", "containers", "pycuda") or self is Step.HEALTH

    @property
    def touches_mpi(self) -> bool:
        return self.part in ("mpi", "env", "users")

    @property
    def is_long(self) -> bool:
        builds = (Step.COMPILER, Step.BUILD_SAMPLES, Step.LOADER, Step.SERVICES, Step.RCUDA)
        return self.entry_point in ("install", "accounts") or self in builds

    @property
    def task_seconds(self) -> int:
        return LONG_STEP_SECONDS if self.is_long else TASK_SECONDS


# These plan from one observation and write no file in common, so one call to a node takes them all.
LISTS, LIST_STEPS = "mpi/lists", (Step.NAMES, Step.TRUST, Step.HOSTFILE, Step.NETWORK)
PART_OF_ROLE: dict[str, Part | None] = {
    "job_users": "users",
    "gpu_driver": "driver",
    "jetson": "driver",
    "gpu_access": "access",
    "container_toolkit": "containers",
    "cuda_toolkit": "toolkit",
    "mpi": "mpi",
    "user_env": "env",
    "pycuda": "pycuda",
    "gpu_health": None,
    "rcuda": None,
    "cuda_samples": None,
}
# Each has a play of its own in site.yml, so that joining a node skips the first at no cost.
FIRST_STEPS = list(takewhile(lambda step: step is not Step.KEYS, Step))
LAST_STEPS = [step for step in Step if step not in FIRST_STEPS]
CHECK_TAG, VERIFY_TAG = "check", "verify"
TAGS = sorted({CHECK_TAG, VERIFY_TAG, *(tag for step in Step for tag in step.tags)})


@takes_old_keywords
def site_steps(settings: HostSettings) -> list[Step]:
    """Those that site.yml judges or runs. An opt-in role that is used alone needs no switch."""
    jetson = (
        settings.jetson_power_mode,
        settings.jetson_clocks,
        settings.jetson_hold_boot_packages,
    )
    opted_in = {
        "gpu_health": settings.health,
        "jetson": any(jetson),
        "container_toolkit": settings.mode("containers") == "manage",
        "rcuda": settings.rcuda_mode,
        "cuda_samples": settings.samples or settings.cuda_samples_archive,
    }
    return [s for s in Step if opted_in.get(s.role, True) and settings.mode(s.part) != "skip"]
