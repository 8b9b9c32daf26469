"""Reads, checks, writes and compares lock files."""

import hashlib
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError, newer_format
from ...module_utils.common.formatting import human_size
from ...module_utils.common.fs import explained_os_errors, head_of, write_atomically
from ...module_utils.common.lock import LOCK_FORMAT, Lock, LockedFile
from ..base.collection import COLLECTION, is_plain_yaml, load_yaml, missing_package
from ..base.packaging_compat import canonicalize_name, canonicalize_version
from ..base.run_cache import once
from ..base.versions import agree
from ..catalog.wheel import OFFICIAL_PACKAGES
from .merges import sides_of_conflicts

LARGEST_LOCK, DEEPEST_LOCK = 2_000_000, 10
HEADER = "# A tfrig lock: every file of one environment. Keep it in version control, and let tfrig edit it.\n"


def lock_text(lock: Lock) -> str:
    return HEADER + yaml.safe_dump(lock.to_data(), sort_keys=False, width=1000)


def write_lock(lock: Lock, path: Path, variable: str) -> None:
    """`variable` is the setting that names the directory."""
    with explained_os_errors(variable):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, lock_text(lock))


def read_lock(path: Path, run_dir: Path | None = None) -> Lock:
    """Checking a lock is slow beside a run with nothing to do, so the hosts of one run share the result."""
    content = head_of(path, LARGEST_LOCK + 1)
    return once(run_dir, hashlib.sha256(content).hexdigest(), lambda: parse_lock(content, str(path)))


class MergedLockError(TfrigError):
    """A lock in which version control has merged two branches. It cannot be installed, but its pins can be kept."""

    def __init__(self, path: str, reason: str, sides: list[Lock], lacks_files: bool = False) -> None:
        fix = "If two branches were merged, run lock.yml to mend it. If not, restore it from version control."
        super().__init__("lock-damaged", f"The lock {path} is damaged: {reason}.", fix)
        #: One lock for each side of the conflict markers, or the whole lock where it has none.
        self.sides = sides
        #: Whether it lists fewer files than it says. Either both branches removed some, or a part was cut out.
        self.lacks_files = lacks_files


def parse_lock(content: bytes, path: str) -> Lock:
    if len(content) > LARGEST_LOCK:
        raise _damaged(path, f"it is larger than {human_size(LARGEST_LOCK)}")
    if sides := sides_of_conflicts(content):
        locks = [_parse(side, path)[0] for side in sides]
        raise MergedLockError(path, "it holds the markers of an unfinished merge", locks)
    lock, total = _parse(content, path)
    if total != len(lock.files):
        reason = f"it lists {len(lock.files)} files, and says that it has {total}"
        raise MergedLockError(path, reason, [lock], lacks_files=len(lock.files) < total)
    if (twice := _listed_twice(lock)) is not None:
        raise MergedLockError(path, f"it lists {twice} twice", [lock])
    return lock


def _damaged(path: str, reason: str) -> TfrigError:
    fix = "Restore it from version control, or make a new one with tfrig_update: true."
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
    if mistake := next(_validator().iter_errors(data), None):
        place = "/".join(map(str, mistake.absolute_path))
        raise _damaged(path, f"{place} is not valid" if place else "its end or one of its parts is missing")
    lock = Lock.from_data(data)
    if fault := _inconsistency(lock):
        raise _damaged(path, fault)
    return lock, data["total"]["files"]


def _inconsistency(lock: Lock) -> str | None:
    if missing := {"python", "uv", "micromamba", lock.stack.package} - {file.name for file in lock.files}:
        return f"it lacks {min(missing)}"
    if file := next(filter(_is_misnamed, lock.files), None):
        return f"it has {file.name} {file.version}, but the file is {file.basename}"
    is_official = lock.stack.package in OFFICIAL_PACKAGES and lock.wheel.source == "pypi"
    if is_official and not agree(lock.stack.tensorflow, lock.wheel.version):
        return f"its stack has TensorFlow {lock.stack.tensorflow}, but the file is {lock.wheel.basename}"
    return None


def _listed_twice(lock: Lock) -> str | None:
    counts = Counter(file.name for file in lock.files if file.component == "tf_wheel" and file.is_python)
    return next((name for name, count in counts.items() if count > 1), None)


def _is_misnamed(file: LockedFile) -> bool:
    """Only where a registry makes the file's name from the package's name and version."""
    if file.source == "conda":
        return not file.basename.startswith(f"{file.name}-{file.version}-")
    found = re.fullmatch(r"(.+?)-(\d[^-]*)(-.*\.whl|\.tar\.\w+|\.zip)", file.basename)
    if file.source != "pypi" or not found:
        return False
    return canonicalize_name(found[1]) != file.name or canonicalize_version(found[2]) != canonicalize_version(
        file.version
    )


@cache
def _validator() -> Any:
    try:
        import jsonschema  # noqa: PLC0415
    except ImportError as error:
        raise missing_package("jsonschema") from error
    return jsonschema.Draft202012Validator(load_yaml((COLLECTION / "catalog/schemas/lock.yml").read_bytes()))


def notable_changes(old: Lock, new: Lock) -> list[str]:
    """What a user must hear about: another TensorFlow, accelerator or Python, and packages that go away."""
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
    """What people would call each file, and its version. TensorFlow comes first."""
    files = sorted(lock.files, key=lambda file: file.name != lock.stack.package)
    return {
        file.name + ("" if file.component == "tf_wheel" or file.name == "python" else f" ({file.component})"): (
            f"{file.version} at {file.file[:12]}" if file.source == "git" else file.version
        )
        for file in files
    }


def differences(old: Lock, new: Lock) -> list[str]:
    before, after = versions_in(old), versions_in(new)
    moved = [
        f"{name} {before[name]} -> {after[name]}" for name in after if before.get(name, after[name]) != after[name]
    ]
    added = [f"{name} {version} comes" for name, version in after.items() if name not in before]
    return moved + added + [f"{name} {version} goes" for name, version in before.items() if name not in after]
