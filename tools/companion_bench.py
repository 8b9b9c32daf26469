"""Resolves a companion as tfrig does, installs it in a venv, and runs its check there."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.plugin_utils.base.collection import COLLECTION, find_uv
from plugins.plugin_utils.catalog.loader import Catalog
from plugins.plugin_utils.config.hardware import Hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.locker.search import demanded_releases
from plugins.plugin_utils.locker.trials import Trials
from plugins.plugin_utils.locker.user_packages import gather
from plugins.plugin_utils.resolver.model import Plan
from plugins.plugin_utils.resolver.resolve import resolve
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.pypi import ConflictError, Target, published

HARDWARE = Hardware(
    system="linux",
    os="ubuntu-20.04",
    arch="x86_64",
    glibc="2.31",
    cpu_vendor="intel",
    cpu_flags=("avx", "avx2"),
    gpus=(),
    nvidia_driver=None,
)


@dataclass(frozen=True)
class Setup:
    """One version of a companion, and the help that it gets."""

    name: str
    version: str
    python: str
    bounds: tuple[str, ...] = ()
    keras2: bool = False
    full_wheel: bool = False
    requires: tuple[str, ...] = ()


class Bench:
    """Tries companions with one series of TensorFlow. It remembers what it has resolved and run."""

    def __init__(self, series: str, scratch: Path) -> None:
        self.series = series
        self._scratch = scratch
        self.catalog = Catalog()
        self.catalog.companions = replace(self.catalog.companions, runs={})  # The table must not steer its own runs.
        self._sources = Sources(parse_settings({}, None, local=True), scratch)
        self._user = gather(Request(), "", HARDWARE, self._sources, [], {}, refresh=False)
        self._trials = Trials(self._user, HARDWARE, self.catalog)
        self._patches = [release for release in self.catalog.releases if release.startswith(f"{series}.")]
        self.pythons = [python for python in self.catalog.pythons if self._plan(python)]
        self.pins = cache(self._pins)
        self.versions = cache(self._versions)
        self._run = cache(self._run_anew)

    def python_for_keras2(self, preferred: str) -> str | None:
        """Return a Python on which this series can have Keras 2, or None if it has no other Keras anyway."""
        if not any(rule.keras2 for rule in self.catalog.rules_for(self.series)):
            return None
        return next((python for python in (preferred, *self.pythons) if self._plan(python, keras2=True)), None)

    def newest_on(self, day: date, name: str, python: str) -> str:
        """Return the newest version of a package on a day, or "0" if it had none."""
        target = Target(f"{python}.99", HARDWARE.arch, "2.31")
        try:
            return str(published([name], target, self._sources, f"--exclude-newer={day}")[0]["version"])
        except ConflictError:
            return "0"

    def passes(self, setup: Setup) -> bool:
        """Return whether a setup resolves, installs and passes the companion's check."""
        lines = tuple(f"{name}=={version}" for name, version in self.pins(setup).items())
        return bool(lines) and self._run(replace(setup, bounds=(), requires=()), lines)

    def _versions(self, name: str) -> list[str]:
        """Return the last patch of each series of a package, oldest first."""
        found = set()
        for link in simple_index.links(Client(self._sources.network(["pypi"]), "pypi"), name):
            parse = parse_wheel_filename if link.file.endswith(".whl") else parse_sdist_filename
            try:
                version = parse(link.file)[1]
            except (InvalidSdistFilename, InvalidWheelFilename):
                continue
            if not link.yanked and not version.is_prerelease:
                found.add(version)
        return list({version.release[:2]: str(version) for version in sorted(found)}.values())

    def _plan(self, python: str, keras2: bool = False, release: str = "") -> Plan | None:
        request = Request(
            tensorflow=release or self._patches[0],
            accelerator="cpu",
            python=python,
            extras=("keras2",) if keras2 else (),
            wheel="official",
        )
        plan = resolve(request, HARDWARE, self.catalog)
        return plan if isinstance(plan, Plan) else None

    def _pins(self, setup: Setup, release: str = "") -> dict[str, str]:
        """Return the versions that a setup resolves to, or nothing if it does not resolve.

        The newest patch of TensorFlow is tried, and then one that the companion asks for.
        """
        plan = self._plan(setup.python, setup.keras2, release)
        if not plan:
            return {}
        if setup.full_wheel:
            plan = replace(plan, stack=replace(plan.stack, package="tensorflow"))
        user = replace(
            self._user, requirements=(f"{setup.name}=={setup.version}", *setup.requires), constraints=setup.bounds
        )
        pins = self._trials.together(user, plan)
        if not isinstance(pins, ConflictError):
            return pins
        demanded = [patch for patch in self._patches[1:] if patch in demanded_releases(pins) and not release]
        return self._pins(setup, demanded[0]) if demanded else {}

    def _run_anew(self, setup: Setup, lines: tuple[str, ...]) -> bool:
        """Install exactly these lines in the venv of the setup's Python, and return whether the check passes there."""
        venv = self._scratch / f"{setup.python}-{'full' if setup.full_wheel else 'usual'}"
        if not venv.exists():
            subprocess.run([find_uv(), "venv", "-q", "-p", self._sources.python_like(setup.python), venv], check=True)
        (self._scratch / "venv.txt").write_text("\n".join(lines))
        (self._scratch / "build.txt").write_text("\n".join(self.catalog.compiling.build_bounds.values()))
        installed = self._sources.uv(
            ["venv.txt", "--build-constraints=build.txt"], "pip sync", python=str(venv / "bin/python")
        )
        result = {"status": "failed", "detail": " ".join(installed.stderr.split())[-300:]}
        if not installed.returncode:
            result = self._check(setup, venv)
        outcome = f"{result['status']} {result['detail'][-300:]}"
        print(f"{self.series} {setup.name} {setup.version} on {setup.python} {outcome}", flush=True)
        return result["status"] == "passed"

    def _check(self, setup: Setup, venv: Path) -> dict[str, str]:
        plan = self._plan(setup.python, setup.keras2)
        assert plan
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            Path(name, "task.json").write_text(json.dumps(CheckTask((), checks=(setup.name,)).to_data()))
            command = [f"{venv}/bin/python", f"{COLLECTION}/roles/verify/files/runner.py", "companions"]
            variables = {"PATH": os.defpath, "LANG": "C.UTF-8", **plan.runtime.variables}
            subprocess.run(command, cwd=name, env=variables, capture_output=True, check=True)
            return dict(json.loads(Path(name, "companions.jsonl").read_text().splitlines()[-1]))
