"""The sentence for each cause that the resolver can give, and the fixes that are no setting."""

TF = "TensorFlow {tensorflow}"

#: Kind -> (the report's code, the message).
MESSAGES = {
    "macos": ("unsupported-system", "This host runs macOS, which has neither CUDA nor ROCm."),
    "windows": ("unsupported-system", "This host runs native Windows, where TensorFlow uses no GPU after 2.10."),
    "no-glibc": ("unsupported-system", "TensorFlow's wheels need glibc, which this host ({os}) lacks."),
    "rocm-on-wsl": ("rocm-unavailable", "Under WSL2, ROCm needs a runtime of its own, which tfrig does not install."),
    "rocm-system": ("rocm-unavailable", TF + " needs ROCm {rocm}, which is offered for {systems}, and not for {os}."),
    "rocm-unknown": ("rocm-unavailable", TF + " was built for ROCm {rocm}, which the catalog does not have."),
    "rocm-other": ("pin-unusable", TF + " was built for ROCm {rocm}. It has no wheel for ROCm {pin}."),
    "rocm-lacks": (
        "library-missing",
        "{libraries} is missing: {os} has none for ROCm {rocm}, so only the CPU is used.",
    ),
    "rocm-incomplete": ("library-missing", "{os} has no {libraries} for ROCm {rocm}, so the GPU could not be used."),
    "gfx-unknown": ("gfx-unknown", "Neither the driver nor the catalog knows AMD GPU with PCI id {ids}."),
    "gfx-unsupported": ("gfx-unsupported", TF + " with ROCm {rocm} does not accept {target}, only {accepted}."),
    "gfx-ignored": ("gpu-known-fault", "tensorflow-rocm {tensorflow} ignores {target}: its list of GPUs has a typo."),
    "gfx-mixed": ("gfx-unsupported", "The override for {target} would hold for all of {targets}, of two families."),
    "gfx-overridden": ("gfx-overridden", "HSA_OVERRIDE_GFX_VERSION runs {targets} as {other}, without AMD's support."),
    "no-amdgpu": ("driver-missing", "This host has an AMD GPU, and no amdgpu driver is bound to it."),
    "kfd-denied": ("gpu-denied", "This user cannot open /dev/kfd, through which ROCm reaches the GPU."),
    "kfd-in-container": ("driver-missing", "This container cannot reach its host's AMD GPU."),
    "unknown-release": ("unknown-version", "No release of TensorFlow in the catalog matches {asked}."),
    "no-wheel": ("no-wheel", TF + " has no {accelerator} wheel for {arch}."),
    "no-cuda-wheel": ("no-cuda-wheel", "The {arch} wheel of " + TF + " is built for the CPU only."),
    "wheel-other-release": ("wheel-unusable", "{wheel} has TensorFlow {has}, and tfrig_tensorflow is {asked}."),
    "wheel-other-arch": ("wheel-unusable", "{wheel} is built for {own}, and this host is {arch}."),
    "wheel-other-accelerator": ("wheel-unusable", "{wheel} is built for {own}, and this request is for {accelerator}."),
    "wheel-other-mpi": ("wheel-unusable", "{wheel} links {component}, and tfrig_mpi names another library."),
    "wheel-links-unknown": ("wheel-unusable", "{wheel} links {soname}, which tfrig cannot supply."),
    "build-unknown": ("build-unavailable", "The catalog has no hash of the source of " + TF + "."),
    "build-no-bazel": (
        "build-unavailable",
        "The catalog has no hash of Bazel {bazel}, which " + TF + " is built with.",
    ),
    "build-option": ("build-option", TF + " cannot be built with {option}. That takes {needs}."),
    "build-no-toolkit": (
        "build-unavailable",
        "Building " + TF + " with {what} takes headers that tfrig cannot supply.",
    ),
    "python-unsupported": ("python-unsupported", TF + " has no wheel for Python {python}, only for {has}."),
    "python-fault": ("python-unsupported", TF + " does not work as asked on Python {python}: {reason}."),
    "cpu-flag-missing": ("cpu-flag-missing", TF + " uses {flags}, which this CPU lacks (Illegal instruction)."),
    "glibc-too-old": ("glibc-too-old", TF + " needs glibc {needed} or newer. This host has {found}."),
    "driver-too-old": (
        "driver-too-old",
        TF + " with CUDA {cuda} needs NVIDIA driver {needed} or newer here{ptx}. This host has {found}.",
    ),
    "driver-missing": ("driver-missing", "This host has an NVIDIA GPU but no working driver{trouble}."),
    "gpu-unknown": ("gpu-unknown", "Neither the driver nor the catalog knows the GPU with PCI id {ids}."),
    "gpu-without-code": ("gpu-too-old", TF + " has no code for {gpu}. It was built for {built}."),
    "gpu-dropped": ("gpu-too-old", "{component} {version}, for " + TF + ", no longer supports {gpu}."),
    "gpu-too-new": ("gpu-too-new", "{component} {version}, for " + TF + ", predates {gpu}."),
    "gpu-partial-code": ("gpu-known-fault", TF + " has no code that {gpu} can load for {family}{only}."),
    "gpu-without-nccl": ("gpu-without-nccl", "The NCCL inside " + TF + " has no code for {gpu}."),
    "library-untried": ("library-untried", TF + " may not work with {component} {version}: {reason}."),
    "gpu-untried": ("gpu-untried", TF + " may not work on {gpu}: {reason}."),
    "gpu-through-ptx": (
        "gpu-through-ptx",
        TF + " has no machine code for {gpu}. The driver compiles its PTX at first use, which can take half an hour.",
    ),
    "gpu-partly-through-ptx": (
        "gpu-through-ptx",
        TF + " has only PTX of {family} for {gpu}. The driver compiles each at its first use, in a moment.",
    ),
    "gpu-ignored": ("gpu-ignored", "TensorFlow cannot use the {vendor} GPU {arch}, so it is left out."),
    "no-gpu-checked": ("no-gpu-checked", "No GPU is there, so nothing is checked on one."),
    "no-gpu-visible": ("no-gpu-checked", "{variable} hides every GPU, so nothing is checked on one."),
    "gpus-hidden": ("gpus-hidden", "{variable} hides {hidden} of the {total} GPUs, which are not checked."),
    "needs-accelerator": (
        "needs-{accelerator}",
        "This environment is not for {accelerator}, so it gets no {components}.",
    ),
    "pin-wrong-soname": ("pin-unusable", TF + " asks for {soname} by name, which {component} {version} lacks."),
    "pin-not-built-against": (
        "pin-unusable",
        TF + " was compiled against {component} {built}. It cannot use {version}: "
        "only the same major version will do, and no older minor one.",
    ),
    "ptxas-too-old": ("pin-unusable", "ptxas {version} is older than the CUDA {cuda} that " + TF + " gets."),
    "pin-unavailable": ("pin-unavailable", "No source has {component} {pin} for " + TF + ". These exist: {others}."),
    "component-unavailable": ("component-unavailable", "No source has {component} for " + TF + " on CUDA {cuda}."),
    "mpi-unavailable": ("component-unavailable", "No source has mpi4py for {component} on Python {python}."),
    "built-without": ("component-unusable", TF + " was built without {component}, and cannot use it."),
    "extra-without-wheel": (
        "component-unusable",
        TF + " cannot have {component}: {reason}. {package} has no such release for {arch}.",
    ),
    "extra-without-gpu": (
        "component-unusable",
        TF + " cannot have both {component} and a GPU: {reason}. {package} is built for the CPU only.",
    ),
    "file-unusable": (
        "file-unusable",
        "{file} holds {component} {version}{made_for}. " + TF + " needs {component} {built}, for CUDA {cuda}.",
    ),
    "component-fault": ("pin-unusable", "{component} {version} is never installed here: {reason}."),
}
FAMILIES = {"cpp": "its C++ kernels", "mlir": "its element-wise kernels", "nccl": "its built-in NCCL"}
#: For warnings, and for refusals that no setting repairs.
FIXES = {
    "macos": "Use this Mac as the controller, with a Linux host in the inventory.",
    "windows": "Install Ubuntu under WSL2, which sees the GPU, and provision that.",
    "no-glibc": "Use Ubuntu or Debian.",
    "gpu-unknown": 'Declare its compute capability: tfrig_hardware: {{gpus: [{{vendor: nvidia, arch: "X.Y"}}]}}.',
    "gpu-untried": "Verification on the GPU decides.",
    "gpu-without-nccl": "One GPU does not need it. For several, give tf.distribute another cross_device_ops.",
    "library-untried": "Verification on the GPU decides. A later TensorFlow may do without the newer library.",
    "gpu-partial-code": "tfrig_allow_unsupported_gpu lets verification on the GPU decide.",
    "gpu-too-new": "tfrig_allow_unsupported_gpu lets verification on the GPU decide.",
    "gpu-through-ptx": "The launcher enlarges the driver's cache, so each user pays once.",
    "gpu-partly-through-ptx": "Keep the driver at {driver} or newer.",
    "gpu-ignored": "Nothing needs to be done.",
    "no-gpu-checked": "Run verify.yml where there is one, with {driver}.",
    "no-gpu-visible": "Correct it, or run verify.yml in a job that has a GPU.",
    "gpus-hidden": "To check them too, run verify.yml without it.",
    "needs-accelerator": "Set tfrig_accelerator: {accelerator} to get it.",
    "rocm-lacks": "For a GPU, choose a later tfrig_tensorflow, whose ROCm comes from AMD.",
    "gfx-overridden": "Verification on the GPU decides. Hide any other Radeon with ROCR_VISIBLE_DEVICES.",
    "gfx-unknown": "Declare its target: tfrig_hardware: {{gpus: [{{vendor: amd, arch: gfxNNNN}}]}}.",
    "no-amdgpu": "Run gpu_box.yml -K with tfrig_driver: auto.",
    "kfd-denied": "Run gpu_box.yml -K with tfrig_driver: auto, and with this user in tfrig_gpu_users.",
    "kfd-in-container": "Start it with --device /dev/kfd --device /dev/dri --group-add GID, the group of /dev/kfd.",
    "build-unknown": "Download {archive} and give tfrig_build.source its path.",
    "build-no-bazel": "Give tfrig_build.bazel the path of that Bazel on the controller.",
    "build-option": "Take that option out of tfrig_build.",
    "build-no-toolkit": "Install them on the builder, and name their directories in tfrig_build.toolkit.",
}
#: Refusals whose entry in FIXES comes before the settings that would work.
OWN_FIX = ("macos", "windows", "no-glibc", "gpu-unknown", "gfx-unknown", "no-amdgpu", "kfd-", "build-")
DRIVER_FIXES = {
    "container": "start the container with --gpus all on a host with {driver}",
    "wsl2": "install {driver} on Windows, not inside WSL2",
}
