"""One run of the command: its project with the edits that are asked for, and the settings that follow."""

import contextlib
import fcntl
import os
import re
import shlex
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.formatting import truncate
from ..base.journal import Journal
from ..config import request, settings, values
from ..config.project_file import ProjectFile
from ..workflow.local import LocalRemote
from ..workflow.session import Session
from . import venv
from .console import Console
from .discovery import dependency_file
from .edits import Editor, new_project
from .options import Options

#: These make a project where there is none, and the next need one. Any other can do without.
MAKE_A_PROJECT, NEED_A_PROJECT = ("install", "add", "lock"), ("remove", "update", "run", "bundle", "build", "export")
ARCHITECTURE = re.compile(r"(?i)gfx[0-9a-f]+|(sm_?|compute_?)\d+[af]?|\d\d?\.\d")


class Job:
    def __init__(self, options: Options, packages: tuple[str, ...], console: Console, run_dir: Path) -> None:
        self.options, self.console, self.run_dir, self._packages = options, console, run_dir, packages
        self._found = options.find_project()
        self.directory = self._found or Path(options.project or ".").resolve()

    @cached_property
    def saved(self) -> ProjectFile | None:
        return ProjectFile.read(self._found) if self._found else None

    @cached_property
    def project(self) -> ProjectFile | None:
        """With the edits. `plan` has one that is never saved."""
        return self._edited(self.saved)

    @property
    def is_edit(self) -> bool:
        return self.project != self.saved

    def _edited(self, saved: ProjectFile | None) -> ProjectFile | None:
        options, told = self.options, {key: value for key, value in self._given.items() if key in request.KEYS}
        added_files = [told.pop("requirements")] if options.command == "add" and "requirements" in told else []
        project = saved or self._new_project(told)
        if project is None:
            return None
        if options.env not in ("", *project.envs) and options.command not in ("uninstall", "list", "gc"):
            fix = f"{values.suggestion(options.env, project.envs)}It has {', '.join(project.envs)}."
            raise TfrigError("bad-value", f"{project.path} has no environment {truncate(options.env)}.", fix)
        if not (told or self._packages or added_files):
            return project
        if told and options.command not in (*MAKE_A_PROJECT, "plan"):
            raise click.UsageError(f"{', '.join(told)} belongs in tfrig.yml.")
        editor = Editor(project, options.env)
        for key in (key for key in request.KEYS if key in told):
            editor.tell(key, told[key])
        for file in added_files:
            editor.add_file(file)
        for package in self._packages:
            (editor.add if options.command == "add" else editor.remove)(package)
        if options.given.get("frozen") and editor.project != project:
            raise TfrigError("lock-stale", "--frozen is set, but this would change tfrig.yml.", "Run without --frozen.")
        return editor.project

    @cached_property
    def variables(self) -> dict[str, Any]:
        """All but the project's, by their full names."""
        options, given = self.options, {key: value for key, value in self._given.items() if key not in request.KEYS}
        if options.inventory:  # A path on other hosts stays as it is typed.
            given["root"] = given.get("root") or os.environ.get("TFRIG_ROOT")
        else:
            given["root"] = options.directory("root") or given.get("root") or venv.chosen_root(self.directory)
        given["cache_dir"] = options.directory("cache_dir") or given.get("cache_dir")
        declared: dict[str, Any] = {"nvidia_driver": options.driver} if options.driver else {}
        declared |= {"gpus": [_gpu(name) for name in options.gpus if name.lower() != "none"]} if options.gpus else {}
        given["hardware"] = values.mapping("tfrig_hardware", given.get("hardware", {})) | declared
        if declared and sys.platform != "linux" and not options.inventory:
            given.setdefault("probe", "false")
        first = next(iter(self.project.envs)) if self.project and options.command == "run" else None
        given["only"] = options.env or given.get("only") or first
        return {settings.PREFIX + key: value for key, value in given.items() if value}

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.parse_settings(self.variables, str(self.directory), True, self.project)

    def session(self, goal: str) -> Session:
        remote, scratch = LocalRemote(self.settings, self.options.dry, self.console.progress), self.run_dir / "scratch"
        scratch.mkdir(exist_ok=True)
        return Session(
            *("localhost", goal, self.settings, remote, self.run_dir, scratch),
            dry=self.options.dry,
            holds_locks=True,
            has_inventory=False,
            makes_venvs=True,
        )

    def save(self, journal: Journal) -> None:
        """Write the edited tfrig.yml. If the user has saved it meanwhile, the edit is made again on their text."""
        project = not_none(self.project)
        now = ProjectFile.read(self.directory) if project.path.exists() else None
        if now != self.saved:
            if not (now and self.saved and now.data == self.saved.data):
                message = f"{project.path} was changed while tfrig was working, and is left as it is."
                raise TfrigError("changed-meanwhile", message, "Nothing was switched. Run the command again.")
            project = not_none(self._edited(now))
        journal.write(project.path, project.content)

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        """Another command in this project waits, and then reads what this one has written."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # It is not there yet, or NFS has it.
                descriptor = os.open(self.directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    self.console.progress("waiting for another tfrig in this project")
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    self._found = self.options.find_project()
            yield

    @cached_property
    def _given(self) -> dict[str, Any]:
        given: dict[str, Any] = {}
        try:
            standing = shlex.split(os.environ.get("TFRIG_SET", ""))
        except ValueError as error:
            raise click.UsageError(f"TFRIG_SET cannot be read: {error}.") from None
        for pair in (*standing, *self.options.settings):
            path, sign, value = pair.partition("=")
            key, __, inner = path.strip().removeprefix(settings.PREFIX).replace("-", "_").partition(".")
            if not sign or key not in settings.KEYS or key in ("project", "envs"):
                near = values.suggestion(key, set(settings.KEYS) - {"project", "envs"}) if sign else "Write KEY=VALUE."
                shown = truncate(key) if sign else "it"
                raise click.UsageError(f"--set cannot take {shown}. {near}".strip())
            given[key] = values.mapping(key, given.get(key, {})) | {inner: value} if inner else value
        if "with" in given:
            given["with"] = [given["with"], *self.options.given.get("with", ())]
        return given | {key: x for key, x in self.options.given.items() if key != "with" or key not in given}

    def _dependency_file(self) -> Path | None:
        try:
            return dependency_file(self.directory)
        except TfrigError:
            if "requirements" in self._given:  # `add -r` has named the one that counts.
                return None
            raise

    def _new_project(self, told: dict[str, Any]) -> ProjectFile | None:
        command, is_frozen = self.options.command, self.options.given.get("frozen")
        can_make = command in (*MAKE_A_PROJECT, "plan")
        if command in NEED_A_PROJECT or is_frozen or (self.options.project and not can_make):
            message = f"There is no tfrig.yml in {self.directory}{'' if self.options.project else ' or above it'}."
            raise TfrigError("no-project", message, "Run `tfrig install` to make one, or name it with --project.")
        if not can_make:
            return None
        if "requirements" not in told and (file := self._dependency_file()):
            self.console.note(f"Taking the packages of {file.name}.")
            told["requirements"] = str(file)
        elif "requirements" not in told and not self._packages and (self.directory / "setup.py").exists():
            self.console.note("setup.py is not read. `tfrig add .` installs this project with what it needs.")
        return new_project(self.directory, self.options.env or ("default" if command == "plan" else ""))


def _gpu(name: str) -> dict[str, str]:
    if not ARCHITECTURE.fullmatch(name.strip()):
        return {"name": name}
    return {"vendor": "amd" if "gfx" in name.lower() else "nvidia", "arch": name}
