from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.base.journal import Journal
from plugins.plugin_utils.lockfile.directory import LockDirectory
from plugins.plugin_utils.lockfile.text import lock_text, notable_changes, read_lock
from tests.support.locks import SAMPLE, sample_lock

TEXT = SAMPLE.read_text()


def test_format_1_reads_and_writes_back_byte_for_byte():
    assert lock_text(sample_lock()) == TEXT


def test_a_lock_that_windows_has_touched_still_reads(tmp_path):
    (tmp_path / "lock").write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    assert read_lock(tmp_path / "lock") == sample_lock()


def without_a_file(text):
    start = text.index("- name: numpy")
    return text[:start] + text[text.index("- name:", start + 1) :]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "does not hold a lock"),
        (TEXT[: TEXT.index("- name: numpy")], "its end"),
        (without_a_file(TEXT), "files"),
        (TEXT.replace("stack:", "<<<<<<< HEAD\nstack:"), "merge"),
        (TEXT.replace("needs:", "needs: ["), "is not YAML"),
        (TEXT.replace("  sha256: ", "  sha256: z", 1), "files/0/sha256"),
        (TEXT.replace("  file: ", "  file: ../", 1), "files/0/file"),
        (TEXT.replace("  source: ", "  source: no_", 1), "files/0/source"),
        (TEXT.replace("  component: ", "  component: no_", 1), "files/0/component"),
        (TEXT.replace("variables: {}", "variables: {'A;B': x}"), "runtime/variables"),
        (TEXT + "#" * 10_000_000, "larger than"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_damage_is_named(text, reason, tmp_path):
    (tmp_path / "lock").write_text(text)
    with pytest.raises(TfrigError, match=reason) as error:
        read_lock(tmp_path / "lock")
    assert error.value.problem.code == "lock-damaged"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "lock").write_text("format: 2\n")
    with pytest.raises(TfrigError) as error:
        read_lock(tmp_path / "lock")
    assert error.value.problem.code == "format-newer"


def test_another_tensorflow_and_dropped_packages_are_told():
    old = sample_lock()
    files = tuple(file for file in old.files if file.name != "rich")
    new = replace(old, stack=replace(old.stack, tensorflow="2.18.1"), files=files)
    assert notable_changes(old, new) == [
        f"TensorFlow changes from {old.stack.tensorflow} to 2.18.1.",
        "These packages are dropped: rich.",
    ]
    assert notable_changes(old, old) == []


def test_a_lock_that_another_host_wants_is_not_overwritten(tmp_path):
    directory = LockDirectory(tmp_path / "locks", "default", "class", tmp_path)
    first = directory.find({}, lambda _: False, renew=False)
    directory.write(first.path, sample_lock(), Journal(tmp_path / "journal"))
    other = {"tensorflow": "2.15"}
    assert directory.find(other, lambda _: False, renew=False).path == first.path
    second = directory.find(other, lambda request: request == {}, renew=False)
    assert second.path.name == "default.class.2.lock.txt"
    directory.write(second.path, replace(sample_lock(), request=other), Journal(tmp_path / "journal"))
    assert [directory.find(request, lambda _: False, renew=False).fresh for request in ({}, other)] == [True, True]


@pytest.mark.parametrize(
    ("text", "said"),
    [("a: &a [x]\nb: [*a, *a]", "aliases"), ("a: " + "[" * 400, "nested"), ("#" * 10_000_001, "larger than 10 MB")],
    ids=["aliases", "depth", "size"],
)
def test_the_limits_hold_before_it_is_loaded(text, said, tmp_path):
    (tmp_path / "lock").write_text(text)
    with pytest.raises(TfrigError, match=said):
        read_lock(tmp_path / "lock")
