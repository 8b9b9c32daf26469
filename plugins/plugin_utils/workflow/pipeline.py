"""The way through: request -> plan -> lock -> install -> verify -> switch.

Each function takes all environments of a host one step further. Its signature says which stages it accepts, and which
it leaves. transaction.py puts the steps together.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...module_utils.common.components import ROLE_COMPONENTS
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Command, PerAdapter, text
from ...module_utils.ops.status import Status
from .directories import with_projects
from .driver import assume_best_driver, plan_drivers
from .host_packages import check_host_packages
from .host_result import HostResult, Machine
from .install import ComponentInstalled, assemble, find_missing, install, install_together, stage, switch
from .keras_change import warn_of_keras_3
from .lock import check_lock, plan_and_lock, read_lock_or_plan
from .plan import plan_build, read_request
from .preflight import preflight_all
from .probe import compare_with_live, live_generation, probe_host, shadow_problem
from .results import (
    Assembled,
    Built,
    Failed,
    HasGeneration,
    Installing,
    InstallStage,
    Live,
    Locked,
    Named,
    Observed,
    Planned,
    Prepared,
    Requested,
    S,
    Stage,
    Staged,
    Stored,
    Unbuilt,
    Verified,
)
from .session import Session
from .verify import verify

#: `Unbuilt`, for a play whose tags may have skipped the build. A caller that has none to pass in gets none back.
U = TypeVar("U", bound=Unbuilt)


def read_requests(session: Session) -> tuple[HostResult[Requested], Status]:
    """Probe the host, and read the settings of each environment. Also return the probe's reply."""
    probed, status = probe_host(session)
    probed = probed.then(partial(assume_best_driver, session))
    return probed.advance(session, read_request, "refused"), status


def plan_all(session: Session) -> HostResult[Planned | Locked]:
    """Find each environment's lock, or else plan it. Ask no registry, and write nothing."""
    requested, __ = read_requests(session)
    host = requested.advance(session, read_lock_or_plan, "refused")
    host = update_locks(session, host, check_lock).advance(session, warn_of_keras_3)
    return check_host_packages(session, host).then(partial(plan_drivers, session))


def plan_builds(session: Session) -> HostResult[Unbuilt | Built]:
    """Find out for each environment whether the cache has a wheel that was built for it."""
    requested, __ = read_requests(session)
    return requested.advance(session, plan_build, "refused")


def lock_all(session: Session) -> HostResult[Locked]:
    """Find or make each environment's lock. One whose wheel has not been built is refused."""
    host, __ = _lock_or_find_unbuilt(session)
    return refuse_unbuilt(session, host)


def prepare(session: Session) -> HostResult[Unbuilt | Prepared]:
    """Lock each environment, compare it with what is live, and plan the drivers."""
    locked, status = _lock_or_find_unbuilt(session)

    def compare(session: Session, machine: Machine, env: Unbuilt | Locked) -> Unbuilt | Prepared:
        return env if isinstance(env, Unbuilt) else compare_with_live(session, status, machine, env)

    host = locked.advance(session, compare)
    return check_host_packages(session, host).then(partial(plan_drivers, session))


def refuse_unbuilt(session: Session, host: HostResult[Unbuilt | S]) -> HostResult[S]:
    """Refuse the environments that lack their wheel, in a run in which nothing would build it."""

    def refuse(_session: Session, _machine: Machine, env: Unbuilt | S) -> S:
        if not isinstance(env, Unbuilt):
            return env
        message = f"TensorFlow {env.recipe.release} has not been built for this request and hardware."
        fix = text("Run ", Command("build"), " first", PerAdapter(", or the role tfrig.stack.tf_build", ""), ".")
        raise TfrigError("wheel-not-built", message, fix)

    return host.advance(session, refuse, "refused")


def keep_build_failures(session: Session, host: HostResult[S], earlier: Iterable[Stage]) -> HostResult[S]:
    """Give each environment that is still unbuilt the failure with which its build has ended among `earlier`."""
    failures = {env.name: env for env in earlier if isinstance(env, Failed) and env.find(Unbuilt)}

    def keep(_session: Session, _machine: Machine, env: S) -> S | Failed:
        if isinstance(env, Unbuilt) and env.name in failures:
            return failures[env.name]
        return env

    return host.advance(session, keep)


def find_work(
    session: Session, host: HostResult[Locked | Installing | HasGeneration | U]
) -> HostResult[Installing | HasGeneration | U]:
    """Run the preflight, and ask the host which entries and files it lacks."""

    def find(
        session: Session, machine: Machine, env: Locked | Installing | HasGeneration | U
    ) -> Installing | HasGeneration | U:
        return find_missing(session, machine, env) if isinstance(env, Locked) else env

    return preflight_all(session, host).advance(session, find, "refused")


def install_missing(
    session: Session, host: HostResult[Installing | HasGeneration | U]
) -> HostResult[Stored | HasGeneration | U]:
    """Install every component into the store."""

    def install_the_rest(component: str, env: Installing) -> Installing:
        return install(session, env, component) if set(env.missing) - env.early.keys() else env

    def finish(_session: Session, _machine: Machine, env: Installing | HasGeneration | U) -> Stored | HasGeneration | U:
        return Stored(env.locked) if isinstance(env, Installing) else env

    host = install_ahead(session, host, ROLE_COMPONENTS)
    for component in ROLE_COMPONENTS:
        host = _update_installs(session, host, partial(install_the_rest, component))
    return host.advance(session, finish)


def install_ahead(
    session: Session, host: HostResult[Installing | S], components: Collection[str]
) -> HostResult[Installing | S]:
    """Install these components all at once, before their own turns come."""
    if session.dry:
        return host
    return _update_installs(session, host, lambda env: install_together(session, env, components))


def assemble_all(session: Session, host: HostResult[Stored | HasGeneration | U]) -> HostResult[HasGeneration | U]:
    """Assemble a generation for each environment that has none for its lock."""

    def step(session: Session, _machine: Machine, env: Stored | HasGeneration | U) -> HasGeneration | U:
        return assemble(session, env) if isinstance(env, Stored) else env

    return host.advance(session, step)


def verify_all(session: Session, host: HostResult[HasGeneration | U]) -> HostResult[Verified | Live | U]:
    """Run the checks of each generation that has not passed them."""

    def step(session: Session, machine: Machine, env: HasGeneration | U) -> Verified | Live | U | Failed:
        return verify(session, machine, env) if isinstance(env, Assembled) else env

    return host.advance(session, step)


def switch_all(session: Session, host: HostResult[Verified | Live]) -> HostResult[Staged | Live]:
    """Make each verified generation live, or stage it if the settings say so."""

    def step(session: Session, _machine: Machine, env: Verified | Live) -> Staged | Live:
        if not session.settings.switch:
            return stage(session, env)
        return env if isinstance(env, Live) else switch(session, env)

    return host.advance(session, step)


def find_live(session: Session) -> HostResult[Assembled]:
    """Find the live generations as they are, whatever the settings ask for today."""
    host, status = probe_host(session)

    def step(session: Session, machine: Machine, env: Named) -> Assembled:
        return live_generation(session, status, machine, env)

    return host.advance(session, step)


def verify_live(session: Session) -> HostResult[Live]:
    """Run the checks of each live generation again."""
    return find_live(session).advance(session, verify).advance(session, _refuse_shadows)


def update_locks(
    session: Session, host: HostResult[Locked | S], step: Callable[[Session, Machine, Locked], Locked]
) -> HostResult[Locked | S]:
    """Take the environments that have a lock through a step which leaves them at that stage, or refuses them."""

    def update(session: Session, machine: Machine, env: Locked | S) -> Locked | S:
        return step(session, machine, env) if isinstance(env, Locked) else env

    return host.advance(session, update, "refused")


# In a play, each component has a role of its own, and the user chooses the roles and their order.


def resume_install(host: HostResult[Stage]) -> HostResult[InstallStage]:
    """Return the result that an earlier task of an install has left, with its type checked."""
    return host.expect(Unbuilt, Locked, Installing, Assembled, Verified, Live)


def install_component(
    session: Session, host: HostResult[InstallStage], component: str, keep: bool = False
) -> HostResult[ComponentInstalled | Unbuilt]:
    """Install one component. With `keep`, gc spares the component although no generation has it."""

    def find(session: Session, machine: Machine, env: InstallStage) -> Installing | Unbuilt:
        if isinstance(env, Installing | Unbuilt):
            return env
        if isinstance(env, Locked) or keep:
            return find_missing(session, machine, env, component)
        # To ask for an environment that has its generation would begin a gc root, which no switch would end.
        return Installing(env.locked, missing=(), transfers={}, downloads=())

    def step(session: Session, _machine: Machine, env: Installing | Unbuilt) -> ComponentInstalled | Unbuilt:
        return env if isinstance(env, Unbuilt) else install(session, env, component, keep)

    return host.advance(session, find).advance(session, step)


def after_component(host: HostResult[InstallStage], done: HostResult[Stage]) -> HostResult[InstallStage]:
    """Return what the next role starts from. `done` is the result of `install_component` for `host`.

    Only an install that is under way moves on. Any other environment stays as it was, unless it has failed.
    """
    pairs = zip(host.envs, done.envs, strict=True)
    envs = tuple(new if isinstance(old, Installing) or isinstance(new, Failed) else old for old, new in pairs)
    return resume_install(replace(done, envs=envs))


def reinstall_component(session: Session, host: HostResult[InstallStage], component: str) -> HostResult[InstallStage]:
    """Install a component whose role has run before the request got its final form."""
    return _update_installs(session, find_work(session, host), lambda env: install(session, env, component))


def installed_by_roles(
    session: Session, host: HostResult[InstallStage]
) -> HostResult[Stored | HasGeneration | Unbuilt]:
    """Take the roles that have run for the whole install. The host refuses to assemble if an entry is missing."""

    def step(_session: Session, _machine: Machine, env: InstallStage) -> Stored | HasGeneration | Unbuilt:
        return Stored(env.locked) if isinstance(env, Locked | Installing) else env

    return host.advance(session, step)


def _lock_or_find_unbuilt(session: Session) -> tuple[HostResult[Unbuilt | Locked], Status]:
    requested, status = read_requests(session)
    host = requested.advance(session, plan_and_lock, "refused")
    if not session.goal.only_locks:
        host = update_locks(session, host, with_projects)
    return update_locks(session, update_locks(session, host, check_lock), warn_of_keras_3), status


def _update_installs(
    session: Session, host: HostResult[Installing | S], step: Callable[[Installing], Installing]
) -> HostResult[Installing | S]:
    """Take the installs that are under way through a step which leaves them at that stage."""

    def update(_session: Session, _machine: Machine, env: Installing | S) -> Installing | S:
        return step(env) if isinstance(env, Installing) else env

    return host.advance(session, update)


def _refuse_shadows(_session: Session, machine: Machine, env: Verified) -> Live | Failed:
    """Fail a project whose venv has packages in place of locked ones. The checks ran without those."""
    observed = env.find(Observed)
    if observed and observed.shadows:
        return Failed(env, "failed", (shadow_problem(observed.shadows),), env.checks)
    return Live(env, path=machine.path_of(env.name))
