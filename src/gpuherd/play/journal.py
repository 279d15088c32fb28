"""What one play has learnt so far, kept in files that Ansible deletes when it ends.

Host variables would not do: they are templated, and can be cached from an earlier run.
"""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from gpuherd.burn.answer import Answer
from gpuherd.diagnosis.harm import Harm
from gpuherd.diagnosis.site import Site
from gpuherd.model.observation import Contact
from gpuherd.model.report import Action, Finding, GpuUsage, PastRun
from gpuherd.model.settings import HostSettings, RunOptions
from gpuherd.plans.footprint import Footprint
from gpuherd.play.list_folder import ListFolder
from gpuherd.play.tags import Tags
from gpuherd.policy.roster import Roster
from gpuherd.policy.steps import Step
from gpuherd.repair.cordoning import Cordon
from gpuherd.repair.rollout import Progress
from gpuherd.repair.undoing import RunRecord
from gpuherd.repair.upgrade import Progress as UpgradeProgress
from gpuherd.util.aliases import takes_old_keywords
from gpuherd.util.errors import InputError
from gpuherd.verify.orders import Outcome, Round
from gpuherd.verify.plain_job import Case

NEVER_ANSWERED = Contact(error="the node dropped out of the play", error_kind="connection")
NOT_BEGUN = "gpuherd's plays take no --start-at-task or --skip-tags always: use --tags ROLE"
ROSTERS = TypeAdapter(dict[str, Roster])


# The jobs before a run's changes, the same after them, or the whole test at the end.
Test = Literal["before", "after", "last"]


class Holder(BaseModel):
    """A run, as a node's lock and record name it."""

    run: str
    command: str
    started: str
    user: str
    controller: str
    processes: str
    pid: int = Field(gt=0, lt=1 << 31)


class Noted(BaseModel):
    """A thing that a step changed, as the node's record has it."""

    step: Step
    name: str
    is_put_back: bool


class Run(BaseModel):
    action: Action
    options: RunOptions
    hosts: list[str]
    cluster_of: dict[str, str | None]
    tags: Tags = Tags()
    holder: Holder | None = None
    test: Test = "last"
    # The rounds of all MPI tests so far, those before this test, and the one that is under way.
    rounds: int = 0
    earlier_rounds: int = 0
    round: Round | None = None
    progress: Progress = Progress()
    steps: dict[str, list[Step]] = {}
    # The hosts whose steps in this round come just before their reboot.
    drained: list[str] = []
    has_long_step: bool = False
    # The hosts with work in the round that first touches MPI, and the jobs that ran before it.
    changing: list[str] = []
    passed_before: list[Case] = []
    to_take_back: dict[str, list[Step]] = {}
    upgrade: UpgradeProgress = UpgradeProgress()
    undoes: PastRun | None = None
    # Its witnesses are then the nodes of the other slices, as their reports have them.
    has_peer_reports: bool = False
    unfit_peers: list[str] = []

    def start_test(self, test: Test) -> None:
        self.test, self.earlier_rounds = test, self.rounds

    @property
    def depth(self) -> str:
        """In verify the ranks run the kernel, and burn has its own."""
        if (self.options.quick and self.action != "upgrade") or self.action in ("verify", "burn"):
            return "quick"
        return "unattended" if self.action == "drift" else "full"

    @property
    def only_lists(self) -> bool:
        return self.action == "status" or (self.action == "undo" and self.options.undo_list)

    @property
    def changes_nodes(self) -> bool:
        if self.action == "drift":
            return self.options.repair
        return self.action not in ("check", "verify", "burn") and not self.only_lists


@takes_old_keywords
class Record(BaseModel):
    host: str
    settings: HostSettings
    # The roles get variables that `settings` lacks, so no observation proves them current.
    has_other_inputs: bool = False
    first: Contact = NEVER_ANSWERED
    latest: Contact = NEVER_ANSWERED
    # How deep the latest observation went, or None once the node has changed.
    latest_depth: str | None = None
    changes: dict[Step, list[str]] = {}
    # Since the last whole observation.
    is_changed: bool = False
    is_rebooted: bool = False
    uncovered: list[Finding] = []
    failures: list[Finding] = []
    failed_steps: list[str] = []
    outcomes: dict[int, list[Outcome]] = {}
    footprints: dict[Step, list[Footprint]] = {}
    noted: list[Noted] = []
    is_locked: bool = False
    # It gets no more steps: another run has it, it can keep no record, or it does not answer.
    is_stopped: bool = False
    is_lost: bool = False
    # Why steps were taken back, which, and what of them could not be.
    harms: list[Harm] = []
    taken_back: list[Step] = []
    not_put_back: list[str] = []
    # What it still suffers, with nothing left to take back.
    harms_left: list[Harm] = []
    # Why its scheduler cannot spare it yet, and whether an earlier upgrade took it out.
    why_busy: str | None = None
    was_out: bool = False
    cordon: Cordon = Cordon()
    burn: Answer | None = None
    # What status or undo asked it for, or why there is no answer.
    usage: list[GpuUsage] = []
    past_runs: list[RunRecord] = []
    unread: Contact | None = None
    # What undo or remove did, the paths of that, and what they left.
    taken_away: list[str] = []
    written: list[str] = []
    stays: list[str] = []
    remarks: list[str] = []

    @property
    def standing_steps(self) -> list[Step]:
        """Those that changed something which could still be put back."""
        return list(dict.fromkeys(e.step for e in self.noted if e.step not in self.taken_back))

    def lose(self, contact: Contact) -> None:
        kind = "connection" if contact.error_kind == "connection" else "timeout"
        self.latest = contact.model_copy(update={"error_kind": kind})
        self.is_stopped = self.is_lost = True


class Journal:
    """A role that is used alone has no run, and keeps records only of its surveys."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._run, self._rosters = folder / "run", folder / "rosters"
        self.lists = ListFolder(folder / "lists")

    @property
    def has_run(self) -> bool:
        return self._run.exists()

    @takes_old_keywords
    def begin(self, run: Run, settings: dict[str, HostSettings]) -> None:
        self.end()
        for host in run.hosts:
            self.save(Record(host=host, settings=settings[host]))
        self.save_run(run)

    def end(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def scratch(self) -> Path:
        (folder := self.folder / "scratch").mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def run(self) -> Run:
        if not self.has_run:
            raise InputError(NOT_BEGUN)
        return Run.model_validate_json(self._run.read_bytes())

    def save_run(self, run: Run) -> None:
        self._run.write_text(run.model_dump_json(), "utf-8")

    def load(self, host: str) -> Record:
        return self._read(self._path(host))

    def _read(self, path: Path) -> Record:
        return Record.model_validate_json(path.read_bytes(), context=self.lists)

    def records(self, pattern: str = "*.json") -> dict[str, Record]:
        return {each.host: each for each in map(self._read, self.folder.glob(pattern))}

    def witnesses(self) -> dict[str, Record]:
        """Nodes outside the run that were observed, for what they know of the cluster."""
        return self.records("*.witness")

    def save_witness(self, record: Record) -> None:
        self._path(record.host).with_suffix(".witness").write_text(
            record.model_dump_json(context=self.lists), "utf-8"
        )
        self._rosters.unlink(missing_ok=True)

    def save(self, record: Record) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        draft = self._path(record.host).with_suffix(".new")
        draft.write_text(record.model_dump_json(context=self.lists), "utf-8")
        draft.replace(self._path(record.host))

    def save_observation(self, record: Record, contact: Contact, depth: str) -> None:
        record.latest, record.latest_depth = contact, depth
        self.save(record)
        self._rosters.unlink(missing_ok=True)

    def rosters(self, work_out: Callable[[], dict[str, Roster]]) -> dict[str, Roster]:
        """Every host asks at once, and only the first should read all the records."""
        with self._rosters.open("a+b") as cache:
            fcntl.flock(cache, fcntl.LOCK_EX)
            cache.seek(0)
            text = cache.read()
            if not text:
                cache.write(text := ROSTERS.dump_json(work_out()))
        return ROSTERS.validate_json(text)

    def add_changes(self, host: str, step: Step, changes: list[str], outdates: bool) -> None:
        if changes and self.has_run:
            record = self.load(host)
            record.changes.setdefault(step, []).extend(changes)
            record.is_changed = True
            record.latest_depth = None if outdates else record.latest_depth
            self.save(record)

    def add_footprint(self, host: str, step: Step, footprint: Footprint) -> None:
        record = self.load(host)
        record.footprints.setdefault(step, []).append(footprint)
        self.save(record)

    def _path(self, host: str) -> Path:
        return self.folder / f"{hashlib.sha256(host.encode()).hexdigest()}.json"


def site_of(
    records: dict[str, Record], cluster_of: dict[str, str | None], first: bool = False
) -> Site:
    contacts = {host: each.first if first else each.latest for host, each in records.items()}
    return Site(contacts, {host: each.settings for host, each in records.items()}, cluster_of)
