"""The plan: a pure function of request, hardware and catalog."""

from dataclasses import replace

from ...module_utils.common.lock import Needs, Runtime, Stack
from ..base.versions import parts, within
from ..catalog.loader import Build, Catalog, Rule
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from . import rocm as rocm_stack
from .candidates import Candidate, candidates
from .companions import Companion, CompanionNeeds, named_companions
from .compilers import with_compilers, with_implied
from .cuda import AROUND_CUDA, CudaChooser, CudaStack
from .extras import choose_extras, faster_but_older, tune
from .host_constraints import accelerator_for, host_refusal, unmet_need, usable_gpus
from .model import Cause, Plan, Refusal, RefusedError, cause
from .native_libs import choose_linked
from .wheel_constraints import compiled_tensorrt

CHECKS = ("import", "session", "fit", "save-load", "autograph", "xla")
#: Check -> the component with which it comes.
CUDA_CHECKS = {
    **{"libraries": "cuda", "cudnn-parts": "cudnn", "ptxas": "ptxas", "libdevice": "ptxas"},
    **{"nccl": "nccl", "tensorrt": "tensorrt", "nvcc": "nvcc"},
}
#: The driver's limit, 4 GiB. Its default is smaller than TensorFlow's kernels, which it would compile at every start.
JIT_CACHE_BYTES = 4 << 30
#: What no other release would repair.
HOST_CAUSES = ("driver-missing", "no-amdgpu", "kfd-denied", "kfd-in-container")
#: Of the causes against several wheels, the one that says most comes first. Those that are not listed count as 0.
RELEVANCE = {"extra-without-gpu": -1, "python-excluded": 1, "rocm-system": 1, "rocm-other": 2}


def resolve(request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None = None) -> Plan | Refusal:
    """`kept` is the stack of an earlier lock. Each of its versions stays if it still fits."""
    if refusal := host_refusal(request, hardware, catalog):
        return refusal
    companions = named_companions(request, hardware.arch, catalog)
    offered = candidates(request, accelerator_for(request, hardware, catalog), hardware, catalog, companions)
    if not offered:
        return Refusal(cause("unknown-release", asked=request.tensorflow))
    if request.as_of and not request.inspected:
        first = min(offered, key=lambda candidate: catalog.date_of(candidate.release)).release
        if not (offered := [each for each in offered if catalog.date_of(each.release) <= request.as_of]):
            return Refusal(cause("after-the-date", tensorflow=first, date=catalog.date_of(first), as_of=request.as_of))
    causes: dict[int, Cause] = {}
    for rank, candidate in _in_order(offered, kept, companions, catalog):
        try:
            if isinstance(candidate.wheel, Cause):
                raise RefusedError(candidate.wheel)
            plan = _plan(candidate.wheel, request, hardware, catalog, kept, companions)
            if reason := unmet_need(plan.stack, plan.needs, hardware):
                is_for_ptx = reason.kind == "driver-too-old" and plan.floor_for
                raise RefusedError(
                    cause(reason.kind, **reason.facts | {"ptx": plan.floor_for}) if is_for_ptx else reason
                )
        except RefusedError as refused:
            if refused.cause.kind in HOST_CAUSES:
                return Refusal(refused.cause)
            causes.update({} if candidate.is_extra else {rank: refused.cause})
        else:
            is_newest = (
                request.tensorflow != "latest" or bool(request.conditions) or candidate.release == offered[0].release
            )
            return replace(plan, held_back=None if is_newest else causes.get(0))
    return Refusal(causes[min(causes, key=lambda rank: (RELEVANCE.get(causes[rank].kind, 0), rank))])


def _in_order(
    offered: list[Candidate], kept: Stack | None, companions: list[Companion], catalog: Catalog
) -> list[tuple[int, Candidate]]:
    """Each with its rank. That of the earlier lock comes first, and those with which a companion was not run last."""

    def key(candidate: Candidate) -> tuple[bool, bool]:
        is_untried = CompanionNeeds(companions, candidate.release, catalog).is_untried
        return not (kept and candidate.is_that_of(kept)), is_untried

    return sorted(enumerate(offered), key=lambda each: key(each[1]))


def _plan(
    wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None, named: list[Companion]
) -> Plan:
    companions = CompanionNeeds(named, wheel.release, catalog)
    doubts = companions.warnings()
    request = replace(request, extras=(*request.extras, "keras2")) if companions.keras2 else request
    request = with_implied(request, wheel, catalog)
    release, rules = wheel.release, tuple(x for x in catalog.rules_of(wheel) if x.extra in (None, *request.wanted))
    _check_tensorrt(wheel, request, catalog)
    versions = kept.components if kept else {}
    checks = [check for check in CHECKS if check not in wheel.lacks and not any(check in rule.lacks for rule in rules)]
    needs = Needs(max(wheel.glibc, "2.17", key=parts), _cpu_flags(wheel, rules), None)
    gpu: CudaStack | rocm_stack.RocmStack | None = None
    variables: dict[str, str] = {}
    floor_for = None
    if wheel.cuda:
        capabilities = sorted({each.arch for each in usable_gpus(hardware) if each.arch}, key=parts)
        gpu = CudaChooser(wheel, request, capabilities, catalog, versions).choose()
        checks += _cuda_checks(wheel, gpu)
        needs = replace(needs, nvidia_driver=gpu.driver)
        variables = {"CUDA_CACHE_MAXSIZE": str(JIT_CACHE_BYTES)} if any(x.family == "cpp" for x in gpu.ptx) else {}
        floor_for = next(((each.gpu, each.version) for each in gpu.ptx if each.driver == gpu.driver), None)
    elif wheel.rocm:
        gpu = rocm_stack.choose_rocm(wheel, request, hardware, catalog)
        checks += rocm_stack.CHECKS
        needs, variables = replace(needs, gfx=gpu.gfx, lacks=gpu.lacks), gpu.variables
    python = _python(wheel, rules, gpu.builds if gpu else (), request, catalog, kept)
    linked, tuned = choose_linked(wheel, request, hardware, catalog), tune(wheel, request, hardware, catalog)
    implied = replace(
        request,
        extras=(*request.extras, *(["mkl_dnn"] if tuned.mkl_dnn else [])),
        mpi=linked.mpi if linked.mpi and "mpi" in request.wanted else request.mpi,
    )
    extras = choose_extras(release, python, rules, implied, catalog, versions)
    components = (gpu.components if gpu else {}) | linked.components | extras.components
    variables = tuned.variables | linked.variables | extras.variables | variables
    checks += extras.checks + companions.checks
    plan = Plan(
        wheel=wheel,
        stack=Stack(release, wheel.package, python, wheel.accelerator, components),
        needs=needs,
        runtime=Runtime(gpu.libraries if gpu else [], variables, checks, linked=linked.names),
        builds=(*(gpu.builds if gpu else ()), *linked.builds, *extras.builds),
        requirements=(
            *(line for rule in rules for line in rule.requires),
            *extras.requirements,
            *companions.requirements,
        ),
        bounds={bound: rule.reason for rule in rules if not rule.beside for bound in rule.bounds},
        yielding=tuple(bound for rule in rules if rule.yields for bound in rule.bounds),
        conditional=tuple(rule for rule in rules if rule.beside),
        warnings=(
            *(gpu.warnings if gpu else ()),
            *_unused(wheel, request),
            *faster_but_older(wheel, request, hardware, catalog),
            *doubts,
        ),
        leeway=gpu.leeway if isinstance(gpu, CudaStack) else {},
        floor_for=floor_for,
        optimizations=tuned.reasons,
        companion_bounds=companions.bounds,
        companion_floors=companions.floors,
    )
    return with_compilers(plan, request, hardware, catalog)


def _unused(wheel: Wheel, request: Request) -> list[Cause]:
    """What was asked for another accelerator is left out, so that one setting serves a mixed fleet."""
    return [
        cause("needs-accelerator", components=sorted(request.wanted & own), accelerator=accelerator)
        for accelerator, own in (("cuda", {"cuda", *AROUND_CUDA}), ("rocm", {"rocm"}))
        if accelerator != wheel.accelerator and request.wanted & own
    ]


def _cuda_checks(wheel: Wheel, cuda: CudaStack) -> list[str]:
    installed = {build.component for build in cuda.builds}
    checks = [check for check, component in CUDA_CHECKS.items() if component in installed]
    return [*checks, "loader"] if wheel.cuda and wheel.cuda.opens else checks


def _check_tensorrt(wheel: Wheel, request: Request, catalog: Catalog) -> None:
    """Also for the CPU, so that the hosts of a mixed fleet agree on the release."""
    for_cuda = wheel if wheel.cuda else catalog.wheels.get((wheel.release, "x86_64", "cuda"))
    if "tensorrt" in request.wanted and not (for_cuda and compiled_tensorrt(for_cuda, catalog)):
        raise RefusedError(cause("built-without", tensorflow=wheel.release, component="tensorrt"))


def _python(
    wheel: Wheel,
    rules: tuple[Rule, ...],
    builds: tuple[Build, ...],
    request: Request,
    catalog: Catalog,
    kept: Stack | None,
) -> str:
    if request.python not in ("auto", *catalog.pythons):
        first, *__, last = sorted(catalog.pythons, key=parts)
        raise RefusedError(cause("python-not-offered", python=request.python, first=first, last=last))
    limits = {rule.pythons: rule.reason for rule in rules if rule.pythons}
    limits.update({b.pythons: f"{' '.join(b.packages)} {b.version} has no wheel for it" for b in builds})
    choices = [*([kept.python] if kept else []), *catalog.pythons] if request.python == "auto" else [request.python]
    choices = [python for python in choices if python in wheel.pythons]
    allowed = [python for python in choices if request.allows(wheel.release, python, wheel.arch, catalog.pythons)]
    if choices and not allowed:
        asked = [*request.conditions, *([f"Python {request.pythons}"] if request.pythons else [])]
        raise RefusedError(cause("python-excluded", tensorflow=wheel.version, has=wheel.pythons, lines=asked))
    for python in allowed:
        reason = next((reason for bounds, reason in limits.items() if not within(python, bounds)), None)
        if reason is None:
            return python
        if python == request.python:
            raise RefusedError(cause("python-fault", tensorflow=wheel.version, python=python, reason=reason))
    python = request.python.replace("auto", "that tfrig can install")
    raise RefusedError(cause("python-unsupported", tensorflow=wheel.version, python=python, has=wheel.pythons))


def _cpu_flags(wheel: Wheel, rules: tuple[Rule, ...]) -> list[str]:
    flags = {*wheel.cpu_flags, *(flag for rule in rules for flag in rule.cpu_flags)}
    flags.update(["avx512f"] if wheel.package.endswith("-avx512") else [])
    return sorted(flags) if wheel.arch == "x86_64" else []
