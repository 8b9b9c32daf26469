"""What the extras `compiler` and `horovod` add to a plan."""

from dataclasses import replace
from itertools import groupby

from ..base.packaging_compat import Requirement
from ..base.versions import at_least, parts, shortened, within
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import requirement_applies
from .model import Plan, RefusedError, cause

#: The name that conda has for each architecture.
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
MPI_SONAMES = {"mpich": "libmpi.so.12", "openmpi": "libmpi.so.40"}


def with_implied(request: Request, wheel: Wheel, catalog: Catalog) -> Request:
    """Return the request with the extras that Horovod needs, or refuse a wheel for which nothing can be compiled.

    Horovod among the packages counts as asking for it. It brings what it is built with, and Keras 2.
    """
    if _horovod_lines(request, wheel) or "horovod" in request.wanted:
        _require_release(catalog.compiling.horovod.releases, "horovod-unusable", wheel, catalog)
        if wheel.rocm:
            raise RefusedError(cause("horovod-on-rocm"))
        implied = ["horovod", "compiler", "mpi", "keras2"]
        if wheel.cuda:
            implied += ["nccl", "nvcc"]
        return replace(request, extras=(*request.extras, *implied))
    if "compiler" in request.wanted:
        _require_release(catalog.compiling.compiler.releases, "compiler-unusable", wheel, catalog)
    return request


def _horovod_lines(request: Request, wheel: Wheel) -> list[Requirement]:
    """Return the user's requirements for Horovod that apply to some Python of this wheel."""
    lines = [Requirement(line) for line in (*request.packages, *request.conda) if line.startswith("horovod")]
    return [
        line
        for line in lines
        if line.name == "horovod" and any(requirement_applies(line, python, wheel.arch) for python in wheel.pythons)
    ]


def _require_release(releases: str, kind: str, wheel: Wheel, catalog: Catalog) -> None:
    """Refuse a wheel outside a range of releases, with a cause of this kind that lists the series inside it."""
    if within(wheel.release, releases):
        return
    all_series = sorted({shortened(release, 2) for release in catalog.releases}, key=parts)
    spans = [list(span) for works, span in groupby(all_series, lambda series: within(series, releases)) if works]
    those = " and ".join(f"{span[0]} to {span[-1]}" for span in spans)
    raise RefusedError(cause(kind, tensorflow=wheel.release, those=those))


def with_compilers(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Plan:
    """Return the plan with the compiler and Horovod, where they are wanted."""
    if "compiler" in request.wanted:
        plan = with_compiler(plan, hardware, catalog)
        plan = replace(plan, runtime=replace(plan.runtime, checks=[*plan.runtime.checks, "compiler"]))
    elif "mpi" in request.wanted:  # mpicc needs GCC too, which then stays off PATH.
        plan = replace(plan, builds=(*plan.builds, _gcc(hardware, catalog)))
    if "horovod" in request.wanted:
        plan = _with_horovod(plan, request, hardware, catalog)
    return plan


def with_compiler(plan: Plan, hardware: Hardware, catalog: Catalog) -> Plan:
    """Return the plan with GCC and CMake.

    Where GCC could not make a custom op for this TensorFlow, they only build source packages, and the stack does
    not list them.
    """
    compiling = catalog.compiling
    gcc = _gcc(hardware, catalog)
    cmake = Build("cmake", compiling.cmake.version, "conda", compiling.cmake.packages)
    others = [build for build in plan.builds if build not in (gcc, cmake)]
    plan = replace(plan, builds=(*others, gcc, cmake))
    if "compiler" in plan.stack.components or not within(plan.wheel.release, compiling.compiler.releases):
        return plan
    components = {**plan.stack.components, "compiler": gcc.version, "cmake": cmake.version}
    runtime = replace(plan.runtime, op_standard=op_standard(plan.wheel.release, catalog))
    return replace(plan, stack=replace(plan.stack, components=components), runtime=runtime)


def op_standard(release: str, catalog: Catalog) -> str:
    """Return the C++ standard that a custom op needs, or "" if TensorFlow's own flags say it."""
    standards = catalog.compiling.compiler.op_standards
    return next((standard for releases, standard in standards.items() if within(release, releases)), "")


def _gcc(hardware: Hardware, catalog: Catalog) -> Build:
    """Return GCC with the newest sysroot that is no newer than the glibc of the hardware class."""
    compiler = catalog.compiling.compiler
    platform = PLATFORMS[hardware.arch]
    usable = [sysroot for sysroot in compiler.sysroots if at_least(hardware.glibc_level, sysroot)]
    packages = {name.format(platform=platform): pin for name, pin in compiler.packages.items()}
    packages[f"sysroot_{platform}"] = usable[-1] if usable else compiler.sysroots[0]
    return Build("compiler", compiler.version, "conda", packages)


def _with_horovod(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Plan:
    """Return the plan with Horovod, in the catalog's version unless the user has pinned another."""
    horovod = catalog.compiling.horovod
    is_pinned = any(line.specifier for line in _horovod_lines(request, plan.wheel))
    variables = dict(horovod.variables)
    if plan.wheel.cuda:
        variables |= horovod.cuda_variables
        # Code for the first GPU of a family runs on all of it, and an older nvcc knows only that one.
        families = sorted({parts(gpu.arch)[0] for gpu in hardware.nvidia_gpus if gpu.arch})
        if families:
            targets = ["35" if family == 3 else f"{family}0" for family in families]
            variables["HOROVOD_BUILD_CUDA_CC_LIST"] = ",".join(targets)
    soname = next(soname for name, soname in MPI_SONAMES.items() if name in plan.stack.components)
    runtime = plan.runtime
    return replace(
        plan,
        stack=replace(plan.stack, components={**plan.stack.components, "horovod": horovod.version}),
        requirements=(*plan.requirements, "horovod" if is_pinned else f"horovod=={horovod.version}"),
        runtime=replace(runtime, checks=[*runtime.checks, "horovod"], linked={**runtime.linked, soname: soname}),
        build_variables={"horovod": variables},
    )
