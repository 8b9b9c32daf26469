"""Carries a recipe through on its builder, and fetches the wheel. The session's remote is the builder."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import remove, sha256_of
from ...module_utils.ops.build import BuildState, ClearBuild, PrepareBuild, StartBuild, WatchBuild
from ...module_utils.ops.status import Probe
from ..base.collection import role_programs
from ..config.hardware import Hardware, parse_hardware
from ..resolver.build_recipe import Recipe
from ..wheels.build_cache import BuiltWheels
from .build_toolchain import reference_for, toolchain_for
from .install import temporary_generation
from .results import Built, Machine, Unbuilt
from .session import Session
from .transfer import chunks, upload

#: The environments that hold the tools and the rehearsal's TensorFlow, on the builder.
TOOLCHAIN, REFERENCE = "tfrig-build", "tfrig-rehearsal"
PROGRAMS = ("tf_build/files/*.py", "tf_build/files/rehearsal/*", "verify/files/custom_op.py")
#: How long the builder waits for the end before it tells how far it is: briefly at first, as most faults come early.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 5, 60


class NewlyBuilt(Built):
    """As against one that the cache had, or that another host's run has built meanwhile."""


def build(session: Session, machine: Machine, env: Unbuilt) -> Built:
    wheels = BuiltWheels(session.sources)
    directory = wheels.directory(env.recipe)
    with wheels.exclusive(env.recipe), session.failing_once(directory.name, "build-failed"):
        found = wheels.find(env.recipe)
        file = found or wheels.add(env.recipe, _build(session, machine, env, directory), session.catalog)
    return (Built if found else NewlyBuilt)(env.before, str(directory / file.file), file.sha256)


def _build(session: Session, machine: Machine, env: Unbuilt, directory: Path) -> Path:
    remote, settings, release = session.remote, session.settings, env.recipe.release
    builder = _check_builder(session, env.recipe)
    needs = session.catalog.read("builds")["needs"]
    disk = needs["disk"] if settings.build_disk is None else settings.build_disk
    state = remote.call(
        PrepareBuild(directory.name, {**needs, "disk": disk}, settings.build_jobs, env.recipe.of_the_builder)
    )
    if state.state == "idle":
        _start(session, machine, env, directory, state, builder)
    seconds = FIRST_WAIT_SECONDS
    while (state := remote.call(WatchBuild(directory.name, seconds))).state == "running":
        remote.say(f"building TensorFlow {release}: {state.detail}")
        seconds = min(2 * seconds, LONGEST_WAIT_SECONDS)
    if state.state != "done":
        fix = f"The whole log is {state.path}, on the builder. The next run goes on where this one stopped."
        raise TfrigError("build-failed", f"The build of TensorFlow {release} failed: {state.detail}", fix)
    path = directory / Path(state.path).name
    remove(path)
    remote.download(state.path, path)
    if sha256_of(path) != state.sha256:
        raise TfrigError("hash-mismatch", f"{path.name} was damaged on its way from the builder.", "Run again.")
    remote.call(ClearBuild(directory.name))
    return path


def _check_builder(session: Session, recipe: Recipe) -> Hardware:
    """The build runs some of what it has compiled, so the builder must be able to."""
    status = session.remote.call(Probe())
    hardware = parse_hardware(status.hardware, {}, session.catalog)
    lacking = [flag for flag in recipe.cpu_flags if flag not in hardware.cpu_flags]
    if hardware.system not in ("linux", "wsl2") or hardware.arch != recipe.arch or lacking:
        message = f"The builder must run Linux on {recipe.arch}, and have {', '.join(lacking) or 'the same CPU'}."
        raise TfrigError("builder-unfit", message, "Name another host in tfrig_builder.")
    if status.problem:
        raise TfrigError.of(status.problem)
    if " " in status.root:
        message = f"Bazel cannot build below {status.root!r}, which has a space in it."
        raise TfrigError("root-unfit", message, "Set tfrig_root to another directory.")
    return hardware


def _start(
    session: Session, machine: Machine, env: Unbuilt, directory: Path, limits: BuildState, builder: Hardware
) -> None:
    remote, request = session.remote, replace(session.request(env.name), wheel="build")
    remote.say(f"gathering the source and the tools, to build with {limits.jobs} jobs")
    toolchain = toolchain_for(env.recipe, request, machine.target, directory, session.catalog, session.sources)
    job = {**asdict(env.recipe), "jobs": limits.jobs, "megabytes": limits.megabytes}
    job |= {"cache": session.settings.build_cache, "proxy": session.settings.proxy}
    job |= {"source": toolchain.source.sha256, "own_bazel": toolchain.bazel and toolchain.bazel.sha256}
    job["bazel"], reference = (
        toolchain.bazel_version,
        reference_for(env.recipe, builder, session.catalog, session.sources),
    )
    with ExitStack() as stack:  # Once it runs, the build itself keeps gc from its tools.
        tools = stack.enter_context(temporary_generation(session, machine, TOOLCHAIN, toolchain.lock))
        official = reference and stack.enter_context(temporary_generation(session, machine, REFERENCE, reference))
        for chunk in chunks(
            {file: 0 for file in (toolchain.source, toolchain.bazel) if file and not remote.shares_cache}
        ):
            remote.say("sending the source")
            upload(session, chunk)
        place = (REFERENCE, str(official.generation)) if official else ()
        remote.call(StartBuild(directory.name, role_programs(*PROGRAMS), job, TOOLCHAIN, tools.generation, place))
