"""Handles Ctrl-C and similar signals. They end the command at once, and the next run clears up what is left in ROOT."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...module_utils.common.fs import read_text

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def handled(clean_up: Callable[[], None]) -> Iterator[None]:
    """Have a signal kill all children, call `clean_up`, and end this process.

    It raises no exception, which threads that fetch or unpack would delay for as long as their work takes.
    """

    def end(number: int, _frame: object) -> None:
        with ignored():
            for child in _descendants(os.getpid()):
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)
            with contextlib.suppress(OSError, RuntimeError):  # The terminal is gone, or was being written to.
                clean_up()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    with _handling(end):
        yield


def ignored() -> contextlib.AbstractContextManager[None]:
    """Ignore the signals, during steps that must not be parted. Children do not inherit that."""
    return _handling(lambda _number, _frame: None)


def passed_on(child: subprocess.Popen[str]) -> contextlib.AbstractContextManager[None]:
    """Have a signal terminate the child, which ends in its own way. This process then goes on."""
    return _handling(lambda _number, _frame: child.terminate())


@contextlib.contextmanager
def _handling(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Install a handler for each signal, except one that our parent has told us to ignore, as nohup does."""
    before = {}
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            before[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _descendants(ancestor: int) -> list[int]:
    """Return the processes below one, parents first. Without /proc, as on a Mac, none is found."""
    if not os.path.isdir("/proc"):
        return []
    parents = {int(name): _parent_of(name) for name in os.listdir("/proc") if name.isdecimal()}
    family = [ancestor]
    for member in family:  # The list grows meanwhile.
        family += [child for child, parent in parents.items() if parent == member]
    return family[1:]


def _parent_of(process: str) -> int | None:
    """Return a process's parent, or None if the process has ended."""
    # The state and the parent follow the program's name, which is in parentheses and may hold anything.
    fields = read_text(Path("/proc", process, "stat")).rpartition(")")[2].split()
    return int(fields[1]) if len(fields) > 1 else None
