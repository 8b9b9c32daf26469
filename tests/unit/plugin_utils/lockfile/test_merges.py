"""Real merges by git of two branches that each add a package to the sample lock."""

import subprocess
from dataclasses import replace

import pytest

from plugins.plugin_utils.lockfile.merges import pins_of_all
from plugins.plugin_utils.lockfile.text import MergedLockError, lock_text, read_lock
from tests.support.locks import sample_lock


def with_package(name, version):
    lock = sample_lock()
    (six,) = (file for file in lock.files if file.name == "six")
    added = replace(six, name=name, version=version, file=f"{name}-{version}-py3-none-any.whl")
    return lock.with_files([*lock.files, added])


@pytest.mark.parametrize(
    ("theirs", "has_markers", "pins"),
    [
        (("toml", "2"), False, {"attrs": "1", "toml": "2"}),
        (("babel", "2"), True, {"attrs": "1", "babel": "2"}),
        (("attrs", "2"), True, {"attrs": "2"}),
    ],
)
def test_the_pins_of_both_sides_are_kept(theirs, has_markers, pins, tmp_path):
    locks = {"ours": with_package("attrs", "1"), "base": sample_lock(), "theirs": with_package(*theirs)}
    for name, lock in locks.items():
        (tmp_path / name).write_text(lock_text(lock))
    conflicts = subprocess.run(["git", "merge-file", "--diff3", *locks], cwd=tmp_path, check=False).returncode
    assert bool(conflicts) == has_markers
    with pytest.raises(MergedLockError) as raised:
        read_lock(tmp_path / "ours")
    assert pins_of_all(raised.value.sides, sample_lock().request).packages == sample_lock().packages | pins
