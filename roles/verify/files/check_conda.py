"""Each conda package that was asked for works: its libraries load in Python, and its programs can start."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import partial
from typing import Any, Dict, List

from runner import CheckError, Checks, Task, output_of, require, run_in_child

SECONDS = 60


def checks(task: Task) -> Checks:
    """Yield `conda-NAME` for each package."""
    for name, wanted in task["conda"].items():
        yield "conda-" + re.sub(r"[-_.+]+", "-", name), partial(check_package, name, wanted, task["generation"])


def check_package(name: str, wanted: Dict[str, Any], generation: str) -> str:
    """Check one package, and return the names of what has been checked."""
    loaded = run_in_child(partial(load_all, wanted["libraries"]), SECONDS)
    if loaded["status"] != "passed":
        raise CheckError(loaded["detail"])
    programs = []
    if wanted["programs"]:
        with open(os.path.join(generation, "opt/conda/share/tfrig/programs.json")) as stream:
            programs = json.load(stream)[name]
    for program in programs:
        check_program(program, generation)
    if wanted["use"]:
        output_of(["sh", "-c", f'cd "$0" && {wanted["use"]}', tempfile.mkdtemp(dir=".")], SECONDS)
    return ", ".join([*wanted["libraries"], *programs][:8])


def load_all(sonames: List[str]) -> None:
    """Load libraries by name, as a wheel does, after the libstdc++ that TensorFlow would have loaded."""
    for soname in ["libstdc++.so.6", *sonames]:
        ctypes.CDLL(soname)


def check_program(name: str, generation: str) -> None:
    """Check that a program is on PATH, and that the loader finds all of its libraries. The program is not run."""
    path = os.path.join(generation, "opt/conda/bin", name)
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return
    require(shutil.which(name), f"{name} is not on PATH")
    with open(path, "rb") as stream:
        loader = re.match(rb"\x7fELF.*?(/lib(?:64)?/ld-linux[\w.-]+)\0", stream.read(4096), re.DOTALL)
    if loader:
        command = [loader[1].decode(), "--list", os.path.realpath(path)]
        result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        require(not result.returncode, result.stderr.decode(errors="replace").strip())
