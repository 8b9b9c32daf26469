"""One record for each cause that the resolver can give: its code, its message and its fix."""

from dataclasses import dataclass

from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, text
from ..base.phrases import ON_THE_CONTROLLER


@dataclass(frozen=True)
class Explanation:
    """The words for one kind of cause. Braces in their strings name the cause's facts."""

    #: The code of the problem in a report.
    code: str
    message: Text
    #: What repairs a refusal, where no setting does. It comes before the settings that were found to plan.
    fix: Text = ""
    #: What to do where the cause is only a warning. Without it, `fix` is shown.
    advice: Text = ""
    #: Whether the refusal is the GPU's doing, so that the CPU is offered even when there are other ways out.
    offers_cpu: bool = False


TF = "TensorFlow {tensorflow}"
NO_VERSION = "No version of {name} was found to work with " + TF + ". It works with {works}."
UNSUPPORTED_GPU = text("With ", Setting("allow_unsupported_gpu"), ", verification on the GPU decides.")
INSTALL_DRIVER = PerAdapter(text(Command("install", {"driver": "auto"}), ", and -K"), Command("install"))


def _declare_gpu(what: str, vendor: str, arch: str) -> Text:
    """Return the fix for a GPU that nothing identifies."""
    declaration = f": {{{{gpus: [{{{{vendor: {vendor}, arch: {arch}}}}}]}}}}."
    return PerAdapter(
        playbook=text(f"Declare its {what}: ", Setting("hardware"), declaration),
        command=f"Declare its name or {what} with --gpu.",
    )


SYSTEMS = {
    "macos": Explanation(
        code="unsupported-system",
        message="This host runs macOS, which has neither CUDA nor ROCm.",
        fix=PerAdapter(
            playbook="Use this Mac as the controller, with a Linux host in the inventory.",
            command="Name a Linux host with -i, or use --gpu.",
        ),
    ),
    "windows": Explanation(
        code="unsupported-system",
        message="This host runs native Windows, where TensorFlow uses no GPU after 2.10.",
        fix="Install Ubuntu under WSL2, which sees the GPU, and provision that.",
    ),
    "no-glibc": Explanation(
        code="unsupported-system",
        message="TensorFlow's wheels need glibc, which this host ({os}) lacks.",
        fix="Use Ubuntu or Debian.",
    ),
    "cpu-flag-missing": Explanation(
        code="cpu-flag-missing", message=TF + " uses {flags}, which this CPU lacks (Illegal instruction)."
    ),
    "glibc-too-old": Explanation(
        code="glibc-too-old", message=TF + " needs glibc {needed} or newer. This host has {found}."
    ),
}

RELEASES = {
    "unknown-release": Explanation(
        code="unknown-version", message="No release of TensorFlow in the catalog matches {asked}."
    ),
    "after-the-date": Explanation(
        code="unknown-version", message=text(TF + " came out on {date}, and ", Setting("as_of"), " is {as_of}.")
    ),
    "no-wheel": Explanation(code="no-wheel", message=TF + " has no {accelerator} wheel for {arch}."),
    "no-cuda-wheel": Explanation(
        code="no-cuda-wheel", message="The {arch} wheel of " + TF + " is built for the CPU only."
    ),
    "faster-wheel-older": Explanation(
        code="faster-wheel-older",
        message="Intel's wheel {gain}, but its newest is {older}, which lacks the fixes of {tensorflow}.",
        advice=text("To take it, ", Set("wheel", "intel"), "."),
    ),
    "python-excluded": Explanation(
        code="python-unsupported", message=TF + " is for Python {has}, and your project asks for {lines}."
    ),
    "python-unsupported": Explanation(
        code="python-unsupported", message=TF + " has no wheel for Python {python}, only for {has}."
    ),
    "python-fault": Explanation(
        code="python-unsupported", message=TF + " does not work as asked on Python {python}: {reason}."
    ),
    "python-not-offered": Explanation(
        code="python-unsupported", message="tfrig does not support Python {python}. It installs {first} to {last}."
    ),
    "companion-fails": Explanation(code="companion-unusable", message=NO_VERSION),
    "companion-pinned": Explanation(
        code="companion-pinned",
        message=NO_VERSION + " Your choice of its version wins.",
        advice="Verification decides.",
    ),
    "companion-untried": Explanation(
        code="companion-untried",
        message="{name} has not been run with " + TF + ". It works with {works}.",
        advice="Verification decides.",
    ),
}

NAMED_AND_BUILT_WHEELS = {
    "wheel-other-release": Explanation(
        code="wheel-unusable", message=text("{wheel} has TensorFlow {has}, and ", Setting("tensorflow"), " is {asked}.")
    ),
    "wheel-other-arch": Explanation(
        code="wheel-unusable", message="{wheel} is built for {own}, and this host is {arch}."
    ),
    "wheel-other-accelerator": Explanation(
        code="wheel-unusable", message="{wheel} is built for {own}, and this request is for {accelerator}."
    ),
    "wheel-other-mpi": Explanation(
        code="wheel-unusable",
        message=text("{wheel} links {component}, and ", Setting("mpi"), " names another library."),
    ),
    "wheel-links-unknown": Explanation(
        code="wheel-unusable", message="{wheel} links {soname}, which tfrig cannot supply."
    ),
    "build-unknown": Explanation(
        code="build-unavailable",
        message="The catalog has no hash of the source of " + TF + ".",
        fix=text("Download {archive} and give ", Setting("build.source"), " its path."),
    ),
    "build-no-bazel": Explanation(
        code="build-unavailable",
        message="The catalog has no hash of Bazel {bazel}, which " + TF + " is built with.",
        fix=text("Give ", Setting("build.bazel"), " the path of that Bazel", ON_THE_CONTROLLER, "."),
    ),
    "gpu-newer-than-source": Explanation(
        code="build-unavailable",
        message="The source of " + TF + " knows no CUDA after {cuda}, which predates {gpu}. Build {before} or later.",
        offers_cpu=True,
    ),
    "build-option": Explanation(
        code="build-option",
        message=TF + " cannot be built with {option}. That takes {needs}.",
        fix=text("Take that option out of ", Setting("build"), "."),
    ),
    "build-no-toolkit": Explanation(
        code="build-unavailable",
        message="Building " + TF + " with {what} takes headers that tfrig cannot supply.",
        fix=text("Install them on the builder, and name their directories in ", Setting("build.toolkit"), "."),
    ),
}

COMPONENTS = {
    "needs-cuda": Explanation(
        code="needs-cuda",
        message="This environment is not for cuda, so it gets no {components}.",
        advice=text(Set("accelerator", "cuda"), " to get it."),
    ),
    "needs-rocm": Explanation(
        code="needs-rocm",
        message="This environment is not for rocm, so it gets no {components}.",
        advice=text(Set("accelerator", "rocm"), " to get it."),
    ),
    "library-untried": Explanation(
        code="library-untried",
        message=TF + " may not work with {component} {version}: {reason}.",
        advice="Verification on the GPU decides. A later TensorFlow may do without the newer library.",
    ),
    "pin-wrong-soname": Explanation(
        code="pin-unusable", message=TF + " asks for {soname} by name, which {component} {version} lacks."
    ),
    "pin-not-built-against": Explanation(
        code="pin-unusable",
        message=TF + " was compiled against {component} {built}. It cannot use {version}: "
        "only the same major version will do, and no older minor one.",
    ),
    "ptxas-too-old": Explanation(
        code="pin-unusable", message="ptxas {version} is older than the CUDA {cuda} that " + TF + " gets."
    ),
    "component-fault": Explanation(
        code="pin-unusable", message="{component} {version} is never installed here: {reason}."
    ),
    "pin-unavailable": Explanation(
        code="pin-unavailable", message="No source has {component} {pin} for " + TF + ". These exist: {others}."
    ),
    "component-unavailable": Explanation(
        code="component-unavailable", message="No source has {component} for " + TF + " on CUDA {cuda}."
    ),
    "mpi-unavailable": Explanation(
        code="component-unavailable", message="No source has mpi4py for {component} on Python {python}."
    ),
    "compiler-unusable": Explanation(
        code="component-unusable",
        message="No compiler that can be had makes a custom op for " + TF + ". One does for {those}.",
    ),
    "horovod-unusable": Explanation(
        code="component-unusable", message="Horovod does not build for " + TF + ", only for {those}."
    ),
    "horovod-on-rocm": Explanation(
        code="component-unusable", message="tfrig builds Horovod for the CPU and for CUDA, and not for ROCm."
    ),
    "built-without": Explanation(
        code="component-unusable", message=TF + " was built without {component}, and cannot use it."
    ),
    "extra-without-wheel": Explanation(
        code="component-unusable",
        message=TF + " cannot have {component}: {reason}. {package} has no such release for {arch}.",
        offers_cpu=True,
    ),
    "extra-without-gpu": Explanation(
        code="component-unusable",
        message=TF + " cannot have both {component} and a GPU: {reason}. {package} is built for the CPU only.",
        offers_cpu=True,
    ),
    "file-unusable": Explanation(
        code="file-unusable",
        message="{file} holds {component} {version}{made_for}. " + TF + " needs {component} {built}, for CUDA {cuda}.",
    ),
}

GPUS = {
    "driver-too-old": Explanation(
        code="driver-too-old",
        message=TF + " with CUDA {cuda} needs NVIDIA driver {needed} or newer here{ptx}. This host has {found}.",
        offers_cpu=True,
    ),
    "driver-missing": Explanation(
        code="driver-missing", message="This host has an NVIDIA GPU but no working driver{trouble}.", offers_cpu=True
    ),
    "gpu-unknown": Explanation(
        code="gpu-unknown",
        message="Neither the driver nor the catalog knows the GPU with PCI id {ids}.",
        fix=_declare_gpu("compute capability", "nvidia", '"X.Y"'),
        offers_cpu=True,
    ),
    "gpu-without-code": Explanation(
        code="gpu-too-old", message=TF + " has no code for {gpu}. It was built for {built}.", offers_cpu=True
    ),
    "gpu-dropped": Explanation(
        code="gpu-too-old", message="{component} {version}, for " + TF + ", no longer supports {gpu}.", offers_cpu=True
    ),
    "gpu-too-new": Explanation(
        code="gpu-too-new",
        message="{component} {version}, for " + TF + ", predates {gpu}.",
        advice=UNSUPPORTED_GPU,
        offers_cpu=True,
    ),
    "gpu-unproven": Explanation(
        code="gpu-too-new",
        message="{component} {version}, for " + TF + ", predates {gpu}. "
        "It has only PTX of its general kernels for that GPU, and whether those are enough is unproven.",
        advice=UNSUPPORTED_GPU,
        offers_cpu=True,
    ),
    "wheel-patched": Explanation(
        code="wheel-patched",
        message="The element-wise kernels of " + TF + " are marked for Hopper alone, "
        "so they get the patch {patch} for {gpu}.",
        advice="Verification on the GPU decides. The lock has the hash of the patched library.",
    ),
    "xla-limited": Explanation(
        code="feature-limited",
        message=TF + " gets {xla_flags} in XLA_FLAGS for {gpu}: {reason}.",
        advice="If your code sets XLA_FLAGS, keep what is there.",
    ),
    "profiler-mismatch": Explanation(
        code="feature-limited",
        message=TF + " asks for {soname}, which CUDA {cuda} has only in a later version. "
        "The profiler may show nothing of the GPU.",
        advice="Nothing else uses that library.",
    ),
    "nccl-too-old": Explanation(
        code="gpu-without-nccl",
        message="{component} {version}, for " + TF + ", has no machine code for {gpu}.",
        advice="One GPU does not need it. For several, give tf.distribute another cross_device_ops.",
    ),
    "gpu-partial-code": Explanation(
        code="gpu-known-fault",
        message=TF + " has no code that {gpu} can load for {family}{only}.",
        advice=UNSUPPORTED_GPU,
        offers_cpu=True,
    ),
    "gpu-without-nccl": Explanation(
        code="gpu-without-nccl",
        message="The NCCL inside " + TF + " has no code for {gpu}.",
        advice="One GPU does not need it. For several, give tf.distribute another cross_device_ops.",
    ),
    "gpu-fault": Explanation(
        code="gpu-known-fault",
        message=TF + " fails on {gpu}: {reason}.",
        advice=UNSUPPORTED_GPU,
        offers_cpu=True,
    ),
    "gpu-through-ptx": Explanation(
        code="gpu-through-ptx",
        message=TF + " has no machine code for {gpu}. "
        "The driver compiles its PTX at first use, which can take half an hour.",
        advice="The launcher enlarges the driver's cache, so each user pays once.",
    ),
    "gpu-partly-through-ptx": Explanation(
        code="gpu-through-ptx",
        message=TF + " has only PTX of {family} for {gpu}. The driver compiles each at its first use, in a moment.",
        advice="Keep the driver at {driver} or newer.",
    ),
    "gpu-ignored": Explanation(
        code="gpu-ignored",
        message="TensorFlow cannot use the {vendor} GPU {arch}, so it is left out.",
        advice="Nothing needs to be done.",
    ),
    "no-gpu-checked": Explanation(
        code="no-gpu-checked",
        message="No GPU is there, so nothing is checked on one.",
        advice=text("Run ", Command("verify"), " where there is one, with {driver}."),
    ),
    "no-gpu-visible": Explanation(
        code="no-gpu-checked",
        message="{variable} hides every GPU, so nothing is checked on one.",
        advice=text("Correct it, or run ", Command("verify"), " in a job that has a GPU."),
    ),
    "gpus-hidden": Explanation(
        code="gpus-hidden",
        message="{variable} hides {hidden} of the {total} GPUs, which are not checked.",
        advice=text("To check them too, run ", Command("verify"), " without it."),
    ),
}

AMD = {
    "rocm-on-wsl": Explanation(
        code="rocm-unavailable", message="Under WSL2, ROCm needs a runtime of its own, which tfrig does not install."
    ),
    "rocm-system": Explanation(
        code="rocm-unavailable", message=TF + " needs ROCm {rocm}, which is offered for {systems}, and not for {os}."
    ),
    "rocm-unknown": Explanation(
        code="rocm-unavailable", message=TF + " was built for ROCm {rocm}, which the catalog does not have."
    ),
    "rocm-other": Explanation(
        code="pin-unusable", message=TF + " was built for ROCm {rocm}. It has no wheel for ROCm {pin}."
    ),
    "rocm-lacks": Explanation(
        code="library-missing",
        message="{libraries} is missing: {os} has none for ROCm {rocm}, so only the CPU is used.",
        advice="For a GPU, choose a later TensorFlow, whose ROCm comes from AMD.",
    ),
    "rocm-incomplete": Explanation(
        code="library-missing", message="{os} has no {libraries} for ROCm {rocm}, so the GPU could not be used."
    ),
    "gfx-unknown": Explanation(
        code="gfx-unknown",
        message="Neither the driver nor the catalog knows AMD GPU with PCI id {ids}.",
        fix=_declare_gpu("target", "amd", "gfxNNNN"),
        offers_cpu=True,
    ),
    "gfx-unsupported": Explanation(
        code="gfx-unsupported",
        message=TF + " with ROCm {rocm} does not accept {target}, only {accepted}.",
        offers_cpu=True,
    ),
    "gfx-ignored": Explanation(
        code="gpu-known-fault",
        message="tensorflow-rocm {tensorflow} ignores {target}: its list of GPUs has a typo.",
        offers_cpu=True,
    ),
    "gfx-mixed": Explanation(
        code="gfx-unsupported",
        message="The override for {target} would hold for all of {targets}, of two families.",
        offers_cpu=True,
    ),
    "gfx-overridden": Explanation(
        code="gfx-overridden",
        message="HSA_OVERRIDE_GFX_VERSION runs {targets} as {other}, without AMD's support.",
        advice="Verification on the GPU decides. Hide any other Radeon with ROCR_VISIBLE_DEVICES.",
    ),
    "no-amdgpu": Explanation(
        code="driver-missing",
        message="This host has an AMD GPU, and no amdgpu driver is bound to it.",
        fix=text("Run ", INSTALL_DRIVER, "."),
    ),
    "kfd-denied": Explanation(
        code="gpu-denied",
        message="This user cannot open /dev/kfd, through which ROCm reaches the GPU.",
        fix=text("Add this user to ", Setting("gpu_users"), ", and run ", INSTALL_DRIVER, "."),
    ),
    "kfd-in-container": Explanation(
        code="driver-missing",
        message="This container cannot reach its host's AMD GPU.",
        fix="Start it with --device /dev/kfd --device /dev/dri --group-add GID, the group of /dev/kfd.",
    ),
}

#: The record for each `Cause.kind`.
EXPLANATIONS = SYSTEMS | RELEASES | NAMED_AND_BUILT_WHEELS | COMPONENTS | GPUS | AMD

#: How the driver is had where tfrig does not manage it, by `Hardware.driver_owner`.
DRIVER_FIXES = {
    "container": "start the container with --gpus all on a host with {driver}",
    "podman": "start the container with --device nvidia.com/gpu=all on a host with {driver}",
    "kubernetes": "give the pod a limit of nvidia.com/gpu, on a node with {driver} and NVIDIA's device plugin",
    "apptainer": "start Apptainer with --nv on a host with {driver}",
    "lxd": "give the container a gpu device and nvidia.runtime=true, on a host with {driver}",
    "vgpu": "install {driver} as the vGPU (GRID) guest driver that suits the hypervisor, from your cloud or its admin",
    "wsl2": "install {driver} on Windows, not inside WSL2",
}
