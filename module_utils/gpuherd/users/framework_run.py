"""One real operation of a framework on each visible GPU. It runs as the user: see bundle."""

from __future__ import absolute_import, division, print_function

import json
import os
from importlib import import_module

from ..system.as_user import emitter
from ..system.libraries import mapped_library

MYPY = False
if MYPY:
    from typing import List

# Ones are convolved with 3 by 3 ones, which needs cuDNN, and the 6 by 6 nines squared by cuBLAS.
RIGHT_SUM = 6 * 6 * (6 * 9 * 9)
# These take memory as they need it, not most of the GPU's at once.
MODEST = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
WRITTEN_TO = (
    "HOME TMPDIR XDG_CACHE_HOME CUDA_CACHE_PATH CUPY_CACHE_DIR KERAS_HOME PYTORCH_KERNEL_CACHE_PATH"
).split()


class FellBack(Exception):
    """A program would go on without an error, on the processor."""


def _torch_sums():
    # type: () -> List[float]
    torch = import_module("torch")
    if torch.version.cuda is None or not torch.cuda.is_available():
        try:
            torch.cuda.init()
        except Exception as error:
            raise FellBack(error)
        raise FellBack("it has no CUDA device")
    sums = []
    for device in range(torch.cuda.device_count()):
        ones = torch.ones(1, 1, 8, 8, device="cuda:%d" % device)
        nines = torch.nn.functional.conv2d(ones, ones[:, :, :3, :3])[0, 0]
        sums.append(torch.matmul(nines, nines).sum().item())
    return sums


def _jax_sums():
    # type: () -> List[float]
    jax, numpy = import_module("jax"), import_module("jax.numpy")
    if jax.default_backend() not in ("gpu", "cuda"):
        raise FellBack("its default backend is " + jax.default_backend())
    sums = []
    for device in jax.local_devices():
        ones = jax.device_put(numpy.ones((1, 1, 8, 8)), device)
        nines = jax.lax.conv(ones, ones[:, :, :3, :3], (1, 1), "VALID")[0, 0]
        sums.append(float(numpy.matmul(nines, nines).sum()))
    return sums


def _cupy_sums():
    # type: () -> List[float]
    cupy, sums = import_module("cupy"), []
    for device in range(cupy.cuda.runtime.getDeviceCount()):
        with cupy.cuda.Device(device):
            nines = cupy.ones((6, 6), "float32") * 9
            sums.append(float(cupy.matmul(nines, nines).sum()))
    return sums


def _tensorflow_sums():
    # type: () -> List[float]
    tf, sums = import_module("tensorflow"), []
    tf.config.set_soft_device_placement(False)
    for device in tf.config.list_logical_devices("GPU"):
        with tf.device(device.name):
            convolved = tf.nn.conv2d(tf.ones((1, 8, 8, 1)), tf.ones((3, 3, 1, 1)), 1, "VALID")
            nines = tf.reshape(convolved, (6, 6))
            sums.append(float(tf.reduce_sum(tf.matmul(nines, nines))))
    if not sums:
        raise FellBack("it lists no GPU")
    return sums


SUMS = {"torch": _torch_sums, "jax": _jax_sums, "cupy": _cupy_sums, "tensorflow": _tensorflow_sums}


def main(request_text):
    # type: (str) -> None
    request = json.loads(request_text)
    emit = emitter(request["marker"])
    os.environ.update(MODEST, JAX_ENABLE_COMPILATION_CACHE="false", **request["variables"])
    os.environ.update(dict.fromkeys(WRITTEN_TO, request["scratch"]))
    try:
        emit(result="passed" if set(SUMS[request["name"]]()) == {RIGHT_SUM} else "wrong")
    except FellBack as reason:
        emit(result="cpu", error=str(reason))
    except Exception as error:
        emit(result="failed", error="{0}: {1}".format(type(error).__name__, error))
    emit(libcuda=mapped_library("libcuda"))
    # A framework's own end can take seconds, or crash.
    os._exit(0)
