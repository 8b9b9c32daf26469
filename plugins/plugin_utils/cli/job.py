"""One run of the command: its project with the edits that are asked for, and the settings that follow."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.formatting import truncate
from ...module_utils.common.sections import DEV
from ...module_utils.common.text import Set, Setting
from ..base.journal import Journal
from ..config import values
from ..config.hardware import hardware_of_class
from ..config.project_file import ProjectFile
from ..config.records.model import PREFIX
from ..config.records.table import ENVIRONMENT_KEYS
from ..config.settings import Settings, parse_settings
from ..inference.draft import Draft
from ..workflow import goals
from ..workflow.goals import Goal
from ..workflow.local import LocalRemote
from ..workflow.session import Session
from ..workflow.transaction import Hooks
from . import interrupts, venv
from .console import Console
from .edits import Editor, new_project
from .given import declared_hardware, given_settings
from .options import Options
from .record import CommandRecord, Groups, ProjectUse, Variables

#: The name of this machine in reports.
HOST = "localhost"


class Job:
    """One run of a command. The project is read at first use, so that a command can wait for its turn before."""

    def __init__(
        self, command: CommandRecord, options: Options, console: Console, run_dir: Path, fixes: Iterable[Set] = ()
    ) -> None:
        #: The settings that were read from the directory, if this run makes the project.
        self.draft: Draft | None = None
        #: The changes to tfrig.yml to which the user has agreed, after an earlier try has failed.
        self.fixes = tuple(fixes)
        self.command = command
        self.options = options
        self.console = console
        self.run_dir = run_dir
        self._found = options.find_project()
        #: The directory of the project, or of the one that would be made.
        self.directory = self._found or Path(options.project or ".").resolve()

    @cached_property
    def saved(self) -> ProjectFile | None:
        """The project as it is on disk, if there is one."""
        return ProjectFile.read(self._found) if self._found else None

    @cached_property
    def project(self) -> ProjectFile | None:
        """The project with this run's edits, which are not saved yet."""
        return self._edited(self.saved)

    @property
    def is_edit(self) -> bool:
        """Whether this run's project differs from the one on disk."""
        return self.project != self.saved

    @cached_property
    def variables(self) -> Variables:
        """The settings that do not belong in tfrig.yml, as the variables of a playbook."""
        return self._variables_of(self.project)

    def _variables_of(self, project: ProjectFile | None) -> Variables:
        options = self.options
        given = {key: value for key, value in self._given.items() if key not in ENVIRONMENT_KEYS}
        if options.inventory:  # A path on other hosts stays as it is typed.
            given["root"] = given.get("root") or options.typed_directory("root")
        else:
            given["root"] = options.directory("root") or given.get("root") or venv.remembered_root(self.directory)
        if self._extras_of_this_run:
            saved = not_none(project).envs.values()
            listed = [name for env in saved for name in values.items(Setting("extras"), env.get("extras") or [])]
            given["extras"] = [*listed, *self._extras_of_this_run]
        given["cache_dir"] = options.directory("cache_dir") or given.get("cache_dir")
        declared = declared_hardware(options)
        given["hardware"] = values.mapping(Setting("hardware"), given.get("hardware", {})) | declared
        if declared and sys.platform != "linux" and not options.inventory:
            given.setdefault("probe", "false")
        first = next(iter(project.envs)) if project and self.command.starts_program else None
        given["only"] = options.env or given.get("only") or first
        return {PREFIX + key: value for key, value in given.items() if value}

    @cached_property
    def settings(self) -> Settings:
        """All the settings of this run, parsed."""
        return parse_settings(self.variables, str(self.directory), local=True, project=self.project)

    def session(self, goal: Goal) -> Session:
        """Return a session of the workflow on this machine."""
        return self._session_with(self.settings, goal)

    def _session_with(self, settings: Settings, goal: Goal) -> Session:
        remote = LocalRemote(settings, self.options.dry, self.console.progress)
        scratch = self.run_dir / "scratch"
        scratch.mkdir(exist_ok=True)
        return Session(
            host=HOST,
            goal=goal,
            settings=settings,
            remote=remote,
            run_dir=self.run_dir,
            scratch=scratch,
            dry=self.options.dry,
            holds_locks=True,
            has_inventory=False,
            makes_venvs=True,
            default_groups=self.default_groups,
        )

    @cached_property
    def default_groups(self) -> tuple[str, ...]:
        """The groups that this run takes where the project has them."""
        options = self.options
        if self.command.groups is Groups.NONE or options.no_dev:
            return ()
        installed = venv.remembered_groups(options) if self.command.groups is Groups.AS_INSTALLED else None
        added_to = (
            [re.sub(r"[-_.]+", "-", options.group).lower()]
            if options.group and self.command.adds_dependency_file
            else []
        )
        return tuple(dict.fromkeys([*((DEV,) if installed is None else installed), *added_to]))

    def again(self, fixes: Iterable[Set] = ()) -> Job:
        """Return this run anew, with its draft as it is now, and with these changes to tfrig.yml."""
        run_dir = self.run_dir / "again"
        run_dir.mkdir()
        job = Job(self.command, self.options, self.console, run_dir, fixes)
        job.draft = self.draft
        return job

    def hooks(self) -> Hooks:
        """Return the hooks with which a transaction saves this run's edits, undisturbed by signals."""
        return Hooks(uninterrupted=interrupts.ignored, save_project=self.save if self.is_edit else None)

    def save(self, journal: Journal) -> None:
        """Write the edited tfrig.yml. If the user has saved it meanwhile, the edit is made again on their text."""
        project = not_none(self.project)
        on_disk = ProjectFile.read(self.directory) if project.path.exists() else None
        if on_disk != self.saved:
            says_the_same = on_disk and self.saved and on_disk.data == self.saved.data
            if not says_the_same:
                message = f"{project.path} was changed while tfrig was working, and is left as it is."
                raise TfrigError("changed-meanwhile", message, "Nothing was switched. Run the command again.")
            project = not_none(self._edited(on_disk))
        journal.write(project.path, project.content)

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        """Lock the project's directory. Another command there waits, and then reads what this one has written."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # The directory is not there yet, or is on NFS.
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
        return given_settings(self.options)

    @property
    def _extras_of_this_run(self) -> list[str]:
        """The extras that --extra chooses together with --frozen, which leaves tfrig.yml alone."""
        return list(self.options.given.get("extras", ())) if self.options.given.get("frozen") else []

    @property
    def _may_make_project(self) -> bool:
        return self.command.project in (ProjectUse.CREATES, ProjectUse.DRAFTS)

    def _edited(self, saved: ProjectFile | None) -> ProjectFile | None:
        """Return this project, or a new one, with the settings and the packages of the command line."""
        wanted = {key: value for key, value in self._given.items() if key in ENVIRONMENT_KEYS}
        added_file = wanted.pop("requirements", None) if self.command.adds_dependency_file else None
        if self._extras_of_this_run:
            del wanted["extras"]
        project = saved
        if project is None:
            self._check_absence_of_project()
            if not self._may_make_project:
                return None
            name = self.options.env or ("default" if self.command.project is ProjectUse.DRAFTS else "")
            project = self._drafted(new_project(self.directory, name))
        self._check_environment(project)
        if not (wanted or self.command.edit or self.fixes):
            return project
        if wanted and not self._may_make_project:
            raise click.UsageError(f"{', '.join(wanted)} belongs in tfrig.yml.")
        return self._apply_edits(project, wanted, added_file)

    def _apply_edits(self, project: ProjectFile, wanted: dict[str, Any], added_file: str | None) -> ProjectFile:
        editor = Editor(project, self.options.env)
        for key in ENVIRONMENT_KEYS:
            if key in wanted:
                editor.set(key, wanted[key])
        if added_file is not None:
            editor.add_file(added_file)
        if self.command.edit:
            self.command.edit(editor, self.options)
        for fix in self.fixes:
            editor.set(fix.key, fix.value)
        if self.options.given.get("frozen") and editor.project != project:
            raise TfrigError("lock-stale", "--frozen is set, but this would change tfrig.yml.", "Run without --frozen.")
        return editor.project

    def _check_absence_of_project(self) -> None:
        """Refuse to go on without a tfrig.yml where the command or its options need one."""
        options = self.options
        is_named_in_vain = options.project and not self._may_make_project
        if self.command.project is ProjectUse.REQUIRED or options.given.get("frozen") or is_named_in_vain:
            place = str(self.directory) if options.project else f"{self.directory} or above it"
            fix = "Run `tfrig install` to make one, or name it with --project."
            raise TfrigError("no-project", f"There is no tfrig.yml in {place}.", fix)

    def _check_environment(self, project: ProjectFile) -> None:
        """Refuse an --env that the project does not have."""
        name = self.options.env
        if name and name not in project.envs and not self.command.takes_any_environment:
            fix = f"{values.suggestion(name, project.envs)}It has {', '.join(project.envs)}."
            raise TfrigError("bad-value", f"{project.path} has no environment {truncate(name)}.", fix)

    def _drafted(self, project: ProjectFile) -> ProjectFile:
        """Return a new project with the settings that its files lead to, and tell the user what goes with those."""
        if self.draft is None:
            self.draft = self._read_directory(project)
            for note in self.draft.notes:
                self.console.note(note)
        return replace(project, text=project.text + self.draft.text)

    def _read_directory(self, bare: ProjectFile) -> Draft:
        """Draft the settings. What the command line says counts as the project's own word."""
        from ..workflow import init  # noqa: PLC0415  A project is drafted once, and used many times.

        options = self.options
        given = self._edited(bare)
        variables = self._variables_of(bare)
        if options.inventory:  # This machine says nothing of those hosts.
            variables = {name: value for name, value in variables.items() if name != f"{PREFIX}root"}
            variables |= {f"{PREFIX}probe": "false", f"{PREFIX}hardware": hardware_of_class(init.ANY_MACHINE)}
        settings = parse_settings(variables, str(self.directory), local=True, project=bare)
        session = self._session_with(settings, goals.PLAN if self.command.project is ProjectUse.DRAFTS else goals.LOCK)
        chosen = next(iter(not_none(given).envs.values()))
        if options.source_python:
            return init.draft_from(session, self.directory, options.source_python, chosen)
        paths = [Path(os.path.realpath(Path(path).absolute().parent), Path(path).name) for path in options.paths]
        return init.draft_project(session, self.directory, [Path(os.path.normpath(path)) for path in paths], chosen)
