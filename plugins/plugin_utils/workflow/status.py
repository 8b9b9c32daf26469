"""What is live beside what is wanted. It changes nothing, asks no registry and starts no TensorFlow."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.errors import TfrigError
from ...module_utils.ops.status import Status
from ...module_utils.ops.survey import Survey
from .directories import with_projects
from .driver import assume_best_driver, plan_drivers
from .gc import collection
from .lock import read_lock_or_plan
from .plan import read_request
from .probe import compare_with_live, environment_names, observed, probe_host, shadow_problem
from .results import HostResult, Locked, Machine, Named, Observed, Requested, Stage, Upkeep
from .session import Session


class Unwanted(Stage):
    """It is live, and the settings do not name it."""

    status = "ok"


def status_all(session: Session) -> HostResult:
    settings = session.settings
    survey = Survey(environment_names(session), not (settings.only or settings.venvs), collection(settings))
    host, status = probe_host(session, survey)
    host = host.then(partial(assume_best_driver, session))
    host = host.each(Named, partial(_request, session), "refused")
    host = host.each(Requested, partial(read_lock_or_plan, session), "refused")
    host = host.each(Locked, partial(with_projects, session), "refused")
    host = host.each(Locked, partial(compare_with_live, session, status))
    host = host.each(Stage, _with_shadows)
    others = [Unwanted(observed(status, x)) for x, live in status.live.items() if live and x not in survey.environments]
    return replace(host, envs=(*host.envs, *others)).then(partial(_upkeep, session, status))


def _request(session: Session, machine: Machine, env: Named) -> Stage:
    is_only_installed = env.name not in session.settings.configured and isinstance(env, Observed) and env.generation
    return Unwanted(env) if is_only_installed else read_request(session, machine, env)


def _with_shadows(_machine: Machine, env: Stage) -> Stage:
    found = env.find(Observed)
    return replace(env, warnings=(*env.warnings, shadow_problem(found.shadows))) if found and found.shadows else env


def _upkeep(session: Session, status: Status, host: HostResult) -> HostResult:
    """A driver that needs attention is a part of the status, and no failure of it."""
    upkeep = Upkeep(status.garbage, status.reboot_required)
    try:
        host = plan_drivers(session, host)
    except TfrigError as error:
        if error.problem.code in ("unreachable", "host-failed"):
            raise
        upkeep = replace(upkeep, driver_problem=error.problem)
    waits = any(not plan.has_steps for plan in host.drivers.plans)
    return replace(host, upkeep=replace(upkeep, reboot_pending=upkeep.reboot_pending or waits))
