"""How to build TensorFlow for a plan and a hardware class. It is data, and knows nothing of the builder."""

from dataclasses import replace
from typing import Any

from ...module_utils.common.data import Data
from ..base.versions import at_least, parts, shortened, within
from ..catalog.loader import Catalog
from ..catalog.wheel import Kernels, Wheel
from ..config.hardware import Hardware
from ..config.request import Request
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
    #: The components of the plan that the build itself needs.
    components: tuple[str, ...]
    cc: str
    answers: dict[str, str]
    options: tuple[str, ...]
    target: str
    packager: tuple[str, ...]
    wheels_in: str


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


def knows_bazel(bazel: str, arch: str, catalog: Catalog) -> bool:
    known = catalog.read("sources")["bazel"]
    return "/" in bazel or bazel in known["conda"] or (bazel in known["sha256"] and arch == "x86_64")


def recipe_for(plan: Plan, request: Request, hardware: Hardware, catalog: Catalog) -> Recipe:
    release, data, asked = plan.stack.tensorflow, catalog.read("builds"), request.build
    on, tools = switches(release, request, catalog), _tools(release, catalog)
    words = {plan.stack.accelerator, *(name if value else f"no-{name}" for name, value in on.items())}
    steps = [x for x in data["steps"] if within(release, x["releases"]) and set(x.get("when", ())) <= words]
    last = {key: value for step in steps for key, value in step.items()}
    facts, compiler = _facts(plan, request, tools["compiler"]), dict(tools["compiler"])
    compiler[f"sysroot_linux-{hardware.arch.removeprefix('x86_')}"] = compiler.pop("sysroot")
    own_cuda = plan.wheel.cuda and not at_least(release, HERMETIC_CUDA) and not asked.toolkit
    cpu = [f"--copt=-m{flag.replace('_', '.')}" for flag in plan.wheel.cpu_flags]
    return Recipe(
        release=release,
        python=plan.stack.python,
        arch=hardware.arch,
        cpu_flags=plan.wheel.cpu_flags,
        source_sha256=asked.source_sha256 if asked.source else catalog.read("sources")["tensorflow"]["sha256"][release],
        bazel=asked.bazel or tools["bazel"],
        tools=compiler | data["helpers"],
        packages=tuple(name for step in steps for name in step.get("packages", ())),
        components=(*(["cuda"] if own_cuda else []), *(["mpi"] if on["mpi"] else [])),
        cc=facts["cc"],
        answers={name: text.format(**facts) for step in steps for name, text in step.get("answers", {}).items()},
        options=(*(text.format(**facts) for step in steps for text in step.get("options", ())), *cpu, *asked.options),
        target=last["target"],
        packager=tuple(last.get("packager", ())),
        wheels_in=last.get("wheels_in", "@OUT@"),
    )


def _facts(plan: Plan, request: Request, compiler: dict[str, str]) -> dict[str, str]:
    """For the braces of catalog/builds.yml."""
    ours = ("@TOOLS@/cuda", "@TOOLS@/opt/nvcc", "@TOOLS@/opt/nvcc/targets/x86_64-linux")
    toolkit, versions = request.build.toolkit or ours, plan.stack.components
    gpus = plan.wheel.cuda.built_for if plan.wheel.cuda else ()
    if at_least(plan.stack.tensorflow, GENERATED_KERNELS):  # Asked for 8.6, the generator would give them PTX alone.
        gpus = tuple(f"sm_{each.replace('.', '')}" for each in gpus)
    return {
        "python": plan.stack.python,
        "cc": "@TOOLS@/opt/tf_build/bin/" + ("clang" if "clangxx" in compiler else "x86_64-conda-linux-gnu-gcc"),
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
