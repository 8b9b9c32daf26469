"""How to build TensorFlow for a plan and a hardware class. The recipe is data, and knows nothing of the builder."""

from dataclasses import replace

from ...module_utils.common.data import Data
from ..base.versions import at_least, shortened, within
from ..catalog.building import BuildStep, Toolchain
from ..catalog.loader import Catalog
from ..catalog.wheel import Kernels, Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .compilers import PLATFORMS, op_standard
from .host_constraints import capabilities_of
from .model import Cause, Plan, cause

#: From this release of TensorFlow on, Bazel fetches CUDA itself.
HERMETIC_CUDA = "2.18"
#: Before this CUDA, no package that tfrig installs has the libraries' headers.
FIRST_WITH_HEADERS = "11.7"
#: From this release on, TensorFlow generates its element-wise kernels.
GENERATED_KERNELS = "2.4"
#: Maps an option of the build to the extra that switches it on, where the release has that option.
IMPLIED = {"mkl": "mkl_dnn", "mpi": "mpi", "tensorrt": "tensorrt"}


class Recipe(Data):
    """Everything that decides what wheel a build gives."""

    release: str
    python: str
    arch: str
    cpu_flags: tuple[str, ...]
    #: The source's hash where the catalog or the user gives one. A path on the controller is hashed when it is read.
    source_sha256: str
    bazel: str
    #: The packages of conda-forge that the build needs.
    tools: dict[str, str]
    #: The packages of PyPI that the build needs.
    packages: tuple[str, ...]
    #: The components of the plan that the build itself needs. Where Bazel fetches CUDA, the rehearsal needs nvcc.
    components: tuple[str, ...]
    cc: str
    answers: dict[str, str]
    options: tuple[str, ...]
    target: str
    packager: tuple[str, ...]
    wheels_in: str
    edits: tuple[dict[str, str], ...]
    of_the_builder: tuple[str, ...]
    #: The commands of each step of the rehearsal. The fields below are the values of their variables.
    rehearsal: dict[str, str]
    op_standard: str
    toolkit: str
    gpus: tuple[str, ...]


def switches(release: str, request: Request, catalog: Catalog) -> dict[str, bool]:
    """Return whether each option of the build is on: by default, through an extra, or as the user has set it."""
    ranges = catalog.building.options
    defaults = {"xla": True, "nccl": at_least(release, "1.13") or "nccl" in request.wanted, "debug": False}
    implied = {name: extra in request.wanted and within(release, ranges[name]) for name, extra in IMPLIED.items()}
    if at_least(release, "2.5"):  # oneDNN is in every build from here on, so `mkl_dnn` asks for no more.
        implied["mkl"] = False
    return defaults | implied | request.build.switches


def builds_with_our_cuda(release: str, request: Request) -> bool:
    """Return whether the build uses the plan's CUDA, and not one that Bazel fetches or that the user has named."""
    return not at_least(release, HERMETIC_CUDA) and not request.build.toolkit


def knows_bazel(bazel: str, arch: str, catalog: Catalog) -> bool:
    """Return whether this Bazel can be had: as a path of the user's, from conda-forge, or from GitHub by its hash."""
    known = catalog.github_downloads["bazel"]
    return "/" in bazel or bazel in known.conda or (bazel in known.sha256 and arch == "x86_64")


def wheel_to_build(
    release: str, accelerator: str, request: Request, hardware: Hardware, catalog: Catalog
) -> Wheel | Cause:
    """Return what the built wheel will be like, which is the official one for this CPU and these GPUs, or why not."""
    reason = _unusable_option(release, accelerator, request, catalog)
    reason = reason or _unknown_download(release, request, hardware, catalog)
    if reason:
        return reason
    official = _nearest_official(release, accelerator, hardware, catalog)
    if official is None:
        return cause("no-wheel", tensorflow=release, accelerator=accelerator, arch=hardware.arch)
    too_new = _gpu_newer_than_source(release, hardware, catalog) if official.cuda else None
    if too_new:
        newest = catalog.building.newest_cuda
        return cause("gpu-newer-than-source", tensorflow=release, gpu=too_new, before=newest.before, cuda=newest.cuda)
    is_on = switches(release, request, catalog)
    without_headers = _without_headers(official, is_on["tensorrt"])
    if without_headers and not request.build.toolkit:
        return cause("build-no-toolkit", tensorflow=release, what=without_headers)
    groups = [group for flag, group in catalog.building.cpu_flags.items() if flag in hardware.cpu_flags]
    wheel = replace(
        official,
        version=release,
        package="tensorflow",
        origin="build",
        place=None,
        cpu_flags=tuple(flag for group in groups for flag in group),
        links=official.links if official.cuda else (),
        glibcxx="3.4",
        lacks=() if is_on["xla"] else ("xla",),
    )
    if not official.cuda:
        return wheel
    gpus = tuple(capabilities_of(hardware)) or official.cuda.built_for
    # The source knows only the libraries of its day, so the official wheel's ranges do not hold.
    return replace(wheel, cuda=replace(official.cuda, kernels={"cpp": Kernels(gpus)}, ranges={}))


def _unusable_option(release: str, accelerator: str, request: Request, catalog: Catalog) -> Cause | None:
    for option, releases in catalog.building.options.items():
        is_asked = request.build.switches.get(option)
        if (is_asked or option == accelerator) and not within(release, releases):
            return cause("build-option", tensorflow=release, option=option, needs=f"TensorFlow {releases}")
        if is_asked and option in ("tensorrt", "nccl") and accelerator == "cpu":
            return cause("build-option", tensorflow=release, option=option, needs="a GPU")
    return None


def _unknown_download(release: str, request: Request, hardware: Hardware, catalog: Catalog) -> Cause | None:
    """Return why the source or Bazel cannot be fetched: the catalog has no hash of it, and the user gave no file."""
    source = catalog.github_downloads["tensorflow"]
    if not request.build.source and release not in source.sha256:
        archive = f"{catalog.vendor_urls['github']}/{source.at.format(version=release)}"
        return cause("build-unknown", tensorflow=release, archive=archive)
    bazel = request.build.bazel or catalog.building.toolchain_for(release).bazel
    if not knows_bazel(bazel, hardware.arch, catalog):
        return cause("build-no-bazel", tensorflow=release, bazel=bazel)
    return None


def _nearest_official(release: str, accelerator: str, hardware: Hardware, catalog: Catalog) -> Wheel | None:
    """Return the release's own wheel. For ROCm, return the newest of its series that suits this OS."""
    if accelerator != "rocm":
        return catalog.wheels.get((release, hardware.arch, accelerator))
    for wheel in catalog.rocm.wheels:
        is_alike = shortened(wheel.release, 2) == shortened(release, 2) and wheel.arch == hardware.arch
        if is_alike and any(hardware.os in rocm.systems for rocm in catalog.rocm.releases_for(wheel)):
            return wheel
    return None


def _gpu_newer_than_source(release: str, hardware: Hardware, catalog: Catalog) -> str | None:
    """Return the compute capability of a GPU for which this release's source knows no CUDA."""
    newest = catalog.building.newest_cuda
    known = [toolkit.version for toolkit in catalog.toolkits]
    if not at_least(release, newest.before):
        known = [version for version in known if at_least(newest.cuda, version)]
    for gpu in hardware.nvidia_gpus:
        architecture = catalog.architecture(gpu.arch) if gpu.arch else None
        if architecture and not any(within(version, architecture.cuda) for version in known):
            return gpu.arch
    return None


def _without_headers(official: Wheel, with_tensorrt: bool) -> str | None:
    """Return the name of what the build would compile against, and whose headers tfrig cannot supply."""
    if official.rocm:
        return "ROCm"
    if official.cuda and not at_least(official.cuda.version, FIRST_WITH_HEADERS):
        return "this CUDA"
    return "TensorRT" if official.cuda and with_tensorrt else None


def recipe_for(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Recipe:
    """Return the recipe that builds the wheel of a plan."""
    release = plan.stack.tensorflow
    asked = request.build
    is_on = switches(release, request, catalog)
    toolchain = catalog.building.toolchain_for(release)
    steps = _steps(plan, is_on | {"toolkit": bool(asked.toolkit)}, catalog)
    fields = _template_fields(plan, request, toolchain, hardware.arch)
    tools = toolchain.compiler | catalog.building.helpers
    for step in steps:
        tools |= step.tools
    step_options = [option.format(**fields) for step in steps for option in step.options]
    cpu_options = [f"--copt=-m{flag.replace('_', '.')}" for flag in plan.wheel.cpu_flags]
    latest_first = steps[::-1]
    return Recipe(
        release=release,
        python=plan.stack.python,
        arch=hardware.arch,
        cpu_flags=plan.wheel.cpu_flags,
        source_sha256=asked.source_sha256 if asked.source else catalog.github_downloads["tensorflow"].sha256[release],
        bazel=asked.bazel or toolchain.bazel,
        tools={name.format(platform=PLATFORMS[hardware.arch]): pin for name, pin in tools.items()},
        packages=tuple(name for step in steps for name in step.packages),
        components=_components_for_the_build(plan, request, is_on["mpi"]),
        cc=fields["cc"],
        answers={name: answer.format(**fields) for step in steps for name, answer in step.answers.items()},
        options=(*step_options, *cpu_options, *asked.options),
        target=next(step.target for step in latest_first if step.target),
        packager=next((step.packager for step in latest_first if step.packager), ()),
        wheels_in=next((step.wheels_in for step in latest_first if step.wheels_in), "@OUT@"),
        edits=tuple(edit for step in steps for edit in step.edits),
        of_the_builder=tuple(path for step in steps for path in step.of_the_builder),
        rehearsal={name: commands for step in steps for name, commands in step.rehearsal.items()},
        op_standard=op_standard(release, catalog) or "c++14",
        toolkit=fields["home"],
        gpus=tuple(fields["gpus"].split(",")),
    )


def _steps(plan: Plan, is_on: dict[str, bool], catalog: Catalog) -> list[BuildStep]:
    """Return the steps of catalog/builds.yml that apply to this release, accelerator and choice of options."""
    conditions = {name if value else f"no-{name}" for name, value in is_on.items()}
    conditions.add(plan.stack.accelerator)
    release = plan.stack.tensorflow
    return [step for step in catalog.building.steps if within(release, step.releases) and set(step.when) <= conditions]


def _components_for_the_build(plan: Plan, request: Request, with_mpi: bool) -> tuple[str, ...]:
    components = []
    if plan.wheel.cuda and builds_with_our_cuda(plan.stack.tensorflow, request):
        components.append("cuda")
    elif plan.wheel.cuda and at_least(plan.stack.tensorflow, HERMETIC_CUDA):
        components.append("nvcc")
    if with_mpi:
        components.append("mpi")
    return tuple(components)


def _template_fields(plan: Plan, request: Request, toolchain: Toolchain, arch: str) -> dict[str, str]:
    """Return the values for the braces in the steps of catalog/builds.yml."""
    toolkit = request.build.toolkit or ("@TOOLS@/cuda",)
    versions = plan.stack.components
    compiler = "clang" if "clangxx" in toolchain.compiler else f"{arch}-conda-linux-gnu-gcc"
    gpus = plan.wheel.cuda.built_for if plan.wheel.cuda else ()
    if at_least(plan.stack.tensorflow, GENERATED_KERNELS):  # Asked for 8.6, the generator would give them PTX alone.
        gpus = tuple(f"sm_{capability.replace('.', '')}" for capability in gpus)
    return {
        "python": plan.stack.python,
        "cc": f"@TOOLS@/opt/tf_build/bin/{compiler}",
        "toolkit": ",".join(toolkit),
        "home": toolkit[0],
        "cuda": versions.get("cuda", ""),
        "cudnn": shortened(versions.get("cudnn", ""), 3),
        "cudnn_major": shortened(versions.get("cudnn", ""), 1),
        "gpus": ",".join(gpus or plan.needs.gfx),
    }
