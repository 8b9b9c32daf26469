"""Goes back to an earlier generation, and says what it takes to stay there."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ...module_utils.ops.generation import Rollback
from ...module_utils.ops.status import PastGeneration, Probe, QuickRollback, Status
from ..config.hardware import parse_hardware
from ..config.request import parse_request
from ..explain import render
from ..explain.messages import MESSAGES
from ..lockfile.text import differences
from ..resolver.host_constraints import unmet_need
from . import project
from .lock import find_lock_to_restore, restore_lock
from .probe import not_installed, probe_host
from .programs import generation_programs
from .results import HostResult, Locked, Machine, Named, Stage
from .session import Session
from .verify import check_warnings, verified_on

DIFFERENCES_SHOWN = 12


class Listed(Stage):
    generations: list[PastGeneration]


class RolledBack(Stage):
    generation: int
    #: The lock of the generation that was live.
    previous: Lock | None
    switched: bool
    dry: bool

    @property
    def status(self) -> str:
        return "planned" if self.dry else "ok"


def roll_back_all(session: Session) -> HostResult:
    settings, names = session.settings, tuple(session.settings.envs)
    if len(names) > 1 and not settings.only and not session.dry:
        fix = f"Name one, as in -e tfrig_only={names[0]}. --check lists the generations of all."
        raise TfrigError("bad-value", f"This host has several environments: {', '.join(names)}.", fix)
    parse_hardware(None, settings.hardware, session.catalog)  # A mistake there must come before any switch.
    at_once = not session.dry and settings.hardware.keys() <= {"gpus"}  # A declared driver or CPU may not fit.
    host, status = probe_host(session, QuickRollback(names, settings.generation) if at_once else Probe(names, True))
    host = host.each(Named, lambda _machine, env: Listed(env, status.history[env.name]))
    return host.each(Listed, partial(_roll_back, session, status), "refused")


def _roll_back(session: Session, status: Status, machine: Machine, env: Listed) -> RolledBack:
    if not env.generations:
        raise not_installed(status, env.name)
    live = next((each for each in env.generations if each.live), None)
    target, is_done = _target(session, env, live), env.name in status.rolled_back
    lock, number, changes, warnings = target.lock, target.generation, [], list[Problem]()
    if not is_done and (cause := unmet_need(lock.stack, lock.needs, machine.hardware)):
        message = f"Generation {number} does not fit. {render.message(cause, session.catalog)}"
        raise TfrigError(MESSAGES[cause.kind][0], message, "Choose another with tfrig_generation.")
    if found := differences(live.lock, lock) if live else []:
        more = " (--diff shows all)" if found[DIFFERENCES_SHOWN:] else ""
        changes.append(f"Differences: {first_few(found, DIFFERENCES_SHOWN)}{more}.")
    if not (session.dry or target.live or is_done):
        number = session.remote.call(Rollback(env.name, number, generation_programs()))
    if number != target.generation:
        changes.append(f"Generation {target.generation} was damaged, and this is a copy of it from the store.")
    if not session.dry:
        env = replace(env, generations=[replace(x, live=x.generation == number) for x in env.generations])
    verified = not_none(target.record["verified"])
    warnings += check_warnings(tuple(Check(**check) for check in verified["checks"]))
    if verified["on"] != verified_on(lock, machine.hardware, tuple(verified["on"].get("waived", ()))):
        message = "The GPUs or the driver have changed since this generation was verified."
        warnings.append(Problem("verified-elsewhere", message, "Run verify.yml."))
    make_it_last = project.restore if env.name in session.settings.venvs else _make_it_last
    locked = make_it_last(session, machine, Locked.after(env, lock, warnings=tuple(warnings)), number)
    return RolledBack(locked, number, live.lock if live else None, not target.live, session.dry, changes=tuple(changes))


def _target(session: Session, env: Listed, live: PastGeneration | None) -> PastGeneration:
    asked = session.settings.generation
    number = asked or (live.record["parent"] if live else env.generations[-1].generation)
    if target := next((each for each in env.generations if each.generation == number), None):
        return target
    others = [str(each.generation) for each in env.generations if not each.live]
    fix = f"Set tfrig_generation to one of: {', '.join(others)}." if others else "There is no other to go back to."
    message = f"{env.name} has no generation {number}." if number else f"{env.name} is at its first generation."
    raise TfrigError("no-generation", message + (" gc has removed it." if number and not asked else ""), fix)


def _make_it_last(session: Session, machine: Machine, env: Locked, generation: int) -> Locked:
    settings, lock, steps = session.settings, env.lock, []
    try:
        asked = parse_request(settings.envs[env.name], session.catalog).to_data()
    except TfrigError:
        asked = {}  # A mistake in the settings must not block a rollback.
    if asked != lock.request:
        steps.append(f"{render.settings_to_change(asked, lock.request)} in the inventory")
    if settings.restore_lock:
        env = restore_lock(session, machine, env)
    elif not ((found := find_lock_to_restore(session, machine, env)[1]).fresh and found.lock == lock.portable):
        again = f"-e tfrig_only={env.name} -e tfrig_generation={generation} -e tfrig_restore_lock=true"
        file = found.path if found.path.exists() else "the lock"
        steps.append(f"restore {file} from version control, or run rollback.yml again with {again}")
    message = "The next gpu_box.yml follows the settings and the lock, and would undo this."
    warning = Problem("rollback-not-lasting", message, f"To make it last, {'; and '.join(steps)}.")
    return replace(env, warnings=(*env.warnings, warning)) if steps else env
