"""What a role can ask of the controller."""

import re
from collections.abc import Iterable
from typing import Any

from gpuherd.model.observation import Contact
from gpuherd.model.observation.launch import KEY_PATTERN
from gpuherd.plans import cluster, registry
from gpuherd.plans.model import Plan
from gpuherd.play import conclusion, observer, planning, targets
from gpuherd.play.journal import Record
from gpuherd.play.task import Result, Task, plain
from gpuherd.policy.steps import LIST_STEPS, LISTS, Step
from gpuherd.repair.rollout import REBOOT
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import one_line

# Ansible's error when it clears up after a task, which then hides that the task timed out.
NO_CONNECTION = "Failed to connect to the host via ssh"


def survey(task: Task) -> Result:
    """Every host does this before any plans, so that each plan can see its peers."""
    settings, depth = targets.read_settings(task), task.arguments.get("depth", "session")
    if not task.journal.has_run:
        contact = observer.observe(task, settings, depth)
        task.journal.save_observation(Record(host=task.host, settings=settings), contact, depth)
    elif not task.journal.load(task.host).is_stopped:
        planning.current_contact(task, settings, depth)
    return {}


def plan(task: Task) -> Result:
    step, settings = Step(task.arguments["step"]), targets.read_settings(task)
    if reason := planning.why_left_out(task, step, settings):
        return {**Plan().for_tasks(), "msg": reason}
    node = planning.node_for(task, step, settings)
    result = registry.plan(step, node)
    return {**result.for_tasks(), **planning.begin(task, node, {step: result})}


def _chosen(task: Task, steps: Iterable[Step]) -> list[Step]:
    if not task.journal.has_run:
        return list(steps)
    chosen = task.journal.run().steps.get(task.host, [])
    return [step for step in steps if step in chosen]


def plan_lists(task: Task) -> Result:
    """In a run, a step that cannot be planned does not hold up the others."""
    settings, plans = targets.read_settings(task), {}
    asked = _chosen(task, map(Step, task.arguments["steps"] or LIST_STEPS))
    reasons = {step: planning.why_left_out(task, step, settings) for step in asked}
    steps = [step for step in asked if not reasons[step]]
    left_out = {"msg": "; ".join(dict.fromkeys(filter(None, reasons.values())))}
    if not steps:
        return cluster.together([]) | left_out
    node = planning.node_for(task, steps[0], settings)
    for step in steps:
        try:
            plans[step] = registry.plan(step, node)
        except GpuherdError as error:
            if not task.journal.has_run:
                raise
            _add_failure(task, [step.value], task.name, one_line(str(error)))
    return cluster.together(list(plans.values())) | left_out | planning.begin(task, node, plans)


def hook_dotfile(task: Task) -> Result:
    """Only the user may read the file, so no plan can tell whether it will change."""
    arguments = {key: task.arguments[key] for key in ("user", "block")}
    result = task.require_module("user_dotfile_hook", arguments)
    if result.get("changed"):
        task.journal.add_changes(task.host, Step.DOTFILES, [f"hook {result['path']}"], True)
    return result


def make_key(task: Task) -> Result:
    """The peers' plans need only its public half, so the node is not observed again for that."""
    arguments = {key: task.arguments[key] for key in ("user", "key")}
    result = task.require_module("user_cluster_files", arguments)
    if task.journal.has_run and not task.is_dry_run:
        record, key = task.journal.load(task.host), str(result.get("public_key"))
        users = record.latest.observation.users if record.latest.observation else []
        trusts = [each.trust for each in users if each.trust and each.name == arguments["user"]]
        if trusts and record.latest_depth and re.fullmatch(KEY_PATTERN, key):
            for trust in trusts:
                trust.keys = [key]
            task.journal.save_observation(record, record.latest, record.latest_depth)
        else:
            record.latest_depth = None
            task.journal.save(record)
    return result


def _failure_text(result: dict[str, Any]) -> str:
    failed = next((item for item in result.get("results", []) if item.get("failed")), result)
    return "\n".join(str(failed[key]) for key in ("msg", "stderr") if failed.get(key))


def _add_failure(task: Task, steps: list[str], task_name: str, text: str) -> None:
    record = task.journal.load(task.host)
    record.failures.append(conclusion.failed_repair(steps[0], task_name, text))
    # A drain's connection is to another host.
    is_cut_off = NO_CONNECTION in text and steps != [REBOOT]
    failure = Contact(error=text, error_kind="timeout" if is_cut_off else "module")
    if observer.has_gone_silent(failure) or observer.has_gone_silent(record.latest):
        record.lose(failure)
    record.failed_steps += steps
    record.latest_depth = None
    task.journal.save(record)


def record_failure(task: Task) -> Result:
    # Read without templating: the result holds what the node printed.
    failed_task, result = (task.variables[f"ansible_failed_{name}"] for name in ("task", "result"))
    step = task.arguments["step"]
    steps = [each.value for each in _chosen(task, LIST_STEPS)] if step == LISTS else [step]
    _add_failure(task, steps, plain(failed_task["name"]), _failure_text(plain(result)))
    return {}
