"""Why a TensorFlow does not use the GPU, from the wheel down to the libraries."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ...module_utils.common.errors import TfrigError, not_none
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.request import Request
from ..driver.nvidia_plan import plan_driver
from ..explain import render
from ..explain.messages import DRIVER_FIXES
from ..explain.preflight import preflight_problem
from ..resolver.host_constraints import usable_gpus
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..resolver.wheel_constraints import WheelFit
from .evidence import Evidence, Finding

#: One GPU trains without these. They serve the profiler, or several GPUs.
OPTIONAL = ("libcupti", "libnccl", "libnvshmem", "libnvrtc")


def gpu_findings(evidence: Evidence, catalog: Catalog) -> list[Finding]:
    return [
        *_wrong_package(evidence),
        *_driver(evidence, catalog),
        *(list(_gpus(evidence, catalog)) or _preflight(evidence)),
        *_libraries(evidence, catalog),
    ]


def _wrong_package(evidence: Evidence) -> Iterator[Finding]:
    tf, gpus = evidence.tf, usable_gpus(evidence.hardware)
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
    said = hardware.driver_trouble or "nvidia-smi is not there, and no module is loaded"
    message, fix = "This host has an NVIDIA GPU but no working driver.", "Run gpu_box.yml -K."
    if evidence.driver_facts is None:
        fix = DRIVER_FIXES[hardware.driver_owner or "wsl2"].format(driver="a current NVIDIA driver")
        fix = f"{fix[0].upper()}{fix[1:]}."
    elif evidence.driver_facts.libraries:
        try:
            plan = not_none(plan_driver(hardware, "0", "auto", "auto", evidence.driver_facts, catalog))
        except TfrigError as error:
            message, fix = error.problem.message, error.problem.fix
        else:
            message, fix = (message, f"{fix} {plan.reason}.") if plan.has_steps else (f"{plan.reason}.", "Reboot.")
    yield Finding("driver-missing", message, fix, said)


def _preflight(evidence: Evidence) -> Iterator[Finding]:
    if detail := evidence.failures.get("preflight"):
        problem = preflight_problem(detail, evidence.hardware)
        yield Finding(
            **vars(problem),
            evidence=f"a tiny kernel, run without TensorFlow on driver {evidence.hardware.nvidia_driver}",
        )


def _gpus(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """What the plan would refuse: a GPU that the release cannot use, or a driver that is too old for it."""
    tf, hardware = evidence.tf, evidence.hardware
    works = evidence.answer("gpus") and not evidence.failures
    if works or not (tf.wheel and tf.wheel.cuda and usable_gpus(hardware)):
        return
    request, hardware = (Request(tf.version, "cuda"), replace(hardware, nvidia_driver=hardware.nvidia_driver or "9999"))
    outcome = resolve(request, hardware, catalog)
    if not isinstance(outcome, Plan) and outcome.cause.kind.startswith(("gpu-", "driver-")):
        problem = render.refusal(outcome.cause, request, hardware, catalog)
        cards = ", ".join(f"{gpu.name or 'a GPU'} ({gpu.arch})" for gpu in usable_gpus(hardware))
        yield Finding(**vars(problem), evidence=f"{cards}, driver {evidence.hardware.nvidia_driver}")


def _libraries(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    tf, on_disk = evidence.tf, evidence.tf.inventory["libraries"]
    if not (tf.wheel and tf.wheel.cuda) or (evidence.accelerator != "cuda" and not tf.wheel.links):
        return
    errors = {
        name: each["error"]
        for name, each in evidence.libraries.items()
        if "error" in each and not name.startswith(OPTIONAL)
    }
    # The loader names the file that it could not find, which may be one that the library needs.
    missing = {error.partition(":")[0]: error for error in errors.values()}
    path = f"LD_LIBRARY_PATH is {tf.inventory['library_path'] or 'not set'}"
    built = WheelFit(tf.wheel, catalog).built
    if hidden := sorted(name for name in missing if name in on_disk):
        wheels = {directory for directories in on_disk.values() for directory in directories if "/nvidia/" in directory}
        directories = {on_disk[name][0] for name in hidden}
        directories |= wheels if directories & wheels else set()
        message = f"TensorFlow does not find {', '.join(hidden)}, although they are installed."
        joined = shlex.quote(":".join(sorted(directories)))
        fix = f'Before Python starts: export LD_LIBRARY_PATH={joined}:"$LD_LIBRARY_PATH"'
        yield Finding("library-path", message, fix, f"{missing[hidden[0]]}; {path}")
    if absent := sorted(missing.keys() - on_disk.keys()):
        stems = tuple(f"{name.partition('.so')[0]}.so." for name in absent)
        others = [f"{on_disk[name][0]}/{name}" for name in sorted(on_disk, key=len) if name.startswith(stems)][:3]
        message = f"TensorFlow {tf.version} asks for {', '.join(absent)}, and this host has "
        fix = f"Install CUDA {built['cuda']} with cuDNN {shortened(built['cudnn'], 2)}, for which it was built."
        if others:
            yield Finding(
                "cuda-mismatch", f"{message}another CUDA's.", fix, f"{missing[absent[0]]}; found {', '.join(others)}"
            )
        else:
            yield Finding("library-missing", f"{message}none.", fix, f"{missing[absent[0]]}; {path}")
    yield from _cudnn(evidence, WheelFit(tf.wheel, catalog), catalog)


def _cudnn(evidence: Evidence, fit: WheelFit, catalog: Catalog) -> Iterator[Finding]:
    for library in (each for each in evidence.libraries.values() if "version" in each):
        major, rest = divmod(library["version"], 10000 if library["version"] >= 90000 else 1000)
        version = f"{major}.{rest // 100}.{rest % 100}"
        for objection in fit.objections("cudnn", version, None):
            fix = f"Install cuDNN {fit.built['cudnn']}, or put it first on LD_LIBRARY_PATH."
            yield Finding("cudnn-too-old", render.message(objection, catalog), fix, f"it loads {library['path']}")


def unseen_gpus(evidence: Evidence) -> Iterator[Finding]:
    if any(gpu.present for gpu in usable_gpus(evidence.hardware)) and not evidence.answer("gpus"):
        fix = "Check CUDA_VISIBLE_DEVICES, and that this user may open /dev/nvidia*."
        yield Finding(
            "gpu-unseen", "TensorFlow sees no GPU.", fix, f"driver {evidence.hardware.nvidia_driver} lists one"
        )
