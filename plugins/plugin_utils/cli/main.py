"""The entry point of the command."""

import atexit
import gc
import signal
import sys

from . import venv
from .options import Options

#: Imports and manifests make many objects and few cycles. Python's own threshold would look them over and over.
YOUNG_OBJECTS = 100_000


def main() -> None:
    """Run the command that the process's arguments name."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Until there is something to clean up, Ctrl-C just ends the process.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _exec_plain_run(sys.argv[1:])
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # Python would look them all over several more times as it exits.
    from .parser import tfrig  # noqa: PLC0415

    tfrig(prog_name="tfrig")


def _exec_plain_run(words: list[str]) -> None:
    """Start the program of a `tfrig run` that has no options and nothing to install, and else return.

    Scripts do this again and again, and click and the records would take more time than all the rest.
    """
    match words:
        case ["run", program, *arguments] if not program.startswith("-"):
            options = Options()
            if venv.is_up_to_date(options):
                venv.exec_in_venv(venv.path_of(options), (program, *arguments))
