"""The calls that lead a play through its stages of repairs and reboots."""

import re
import time
from collections.abc import Iterable

from gpuherd.diagnosis.site import Site
from gpuherd.drift.comparison import declared_steps
from gpuherd.model.observation import Contact
from gpuherd.plans import jetson, registry
from gpuherd.plans.footprint import Footprint
from gpuherd.play import observer, recording, upgrade_calls
from gpuherd.play.journal import Record, Run, site_of
from gpuherd.play.task import Result, Task
from gpuherd.policy.node import Node
from gpuherd.policy.steps import FIRST_STEPS, LAST_STEPS, TASK_SECONDS, Step
from gpuherd.repair import pending
from gpuherd.repair.rollout import REBOOT, Rollout, Stage, is_serious
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import one_line

POLL_SECONDS = 10
PING_SECONDS = 20
NOT_IN_SLURM = re.compile(r"not found|No such file")


def _next_repairs(task: Task, run: Run, records: dict[str, Record], site: Site) -> Stage:
    failed = {
        host: {*record.failed_steps, *(step.value for step in Step if record.is_stopped)}
        for host, record in records.items()
    }
    scheduled = {host: record.why_busy for host, record in records.items() if record.why_busy}
    cordons = {host: record.cordon for host, record in records.items()}
    is_first = run.progress.repair_rounds == 0 and not run.progress.done
    only, selects, tries_kernel = run.options.only, run.tags.selects, run.depth != "quick"
    rollout = Rollout(site, only, failed, run.progress, selects, scheduled, cordons, tries_kernel)
    if is_first and run.action == "provision":
        forced = [host for host in records if run.options.force or records[host].has_other_inputs]
        steps = pending.unproven(site, rollout.reports, forced)
        # The slice's own observations prove nothing about its lists of the others.
        joining = set(registry.CLUSTER_STEPS if run.has_peer_reports else ())
        chosen = rollout.first(lambda node: steps[node.name] | joining)
    elif is_first:
        chosen = rollout.first(declared_steps if run.action == "drift" else lambda _: set())
    else:
        chosen = rollout.next()
    return rollout.all_at_once(chosen) if task.is_dry_run else chosen


def next_changes(task: Task) -> Result:
    run, records = task.journal.run(), task.journal.records()
    site, is_upgrade = site_of(records, run.cluster_of), run.action == "upgrade"
    if is_upgrade:
        chosen, is_over = upgrade_calls.next_stage(task, run, records)
    else:
        chosen, is_over = _next_repairs(task, run, records, site), False
    if task.is_dry_run:
        for host in chosen.reboot:
            records[host].is_rebooted = True
            task.journal.save(records[host])
    run.steps = chosen.steps
    run.drained = [*chosen.reboot, *run.upgrade.batch]
    run.has_long_step = bool(chosen.reboot) or any(
        step.is_long for own in chosen.steps.values() for step in own
    )
    may_test = run.options.verify and not (task.is_dry_run or run.changing or is_upgrade)
    changing = pending.may_change_mpi(site, chosen.steps) if may_test else []
    if changing:
        run.changing = changing
        run.start_test("before")
    task.journal.save_run(run)
    return {
        **_for_tasks(chosen),
        "is_over": is_over,
        "tests": bool(changing),
        "needs_preparing": bool(changing or chosen.resume or chosen.noted or chosen.drain),
        "is_on_trial": not task.is_dry_run and any(e.changes for e in records.values()),
    }


def _entry_points(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(step.taken_by for step in steps))


def _for_tasks(chosen: Stage) -> Result:
    """Ansible walks all of it whenever a host reads a part, so a host's steps are one text."""
    steps_of = {host: own for host, own in chosen.steps.items() if own}
    taken = {step for own in steps_of.values() for step in own}
    return {
        **chosen.model_dump(),
        "has_work": chosen != Stage(),
        "steps": _entry_points(step for step in Step if step in taken),
        "steps_of": {host: " ".join(_entry_points(own)) for host, own in steps_of.items()},
        "seconds_of": {step.taken_by: step.task_seconds for step in taken},
        "to_set_up": [host for host, own in steps_of.items() if set(own) & set(FIRST_STEPS)],
        "to_join": [host for host, own in steps_of.items() if set(own) & set(LAST_STEPS)],
    }


def site_command(task: Task) -> Result:
    """Not a shell task: there a host that cannot be reached would pass for one that was drained."""
    arguments = {"_raw_params": task.arguments["command"], "_uses_shell": True}
    return task.require_module("ansible.legacy.command", arguments)


def _in_slurm(task: Task, record: Record, state: str) -> str | None:
    """Why the node is not free yet. One that Slurm does not know, such as a head node, is free."""
    arguments = {"state": state, "scontrol": record.settings.gpu_health_scontrol}
    result = observer.call(task, "slurm_node_state", arguments, TASK_SECONDS)
    if not isinstance(result, Contact):
        return one_line(str(result["not_free"])) if result.get("not_free") else None
    seen = record.first.observation
    if seen and not seen.runs_slurmd and NOT_IN_SLURM.search(result.error or ""):
        return None
    raise GpuherdError(str(result.error))


def tell_scheduler(task: Task) -> Result:
    record = task.journal.load(task.host)
    _in_slurm(task, record, "drained" if task.arguments["drains"] else "resumed")
    return {"changed": True}


def await_idle(task: Task) -> Result:
    """A drain only keeps new jobs away."""
    record = task.journal.load(task.host)
    deadline = time.monotonic() + record.settings.drain_timeout
    # Kubernetes has been waited for already.
    while not (record.settings.scheduler == "kubernetes" and record.why_busy):
        if record.settings.scheduler == "slurm":
            record.why_busy = _in_slurm(task, record, "drained")
        seen = observer.observe(task, record.settings, "none").observation
        is_busy = record.why_busy or (seen and seen.gpus_in_use)
        if not is_busy or time.monotonic() + POLL_SECONDS > deadline:
            break
        time.sleep(POLL_SECONDS)
    record.latest_depth = None
    task.journal.save(record)
    return {}


def prepare_reboot(task: Task) -> Result:
    """A node is not rebooted after a failed step, nor if a job has started since its drain."""
    record = task.journal.load(task.host)
    seen = observer.observe(task, record.settings, "none").observation
    if seen is None or seen.gpus_in_use or is_serious(record.failed_steps):
        return {"may_reboot": False}
    record.latest_depth = None
    task.journal.save(record)
    if task.journal.run().action == "upgrade":
        upgrade_calls.set_mark(task, True)
    recording.before(task, REBOOT, Footprint(changes=[REBOOT], lasting=[REBOOT]))
    return {"may_reboot": True, "command": jetson.reboot_command(Node(seen, record.settings))}


def record_reboot(task: Task) -> Result:
    record = task.journal.load(task.host)
    record.is_rebooted = True
    task.journal.save(record)
    return {}


def observe_again(task: Task) -> Result:
    run, record = task.journal.run(), task.journal.load(task.host)
    depth = run.depth
    if record.is_locked and not record.is_lost:
        recording.after(task, record)
    if record.is_lost:
        # One short try tells whether it is back.
        answer = observer.call(task, "ansible.legacy.ping", {}, PING_SECONDS)
        if isinstance(answer, Contact):
            task.journal.save_observation(record, answer, depth)
            return {}
        record.is_lost, record.latest_depth = False, None
        if record.is_locked:
            recording.after(task, record)
    if record.latest_depth != depth or record.is_changed:
        record.is_changed = False
        task.journal.save_observation(record, observer.observe(task, record.settings, depth), depth)
        if run.action != "remove":
            recording.note_own_changes(task, record)
    return {}
