"""The GPU libraries and tools, checked without TensorFlow and without a GPU."""

import ctypes
import json
import os
import re
import shlex
import shutil
import subprocess
from functools import partial

import loaded
from runner import Checks, Task, require

#: cuDNN 8 and 9 are small shims. These calls make them open their real parts, as the first convolution would.
CUDNN_PART_CHECKS = {
    "8": ("OpsInfer", "OpsTrain", "CnnInfer", "CnnTrain", "AdvInfer", "AdvTrain"),
    "9": ("Graph", "Ops", "Cnn", "Adv"),
}
EMPTY_KERNEL = ".version 6.0\n.target sm_30\n.address_size 64\n.visible .entry nothing() { ret; }\n"
BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def checks(task: Task) -> Checks:
    """Yield those checks of libraries and tools that the lock lists."""
    known = {"libraries": libraries, "cudnn-parts": cudnn_parts, "ptxas": ptxas, "libdevice": libdevice}
    for name, check in known.items():
        if name in task["checks"]:
            yield name, partial(check, task)


def libraries(task: Task) -> str:
    """Check that each GPU library of the wheel loads from the generation, unless it needs a missing driver."""
    needing_driver = loaded.load_all(task["libraries"], task)
    return ", ".join(f"{name} (needs the driver)" if name in needing_driver else name for name in task["libraries"])


def cudnn_parts(task: Task) -> str:
    """Check that cuDNN loads its late-loaded parts, and is the locked version for the locked CUDA.

    The parts are those that the package held when it was installed, whether or not they are still there.
    """
    version = task["stack"]["components"]["cudnn"].split(".")
    with open(os.path.join(task["generation"], ".tfrig", "manifest.json")) as stream:
        links = json.load(stream)["links"]
    pattern = re.compile(rf"cuda/lib64/(libcudnn_\w+\.so\.{version[0]})$")
    parts = sorted(found.group(1) for found in map(pattern.match, links) if found)
    gone = [part for part in parts if not os.path.exists(os.path.join(task["generation"], "cuda", "lib64", part))]
    require(not gone, f"{', '.join(gone)} is missing")
    # The shim must open them itself: it aborts on faults that loading them by hand would hide.
    cudnn = ctypes.CDLL(f"libcudnn.so.{version[0]}")
    found = cudnn.cudnnGetVersion()
    if not loaded.has_driver():  # One of those faults is that there is no driver at all, which is not ours.
        loaded.load_all(parts, task)
    for part in CUDNN_PART_CHECKS.get(version[0], ()):
        status = getattr(cudnn, f"cudnn{part}VersionCheck")()
        require(status == 0, f"cudnn{part}VersionCheck gave status {status}")
    loaded.load_all(parts, task)
    major, minor, patch = map(int, version[:3])
    expected = major * (10000 if major >= 9 else 1000) + minor * 100 + patch
    require(found == expected, f"cuDNN says it is {found}, not {expected}")
    # cuDNN 5 cannot tell. A file of the user's may have been built for any CUDA.
    built_for = cudnn.cudnnGetCudartVersion() // 1000 if hasattr(cudnn, "cudnnGetCudartVersion") else None
    cuda = int(task["stack"]["components"]["cuda"].partition(".")[0])
    require(built_for in (None, cuda), f"this cuDNN was built for CUDA {built_for}, not {cuda}")
    return ", ".join(parts)


def xla_dir(task: Task) -> str:
    """Return the directory in which XLA_FLAGS tells XLA to find CUDA. It must be inside the generation."""
    directory = ""
    for flag in shlex.split(os.environ.get("XLA_FLAGS", "")):
        name, __, value = flag.partition("=")
        if name == "--xla_gpu_cuda_data_dir":
            directory = value
    require(
        loaded.is_inside(directory, task["generation"]),
        f"XLA_FLAGS sends XLA to {directory or 'no directory'} for CUDA",
    )
    return directory


def ptxas(task: Task) -> str:
    """Check that ptxas is the generation's, both on PATH and in XLA's directory, and compiles for each GPU."""
    on_path = shutil.which("ptxas") or "no ptxas"
    for program in (on_path, os.path.join(xla_dir(task), "bin", "ptxas")):
        ours = os.path.exists(program) and loaded.is_inside(program, task["generation"])
        require(ours, f"XLA would run {program}, which is missing or not ours")
    for capability in task["capabilities"] or ["7.0"]:
        target = "sm_" + capability.replace(".", "")
        command = [on_path, f"--gpu-name={target}", "--output-file=empty.cubin", "--input-as-string", EMPTY_KERNEL]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        require(result.returncode == 0, f"ptxas cannot compile for {target}: {result.stdout.decode().strip()}")
    return os.path.realpath(on_path)


def libdevice(task: Task) -> str:
    """Check that XLA's directory holds the generation's libdevice."""
    path = os.path.join(xla_dir(task), "nvvm", "libdevice", "libdevice.10.bc")
    require(os.path.exists(path) and loaded.is_inside(path, task["generation"]), f"{path} is missing or not ours")
    with open(path, "rb") as stream:
        require(stream.read(4) in BITCODE_MAGIC, f"{path} is not LLVM bitcode")
    return path
