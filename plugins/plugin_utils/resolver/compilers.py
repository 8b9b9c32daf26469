"""What `compiler` and `horovod` add to a plan."""

from dataclasses import replace
from itertools import groupby

from ..base.packaging_compat import Requirement
from ..base.versions import at_least, parts, shortened, within
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import holds
from .model import Plan, RefusedError, cause

PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
MPI_SONAMES = {"mpich": "libmpi.so.12", "openmpi": "libmpi.so.40"}


def with_implied(request: Request, wheel: Wheel, catalog: Catalog) -> Request:
    """Horovod among the packages counts as asking for it. It brings what it is built with, and Keras 2."""
    if _horovod_lines(request, wheel) or "horovod" in request.wanted:
        _check("horovod", wheel, catalog)
        if wheel.rocm:
            raise RefusedError(cause("horovod-on-rocm"))
        more = ("horovod", "compiler", "mpi", "keras2", *(("nccl", "nvcc") if wheel.cuda else ()))
        return replace(request, extras=(*request.extras, *more))
    if "compiler" in request.wanted:
        _check("compiler", wheel, catalog)
    return request


def _horovod_lines(request: Request, wheel: Wheel) -> list[Requirement]:
    lines = (Requirement(line) for line in (*request.packages, *request.conda) if line.startswith("horovod"))
    return [x for x in lines if x.name == "horovod" and any(holds(x, python, wheel.arch) for python in wheel.pythons)]


def _check(component: str, wheel: Wheel, catalog: Catalog) -> None:
    releases = catalog.read("compiling")[component]["releases"]
    if not within(wheel.release, releases):
        series = sorted({shortened(x, 2) for x in catalog.releases}, key=parts)
        runs = [list(run) for works, run in groupby(series, lambda x: within(x, releases)) if works]
        those = " and ".join(f"{run[0]} to {run[-1]}" for run in runs)
        raise RefusedError(cause(f"{component}-unusable", tensorflow=wheel.release, those=those))


def with_compilers(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Plan:
    """mpicc needs GCC too, which then stays off PATH."""
    if "compiler" in request.wanted:
        plan = with_compiler(plan, hardware, catalog)
        plan = replace(plan, runtime=replace(plan.runtime, checks=[*plan.runtime.checks, "compiler"]))
    elif "mpi" in request.wanted:
        plan = replace(plan, builds=(*plan.builds, _gcc(hardware, catalog)))
    return _with_horovod(plan, request, hardware, catalog) if "horovod" in request.wanted else plan


def with_compiler(plan: Plan, hardware: Hardware, catalog: Catalog) -> Plan:
    """Where it could not make a custom op for this TensorFlow, it only builds source packages."""
    data, stack, gcc = catalog.read("compiling"), plan.stack, _gcc(hardware, catalog)
    cmake = Build("cmake", data["cmake"]["version"], "conda", data["cmake"]["packages"])
    plan = replace(plan, builds=(*(x for x in plan.builds if x not in (gcc, cmake)), gcc, cmake))
    if "compiler" in stack.components or not within(plan.wheel.release, data["compiler"]["releases"]):
        return plan
    components = {**stack.components, "compiler": gcc.version, "cmake": cmake.version}
    runtime = replace(plan.runtime, op_standard=op_standard(plan.wheel.release, catalog))
    return replace(plan, stack=replace(stack, components=components), runtime=runtime)


def op_standard(release: str, catalog: Catalog) -> str:
    standards = catalog.read("compiling")["compiler"]["op_standards"]
    return next((standard for releases, standard in standards.items() if within(release, releases)), "")


def _gcc(hardware: Hardware, catalog: Catalog) -> Build:
    data, platform = catalog.read("compiling")["compiler"], PLATFORMS[hardware.arch]
    sysroot = [data["sysroots"][0], *(x for x in data["sysroots"] if at_least(hardware.glibc_level, x))][-1]
    packages = {name.format(platform=platform): pin for name, pin in data["packages"].items()}
    return Build("compiler", data["version"], "conda", {**packages, f"sysroot_{platform}": sysroot})


def _with_horovod(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Plan:
    """A pin of the user's wins."""
    data, stack, runtime = catalog.read("compiling")["horovod"], plan.stack, plan.runtime
    is_pinned = any(line.specifier for line in _horovod_lines(request, plan.wheel))
    variables = dict(data["variables"])
    if plan.wheel.cuda:
        # Code for the first GPU of a family runs on all of it, and an older nvcc knows only that one.
        families = {parts(x)[0] for x in (gpu.arch for gpu in hardware.nvidia_gpus if gpu.arch)}
        targets = ",".join(str(35 if family == 3 else 10 * family) for family in sorted(families))
        variables |= data["cuda_variables"] | ({"HOROVOD_BUILD_CUDA_CC_LIST": targets} if targets else {})
    soname = next(soname for name, soname in MPI_SONAMES.items() if name in stack.components)
    return replace(
        plan,
        stack=replace(stack, components={**stack.components, "horovod": data["version"]}),
        requirements=(*plan.requirements, "horovod" if is_pinned else f"horovod=={data['version']}"),
        runtime=replace(runtime, checks=[*runtime.checks, "horovod"], linked={**runtime.linked, soname: soname}),
        build_variables={"horovod": variables},
    )
