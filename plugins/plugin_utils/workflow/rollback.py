"""Goes back to an earlier generation, and says what it takes to stay there."""

from dataclasses import replace

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, PerAdapter, Setting, Text, join, text
from ...module_utils.ops.generation import Rollback
from ...module_utils.ops.status import PastGeneration, Probe, QuickRollback, Status
from ..catalog.loader import shipped_catalog
from ..config.hardware import Hardware, parse_hardware
from ..config.request import parse_request
from ..explain import render
from ..lockfile.text import differences
from ..resolver.host_constraints import unmet_need
from . import project
from .host_result import HostResult, Machine
from .lock import find_lock_to_restore, restore_lock
from .lock_choice import IN_THE_INVENTORY
from .probe import not_installed, probe_host, several_environments
from .programs import generation_programs
from .results import AfterLock, EnvironmentStatus, Locked, Named, Stage
from .session import DRY_RUN, Session
from .verify import check_warnings, verified_on

DIFFERENCES_SHOWN = 12


class Listed(Stage):
    """An environment with the generations that the host has of it."""

    generations: list[PastGeneration]


class RolledBack(AfterLock):
    """An environment that is, or would be, at an earlier generation again."""

    generation: int
    #: The lock of the generation that was live.
    previous: Lock | None
    switched: bool
    dry: bool
    #: A sentence on how the two generations differ. It is empty if they have the same versions.
    differences: Text = ""

    @property
    def has_switched(self) -> bool:
        return self.switched and not self.dry

    @property
    def status(self) -> EnvironmentStatus:
        return "planned" if self.dry else "ok"


def roll_back_all(session: Session) -> HostResult[RolledBack]:
    """Switch an environment to the generation that the settings name, or else to the parent of the live one."""
    settings = session.settings
    names = tuple(settings.envs)
    if len(names) > 1 and not settings.only and not session.dry:
        problem = several_environments(names)
        raise TfrigError.of(replace(problem, fix=text(problem.fix, " ", DRY_RUN, " lists the generations of all.")))
    parse_hardware(None, settings.hardware, session.catalog)  # A mistake there must come before any switch.
    at_once = not session.dry and settings.hardware.keys() <= {"gpus"}  # A declared driver or CPU may not fit.
    operation = QuickRollback(names, settings.generation) if at_once else Probe(names, history=True)
    host, status = probe_host(session, operation)

    def list_generations(_session: Session, _machine: Machine, env: Named) -> Listed:
        return Listed(env, status.history[env.name])

    def roll_back(session: Session, machine: Machine, env: Listed) -> RolledBack:
        return _roll_back(session, status, machine, env)

    return host.advance(session, list_generations).advance(session, roll_back, "refused")


def _roll_back(session: Session, status: Status, machine: Machine, env: Listed) -> RolledBack:
    if not env.generations:
        raise not_installed(status, env.name)
    live = next((past for past in env.generations if past.live), None)
    target = _target(session, env, live)
    number = target.generation
    if env.name not in status.rolled_back:  # Else the first round trip has switched already.
        _check_fit(session, target, machine.hardware)
        if not (session.dry or target.live):
            number = session.remote.call(Rollback(env.name, number, generation_programs()))
    changes = []
    if number != target.generation:
        changes.append(f"Generation {target.generation} was damaged, and this is a copy of it from the store.")
    if not session.dry:
        env = replace(env, generations=[replace(past, live=past.generation == number) for past in env.generations])
    locked = Locked.after(env, target.lock, warnings=_warnings(target, machine.hardware))
    make_it_last = project.restore if env.name in session.settings.venvs else _make_it_last
    return RolledBack(
        make_it_last(session, machine, locked, number),
        generation=number,
        previous=live.lock if live else None,
        switched=not target.live,
        dry=session.dry,
        differences=_differences(live.lock, target.lock) if live else "",
        changes=tuple(changes),
    )


def _target(session: Session, env: Listed, live: PastGeneration | None) -> PastGeneration:
    """Return the generation to go back to. Where none is live, the default is the newest."""
    asked = session.settings.generation
    default = live.record["parent"] if live else env.generations[-1].generation
    number = asked or default
    for past in env.generations:
        if past.generation == number:
            return past
    message = f"{env.name} has no generation {number}." if number else f"{env.name} is at its first generation."
    if number and not asked:
        message += " gc has removed it."
    others = ", ".join(str(past.generation) for past in env.generations if not past.live)
    if not others:
        raise TfrigError("no-generation", message, "There is no other to go back to.")
    choose = PerAdapter(text("Set ", Setting("generation"), " to"), text("Run ", Command("rollback"), " with"))
    raise TfrigError("no-generation", message, text(choose, f" one of: {others}."))


def _check_fit(session: Session, target: PastGeneration, hardware: Hardware) -> None:
    """Refuse a generation whose needs the host does not meet any more."""
    if cause := unmet_need(target.lock.stack, target.lock.needs, hardware):
        message = text(f"Generation {target.generation} does not fit. ", render.message(cause, session.catalog))
        raise TfrigError(render.code_of(cause), message, text("Choose another with ", Setting("generation"), "."))


def _differences(before: Lock, after: Lock) -> Text:
    found = differences(before, after)
    if not found:
        return ""
    more = PerAdapter(" (--diff shows all)", "") if len(found) > DIFFERENCES_SHOWN else ""
    return text(f"Differences: {first_few(found, DIFFERENCES_SHOWN)}", more, ".")


def _warnings(target: PastGeneration, hardware: Hardware) -> tuple[Problem, ...]:
    """Return the warnings that follow from a generation's recorded verification."""
    verification = not_none(target.record["verified"])
    warnings = check_warnings(tuple(map(Check.from_data, verification["checks"])), target.lock, shipped_catalog())
    waived = tuple(verification["on"].get("waived", ()))
    if verification["on"] != verified_on(target.lock, hardware, waived, verification["on"].get("project", "")):
        message = "The GPUs or the driver have changed since this generation was verified."
        warnings += (Problem("verified-elsewhere", message, text("Run ", Command("verify"), ".")),)
    return warnings


def _make_it_last(session: Session, machine: Machine, env: Locked, generation: int) -> Locked:
    """Restore the lock if the settings allow that, and warn of what else would make the next install undo this."""
    settings = session.settings
    lock = env.lock
    steps: list[Text] = []
    try:
        asked = parse_request(settings.envs[env.name], session.catalog).to_data()
    except TfrigError:
        asked = {}  # A mistake in the settings must not block a rollback.
    if not lock.is_for(asked):
        steps.append(text(render.settings_to_change(asked, lock.request), IN_THE_INVENTORY))
    if settings.restore_lock:
        env = restore_lock(session, machine, env)
    else:
        __, found = find_lock_to_restore(session, machine, env)
        if not (found.fresh and found.lock and found.lock.selected(lock.sections) == lock.portable):
            file = found.path if found.path.exists() else "the lock"
            again = Command("rollback", {"only": env.name, "generation": generation, "restore_lock": True})
            steps.append(text(f"restore {file} from version control, or run ", again))
    if not steps:
        return env
    message = text("The next ", Command("install"), " follows the settings and the lock, and would undo this.")
    warning = Problem("rollback-not-lasting", message, text("To make it last, ", join("; and ", steps), "."))
    return replace(env, warnings=(*env.warnings, warning))
