"""How to build TensorFlow for a plan and a hardware class. It is data, and knows nothing of the builder."""

from dataclasses import replace
from typing import Any

from ...module_utils.common.data import Data
from ..base.versions import at_least, parts, shortened, within
from ..catalog.loader import Catalog
from ..catalog.wheel import Kernels, Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .compilers import PLATFORMS, op_standard
from .host_constraints import usable_gpus
from .model import Cause, Plan, cause

#: From here on Bazel fetches CUDA. Before CUDA 11.7, no package that tfrig installs has the libraries' headers.
HERMETIC_CUDA, FIRST_WITH_HEADERS = "2.18", "11.7"
GENERATED_KERNELS = "2.4"
#: The entries of `tfrig_with` that switch an option on, where the release has it.
IMPLIED = {"mkl": "mkl_dnn", "mpi": "mpi", "tensorrt": "tensorrt"}


class Recipe(Data):
    release: str
    python: str
    arch: str
    cpu_flags: tuple[str, ...]
    #: The source's hash where the catalog or the user gives one. A path on the controller is hashed when it is read.
    source_sha256: str
    bazel: str
    #: Packages of conda-forge, and of PyPI.
    tools: dict[str, str]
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
    #: A step's name -> its commands, and the variables for them that the recipe decides.
    rehearsal: dict[str, str]
    op_standard: str
    toolkit: str
    gpus: tuple[str, ...]


def switches(release: str, request: Request, catalog: Catalog) -> dict[str, bool]:
    """oneDNN is in every build from 2.5 on, so `mkl_dnn` then asks for no more."""
    allowed = {name: within(release, bounds) for name, bounds in catalog.read("builds")["options"].items()}
    usual = {name: extra in request.wanted and allowed[name] for name, extra in IMPLIED.items()}
    usual["mkl"] &= not at_least(release, "2.5")
    return (
        {"xla": True, "nccl": at_least(release, "1.13") or "nccl" in request.wanted, "debug": False}
        | usual
        | request.build.switches
    )


def builds_with_our_cuda(release: str, request: Request) -> bool:
    return not at_least(release, HERMETIC_CUDA) and not request.build.toolkit


def wheel_to_build(
    release: str, accelerator: str, request: Request, hardware: Hardware, catalog: Catalog
) -> Wheel | Cause:
    """What the wheel will be like: the official one, but for this CPU and these GPUs."""
    about, on, data = {"tensorflow": release}, switches(release, request, catalog), catalog.read("builds")
    for option, needs in data["options"].items():
        if (request.build.switches.get(option) or option == accelerator) and not within(release, needs):
            return cause("build-option", option=option, needs=f"TensorFlow {needs}", **about)
        if option in ("tensorrt", "nccl") and request.build.switches.get(option) and accelerator == "cpu":
            return cause("build-option", option=option, needs="a GPU", **about)
    known = catalog.read("sources")["tensorflow"]
    if not (request.build.source or release in known["sha256"]):
        archive = f"{catalog.read('vendors')['sources']['github']}/{known['at'].format(version=release)}"
        return cause("build-unknown", archive=archive, **about)
    bazel = request.build.bazel or _tools(release, catalog)["bazel"]
    if not knows_bazel(bazel, hardware.arch, catalog):
        return cause("build-no-bazel", bazel=bazel, **about)
    like = _nearest(release, accelerator, hardware, catalog)
    if like is None:
        return cause("no-wheel", accelerator=accelerator, arch=hardware.arch, **about)
    if like.cuda and (gpu := _too_new(release, hardware, catalog)):
        return cause("gpu-newer-than-source", gpu=gpu, **data["newest_cuda"], **about)
    old_cuda = like.cuda and not at_least(like.cuda.version, FIRST_WITH_HEADERS)
    what = "ROCm" if like.rocm else "this CUDA" if old_cuda else "TensorRT" if like.cuda and on["tensorrt"] else None
    if what and not request.build.toolkit:
        return cause("build-no-toolkit", what=what, **about)
    flags = [flag for first, group in data["cpu_flags"].items() if first in hardware.cpu_flags for flag in group]
    wheel = replace(like, version=release, package="tensorflow", origin="build", place=None, cpu_flags=tuple(flags))
    wheel = replace(wheel, links=like.links if like.cuda else (), glibcxx="3.4", lacks=() if on["xla"] else ("xla",))
    if like.cuda:
        gpus = tuple(sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch}, key=parts))
        # The source knows only the libraries of its day, so the official wheel's ranges do not hold.
        cuda = replace(like.cuda, kernels={"cpp": Kernels(gpus or like.cuda.built_for)}, ranges={})
        return replace(wheel, cuda=cuda)
    return wheel


def _too_new(release: str, hardware: Hardware, catalog: Catalog) -> str | None:
    """A GPU for which the source knows no CUDA."""
    newest = catalog.read("builds")["newest_cuda"]
    known = [
        x.version
        for x in catalog.toolkits
        if at_least(release, newest["before"]) or at_least(newest["cuda"], x.version)
    ]
    for capability in filter(None, (gpu.arch for gpu in hardware.nvidia_gpus)):
        if (row := catalog.architecture(capability)) and not any(within(version, row.cuda) for version in known):
            return capability
    return None


def knows_bazel(bazel: str, arch: str, catalog: Catalog) -> bool:
    known = catalog.read("sources")["bazel"]
    return "/" in bazel or bazel in known["conda"] or (bazel in known["sha256"] and arch == "x86_64")


def recipe_for(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Recipe:
    release, data, asked = plan.stack.tensorflow, catalog.read("builds"), request.build
    on, tools = switches(release, request, catalog), _tools(release, catalog)
    words = {name if value else f"no-{name}" for name, value in (*on.items(), ("toolkit", asked.toolkit))}
    words.add(plan.stack.accelerator)
    steps = [x for x in data["steps"] if within(release, x["releases"]) and set(x.get("when", ())) <= words]
    last = {key: value for step in steps for key, value in step.items()}
    facts = _facts(plan, request, tools["compiler"], hardware.arch)
    packages = (
        tools["compiler"] | data["helpers"] | {x: pin for step in steps for x, pin in step.get("tools", {}).items()}
    )
    cuda = ["cuda"] if builds_with_our_cuda(release, request) else ["nvcc"] if at_least(release, HERMETIC_CUDA) else []
    cpu = [f"--copt=-m{flag.replace('_', '.')}" for flag in plan.wheel.cpu_flags]
    return Recipe(
        release=release,
        python=plan.stack.python,
        arch=hardware.arch,
        cpu_flags=plan.wheel.cpu_flags,
        source_sha256=asked.source_sha256 if asked.source else catalog.read("sources")["tensorflow"]["sha256"][release],
        bazel=asked.bazel or tools["bazel"],
        tools={name.format(platform=PLATFORMS[hardware.arch]): pin for name, pin in packages.items()},
        packages=tuple(name for step in steps for name in step.get("packages", ())),
        components=(*(cuda if plan.wheel.cuda else []), *(["mpi"] if on["mpi"] else [])),
        cc=facts["cc"],
        answers={name: text.format(**facts) for step in steps for name, text in step.get("answers", {}).items()},
        options=(*(text.format(**facts) for step in steps for text in step.get("options", ())), *cpu, *asked.options),
        target=last["target"],
        packager=tuple(last.get("packager", ())),
        wheels_in=last.get("wheels_in", "@OUT@"),
        edits=tuple(edit for step in steps for edit in step.get("edits", ())),
        of_the_builder=tuple(path for step in steps for path in step.get("of_the_builder", ())),
        rehearsal={name: text for step in steps for name, text in step.get("rehearsal", {}).items()},
        op_standard=op_standard(release, catalog) or "c++14",
        toolkit=facts["home"],
        gpus=tuple(facts["gpus"].split(",")),
    )


def _facts(plan: Plan, request: Request, compiler: dict[str, str], arch: str) -> dict[str, str]:
    """For the braces of catalog/builds.yml."""
    toolkit, versions = request.build.toolkit or ("@TOOLS@/cuda",), plan.stack.components
    gpus = plan.wheel.cuda.built_for if plan.wheel.cuda else ()
    if at_least(plan.stack.tensorflow, GENERATED_KERNELS):  # Asked for 8.6, the generator would give them PTX alone.
        gpus = tuple(f"sm_{each.replace('.', '')}" for each in gpus)
    return {
        "python": plan.stack.python,
        "cc": "@TOOLS@/opt/tf_build/bin/" + ("clang" if "clangxx" in compiler else f"{arch}-conda-linux-gnu-gcc"),
        "toolkit": ",".join(toolkit),
        "home": toolkit[0],
        "cuda": versions.get("cuda", ""),
        "cudnn": shortened(versions.get("cudnn", ""), 3),
        "cudnn_major": shortened(versions.get("cudnn", ""), 1),
        "gpus": ",".join(gpus or plan.needs.gfx),
    }


def _tools(release: str, catalog: Catalog) -> dict[str, Any]:
    return dict(next(each for each in catalog.read("builds")["tools"] if within(release, each["releases"])))


def _nearest(release: str, accelerator: str, hardware: Hardware, catalog: Catalog) -> Wheel | None:
    if accelerator != "rocm":
        return catalog.wheels.get((release, hardware.arch, accelerator))
    series = [
        x for x in catalog.rocm.wheels if (shortened(x.release, 2), x.arch) == (shortened(release, 2), hardware.arch)
    ]
    return next((x for x in series if any(hardware.os in each.systems for each in catalog.rocm.releases_for(x))), None)
