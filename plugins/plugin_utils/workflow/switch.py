"""Makes staged generations live. Each is confirmed first, and in a fleet none goes live unless all are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of, read_text
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, Text, text
from ...module_utils.ops.status import LiveGeneration, Status
from ..explain import render
from ..resolver.host_constraints import unmet_need
from . import project
from .host_result import HostResult, Machine
from .install import switch
from .lock_choice import IN_THE_INVENTORY
from .probe import described_drift, elsewhere, is_superseded, probe_host, with_settled_checks
from .results import Assembled, Failed, Live, Locked, Named, Staged, Verified
from .session import Session
from .verify import verify

NAMES_SHOWN = 5
STAGE = Command("install", {"switch": False})


def confirm_staged(session: Session) -> HostResult[Staged]:
    """Find each staged generation, compare it with its manifests, and run the user's own checks in it again.

    What is switched follows from the host alone, and not from today's settings. Nothing is locked or assembled.
    """
    host, status = probe_host(session)
    if status.staged and not session.has_inventory:  # A user may stage one of a project's environments.
        host = replace(host, envs=tuple(env for env in host.envs if env.name in status.staged))
    return host.advance(session, partial(_find_staged, status), "refused").advance(session, _confirm)


def switch_staged(session: Session, host: HostResult[Staged]) -> HostResult[Staged | Live]:
    """Make the confirmed generations live, unless any environment of the host has none."""
    if host.problems or session.dry:
        return host

    def step(session: Session, _machine: Machine, env: Staged) -> Live:
        return switch(session, env.before, is_staged=True)

    return host.advance(session, step).advance(session, project.follow_staged)


def leave_for_the_fleet(session: Session, host: HostResult[Staged]) -> None:
    """Record a host's result for the play that switches, if all of its environments are ready."""
    _result_file(session, session.host).unlink(missing_ok=True)
    if not host.problems:
        _result_file(session, session.host).write_text(dumps(host))


def resume_with_the_fleet(session: Session, hosts: Sequence[str]) -> HostResult[Staged]:
    """Return this host as it was confirmed. Stop it unless each of `hosts` has been confirmed too."""
    own = read_text(_result_file(session, session.host))
    host: HostResult[Staged] = loads(own) if own else HostResult(session.host, session.goal)
    lacking = [name for name in dict.fromkeys([session.host, *hosts]) if not _result_file(session, name).exists()]
    if not lacking:
        return host
    message = (
        f"Nothing was switched, since these have no verified staged generation: {first_few(lacking, NAMES_SHOWN)}."
    )
    fix = "Mend what their own messages name, or leave them out with --limit, and run again."
    return host.stopped(Problem("fleet-not-staged", message, fix))


def _result_file(session: Session, host: str) -> Path:
    return session.run_dir / f"{digest_of(host)}.confirmed"


def _find_staged(status: Status, session: Session, machine: Machine, env: Named) -> Assembled:
    """Return an environment's staged generation, or refuse one that is not fit to go live."""
    staged = status.staged.get(env.name)
    if staged is None or staged.lock is None:
        fix = elsewhere(status.other_root) if env.name in status.live_elsewhere else text("Run ", STAGE, " first.")
        raise TfrigError("not-staged", f"{env.name} has no staged generation.", fix)
    lock = staged.lock
    live = status.live.get(env.name)
    warnings = _unless_lasting(session, env.name, lock)
    if warnings and staged == live:  # It is left from an earlier upgrade.
        raise TfrigError("not-staged", f"{env.name} has no staged generation.", text("Run ", STAGE, " first."))
    if reason := _obstacle(session, machine, env.name, staged, lock):
        raise TfrigError("not-staged", reason, text("Run ", STAGE, " again."))
    locked = Locked.after(env, lock, previous=live.lock if live else None, warnings=warnings)
    return with_settled_checks(session, machine, Assembled(locked, staged.generation), staged)


def _obstacle(session: Session, machine: Machine, name: str, staged: LiveGeneration, lock: Lock) -> Text:
    """Return why a staged generation must not go live, or an empty text."""
    if staged.drift:
        return described_drift(staged)
    if is_superseded(session, machine, name, lock):
        return f"Generation {staged.generation} was staged from another lock than those in {session.settings.lock_dir}."
    if cause := unmet_need(lock.stack, lock.needs, machine.hardware):
        return text(f"Generation {staged.generation} no longer fits. ", render.message(cause, session.catalog))
    return ""


def _unless_lasting(session: Session, name: str, lock: Lock) -> tuple[Problem, ...]:
    """Return a warning if the settings ask for something else than what is staged."""
    asked = session.request(name).to_data()
    if lock.is_for(asked):
        return ()
    message = text("The settings ask for something else, so the next ", Command("install"), " would undo this.")
    fix = text("To make it last, ", render.settings_to_change(asked, lock.request), IN_THE_INVENTORY, ".")
    return (Problem("switch-not-lasting", message, fix),)


def _confirm(session: Session, machine: Machine, env: Assembled) -> Staged | Failed:
    verified = Verified(env, env.settled, now=False) if session.dry else verify(session, machine, env)
    return verified if isinstance(verified, Failed) else Staged(verified, machine.staged_path_of(env.name))
