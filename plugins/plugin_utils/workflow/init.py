"""Drafts the settings of a new project for this host: from the project's files, or from another environment."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..config.hardware import Hardware, hardware_of_class, parse_hardware
from ..inference.draft import Draft
from ..inference.existing import draft_like
from ..inference.project import ProjectReader
from ..inference.trial import Trial
from .doctor import installed_in
from .driver import assume_best_driver
from .probe import probe_host, runs_linux
from .session import Session

#: A project is drafted for this class where the machine that will run it is not known.
ANY_MACHINE = "x86_64-avx2-nogpu"


def draft_project(session: Session, root: Path, paths: Sequence[Path], given: dict[str, Any]) -> Draft:
    """Read the project at `root`, or only these paths. `given` has the settings that the user has chosen."""
    if not (paths or root.exists()):  # The run will make that directory.
        return Draft()
    trial = _trial(session, root, given)
    with _reading(session, "the project"):
        return ProjectReader(trial, paths, session.settings.cache_dir).draft()


def draft_from(session: Session, root: Path, python: str, given: dict[str, Any]) -> Draft:
    """Take the versions of the environment that a Python belongs to."""
    trial = _trial(session, root, given)
    with _reading(session, python):
        draft = draft_like(installed_in(session, python, trial.hardware), trial)
    if any(root.glob("*.py")) or any(root.glob("*.ipynb")):
        draft.add("code", ".", "its imports are checked in each new environment")
    return draft


@contextlib.contextmanager
def _reading(session: Session, what: str) -> Iterator[None]:
    """Report the progress of a draft. At its end, wait for what its trials have asked in the background."""
    try:
        with session.sources.progress.reported(session.remote.say, f"reading {what}"):
            yield
    finally:
        session.sources.answers.wait()


def _trial(session: Session, root: Path, given: dict[str, Any]) -> Trial:
    sources = session.sources if session.goal.asks_registries and not session.sources.bundle else None
    return Trial(root, given, _hardware(session), session.catalog, sources)


def _hardware(session: Session) -> Hardware:
    host, __ = probe_host(session)
    host = host.then(partial(assume_best_driver, session))
    if host.machine and runs_linux(host.machine.hardware):
        return host.machine.target
    return parse_hardware(None, hardware_of_class(ANY_MACHINE), session.catalog)
