"""The plan: a pure function of request, hardware and catalog."""

from dataclasses import replace

from ...module_utils.common.lock import Stack
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from .candidates import Candidate, candidates
from .companions import Companion, CompanionNeeds, named_companions
from .host_constraints import accelerator_for, host_refusal, unmet_need
from .model import NOTHING_DISCOVERED, Cause, Discovered, Plan, Refusal, RefusedError, cause
from .wheel_plan import plan_wheel

#: The causes that no other release would repair.
HOST_CAUSES = ("driver-missing", "no-amdgpu", "kfd-denied", "kfd-in-container")
#: Of the causes against several wheels, the one with the lowest number is shown. Those that are not listed count as 0.
RELEVANCE = {"extra-without-gpu": -1, "python-excluded": 1, "rocm-system": 1, "rocm-other": 2}


def resolve(
    request: Request,
    hardware: Hardware,
    catalog: Catalog,
    kept: Stack | None = None,
    discovered: Discovered = NOTHING_DISCOVERED,
) -> Plan | Refusal:
    """Return the plan for the best wheel that suits the request and the hardware, or why none does.

    `kept` is the stack of an earlier lock. Each of its versions stays if it still fits.
    """
    if refusal := host_refusal(request, hardware, catalog):
        return refusal
    companions = named_companions(request, hardware.arch, catalog)
    offered = _offered(request, hardware, catalog, companions, discovered)
    if isinstance(offered, Refusal):
        return offered
    causes: dict[int, Cause] = {}
    for rank, candidate in _in_order(offered, kept, companions, catalog):
        try:
            if isinstance(candidate.wheel, Cause):
                raise RefusedError(candidate.wheel)
            plan = plan_wheel(candidate.wheel, request, hardware, catalog, kept, companions, discovered)
            _check_host(plan, hardware)
        except RefusedError as refused:
            if refused.cause.kind in HOST_CAUSES:
                return Refusal(refused.cause)
            if not candidate.is_optional:
                causes[rank] = refused.cause
        else:
            wants_newest = request.tensorflow == "latest" and not request.conditions
            is_held_back = wants_newest and candidate.release != offered[0].release
            return replace(plan, held_back=causes.get(0) if is_held_back else None)
    most_relevant = min(causes, key=lambda rank: (RELEVANCE.get(causes[rank].kind, 0), rank))
    return Refusal(causes[most_relevant])


def _offered(
    request: Request, hardware: Hardware, catalog: Catalog, companions: list[Companion], discovered: Discovered
) -> list[Candidate] | Refusal:
    """Return the candidates that had come out by the request's date, best first, or why there is none."""
    accelerator = accelerator_for(request, hardware, catalog)
    offered = candidates(request, accelerator, hardware, catalog, companions, discovered)
    if not offered:
        return Refusal(cause("unknown-release", asked=request.tensorflow))
    if not request.as_of or discovered.inspected:
        return offered
    if in_time := [candidate for candidate in offered if catalog.date_of(candidate.release) <= request.as_of]:
        return in_time
    first = min((candidate.release for candidate in offered), key=catalog.date_of)
    return Refusal(cause("after-the-date", tensorflow=first, date=catalog.date_of(first), as_of=request.as_of))


def _in_order(
    offered: list[Candidate], kept: Stack | None, companions: list[Companion], catalog: Catalog
) -> list[tuple[int, Candidate]]:
    """Return each candidate with its rank, in the order of trying.

    The wheel of the earlier lock comes first. Releases with which a companion has not been run come last.
    """

    def key(ranked: tuple[int, Candidate]) -> tuple[bool, bool]:
        __, candidate = ranked
        is_kept = kept is not None and candidate.is_that_of(kept)
        return not is_kept, CompanionNeeds(companions, candidate.release, catalog).is_untried

    return sorted(enumerate(offered), key=key)


def _check_host(plan: Plan, hardware: Hardware) -> None:
    """Refuse a plan that this host cannot run. Where PTX has raised the driver's floor, the cause says so."""
    reason = unmet_need(plan.stack, plan.needs, hardware)
    if reason is None:
        return
    if reason.kind == "driver-too-old" and plan.floor_for:
        reason = Cause(reason.kind, reason.facts | {"ptx": plan.floor_for})
    raise RefusedError(reason)
