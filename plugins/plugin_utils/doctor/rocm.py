"""Why a TensorFlow does not use an AMD GPU."""

import re
from collections.abc import Iterator

from ...module_utils.common.text import Set, Text, text
from ..catalog.loader import Catalog
from ..config.hardware import Gpu
from ..explain import render
from ..resolver.host_constraints import amdgpu_trouble, usable_gpus
from ..resolver.rocm import amd_gpus
from .evidence import Evidence, Finding, not_on_the_path

NOT_FOUND = re.compile(r"(lib[\w.+-]+): cannot open shared object file")


def rocm_findings(evidence: Evidence, catalog: Catalog) -> list[Finding]:
    """Return what keeps a TensorFlow from the host's AMD GPUs."""
    tf = evidence.tf
    hardware = evidence.hardware
    gpus = [gpu for gpu in amd_gpus(hardware, tf.is_rocm_build, catalog) if gpu.present]
    if not tf.is_rocm_build:
        message = f"{tf.package} {tf.version} is not built for ROCm, and this host has an AMD GPU."
        fix = "Uninstall it, and install tensorflow-rocm and the ROCm that goes with it."
        has_only_amd = gpus and not usable_gpus(hardware)
        return [Finding("cpu-only-build", message, fix, f"the host has {gpus[0].arch}")] if has_only_amd else []
    if not evidence.failures and (evidence.answer("gpus") or not gpus):
        return []
    found = [*_driver(gpus, evidence, catalog), *_targets(gpus, evidence, catalog), *_libraries(evidence, bool(gpus))]
    if found or evidence.failures:
        return found
    fix = "Check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and that this build accepts that target."
    return [Finding("gpu-unseen", "TensorFlow sees no GPU.", fix, f"the driver lists {gpus[0].arch}")]


def _driver(gpus: list[Gpu], evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    reason = amdgpu_trouble(gpus, evidence.hardware) if gpus else None
    if reason:
        yield Finding.of(render.warning(reason, catalog), f"/dev/kfd is {evidence.hardware.kfd or 'not there'}")


def _targets(gpus: list[Gpu], evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """Yield a finding for each kind of GPU that this build does not accept."""
    tf = evidence.tf
    facts = tf.wheel.rocm if tf.wheel else None
    built = facts.targets if facts else _targets_of_rocm(tf.inventory["rocm"], catalog)
    if not built or evidence.answer("gpus"):
        return
    for target in sorted({gpu.arch or "" for gpu in gpus}):
        override = catalog.rocm.override_for(target)
        if facts and {target, override} & set(facts.ignores):
            message = f"tensorflow-rocm {tf.version} ignores {target}: its list of GPUs has a typo."
            yield Finding("gpu-known-fault", message, "Install another release.", f"it has {''.join(facts.ignores)}")
        elif target not in built and not tf.inventory["gfx_override"]:
            message = f"tensorflow-rocm {tf.version} does not accept {target}."
            fix: Text = "Install another release."
            if override in built:
                fix = text(Set("gfx_override", True), f", and it runs as {override}.")
            yield Finding("gfx-unsupported", message, fix, f"it accepts {', '.join(built)}")


def _targets_of_rocm(series: str, catalog: Catalog) -> tuple[str, ...]:
    return next((release.targets for release in catalog.rocm.releases if release.version.startswith(f"{series}.")), ())


def _libraries(evidence: Evidence, has_gpu: bool) -> Iterator[Finding]:
    """Yield the findings on libraries that do not load.

    Without a GPU, TensorFlow needs only what it links, and HIP, for want of which it aborts at its first operation.
    """
    tf = evidence.tf
    on_disk = tf.inventory["libraries"]
    if "import" in evidence.failures:
        errors = [evidence.failures["import"]]
    else:
        relevant = [library for name, library in evidence.libraries.items() if has_gpu or "amdhip" in name]
        errors = [library["error"] for library in relevant if "error" in library]
    missing = list(dict.fromkeys(name for error in errors for name in NOT_FOUND.findall(error)))
    if hidden := [name for name in missing if name in on_disk]:
        yield not_on_the_path(hidden, {on_disk[name][0] for name in hidden}, errors[0], tf)
    if absent := [name for name in missing if name not in on_disk]:
        rocm = f"ROCm {tf.inventory['rocm']}" if tf.inventory["rocm"] else "the ROCm"
        message = f"TensorFlow {tf.version} asks for {', '.join(absent)}, and this host has none."
        fix = f"Install {rocm} for which it was built. A name with no version comes in the package for developers."
        yield Finding("library-missing", message, fix, f"{errors[0]}; {tf.search_path}")
