"""Observing a node so that whatever goes wrong comes back as data."""

import json
import re
import time
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from pydantic import ValidationError

from gpuherd.diagnosis.contact import cause_of
from gpuherd.model.observation import Contact, Observation
from gpuherd.model.settings import HostSettings, explain
from gpuherd.model.site_checks import SiteCheck
from gpuherd.model.values import is_image
from gpuherd.play.task import Result, Task
from gpuherd.play.time_limit import OutOfTime, time_limit
from gpuherd.policy import archives
from gpuherd.util.aliases import takes_old_keywords

BECOME_FAILED = re.compile(
    r"(Missing|Incorrect) \w+ password|privilege escalation prompt|password is required"
    r"|not in the sudoers|not allowed to (run|execute)|may not run sudo|must have a tty"
    r"|sudo: (command )?not found|become (plugin|success)"
)
# How Ansible words a task's time limit, which differs among its releases. A node that freezes
# on an open connection first shows as a sudo that never answers.
TIMED_OUT = re.compile(
    r"in the expected time frame|[Tt]imed out after \d+ second|Timeout \(\d+s\) waiting for"
)
SECONDS_BESIDE_PROBES = 180
# With PyCUDA, without it, with every GPU visible, and an MPI job.
PROBES_PER_USER = 4
# Its files, and each of the four frameworks.
PROBES_PER_PYTHON = 5
# Root's probe, and the experiments.
PROBES_PER_NODE = 4
SECONDS_TO_END_CHECK = 5
# For an engine to find the image, and to start and remove two containers.
SECONDS_BESIDE_IMAGE = 300


def call(task: Task, module: str, arguments: dict[str, Any], seconds: int) -> Result | Contact:
    """The module's result, or why there is none."""
    try:
        with time_limit(seconds):
            result = task.run_module(module, arguments)
        if not result.get("failed"):
            return result
        parts = (result.get(key) for key in ("msg", "module_stdout", "module_stderr"))
        error = "\n".join(str(part)[-4000:] for part in parts if part)
    except OutOfTime:
        return Contact(error=f"no answer in {seconds} s", error_kind="timeout")
    except AnsibleError as failure:
        error = str(failure)[-4000:].encode(errors="replace").decode()
        is_connection = isinstance(failure, AnsibleConnectionFailure) or "ssh" in error.lower()
        if is_connection and not BECOME_FAILED.search(error):
            return Contact(error=error, error_kind="connection")
    return Contact(error=error, error_kind="become" if BECOME_FAILED.search(error) else "module")


def has_gone_silent(contact: Contact) -> bool:
    """Each further call to such a node would only wait for its own time limit."""
    is_cut_off = contact.error_kind in ("connection", "timeout")
    return is_cut_off or bool(TIMED_OUT.search(contact.error or ""))


def _parsed(text: Any) -> Any:
    """A file's name on the node need not be valid Unicode."""
    try:
        return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    except (TypeError, ValueError, RecursionError):
        return None


def _time_allowed(settings: HostSettings, checks: list[SiteCheck]) -> int:
    users = max(len(settings.users), 1)
    pythons = sum("python" in each for each in _users(settings, judges_frameworks=True))
    count = PROBES_PER_USER * users + PROBES_PER_PYTHON * pythons + PROBES_PER_NODE
    probes = count * settings.probe_timeout
    # A check's session may take as long to start as a probe's.
    beside = settings.probe_timeout + SECONDS_TO_END_CHECK
    of_checks = ((each.timeout + beside) * (users if each.per_user else 1) for each in checks)
    images = len(settings.images) * users + sum(is_image(e.context) for e in settings.users)
    probes += images * (PROBES_PER_USER * settings.probe_timeout + SECONDS_BESIDE_IMAGE)
    return SECONDS_BESIDE_PROBES + probes + sum(of_checks)


def _checks_due(task: Task, settings: HostSettings, depth: str) -> list[SiteCheck]:
    """Only an observation at a run's own depth is reported. The others are for plans."""
    is_due = settings.checks and task.journal.has_run and depth == task.journal.run().depth
    return settings.checks if is_due else []


def _people(task: Task, settings: HostSettings) -> dict[str, Any]:
    """A listed user's home is read only where a setting, or `remove`, has to look there."""
    is_leaving = task.journal.has_run and task.journal.run().action == "remove"
    reads_all = is_leaving or settings.user_env_dotfiles == "never"
    names = [user.name for user in settings.users]
    return {
        "read": [u.name for u in settings.users if reads_all or u.ssh_keys] + settings.absent_users,
        "listed": [] if is_leaving else names + settings.listed_users,
        "reads_samples": not (settings.samples or settings.cuda_samples_archive),
        "shells": [settings.job_users_shell, *filter(None, (u.shell for u in settings.users))],
    }


def _users(settings: HostSettings, judges_frameworks: bool) -> list[dict[str, str]]:
    """An entry without a name is the connecting user's."""
    keys = {"name", "context", "setup", *["python"] * judges_frameworks}
    entries = [user.model_dump(include=keys, exclude_none=True) for user in settings.users]
    if judges_frameworks and settings.framework_python:
        return [each | {"python": settings.framework_python} for each in entries or [{}]]
    return entries


def _smallest_module(arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Ansible sends a node all the code that a module could ever import."""
    users = arguments["users"]
    needs_more = any(arguments.get(name) for name in ("images", "checks", "python")) or any(
        "python" in user or is_image(user.get("context")) for user in users
    )
    if needs_more:
        return "gpu_node_info", arguments | {"as_text": True}
    return "gpu_node_state", {"request": arguments}


def _attempt(task: Task, arguments: dict[str, Any], seconds: int) -> Contact:
    started = time.time()
    result = call(task, *_smallest_module(arguments), seconds)
    if isinstance(result, Contact):
        return result
    try:
        seen = Observation.model_validate(
            _parsed(result.get("observation")), context=task.journal.lists
        )
    except ValidationError as invalid:
        return Contact(error=f"invalid observation: {explain(invalid)}", error_kind="module")
    # The node read its clock at some moment of the call.
    own = seen.machine.time if seen.machine.time is not None else started
    seen.clock_offset = own - min(max(own, started), time.time())
    return Contact(observation=seen)


@takes_old_keywords
def observe(task: Task, settings: HostSettings, depth: str, is_interim: bool = False) -> Contact:
    """An interim observation is certain to be replaced before the node is judged."""
    arguments = {
        "users": _users(settings, judges_frameworks=not is_interim),
        "people": _people(task, settings),
        "depth": depth,
        "timeout": settings.probe_timeout,
        "python": settings.probe_python,
        "programs": settings.programs,
    }
    if settings.images:
        arguments["images"] = settings.images
    if depth != "none" and settings.mode("mpi") != "skip":
        arguments["peers"] = task.inventory_hosts()
        arguments["known_lists"] = task.journal.lists.offered()
    if settings.rcuda_mode:
        root = archives.rcuda_root(settings)
        arguments["rcuda"] = {
            "mode": settings.rcuda_mode,
            "root": root,
            "port": settings.rcuda_port,
        }
    checks = [] if is_interim else _checks_due(task, settings, depth)
    if checks:
        arguments["checks"] = json.dumps([e.model_dump(exclude={"advice"}) for e in checks])
    seconds = _time_allowed(settings, checks)
    contact = _attempt(task, arguments, seconds)
    if contact.error and cause_of(contact).worth_retrying:
        contact = _attempt(task, arguments, seconds)
    if contact.error_kind == "become":
        task.give_up_become()
        contact.observation = _attempt(task, arguments, seconds).observation
    return contact
