"""Writes the small workspace with which a build starts, so that tools which cannot work fail in a minute."""

import os
import shlex
import shutil
import subprocess
import sysconfig
from typing import Any, Callable, Dict, List

import custom_op

SOURCES = ("offsetof.c", "ufunc.cc", "kernel.cu", "custom_op.py", "steps.bzl")
PACKING = "tensorflow/tools/pip_package/utils/tf_wheel.bzl"
PRINT_FLAGS = "import shlex, custom_op; print(*map(shlex.quote, custom_op.flags()))"


def write_workspace(
    directory: str, job: Dict[str, Any], variables: Dict[str, str], expand: Callable[[str], str]
) -> None:
    """Write a target for each step of the recipe, but for those that need a TensorFlow which the builder cannot run."""
    shutil.rmtree(directory, ignore_errors=True)
    os.makedirs(os.path.join(directory, os.path.dirname(PACKING)))
    for name in SOURCES:
        shutil.copy(name, directory)
    shutil.copy("tf_wheel.bzl", os.path.join(directory, PACKING))
    steps = {name: text for name, text in job["rehearsal"].items() if job["reference"] or "$TENSORFLOW" not in text}
    settings = _settings(job, variables, expand)
    files = {f"{name}.sh": f"{settings}\n{expand(text)}\n" for name, text in steps.items()}
    build = ['load(":steps.bzl", "bare", "step")', f'load(":{PACKING}", "packing")', 'bare(name = "bare")']
    build += [f'step(name = "{name}", sources = glob(["*.*"], exclude = ["bazel-*"]))' for name in steps]
    if job["wheels_in"] != "@OUT@":
        build.append('packing(name = "packing")')
    files["op.cc"] = custom_op.SOURCE
    files["WORKSPACE"] = ""
    files["BUILD"] = "\n".join(build) + "\n"
    for name, text in files.items():
        with open(os.path.join(directory, name), "w", encoding="utf-8") as stream:
            stream.write(text)


def _settings(job: Dict[str, Any], variables: Dict[str, str], expand: Callable[[str], str]) -> str:
    """Return lines of bash that set the answers to ./configure, the compilers, and arrays of their flags."""
    import numpy as np  # noqa: PLC0415

    python = os.path.join(job["reference"] or "", "bin/python")
    flags = subprocess.check_output([python, "-B", "-c", PRINT_FLAGS]).decode() if job["reference"] else ""
    lists: Dict[str, List[str]] = {
        "COPTS": [option.partition("=")[2] for option in job["options"] if option.startswith("--copt=")],
        "PYTHON_FLAGS": ["-I" + sysconfig.get_paths()["include"], "-I" + np.get_include()],
        "TENSORFLOW_FLAGS": [f"-std={job['op_standard']}", *shlex.split(flags)],
        "CUDA_ARCHS": [f"--cuda-gpu-arch={gpu}" for gpu in job["gpus"]],
    }
    words = {name: variables[name] for name in ("CC", "CXX", *job["answers"])}
    words.update(TENSORFLOW=python, TOOLKIT=expand(job["toolkit"]))
    lines = [f"{name}={shlex.quote(value)}" for name, value in words.items()]
    lines += [f"{name}=({' '.join(map(shlex.quote, items))})" for name, items in lists.items()]
    return "\n".join(lines)
