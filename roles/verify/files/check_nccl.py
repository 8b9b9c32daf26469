"""NCCL: its version, and an all-reduce across the GPUs where there are several."""

import contextlib
import ctypes
import os
import re
import tempfile
from functools import partial
from typing import Any, Iterator

import loaded
from runner import CheckError, Checks, NotCheckedError, Task, require

#: ncclFloat32 and ncclSum.
FLOAT32 = 7
SUM = 0
#: cudaMemcpyHostToDevice and cudaMemcpyDeviceToHost.
TO_DEVICE = 1
TO_HOST = 2
#: Each GPU contributes so many numbers.
COUNT = 256


def checks(task: Task) -> Checks:
    """Yield `nccl` and, with several GPUs, `gpu-nccl`."""
    yield "nccl", partial(version, task)
    if task["gpu_count"] > 1:  # One GPU has nothing to exchange, and on a vGPU NCCL cannot even start.
        yield "gpu-nccl", partial(all_reduce, task, "libnccl.so.2", "libcudart.", "cuda")


def version(task: Task) -> str:
    """Check that NCCL reports the locked version."""
    loaded.load_all(["libnccl.so.2"], task)
    nccl = ctypes.CDLL("libnccl.so.2")
    number = ctypes.c_int()
    if not hasattr(nccl, "ncclGetVersion"):
        raise NotCheckedError("NCCL tells its version from 2.3 on")
    nccl.ncclGetVersion(ctypes.byref(number))
    major, minor, patch = map(int, task["stack"]["components"]["nccl"].split(".")[:3])
    expected = major * (10000 if (major, minor) >= (2, 9) else 1000) + minor * 100 + patch
    require(number.value == expected, f"NCCL says it is {number.value}, not {expected}")
    return f"{major}.{minor}.{patch}"


def all_reduce(task: Task, soname: str, runtime_name: str, prefix: str) -> str:
    """Check that every GPU ends an all-reduce with the right sum, to which GPU n contributes n + 1.

    RCCL and HIP have the same calls as NCCL and CUDA. `runtime_name` is the start of the runtime's soname, and
    `prefix` that of its functions.
    """
    with quoting_warnings():
        return _all_reduce(task, soname, runtime_name, prefix)


@contextlib.contextmanager
def quoting_warnings() -> Iterator[None]:
    """Add NCCL's own warning to a failure. Its status codes say little, and it prints the cause only when asked."""
    os.environ["NCCL_DEBUG"] = "WARN"
    os.environ.pop("NCCL_DEBUG_FILE", None)
    usual_output = os.dup(1)
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        try:
            yield
        except CheckError as error:
            ctypes.CDLL(None).fflush(None)
            printed.seek(0)
            warnings = re.findall(r"NCCL WARN (.*)", printed.read().decode(errors="replace"))
            raise CheckError(f"{error}. NCCL warns: {warnings[0]}" if warnings else str(error)) from error
        finally:
            os.dup2(usual_output, 1)
            os.close(usual_output)


def _all_reduce(task: Task, soname: str, runtime_name: str, prefix: str) -> str:
    nccl = ctypes.CDLL(soname)
    runtime = ctypes.CDLL(next(name for name in task["libraries"] if name.startswith(runtime_name)))

    def call(name: str, *arguments: Any) -> None:
        name = name.replace("cuda", prefix)
        status = getattr(nccl if name.startswith("nccl") else runtime, name)(*arguments)
        require(status == 0, f"{name} gave status {status}")

    gpus = range(task["gpu_count"])
    numbers = ctypes.c_float * COUNT
    size = ctypes.c_size_t(ctypes.sizeof(numbers))
    buffers = [ctypes.c_void_p() for __ in gpus]
    for gpu in gpus:
        contribution = [gpu + 1] * COUNT
        call("cudaSetDevice", gpu)
        call("cudaMalloc", ctypes.byref(buffers[gpu]), size)
        call("cudaMemcpy", buffers[gpu], numbers(*contribution), size, TO_DEVICE)
    communicators = (ctypes.c_void_p * len(gpus))()
    call("ncclCommInitAll", communicators, len(gpus), None)
    call("ncclGroupStart")
    for gpu in gpus:
        communicator = ctypes.c_void_p(communicators[gpu])
        call("cudaSetDevice", gpu)
        call("ncclAllReduce", buffers[gpu], buffers[gpu], ctypes.c_size_t(COUNT), FLOAT32, SUM, communicator, None)
    call("ncclGroupEnd")
    for gpu in gpus:
        result = numbers()
        call("cudaSetDevice", gpu)
        call("cudaMemcpy", result, buffers[gpu], size, TO_HOST)
        require(set(result) == {sum(gpus) + len(gpus)}, f"GPU {gpu} ended with {result[0]}, which is not the sum")
    return f"{len(gpus)} GPUs"
