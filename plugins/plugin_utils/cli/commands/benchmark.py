"""`tfrig benchmark`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..options import Options
from ..parameters import SettingArgument, SettingOption
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Measure the environment's speed beside the official wheel's.

With a SCRIPT, it times that script with its ARGUMENTS on both, and says which wheel to keep. After --, every word is
the script's.
"""


def _prepare(options: Options) -> None:
    """Refuse an unknown option before the script. Click has let it through, as it does those that are the script's."""
    script = options.given.get("benchmark_script", "")
    if script.startswith("-"):
        raise click.NoSuchOption(script)


def _benchmark(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.benchmark import measure_all

    return measure_all(job.session(goals.VERIFY))


BENCHMARK = CommandRecord(
    name="benchmark",
    help=HELP,
    parameters=(
        SettingArgument("benchmark_script", "[SCRIPT]", required=False, type=click.Path(dir_okay=False)),
        SettingArgument("benchmark_args", "[ARGUMENTS]...", nargs=-1, type=click.UNPROCESSED),
        SettingOption("benchmark_rounds"),
    ),
    run_locally=_benchmark,
    playbook="benchmark.yml",
    prepare=_prepare,
    parsing={"ignore_unknown_options": True},
)
