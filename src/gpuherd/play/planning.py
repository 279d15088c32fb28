"""What a step's plan is made from, and what is noted before it is carried out."""

from gpuherd.diagnosis import judge
from gpuherd.diagnosis.contact import finding as contact_finding
from gpuherd.model.observation import Contact, Observation
from gpuherd.model.settings import HostSettings
from gpuherd.plans import footprint, registry
from gpuherd.plans.model import Plan
from gpuherd.platforms import jetsons, servers
from gpuherd.play import observer, recording, site_templates, targets
from gpuherd.play.journal import site_of
from gpuherd.play.task import Result, Task
from gpuherd.policy.node import Node
from gpuherd.policy.roster import Roster
from gpuherd.policy.steps import Step
from gpuherd.repair import moves
from gpuherd.repair.selection import kept_for
from gpuherd.util.errors import GpuherdError
from gpuherd.util.text import one_line

DEPTHS = ("none", "session", "quick", "unattended", "full")


def _whole(contact: Contact) -> Observation:
    if contact.observation is None or contact.error:
        problem = contact_finding(contact)
        raise GpuherdError(": ".join([problem.summary, *problem.evidence[-1:]]))
    return contact.observation


def current_contact(task: Task, settings: HostSettings, depth: str) -> Contact:
    """In gpuherd's own plays nothing else changes a node, so an observation often still holds."""
    if not task.journal.has_run:
        return observer.observe(task, settings, depth)
    record = task.journal.load(task.host)
    own = record.settings
    if (settings.users, settings.absent_users) != (own.users, own.absent_users):
        return observer.observe(task, settings, depth)
    depth = max(depth, "session", key=DEPTHS.index)
    if record.latest_depth not in DEPTHS[DEPTHS.index(depth) :]:
        contact = observer.observe(task, settings, depth, is_interim=record.is_changed)
        task.journal.save_observation(record, contact, depth)
    return record.latest


def roster_of(task: Task, cluster: str, with_witnesses: bool = True) -> Roster:
    def work_out() -> dict[str, Roster]:
        journal = task.journal
        cluster_of = journal.run().cluster_of if journal.has_run else targets.cluster_of(task)
        records = (journal.witnesses() if with_witnesses else {}) | journal.records()
        return {each.name: each.roster for each in site_of(records, cluster_of).clusters}

    return task.journal.rosters(work_out).get(cluster, Roster())


def _waived(task: Task, step: Step, settings: HostSettings) -> list[str]:
    """For a role that runs alone. In gpuherd's own plays, such a step is never chosen."""
    if step not in kept_for(settings.ignore):
        return []
    if step in registry.CLUSTER_STEPS:
        report = site_of(task.journal.records(), targets.cluster_of(task)).report(task.host)
    else:
        report = judge.judge(observer.observe(task, settings, "quick"), settings)
    return [each.id for each in report.findings if each.waived and step in kept_for([each.id])]


def why_left_out(task: Task, step: Step, settings: HostSettings) -> str | None:
    if not registry.is_managed(step, settings):
        return f"gpuherd_parts: {step.part} is not managed"
    if task.journal.has_run:
        is_stopped = task.journal.load(task.host).is_stopped
        return "after its failure, this node gets no more changes" if is_stopped else None
    waived = _waived(task, step, settings)
    return f"gpuherd_ignore: {waived[0]} is kept" if waived else None


def node_for(task: Task, step: Step, settings: HostSettings) -> Node:
    site_templates.refuse_bad(task, settings)
    run = task.journal.run() if task.journal.has_run else None
    note = run.upgrade.notes.get(task.host) if run else None
    if run:
        # Inside a role, its defaults would pass for the inventory's word.
        declared = task.journal.load(task.host).settings
        settings.stated, settings.listed_users = declared.stated, declared.listed_users
    was_surveyed = step in registry.STEPS_THAT_NEED_PEERS
    if was_surveyed and not run:
        seen = _whole(task.journal.load(task.host).latest)
    else:
        depth = registry.depth_for(step, settings, run.depth if run else "quick")
        seen = _whole(current_contact(task, settings, depth))
    needs_roster = was_surveyed or (run and settings.absent_users)
    roster = roster_of(task, settings.mpi_cluster) if needs_roster else Roster()
    is_drained = run is not None and task.host in run.drained
    settings = moves.settings_for(settings, note)
    return Node(seen, settings, task.is_dry_run, task.host, roster, is_drained, not run, note)


def _note(task: Task, node: Node, plans: dict[Step, Plan]) -> None:
    """On the node, and before anything is touched."""
    footprints = {step: footprint.of(step, own, node) for step, own in plans.items()}
    if not task.journal.has_run:
        for step, own in footprints.items() if not task.is_dry_run else ():
            recording.note_gifts(task, step, own)
        return
    touching = [(step, own) for step, own in footprints.items() if not own.is_empty]
    if touching and not task.is_dry_run:
        (first, own), *others = touching
        recording.before(task, first.value, own, dict(others))
    for step, own in touching:
        task.journal.add_footprint(task.host, step, own)


def _enter(task: Task, node: Node, step: Step, plan: Plan, names_causes: bool) -> None:
    if plan.changes and names_causes:
        record = task.journal.load(task.host)
        record.uncovered += judge.cured_by(step, node)
        task.journal.save(record)
    novelty = (jetsons if jetsons.is_jetson(node.seen) else servers).novelty(node.seen)
    for warning in plan.warnings + ([novelty] if novelty and plan.packages else []):
        task.warn(one_line(warning))
    # make_key adds what it made to the observation.
    is_known = step in registry.SELF_CONTAINED_STEPS or (
        step is Step.KEYS and not plan.removal.for_module()
    )
    outdates = not (task.is_dry_run or is_known)
    task.journal.add_changes(task.host, step, plan.changes, outdates)


def begin(task: Task, node: Node, plans: dict[Step, Plan]) -> Result:
    _note(task, node, plans)
    changes = [change for own in plans.values() for change in own.changes]
    is_in_run = bool(changes) and task.journal.has_run
    names_causes = is_in_run and task.journal.run().action != "provision"
    for step, own in plans.items():
        _enter(task, node, step, own, names_causes)
    if not (task.is_dry_run and changes):
        return {"begun": changes}
    # Some tasks cannot run in check mode, so there the plan itself shows the change.
    shown = "".join(f"would {one_line(change)}\n" for change in changes)
    return {"changed": True, "diff": {"prepared": shown}, "begun": []}
