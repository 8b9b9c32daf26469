"""`tfrig add`, `tfrig remove` and `tfrig update`: each changes the project's packages, and then installs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..options import Options
from ..parameters import ENVIRONMENT, HARDWARE, YES, SettingArgument, argument, option
from ..record import CommandRecord, ProjectUse
from .install import install_project

if TYPE_CHECKING:
    from ..edits import Editor

ADD_HELP = """Add packages to tfrig.yml, and install them.

Write each PACKAGE as pip takes it: pandas, "scipy<1.12", a path, or git+https://HOST/PATH@TAG. If tfrig.yml has a line
for that package already, the two are merged. A file that -r names joins the project's dependency files.

If the install fails, tfrig.yml, the lock and the live environment stay as they were.
"""
REMOVE_HELP = """Remove packages from tfrig.yml, and install what is left.

Each PACKAGE is the name or path of one in tfrig.yml, or a component that --with has added. A dependency file is never
edited.
"""
UPDATE_HELP = """Renew the lock with newer versions, and install them.

With no PACKAGE, every package may move. Otherwise only those move, along with any that they force to.
"""


def _prepare_add(options: Options) -> None:
    options.packages += tuple(f"-e {path}" for path in options.editable)
    if not (options.packages or "requirements" in options.given):
        raise click.UsageError("Name a package, a directory with -e, or a file with -r.")


def _add(editor: Editor, options: Options) -> None:
    for line in options.packages:
        editor.add(line)


def _remove(editor: Editor, options: Options) -> None:
    for name in options.packages:
        editor.remove(name)


def _prepare_update(options: Options) -> None:
    options.given.setdefault("update", True)


ADD = CommandRecord(
    name="add",
    help=ADD_HELP,
    parameters=(
        argument("packages", metavar="PACKAGE...", nargs=-1),
        option("-e", "--editable", metavar="PATH", multiple=True, help="Add a project whose edits count at once."),
        *ENVIRONMENT,
        *HARDWARE,
        YES,
    ),
    run_locally=install_project,
    playbook="gpu_box.yml",
    project=ProjectUse.CREATES,
    writes=True,
    prepare=_prepare_add,
    edit=_add,
    adds_dependency_file=True,
    is_all_or_nothing=True,
)
REMOVE = CommandRecord(
    name="remove",
    help=REMOVE_HELP,
    parameters=(argument("packages", metavar="PACKAGE...", nargs=-1, required=True), *HARDWARE, YES),
    run_locally=install_project,
    playbook="gpu_box.yml",
    project=ProjectUse.REQUIRED,
    writes=True,
    synonyms=("rm",),
    edit=_remove,
    is_all_or_nothing=True,
)
UPDATE = CommandRecord(
    name="update",
    help=UPDATE_HELP,
    parameters=(SettingArgument("update", "[PACKAGE]...", noun="`tfrig update`", nargs=-1), *HARDWARE, YES),
    run_locally=install_project,
    playbook="gpu_box.yml",
    project=ProjectUse.REQUIRED,
    writes=True,
    synonyms=("upgrade",),
    prepare=_prepare_update,
    is_all_or_nothing=True,
)
