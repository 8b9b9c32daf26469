"""Runs one suite of checks inside a generation, as `python runner.py SUITE`.

A suite is the module check_SUITE. Its function `checks(task)` yields the name of each check, and a function that runs
it. That function returns what it has found, in words or as a dictionary, or raises. The task is task.json, which
`CheckTask.to_data` has made.

Each result is written to SUITE.jsonl as soon as it is known, so that a crash is blamed on the check that was running.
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
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Set, Tuple

Task = Dict[str, Any]
Checks = Iterator[Tuple[str, Callable[[], Any]]]
#: A check's `status` and `detail`, and for some failures a `fault` and the `frames` of the error.
Outcome = Dict[str, Any]


class ImportRecorder:
    """Records each top-level module that is looked for. It is the first of Python's finders, and finds none.

    A result can carry over to a later generation in which none of those modules differs.
    """

    def __init__(self) -> None:
        self.in_this_process: Set[str] = set()
        #: The modules that the running check's child has looked for, or None if they are not all known.
        self.in_child: Optional[Set[str]] = set()

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        self.in_this_process.add(name.partition(".")[0])

    def give_up(self) -> None:
        """Keep the running check's result from carrying over, since it depends on more than what is recorded here."""
        self.in_child = None

    def as_result(self) -> Dict[str, Any]:
        """Return the key `modules` for the running check's result, or nothing if they are not all known."""
        if self.in_child is None:
            return {}
        loaded = {name.partition(".")[0] for name in list(sys.modules)}
        return {"modules": sorted(self.in_this_process | self.in_child | loaded)}


IMPORTS = ImportRecorder()


class CheckError(Exception):
    """A check has found something wrong. `fault` is a code for that, where the controller's advice depends on it."""

    def __init__(self, detail: str, fault: str = "", frames: Sequence[str] = ()) -> None:
        super().__init__(detail)
        self.fault = fault
        self.frames = frames


class NotCheckedError(Exception):
    """A check cannot run on this host, and says why."""


def require(condition: Any, detail: str, fault: str = "") -> None:
    """Fail the running check with this detail, unless the condition is true."""
    if not condition:
        raise CheckError(detail, fault)


def is_waived(name: str, task: Task) -> bool:
    """Return whether the user has asked to skip the check with this name."""
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in task["waived"])


def output_of(command: List[str], seconds: int = 300) -> str:
    """Run a program, and return all that it prints. If it fails, so does the running check."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds, check=False)
    output = result.stdout.decode(errors="replace").strip()
    require(result.returncode == 0, f"{os.path.basename(command[0])} failed: {' '.join(output.split())[-600:]}")
    return output


def outcome(check: Callable[[], Any]) -> Outcome:
    """Run a check in this process, and return its outcome."""
    try:
        found = check() or ""
        return {"status": "passed", "answer" if isinstance(found, dict) else "detail": found}
    except NotCheckedError as reason:
        return {"status": "skipped", "detail": str(reason)}
    except CheckError as error:
        return {"status": "failed", "detail": str(error), "fault": error.fault, "frames": error.frames}
    except Exception as error:
        return {"status": "failed", "detail": described(error), "frames": frames_of(error)}


def described(error: BaseException) -> str:
    """Return an error's type and message on one line, with the middle of a long one left out."""
    text = " ".join("".join(traceback.format_exception_only(type(error), error)).split())
    return text if len(text) < 700 else text[:300] + " ... " + text[-400:]


def frames_of(error: BaseException) -> List[str]:
    """Return the installed top-level modules through which an error and its cause have passed, the innermost first."""
    cause = error.__cause__ or error.__context__
    frames = [frame for each in (error, cause) if each for frame, __ in traceback.walk_tb(each.__traceback__)]
    installed = (frame for frame in reversed(frames) if "-packages/" in frame.f_code.co_filename)
    return list(dict.fromkeys(frame.f_globals.get("__name__", "").partition(".")[0] for frame in installed))


def run_in_child(check: Callable[[], Any], seconds: int) -> Outcome:
    """Run a check that may crash, hang or exit in a fork, and return its outcome. What it has started ends with it."""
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
        reported = dict(json.load(stream))
        IMPORTS.in_child = set(reported.pop("modules")) if "modules" in reported else None
        return reported
    return {"status": "failed", "detail": "it ends the process"}


def set_variables(suite: str, task: Task) -> None:
    """Keep what the checks write in the current directory, and hide the GPUs from a suite that must not use them."""
    # The driver keeps compiled PTX under HOME, which spares the user's first job. Keras must write nothing there.
    try:
        os.environ["HOME"] = pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        os.environ["HOME"] = os.getcwd()
    os.environ["KERAS_HOME"] = os.getcwd()
    os.environ["TMPDIR"] = os.getcwd()
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # For the processes that the checks start.
    if suite in task["suites_without_gpus"]:
        os.environ.update(CUDA_VISIBLE_DEVICES="-1", HIP_VISIBLE_DEVICES="-1")


def main(suite: str) -> None:
    """Run each check of a suite that is neither waived nor carried over."""
    with open("task.json") as stream:
        task = json.load(stream)
    set_variables(suite, task)
    records_modules = suite in task["suites_that_carry_over"] and "carried" in task
    sys.meta_path.insert(0, IMPORTS)
    with open(suite + ".jsonl", "w", buffering=1) as journal:
        for name, check in importlib.import_module("check_" + suite).checks(task):
            journal.write(json.dumps({"name": name, "status": "running"}) + "\n")
            IMPORTS.in_child = set() if records_modules else None
            if is_waived(name, task):
                result = {"status": "skipped", "detail": task["waiver"]}
            elif name in task.get("carried", ()):
                result = {"status": "carried"}
            else:
                result = {**outcome(check), **IMPORTS.as_result()}
            journal.write(json.dumps({"name": name, **result}) + "\n")


if __name__ == "__main__":
    importlib.import_module("runner").main(sys.argv[1])  # The suites must see the same exception classes.
    os._exit(0)  # TensorFlow's own shutdown takes a second, and proves nothing.
