"""The way through: request -> plan -> lock -> install -> verify -> switch.

Each stage is a function from one result of results.py to the next. transaction.py puts them together.
"""

from collections.abc import Collection
from functools import partial

from ...module_utils.common.errors import not_none
from ...module_utils.ops.status import Status
from .directories import with_projects
from .driver import assume_best_driver, plan_drivers
from .host_packages import check_host_packages
from .install import COMPONENTS, assemble, find_missing, install, install_together, switch
from .lock import check_lock, plan_and_lock, read_lock_or_plan
from .plan import plan_build, read_request, without_builds
from .preflight import preflight_all
from .probe import compare_with_live, live_generation, probe_host, shadow_problem
from .results import (
    Assembled,
    Failed,
    HostResult,
    Installing,
    Live,
    Locked,
    Machine,
    Named,
    Observed,
    Requested,
    Stage,
    Verified,
)
from .session import Session
from .verify import refuse_unverified, verify


def plan_all(session: Session) -> HostResult:
    """It asks no registry, and writes nothing."""
    host, __ = requested(session)
    host = host.each(Requested, partial(read_lock_or_plan, session), "refused")
    host = host.each(Locked, partial(check_lock, session), "refused")
    return check_host_packages(session, host).then(partial(plan_drivers, session))


def lock_all(session: Session) -> HostResult:
    return without_builds(_locked(session)[0])


def prepare(session: Session) -> HostResult:
    """Lock, and compare with what is live: an environment is then `Locked`, `Assembled` or `Live` already."""
    host, status = _locked(session)
    host = host.each(Locked, partial(compare_with_live, session, status))
    return check_host_packages(session, host).then(partial(plan_drivers, session))


def find_work(session: Session, host: HostResult) -> HostResult:
    return preflight_all(session, host).each(Locked, partial(find_missing, session), "refused")


def install_missing(session: Session, host: HostResult) -> HostResult:
    host = install_ahead(session, host, COMPONENTS)
    for component in COMPONENTS:
        host = host.each(Installing, partial(_install_the_rest, session, component))
    return host


def install_ahead(session: Session, host: HostResult, components: Collection[str]) -> HostResult:
    return host if session.dry else host.each(Installing, partial(install_together, session, components=components))


def _install_the_rest(session: Session, component: str, machine: Machine, env: Installing) -> Installing:
    return install(session, machine, env, component) if set(env.missing) - env.early.keys() else env


def install_component(session: Session, host: HostResult, component: str, keep: bool = False) -> HostResult:
    """An environment that is not being installed as a whole is first asked what it lacks of this component."""

    def lacking(machine: Machine, env: Stage) -> Stage:
        if isinstance(env, Installing | Failed) or not env.find(Locked):
            return env
        if env.find(Assembled) and not keep:  # Asking would begin a GC root, which no switch would end.
            return Installing(env.locked, (), {}, ())
        return find_missing(session, machine, env, component)

    return host.each(Stage, lacking).each(Installing, partial(install, session, component=component, keep=keep))


def assemble_all(session: Session, host: HostResult) -> HostResult:
    return host.each(Locked, partial(assemble, session)).each(Installing, partial(assemble, session))


def verify_all(session: Session, host: HostResult) -> HostResult:
    return host.each(Assembled, partial(verify, session))


def refuse_all_unverified(host: HostResult) -> HostResult:
    return host.each(Assembled, refuse_unverified)


def switch_all(session: Session, host: HostResult) -> HostResult:
    return host.each(Verified, partial(switch, session))


def find_live(session: Session) -> HostResult:
    """The live generations as they are, whatever the settings ask for today."""
    host, status = probe_host(session)
    return host.each(Named, partial(live_generation, session, status))


def verify_live(session: Session) -> HostResult:
    return verify_all(session, find_live(session)).each(Verified, _as_it_runs)


def _as_it_runs(_machine: Machine, env: Verified) -> Live | Failed:
    """The checks ran in the generation. They say nothing of a venv whose own packages take the place of its."""
    shadows = not_none(env.find(Observed)).shadows
    return Failed(env, "failed", (shadow_problem(shadows),), env.checks) if shadows else Live(env)


def plan_builds(session: Session) -> HostResult:
    return requested(session)[0].each(Requested, partial(plan_build, session), "refused")


def requested(session: Session) -> tuple[HostResult, Status]:
    host, status = probe_host(session)
    host = host.then(partial(assume_best_driver, session))
    return host.each(Named, partial(read_request, session), "refused"), status


def _locked(session: Session) -> tuple[HostResult, Status]:
    host, status = requested(session)
    host = host.each(Requested, partial(plan_and_lock, session), "refused")
    if session.goal != "lock":
        host = host.each(Locked, partial(with_projects, session), "refused")
    return host.each(Locked, partial(check_lock, session), "refused"), status
