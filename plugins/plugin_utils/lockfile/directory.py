"""Where the locks of one environment and hardware class are, and which of them serves a request."""

import contextlib
import glob
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of, explained_os_errors, locked, write_atomically
from ...module_utils.common.lock import Lock, RequestData
from .text import lock_text, read_lock

#: Ansible skips `.txt` files when it reads a directory as an inventory.
SUFFIX = ".lock.txt"
#: What follows the name of an environment, which may itself hold dots.
CLASS = re.compile(r"\.(x86_64|aarch64)-")
#: Ansible warns of a directory in which it can parse nothing. It reads this as an empty inventory.
README = "# tfrig's locks: one for each environment and hardware class. Keep them in version control.\n"


@dataclass(frozen=True)
class Found:
    path: Path
    #: What is in the file now, or the nearest lock from which pins can be kept.
    lock: Lock | None
    fresh: bool


def classes_in(directory: Path, environment: str) -> list[str]:
    """The hardware classes for which an environment has a lock."""
    names = (path.name for path in directory.glob(f"{glob.escape(environment)}.*{SUFFIX}"))
    stems = (name[len(environment) + 1 : -len(SUFFIX)] for name in names if CLASS.match(name, len(environment)))
    return sorted({re.sub(r"\.\d+$", "", stem) for stem in stems})


class LockDirectory:
    """Hosts of one class share `NAME.CLASS.lock.txt`. Where they ask for different things, there is a `.2`, and so on.

    `run_dir` lasts for one run of Ansible, and records which locks its hosts have used and renewed.
    """

    def __init__(self, directory: Path, environment: str, hardware_class: str, run_dir: Path) -> None:
        self._directory, self._stem, self._run_dir = directory, f"{environment}.{hardware_class}", run_dir
        self._environment, self.hardware_class = environment, hardware_class

    def find(self, request: RequestData, wanted_elsewhere: Callable[[RequestData], bool], renew: bool) -> Found:
        """With `renew`, a damaged lock counts as missing."""
        locks = self._read_all(renew)
        for path, lock in locks.items():
            if lock and lock.request == request:
                return Found(path, lock, fresh=True)
        for path, lock in locks.items():
            if lock is None or not (self._marker(path, "used").exists() or wanted_elsewhere(lock.request)):
                return Found(path, lock, fresh=False)
        free = next(path for path in map(self._path, itertools.count(1)) if path not in locks)
        return Found(free, next(iter(locks.values()), None), fresh=False)

    def others(self) -> dict[Path, Lock]:
        """This environment's locks of every class, less those that this run has added."""
        found = {}
        for path in sorted(self._directory.glob(f"{glob.escape(self._environment)}.*{SUFFIX}")):
            if CLASS.match(path.name, len(self._environment)) and not self.is_marked(path, "added"):
                with contextlib.suppress(TfrigError, OSError):
                    found[path] = read_lock(path, self._run_dir)
        return found

    def is_own(self, path: Path) -> bool:
        return bool(re.fullmatch(rf"{re.escape(self._stem)}(\.\d+)?{SUFFIX}", path.name))

    def readable(self) -> list[Lock]:
        try:
            return [lock for lock in self._read_all(renew=True).values() if lock]
        except TfrigError:
            return []

    @contextlib.contextmanager
    def exclusive(self, writes: bool) -> Iterator[None]:
        """One host of a class resolves. The others wait and then find its lock, as do those of other controllers."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(locked(self._run_dir / f"{digest_of([str(self._directory), self._stem])}.busy"))
            if writes:
                with explained_os_errors("tfrig_lock_dir"):
                    if not self._directory.exists():
                        stack.callback(self._remove_if_empty)
                    stack.enter_context(locked(self._directory / f".{self._stem}.busy"))
            yield

    def _remove_if_empty(self) -> None:
        """A request that is refused leaves no directory behind."""
        with contextlib.suppress(OSError):
            self._directory.rmdir()

    def write(self, path: Path, lock: Lock) -> None:
        with explained_os_errors("tfrig_lock_dir"):
            if not any(self._directory.glob("[!.]*")):
                self._directory.mkdir(parents=True, exist_ok=True)
                write_atomically(self._directory / "README", README)
            if not path.exists():
                self.mark(path, "added")
            write_atomically(path, lock_text(lock))

    def mark(self, path: Path, what: str) -> None:
        self._marker(path, what).touch()

    def is_marked(self, path: Path, what: str) -> bool:
        return self._marker(path, what).exists()

    def _marker(self, path: Path, what: str) -> Path:
        return self._run_dir / f"{digest_of(str(path))}.{what}"

    def _path(self, number: int) -> Path:
        return self._directory / f"{self._stem}{f'.{number}' if number > 1 else ''}{SUFFIX}"

    def _read_all(self, renew: bool) -> dict[Path, Lock | None]:
        locks: dict[Path, Lock | None] = {}
        with explained_os_errors("tfrig_lock_dir"):
            others = sorted(self._directory.glob(f"{glob.escape(self._stem)}.[0-9]*{SUFFIX}"))
            for path in filter(Path.exists, [self._path(1), *others]):
                try:
                    locks[path] = read_lock(path, self._run_dir)
                except TfrigError as error:
                    if not renew or error.problem.code != "lock-damaged":
                        raise
                    locks[path] = None
        return locks
