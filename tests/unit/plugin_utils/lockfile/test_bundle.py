import json
import os
import tarfile

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, parts_of
from plugins.module_utils.net.cache import Cache
from plugins.plugin_utils.lockfile import bundle as module
from plugins.plugin_utils.lockfile.bundle import Bundle, bundled_lock, environments_in, is_current, write_bundle
from tests.support.apt_repository import build_tarball
from tests.support.playbooks import CHECKOUT

SAMPLE = CHECKOUT / "tests/fixtures/format-1.bundle.tar"
CLASS = "x86_64-avx2-nogpu"


def repacked(directory, change):
    """`change` edits the mapping of names to contents. A string makes a link."""
    with tarfile.open(SAMPLE) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    change(members)
    return Bundle(build_tarball(directory / "b.tar", members))


def named(members, start):
    return next(name for name in members if name.startswith(start))


def read_whole(bundle, directory):
    for lock in bundle.locks.values():
        for file in lock.files:
            bundle.copy_to(Cache(directory), file)


def test_format_1_opens_whole_and_is_written_back_byte_for_byte(tmp_path):
    read_whole(Bundle(SAMPLE), tmp_path)
    write_bundle(tmp_path / "again.tar", Bundle(SAMPLE).locks, Cache(tmp_path))
    assert (tmp_path / "again.tar").read_bytes() == SAMPLE.read_bytes()
    assert is_current(SAMPLE, Bundle(SAMPLE).locks) and environments_in(Bundle(SAMPLE)) == ["default"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda m: m.pop("bundle.json"), "bundle.json is missing"),
        (lambda m: m.pop(named(m, "sha256/")), "it lacks"),
        (lambda m: m.update({named(m, "sha256/"): m[named(m, "sha256/")].swapcase()}), "does not have the sha256"),
        (lambda m: m.update({named(m, "locks/"): m[named(m, "locks/")] + b"#"}), "has been changed"),
        (lambda m: m.update({"../../escaped": b""}), "no place in a bundle"),
        (lambda m: m.update({"/etc/escaped": b""}), "no place in a bundle"),
        (lambda m: m.update({named(m, "sha256/"): "/etc/passwd"}), "not a plain file"),
    ],
)
def test_it_is_checked_when_it_is_read(change, reason, tmp_path):
    with pytest.raises(TfrigError, match=reason) as error:
        read_whole(repacked(tmp_path, change), tmp_path / "cache")
    assert error.value.problem.code == "bundle-damaged"


def test_a_newer_format_is_refused_whatever_else_it_holds(tmp_path):
    newer = {"bundle.json": json.dumps({"format": 2}).encode(), "new/kind": b""}
    with pytest.raises(TfrigError) as error:
        read_whole(repacked(tmp_path, lambda members: members.update(newer)), tmp_path / "cache")
    assert error.value.problem.code == "format-newer"


@pytest.mark.parametrize("length", [0, 300, 1500, 6000])
def test_one_that_is_cut_short_is_refused(length, tmp_path):
    (tmp_path / "b.tar").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(TfrigError, match="cut short"):
        read_whole(Bundle(tmp_path / "b.tar"), tmp_path)


def test_the_limits_hold_before_anything_is_read(tmp_path, monkeypatch):
    bundle = repacked(tmp_path, dict)
    os.truncate(bundle.path, module.LARGEST_BUNDLE + 1)
    with pytest.raises(TfrigError, match=r"larger than 200\.0 GB"):
        read_whole(bundle, tmp_path)
    monkeypatch.setattr(module, "MOST_MEMBERS", 3)
    with pytest.raises(TfrigError, match="more than 3 files"):
        read_whole(repacked(tmp_path, dict), tmp_path)


def test_a_file_that_is_no_bundle_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tar").write_text("years of work")
    with pytest.raises(TfrigError, match="is not a bundle"):
        is_current(tmp_path / "thesis.tar", {})


def test_a_host_gets_the_lock_of_its_class_and_request():
    bundle = Bundle(SAMPLE)
    (lock,) = bundle.locks.values()
    assert bundled_lock(bundle, "default", CLASS, lock.request) == lock
    assert bundled_lock(bundle, "default", CLASS, {}) == lock
    with pytest.raises(TfrigError) as error:
        bundled_lock(bundle, "default", CLASS, {"packages": ["six"]})
    assert error.value.problem.code == "bundle-mismatch"
    assert Set("tensorflow", lock.request["tensorflow"]) in parts_of(error.value.problem.fix)
    assert "packages" in str(error.value.problem.fix)
    with pytest.raises(TfrigError, match=f"no lock for default.x86_64-avx2-sm86, only for default.{CLASS}"):
        bundled_lock(bundle, "default", "x86_64-avx2-sm86", {})
