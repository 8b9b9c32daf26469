"""Keeps a project's locks for other machines in step with its settings. Each class is declared from its own name."""

from dataclasses import replace

from ..config.hardware import hardware_of_class
from ..lockfile.directory import classes_in
from . import goals
from .host_result import HostResult
from .pipeline import lock_all
from .probe import runs_linux
from .results import Locked
from .session import Session


def lock_for_linux(session: Session) -> HostResult[Locked]:
    """Lock for this machine or, if it does not run Linux, for the first class of each environment's locks."""
    settings = session.settings
    host = lock_all(session)
    classes = {name: classes_in(settings.lock_dir, name) for name in settings.envs}
    if not host.machine or runs_linux(host.machine.hardware) or not all(classes.values()):
        return host
    results = [_lock_for_class(session, name, names[0]) for name, names in classes.items()]
    stopped = next((result for result in results if result.stop), results[0])
    return replace(stopped, name=host.name, envs=tuple(env for result in results for env in result.envs))


def lock_other_classes(session: Session, env: Locked) -> list[HostResult[Locked]]:
    """Lock an environment for each other class that has a lock of it. Each result is named for its class."""
    names = classes_in(session.settings.lock_dir, env.name)
    others = [name for name in names if not env.file.name.startswith(f"{env.name}.{name}.")]
    return [_lock_for_class(replace(session, repairs=env.lock.repairs), env.name, name) for name in others]


def _lock_for_class(session: Session, environment: str, hardware_class: str) -> HostResult[Locked]:
    settings = session.settings
    envs = {environment: settings.envs[environment]}
    declared = replace(settings, envs=envs, probe=False, hardware=hardware_of_class(hardware_class), bundle=None)
    return lock_all(replace(session, host=hardware_class, goal=goals.LOCK, settings=declared))
