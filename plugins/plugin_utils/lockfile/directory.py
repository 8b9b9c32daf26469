"""Where the locks of one environment and hardware class are, and which of them serves a request."""

import contextlib
import errno
import glob
import itertools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of, explained_os_errors, locked, nearest_existing, write_atomically
from ...module_utils.common.lock import Lock, RequestData
from ...module_utils.common.text import Setting, Text
from ..base.journal import Journal
from ..base.stamps import content_stamp
from .merges import pins_of_all
from .text import MergedLockError, lock_text, read_lock

#: Ansible skips `.txt` files when it reads a directory as an inventory.
SUFFIX = ".lock.txt"
#: This follows the name of an environment, which may itself hold dots.
CLASS = re.compile(r"\.(x86_64|aarch64)-")
#: Ansible warns of a directory in which it can parse nothing. It reads this as an empty inventory.
README = "# tfrig's locks: one for each environment and hardware class. Keep them in version control.\n"
LOCK_DIR = Setting("lock_dir")
#: A run marks what it has done with a lock's file: created it, read it, saved it, used it or renewed it.
Mark = Literal["added", "read", "saved", "used", "renewed"]


@dataclass(frozen=True)
class Found:
    """The file in which the lock for a request is, or will be."""

    path: Path
    #: This is what the file holds, or else the nearest lock from which pins can be kept.
    lock: Lock | None
    #: Whether `lock` serves the request as it is.
    fresh: bool
    #: The file's content had this stamp when it was read.
    stamp: str = ""
    #: This is set where the file is the result of a merge. `lock` then only has pins.
    merge: MergedLockError | None = None
    #: These are the reasons why a lock of this very request does not serve it.
    outdated: tuple[Text, ...] = ()


def has_stem(file_name: str, stem: str) -> bool:
    """Return whether a file is one of the locks of `NAME.CLASS`, with or without a number."""
    return bool(re.fullmatch(rf"{re.escape(stem)}(\.\d+)?{re.escape(SUFFIX)}", file_name))


def locks_of(directory: Path, environment: str) -> list[Path]:
    """Return an environment's lock files, of every hardware class."""
    paths = directory.glob(f"{glob.escape(environment)}.*{SUFFIX}")
    return sorted(path for path in paths if CLASS.match(path.name, len(environment)))


def classes_in(directory: Path, environment: str) -> list[str]:
    """Return the hardware classes for which an environment has a lock."""
    return sorted({class_of(path, environment) for path in locks_of(directory, environment)})


def class_of(path: Path, environment: str) -> str:
    """Return the hardware class in the name of one of an environment's lock files."""
    return re.sub(r"\.\d+$", "", path.name[len(environment) + 1 : -len(SUFFIX)])


class LockDirectory:
    """The locks of one environment for one hardware class.

    Hosts of one class share `NAME.CLASS.lock.txt`. Where they ask for different things, there is a `.2`, and so on.

    `run_dir` lasts for one run of Ansible, and records which locks its hosts have used and renewed. A new lock is held
    there until an environment made from it has passed verification. The hosts of the run find it all the same.
    """

    def __init__(self, directory: Path, environment: str, hardware_class: str, run_dir: Path) -> None:
        self.hardware_class = hardware_class
        self._directory = directory
        self._environment = environment
        self._stem = f"{environment}.{hardware_class}"
        self._run_dir = run_dir
        self._held = run_dir / "held" / digest_of(str(directory))

    def find(self, request: RequestData, wanted_elsewhere: Callable[[RequestData], bool], renew: bool) -> Found:
        """Return the lock of this request, or else a file that no other host needs, or else a new file.

        With `renew`, a damaged lock counts as missing.
        """
        locks = self._read_all(request, renew)
        for found in locks:
            if found.lock and found.lock.request == request:
                return replace(found, fresh=found.merge is None)
        for found in locks:
            if found.lock is None or not (self.is_marked(found.path, "used") or wanted_elsewhere(found.lock.request)):
                return found
        taken = {found.path for found in locks}
        free = next(path for path in map(self._path, itertools.count(1)) if path not in taken)
        return Found(free, locks[0].lock if locks else None, fresh=False)

    def others(self) -> dict[Path, Lock]:
        """Return this environment's locks of every class, less those that this run has added."""
        found = {}
        for path in locks_of(self._directory, self._environment):
            if not self.is_marked(path, "added"):
                with contextlib.suppress(TfrigError, OSError):
                    found[path] = read_lock(self._newest(path), self._run_dir)
        return found

    def is_own(self, path: Path) -> bool:
        """Return whether a lock's file is one of this hardware class."""
        return has_stem(path.name, self._stem)

    def readable(self) -> list[Lock]:
        """Return the whole locks of this class, and none at all if one of them cannot be opened."""
        try:
            return [found.lock for found in self._read_all({}, renew=True) if found.lock and not found.merge]
        except TfrigError:
            return []

    @contextlib.contextmanager
    def exclusive(self, writes: bool) -> Iterator[None]:
        """Let one host of a class resolve. The others wait and then find its lock, as do those of other controllers."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(locked(self._run_dir / f"{digest_of([str(self._directory), self._stem])}.busy"))
            if writes:
                with explained_os_errors(LOCK_DIR):
                    if not self._directory.exists():
                        stack.callback(self._remove_if_empty)
                    stack.enter_context(locked(self._directory / f".{self._stem}.busy"))
            yield

    def check_writable(self) -> None:
        """Refuse now what would fail only when a held lock is saved, after the whole install."""
        place = nearest_existing(self._directory)
        with explained_os_errors(LOCK_DIR):
            if not (place.is_dir() and os.access(place, os.W_OK | os.X_OK)):
                raise PermissionError(errno.EACCES, "Permission denied", str(place))

    def _remove_if_empty(self) -> None:
        """Remove the directory if it holds nothing, so that a request which is refused leaves none behind."""
        with contextlib.suppress(OSError):
            self._directory.rmdir()

    def write(self, path: Path, lock: Lock, journal: Journal) -> None:
        """Write a lock's file through the journal, and a README beside the directory's first."""
        self._write_text(path, lock_text(lock.portable), journal)

    def _write_text(self, path: Path, content: str, journal: Journal) -> None:
        with explained_os_errors(LOCK_DIR):
            if not any(self._directory.glob("[!.]*")):
                journal.write(self._directory / "README", README.encode())
            if not path.exists():
                self.mark(path, "added")
            journal.write(path, content.encode())
        self.mark(path, "saved")

    def hold(self, found: Found, lock: Lock) -> None:
        """Keep a new lock for this run alone, until `save_held` writes it in place of what was `found`."""
        self._held.mkdir(parents=True, exist_ok=True)
        if not self.is_held(found.path):
            self._marker(found.path, "read").write_text(found.stamp)
        write_atomically(self._held / found.path.name, lock_text(lock.portable), durable=False)
        self.unmark(found.path, "saved")

    def is_held(self, path: Path) -> bool:
        """Return whether this run has a new lock for the file, which it has not saved yet."""
        return (self._held / path.name).exists() and not self.is_marked(path, "saved")

    def save_held(self, path: Path, journal: Journal) -> None:
        """Write a held lock. Refuse if someone else has written another one there since this run read the file."""
        held = self._held / path.name
        with self.exclusive(writes=True):
            if content_stamp(str(path)) not in (self._marker(path, "read").read_text(), content_stamp(str(held))):
                message = f"{path} was changed while tfrig was working, and is left as it is. Nothing was switched."
                raise TfrigError("changed-meanwhile", message, "Run again.")
            self._write_text(path, held.read_text(encoding="utf-8"), journal)

    def unmark(self, path: Path, what: Mark) -> None:
        self._marker(path, what).unlink(missing_ok=True)

    def mark(self, path: Path, what: Mark) -> None:
        """Record, for all hosts of this run, what has been done with a lock's file."""
        self._marker(path, what).touch()

    def is_marked(self, path: Path, what: Mark) -> bool:
        return self._marker(path, what).exists()

    def _marker(self, path: Path, what: Mark) -> Path:
        return self._run_dir / f"{digest_of(str(path))}.{what}"

    def _path(self, number: int) -> Path:
        numbered = self._stem if number == 1 else f"{self._stem}.{number}"
        return self._directory / f"{numbered}{SUFFIX}"

    def _newest(self, path: Path) -> Path:
        """Return the file that this run holds in place of `path`, or else `path` itself."""
        return self._held / path.name if self.is_held(path) else path

    def _read_all(self, request: RequestData, renew: bool) -> list[Found]:
        pattern = f"{glob.escape(self._stem)}.[0-9]*{SUFFIX}"
        with explained_os_errors(LOCK_DIR):
            names = {path.name for directory in (self._directory, self._held) for path in directory.glob(pattern)}
            paths = [self._path(1), *(self._directory / name for name in sorted(names))]
            return [self._read(path, request, renew) for path in paths if self._newest(path).exists()]

    def _read(self, path: Path, request: RequestData, renew: bool) -> Found:
        found = Found(path, None, fresh=False, stamp=content_stamp(str(path)))
        try:
            return replace(found, lock=read_lock(self._newest(path), self._run_dir))
        except MergedLockError as error:
            return replace(found, lock=pins_of_all(error.sides, request), merge=error)
        except TfrigError as error:
            if renew and error.problem.code == "lock-damaged":
                return found
            raise
