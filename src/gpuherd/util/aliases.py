"""The names of earlier releases, which programs written against those still use."""

import functools
import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, TypeVar

# Below gpuherd. A package takes all that is in it along.
MODULES = {
    "ansible_events": "runner.events",
    "ansible_settings": "runner.configuration",
    "catalogue": "model.catalogue",
    "controller": "util.controller",
    "data_files": "util.data_files",
    "diagnosis.currency": "repair.pending",
    "diagnosis.rounds": "repair.rollout",
    "diagnosis.selection": "repair.selection",
    "drift.notify": "schedule.notify",
    "errors": "util.errors",
    "inventories": "runner.inventories",
    "layout": "util.layout",
    "observation": "model.observation",
    "plans.archives": "policy.archives",
    "plans.packages": "policy.packages",
    "play.supply_calls": "play.install_calls",
    "private_folder": "util.private_folder",
    "reports.model": "model.report",
    "reports.saved": "model.saved_reports",
    "state": "policy",
    "steps": "policy.steps",
    "storage": "util.storage",
    "supply": "artifacts",
    "text": "util.text",
    "values": "model.values",
    "wishes": "model.settings",
}
# By today's module: each name that it has lost, and where that is now.
NAMES = {
    "diagnosis.judge": {"as_wished": "as_allowed"},
    "diagnosis.registry": {
        name: f"diagnosis.rule.{name}"
        for name in "EXPORT Found INSTALL LOG_IN OPEN Rule Subject".split()
    },
    "diagnosis.rules.containers": {
        name: f"diagnosis.engine_advice.{name}" for name in ("GENERATE", "INSTALL")
    },
    "diagnosis.rules.machine": {"refused_wishes": "refused_settings"},
    "diagnosis.saved": {"PRIVATE_WISHES": "PRIVATE_SETTINGS"},
    "model.settings": {"Wishes": "HostSettings"},
    "plans.access": {"AFTER": "plans.first_release.ACCESS_AFTER"},
    "plans.driver": {"AFTER": "plans.first_release.DRIVER_AFTER"},
    "plans.driver_install": {n: f"plans.first_release.{n}" for n in ("BLOCKED", "NOT_UPGRADED")},
    "plans.jetson": {
        "BOOT_PACKAGE": "platforms.l4t_packages.FIRMWARE_PACKAGE",
        "CLOCKS": "plans.first_release.CLOCKS",
    },
    "plans.model": {"script_text": "plans.first_release.script_text"},
    "plans.rcuda": {"NEW_ACCOUNT": "plans.actions.NEW_ACCOUNT"},
    "plans.repositories": {"SERVER_BASE": "platforms.servers.DOWNLOADS"},
    "plans.shell_syntax": {
        name: f"plans.first_release.{name}" for name in ("SH_DISPATCHER", "CSH_DISPATCHER")
    },
    "play.install_calls": {"supply": "install_packages"},
    "play.role_calls": {"DEPTHS": "play.planning.DEPTHS"},
    "play.targets": {"read_wishes": "read_settings", "wishes_for": "settings_for"},
    "repair.rollout": {
        "Foreman": "Rollout",
        "MOST_REPAIR_ROUNDS": "MOST_ATTEMPTS",
        "Round": "Stage",
    },
    "verify.verdicts": {"no_ssh_client": "diagnosis.rules.mpi.no_ssh_client"},
}
# Of the functions and classes that are marked with `takes_old_keywords`.
KEYWORDS = {"wishes": "settings", "every_wish": "all_settings"}

Marked = TypeVar("Marked", bound=Callable[..., Any])


def takes_old_keywords(marked: Marked) -> Marked:
    if isinstance(marked, type):
        kind: Any = marked
        kind.__init__ = takes_old_keywords(kind.__init__)
        kind.wishes = property(lambda self: self.settings)
        return marked

    @functools.wraps(marked)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return marked(*arguments, **{KEYWORDS.get(key, key): keywords[key] for key in keywords})

    return call  # type: ignore[return-value]


def _moved_to(name: str) -> str | None:
    parent, _, own = name.rpartition(".")
    above = parent and _moved_to(parent)
    return MODULES.get(name) or (f"{above}.{own}" if above else None)


class _WithOldNames(ModuleType):
    def __getattr__(self, name: str) -> Any:
        new = NAMES[self.__name__.removeprefix("gpuherd.")].get(name)
        if new is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, _, own = new.rpartition(".")
        return getattr(importlib.import_module(f"gpuherd.{module}") if module else self, own)


class _OldNamesLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _WithOldNames(spec.name)


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, own = name.partition(".")
        if package != "gpuherd":
            return None
        if moved := _moved_to(own):
            return ModuleSpec(name, self, loader_state=f"gpuherd.{moved}")  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path) if own in NAMES else None
        if spec:
            spec.loader = _OldNamesLoader(name, str(spec.origin))
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        """Both names give one module, so that its classes and state exist once."""
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
