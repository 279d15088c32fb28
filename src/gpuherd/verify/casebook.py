"""What the jobs showed of each node, beside what its state had already shown."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gpuherd.diagnosis.causes import ID_OF_KIND
from gpuherd.model.report import Finding, Job

# The findings from a node's state that can keep a job from starting.
LAUNCH_BLOCKERS = (
    "cluster.duplicate_identity",
    "env.missing",
    "file.damaged",
    "mpi.hosts",
    "mpi.interface",
    "mpi.mismatch",
    "mpi.missing",
    "mpi.ssh",
    "user.login",
    "user.missing",
    "user.shell",
    *ID_OF_KIND.values(),
)
# These foretell from state that a job between nodes fails.
PREDICTIONS = ("mpi.hosts", "mpi.interface")


def _can_stop_a_job(finding: Finding) -> bool:
    """A GPU that is hidden from SSH is only unknown, yet mpirun's ranks come through SSH."""
    return finding.severity == "fail" or finding.id == "access.restricted"


@dataclass
class Casebook:
    known: Mapping[str, Sequence[Finding]]
    jobs: list[Job] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # More evidence for a known finding, by node, id and user.
    symptoms: dict[tuple[str, str, str | None], list[str]] = field(default_factory=dict)

    def causes(self, node: str, user: str, ids: Collection[str]) -> list[Finding]:
        return [each for each in self.known[node] if each.id in ids and each.user in (None, user)]

    def explain(
        self, nodes: Iterable[str], user: str, ids: Collection[str], symptom: list[str]
    ) -> list[str]:
        """Add the symptom to the failures that explain it, and return their nodes."""
        explained = []
        for node in nodes:
            for finding in list(filter(_can_stop_a_job, self.causes(node, user, ids)))[:1]:
                self.symptoms.setdefault((node, finding.id, finding.user), symptom)
                explained.append(node)
        return explained

    def add(self, node: str, finding: Finding) -> None:
        if not any(
            (each.id, each.user) == (finding.id, finding.user) for each in self.findings[node]
        ):
            self.findings[node].append(finding)

    def is_disproved(self, node: str, finding: Finding) -> bool:
        """By jobs that all passed. They try only the logins of the node that launches them."""
        jobs = [
            job
            for job in self.jobs
            if finding.user in (None, job.user)
            and node in (job.launcher, *job.left_out, *(rank.node for rank in job.ranks))
        ]
        was_tried = finding.id in PREDICTIONS or (
            finding.id == "mpi.ssh" and all(job.launcher == node for job in jobs)
        )
        are_whole = all(
            job.passed and not job.partition and len({rank.node for rank in job.ranks}) > 1
            for job in jobs
        )
        return bool(jobs) and was_tried and are_whole and finding not in self.findings[node]

    def cuda_ids(self, node: str) -> list[str]:
        return [each.id for each in self.known[node] if each.topic == "cuda"]
