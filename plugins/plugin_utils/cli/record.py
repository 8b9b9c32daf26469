"""The record that describes one command. Its help, its behaviour and the words for it all derive from that."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

import click

from .options import Options

if TYPE_CHECKING:
    from ..workflow.host_result import HostResult
    from ..workflow.results import Stage
    from .edits import Editor
    from .job import Job

    Result = HostResult[Stage]

#: A playbook's variables, by their full names.
Variables = dict[str, Any]


class ProjectUse(Enum):
    """What a command does where there is no tfrig.yml."""

    #: It goes on without a project.
    OPTIONAL = auto()
    #: It refuses.
    REQUIRED = auto()
    #: It makes a project. It also writes the settings that it is given into tfrig.yml.
    CREATES = auto()
    #: It works on the project that `CREATES` would leave, and saves nothing.
    DRAFTS = auto()


class Groups(Enum):
    """Which groups of packages a command takes on this machine, beside those that --group names."""

    NONE = auto()
    DEV = auto()
    #: Those of the last install, or else `dev`.
    AS_INSTALLED = auto()


def execute(command: CommandRecord, options: Options) -> None:
    """Carry a command out, and exit with status 1 if it fails."""
    from .execution import carry_out  # noqa: PLC0415

    if not carry_out(command, options):
        sys.exit(1)


@dataclass(frozen=True, kw_only=True)
class CommandRecord:
    """One command. `tfrig --help` and `tfrig run` load every record, so its functions import the workflow late."""

    name: str
    #: The first sentence is the command's line in `tfrig --help`.
    help: str
    #: Its arguments and options, apart from the common ones.
    parameters: tuple[click.Parameter, ...] = ()
    #: Does the work on this machine. It returns None if it has shown its result itself.
    run_locally: Callable[[Job], Result | None]
    #: The file in playbooks/ that does the work with -i. A command that has none refuses -i.
    playbook: str | None = None
    project: ProjectUse = ProjectUse.OPTIONAL
    groups: Groups = Groups.AS_INSTALLED
    #: Whether it may write to the project, so that another such command there must wait for it.
    writes: bool = False
    #: What people type for it, out of habit from other tools. They are told its name.
    synonyms: tuple[str, ...] = ()

    #: Checks and completes what was typed, before any work. It raises click's usage errors.
    prepare: Callable[[Options], None] | None = None
    #: Changes the packages in tfrig.yml.
    edit: Callable[[Editor, Options], None] | None = None
    #: Returns the playbook's variables, given those that the command line and the project yield.
    playbook_variables: Callable[[Job, Variables], Variables] | None = None
    #: Takes over once the command line is parsed.
    main: Callable[[CommandRecord, Options], None] = execute
    #: The settings of click's context, for a command that passes words on to another program.
    parsing: Mapping[str, bool] = field(default_factory=dict)

    #: The setting that takes the words after `--`.
    setting_after_dashes: str = ""
    #: Whether -r adds a dependency file to the project's. Otherwise it replaces them.
    adds_dependency_file: bool = False
    #: Whether --env may name an environment in ROOT that the project does not have.
    takes_any_environment: bool = False
    #: Whether a failure ends with the assurance that the project and its environment are as they were.
    is_all_or_nothing: bool = False
    #: Whether the user's program follows. It gets one environment and standard output, and hears only of changes.
    starts_program: bool = False
    #: Whether it ends before its progress could be read.
    is_quick: bool = False
    #: Whether, outside a project, its result is of an environment in ROOT, and so begins with that name.
    names_environment: bool = True
