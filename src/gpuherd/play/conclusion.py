"""From a node's record in the journal to its part of the report."""

from gpuherd.diagnosis.judge import judge
from gpuherd.errors import GpuherdError
from gpuherd.observation import Contact
from gpuherd.plans import registry
from gpuherd.play.journal import Record
from gpuherd.reports.model import Action, Finding, NodeReport
from gpuherd.state.node import Node
from gpuherd.steps import Step
from gpuherd.text import one_line

NEVER_ANSWERED = Contact(error="the node dropped out of the play", error_kind="connection")
NO_ROOT = Finding(
    id="node.unreachable",
    severity="unknown",
    fix="manual",
    summary="it was not provisioned, as that needs root",
    evidence=[],
    advice="give the sudo password with -K, and do not set ansible_become to false",
)


def failed_repair(step: Step, task_name: str, message: str) -> Finding:
    return Finding(
        id="repair.failed",
        # Without PyCUDA, the check goes on with ctypes.
        severity="warn" if step is Step.PYCUDA else "fail",
        fix="manual",
        summary=f"role {step.role} failed in task '{task_name}'",
        evidence=[line for line in message.splitlines() if line.strip()][-5:],
        advice="remove the cause that the message names, and run again",
    )


def _still_to_do(step: Step, node: Node) -> list[str]:
    try:
        return registry.plan(step, node).changes
    except GpuherdError:
        return []


def _changes(record: Record) -> list[str]:
    """A change that the last observation still calls for was planned, but not made."""
    seen = record.last and record.last.observation
    changes = []
    for step, planned in record.changes.items():
        undone = _still_to_do(step, Node(seen, record.wishes)) if seen else []
        changes += [one_line(change) for change in planned if change not in undone]
    return changes


def conclude(record: Record, action: Action, dry_run: bool) -> NodeReport:
    first = record.first or NEVER_ANSWERED
    was_worked_on = bool(record.steps) and not dry_run
    last = (record.last or NEVER_ANSWERED) if was_worked_on else first
    lacks_root = action == "provision" and first.observation and not first.observation.is_root
    report = judge(last, record.wishes, [NO_ROOT] if lacks_root else record.failures)
    if action != "check":
        report.findings_before = judge(first, record.wishes).findings
        report.changes = _changes(record)
        if report.changes and last.observation is None:
            report.notes.append("The changes could not be confirmed.")
    return report
