"""Reads, checks, writes and compares lock files."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from ...module_utils.common.components import INSTALL_ORDER
from ...module_utils.common.errors import TfrigError, newer_format
from ...module_utils.common.file_sources import FILE_SOURCES, file_source
from ...module_utils.common.formatting import human_size
from ...module_utils.common.fs import explained_os_errors, head_of, write_atomically
from ...module_utils.common.lock import LOCK_FORMAT, Lock, LockedFile
from ...module_utils.common.text import Command, Set, Text, text
from ..base.collection import COLLECTION, importing, is_plain_yaml, load_yaml
from ..base.packaging_compat import canonicalize_name, canonicalize_version
from ..base.run_cache import once
from ..base.versions import agree
from ..catalog.wheel import OFFICIAL_PACKAGES
from .merges import is_package, sides_of_conflicts

LARGEST_LOCK = 10_000_000
DEEPEST_LOCK = 10
HEADER = "# A tfrig lock: every file of one environment. Keep it in version control, and let tfrig edit it.\n"


class _OnOneLine(list[str]):
    """A list that is written between brackets."""


class _LockDumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Writes with libyaml where PyYAML has it, which is many times faster."""


_LockDumper.add_representer(
    _OnOneLine, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)
)


def lock_text(lock: Lock) -> str:
    """Return a lock as its file holds it."""
    data = lock.to_data()
    for part in ("sections", "dependencies"):
        if part in data:
            data[part] = {key: _OnOneLine(nodes) for key, nodes in data[part].items()}
    return HEADER + yaml.dump(data, Dumper=_LockDumper, sort_keys=False, width=1000)


def write_lock(lock: Lock, path: Path, setting: Text) -> None:
    """Write a lock's file, and its directory. An error of the system asks the user to change `setting`."""
    with explained_os_errors(setting):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, lock_text(lock))


def read_lock(path: Path, run_dir: Path | None = None) -> Lock:
    """Read and check a lock's file.

    The check is slow beside a run with nothing to do, so the hosts of one run share its result in `run_dir`.
    """
    content = head_of(path, LARGEST_LOCK + 1)
    return once(run_dir, hashlib.sha256(content).hexdigest(), lambda: parse_lock(content, str(path)))


class MergedLockError(TfrigError):
    """A lock in which version control has merged two branches. It cannot be installed, but its pins can be kept."""

    def __init__(self, path: str, reason: str, sides: list[Lock], lacks_files: bool = False) -> None:
        fix = text(
            "If two branches were merged, run ",
            Command("lock"),
            " to mend it. If not, restore it from version control.",
        )
        super().__init__("lock-damaged", f"The lock {path} is damaged: {reason}.", fix)
        #: There is one lock for each side of the conflict markers, or the whole lock where it has none.
        self.sides = sides
        #: Whether it lists fewer files than it says. Either both branches removed some, or a part was cut out.
        self.lacks_files = lacks_files


def parse_lock(content: bytes, path: str) -> Lock:
    """Return the lock in a file's content, or refuse it as damaged. Errors call the file `path`."""
    if len(content) > LARGEST_LOCK:
        raise _damaged(path, f"it is larger than {human_size(LARGEST_LOCK)}")
    if sides := sides_of_conflicts(content):
        locks = [_parse(side, path)[0] for side in sides]
        raise MergedLockError(path, "it holds the markers of an unfinished merge", locks)
    lock, total = _parse(content, path)
    if total != len(lock.files):
        reason = f"it lists {len(lock.files)} files, and says that it has {total}"
        raise MergedLockError(path, reason, [lock], lacks_files=len(lock.files) < total)
    twice = _listed_twice(lock)
    if twice is not None:
        raise MergedLockError(path, f"it lists {twice} twice", [lock])
    return lock


def _damaged(path: str, reason: str) -> TfrigError:
    fix = text("Restore it from version control, or ", Set("update", True), " to make a new one.")
    return TfrigError("lock-damaged", f"The lock {path} is damaged: {reason}.", fix)


def _parse(content: bytes, path: str) -> tuple[Lock, int]:
    """Return the lock, and the number of files that its last line states."""
    try:
        if not is_plain_yaml(content, DEEPEST_LOCK):
            raise _damaged(path, f"it has YAML aliases, or is nested more than {DEEPEST_LOCK} deep")
        data = load_yaml(content)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _damaged(path, f"line {mark.line + 1} is not YAML" if mark else "it is not YAML") from error
    if not isinstance(data, dict):
        raise _damaged(path, "it does not hold a lock")
    if isinstance(data.get("format"), int) and data["format"] > LOCK_FORMAT:
        raise newer_format(f"The lock {path}", data["format"], LOCK_FORMAT)
    try:
        _validator()(data)
    except ValueError as mistake:  # The library's errors are of this class, and their `path` starts with `data`.
        place = "/".join(getattr(mistake, "path", ())[1:])
        raise _damaged(path, f"{place} is not valid" if place else "its end or one of its parts is missing") from None
    lock = Lock.from_data(data)
    if fault := _inconsistency(lock):
        raise _damaged(path, fault)
    return lock, data["total"]["files"]


def _inconsistency(lock: Lock) -> str | None:
    """Say how a lock that matches the schema contradicts itself, or return None if it does not."""
    if missing := {"python", "uv", "micromamba", lock.stack.package} - {file.name for file in lock.files}:
        return f"it lacks {min(missing)}"
    if file := next(filter(_is_misnamed, lock.files), None):
        return f"it has {file.name} {file.version}, but the file is {file.basename}"
    is_official = lock.stack.package in OFFICIAL_PACKAGES and file_source(lock.wheel.source).is_python_index
    if is_official and not agree(lock.stack.tensorflow, lock.wheel.version):
        return f"its stack has TensorFlow {lock.stack.tensorflow}, but the file is {lock.wheel.basename}"
    return None


def _listed_twice(lock: Lock) -> str | None:
    counts = Counter(file.name for file in lock.files if is_package(file))
    return next((name for name, count in counts.items() if count > 1), None)


def _is_misnamed(file: LockedFile) -> bool:
    """Return whether a file's name belies its package or version, at a registry that makes the name of those."""
    source = file_source(file.source)
    if source.is_conda_channel:
        return not file.basename.startswith(f"{file.name}-{file.version}-")
    found = re.fullmatch(r"(.+?)-(\d[^-]*)(-.*\.whl|\.tar\.\w+|\.zip)", file.basename)
    if not source.is_python_index or not found:
        return False
    has_its_name = canonicalize_name(found[1]) == file.name
    has_its_version = canonicalize_version(found[2]) == canonicalize_version(file.version)
    return not (has_its_name and has_its_version)


@cache
def _validator() -> Callable[[object], object]:
    """Return the validator of a lock. The records of components and of sources say which names its files may have."""
    with importing("fastjsonschema"):
        import fastjsonschema  # noqa: PLC0415

    schema = load_yaml((COLLECTION / "catalog/schemas/lock.yml").read_bytes())
    schema["$defs"]["component"]["enum"] = list(INSTALL_ORDER)
    schema["$defs"]["source"]["enum"] = list(FILE_SOURCES)
    validate: Callable[[object], object] = fastjsonschema.compile(schema)
    return validate


def notable_changes(old: Lock, new: Lock) -> list[str]:
    """Return a sentence for another TensorFlow, accelerator or Python, and one for the packages that go away."""
    changes = [
        f"{title} changes from {before} to {after}."
        for title, before, after in (
            ("TensorFlow", old.stack.tensorflow, new.stack.tensorflow),
            ("The accelerator", old.stack.accelerator, new.stack.accelerator),
            ("Python", old.stack.python, new.stack.python),
        )
        if before != after
    ]
    if dropped := sorted(old.packages.keys() - new.packages.keys() - {old.stack.package}):
        changes.append(f"These packages are dropped: {', '.join(dropped)}.")
    return changes


def versions_in(lock: Lock) -> dict[str, str]:
    """Return the version of each file, by what people would call the file. TensorFlow comes first."""
    versions = {}
    for file in sorted(lock.files, key=lambda file: file.name != lock.stack.package):
        needs_no_component = file.component == "tf_wheel" or (file.name, file.component) == ("python", "python")
        title = file.name if needs_no_component else f"{file.name} ({file.component})"
        versions[title] = f"{file.version} at {file.file[:12]}" if file_source(file.source).is_commit else file.version
    return versions


class Move(NamedTuple):
    """A file whose version differs between two locks. A version is None where that lock does not have the file."""

    name: str
    before: str | None
    after: str | None


def moves(old: Lock, new: Lock) -> list[Move]:
    """Return each file that changes its version, then each that comes, then each that goes."""
    before = versions_in(old)
    after = versions_in(new)
    found = [Move(name, before.get(name), after.get(name)) for name in after | before]
    differing = (move for move in found if move.before != move.after)
    return sorted(differing, key=lambda move: (move.after is None, move.before is None))


def differences(old: Lock, new: Lock) -> list[str]:
    """Return a phrase for each of the moves between two locks."""
    return [_described(move) for move in moves(old, new)]


def _described(move: Move) -> str:
    if move.before is None:
        return f"{move.name} {move.after} comes"
    if move.after is None:
        return f"{move.name} {move.before} goes"
    return f"{move.name} {move.before} -> {move.after}"
