"""Installing a server's driver. A working one is left alone, unless another is declared."""

import re

from gpuherd.model.observation.ledger import UpgradeNote
from gpuherd.plans import repositories
from gpuherd.plans.driver import ensure_devices_at_boot
from gpuherd.plans.model import Plan, boot_script
from gpuherd.platforms import servers
from gpuherd.policy import driver, driver_choice
from gpuherd.policy.node import Node
from gpuherd.policy.packages import Transaction
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import version_key

BLOCK_FILE = "/etc/modprobe.d/gpuherd-nouveau.conf"
PENDING_REBUILD = "/etc/gpuherd/initramfs-pending.sh"
UPGRADES_FILE = "/etc/apt/apt.conf.d/51gpuherd-driver"
KERNEL_FILE = "/etc/apt/apt.conf.d/51gpuherd-kernel"
FIRST_PINNED_BRANCH = 580
FLAVOURS = (
    "amd64",
    "arm64",
    "cloud-amd64",
    "cloud-arm64",
    "generic",
    "aws",
    "azure",
    "gcp",
    "nvidia",
)
FABRIC_MANAGER = "nvidia-fabricmanager.service"


def _flavour(kernel: str) -> str | None:
    found = re.fullmatch(r"[\d.]+(?:-\d+|\+\w+)-([a-z][a-z0-9-]*)", kernel)
    return found[1] if found else None


def _series(node: Node) -> list[str]:
    """An HWE kernel has the flavour of the release's own, so its name does not tell its series."""
    flavour, known = _flavour(node.seen.machine.kernel), node.seen.packages.kernel_series
    own = sorted(name for name, newest in known.items() if flavour and _flavour(newest) == flavour)
    return own or [each for each in FLAVOURS if each == flavour]


def build_tools(node: Node) -> list[str]:
    kernel = node.seen.machine.kernel
    if not re.fullmatch(r"[\w.+-]+", kernel):
        raise GpuherdError(f"cannot name the headers of kernel {kernel!r}")
    # With the package that follows the kernel, DKMS can build for the next one too.
    follows = [f"linux-headers-{each}" for each in _series(node)]
    return [driver_choice.headers_package(node), *follows, "dkms"]


def transactions(
    node: Node, branch: int, is_open: bool, rpm_version: str | None = None
) -> list[Transaction]:
    """With dnf, the node gives every part of the driver one version: the newest, or that one."""
    repository, has_switch = servers.repository(node.seen), node.seen.server.switches > 0
    name, is_pinned = "nvidia-open" if is_open else "cuda-drivers", branch >= FIRST_PINNED_BRANCH
    first, stream = build_tools(node), None
    if node.seen.machine.apt:
        # apt reads the pin when it starts, so the pin needs a run of its own.
        first += [f"nvidia-driver-pinning-{branch}"] * is_pinned
        end = "" if is_pinned else f"-{branch}"
        packages = [name + end] + [f"nvidia-fabricmanager{end}"] * has_switch
    else:
        stream = f"nvidia-driver:{branch}-{'open' if is_open else 'dkms'}"
        stream, end = (stream, "") if repository and repository.streams else (None, f"-{branch}.*")
        end = f"-{rpm_version}" if rpm_version else end
        manager = "nvidia-fabricmanager" if is_pinned else "nvidia-fabric-manager"
        packages = [name + end] + [manager + end] * has_switch
    if node.seen.server.has_switch_ports:
        packages += ["nvlsm", "infiniband-diags"]
    # DKMS is in EPEL, which RHEL itself has no package for.
    needs_epel = not node.seen.machine.apt and node.seen.machine.distribution.ids[:1] != ["rhel"]
    return [
        *[Transaction(install=["epel-release"])] * needs_epel,
        Transaction(install=first, driver="replace"),
        Transaction(install=packages, stream=stream, driver="replace"),
    ]


def _rebuild_boot_images(plan: Plan, node: Node) -> None:
    if "rebuild_boot_images" not in plan.actions:
        plan.ensure_template(node, PENDING_REBUILD, 0o755)
        plan.add("rebuild_boot_images", script=PENDING_REBUILD)
        plan.changes.append("rebuild the boot images")


def _block_foreign_drivers(plan: Plan, node: Node) -> None:
    # Before a reboot, nothing shows that the images were built since the block was written.
    is_doubtful = node.is_drained and driver_choice.foreign_driver(node)
    # The script is written first, so that a run that stops between the two leaves it behind.
    if Plan().ensure_template(node, BLOCK_FILE) or is_doubtful:
        _rebuild_boot_images(plan, node)
    plan.ensure_template(node, BLOCK_FILE)


def _install(plan: Plan, node: Node) -> None:
    branch = driver_choice.branch_to_install(node)
    if (reason := driver_choice.why_impossible(node)) or branch is None:
        raise GpuherdError(reason)
    is_open = driver_choice.wants_open(node, branch)
    repositories.ensure_for_server(plan, node, for_driver=True)
    plan.packages_for(node).transactions += transactions(node, branch, is_open)
    plan.changes.append(
        f"install driver {branch} with the {'open' if is_open else 'closed'} modules"
    )
    _block_foreign_drivers(plan, node)
    ensure_devices_at_boot(plan, node, node.family.modules)


def _as_it_was(node: Node, note: UpgradeNote) -> list[Transaction]:
    """The very packages that it had. A source need not offer them any more."""
    old = note.old_packages
    if not any(f"{note.old_driver}" in each for each in old.values()):
        return []
    if not node.seen.machine.apt:
        branch = version_key(note.old_driver)[0]
        return transactions(node, branch, note.was_open, note.old_driver)[-1:]
    names = [f"{name}={version}" for name, version in old.items()]
    names += [f"{name}-" for name in driver_choice.packages(node) if name not in old]
    # apt reads the pin when it starts, so the pin needs a run of its own.
    pins = [each for each in names if each.startswith("nvidia-driver-pinning")]
    return [Transaction(install=each, driver="replace") for each in (pins, names) if each]


def _go_back(plan: Plan, node: Node, note: UpgradeNote) -> None:
    exact, has_old_module = _as_it_was(node, note), node.seen.server.disk_version == note.old_driver
    now = {name: node.seen.packages.installed[name] for name in driver_choice.packages(node)}
    # What kept dnf from the new driver, such as a site's lock, would fail the way back too.
    if has_old_module and not node.seen.machine.apt and now == note.old_packages:
        return
    if exact and driver_choice.why_impossible(node):
        plan.packages_for(node).transactions += exact
    else:
        _install(plan, node)
        plan.packages_for(node).rather = exact
        plan.changes = [line for line in plan.changes if not line.startswith("install driver")]
    plan.changes.insert(0, f"go back to driver {note.old_driver}")
    # An install that failed early left the old module, and may have brought no headers.
    if exact and node.seen.server.has_dkms_source and not has_old_module:
        plan.add("build_module", kernel=node.seen.machine.kernel)


def install(node: Node) -> Plan:
    plan, difference = Plan(), driver_choice.difference(node)
    if not driver_choice.is_server(node):
        return plan
    note = node.upgrade if node.upgrade and node.upgrade.moves_driver else None
    if note and note.why_going_back:
        _go_back(plan, node, note)
        return plan
    is_wanted = driver_choice.has_no_driver(node) or difference or note
    if (is_wanted or driver.lacks_module(node)) and driver_choice.would_be_rejected(node):
        plan.warnings.append("Secure Boot would reject the module, so no driver is installed")
    elif difference and "nvidia" in node.seen.driver.loaded and not node.is_drained:
        # CUDA would fail from the moment that the libraries change until the reboot.
        plan.warnings.append(f"{difference}: it is replaced only as part of a reboot")
    elif is_wanted:
        _install(plan, node)
    elif driver.lacks_module(node) and node.seen.server.has_dkms_source:
        plan.ensure_packages(node, build_tools(node), [])
        plan.add("build_module", kernel=node.seen.machine.kernel)
        plan.changes.append("build the module for the running kernel")
    if driver_choice.foreign_driver(node) and driver_choice.has_module(node):
        _block_foreign_drivers(plan, node)
        ensure_devices_at_boot(plan, node, node.family.modules)
    if PENDING_REBUILD in node.seen.files.owned:
        _rebuild_boot_images(plan, node)
    return plan


def is_on(setting: str, node: Node) -> bool:
    return setting == "always" or (setting == "auto" and BLOCK_FILE in node.seen.files.owned)


def services(node: Node) -> Plan:
    plan, packages = Plan(), node.seen.packages
    if node.is_jetson or not driver_choice.has_module(node):
        return plan
    is_loaded = "nvidia" in node.seen.driver.loaded and not node.is_drained
    if is_on(node.settings.gpu_driver_persistence, node):
        plan.ensure_at_boot(node, "persistence")
        if plan.changes and is_loaded:
            plan.add("run", script=boot_script("persistence"))
            plan.flip("persistence_mode")
    if is_on(node.settings.gpu_driver_protection, node) and node.seen.machine.apt:
        plan.ensure_template(node, UPGRADES_FILE)
        if any(name.startswith("linux-modules-nvidia-") for name in packages.installed):
            plan.ensure_template(node, KERNEL_FILE)
    elif is_on(node.settings.gpu_driver_protection, node):
        # Fabric Manager, too, must keep the driver's version.
        loose = [name for name in driver_choice.packages(node) if name not in packages.held]
        if loose:
            plan.ensure_packages(node, ["python3-dnf-plugin-versionlock"], [])
            plan.packages_for(node).transactions[-1].lock = loose
            plan.changes.append("lock the driver's version")
    if is_loaded and driver.can_start_fabric_manager(node):
        plan.add("start", unit=FABRIC_MANAGER)
        plan.changes.append(f"start {FABRIC_MANAGER}")
    return plan
