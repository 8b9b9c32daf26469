"""The first stage: what a host is, and what is live on it."""

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.suites import is_of_the_project
from ...module_utils.common.text import Command, PerAdapter, Set, Setting, text
from ...module_utils.ops.status import LiveGeneration, Probe, QuickRollback, Status
from ...module_utils.ops.survey import Survey
from ...module_utils.store.entries import content_id, generation_id
from ..config.hardware import Hardware, parse_hardware
from ..config.request import Request
from ..lockfile.bundle import environments_in
from .lock_choice import lock_directory
from .plan import fit_warnings
from .programs import generation_programs
from .results import Assembled, HostResult, Live, Locked, Machine, Named, Observed, Prepared, Verified
from .session import Session
from .user_files import read_user_files
from .verify import check_warnings, verified_on

#: What to do about a package that a project's venv has in place of the locked one.
ADD_IT = PerAdapter(text("add it to ", Setting("packages")), text("add it with ", Command("add")))


def probe_host(
    session: Session, operation: Probe | QuickRollback | Survey | None = None
) -> tuple[HostResult[Named], Status]:
    """Begin a host's run with one round trip. Return its first result, and the operation's reply."""
    settings = session.settings
    operation = operation or Probe(environment_names(session), renews=session.goal.installs)
    envs = tuple(Named(None, name) for name in operation.environments)
    host: HostResult[Named] = HostResult(session.host, session.goal, session.dry, envs=envs)
    status = Status()
    try:
        if session.contacts_host:
            status = session.remote.call(operation)
        hardware = parse_hardware(status.hardware, settings.hardware, session.catalog)
    except TfrigError as error:
        return host.stopped(error.problem), status
    shared = status.shared if settings.shared_root is None else settings.shared_root
    machine = Machine(hardware=hardware, target=hardware, root=status.root, shared=shared, names=status.names)
    host = replace(host, machine=machine, envs=tuple(observed(status, env.name) or env for env in envs))
    if not runs_linux(hardware):
        if session.goal.needs_linux:  # For the other goals, a plan has a better refusal of its own.
            fix = "tfrig has installed nothing here."
            host = host.stopped(Problem("unsupported-system", "This host does not run Linux.", fix))
    elif status.problem and not session.goal.tolerates_unfit_root:
        host = host.stopped(status.problem)
    return host, status


def runs_linux(hardware: Hardware) -> bool:
    """Return whether a machine runs Linux, on its own or under Windows."""
    return hardware.system in ("linux", "wsl2")


def observed(status: Status, name: str) -> Observed | None:
    """Return what the probe has found of an environment, or None if the host was not asked about it."""
    if live := status.live.get(name):
        stack = live.lock.stack if live.lock else None
        return Observed(
            None, name, generation=live.generation, live=stack, checked=live.checked, shadows=tuple(live.shadows)
        )
    for past in status.history.get(name, ()):
        if past.live:
            return Observed(None, name, generation=past.generation, live=past.lock.stack)
    return Observed(None, name) if name in status.live or name in status.history else None


def environment_names(session: Session) -> tuple[str, ...]:
    """Return the environments that a run works on. A user who has asked for nothing gets those of the bundle."""
    settings = session.settings
    bundle = session.sources.bundle
    asks_for_nothing = not settings.only and settings.envs == {"default": {}}
    return tuple(environments_in(bundle) if bundle and asks_for_nothing else settings.envs)


def compare_with_live(session: Session, status: Status, machine: Machine, env: Locked) -> Prepared:
    """Return the furthest stage that the live generation has reached for this lock.

    That is `Live` where nothing is left to do, `Assembled` where it must be verified again, and else `Locked`.
    """
    digest = read_user_files(session, env.name).digest  # A wrong path is found before anything is fetched.
    live = status.live.get(env.name)
    env = replace(env, previous=live.lock if live else None)
    if live and live.drift:
        changes = (*env.changes, f"{_described_drift(live)} This run repairs it.")
        return replace(env, changes=changes, replaces_live=live.is_damaged)
    if not (live and live.record and live.record["id"] == generation_id(env.lock, generation_programs())):
        return env
    if machine.shared and not live.is_assigned and not session.goal.accepts_unassigned:  # It may be another class's.
        return env
    assembled = Assembled(env, live.generation)
    verification = not_none(live.record["verified"])
    checks = tuple(Check.from_data(check) for check in verification["checks"])
    if session.goal.installs and not session.dry and any(check.status == "failed" for check in checks):
        return assembled  # The user may have mended what did not import.
    conditions = verified_on(env.lock, machine.hardware, session.settings.skip_checks)
    earlier = verification["on"].copy()
    project = earlier.pop("project", "")
    if earlier != conditions or not live.published:
        return assembled
    if project != digest and any(check.not_checked for check in checks):  # That may depend on the code.
        return assembled
    if project != digest:
        return replace(assembled, settled=tuple(check for check in checks if not is_of_the_project(check.name)))
    verified = Verified(assembled, checks, now=False, warnings=check_warnings(checks, env.lock, session.catalog))
    return Live(verified, path=machine.path_of(env.name))


def live_generation(session: Session, status: Status, machine: Machine, env: Named) -> Assembled:
    """Return the live generation with its own lock, whatever the settings ask for."""
    live = status.live.get(env.name)
    if live is None:
        raise not_installed(status, env.name)
    repair = Command("install", {"check_hashes": True} if session.settings.check_hashes else {})
    damage = Problem("files-damaged", _described_drift(live), text("Run ", repair, " to repair it."))
    lock = live.lock
    if lock is None:
        raise TfrigError.of(damage)
    request = Request(tensorflow=lock.stack.tensorflow, accelerator=lock.stack.accelerator)
    warnings = fit_warnings(lock, request, machine.hardware, session.catalog)
    locks = lock_directory(session, machine, env.name, lock.stack.accelerator, lock.request).readable()
    if locks and content_id(lock.portable) not in (content_id(each.selected(lock.sections)) for each in locks):
        message = f"Generation {live.generation} was made from another lock than those in {session.settings.lock_dir}."
        warnings += (Problem("lock-differs", message, text("The next ", Command("install"), " replaces it.")),)
    return Assembled(Locked.after(env, lock), live.generation, damage if live.drift else None, warnings=warnings)


def shadow_problem(shadows: Sequence[str]) -> Problem:
    """Return the problem of a project's venv whose own packages hide locked ones."""
    message = f"The project's venv has its own {first_few(shadows, 10)}, which runs in place of what is locked."
    fix = text("Run ", Command("install"), " to set it aside. To keep that version, ", ADD_IT, ".")
    return Problem("lock-shadowed", message, fix)


def not_installed(status: Status, name: str) -> TfrigError:
    """Return the error for an environment that the host does not have."""
    fix = text("Run ", Command("install"), " to install it")
    if set(status.installed) - {name}:
        installed = ", ".join(status.installed)
        fix = text(fix, ", or name one of these ", PerAdapter("in ", "with "), Setting("only"), f": {installed}")
    message = f"{status.root} has no environment {status.names.get(name, name)}."
    return TfrigError("not-installed", message, text(fix, "."))


def several_environments(names: Sequence[str]) -> Problem:
    """Return the problem of a command that works on one environment, where the settings have several."""
    message = f"This host has several environments: {', '.join(names)}."
    return Problem("bad-value", message, text("Name one: ", Set("only", names[0]), "."))


def _described_drift(live: LiveGeneration) -> str:
    return f"Generation {live.generation} differs from its lock: {first_few(live.drift, 5, live.drift_count)}."
