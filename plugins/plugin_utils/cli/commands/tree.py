"""`tfrig tree` and `tfrig why`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..parameters import HARDWARE, argument, option
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job

TREE_HELP = """Show the locked packages, each above those that it needs.

It reads only the lock, and shows every group and extra that the lock holds. With several locks, it takes that of this
machine or of --gpu, and else the first.
"""
WHY_HELP = """Show why a package is in the lock.

It shows what needs PACKAGE, and what needs those, up to your own lines. It reads only the lock.
"""


def _show(job: Job) -> None:
    from ..trees import show_tree

    show_tree(job)


TREE = CommandRecord(
    name="tree",
    help=TREE_HELP,
    parameters=(
        option("--depth", type=click.IntRange(min=1), metavar="N", help="Show only this many levels."),
        *HARDWARE,
    ),
    run_locally=_show,
    project=ProjectUse.REQUIRED,
    is_quick=True,
)
WHY = CommandRecord(
    name="why",
    help=WHY_HELP,
    parameters=(argument("package", metavar="PACKAGE"), *HARDWARE),
    run_locally=_show,
    project=ProjectUse.REQUIRED,
    is_quick=True,
)
