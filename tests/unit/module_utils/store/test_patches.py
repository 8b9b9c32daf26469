import base64
import hashlib
from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import Lock, Patch
from plugins.module_utils.store.entries import entries_of
from plugins.module_utils.store.patches import apply_patch
from plugins.plugin_utils.catalog.patches import with_portable_ptx
from plugins.plugin_utils.lockfile.text import lock_text, read_lock
from tests.support.locks import sample_lock

BEFORE = b"\xf2.version 8.5\n.target sm_90a\n.address_size 64 and a message about sm_90a\n"
AFTER = b"\xf2.version 8.5\n.target sm_90\n\n.address_size 64 and a message about sm_90a\n"
PATCH = Patch("portable-ptx", "tensorflow/lib.so", *(hashlib.sha256(each).hexdigest() for each in (BEFORE, AFTER)))
WHEEL = sample_lock().wheel


def row_for(content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{PATCH.file},sha256={digest},{len(content)}\n"


def unpacked(directory, content):
    for name, data in {PATCH.file: content, f"{WHEEL.dist_info}/RECORD": row_for(content).encode()}.items():
        (directory / name).parent.mkdir()
        (directory / name).write_bytes(data)
    return directory / PATCH.file


def test_only_the_target_changes_and_the_record_follows(tmp_path):
    library = unpacked(tmp_path, BEFORE)
    apply_patch(PATCH, WHEEL, tmp_path)
    assert library.read_bytes() == AFTER
    assert (tmp_path / WHEEL.dist_info / "RECORD").read_text() == row_for(AFTER)


def test_other_bytes_are_refused_unchanged(tmp_path):
    library = unpacked(tmp_path, BEFORE + b"rebuilt")
    with pytest.raises(TfrigError) as raised:
        apply_patch(PATCH, WHEEL, tmp_path)
    assert raised.value.problem.code == "patch-mismatch" and library.read_bytes() == BEFORE + b"rebuilt"


@pytest.mark.parametrize("change", [{"after": "0" * 64}, {"file": "tensorflow/missing.so"}])
def test_another_result_or_a_missing_file_is_refused(change, tmp_path):
    unpacked(tmp_path, BEFORE)
    with pytest.raises(TfrigError) as raised:
        apply_patch(replace(PATCH, **change), WHEEL, tmp_path)
    assert raised.value.problem.code == "patch-mismatch"


def test_a_lock_keeps_its_patch_and_only_the_wheel_gets_another_entry(tmp_path):
    patched = replace(sample_lock(), patches=(PATCH,))
    (tmp_path / "lock.txt").write_text(lock_text(patched))
    assert read_lock(tmp_path / "lock.txt") == patched == Lock.from_data(patched.to_data())
    usual = {entry.name for entry in entries_of(sample_lock())}
    assert [entry.main for entry in entries_of(patched) if entry.name not in usual] == [WHEEL]


def test_the_catalog_has_the_patch_for_every_python_of_each_wheel_that_needs_it(catalog):
    needy = [wheel for wheel in catalog.wheels.values() if with_portable_ptx(wheel) != wheel]
    assert needy and all(tuple(catalog.patches_of(wheel)) == wheel.pythons for wheel in needy)
