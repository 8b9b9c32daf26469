"""The copies from which a change to the system's files is undone."""

import multiprocessing
import os
import signal
from pathlib import Path

import pytest

from plugins.module_utils.apt.backup import Backup


def write_and_die_before_the_rename(backup, path):
    def replace(scratch, target):
        if target == path:
            os.kill(os.getpid(), signal.SIGKILL)
        os.rename(scratch, target)

    Path.replace = replace
    backup.write(path, b"new")


@pytest.mark.parametrize("before", [{}, {"nvidia[1].conf": "old"}, {".other.conf.1.tmp": "not ours"}])
def test_a_write_that_was_killed_is_undone_without_a_trace(tmp_path, before):
    etc, copies = tmp_path / "etc", tmp_path / "copies"
    etc.mkdir()
    copies.mkdir()
    for name, content in before.items():
        (etc / name).write_text(content)
    writer = multiprocessing.get_context("fork").Process(
        target=write_and_die_before_the_rename, args=(Backup(copies), etc / "nvidia[1].conf")
    )
    writer.start()
    writer.join()
    assert len(list(etc.iterdir())) == len(before) + 1

    Backup(copies).restore()
    assert {path.name: path.read_text() for path in etc.iterdir()} == before
