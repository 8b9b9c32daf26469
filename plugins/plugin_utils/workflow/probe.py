"""The first stage: what a host is, and what is live on it."""

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ...module_utils.common.suites import is_of_the_project
from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, text
from ...module_utils.ops.status import LiveGeneration, Probe, QuickRollback, Status
from ...module_utils.ops.survey import Survey
from ...module_utils.store.entries import content_id, entries_of, generation_id
from ...module_utils.store.root import SYSTEM_ROOT
from ..config.hardware import Hardware, parse_hardware
from ..config.request import Request
from ..lockfile.bundle import environments_in
from . import goals
from .host_result import HostResult, Machine
from .lock_choice import lock_directory
from .plan import fit_warnings
from .programs import generation_programs
from .results import Assembled, Live, Locked, Named, Observed, Prepared, Verified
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
    stages = session.goal == goals.INSTALL and not settings.switch
    operation = operation or Probe(environment_names(session), renews=session.goal.installs, stages=stages)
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
    elif session.goal.installs and not session.dry and status.hardware and status.hardware["arch"] != hardware.arch:
        host = host.stopped(_other_cpu(hardware.arch, status.hardware["arch"]))
    return host, status


def _other_cpu(declared: str, found: str) -> Problem:
    """Return the problem of an install whose programs could not run on this host."""
    fix = text("Install on such a machine. Here you can run ", Command("lock"), " or ", Command("bundle"), " for it.")
    return Problem("unsupported-system", f"The declared machine is {declared}, and this host is {found}.", fix)


def runs_linux(hardware: Hardware) -> bool:
    """Return whether a machine runs Linux, on its own or under Windows."""
    return hardware.system in ("linux", "wsl2")


def observed(status: Status, name: str) -> Observed | None:
    """Return what the probe has found of an environment, or None if the host was not asked about it."""
    if name not in status.live and name not in status.history:
        return None
    found = Observed(None, name, older=tuple(status.older.get(name, ())))
    live = status.live.get(name)
    if live:
        stack = live.lock.stack if live.lock else None
        found = replace(found, generation=live.generation, live=stack, lock=live.lock)
        found = replace(found, checked=live.checked, shadows=tuple(live.shadows))
    elif name in status.live_elsewhere:
        found = replace(found, live_in=status.other_root)
    staged = status.staged.get(name)
    if staged and staged.lock and staged != live:
        found = replace(found, staged=staged.generation, staged_stack=staged.lock.stack)
    for past in status.history.get(name, ()):
        if past.live:
            found = replace(found, generation=past.generation, live=past.lock.stack)
    return found


def environment_names(session: Session) -> tuple[str, ...]:
    """Return the environments that a run works on. A user who has asked for nothing gets those of the bundle."""
    settings = session.settings
    bundle = session.sources.bundle
    asks_for_nothing = not settings.only and settings.envs == {"default": {}}
    return tuple(environments_in(bundle) if bundle and asks_for_nothing else settings.envs)


def compare_with_live(session: Session, status: Status, machine: Machine, env: Locked) -> Prepared:
    """Return the furthest stage that the live generation, or else the staged one, has reached for this lock.

    That is `Live` where nothing is left to do, `Assembled` where it must be verified again, and else `Locked`.
    """
    digest = read_user_files(session, env.name).digest  # A wrong path is found before anything is fetched.
    live = status.live.get(env.name)
    env = replace(env, previous=live.lock if live else None)
    if live and live.drift:
        changes = (*env.changes, f"{described_drift(live)} This run repairs it.")
        return replace(env, changes=changes, replaces_live=live.is_damaged)
    staged = status.staged.get(env.name)
    if staged and staged != live and _is_made_from(staged, env.lock) and not staged.drift:
        return with_settled_checks(session, machine, Assembled(env, staged.generation), staged)
    if not (live and _is_made_from(live, env.lock)):
        return replace(env, intact=tuple(entry.name for entry in entries_of(live.lock))) if live and live.lock else env
    if machine.shared and not live.is_assigned and not session.goal.accepts_unassigned:  # It may be another class's.
        return env
    assembled = Assembled(env, live.generation)
    verification = not_none(not_none(live.record)["verified"])
    checks = tuple(Check.from_data(check) for check in verification["checks"])
    if session.goal.installs and not session.dry and any(check.status == "failed" for check in checks):
        return assembled  # The user may have mended what did not import.
    if not live.published:
        return assembled
    if verification["on"] != verified_on(env.lock, machine.hardware, session.settings.skip_checks, digest):
        return with_settled_checks(session, machine, assembled, live)
    verified = Verified(assembled, checks, now=False, warnings=check_warnings(checks, env.lock, session.catalog))
    return Live(verified, path=machine.path_of(env.name))


def with_settled_checks(session: Session, machine: Machine, env: Assembled, state: LiveGeneration) -> Assembled:
    """Let the results of a generation's own checks stand if its host is as it was. Those of the user's run again."""
    verification = not_none(not_none(state.record)["verified"])
    earlier = verification["on"].copy()
    earlier.pop("project", "")
    if earlier != verified_on(env.lock, machine.hardware, session.settings.skip_checks):
        return env
    checks = list(map(Check.from_data, verification["checks"]))
    if any(check.not_checked for check in checks):  # Whether that matters may depend on the user's code.
        return env
    return replace(env, settled=tuple(check for check in checks if not is_of_the_project(check.name)))


def _is_made_from(state: LiveGeneration, lock: Lock) -> bool:
    return state.record is not None and state.record["id"] == generation_id(lock, generation_programs())


def live_generation(session: Session, status: Status, machine: Machine, env: Named) -> Assembled:
    """Return the live generation with its own lock, whatever the settings ask for."""
    live = status.live.get(env.name)
    if live is None:
        raise not_installed(status, env.name)
    repair = Command("install", {"check_hashes": True} if session.settings.check_hashes else {})
    damage = Problem("files-damaged", described_drift(live), text("Run ", repair, " to repair it."))
    lock = live.lock
    if lock is None:
        raise TfrigError.of(damage)
    request = Request(tensorflow=lock.stack.tensorflow, accelerator=lock.stack.accelerator)
    warnings = fit_warnings(lock, request, machine.hardware, session.catalog)
    if is_superseded(session, machine, env.name, lock):
        message = f"Generation {live.generation} was made from another lock than those in {session.settings.lock_dir}."
        warnings += (Problem("lock-differs", message, text("The next ", Command("install"), " replaces it.")),)
    return Assembled(Locked.after(env, lock), live.generation, damage if live.drift else None, warnings=warnings)


def is_superseded(session: Session, machine: Machine, name: str, lock: Lock) -> bool:
    """Return whether the directory of the locks has some for this environment and host, and a generation's is none."""
    locks = lock_directory(session, machine, name, lock.stack.accelerator, lock.request).readable()
    return bool(locks) and content_id(lock.portable) not in (content_id(each.selected(lock.sections)) for each in locks)


def shadow_problem(shadows: Sequence[str]) -> Problem:
    """Return the problem of a project's venv whose own packages hide locked ones."""
    message = f"The project's venv has its own {first_few(shadows, 10)}, which runs in place of what is locked."
    fix = text("Run ", Command("install"), " to set it aside. To keep that version, ", ADD_IT, ".")
    return Problem("lock-shadowed", message, fix)


def not_installed(status: Status, name: str) -> TfrigError:
    """Return the error for an environment that the host does not have."""
    message = f"{status.root} has no environment {status.names.get(name, name)}."
    if name in status.live_elsewhere:
        return TfrigError("not-installed", message, elsewhere(status.other_root))
    if name in status.staged:
        return TfrigError("not-installed", f"{name} is staged, and not live.", text("Run ", Command("switch"), "."))
    fix = text("Run ", Command("install"), " to install it")
    if set(status.installed) - {name}:
        installed = ", ".join(status.installed)
        fix = text(fix, ", or name one of these ", PerAdapter("in ", "with "), Setting("only"), f": {installed}")
    return TfrigError("not-installed", message, text(fix, "."))


def several_environments(names: Sequence[str]) -> Problem:
    """Return the problem of a command that works on one environment, where the settings have several."""
    message = f"This host has several environments: {', '.join(names)}."
    return Problem("bad-value", message, text("Name one: ", Set("only", names[0]), "."))


def elsewhere(root: str) -> Text:
    """Return the sentence for an environment that is live in the other default ROOT."""
    become = "with" if root == SYSTEM_ROOT else "without"
    how = PerAdapter(f"run {become} -b", f"run {become} sudo")
    return text(f"It is live in {root}. To work on that one, ", how, ", or ", Set("root", root), ".")


def described_drift(live: LiveGeneration) -> str:
    """Return a sentence that names the first few files of a generation which differ from their manifests."""
    return f"Generation {live.generation} differs from its lock: {first_few(live.drift, 5, live.drift_count)}."
