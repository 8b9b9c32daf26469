"""Keeps a project's locks for other machines in step with its settings. Each class is declared from its own name."""

from dataclasses import replace

from ..config.hardware import hardware_of_class
from ..lockfile.directory import classes_in
from . import goals
from .pipeline import lock_all
from .results import HostResult, Locked
from .session import Session


def lock_other_classes(session: Session, env: Locked) -> list[HostResult[Locked]]:
    """Lock an environment for each other class that has a lock of it. Each result is named for its class."""
    settings = session.settings
    results = []
    for name in classes_in(settings.lock_dir, env.name):
        if env.file.name.startswith(f"{env.name}.{name}."):
            continue
        envs = {env.name: settings.envs[env.name]}
        declared = replace(settings, envs=envs, probe=False, hardware=hardware_of_class(name), bundle=None)
        results.append(lock_all(replace(session, host=name, goal=goals.LOCK, settings=declared)))
    return results
