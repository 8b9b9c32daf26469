"""`tfrig add`, `tfrig remove` and `tfrig update`: each changes the project's packages, and then installs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ....module_utils.common.sections import DEV
from ..options import Options
from ..parameters import DRY_RUN, ENVIRONMENT, HARDWARE, NO_SWITCH, YES, SettingArgument, argument, option
from ..record import CommandRecord, ProjectUse
from .install import install_project
from .lock import lock_project

if TYPE_CHECKING:
    from ..edits import Editor
    from ..job import Job
    from ..record import Result

ADD_HELP = """Add packages to tfrig.yml, and install them.

Write each PACKAGE as pip takes it: pandas, "scipy<1.12", a path, or git+https://HOST/PATH@TAG. If tfrig.yml has a line
for that package already, the two are merged. A file that -r names joins the project's dependency files.
With --conda, each is a program or a library of conda-forge, such as ffmpeg.

If the install fails, tfrig.yml, the lock and the live environment stay as they were.
"""
REMOVE_HELP = """Remove packages from tfrig.yml, and install what is left.

Each PACKAGE is the name or path of one in tfrig.yml, in any of its lists, or a component that --with has added. A
dependency file is never edited.
"""
UPDATE_HELP = """Renew the lock with newer versions, and install them.

With no PACKAGE, every package may move. Otherwise only those move, along with any that they force to.
With --dry-run it shows what would move, and writes nothing.
"""


def _prepare_add(options: Options) -> None:
    options.packages += tuple(f"-e {path}" for path in options.editable)
    if not (options.packages or "requirements" in options.given):
        raise click.UsageError("Name a package, a directory with -e, or a file with -r.")
    _choose_list(options)
    if options.group and "requirements" in options.given:
        options.packages += (f"-r {options.given.pop('requirements')}",)


def _choose_list(options: Options) -> None:
    """Check that the options name at most one list of tfrig.yml."""
    if sum(map(bool, (options.conda, options.group, options.dev))) > 1:
        raise click.UsageError("Give only one of --conda, --group and --dev.")
    if options.conda and (options.editable or "requirements" in options.given):
        raise click.UsageError("--conda takes only names of conda-forge, and neither -e nor -r.")
    if options.no_install and options.inventory:
        raise click.UsageError("--no-install writes the project's own locks, so it does not take -i.")
    if options.dev:
        options.group = DEV


def _list_of(options: Options) -> tuple[str, ...] | None:
    """Return the keys that lead to the list that the options name, if they name one."""
    if options.conda:
        return ("conda_packages",)
    return ("groups", options.group) if options.group else None


def _install_or_lock(job: Job) -> Result:
    return lock_project(job) if job.options.no_install or job.options.dry else install_project(job)


def _add(editor: Editor, options: Options) -> None:
    for line in options.packages:
        editor.add(line, _list_of(options) or ("packages",))


def _remove(editor: Editor, options: Options) -> None:
    for name in options.packages:
        editor.remove(name, _list_of(options))


def _prepare_update(options: Options) -> None:
    _choose_list(options)
    options.given.setdefault("update", True)


NO_INSTALL = option("--no-install", is_flag=True, help="Change tfrig.yml and the locks, and install nothing.")
LISTS = (
    option("--conda", is_flag=True, help="Each package is one of conda-forge."),
    option("--group", metavar="NAME", help="Each package belongs to this group."),
    option("--dev", is_flag=True, help="Each package belongs to the group dev."),
    NO_INSTALL,
    NO_SWITCH,
)
ADD = CommandRecord(
    name="add",
    help=ADD_HELP,
    parameters=(
        argument("packages", metavar="PACKAGE...", nargs=-1),
        option("-e", "--editable", metavar="PATH", multiple=True, help="Add a project whose edits count at once."),
        *LISTS,
        *ENVIRONMENT,
        *HARDWARE,
        YES,
    ),
    run_locally=_install_or_lock,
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
    parameters=(argument("packages", metavar="PACKAGE...", nargs=-1, required=True), *LISTS, *HARDWARE, YES),
    run_locally=_install_or_lock,
    playbook="gpu_box.yml",
    project=ProjectUse.REQUIRED,
    writes=True,
    synonyms=("rm",),
    prepare=_choose_list,
    edit=_remove,
    is_all_or_nothing=True,
)
UPDATE = CommandRecord(
    name="update",
    help=UPDATE_HELP,
    parameters=(
        SettingArgument("update", "[PACKAGE]...", noun="`tfrig update`", nargs=-1),
        DRY_RUN,
        NO_INSTALL,
        NO_SWITCH,
        *HARDWARE,
        YES,
    ),
    run_locally=_install_or_lock,
    playbook="gpu_box.yml",
    project=ProjectUse.REQUIRED,
    writes=True,
    synonyms=("upgrade",),
    prepare=_prepare_update,
    is_all_or_nothing=True,
)
