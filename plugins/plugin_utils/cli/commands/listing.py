"""`tfrig list`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job

HELP = """List the environments and their generations, with sizes.

It shows every environment in ROOT, whichever project it belongs to, unless --env names one. With -i it shows the
status of each host.
"""


def _list(job: Job) -> None:
    from ..history import show_environments

    show_environments(job)


LIST = CommandRecord(
    name="list",
    help=HELP,
    run_locally=_list,
    playbook="status.yml",
    synonyms=("ls",),
    takes_any_environment=True,
)
