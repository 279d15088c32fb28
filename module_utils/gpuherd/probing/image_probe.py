"""The probe inside an image, on the libraries that the image's loader chose. See image_entry."""

from __future__ import absolute_import, division, print_function

import ctypes
import json
import os
import resource

from ..gpu.cuda_probe import CudaError, query_cuda
from ..gpu.runtime_probe import query_runtime
from ..system.as_user import emitter
from ..system.libraries import mapped_library
from ..users.session_probe import blocked_devices, device_access

MYPY = False
if MYPY:
    from typing import Optional


def _load(path):
    # type: (Optional[str]) -> None
    """Whoever then asks for its name gets this file."""
    try:
        ctypes.CDLL(path)
    except OSError as error:
        raise CudaError("dlopen", None, str(error))


def main(request_text):
    # type: (str) -> None
    request, view = json.loads(request_text), json.loads(os.environ["GPUHERD_VIEW"])
    emit, patterns = emitter(request["marker"]), request["device_patterns"]
    emit(stage="load", access=device_access(patterns), blocked=blocked_devices(patterns))
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        if view["load_error"]:
            raise CudaError("dlopen", None, view["load_error"])
        for path in filter(None, (view["libcuda_path"], view["compiler_path"])):
            _load(path)
        query_cuda(request, emit)
        if view["libcudart_path"]:
            _load(view["libcudart_path"])
            emit(**query_runtime([view["libcudart_path"]], True))
    except CudaError as error:
        emit(error=error.details)
    emit(stage="done", libcuda=mapped_library("libcuda"))
