"""ROCm's libraries and tools, checked without TensorFlow."""

import ctypes
import os
from functools import partial

import loaded
from check_libraries import BITCODE_MAGIC
from check_nccl import all_reduce
from runner import Checks, NotCheckedError, Task, output_of, require

#: TensorFlow would pass over the GPUs without one of these, and train on the CPU.
FUNCTIONS = {"MIOpen": "miopenConvolutionForward", "rocblas": "rocblas_sgemm", "rccl": "ncclAllReduce"}


def checks(task: Task) -> Checks:
    """Yield a check for each library, `xla-tools` and, with several GPUs, `gpu-rccl`."""
    for name in FUNCTIONS:
        yield name.lower(), partial(library, name, task)
    yield "xla-tools", partial(xla_tools, task)
    if task["gpu_count"] > 1:  # With one GPU there is nothing to exchange, and RCCL lacks code for some Radeons.
        yield "gpu-rccl", partial(all_reduce, task, "librccl.so", "libamdhip64.", "hip")


def library(name: str, task: Task) -> str:
    """Check that a library loads from the generation, and has its main function."""
    soname = f"lib{name}.so"
    try:
        opened = ctypes.CDLL(soname)
    except OSError as error:
        if name in task["lacks"] and not task["gpu_count"]:
            raise NotCheckedError(f"{name} is missing, and no GPU can be used without it ({error})") from error
        raise
    path = loaded.path_of(soname) or soname
    require(loaded.is_inside(path, task["generation"]), f"{path} was loaded in place of our own")
    require(hasattr(opened, FUNCTIONS[name]), f"{path} has no {FUNCTIONS[name]}")
    return os.path.basename(os.path.realpath(path))


def xla_tools(task: Task) -> str:
    """Check that ROCM_PATH holds the generation's device libraries, and a linker that runs."""
    rocm = os.environ.get("ROCM_PATH", "no directory")
    require(loaded.is_inside(rocm, task["generation"]), f"ROCM_PATH is {rocm}")
    with open(os.path.join(rocm, "amdgcn", "bitcode", "ocml.bc"), "rb") as stream:
        require(stream.read(4) in BITCODE_MAGIC, "ocml.bc is not LLVM bitcode")
    return output_of([os.path.join(rocm, "llvm", "bin", "ld.lld"), "--version"])
