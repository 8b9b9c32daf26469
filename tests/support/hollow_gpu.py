"""A GPU that runs nothing, on which a real TensorFlow's XLA compiles with a real ptxas."""

import os
import re
import subprocess
from pathlib import Path

from tests.support import nvidia_tools
from tests.support.playbooks import CHECKOUT

FUNCTION = re.compile(rb"\0((?:cu|cuda|__cuda|cudnn|cublas|cublasLt|cusolverDn|cusparse|cufft|nvml)[A-Z]\w+)(?=\0)")
#: For each major version of CUDA, the driver branch whose packages have its headers, and those of its runtime.
HEADERS = {"11": (520, "nvidia-cuda-runtime-cu11==11.8.89"), "12": (575, "nvidia-cuda-runtime-cu12==12.9.79")}
#: It notes each architecture for which ptxas is asked, and how that ends.
LOGGING_PTXAS = """#!/bin/sh
{ptxas} "$@"; status=$?
echo "$* $status" | sed -nE 's/.*(sm_[0-9]+).* ([0-9]+)$/\\1 \\2/p' >> {log}
exit $status
"""
COMPILE = """
import tensorflow as tf
assert tf.config.list_physical_devices("GPU")
for dtype in (tf.float32, tf.float16):
    with tf.device("CPU"):
        x, weights = tf.ones((256, 256), dtype), tf.ones((256, 256), dtype)
    with tf.device("GPU"):  # Triton takes a product if it can fuse an operand into it.
        tf.function(lambda x, weights: tf.nn.softmax(tf.matmul(2 * x, weights)), jit_compile=True)(x, weights).numpy()
"""


def write_libraries(directory, packages, wheel):
    """Write the driver and the libraries that a wheel opens. `packages` is where it is installed."""
    names = set()
    for library in (*packages.glob("tensorflow/lib*.so.2"), *packages.glob("tensorflow/python/_pywrap_*internal.so")):
        names.update(FUNCTION.findall(library.read_bytes()))
    idle = [f"__attribute__((weak)) int {name.decode()}(void) {{ return 0; }}\n" for name in sorted(names)]
    (directory / "idle.c").write_text("".join(idle))
    branch, runtime = HEADERS[wheel.cuda.version[:2]]
    includes = [nvidia_tools.ptxas_of(branch).parents[1] / "include", nvidia_tools.cuda_headers(runtime)]
    command = ["cc", "-shared", "-fPIC", "-o", "hollow.so", *(f"-I{path}" for path in includes)]
    subprocess.run([*command, CHECKOUT / "tests/fixtures/hollow_gpu.c", "idle.c"], cwd=directory, check=True)
    for soname in {"libnvidia-ml.so.1", *wheel.cuda.opens}:
        (directory / soname).symlink_to("hollow.so")


def compile_with_xla(python, libraries, plan, capability, flags):
    """Run XLA with the plan's ptxas. Return the process, and each architecture with the exit status of ptxas."""
    (pin,) = (pin for build in plan.builds if build.component == "ptxas" for pin in build.packages.items())
    ptxas = nvidia_tools.program("==".join(pin), "ptxas")
    cuda = Path(libraries, f"cuda-{capability}-{len(flags)}")
    (cuda / "bin").mkdir(parents=True)
    (cuda / "nvvm").symlink_to(ptxas.parents[1] / "nvvm")
    (cuda / "log").touch()
    (cuda / "bin/ptxas").write_text(LOGGING_PTXAS.format(ptxas=ptxas, log=cuda / "log"))
    (cuda / "bin/ptxas").chmod(0o755)
    variables = {
        "PATH": f"{cuda}/bin:{os.defpath}",
        "LD_LIBRARY_PATH": str(libraries),
        "XLA_FLAGS": " ".join([*flags, f"--xla_gpu_cuda_data_dir={cuda}"]),
        "HOLLOW_GPU": capability.replace(".", ""),
        "HOLLOW_CUDNN": plan.stack.components["cudnn"][0],
    }
    process = subprocess.run([python, "-c", COMPILE], env=variables, capture_output=True, text=True, check=False)
    return process, set((cuda / "log").read_text().splitlines())
