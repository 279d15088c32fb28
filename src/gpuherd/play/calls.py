"""What a play or a role can ask of the controller."""

from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from gpuherd import wishes
from gpuherd.diagnosis.contact import finding as contact_finding
from gpuherd.diagnosis.selection import steps_for
from gpuherd.errors import GpuherdError, InputError
from gpuherd.observation import Contact
from gpuherd.plans import registry
from gpuherd.play import conclusion, observer, targets
from gpuherd.play.journal import Record, Run
from gpuherd.play.task import Task, plain
from gpuherd.reports import table
from gpuherd.reports.model import Report
from gpuherd.state.node import Node
from gpuherd.steps import Step
from gpuherd.storage import write_atomically
from gpuherd.text import one_line
from gpuherd.wishes import Wishes

Result = dict[str, Any]


def begin(task: Task) -> Result:
    hosts, options = targets.select(task), targets.run_options(task)
    wishes_of = {host: targets.wishes_for(task, host, options) for host in hosts}
    task.journal.begin(
        Run(action=task.arguments["action"], options=options, hosts=hosts), wishes_of
    )
    order = [{"name": step.value, "role": step.role, "entry": step.entry_point} for step in Step]
    return {"hosts": hosts, "steps": order}


def _observe_fully(task: Task, record: Record) -> Contact:
    depth = "quick" if task.journal.run().options.quick else "full"
    return observer.observe(task, record.wishes, depth)


def observe(task: Task) -> Result:
    run, record = task.journal.run(), task.journal.load(task.host)
    record.first = _observe_fully(task, record)
    record.steps = steps_for(run.action, record.first, record.wishes, run.options.only)
    task.journal.save(task.host, record)
    return {"steps": [step.value for step in record.steps]}


def observe_again(task: Task) -> Result:
    record = task.journal.load(task.host)
    record.last = _observe_fully(task, record)
    task.journal.save(task.host, record)
    return {}


def plan(task: Task) -> Result:
    step = Step(task.arguments["step"])
    variables = task.values(wishes.variable_names(Wishes))
    if "users" in task.arguments:
        variables["gpuherd_users"] = task.arguments["users"]
    wished = wishes.parse(Wishes, variables)
    if not registry.is_managed(step, wished):
        return {"changes": [], "msg": f"gpuherd_parts: {step.part} is not managed"}
    depth = "session" if step in registry.STEPS_THAT_NEED_SESSIONS else "none"
    contact = observer.observe(task, wished, depth)
    if contact.observation is None or contact.error:
        problem = contact_finding(contact)
        raise GpuherdError(": ".join([problem.summary, *problem.evidence[-1:]]))
    result = registry.plan(step, Node(contact.observation, wished, task.is_dry_run))
    for warning in result.warnings:
        task.warn(warning)
    task.journal.add_changes(task.host, step, result.changes)
    # Some tasks cannot run in check mode, so there the plan itself shows the change.
    shown = "".join(f"would {one_line(change)}\n" for change in result.changes)
    dry_run = {"changed": True, "diff": {"prepared": shown}} if task.is_dry_run and shown else {}
    return {**result.model_dump(exclude={"work", "warnings"}), **result.work, **dry_run}


def hook_dotfile(task: Task) -> Result:
    """Only the user may read the file, so no plan can tell whether it will change."""
    arguments = {key: task.arguments[key] for key in ("user", "block")}
    try:
        result = task.run_module("user_dotfile_hook", arguments)
    except AnsibleError as error:
        raise GpuherdError(str(error)) from error
    if result.get("changed"):
        task.journal.add_changes(task.host, Step.DOTFILES, [f"hook {result['path']}"])
    return result


def _failure_text(result: dict[str, Any]) -> str:
    failed = next((item for item in result.get("results", []) if item.get("failed")), result)
    return "\n".join(str(failed[key]) for key in ("msg", "stderr") if failed.get(key))


def record_failure(task: Task) -> Result:
    # Read without templating: the result holds what the node printed.
    failed_task, result = (task.variables[f"ansible_failed_{name}"] for name in ("task", "result"))
    record = task.journal.load(task.host)
    step, name = Step(task.arguments["step"]), plain(failed_task["name"])
    record.failures.append(conclusion.failed_repair(step, name, _failure_text(plain(result))))
    task.journal.save(task.host, record)
    return {}


def report(task: Task) -> Result:
    run = task.journal.run()
    dry_run = task.is_dry_run and run.action != "check"
    result = Report(
        action=run.action,
        dry_run=dry_run,
        limit=plain(task.variables.get("ansible_limit")),
        created=datetime.now(timezone.utc).replace(microsecond=0),
        nodes={
            host: conclusion.conclude(task.journal.load(host), run.action, dry_run)
            for host in run.hosts
        },
    )
    task.journal.end()
    task.show(f"\n{table.render(result).plain}\n")
    if run.options.report_file:
        try:
            write_atomically(Path(run.options.report_file).expanduser(), result.to_json())
        except OSError as error:
            raise InputError(f"cannot write {run.options.report_file}: {error.strerror}") from error
    # A dry run mends nothing, so what it would mend is no reason to fail it.
    failing = [] if dry_run else result.with_verdict("fail")
    none_judged = result.with_verdict("skipped") == run.hosts
    bad = run.hosts if none_judged else failing + result.with_verdict("unknown")
    return {"verdicts": {host: result.nodes[host].verdict for host in bad}}


CALLS: dict[str, Callable[[Task], Result]] = {
    call.__name__: call
    for call in (begin, observe, observe_again, plan, hook_dotfile, record_failure, report)
}


def dispatch(action: Any, variables: dict[str, Any]) -> Result:
    task = Task(action, variables)
    try:
        result = CALLS[task.arguments["call"]](task)
    except GpuherdError as error:
        result = {"failed": True, "msg": one_line(str(error)), "exit_status": error.exit_status}
    return {"changed": False, **result, **({"ansible_facts": task.facts} if task.facts else {})}
