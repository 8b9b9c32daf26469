"""Runs one suite of checks inside a generation, as `python runner.py SUITE`.

It reads task.json, and writes each result to SUITE.jsonl as it goes, so that a crash is laid at the right check's door.
These files run on the environment's own Python, 3.6 or later.
"""

import contextlib
import fnmatch
import importlib
import json
import os
import pwd
import signal
import subprocess
import sys
import traceback
from typing import Any, Callable, Dict, List, Optional, Set

#: These start no other Python, whose imports would not be seen. So their results can carry over.
SELF_CONTAINED = ("tensorflow", "libraries", "nccl", "nvcc", "rocm", "mkl_dnn", "frameworks", "packages", "companions")


#: These must neither take a GPU's memory from the checks that need it, nor fail because another job has it.
WITHOUT_GPUS = ("packages", "companions", "jupyter", "mpi", "compiler", "mkl_dnn")


class Imports:
    """First among Python's finders, it notes each top-level module that is looked for, and finds none."""

    def __init__(self) -> None:
        self.own: Set[str] = set()
        #: Those of the children of the check that is running. None where they are not all known.
        self.more: Optional[Set[str]] = set()

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        self.own.add(name.partition(".")[0])

    def as_result(self) -> Dict[str, Any]:
        loaded = {name.partition(".")[0] for name in list(sys.modules)}
        return {} if self.more is None else {"modules": sorted(self.own | self.more | loaded)}


IMPORTS = Imports()


class CheckError(Exception):
    """A check found a fault, and says which."""


class NotCheckedError(Exception):
    """A check cannot run on this host, and says why."""


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise CheckError(fault)


def is_waived(name: str, task: Dict[str, Any]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in task["waived"])


def output_of(command: List[str], seconds: int = 300) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds, check=False)
    output = result.stdout.decode(errors="replace").strip()
    require(result.returncode == 0, f"{os.path.basename(command[0])} failed: {' '.join(output.split())[-600:]}")
    return output


def in_a_child(check: Callable[[], Any], seconds: int) -> Dict[str, str]:
    """The outcome of a check that may crash, hang or exit. What it has started ends with it."""
    child = os.fork()
    if not child:
        try:
            os.setpgid(0, 0)
            signal.alarm(seconds)
            sys.argv[1:] = []
            result = json.dumps({**outcome(check), **IMPORTS.as_result()})
            with open(os.path.join(os.environ["TMPDIR"], f"{os.getpid()}.outcome"), "w") as stream:
                stream.write(result)
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    if os.WIFSIGNALED(status):
        name = signal.Signals(os.WTERMSIG(status)).name
        ending = f"it did not finish in {seconds} s" if name == "SIGALRM" else f"Python was killed by {name}"
        return {"status": "failed", "detail": ending}
    with contextlib.suppress(FileNotFoundError), open(f"{child}.outcome") as stream:
        told = dict(json.load(stream))
        IMPORTS.more = set(told.pop("modules")) if "modules" in told else None
        return told
    return {"status": "failed", "detail": "it ends the process"}


def main(suite: str) -> None:
    with open("task.json") as stream:
        task = json.load(stream)
    # The driver keeps compiled PTX under HOME, which spares the user's first job. Keras must write nothing there.
    try:
        os.environ["HOME"] = pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        os.environ["HOME"] = os.getcwd()
    os.environ["KERAS_HOME"] = os.environ["TMPDIR"] = os.getcwd()
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # For the processes that the checks start.
    if suite in WITHOUT_GPUS:
        os.environ.update(CUDA_VISIBLE_DEVICES="-1", HIP_VISIBLE_DEVICES="-1")
    sys.meta_path.insert(0, IMPORTS)
    with open(suite + ".jsonl", "w", buffering=1) as journal:
        for name, check in importlib.import_module("check_" + suite).checks(task):
            journal.write(json.dumps({"name": name, "status": "running"}) + "\n")
            IMPORTS.more = set() if suite in SELF_CONTAINED and "carried" in task else None
            if is_waived(name, task):
                result = {"status": "skipped", "detail": task["waiver"]}
            elif name in task.get("carried", ()):
                result = {"status": "carried"}
            else:
                result = {**outcome(check), **IMPORTS.as_result()}
            journal.write(json.dumps({"name": name, **result}) + "\n")


def outcome(check: Any) -> Dict[str, str]:
    try:
        return {"status": "passed", "detail": check() or ""}
    except NotCheckedError as reason:
        return {"status": "skipped", "detail": str(reason)}
    except CheckError as fault:
        return {"status": "failed", "detail": str(fault)}
    except Exception as error:
        text = " ".join("".join(traceback.format_exception_only(type(error), error)).split())
        return {"status": "failed", "detail": text if len(text) < 700 else text[:300] + " ... " + text[-400:]}


if __name__ == "__main__":
    importlib.import_module("runner").main(sys.argv[1])  # The suites must see the same exception classes.
    os._exit(0)  # TensorFlow's own shutdown takes a second, and proves nothing.
