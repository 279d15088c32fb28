"""The probe's entry point: runs its parts and prints what they find."""

from __future__ import absolute_import, division, print_function

import json
import os
import resource
import sys

from ..gpu.cuda_probe import CudaError, query_cuda
from ..gpu.rcuda_probe import connection_errors
from ..gpu.runtime_probe import query_runtime
from ..mpi.mpi_probe import observe_mpi
from ..system.as_user import emitter
from ..system.libraries import mapped_library
from ..users.program_probe import observe_program
from ..users.session_probe import blocked_devices, device_access, observe_session
from ..users.trust_probe import observe_trust

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict


def _observe_user(request, emit):
    # type: (Dict[str, Any], Callable[..., None]) -> None
    emit(session=observe_session(request), access=device_access(request["device_patterns"]))
    emit(blocked=blocked_devices(request["device_patterns"]))
    if request["peer_names"] is not None:
        emit(mpi=observe_mpi(), trust=observe_trust(request["peer_names"], request["sshd"]))
    emit(programs=[observe_program(name) for name in request["programs"]])
    if request["is_rcuda_client"]:
        emit(rcuda_errors=connection_errors())


def main(request_text):
    # type: (str) -> None
    request = json.loads(request_text)
    emit = emitter(request["marker"])
    emit(stage="session", interpreter=sys.executable)
    if request["observes_user"]:
        _observe_user(request, emit)
    if request["backend"]:
        # Leave no compiled kernel or core file in the user's home, and start no BLAS threads.
        os.environ.update(CUDA_CACHE_DISABLE="1", OPENBLAS_NUM_THREADS="1")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if request["show_all_devices"]:
            os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        emit(stage="load")
        try:
            query_cuda(request, emit)
            if not request["is_rcuda_client"]:
                emit(**query_runtime(request["runtimes"], request["starts_runtime"]))
        except CudaError as error:
            emit(error=error.details)
        # Starting CUDA can make device nodes, through the setuid nvidia-modprobe.
        patterns = request["device_patterns"] if request["observes_user"] else []
        emit(libcuda=mapped_library("libcuda"), access=device_access(patterns))
    emit(stage="done")
