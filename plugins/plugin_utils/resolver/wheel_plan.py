"""Puts together the plan for one wheel: its Python, its GPU libraries, its extras and its checks."""

from dataclasses import dataclass, field, replace

from ...module_utils.common.lock import Needs, Runtime, Stack
from ..base.versions import parts, within
from ..catalog.loader import Build, Catalog
from ..catalog.patches import PORTABLE_PTX, with_portable_ptx
from ..catalog.rules import Rule
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .companions import Companion, CompanionNeeds
from .compilers import with_compilers, with_implied
from .cuda import AROUND_CUDA, CudaChooser
from .extras import choose_extras
from .gpu_constraints import gpus_that_need_the_patch
from .host_constraints import capabilities_of
from .model import Cause, Discovered, Plan, RefusedError, cause
from .native_libs import choose_linked
from .rocm import choose_rocm
from .tuning import faster_but_older, tune
from .wheel_constraints import compiled_tensorrt

#: The checks of every plan, less those that its release lacks. A lock lists its checks in the order of these tables.
CHECKS = ("import", "session", "fit", "save-load", "autograph", "xla")
#: Maps each check of a CUDA stack to the component with which it comes.
CUDA_CHECKS = {
    "libraries": "cuda",
    "cudnn-parts": "cudnn",
    "ptxas": "ptxas",
    "libdevice": "ptxas",
    "nccl": "nccl",
    "tensorrt": "tensorrt",
    "nvcc": "nvcc",
}
ROCM_CHECKS = ("libraries", "loader", "rocm")
#: The driver's limit, 4 GiB. Its default is smaller than TensorFlow's kernels, which it would compile at every start.
JIT_CACHE_BYTES = 4 << 30
#: The glibc that conda-forge's Python needs.
OLDEST_GLIBC = "2.17"


@dataclass(frozen=True)
class GpuPart:
    """What CUDA or ROCm adds to a plan. For the CPU it is empty."""

    builds: tuple[Build, ...] = ()
    components: dict[str, str] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    warnings: tuple[Cause, ...] = ()
    nvidia_driver: str | None = None
    floor_for: tuple[str, str] | None = None
    leeway: dict[str, str] = field(default_factory=dict)
    gfx: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    xla_flags: list[str] = field(default_factory=list)


def plan_wheel(
    wheel: Wheel,
    request: Request,
    hardware: Hardware,
    catalog: Catalog,
    kept: Stack | None,
    named: list[Companion],
    discovered: Discovered,
) -> Plan:
    """Return the plan for one wheel, or raise `RefusedError` with the first thing that stands in its way."""
    companions = CompanionNeeds(named, wheel.release, catalog)
    companion_warnings = companions.warnings()
    if companions.keras2:
        request = replace(request, extras=(*request.extras, "keras2"))
    request = with_implied(request, wheel, catalog)
    rules = tuple(rule for rule in catalog.rules_of(wheel) if rule.extra is None or rule.extra in request.wanted)
    _check_tensorrt(wheel, request, catalog)

    patched_for = gpus_that_need_the_patch(wheel, capabilities_of(hardware), catalog)
    if patched_for:
        wheel = with_portable_ptx(wheel)
    kept_versions = kept.components if kept else {}
    gpu = _gpu_part(wheel, request, hardware, catalog, kept_versions, discovered)
    python = _python(wheel, rules, gpu.builds, request, catalog, kept)
    linked = choose_linked(wheel, request, hardware, catalog)
    tuned = tune(wheel, request, hardware, catalog)
    implied = request
    if tuned.mkl_dnn:
        implied = replace(implied, extras=(*implied.extras, "mkl_dnn"))
    if linked.mpi and "mpi" in request.wanted:
        implied = replace(implied, mpi=linked.mpi)
    extras = choose_extras(wheel.release, python, rules, implied, catalog, kept_versions)

    lacking = set(wheel.lacks).union(*(rule.lacks for rule in rules))
    usual_checks = [check for check in CHECKS if check not in lacking]
    required_by_rules = [line for rule in rules for line in rule.requires]
    plan = Plan(
        wheel=wheel,
        stack=Stack(
            tensorflow=wheel.release,
            package=wheel.package,
            python=python,
            accelerator=wheel.accelerator,
            components=gpu.components | linked.components | extras.components,
        ),
        needs=Needs(
            glibc=max(wheel.glibc, OLDEST_GLIBC, key=parts),
            cpu_flags=_cpu_flags(wheel, rules),
            nvidia_driver=gpu.nvidia_driver,
            gfx=gpu.gfx,
            lacks=gpu.lacks,
        ),
        runtime=Runtime(
            libraries=gpu.libraries,
            variables=tuned.variables | linked.variables | extras.variables | gpu.variables,
            checks=[*usual_checks, *gpu.checks, *extras.checks, *companions.checks],
            linked=linked.names,
            xla_flags=gpu.xla_flags,
        ),
        builds=(*gpu.builds, *linked.builds, *extras.builds),
        requirements=(*required_by_rules, *extras.requirements, *companions.requirements),
        bounds={bound: rule.reason for rule in rules if not rule.beside for bound in rule.bounds},
        yielding=tuple(bound for rule in rules if rule.yields for bound in rule.bounds),
        conditional=tuple(rule for rule in rules if rule.beside),
        warnings=(
            *(cause("wheel-patched", tensorflow=wheel.version, gpu=each, patch=PORTABLE_PTX) for each in patched_for),
            *gpu.warnings,
            *_unused(wheel, request),
            *faster_but_older(wheel, request, hardware, catalog),
            *companion_warnings,
        ),
        leeway=gpu.leeway,
        floor_for=gpu.floor_for,
        optimizations=tuned.reasons,
        companion_bounds=companions.bounds,
        companion_floors=companions.floors,
        patches=(catalog.patches_of(wheel)[python],) if patched_for else (),
    )
    return with_compilers(plan, request, hardware, catalog)


def _gpu_part(
    wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog, kept: dict[str, str], discovered: Discovered
) -> GpuPart:
    """Choose CUDA or ROCm, whichever the wheel is built for."""
    if wheel.cuda:
        cuda = CudaChooser(wheel, request, capabilities_of(hardware), catalog, kept, discovered).choose()
        installed = {build.component for build in cuda.builds}
        checks = [check for check, component in CUDA_CHECKS.items() if component in installed]
        if wheel.cuda.opens:
            checks.append("loader")
        compiles_all = any(ptx.family == "cpp" for ptx in cuda.ptx)
        return GpuPart(
            builds=cuda.builds,
            components=cuda.components,
            libraries=cuda.libraries,
            variables={"CUDA_CACHE_MAXSIZE": str(JIT_CACHE_BYTES)} if compiles_all else {},
            checks=tuple(checks),
            warnings=cuda.warnings,
            nvidia_driver=cuda.driver,
            floor_for=next(((ptx.gpu, ptx.version) for ptx in cuda.ptx if ptx.driver == cuda.driver), None),
            leeway=cuda.leeway,
            xla_flags=cuda.xla_flags,
        )
    if wheel.rocm:
        rocm = choose_rocm(wheel, request, hardware, catalog)
        return GpuPart(
            builds=rocm.builds,
            components=rocm.components,
            libraries=rocm.libraries,
            variables=rocm.variables,
            checks=ROCM_CHECKS,
            warnings=rocm.warnings,
            gfx=rocm.gfx,
            lacks=rocm.lacks,
        )
    return GpuPart()


def _unused(wheel: Wheel, request: Request) -> list[Cause]:
    """Warn of what was asked for another accelerator. It is left out, so that one setting serves a mixed fleet."""
    warnings = []
    for accelerator, components in {"cuda": {"cuda", *AROUND_CUDA}, "rocm": {"rocm"}}.items():
        asked = request.wanted & components
        if asked and accelerator != wheel.accelerator:
            warnings.append(cause(f"needs-{accelerator}", components=sorted(asked)))
    return warnings


def _check_tensorrt(wheel: Wheel, request: Request, catalog: Catalog) -> None:
    """Refuse a release that cannot use TensorRT, if that is wanted.

    A CPU wheel is refused too, so that the hosts of a mixed fleet agree on the release.
    """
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
    """Return the best Python that the wheel, the project, the rules and the builds all allow."""
    if request.python not in ("auto", *catalog.pythons):
        first, *__, last = sorted(catalog.pythons, key=parts)
        raise RefusedError(cause("python-not-offered", python=request.python, first=first, last=last))
    choices = [python for python in _preferred_pythons(request, catalog, kept) if python in wheel.pythons]
    allowed = [python for python in choices if request.allows(wheel.release, python, wheel.arch, catalog.pythons)]
    if choices and not allowed:
        asked = list(request.conditions)
        if request.pythons:
            asked.append(f"Python {request.pythons}")
        raise RefusedError(cause("python-excluded", tensorflow=wheel.version, has=wheel.pythons, lines=asked))
    limits = {rule.pythons: rule.reason for rule in rules if rule.pythons}
    for build in builds:
        limits[build.pythons] = f"{' '.join(build.packages)} {build.version} has no wheel for it"
    for python in allowed:
        reason = next((reason for bounds, reason in limits.items() if not within(python, bounds)), None)
        if reason is None:
            return python
        if python == request.python:
            raise RefusedError(cause("python-fault", tensorflow=wheel.version, python=python, reason=reason))
    shown = "that tfrig can install" if request.python == "auto" else request.python
    raise RefusedError(cause("python-unsupported", tensorflow=wheel.version, python=shown, has=wheel.pythons))


def _preferred_pythons(request: Request, catalog: Catalog, kept: Stack | None) -> list[str]:
    if request.python != "auto":
        return [request.python]
    return [kept.python, *catalog.pythons] if kept else catalog.pythons


def _cpu_flags(wheel: Wheel, rules: tuple[Rule, ...]) -> list[str]:
    if wheel.arch != "x86_64":
        return []
    flags = set(wheel.cpu_flags).union(*(rule.cpu_flags for rule in rules))
    if wheel.package.endswith("-avx512"):
        flags.add("avx512f")
    return sorted(flags)
