"""The controller's side of a node's record of changes, and of its lock."""

import contextlib
import getpass
import os
import secrets
import socket
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from gpuherd.drift import own_changes, snapshot
from gpuherd.model.observation import Contact
from gpuherd.plans.footprint import Footprint
from gpuherd.play import observer
from gpuherd.play.journal import Holder, Noted, Record
from gpuherd.play.task import Result, Task
from gpuherd.policy.node import Node
from gpuherd.policy.steps import LONG_STEP_SECONDS, TASK_SECONDS, Step
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import counted

LOCK_FILE = "/run/gpuherd-changes.lock"
UNREADABLE = "the node's record of changes cannot be read"
NOTED, PROBLEMS = TypeAdapter(list[Noted]), TypeAdapter(list[dict[str, str]])


def _processes() -> str:
    """Where a process id means something: containers can share a host name."""
    with contextlib.suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return ""


def this_run(action: str) -> Holder:
    """Call it in a task, whose parent is the process that lasts as long as the play."""
    now, user = datetime.now(timezone.utc), str(os.getuid())
    with contextlib.suppress(KeyError, OSError):
        user = getpass.getuser()
    return Holder(
        run=f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
        command=action,
        started=f"{now:%Y-%m-%dT%H:%M:%SZ}",
        user=user,
        controller=socket.gethostname(),
        processes=_processes(),
        pid=os.getppid(),
    )


def _is_local(other: Holder, own: Holder) -> bool:
    return (other.controller, other.processes) == (own.controller, own.processes)


def is_running_here(other: Holder, own: Holder) -> bool:
    """A killed process keeps its id until somebody reaps it."""
    try:
        os.kill(other.pid, 0)
    except OSError as error:
        return _is_local(other, own) and not isinstance(error, ProcessLookupError)
    with contextlib.suppress(OSError):
        if Path(f"/proc/{other.pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z"):
            return False
    return _is_local(other, own)


def is_dead(other: Holder, own: Holder) -> bool:
    """Only a run's own machine can tell."""
    return _is_local(other, own) and not is_running_here(other, own)


def with_lock(task: Task, record: Record, module: str, **arguments: Any) -> Result:
    """The result of a module that takes the node's lock."""
    own = task.journal.run().holder
    assert own is not None
    result = observer.call(task, module, {"run": own.model_dump(), **arguments}, TASK_SECONDS)
    if isinstance(result, Contact):
        if observer.has_gone_silent(result):
            record.lose(result)
        raise GpuherdError(str(result.error))
    if "holder" not in result:
        return result
    try:
        other = Holder.model_validate(result["holder"])
        minutes = counted(int(result["holder"]["seconds_left"]) // 60 + 1, "minute")
    except (ValidationError, KeyError) as error:
        raise GpuherdError(UNREADABLE) from error
    if is_dead(other, own) and "replaces" not in arguments:
        return with_lock(task, record, module, **arguments, replaces=other.run)
    raise GpuherdError(
        f"another run is changing this node: the {other.command} that {other.user} started on "
        f"{other.controller} at {other.started}. "
        f"If it is dead, wait {minutes} or remove {LOCK_FILE}"
    )


def _ask(task: Task, record: Record, **arguments: Any) -> list[str]:
    """Brings the journal's record up to date, and returns what could not be put back."""
    result = with_lock(task, record, "change_record", **arguments)
    try:
        record.noted = NOTED.validate_python(result.get("items"))
        problems = PROBLEMS.validate_python(result.get("problems"))
        return [f"not put back: {each['name']}: {each['why']}" for each in problems]
    except (ValidationError, KeyError) as error:
        raise GpuherdError(UNREADABLE) from error


def undo(task: Task, record: Record, run: str, steps: list[str]) -> tuple[list[str], list[str]]:
    """The names of what is put back, and what is not."""
    problems = _ask(task, record, action="undo", target=run, steps=steps)
    own, record.noted = [each for each in record.noted if each.step.value in steps], []
    left = {each.name for each in own if not each.is_put_back}
    return list(dict.fromkeys(each.name for each in own if each.name not in left)), problems


def _touches(footprint: Footprint) -> dict[str, Any]:
    return footprint.model_dump(mode="json", exclude={"other_paths"})


def before(
    task: Task, step: str, footprint: Footprint, later: dict[Step, Footprint] | None = None
) -> None:
    """A node on which no record can be kept gets no change, from this step or a later one.

    `later` are the steps that are taken together with it.
    """
    record, run, later = task.journal.load(task.host), task.journal.run(), later or {}
    # Between two of its own steps, a node waits for all its peers, and for their long steps.
    seconds = 5 * TASK_SECONDS + LONG_STEP_SECONDS * run.has_long_step
    seconds += len(run.hosts) * (1 + len(later))
    arguments = {
        "steps": [step],
        "touches": _touches(footprint),
        "later": [{"step": e.value, "touches": _touches(own)} for e, own in later.items()],
    }
    try:
        _ask(task, record, action="before", lock_seconds=seconds, **arguments)
        record.is_locked = True
    except GpuherdError:
        record.is_stopped = True
        raise
    finally:
        task.journal.save(record)


def note(task: Task, **arguments: Any) -> None:
    result = observer.call(task, "change_record", {"action": "note", **arguments}, TASK_SECONDS)
    if isinstance(result, Contact):
        raise GpuherdError(str(result.error))


def note_gifts(task: Task, step: Step, footprint: Footprint) -> None:
    """For a role that runs alone: only what no later run could tell from the node's files."""
    own = footprint.model_copy(update={"paths": []})
    if own.memberships or own.alternatives or own.switches:
        note(task, steps=[step.value], touches=own.model_dump(mode="json"))


def after(task: Task, record: Record) -> None:
    """If this fails, the record stays open, and the next call for the run closes it."""
    with contextlib.suppress(GpuherdError):
        _ask(task, record, action="after")
        record.is_locked = False
    task.journal.save(record)


def take_back(task: Task, record: Record, steps: list[Step]) -> list[str]:
    try:
        return _ask(task, record, action="take_back", steps=[step.value for step in steps])
    except GpuherdError as error:
        return [f"nothing was put back: {error}"]


def note_own_changes(task: Task, record: Record) -> None:
    """So that drift does not report them. If this fails, it will."""
    first, latest = record.first.observation, record.latest.observation
    if first and latest and (record.changes or record.taken_away) and not task.is_dry_run:
        before, after = (snapshot.take(Node.judged(e, record.settings)) for e in (first, latest))
        own = own_changes.of_run(before, after, first.ledger, datetime.now(timezone.utc))
        with contextlib.suppress(GpuherdError):
            if own:
                note(task, notes={"own_changes": to_jsonable_python(own)})
            latest.ledger.own_changes |= own
        task.journal.save(record)
