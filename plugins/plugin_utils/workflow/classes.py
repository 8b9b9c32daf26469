"""Keeps a project's locks for other machines in step with its settings. Each class is declared from its own name."""

from dataclasses import replace
from pathlib import Path

from ..config.hardware import hardware_of_class
from ..lockfile.directory import classes_in
from .pipeline import lock_all
from .results import HostResult, Stage
from .session import Session


def lock_other_classes(session: Session, env: Stage) -> list[HostResult]:
    """`env` has this machine's lock. Each result is named for its class."""
    settings, own, found = session.settings, Path(env.locked.path or "").name, []
    for name in classes_in(settings.lock_dir, env.name):
        if not own.startswith(f"{env.name}.{name}."):
            alone = {env.name: settings.envs[env.name]}
            declared = replace(settings, envs=alone, probe=False, hardware=hardware_of_class(name), bundle=None)
            found.append(lock_all(replace(session, host=name, goal="lock", settings=declared)))
    return found
