"""request -> plan. The resolver decides, and its refusals and warnings are put into words here."""

from dataclasses import replace

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock, LockedFile, Stack
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import Requirement
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import requirement_applies
from ..explain import render
from ..resolver.build_recipe import recipe_for
from ..resolver.host_constraints import host_warnings, unmet_need
from ..resolver.model import NOTHING_DISCOVERED, Discovered, Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.local_archive import read_supplied
from ..wheels.build_cache import BuiltWheels, with_hashes
from ..wheels.custom import with_own_wheel
from .host_result import Machine
from .results import Built, Failed, Named, Planned, Requested, Stage, Unbuilt
from .session import Session


def read_request(session: Session, _machine: Machine, env: Named) -> Requested:
    """Parse an environment's settings. A mistake in them is raised here."""
    return Requested(env, session.request(env.name).tensorflow)


def discover(request: Request, catalog: Catalog, sources: Sources | None) -> Discovered:
    """Read the files and the wheel that a request names, for the resolver, which can open none."""
    return with_own_wheel(read_supplied(request), request, catalog, sources)


def resolve_or_refuse(
    request: Request,
    hardware: Hardware,
    catalog: Catalog,
    kept: Stack | None = None,
    discovered: Discovered = NOTHING_DISCOVERED,
) -> Plan:
    """Return the resolver's plan, or raise its refusal in words."""
    outcome = resolve(request, hardware, catalog, kept, discovered)
    if isinstance(outcome, Refusal):
        raise TfrigError.of(render.refusal(outcome.cause, request, hardware, catalog, discovered))
    return outcome


def planned(env: Stage, plan: Plan, catalog: Catalog) -> Planned:
    """Return the stage of a plan, with a warning if a newer release was held back."""
    warnings = (render.held_back(plan.held_back, plan.stack.tensorflow, catalog),) if plan.held_back else ()
    return Planned(env, plan.stack, plan.needs, plan.optimizations, warnings=warnings)


def plan_only(
    env: Stage,
    request: Request,
    hardware: Hardware,
    catalog: Catalog,
    kept: Stack | None = None,
    sources: Sources | None = None,
) -> Planned | Failed:
    """Make a plan that no lock follows. It carries the warnings that the lock would."""
    try:
        plan = resolve_or_refuse(request, hardware, catalog, kept, discover(request, catalog, sources))
    except TfrigError as error:
        return Failed(env, "refused", (error.problem,))
    result = planned(env, plan, catalog)
    causes = (*plan.warnings, *host_warnings(request, plan.stack, plan.needs, hardware))
    warnings = (render.warning(cause, catalog) for cause in causes)
    return replace(result, warnings=(*result.warnings, *request_notes(request, plan.stack, hardware), *warnings))


def request_notes(request: Request, stack: Stack, hardware: Hardware) -> tuple[Problem, ...]:
    """Return warnings about the user's requirements that are not taken as they stand."""
    with_markers = (Requirement(line) for line in request.places if ";" in line)
    left_out = [line for line in with_markers if not requirement_applies(line, stack.python, hardware.arch)]
    if not left_out:
        return request.notes
    names = first_few([str(line).partition(";")[0] for line in left_out], 20)
    message = f"By their markers, these are not for Python {stack.python} on {hardware.arch} Linux: {names}."
    fix = text("If your code needs them, change ", Setting("python"), " to one for which they hold.")
    return (*request.notes, Problem("requirements-note", message, fix))


def fit_warnings(lock: Lock, request: Request, hardware: Hardware, catalog: Catalog) -> tuple[Problem, ...]:
    """Return a lock's warnings for one host. Raise a refusal if the host cannot use the lock."""
    if cause := unmet_need(lock.stack, lock.needs, hardware):
        raise TfrigError.of(render.locked_refusal(cause, request, hardware, catalog, NOTHING_DISCOVERED))
    causes = host_warnings(request, lock.stack, lock.needs, hardware)
    return (*(render.warning(cause, catalog) for cause in causes), *lock.warnings)


def plan_build(session: Session, machine: Machine, env: Requested) -> Built | Unbuilt:
    """Plan an environment with a wheel that is built from source, whichever wheel its settings ask for."""
    request = replace(session.request(env.name), wheel="build")
    plan = resolve_or_refuse(request, machine.target, session.catalog, discovered=read_supplied(request))
    stage, __ = find_built(session, machine, planned(env, plan, session.catalog), plan, request)
    return stage


def find_built(
    session: Session, machine: Machine, env: Planned, plan: Plan, request: Request
) -> tuple[Built | Unbuilt, LockedFile | None]:
    """Look for the wheel of a plan in the controller's cache. Return the stage that follows, and the wheel's file."""
    recipe = with_hashes(recipe_for(plan, request, machine.target, session.catalog), request)
    wheels = BuiltWheels(session.sources)
    file = wheels.find(recipe)
    if file is None:
        return Unbuilt(env, recipe), None
    return Built(env, str(wheels.directory(recipe) / file.file), file.sha256), file
