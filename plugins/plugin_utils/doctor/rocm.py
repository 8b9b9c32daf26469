"""Why a TensorFlow does not use an AMD GPU."""

import re
import shlex
from collections.abc import Iterator

from ..catalog.loader import Catalog
from ..config.hardware import Gpu
from ..explain import render
from ..resolver.host_constraints import amdgpu_trouble, usable_gpus
from ..resolver.rocm import amd_gpus
from .evidence import Evidence, Finding

NOT_FOUND = re.compile(r"(lib[\w.+-]+): cannot open shared object file")


def rocm_findings(evidence: Evidence, catalog: Catalog) -> list[Finding]:
    tf, hardware = evidence.tf, evidence.hardware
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
    if gpus and (reason := amdgpu_trouble(gpus, evidence.hardware)):
        said = f"/dev/kfd is {evidence.hardware.kfd or 'not there'}"
        yield Finding(**vars(render.warning(reason, catalog)), evidence=said)


def _targets(gpus: list[Gpu], evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    tf = evidence.tf
    facts = tf.wheel.rocm if tf.wheel else None
    release = next((x for x in catalog.rocm.releases if x.version.startswith(f"{tf.inventory['rocm']}.")), None)
    built = facts.targets if facts else release.targets if release else ()
    for target in sorted({gpu.arch or "" for gpu in gpus}) if built and not evidence.answer("gpus") else ():
        said, other = f"it accepts {', '.join(built)}", catalog.rocm.override_for(target)
        if facts and {target, other} & set(facts.ignores):
            message = f"tensorflow-rocm {tf.version} ignores {target}: its list of GPUs has a typo."
            yield Finding("gpu-known-fault", message, "Install another release.", f"it has {''.join(facts.ignores)}")
        elif target not in built and not tf.inventory["gfx_override"]:
            fix = (
                f"With tfrig_gfx_override: true, it runs as {other}." if other in built else "Install another release."
            )
            yield Finding("gfx-unsupported", f"tensorflow-rocm {tf.version} does not accept {target}.", fix, said)


def _libraries(evidence: Evidence, has_gpu: bool) -> Iterator[Finding]:
    """Without a GPU it needs only what it links, and HIP, for want of which it aborts at its first operation."""
    inventory = evidence.tf.inventory
    errors = [
        each["error"] for name, each in evidence.libraries.items() if "error" in each and (has_gpu or "amdhip" in name)
    ]
    said = [evidence.failures["import"]] if "import" in evidence.failures else errors
    missing = list(dict.fromkeys(name for text in said for name in NOT_FOUND.findall(text)))
    path = f"LD_LIBRARY_PATH is {inventory['library_path'] or 'not set'}"
    if hidden := [name for name in missing if name in inventory["libraries"]]:
        directories = shlex.quote(":".join(sorted({inventory["libraries"][name][0] for name in hidden})))
        message = f"TensorFlow does not find {', '.join(hidden)}, although they are installed."
        fix = f'Before Python starts: export LD_LIBRARY_PATH={directories}:"$LD_LIBRARY_PATH"'
        yield Finding("library-path", message, fix, f"{said[0]}; {path}")
    if absent := [name for name in missing if name not in hidden]:
        rocm = f"ROCm {inventory['rocm']}" if inventory["rocm"] else "the ROCm"
        message = f"TensorFlow {evidence.tf.version} asks for {', '.join(absent)}, and this host has none."
        fix = f"Install {rocm} for which it was built. A name with no version comes in the package for developers."
        yield Finding("library-missing", message, fix, f"{said[0]}; {path}")
