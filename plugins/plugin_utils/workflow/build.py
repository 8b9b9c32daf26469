"""Carries a recipe through on its builder, and fetches the wheel. The session's remote is the builder."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import remove, sha256_of
from ...module_utils.common.text import PerAdapter, Setting, text
from ...module_utils.ops.build import BuildState, ClearBuild, PrepareBuild, StartBuild, WatchBuild
from ...module_utils.ops.status import Probe
from ..base.collection import role_programs
from ..config.hardware import Hardware, parse_hardware
from ..resolver.build_recipe import Recipe
from ..wheels.build_cache import BuiltWheels
from .build_toolchain import reference_for, toolchain_for
from .host_result import HostResult, Machine
from .install import temporary_generation
from .pipeline import plan_builds
from .probe import runs_linux
from .results import Built, S, Unbuilt
from .session import Session
from .transfer import chunks, upload

#: The environment that holds the tools on the builder.
TOOLCHAIN = "tfrig-build"
#: The environment that holds the rehearsal's TensorFlow on the builder.
REFERENCE = "tfrig-rehearsal"
PROGRAMS = ("tf_build/files/*.py", "tf_build/files/rehearsal/*", "verify/files/custom_op.py")
#: How long the builder waits for the end before it tells how far it is: briefly at first, as most faults come early.
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_SECONDS = 60


class NewlyBuilt(Built):
    """An environment whose wheel this host's run has built, and neither an earlier run nor another host's."""


def build_wheels(session: Session) -> HostResult[Built]:
    """Build a wheel for each environment that the cache has none for."""
    return build_all(session, plan_builds(session))


def build_all(session: Session, host: HostResult[Unbuilt | S]) -> HostResult[Built | S]:
    """Build the wheel of each environment that lacks one."""

    def step(session: Session, machine: Machine, env: Unbuilt | S) -> Built | S:
        return _build_once(session, machine, env) if isinstance(env, Unbuilt) else env

    return host.advance(session, step)


def _build_once(session: Session, machine: Machine, env: Unbuilt) -> Built:
    """Build a wheel, unless another host of the run has done so meanwhile."""
    wheels = BuiltWheels(session.sources)
    directory = wheels.directory(env.recipe)
    with wheels.exclusive(env.recipe), session.failing_once(directory.name, "build-failed"):
        found = wheels.find(env.recipe)
        file = found or wheels.add(env.recipe, _build(session, machine, env, directory), session.catalog)
    stage = Built if found else NewlyBuilt
    return stage(env.before, str(directory / file.file), file.sha256)


def _build(session: Session, machine: Machine, env: Unbuilt, directory: Path) -> Path:
    """Start the build or join one that is running, wait for it, and return the wheel's path on the controller."""
    remote = session.remote
    builder = _check_builder(session, env.recipe)
    needs = asdict(session.catalog.building.needs)
    if session.settings.build_disk is not None:
        needs["disk"] = session.settings.build_disk
    state = remote.call(PrepareBuild(directory.name, needs, session.settings.build_jobs, env.recipe.of_the_builder))
    if state.state == "idle":
        _start(session, machine, env, directory, state, builder)
    state = _wait(session, directory.name, env.recipe.release)
    path = directory / Path(state.path).name
    remove(path)
    remote.download(state.path, path)
    if sha256_of(path) != state.sha256:
        raise TfrigError("hash-mismatch", f"{path.name} was damaged on its way from the builder.", "Run again.")
    remote.call(ClearBuild(directory.name))
    return path


def _wait(session: Session, name: str, release: str) -> BuildState:
    """Show a build's progress until it ends. Return its last state, or raise its failure."""
    seconds = FIRST_WAIT_SECONDS
    state = session.remote.call(WatchBuild(name, seconds))
    while state.state == "running":
        session.remote.say(f"building TensorFlow {release}: {state.detail}")
        seconds = min(2 * seconds, LONGEST_WAIT_SECONDS)
        state = session.remote.call(WatchBuild(name, seconds))
    if state.state != "done":
        fix = f"The whole log is {state.path}, on the builder. The next run goes on where this one stopped."
        raise TfrigError("build-failed", f"The build of TensorFlow {release} failed: {state.detail}", fix)
    return state


def _check_builder(session: Session, recipe: Recipe) -> Hardware:
    """Return the builder's hardware. Refuse a builder that cannot run what it compiles, since the build does that."""
    status = session.remote.call(Probe())
    hardware = parse_hardware(status.hardware, {}, session.catalog)
    lacking = [flag for flag in recipe.cpu_flags if flag not in hardware.cpu_flags]
    if not runs_linux(hardware) or hardware.arch != recipe.arch or lacking:
        message = f"The builder must run Linux on {recipe.arch}, and have {', '.join(lacking) or 'the same CPU'}."
        fix = PerAdapter(
            text("Name another host in ", Setting("builder"), "."),
            "Build on another host, with -i and --set builder=HOST.",
        )
        raise TfrigError("builder-unfit", message, fix)
    if status.problem:
        raise TfrigError.of(status.problem)
    if " " in status.root:
        message = f"Bazel cannot build below {status.root!r}, which has a space in it."
        raise TfrigError("root-unfit", message, text("Change ", Setting("root"), " to another directory."))
    return hardware


def _start(
    session: Session, machine: Machine, env: Unbuilt, directory: Path, limits: BuildState, builder: Hardware
) -> None:
    """Give the builder its tools and the source, and start the build in the background."""
    remote = session.remote
    request = replace(session.request(env.name), wheel="build")
    remote.say(f"gathering the source and the tools, to build with {limits.jobs} jobs")
    toolchain = toolchain_for(env.recipe, request, machine.target, directory, session.catalog, session.sources)
    reference = reference_for(env.recipe, builder, session.catalog, session.sources)
    job = asdict(env.recipe) | {
        "jobs": limits.jobs,
        "megabytes": limits.megabytes,
        "cache": session.settings.build_cache,
        "proxy": session.settings.proxy,
        "source": toolchain.source.sha256,
        "own_bazel": toolchain.bazel.sha256 if toolchain.bazel else None,
        "bazel": toolchain.bazel_version,
    }
    with ExitStack() as stack:  # Once it runs, the build itself keeps gc from its tools.
        tools = stack.enter_context(temporary_generation(session, machine, TOOLCHAIN, toolchain.lock))
        reference_place: tuple[str, ...] = ()
        if reference:
            official = stack.enter_context(temporary_generation(session, machine, REFERENCE, reference))
            reference_place = (REFERENCE, str(official.generation))
        if not remote.shares_cache:
            for chunk in chunks({file: 0 for file in (toolchain.source, toolchain.bazel) if file}):
                remote.say("sending the source")
                upload(session, chunk)
        operation = StartBuild(
            name=directory.name,
            programs=role_programs(*PROGRAMS),
            job=job,
            environment=TOOLCHAIN,
            generation=tools.generation,
            reference=reference_place,
        )
        remote.call(operation)
