"""The calls of `undo` and `remove`."""

from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from gpuherd.diagnosis import contact
from gpuherd.model.observation import Contact
from gpuherd.model.report import PastRun
from gpuherd.play import observer, planning, recording
from gpuherd.play.journal import Record, Run
from gpuherd.play.task import Result, Task
from gpuherd.policy.node import Node
from gpuherd.policy.steps import TASK_SECONDS, Step
from gpuherd.repair import undoing
from gpuherd.repair.undoing import RunRecord
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import one_line

RECORDS = TypeAdapter(list[RunRecord])


def list_runs(task: Task) -> Result:
    record = task.journal.load(task.host)
    answer = observer.call(task, "change_record", {"action": "list"}, TASK_SECONDS)
    try:
        if isinstance(answer, Contact):
            record.unread = answer
        else:
            record.past_runs = RECORDS.validate_python(answer.get("runs"))
    except ValidationError:
        record.unread = Contact(error="its records of changes are damaged", error_kind="module")
    task.journal.save(record)
    return {}


def history(records: dict[str, Record]) -> list[PastRun]:
    return undoing.history({host: each.past_runs for host, each in records.items()})


def choose_run(task: Task) -> Result:
    run, records = task.journal.run(), task.journal.records()
    are_all_read = not any(each.unread for each in records.values())
    runs = history(records)
    run.undoes = undoing.target(runs, run.options.undo_run, are_all_read)
    task.journal.save_run(run)
    for record in records.values():
        remark = undoing.remark(runs, run.undoes, are_all_read)
        record.remarks += filter(None, [remark])
        if record.unread and record.first.observation and not record.first.error:
            record.failures.append(contact.finding(record.unread))
        task.journal.save(record)
    return {"hosts": run.undoes.nodes if run.undoes and not run.undoes.is_undone else []}


def _is_selected(run: Run, step: str) -> bool:
    tags = {each.value: each.tags for each in Step}
    return step not in tags or run.tags.selects(tags[step])


def undo(task: Task) -> Result:
    run, record = task.journal.run(), task.journal.load(task.host)
    own = next(each for each in record.past_runs if run.undoes and each.run == run.undoes.run)
    steps = [each for each in own.steps if _is_selected(run, each.step)]
    try:
        names, problems = recording.undo(task, record, own.run, [each.step for each in steps])
    except GpuherdError as error:
        names, problems = [], [str(error)]
    record.taken_away = [one_line(f"put back {name}") for name in names]
    record.written = [one_line(name) for name in names if name.startswith(("/", "~"))]
    record.stays = list(dict.fromkeys(line for each in steps for line in each.lasting))
    record.failures += [undoing.refused(problems, "undo")] if problems else []
    record.is_changed = not task.is_dry_run
    task.journal.save(record)
    return {"changed": bool(names)}


def _remove(task: Task, record: Record, node: Node) -> None:
    removal, record.stays = undoing.whole_removal(node, task.journal.run().tags.selects)
    wanted = removal.for_module()
    if wanted is None:
        return
    if node.seen.gpus_in_use:
        raise GpuherdError("a job uses its GPU, so nothing was removed")
    for home in (each for each in node.seen.homes if each.error):
        raise GpuherdError(f"nothing was removed, as {home.owner} cannot be read: {home.error}")
    record.taken_away = undoing.in_words(removal)
    record.written = list(map(one_line, removal.edited + removal.deleted))
    if not task.is_dry_run:
        record.is_changed = True
        answer = recording.with_lock(task, record, "setup_removal", removal=wanted)
        record.stays += [one_line(str(line)) for line in answer.get("kept", [])]


def remove(task: Task) -> Result:
    record = task.journal.load(task.host)
    seen = record.first.observation
    if not (seen and seen.is_root):
        return {}
    roster = planning.roster_of(task, record.settings.mpi_cluster, with_witnesses=False)
    node = Node(seen, record.settings, name=task.host, roster=roster)
    try:
        _remove(task, record, node)
    except GpuherdError as error:
        record.failures.append(undoing.refused(str(error).splitlines(), "remove"))
        # Only a second look tells how far it got.
        after = record.is_changed and observer.observe(task, record.settings, "none").observation
        if after:
            left = undoing.whole_removal(replace(node, seen=after), lambda _: True)[0]
            record.taken_away = [e for e in record.taken_away if e not in undoing.in_words(left)]
            record.written = [e for e in record.written if e not in left.edited + left.deleted]
    task.journal.save(record)
    return {"changed": bool(record.taken_away)}
