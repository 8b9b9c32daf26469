"""Why a TensorFlow does not use the GPU, from the wheel down to the libraries."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.text import Command, PerAdapter, text
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..catalog.wheel import Wheel
from ..config.request import Request
from ..driver.nvidia_plan import plan_driver
from ..explain import render
from ..explain.messages import DRIVER_FIXES, EXPLANATIONS
from ..explain.preflight import preflight_problem
from ..resolver.gpu_constraints import GpuFit
from ..resolver.host_constraints import capabilities_of, usable_gpus
from ..resolver.model import NOTHING_DISCOVERED, Cause, Refusal, RefusedError
from ..resolver.resolve import resolve
from ..resolver.wheel_constraints import WheelFit
from .evidence import Evidence, Finding, InstalledTensorFlow, not_on_the_path

#: The libraries without which one GPU still trains. They serve the profiler, or several GPUs.
OPTIONAL = ("libcupti", "libnccl", "libnvshmem", "libnvrtc")


def gpu_findings(evidence: Evidence, catalog: Catalog) -> list[Finding]:
    """Return what keeps a TensorFlow from the host's NVIDIA GPUs."""
    on_the_gpus = list(_gpus(evidence, catalog)) or list(_preflight(evidence))
    return [
        *_wrong_package(evidence),
        *_driver(evidence, catalog),
        *on_the_gpus,
        *_libraries(evidence, catalog),
    ]


def _wrong_package(evidence: Evidence) -> Iterator[Finding]:
    tf = evidence.tf
    gpus = usable_gpus(evidence.hardware)
    if gpus and not evidence.is_cuda_build and (evidence.answer("import") or tf.wheel):
        other = "tensorflow-gpu" if re.match(r"1\.|2\.0\.", tf.version) else "tensorflow"
        fix = f"Uninstall it, and install {other}=={tf.version} and the CUDA that goes with it."
        yield Finding(
            "cpu-only-build",
            f"{tf.package} {tf.version} is built for the CPU only, and this host has a GPU.",
            fix if evidence.hardware.arch == "x86_64" else "PyPI has no CUDA wheel for this architecture.",
            f"it was built without CUDA; the host has {gpus[0].name or f'compute capability {gpus[0].arch}'}",
        )


def _driver(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    hardware = evidence.hardware
    if hardware.nvidia_driver or not any(gpu.present for gpu in usable_gpus(hardware)):
        return
    shown_by = hardware.driver_trouble or "nvidia-smi is not there, and no module is loaded"
    yield Finding.of(_driver_problem(evidence, catalog), shown_by)


def _driver_problem(evidence: Evidence, catalog: Catalog) -> Problem:
    """Return why the host has no working driver, and what an install would do about it."""
    hardware = evidence.hardware
    message = "This host has an NVIDIA GPU but no working driver."
    install = text("Run ", Command("install"), PerAdapter(" -K", ""), ".")
    if evidence.driver_facts is None:
        fix = DRIVER_FIXES[hardware.driver_owner or "wsl2"].format(driver="a current NVIDIA driver")
        return Problem("driver-missing", message, f"{fix[0].upper()}{fix[1:]}.")
    if not evidence.driver_facts.libraries:
        return Problem("driver-missing", message, install)
    try:
        plan = not_none(plan_driver(hardware, "0", "auto", "auto", evidence.driver_facts, catalog))
    except TfrigError as error:
        return Problem("driver-missing", error.problem.message, error.problem.fix)
    if plan.has_steps:
        return Problem("driver-missing", message, text(install, " ", plan.reason, "."))
    return Problem("driver-missing", text(plan.reason, "."), "Reboot.")


def _preflight(evidence: Evidence) -> Iterator[Finding]:
    if evidence.failures.get("preflight"):
        problem = preflight_problem(evidence.checks["preflight"], evidence.hardware)
        yield Finding.of(problem, f"a tiny kernel, run without TensorFlow on driver {evidence.hardware.nvidia_driver}")


def _gpus(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """Yield what a plan would refuse: a GPU that the release cannot use, or a driver that is too old for it."""
    tf = evidence.tf
    gpus = usable_gpus(evidence.hardware)
    works = evidence.answer("gpus") and not evidence.failures
    if works or not (tf.wheel and tf.wheel.cuda and gpus):
        return
    request = Request(tf.version, "cuda")
    # A missing driver has a finding of its own, so here it counts as new enough.
    hardware = replace(evidence.hardware, nvidia_driver=evidence.hardware.nvidia_driver or "9999")
    outcome = resolve(request, hardware, catalog)
    cards = ", ".join(f"{gpu.name or 'a GPU'} ({gpu.arch})" for gpu in gpus)
    shown_by = f"{cards}, driver {evidence.hardware.nvidia_driver}"
    if not isinstance(outcome, Refusal):
        for reason in _what_a_plan_mends(evidence, tf.wheel, catalog):
            fix = text("Install it with ", Command("install"), ", which adapts it to this GPU.")
            yield Finding(render.code_of(reason), render.message(reason, catalog), fix, shown_by)
    elif EXPLANATIONS[outcome.cause.kind].offers_cpu:
        yield Finding.of(render.refusal(outcome.cause, request, hardware, catalog, NOTHING_DISCOVERED), shown_by)


def _what_a_plan_mends(evidence: Evidence, wheel: Wheel, catalog: Catalog) -> list[Cause]:
    """Return why a wheel cannot use the GPUs as it is installed: it lacks the patch, or its cuDNN is too old."""
    try:
        fit = GpuFit(wheel, capabilities_of(evidence.hardware), catalog, allow_unsupported=False)
    except RefusedError as refused:
        return [refused.cause]
    return [reason for version, __ in _loaded_cudnn(evidence) for reason in fit.objections("cudnn", version)]


def _loaded_cudnn(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Yield the version and the path of the cuDNN that loads."""
    for library in evidence.libraries.values():
        if "version" in library:
            major, rest = divmod(library["version"], 10000 if library["version"] >= 90000 else 1000)
            minor, patch = divmod(rest, 100)
            yield f"{major}.{minor}.{patch}", library["path"]


def _libraries(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """Yield the findings on CUDA's libraries: those that are not on the path, not installed, or too old."""
    tf = evidence.tf
    if not (tf.wheel and tf.wheel.cuda) or (evidence.accelerator != "cuda" and not tf.wheel.links):
        return
    errors = [
        library["error"]
        for name, library in evidence.libraries.items()
        if "error" in library and not name.startswith(OPTIONAL)
    ]
    # The loader names the file that it could not find, which may be one that the library needs.
    missing = {error.partition(":")[0]: error for error in errors}
    on_disk = tf.inventory["libraries"]
    fit = WheelFit(tf.wheel, catalog)
    if hidden := sorted(missing.keys() & on_disk.keys()):
        wheels = {directory for directories in on_disk.values() for directory in directories if "/nvidia/" in directory}
        directories = {on_disk[name][0] for name in hidden}
        if directories & wheels:
            directories |= wheels
        yield not_on_the_path(hidden, directories, missing[hidden[0]], tf)
    if absent := sorted(missing.keys() - on_disk.keys()):
        yield _not_installed(absent, missing[absent[0]], tf, fit)
    yield from _cudnn(evidence, fit, catalog)


def _not_installed(sonames: list[str], error: str, tf: InstalledTensorFlow, fit: WheelFit) -> Finding:
    on_disk = tf.inventory["libraries"]
    stems = tuple(f"{soname.partition('.so')[0]}.so." for soname in sonames)
    others = [f"{on_disk[name][0]}/{name}" for name in sorted(on_disk, key=len) if name.startswith(stems)]
    asks = f"TensorFlow {tf.version} asks for {', '.join(sonames)}"
    fix = f"Install CUDA {fit.built['cuda']} with cuDNN {shortened(fit.built['cudnn'], 2)}, for which it was built."
    if others:
        found = f"{error}; found {', '.join(others[:3])}"
        return Finding("cuda-mismatch", f"{asks}, and this host has another CUDA's.", fix, found)
    return Finding("library-missing", f"{asks}, and this host has none.", fix, f"{error}; {tf.search_path}")


def _cudnn(evidence: Evidence, fit: WheelFit, catalog: Catalog) -> Iterator[Finding]:
    """Yield a finding if the cuDNN that loads is not one that the wheel can use."""
    for version, path in _loaded_cudnn(evidence):
        for objection in fit.objections("cudnn", version, None):
            fix = f"Install cuDNN {fit.built['cudnn']}, or put it first on LD_LIBRARY_PATH."
            yield Finding("cudnn-too-old", render.message(objection, catalog), fix, f"it loads {path}")


def unseen_gpus(evidence: Evidence) -> Iterator[Finding]:
    """Yield a finding if the host has an NVIDIA GPU and TensorFlow sees none."""
    if any(gpu.present for gpu in usable_gpus(evidence.hardware)) and not evidence.answer("gpus"):
        fix = "Check CUDA_VISIBLE_DEVICES, and that this user may open /dev/nvidia*."
        shown_by = f"driver {evidence.hardware.nvidia_driver} lists one"
        yield Finding("gpu-unseen", "TensorFlow sees no GPU.", fix, shown_by)
