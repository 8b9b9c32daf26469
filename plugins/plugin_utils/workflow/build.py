"""Carries a recipe through on its builder, and brings the wheel into the controller's cache."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import TfrigError, known
from ...module_utils.common.fs import read_json, remove, sha256_of, write_atomically
from ...module_utils.net.cache import Transfer
from ..base.collection import COLLECTION
from ..config.hardware import parse_hardware
from ..config.request import Request
from ..resolver.build_recipe import Recipe
from ..wheels.build_cache import BuiltWheels
from .build_toolchain import toolchain_for
from .install import Installer
from .probe import Planner
from .results import Env, Run

#: The environment that holds the tools, on the builder.
TOOLS = "tfrig-build"
#: How long the builder waits for the end before it tells how far it is: briefly at first, as most faults come early.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 5, 60


@dataclass(frozen=True)
class Builder:
    """The planner's run is that of the host which needs the wheel, and its remote is the builder."""

    planner: Planner

    def provide(self, env: Env) -> bool:
        """False where another host's run has built it meanwhile."""
        recipe, wheels = known(env.to_build), BuiltWheels(self.planner.sources)
        directory = wheels.directory(recipe)
        failure = self.planner.run_dir / f"{directory.name}.failed"
        with wheels.exclusive(recipe):
            if problem := read_json(failure):  # The next host of the class would only fail in the same way.
                raise TfrigError(**problem)
            found = wheels.find(recipe)
            try:
                file = found or wheels.add(
                    recipe, self._build(recipe, known(env.request), directory), self.planner.catalog
                )
            except TfrigError as error:
                if error.problem.code == "build-failed":
                    write_atomically(failure, json.dumps(asdict(error.problem)))
                raise
        env.to_build, env.built = None, {"path": str(directory / file.file), "sha256": file.sha256}
        return not found

    def _build(self, recipe: Recipe, request: Request, directory: Path) -> Path:
        planner, remote = self.planner, self.planner.remote
        root = self._checked_root(recipe)

        def ask(step: str, **arguments: Any) -> dict[str, Any]:
            return remote.call("build", root, step=step, name=directory.name, **arguments)

        needs = planner.catalog.read("builds")["needs"]
        disk = needs["disk"] if planner.settings.build_disk is None else planner.settings.build_disk
        state = ask("prepare", needs={**needs, "disk": disk}, jobs=planner.settings.build_jobs)
        if state["state"] == "idle":
            self._start(recipe, request, directory, root, state["limits"])
        seconds = FIRST_WAIT_SECONDS
        while (state := ask("watch", seconds=seconds))["state"] == "running":
            remote.say(f"building TensorFlow {recipe.release}: {state['progress']}")
            seconds = min(2 * seconds, LONGEST_WAIT_SECONDS)
        if state["state"] != "done":
            fix = f"The whole log is {state['log']}, on the builder. The next run goes on where this one stopped."
            raise TfrigError("build-failed", f"The build of TensorFlow {recipe.release} failed: {state['error']}", fix)
        path = directory / Path(state["wheel"]).name
        remove(path)
        remote.receive(state["wheel"], path)
        if sha256_of(path) != state["sha256"]:
            raise TfrigError("hash-mismatch", f"{path.name} was damaged on its way from the builder.", "Run again.")
        ask("clear")
        return path

    def _checked_root(self, recipe: Recipe) -> str:
        """The build runs some of what it has compiled, so the builder must be able to."""
        probed = self.planner.remote.probe(self.planner.settings.root, [], "drift")
        hardware = parse_hardware(probed["hardware"], {}, self.planner.catalog)
        lacking = [flag for flag in recipe.cpu_flags if flag not in hardware.cpu_flags]
        if hardware.system not in ("linux", "wsl2") or hardware.arch != recipe.arch or lacking:
            message = f"The builder must run Linux on {recipe.arch}, and have {', '.join(lacking) or 'the same CPU'}."
            raise TfrigError("builder-unfit", message, "Name another host in tfrig_builder.")
        if probed["problem"]:
            raise TfrigError(**probed["problem"])
        if " " in probed["root"]:
            message = f"Bazel cannot build below {probed['root']!r}, which has a space in it."
            raise TfrigError("root-unfit", message, "Set tfrig_root to another directory.")
        return str(probed["root"])

    def _start(self, recipe: Recipe, request: Request, directory: Path, root: str, limits: dict[str, int]) -> None:
        planner, remote = self.planner, self.planner.remote
        remote.say(f"gathering the source and the tools, to build with {limits['jobs']} jobs")
        target = planner.driver.hardware_to_plan_for(known(planner.run.hardware))
        toolchain = toolchain_for(recipe, request, target, directory, planner.catalog, planner.sources)
        tools = Env(TOOLS, request=Request(), lock=toolchain.lock)
        installer = Installer(Run(planner.run.host, "install", root=root), remote, planner.sources)
        installer.provide(tools)
        installer.send({x: Transfer() for x in (toolchain.source, toolchain.bazel) if x}, lambda: "sending the source")
        job = {**recipe.to_data(), **limits, "cache": planner.settings.build_cache, "proxy": planner.settings.proxy}
        job |= {"source": toolchain.source.sha256, "own_bazel": toolchain.bazel and toolchain.bazel.sha256}
        program = (COLLECTION / "roles/tf_build/files/build.py").read_text("utf-8")
        arguments = {"job": job, "program": program, "environment": TOOLS, "generation": tools.generation}
        remote.call("build", root, None, step="start", name=directory.name, **arguments)
        installer.release(tools)  # The running build keeps gc from them.
