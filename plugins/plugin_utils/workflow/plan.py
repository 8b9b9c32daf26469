"""request -> plan. The resolver decides, and its refusals and warnings are put into words here."""

from dataclasses import replace

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock, LockedFile, Stack
from ..base.packaging_compat import Requirement
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import holds
from ..explain import render
from ..resolver.build_recipe import recipe_for
from ..resolver.host_constraints import host_warnings, unmet_need
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.local_archive import with_supplied
from ..wheels.build_cache import BuiltWheels, with_hashes
from ..wheels.custom import with_own_wheel
from .results import Built, Failed, HostResult, Machine, Named, Planned, Requested, Stage, Unbuilt
from .session import Session


def read_request(session: Session, _machine: Machine, env: Named) -> Requested:
    return Requested(env, session.request(env.name).tensorflow)


def resolve_or_refuse(request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None = None) -> Plan:
    outcome = resolve(request, hardware, catalog, kept)
    if isinstance(outcome, Refusal):
        raise TfrigError.of(render.refusal(outcome.cause, request, hardware, catalog))
    return outcome


def planned(env: Stage, plan: Plan, catalog: Catalog) -> Planned:
    held_back = (render.held_back(plan.held_back, plan.stack.tensorflow, catalog),) if plan.held_back else ()
    return Planned(env, plan.stack, plan.needs, plan.optimizations, warnings=held_back)


def plan_only(
    env: Stage,
    request: Request,
    hardware: Hardware,
    catalog: Catalog,
    kept: Stack | None = None,
    sources: Sources | None = None,
) -> Stage:
    """A plan that no lock follows, so it carries the warnings that the lock would."""
    try:
        plan = resolve_or_refuse(with_supplied(with_own_wheel(request, catalog, sources)), hardware, catalog, kept)
    except TfrigError as error:
        return Failed(env, "refused", (error.problem,))
    result, causes = planned(env, plan, catalog), host_warnings(request, plan.stack, plan.needs, hardware)
    warnings = (render.warning(cause, catalog) for cause in (*plan.warnings, *causes))
    return replace(result, warnings=(*result.warnings, *request_notes(request, plan.stack, hardware), *warnings))


def request_notes(request: Request, stack: Stack, hardware: Hardware) -> tuple[Problem, ...]:
    """What of the user's lines is not taken as it stands."""
    lines = (Requirement(line) for line in request.places if ";" in line)
    left = [str(line).partition(";")[0] for line in lines if not holds(line, stack.python, hardware.arch)]
    message = (
        f"By their markers, these are not for Python {stack.python} on {hardware.arch} Linux: {first_few(left, 20)}."
    )
    fix = "If your code needs them, set tfrig_python to one for which they hold."
    return (*request.notes, *([Problem("requirements-note", message, fix)] if left else []))


def fit_warnings(lock: Lock, request: Request, hardware: Hardware, catalog: Catalog) -> tuple[Problem, ...]:
    """What this one host should hear about a lock. One that it cannot use is refused."""
    if cause := unmet_need(lock.stack, lock.needs, hardware):
        raise TfrigError.of(render.locked_refusal(cause, request, hardware, catalog))
    causes = host_warnings(request, lock.stack, lock.needs, hardware)
    return (*(render.warning(cause, catalog) for cause in causes), *lock.warnings)


def plan_build(session: Session, machine: Machine, env: Requested) -> Stage:
    request = with_supplied(replace(session.request(env.name), wheel="build"))
    plan = resolve_or_refuse(request, machine.target, session.catalog)
    return find_built(session, machine, planned(env, plan, session.catalog), plan, request)[0]


def find_built(
    session: Session, machine: Machine, env: Planned, plan: Plan, request: Request
) -> tuple[Built | Unbuilt, LockedFile | None]:
    """The wheel of a plan, in the controller's cache."""
    recipe = with_hashes(recipe_for(plan, request, machine.target, session.catalog), request)
    wheels = BuiltWheels(session.sources)
    file = wheels.find(recipe)
    return Built(env, str(wheels.directory(recipe) / file.file), file.sha256) if file else Unbuilt(env, recipe), file


def without_builds(host: HostResult) -> HostResult:
    """For a run in which nothing would build a missing wheel."""

    def refuse(_machine: Machine, env: Unbuilt) -> Stage:
        message = f"TensorFlow {env.recipe.release} has not been built for this request and hardware."
        raise TfrigError("wheel-not-built", message, "Run build_wheel.yml first, or the role tfrig.stack.tf_build.")

    return host.each(Unbuilt, refuse, "refused")
