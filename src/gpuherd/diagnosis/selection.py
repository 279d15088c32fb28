"""Which steps a node gets."""

from collections.abc import Sequence

from gpuherd.diagnosis.judge import judge
from gpuherd.diagnosis.registry import cures
from gpuherd.observation import Contact
from gpuherd.reports.model import Action
from gpuherd.steps import Step
from gpuherd.wishes import Wishes


def steps_for(
    action: Action, contact: Contact, wishes: Wishes, only: Sequence[str] = ()
) -> list[Step]:
    report = judge(contact, wishes)
    is_root = contact.observation is not None and contact.observation.is_root
    if action == "check" or not is_root or report.verdict == "skipped":
        return []
    if action == "repair":
        wanted = {
            step
            for each in report.findings
            if each.fix == "auto" and not each.waived and (not only or each.id in only)
            for step in cures(each.id)
        }
    else:
        wanted = set(Step)
    # A waived finding is a state that the site wants to keep.
    kept = {cures(each.id)[0] for each in report.findings if each.waived and cures(each.id)}
    kept |= {Step.DOTFILES} if Step.EXPORTS in kept else set()
    return [step for step in Step if step in wanted - kept and wishes.mode(step.part) == "manage"]
