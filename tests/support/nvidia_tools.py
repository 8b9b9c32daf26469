"""NVIDIA's real ptxas and cuobjdump, from its packages, and the driver branch that each ptxas stands for."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from uv import find_uv_bin

from tools import conda_programs

CUOBJDUMP = "nvidia-cuda-cuobjdump==13.2.86"
#: A driver's branch -> the package with the ptxas of the CUDA that it came with.
PTXAS = {
    **{branch: f"nvidia-cuda-nvcc-cu11=={version}" for branch, version in {515: "11.7.99", 520: "11.8.89"}.items()},
    **{
        branch: f"nvidia-cuda-nvcc-cu12=={version}"
        for branch, version in {
            **{525: "12.0.140", 530: "12.1.105", 535: "12.2.140", 545: "12.3.107", 550: "12.4.131"},
            **{555: "12.5.82", 560: "12.6.85", 570: "12.8.93", 575: "12.9.86"},
        }.items()
    },
    **{
        branch: f"nvidia-cuda-nvcc=={version}"
        for branch, version in {580: "13.0.88", 590: "13.1.115", 595: "13.2.86", 610: "13.3.73"}.items()
    },
}


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="tfrig-nvidia-")


@cache
def _unpacked(requirement):
    target = Path(_scratch().name, requirement)
    install = [find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--no-cache", "--system-certs"]
    subprocess.run([*install, f"--python={sys.executable}", f"--target={target}", requirement], check=True)
    return target


@cache
def program(requirement, name):
    return next(_unpacked(requirement).rglob(f"bin/{name}"))


def cuda_headers(requirement="nvidia-cuda-runtime-cu12==12.9.79"):
    return _unpacked(requirement) / "nvidia/cuda_runtime/include"


def ptxas_of(branch):
    return program(PTXAS[branch], "ptxas")


def cuobjdump(*arguments):
    """Today's refuses code for Kepler and the NCCL of 2.15, which that of CUDA 12.1 still reads."""
    for path in (program(CUOBJDUMP, "cuobjdump"), conda_programs.program("cuobjdump", "12.1", "cuda-cuobjdump")):
        result = subprocess.run([path, *arguments], capture_output=True, errors="replace", check=False)
        if "fatal" not in result.stderr:
            break
    assert "fatal" not in result.stderr, result.stderr
    return result
