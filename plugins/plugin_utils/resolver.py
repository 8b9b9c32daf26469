"""The plan: a pure function of request, hardware and catalog."""

from __future__ import annotations

from dataclasses import replace

from .catalog import Catalog, Rule, Wheel
from .cuda_stack import CudaChooser, CudaStack
from .hardware import Gpu, Hardware
from .plan import Cause, Needs, Plan, Refusal, RefusedError, Runtime, Stack, cause
from .request import Request
from .versions import at_least, parts, shortened, within

CHECKS = ("import", "session", "fit", "save-load", "autograph", "xla")
CUDA_CHECKS = ("libraries", "cudnn-parts", "ptxas", "libdevice", "loader")
#: The driver's limit, 4 GiB. Its default is smaller than TensorFlow's kernels, which it would compile at every start.
JIT_CACHE_BYTES = 4 << 30
#: NVIDIA's first architecture that any release of TensorFlow can use.
OLDEST_CAPABILITY = "3.0"


def resolve(request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None = None) -> Plan | Refusal:
    """`kept` is the stack of an earlier lock. Each of its versions stays if it still fits."""
    if refusal := host_refusal(request, hardware, catalog):
        return refusal
    accelerator = _accelerator(request, hardware, catalog)
    releases = [release for release in catalog.releases if within(release, request.releases)]
    if not releases:
        return Refusal(cause("unknown-release", asked=request.tensorflow))
    newest = releases[0]
    releases.sort(key=lambda release: kept is None or release != kept.tensorflow)
    causes: dict[str, Cause] = {}
    for release in releases:
        try:
            plan = _plan(release, accelerator, request, hardware, catalog, kept)
        except RefusedError as refused:
            causes[release] = refused.cause
            continue
        if reason := unmet_need(plan.stack, plan.needs, hardware):
            causes[release] = reason
            if reason.kind == "driver-missing":
                return Refusal(reason)
        else:
            return replace(plan, held_back=causes.get(newest) if request.tensorflow == "latest" else None)
    return Refusal(causes[newest])


def usable_gpus(hardware: Hardware) -> list[Gpu]:
    """NVIDIA's, less those that are older than TensorFlow itself and only drive a screen."""
    return [gpu for gpu in hardware.nvidia_gpus if not gpu.arch or at_least(gpu.arch, OLDEST_CAPABILITY)]


def host_refusal(request: Request, hardware: Hardware, catalog: Catalog) -> Refusal | None:
    """Why no release, and no lock, can work on this host."""
    if hardware.system in ("macos", "windows"):
        return Refusal(cause(hardware.system))
    if hardware.glibc is None:
        return Refusal(cause("no-glibc", os=hardware.os))
    accelerator = _accelerator(request, hardware, catalog)
    if accelerator == "rocm":
        return Refusal(cause("rocm-not-built"))
    if accelerator == "cuda" and (unknown := [gpu.pci_id or "?" for gpu in hardware.nvidia_gpus if not gpu.arch]):
        if hardware.nvidia_driver:
            return Refusal(cause("gpu-unknown", ids=unknown))
        return Refusal(_no_driver(hardware, "a current NVIDIA driver"))
    return None


def _accelerator(request: Request, hardware: Hardware, catalog: Catalog) -> str:
    if request.accelerator != "auto":
        return request.accelerator
    if usable_gpus(hardware):
        return "cuda"
    return "rocm" if any(gpu.vendor == "amd" and gpu.arch in catalog.amd_targets for gpu in hardware.gpus) else "cpu"


def unmet_need(stack: Stack, needs: Needs, hardware: Hardware) -> Cause | None:
    """The check of one host against a plan or a lock."""
    about = {"tensorflow": stack.tensorflow}
    if missing := [flag for flag in needs.cpu_flags if flag not in hardware.cpu_flags]:
        return cause("cpu-flag-missing", flags=missing, **about)
    if not at_least(hardware.glibc or "0", needs.glibc):
        return cause("glibc-too-old", needed=needs.glibc, found=hardware.glibc, **about)
    if needs.nvidia_driver and hardware.nvidia_driver:
        if not at_least(hardware.nvidia_driver, needs.nvidia_driver):
            cuda = stack.components["cuda"]
            return cause("driver-too-old", cuda=cuda, needed=needs.nvidia_driver, found=hardware.nvidia_driver, **about)
    elif needs.nvidia_driver and any(gpu.present for gpu in usable_gpus(hardware)):
        return _no_driver(hardware, f"NVIDIA driver {needs.nvidia_driver} or newer", needs.nvidia_driver)
    return None


def host_warnings(request: Request, stack: Stack, needs: Needs, hardware: Hardware) -> list[Cause]:
    """What this one host should hear, beyond the warnings of its class."""
    warnings = []
    usable = usable_gpus(hardware)
    if stack.accelerator == "cuda" and not any(gpu.present for gpu in usable):
        warnings.append(cause("no-gpu-checked", needed=needs.nvidia_driver))
    if request.accelerator != "cpu":
        for gpu in hardware.gpus if stack.accelerator == "cpu" else hardware.nvidia_gpus:
            if gpu not in usable:
                warnings.append(cause("gpu-ignored", vendor=gpu.vendor.upper(), arch=gpu.arch or gpu.pci_id))
    return warnings


def _no_driver(hardware: Hardware, driver: str, needed: str | None = None) -> Cause:
    place = "container" if hardware.container else hardware.system
    return cause("driver-missing", driver=driver, needed=needed, place=place, trouble=hardware.driver_trouble)


def _plan(
    release: str, accelerator: str, request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None
) -> Plan:
    rules = tuple(rule for rule in catalog.rules_for(release) if rule.extra in (None, *request.extras))
    wheel = _wheel(release, accelerator, hardware, catalog)
    python = _python(wheel, rules, request, catalog, kept)
    variables: dict[str, str] = {}
    checks = [check for check in CHECKS if not any(check in rule.lacks for rule in rules)]
    warnings: list[Cause] = []
    requirements = [line for rule in rules for line in rule.requires]
    cuda: CudaStack | None = None
    if accelerator == "cuda":
        capabilities = sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch}, key=parts)
        cuda = CudaChooser(wheel, request, capabilities, catalog, kept.components if kept else {}).choose()
        checks += [check for check in CUDA_CHECKS if check != "loader" or (wheel.cuda and wheel.cuda.opens)]
        warnings += cuda.warnings
        if cuda.through_ptx:
            variables["CUDA_CACHE_MAXSIZE"] = str(JIT_CACHE_BYTES)
    elif unused := sorted({*request.versions, *request.extras} & catalog.builds.keys()):
        warnings.append(cause("needs-cuda", components=unused))
    if "keras2" in request.extras:
        for package in filter(None, (rule.keras2 for rule in rules)):
            checks.append("keras2")
            requirements.append(f"{package}=={shortened(release, 2)}.*")
            variables["TF_USE_LEGACY_KERAS"] = "1"
    return Plan(
        stack=Stack(release, wheel.package, python, accelerator, cuda.components if cuda else {}),
        needs=Needs(max(wheel.glibc, "2.17", key=parts), _cpu_flags(wheel, rules), cuda.driver if cuda else None),
        runtime=Runtime(cuda.libraries if cuda else [], variables, checks),
        builds=cuda.builds if cuda else (),
        requirements=tuple(requirements),
        bounds={bound: rule.reason for rule in rules if not rule.beside for bound in rule.bounds},
        conditional=tuple(rule for rule in rules if rule.beside),
        warnings=tuple(warnings),
    )


def _wheel(release: str, accelerator: str, hardware: Hardware, catalog: Catalog) -> Wheel:
    wheel = catalog.wheels.get((release, hardware.arch, accelerator))
    if wheel is None:
        kind = "no-cuda-wheel" if (release, hardware.arch, "cpu") in catalog.wheels else "no-wheel"
        raise RefusedError(cause(kind, tensorflow=release, arch=hardware.arch, accelerator=accelerator))
    return wheel


def _python(wheel: Wheel, rules: tuple[Rule, ...], request: Request, catalog: Catalog, kept: Stack | None) -> str:
    choices = [*([kept.python] if kept else []), *catalog.pythons] if request.python == "auto" else [request.python]
    for python in choices:
        rule = next((rule for rule in rules if rule.pythons and not within(python, rule.pythons)), None)
        if python in wheel.pythons and not rule:
            return python
        if python in wheel.pythons and rule and python == request.python:
            raise RefusedError(cause("python-fault", tensorflow=wheel.version, python=python, reason=rule.reason))
    raise RefusedError(cause("python-unsupported", tensorflow=wheel.version, python=request.python, has=wheel.pythons))


def _cpu_flags(wheel: Wheel, rules: tuple[Rule, ...]) -> list[str]:
    return sorted({flag for rule in rules for flag in rule.cpu_flags}) if wheel.arch == "x86_64" else []
