"""Shows a lock's packages as trees, for `tfrig tree` and `tfrig why`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import Command, text
from ..config import values
from ..lockfile.directory import class_of, locks_of
from ..lockfile.graph import Branch, Graph
from ..lockfile.text import read_lock
from ..resolver.host_constraints import lock_class
from ..workflow import goals
from ..workflow.probe import probe_host
from .job import Job


def show_tree(job: Job) -> None:
    """Print the tree of each environment, or what needs the package that the user has named."""
    options = job.options
    trees = {}
    known: list[str] = []
    for name in job.settings.envs:
        path = _lock_of(job, name)
        lock = read_lock(path)
        if not lock.dependencies:
            fix = text("Run ", Command("lock", {"relock": True}), ", which keeps its versions.")
            raise TfrigError(
                "lock-stale", f"{path} is of an older tfrig, and does not say which package needs which.", fix
            )
        graph = Graph(lock)
        known += graph.names
        trees[name] = (path, graph.why(options.package) if options.package else graph.tree(options.depth))
    if not any(branches for __, branches in trees.values()):
        fix = f"{values.suggestion(options.package.lower(), known)}`tfrig tree` shows what it has."
        raise TfrigError("bad-value", f"The lock has no package {truncate(options.package)}.", fix)
    for name, (path, branches) in trees.items():
        job.console.result(f"{name}: {path.name}", "cyan")
        for branch in branches:
            job.console.result("\n".join(_lines(branch)))
    envs = {name: {"lock": str(path), "tree": list(map(asdict, branches))} for name, (path, branches) in trees.items()}
    job.console.report({"envs": envs})


def _lock_of(job: Job, name: str) -> Path:
    """Return the environment's lock for this machine if it has several, and else its first."""
    paths = locks_of(job.settings.lock_dir, name)
    if not paths:
        message = f"{job.settings.lock_dir} has no lock of {name}."
        raise TfrigError("lock-missing", message, text("Run ", Command("lock"), " first."))
    machine = probe_host(job.session(goals.PLAN))[0].machine if len(paths) > 1 else None
    if machine:
        classes = {lock_class(accelerator, machine.hardware, False) for accelerator in ("cuda", "rocm", "cpu")}
        return next((path for path in paths if class_of(path, name) in classes), paths[0])
    return paths[0]


def _lines(branch: Branch) -> Iterator[str]:
    """Yield the lines of a package and of all that stands below it."""
    remarks = [*(["conda"] if branch.is_conda else []), *branch.reasons, *(["see above"] if branch.is_repeated else [])]
    yield f"{branch.name} {branch.version}" + (f" ({', '.join(remarks)})" if remarks else "")
    for other in branch.branches:
        is_last = other is branch.branches[-1]
        first, *rest = _lines(other)
        yield ("└── " if is_last else "├── ") + first
        yield from (("    " if is_last else "│   ") + line for line in rest)
