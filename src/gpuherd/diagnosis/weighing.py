"""The rules' findings, weighed against what ran on the node: a run outranks a table."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpuherd.diagnosis import causes
from gpuherd.diagnosis.rules import cuda, images, mpi
from gpuherd.model.observation.experiment import Cause, Experiment
from gpuherd.model.observation.probe import User
from gpuherd.model.report import Finding, Topic
from gpuherd.policy import environment, runs
from gpuherd.policy.node import Node

# These say how a run failed, and give way to anything that says why.
SYMPTOMS = ("cuda.crash", "cuda.hang", "cuda.unexplained", "mpi.unexplained")
# These rest on a run or on the inventory, though CUDA passes on what is left.
NOT_FROM_A_TABLE = ("gpu.missing", "toolkit.incompatible", *images.IDS)
ALSO_OF_CUDA = ("user.shell", "env.missing", "toolkit.missing", "toolkit.link")
# The variables that a rule already speaks of.
VARIABLES_OF = {
    "env.visible_devices": ("CUDA_VISIBLE_DEVICES",),
    "driver.libcuda_shadowed": ("LD_LIBRARY_PATH", "LD_PRELOAD"),
    "env.missing": ("PATH", "LD_LIBRARY_PATH"),
    "toolkit.incompatible": ("PATH", "LD_LIBRARY_PATH"),
}


@dataclass(frozen=True)
class Failure:
    user: User
    what: str
    topic: Topic
    experiment: Experiment
    symptom: list[str]
    # Besides those of topic cuda, for a failure of CUDA.
    explaining_ids: tuple[str, ...]

    def is_explained_by(self, finding: Finding) -> bool:
        is_about = finding.id in self.explaining_ids or finding.topic == self.topic == "cuda"
        is_about &= finding.id not in images.IDS
        counts = finding.severity == "fail" or finding.id == "mpi.unexplained"
        return is_about and counts and finding.user in (None, self.user.name)


def _about_runtime(node: Node, experiment: Experiment) -> Experiment:
    """The driver has passed, so only a library, or a folder of a toolkit, can be at fault."""
    roots = [each.root for each in node.seen.toolkits]
    suspects = [
        each
        for each in experiment.suspects
        if ".so" in each.path
        or any(each.path.startswith(r) or r.startswith(each.path) for r in roots)
    ]
    return experiment.model_copy(update={"suspects": suspects})


def _failures(node: Node) -> Iterator[Failure]:
    for user, probe in node.probes():
        is_judged = not probe.passed or node.settings.mode("toolkit") != "skip"
        if user.cuda_experiment and node.has_gpu and is_judged and probe.health_age is None:
            symptom = cuda.failure(node, user, probe) or ["libcudart does not load"]
            experiment = user.cuda_experiment
            if probe.passed:
                experiment = _about_runtime(node, experiment)
            yield Failure(user, "CUDA", "cuda", experiment, symptom, ALSO_OF_CUDA)
        if user.local_job and user.mpi_experiment:
            symptom = user.local_job.messages
            ids = ("mpi.unexplained", *mpi.why_no_mpi(node))
            yield Failure(user, "MPI", "launch", user.mpi_experiment, symptom, ids)


def _add_evidence(finding: Finding, lines: list[str]) -> Finding:
    evidence = list(dict.fromkeys([*finding.evidence, *lines]))
    return Finding.model_validate(finding.model_dump() | {"evidence": evidence})


def _names(finding: Finding, cause: Cause) -> bool:
    """No export gives back the system's own folders to a PATH that has lost them."""
    is_reset = (cause.kind, cause.name) == ("variable", "PATH")
    return cause.name in VARIABLES_OF.get(finding.id, ()) and not is_reset


def _is_symptom(node: Node, user: User, finding: Finding) -> bool:
    """Where the folders are on the user's paths already, exporting them again cures nothing."""
    if finding.id == "env.missing" and user.session:
        wanted, variables = environment.exports(node, user), user.session.environment
        paths = ":".join(variables.get(name, "") for name in ("PATH", "LD_LIBRARY_PATH"))
        return {*wanted.programs, *wanted.libraries} <= set(paths.split(":"))
    if finding.id == "user.shell":
        # The files that CUDA lacks as well say nothing of a shell that never started it.
        return finding.user == user.name and user.fails_by_own_context
    return finding.id in SYMPTOMS and finding.user == user.name


def _with_experiment(node: Node, findings: list[Finding], failure: Failure) -> list[Finding]:
    user, experiment = failure.user, failure.experiment
    if not (experiment.causes or experiment.suspects):
        return findings
    related = list(filter(failure.is_explained_by, findings))
    others = [each for each in findings if each not in related]
    reasons = [each for each in related if not _is_symptom(node, user, each)]
    if not experiment.causes and (reasons or not causes.blamed(experiment, failure.symptom)):
        standing, lines = reasons or related, [each.describe() for each in experiment.suspects]
        return [*others, *(_add_evidence(each, lines) for each in standing[:1]), *standing[1:]]
    kept = [
        _add_evidence(each, [line for cause in named for line in causes.proof(cause)])
        for each in reasons
        if (named := [cause for cause in experiment.causes if _names(each, cause)])
        or each.topic != "cuda"
        or each.id in NOT_FROM_A_TABLE
        or any(not other.fails_by_own_context for other in node.seen.users if each.user is None)
    ]
    new = [cause for cause in experiment.causes if not any(_names(each, cause) for each in kept)]
    if experiment.causes and not new:
        return others + kept
    left = experiment.model_copy(update={"causes": new})
    found = causes.findings_of(left, failure.what, user.name, failure.topic, failure.symptom)
    if failure.topic == "launch" and node.seen.runs_slurmd:
        found = [as_warning(each, "jobs start with srun here") for each in found]
    # One limit or variable that stops both CUDA and MPI is one finding.
    known = {(each.id, each.user, each.evidence[0]) for each in others if each.evidence}
    return others + kept + [f for f in found if (f.id, f.user, f.evidence[0]) not in known]


def _outranked(node: Node, finding: Finding) -> Finding:
    users = [user for user in node.seen.users if finding.user in (None, user.name)]
    is_from_table = finding.topic == "cuda" and finding.id not in NOT_FROM_A_TABLE
    if not (is_from_table and finding.severity == "fail" and users):
        return finding
    if not all(runs.is_whole(node, user) for user in users):
        return finding
    return as_warning(finding, "CUDA starts all the same")


def as_warning(finding: Finding, why: str) -> Finding:
    evidence = [*finding.evidence, f"{why}, so this is only a warning"]
    return finding.model_copy(update={"severity": "warn", "fix": "manual", "evidence": evidence})


def outranked(node: Node, findings: list[Finding]) -> list[Finding]:
    return [_outranked(node, each) for each in findings]


def with_experiments(node: Node, findings: list[Finding]) -> list[Finding]:
    for failure in _failures(node):
        findings = _with_experiment(node, findings, failure)
    return findings
