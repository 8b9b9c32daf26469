"""Ctrl-C and its like end the command at once. Whatever a kill can leave in ROOT, the next run handles."""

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
    """Threads that fetch or unpack would delay an exception for as long as their work takes."""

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
    """For steps that must not be parted. Children do not inherit it."""
    return _handling(lambda _number, _frame: None)


def passed_on(child: subprocess.Popen[str]) -> contextlib.AbstractContextManager[None]:
    """The child ends in its own way, and then this process goes on."""
    return _handling(lambda _number, _frame: child.terminate())


@contextlib.contextmanager
def _handling(handler: Callable[[int, Any], None]) -> Iterator[None]:
    before = {
        number: signal.signal(number, handler) for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _descendants(parent: int) -> list[int]:
    processes = filter(str.isdecimal, os.listdir("/proc")) if os.path.isdir("/proc") else ()
    parents = {int(x): read_text(Path("/proc", x, "stat")).rpartition(")")[2].split()[1:2] for x in processes}
    found = [parent]
    for each in found:
        found += [child for child, above in parents.items() if above == [str(each)]]
    return found[1:]
