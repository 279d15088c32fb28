"""The frameworks of a user's own Python: their files are read, and each computes on an idle GPU."""

from __future__ import absolute_import, division, print_function

import json
import re

from ..gpu import gpu_holders
from ..system import bundle
from .probe_runner import KEPT_CHARACTERS, passed
from .programs import Program

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

    from ..system.process import Outcome

    # This makes Ansible send these modules along.
    from ..users import framework_files, framework_run, framework_start
    from .user_trials import UserTrials

COMMON_MODULES = ["files", "process", "as_user", "libraries"]
NAMES = ("torch", "jax", "cupy", "tensorflow")
SECONDS_TO_CLEAN_UP, KEPT_LINES = 3, 4
# Frameworks log much, and often the cause only there.
TELLING_LINE = re.compile(
    r"Error\b|[Uu]nable to load|\.so\b|dlopen|not compatible|[Oo]utdated|not installed"
)


def _read(outcome, marker):
    # type: (Outcome, str) -> Dict[str, Any]
    """The controller checks these fields, as the user's own process wrote them."""
    answer, lines = {"ending": outcome.ending}, []  # type: Dict[str, Any], List[str]
    for line in outcome.output.partition(marker + "\n")[2].split("\n"):
        try:
            answer.update(json.loads(line.split(marker + " ")[1]))
        except (IndexError, ValueError, TypeError):
            lines += [line.strip()] * bool(line.strip())
    # Lines of a traceback's source are no message.
    telling = [each for each in lines if TELLING_LINE.search(each) and not each.startswith("raise")]
    kept = telling or lines[-1:] * (answer["ending"] != 0)
    answer["output"] = [line[:KEPT_CHARACTERS] for line in kept[-KEPT_LINES:]]
    answer["error"] = " ".join(("%s" % answer.get("error", "")).split())[: 2 * KEPT_CHARACTERS]
    return answer


def _idle_gpus(probe):
    # type: (Dict[str, Any]) -> Dict[str, int]
    """One of each compute capability, among those that have just run the probe's kernel."""
    live = {each["gpu"] for each in gpu_holders.holders() if not each["is_stopped"]}
    return {
        "%s" % device["compute_capability"]: device["index"]
        for device in reversed(probe["devices"])
        if device["kernel"] in ("passed", "no_compiler")
        if not ((live and device["integrated"]) or live & {"all", device["pci_address"]})
    }


def _showing_only(probe, indexes):
    # type: (Dict[str, Any], List[int]) -> Dict[str, str]
    """JAX and TensorFlow make a context on every GPU that they see, also on a job's.

    Both variables are always set, so that no experiment can change which GPU is meant.
    """
    own = probe["session"]["environment"]
    names = own["CUDA_VISIBLE_DEVICES"].split(",") if "CUDA_VISIBLE_DEVICES" in own else None
    return {
        "CUDA_VISIBLE_DEVICES": ",".join(names[n] if names else str(n) for n in sorted(indexes)),
        "CUDA_DEVICE_ORDER": own.get("CUDA_DEVICE_ORDER", "FASTEST_FIRST"),
    }


class UsersPython(object):
    def __init__(self, trials, account, entry, probe):
        # type: (UserTrials, Any, Dict[str, Any], Dict[str, Any]) -> None
        self.trials, self.account, self.probe = trials, account, probe
        self.path, self.setup = entry["python"], entry.get("setup")
        self.is_administrator = entry["is_default"] or probe["session"]["uid"] == 0

    def _program(self, modules, orders):
        # type: (List[str], Dict[str, Any]) -> Program
        source = bundle.source(COMMON_MODULES + modules, {}, entry="").decode("ascii")
        request = {"python": self.path, "program": source, "orders": orders}
        request["is_administrator"] = self.is_administrator
        return Program(
            self.trials.python,
            COMMON_MODULES + ["framework_start"],
            lambda seconds: dict(request, seconds=seconds),
            lambda outcome, marker: bool(_read(outcome, marker).get("result") == "passed"),
            is_heavy=True,
        )

    def _start(self, program):
        # type: (Program) -> Dict[str, Any]
        prober = self.trials.prober
        session = (self.account, self.probe["context"], self.setup, [program.interpreter])
        request, seconds = program.request(int(prober.timeout)), prober.timeout
        return _read(
            *prober.run(*session + (program.modules, request, seconds + SECONDS_TO_CLEAN_UP))
        )

    def _run(self, name, is_cuda_build):
        # type: (str, bool) -> Optional[Dict[str, Any]]
        gpus = _idle_gpus(self.probe)
        if not gpus:
            return None
        variables = _showing_only(self.probe, list(gpus.values()))
        program = self._program(["framework_run"], {"name": name, "variables": variables})
        run = dict(self._start(program), capabilities=sorted(gpus), experiment=None)
        context = self.probe["context"]
        is_puzzling = is_cuda_build and run.get("result") != "passed" and run["ending"] != "timeout"
        if is_puzzling and _idle_gpus(self.probe) != gpus:
            # A job has come, and may have taken the memory.
            return None
        if is_puzzling and self.account and not self.trials.prober.service_for(context):
            run["experiment"] = self.trials.investigate(program, self.account, self.setup, context)
        return run

    def observe(self, computes):
        # type: (bool) -> Dict[str, Any]
        seen = self._start(self._program(["elf", "framework_files"], {}))
        try:
            builds = {each["name"]: each["cuda"] is not None for each in seen["frameworks"]}
        except (LookupError, TypeError):
            builds = {}
        due = [name for name in NAMES if name in builds and computes and passed(self.probe)]
        return dict(seen, path=self.path, runs={n: self._run(n, builds[n]) for n in due})
