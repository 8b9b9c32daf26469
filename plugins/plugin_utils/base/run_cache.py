"""Work that one host of a run does for all. Hosts are processes of their own, so the result waits in a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.fs import locked

T = TypeVar("T")


def once(run_dir: Path | None, key: str, work: Callable[[], T]) -> T:
    """Return the result of `work`, which only the first host of a run that asks for this `key` carries out.

    `run_dir` is private to this run of Ansible. Without one, the work is always done.
    """
    if run_dir is None:
        return work()
    path = run_dir / f"{key}.once"
    with locked(path.with_suffix(".busy")):
        if not path.exists():
            path.write_text(dumps(work()))
        result: T = loads(path.read_text())
    return result
