"""The first stage: what a host is, and what is live on it."""

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.ops.status import LiveGeneration, Probe, QuickRollback, Status
from ...module_utils.ops.survey import Survey
from ...module_utils.store.entries import content_id, generation_id
from ..config.hardware import parse_hardware
from ..config.request import Request
from ..lockfile.bundle import environments_in
from .lock import lock_directory
from .plan import fit_warnings
from .programs import generation_programs
from .results import Assembled, HostResult, Live, Locked, Machine, Named, Observed, Stage, Verified
from .session import Session
from .verify import check_warnings, verified_on


def probe_host(session: Session, operation: Probe | QuickRollback | Survey | None = None) -> tuple[HostResult, Status]:
    settings = session.settings
    operation = operation or Probe(environment_names(session), renews=session.goal == "install")
    envs = tuple(Named(None, name) for name in operation.environments)
    host, status = HostResult(session.host, session.goal, session.dry, envs=envs), Status()
    try:
        status = session.remote.call(operation) if session.contacts_host else status
        hardware = parse_hardware(status.hardware, settings.hardware, session.catalog)
    except TfrigError as error:
        return host.stopped(error.problem), status
    shared = status.shared if settings.shared_root is None else settings.shared_root
    machine, problem = Machine(hardware, hardware, status.root, shared, status.names), status.problem
    host = replace(host, machine=machine, envs=tuple(observed(status, env.name) or env for env in envs))
    if hardware.system not in ("linux", "wsl2"):  # A plan has a better refusal of its own.
        problem = Problem("unsupported-system", "This host does not run Linux.", "tfrig has installed nothing here.")
        return host.stopped(problem) if session.goal in ("rollback", "gc", "uninstall") else host, status
    return host.stopped(problem) if problem and session.goal != "doctor" else host, status


def observed(status: Status, name: str) -> Observed | None:
    """None where the host has not been asked."""
    if live := status.live.get(name):
        return Observed(
            None, name, live.generation, live.lock.stack if live.lock else None, live.checked, tuple(live.shadows)
        )
    for past in (each for each in status.history.get(name, ()) if each.live):
        return Observed(None, name, past.generation, past.lock.stack)
    return Observed(None, name) if name in status.live or name in status.history else None


def environment_names(session: Session) -> tuple[str, ...]:
    """A user who has asked for nothing gets those of the bundle."""
    settings, bundle = session.settings, session.sources.bundle
    is_plain = not settings.only and settings.envs == {"default": {}}
    return tuple(environments_in(bundle) if bundle and is_plain else settings.envs)


def compare_with_live(session: Session, status: Status, machine: Machine, env: Locked) -> Stage:
    live = status.live.get(env.name)
    env = replace(env, previous=live.lock if live else None)
    if live and live.drift:
        changes = (*env.changes, f"{_described_drift(live)} This run repairs it.")
        return replace(env, changes=changes, replaces_live=live.is_damaged)
    if not (live and live.record and live.record["id"] == generation_id(env.lock, generation_programs())):
        return env
    if machine.shared and not live.is_assigned and session.goal != "status":  # It may be another class's.
        return env
    assembled, verified = Assembled(env, live.generation), not_none(live.record["verified"])
    checks = tuple(Check(**check) for check in verified["checks"])
    if session.goal == "install" and not session.dry and any(check.status == "failed" for check in checks):
        return assembled  # The user may have mended what did not import.
    if verified["on"] == verified_on(env.lock, machine.hardware, session.settings.skip_checks) and live.published:
        return Live(Verified(assembled, checks, now=False, warnings=check_warnings(checks)))
    return assembled


def live_generation(session: Session, status: Status, machine: Machine, env: Named) -> Stage:
    if (live := status.live.get(env.name)) is None:
        raise not_installed(status, env.name)
    how = " with tfrig_check_hashes: true" if session.settings.check_hashes else ""
    damage = Problem("files-damaged", _described_drift(live), f"Run gpu_box.yml{how} to repair it.")
    if (lock := live.lock) is None:
        raise TfrigError.of(damage)
    locked = Locked.after(env, lock)
    request = Request(lock.stack.tensorflow, lock.stack.accelerator)
    warnings = fit_warnings(lock, request, machine.hardware, session.catalog)
    locks = lock_directory(session, machine, env.name, lock.stack.accelerator, lock.request).readable()
    if locks and content_id(lock.portable) not in map(content_id, locks):
        message = f"Generation {live.generation} was made from another lock than those in {session.settings.lock_dir}."
        warnings += (Problem("lock-differs", message, "The next gpu_box.yml replaces it."),)
    return Assembled(locked, live.generation, damage if live.drift else None, warnings=warnings)


def shadow_problem(shadows: Sequence[str]) -> Problem:
    message = f"The project's venv has its own {first_few(shadows, 10)}, which runs in place of what is locked."
    fix = "Run gpu_box.yml to set it aside. To keep that version, add it to tfrig_packages."
    return Problem("lock-shadowed", message, fix)


def not_installed(status: Status, name: str) -> TfrigError:
    others = f", or name one of these in tfrig_only: {', '.join(status.installed)}"
    fix = f"Run gpu_box.yml to install it{others if set(status.installed) - {name} else ''}."
    return TfrigError("not-installed", f"{status.root} has no environment {status.names.get(name, name)}.", fix)


def _described_drift(live: LiveGeneration) -> str:
    return f"Generation {live.generation} differs from its lock: {first_few(live.drift, 5, live.drift_count)}."
