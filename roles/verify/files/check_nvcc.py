"""nvcc compiles a kernel with the host compiler and the headers. The result is loaded, and run if there is a GPU."""

import ctypes
import os
import shutil
from functools import partial

import loaded
from runner import Checks, Task, output_of, require

PROGRAM = """
#include <cuda_runtime.h>
#include <vector>

__global__ void twice(int *number) { *number *= 2; }

extern "C" int toolkit() { return std::vector<int>(1, CUDART_VERSION).front(); }

extern "C" int doubled(int number) {
    int *on_gpu;
    cudaMalloc(&on_gpu, sizeof number);
    cudaMemcpy(on_gpu, &number, sizeof number, cudaMemcpyHostToDevice);
    twice<<<1, 1>>>(on_gpu);
    cudaMemcpy(&number, on_gpu, sizeof number, cudaMemcpyDeviceToHost);
    return number;
}
"""


def checks(task: Task) -> Checks:
    """Yield the check `nvcc`."""
    yield "nvcc", partial(compiles, task)


def compiles(task: Task) -> str:
    """Check that the generation's nvcc builds a kernel with the locked CUDA's headers, and that it runs on a GPU."""
    home = os.environ.get("CUDA_HOME", "no directory")
    require(loaded.is_inside(home, task["generation"]), f"CUDA_HOME is {home}")
    nvcc = os.path.join(home, "bin", "nvcc")
    require(shutil.which("nvcc") == nvcc, f"the nvcc on PATH is {shutil.which('nvcc')}")
    with open("kernel.cu", "w") as source:
        source.write(PROGRAM)
    # Code for the first GPU of a family runs on all of it, and an older nvcc knows only that one.
    families = sorted({capability.partition(".")[0] + "0" for capability in task["capabilities"]} - {"30"})
    targets = [f"-gencode=arch=compute_{family},code=sm_{family}" for family in families]
    output_of([nvcc, "--shared", "--compiler-options=-fPIC", *targets, "kernel.cu", "-o", "kernel.so"])
    library = ctypes.CDLL("./kernel.so")
    found = f"{library.toolkit() // 1000}.{library.toolkit() % 1000 // 10}"
    require(found == task["stack"]["components"]["cuda"], f"its headers are those of CUDA {found}")
    require(not task["gpu_count"] or library.doubled(21) == 42, "its kernel did not run on the GPU")
    return f"CUDA {found}"
