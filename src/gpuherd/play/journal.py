"""What one play has learnt so far, kept in files that Ansible deletes when it ends.

Host variables would not do: they are templated, and can be cached from an earlier run.
"""

import hashlib
import shutil
from pathlib import Path

from pydantic import BaseModel

from gpuherd.observation import Contact
from gpuherd.reports.model import Action, Finding
from gpuherd.steps import Step
from gpuherd.wishes import RunOptions, Wishes


class Run(BaseModel):
    action: Action
    options: RunOptions
    hosts: list[str]


class Record(BaseModel):
    wishes: Wishes
    first: Contact | None = None
    steps: list[Step] = []
    changes: dict[Step, list[str]] = {}
    failures: list[Finding] = []
    last: Contact | None = None


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, run: Run, wishes: dict[str, Wishes]) -> None:
        self.end()
        self.folder.mkdir(mode=0o700)
        (self.folder / "run.json").write_text(run.model_dump_json(), "utf-8")
        for host in run.hosts:
            self.save(host, Record(wishes=wishes[host]))

    def end(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self) -> Run:
        return Run.model_validate_json((self.folder / "run.json").read_bytes())

    def load(self, host: str) -> Record:
        return Record.model_validate_json(self._path(host).read_bytes())

    def save(self, host: str, record: Record) -> None:
        self._path(host).write_text(record.model_dump_json(), "utf-8")

    def add_changes(self, host: str, step: Step, changes: list[str]) -> None:
        """A role that is used alone has no journal, and records nothing."""
        if changes and self._path(host).exists():
            record = self.load(host)
            record.changes.setdefault(step, []).extend(changes)
            self.save(host, record)

    def _path(self, host: str) -> Path:
        return self.folder / f"{hashlib.sha256(host.encode()).hexdigest()}.json"
