"""Runs the probe as a user, in a child process with a time limit, and reads its answer."""

from __future__ import absolute_import, division, print_function

import json
import sys

from ..gpu import device_nodes, device_query, gpu_holders, software
from ..system import accounts, bundle
from ..system.process import Outcome, run_child
from ..users import contexts, login, services, setup_line, start_up_files

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Sequence, Tuple

    # This makes Ansible send the probe's modules along.
    from . import probe_main

KEPT_LINES, KEPT_CHARACTERS = 6, 300
CUDA_MODULES = (
    "files process as_user elf libraries runtime_probe start_up_files session_probe".split()
)
USER_MODULES = "blocks ssh_keys terminal_probe rcuda_probe mpi_probe trust_probe".split()
MAIN_MODULES = ["cuda_probe", "probe_main"]
MODULES = CUDA_MODULES + USER_MODULES + ["program_probe"] + MAIN_MODULES
TRUST_SETTINGS = ("authorizedkeysfile", "strictmodes") + tuple(
    way + "authentication" for way in ("pubkey", "hostbased", "gssapi")
)


def _version_text(number):
    # type: (Optional[int]) -> Optional[str]
    return "{0}.{1}".format(number // 1000, number % 1000 // 10) if number else None


def _last_lines(lines):
    # type: (List[str]) -> List[str]
    return [line[:KEPT_CHARACTERS] for line in lines if line.strip()][-KEPT_LINES:]


def read_answer(outcome, marker):
    # type: (Outcome, str) -> Dict[str, Any]
    from_shell, prompted, from_probe = outcome.output.partition(marker + "\n")
    result = dict.fromkeys(
        ("interpreter", "session", "backend", "pycuda_version", "pycuda_error", "libcuda", "error")
    )  # type: Dict[str, Any]
    result.update(stage="python" if prompted else "shell", access={}, blocked=[])
    result.update(refusal=None, has_runtime=False, runtime_error=None)
    result["setup_error"] = setup_line.failure(from_shell, marker)
    # Of a shell's output only the last line is kept, and only if the shell failed.
    other_lines = [] if prompted else _last_lines(from_shell[-4096:].splitlines())[-1:]
    try:
        for line in from_probe.split("\n"):
            if line.startswith(marker + " "):
                result.update(json.loads(line[len(marker) :]))
            else:
                other_lines.append(line)
        result["devices"] = [device_query.describe(raw) for raw in result.get("devices", [])]
        for field in ("driver_version", "runtime_version"):
            result[field] = _version_text(result.get(field))
    except (ValueError, TypeError, KeyError, AttributeError):
        # The user's own process wrote this, and must not cost the other users their results.
        result.update(stage="python", devices=[], driver_version=None, runtime_version=None)
        other_lines.append("the probe's answer was garbled")
    result.update(ending=outcome.ending, status=outcome.status, output=_last_lines(other_lines))
    return result


def passed(result):
    # type: (Dict[str, Any]) -> bool
    finished = (result["stage"], result["ending"], result["error"]) == ("done", "exited", None)
    finished = finished and not result.get("runtime_error")
    kernels = [device["kernel"] for device in result["devices"]]
    modes = [device["compute_mode"] for device in result["devices"]]
    return finished and bool(kernels) and "wrong" not in kernels and "prohibited" not in modes


class Prober(object):
    def __init__(self, timeout, python=None, peer_names=None, programs=()):
        # type: (float, Optional[str], Optional[List[str]], Sequence[str]) -> None
        self.timeout, self.peer_names, self.programs = timeout, peer_names, list(programs)
        # A test's context would make a job that starts at that moment fail.
        self.spare_exclusive = False
        self.is_rcuda_client = False
        # Slurm starts jobs for users whom sshd keeps out, and a user at the node needs no login.
        self.needs_login = True
        self.sshd_settings = {}  # type: Dict[str, Dict[str, List[str]]]
        self.services = {}  # type: Dict[str, Dict[str, Any]]
        self.plain_interpreters = [sys.executable, "/usr/bin/python3", "/usr/bin/python"]
        # In sorted order gpuherd's own, under /opt, comes before the system's.
        self.pycuda_interpreters = [python] if python else sorted(software.pycuda())
        self.runtimes = list(filter(None, (each["libcudart"] for each in software.toolkits())))

    def sshd_for(self, user):
        # type: (str) -> Dict[str, List[str]]
        if user not in self.sshd_settings:
            self.sshd_settings[user] = contexts.sshd_settings(user)
        return self.sshd_settings[user]

    def service_for(self, context):
        # type: (Optional[str]) -> Optional[Dict[str, Any]]
        unit = services.unit_of(context)
        if unit and unit not in self.services:
            self.services[unit] = services.describe(unit)
        return self.services[unit] if unit else None

    def cuda_request(self, backend, kernel, context):
        # type: (Optional[str], bool, str) -> Dict[str, Any]
        return {
            "backend": backend,
            "observes_user": False,
            "attributes": device_query.questions(),
            "kernels": device_query.kernels() if kernel else None,
            # Asked anew, since a job can start while an earlier user is probed.
            "holders": gpu_holders.holders() if kernel else [],
            "spare_exclusive": self.spare_exclusive,
            "show_all_devices": False,
            "device_patterns": device_nodes.PATTERNS,
            "runtimes": self.runtimes,
            # A service brings its own.
            "starts_runtime": context in contexts.THROUGH_SSHD,
            "is_rcuda_client": self.is_rcuda_client,
        }

    def run(self, account, context, setup, interpreters, modules, request, seconds=None):
        # type: (Any, str, Optional[str], List[str], List[str], Dict[str, Any], Optional[float]) -> Tuple[Outcome, str]
        """Returns how the program ended, and the marker of its lines."""
        timeout = seconds or self.timeout
        marker, service = contexts.new_marker(), self.service_for(context)
        sshd = self.sshd_for(account.pw_name) if context in contexts.THROUGH_SSHD else {}

        def start():
            # type: () -> None
            if service:
                contexts.enter_unit(service, interpreters, marker, timeout)
            if context in contexts.THROUGH_SSHD:
                contexts.enter_ssh(account, interpreters, marker, setup, sshd, context != "ssh")
            contexts.enter_direct(account, interpreters, marker)

        # The source is sent only after the prompt, or a start-up file could read it.
        source = bundle.source(modules, dict(request, marker=marker))
        return run_child(start, timeout, (marker + "\n").encode("ascii"), source), marker

    def _probe_once(self, account, context, setup, backend, kernel, show_all):
        # type: (Any, str, Optional[str], Optional[str], bool, bool) -> Dict[str, Any]
        service = self.service_for(context)
        sshd = self.sshd_for(account.pw_name) if context in contexts.THROUGH_SSHD else {}
        request = dict(
            self.cuda_request(backend, kernel, context),
            observes_user=True,
            show_all_devices=show_all,
            peer_names=self.peer_names if context == "ssh" else None,
            sshd={name: sshd[name] for name in TRUST_SETTINGS if name in sshd},
            programs=self.programs,
            reads_terminal=context == "ssh" and not setup,
            variable_files=service["files"] + [e.lstrip("-") for e in service["environment_files"]]
            if service
            else start_up_files.patterns_for(context == "terminal"),
        )
        interpreters = self.pycuda_interpreters if backend in ("auto", "pycuda") else []
        interpreters = interpreters + self.plain_interpreters
        modules = [each for each in MODULES if self.programs or each != "program_probe"]
        ended = self.run(account, context, setup, interpreters, modules, request)
        result = dict(read_answer(*ended), context=context)
        if result["stage"] == "shell" and contexts.forced_command(sshd):
            result["refusal"] = login.by_sshd("ForceCommand", "sshd's {0} runs something else")
        return result

    def probe(self, account, context, setup=None, backend=None, kernel=False, show_all=False):
        # type: (Any, Optional[str], Optional[str], Optional[str], bool, bool) -> Dict[str, Any]
        """With no backend, CUDA is not started. `show_all` lifts CUDA_VISIBLE_DEVICES.

        A unit brings its own user, who may have no account.
        """
        context = context or ("ssh" if accounts.can_log_in(account) else "direct")
        is_gated = context in contexts.THROUGH_SSHD and self.needs_login
        refusal = is_gated and login.refusal(account, self.sshd_for(account.pw_name))
        if refusal:
            not_started = read_answer(Outcome("exited", None, ""), "no marker")
            return dict(not_started, context=context, refusal=refusal)
        result = self._probe_once(account, context, setup, backend, kernel, show_all)
        is_pycudas = self._blames_pycuda(result)
        # PyCUDA and NumPy take memory and files that a plain program would have to spare.
        may_be = result["backend"] == "pycuda" and result["ending"] != "timeout"
        if backend == "auto" and (is_pycudas or (may_be and not passed(result))):
            plain = self._probe_once(account, context, setup, "ctypes", kernel, show_all)
            said = result["output"][-1:] + [(result["error"] or {}).get("message")]
            reason = next(iter(filter(None, said)), "{ending} in stage {stage}".format(**result))
            return dict(plain, pycuda_error=reason) if is_pycudas or passed(plain) else result
        return result

    def _blames_pycuda(self, result):
        # type: (Dict[str, Any]) -> bool
        """A PyCUDA that cannot load, or that raises on its own, says nothing about CUDA."""
        if result["stage"] == "import" or (
            result["stage"] == "python" and self.pycuda_interpreters
        ):
            return True
        stopped_early = result["ending"] == "exited" and result["stage"] != "done"
        return bool(result["backend"] == "pycuda" and stopped_early)
