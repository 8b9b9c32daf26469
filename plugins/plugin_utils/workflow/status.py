"""What is live beside what is wanted. It changes nothing, asks no registry and starts no TensorFlow."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.errors import TfrigError
from ...module_utils.ops.status import Status
from ...module_utils.ops.survey import Survey
from .directories import with_projects
from .driver import assume_best_driver, plan_drivers
from .gc import gc_operation
from .host_result import HostHealth, HostResult, Machine, attempt
from .lock import read_lock_or_plan
from .pipeline import update_locks
from .plan import read_request
from .probe import compare_with_live, environment_names, observed, probe_host, shadow_problem
from .results import Failed, Locked, Named, Observed, Planned, Prepared, S, Stage
from .session import Session


class Unwanted(Stage):
    """An environment that is live, and that the settings do not name."""

    status = "ok"


def status_all(session: Session) -> HostResult[Unwanted | Planned | Prepared]:
    """Compare each environment with its settings and its lock, and find out what the host itself needs."""
    settings = session.settings
    survey = Survey(environment_names(session), not (settings.only or settings.venvs), gc_operation(settings))
    probed, status = probe_host(session, survey)

    def compare(session: Session, machine: Machine, env: Unwanted | Planned | Locked) -> Unwanted | Planned | Prepared:
        return compare_with_live(session, status, machine, env) if isinstance(env, Locked) else env

    probed = probed.then(partial(assume_best_driver, session))
    wanted = probed.advance(session, _find_wanted, "refused")
    host = update_locks(session, wanted, with_projects).advance(session, compare)
    if not host.stop:  # An environment that has been refused gets this warning too.
        host = replace(host, envs=tuple(map(_with_shadow_warning, host.envs)))
    others = [name for name, live in status.live.items() if live and name not in survey.environments]
    host = replace(host, envs=(*host.envs, *(Unwanted(observed(status, name)) for name in others)))
    return host.then(partial(_with_health, session, status))


def _find_wanted(session: Session, machine: Machine, env: Named) -> Unwanted | Planned | Locked | Failed:
    is_live = isinstance(env, Observed) and env.generation
    if is_live and env.name not in session.settings.configured:
        return Unwanted(env)
    requested = read_request(session, machine, env)
    return attempt(partial(read_lock_or_plan, session, machine), requested, "refused")


def _with_shadow_warning(env: Stage) -> Stage:
    found = env.find(Observed)
    if found and found.shadows:
        return replace(env, warnings=(*env.warnings, shadow_problem(found.shadows)))
    return env


def _with_health(session: Session, status: Status, host: HostResult[S]) -> HostResult[S]:
    """Add the state of the host itself. A driver that needs attention is a part of that, and no failure."""
    driver_problem = None
    try:
        host = plan_drivers(session, host)
    except TfrigError as error:
        if error.problem.code in ("unreachable", "host-failed"):
            raise
        driver_problem = error.problem
    driver_waits = any(not plan.has_steps for plan in host.drivers.plans)
    health = HostHealth(
        reclaimable_bytes=status.garbage,
        reboot_pending=status.reboot_required or driver_waits,
        driver_problem=driver_problem,
    )
    return replace(host, health=health)
