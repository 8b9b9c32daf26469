"""The lock between runs. tests/vm has it on real NFS."""

import fcntl
import threading
from concurrent.futures import ThreadPoolExecutor

from plugins.module_utils.common.fs import locked


def test_a_waiter_locks_a_new_file_although_the_removed_one_still_has_a_name(tmp_path, monkeypatch):
    path, is_waiting, flock = tmp_path / "lock", threading.Event(), fcntl.flock

    def holds_the_path():
        with locked(path):
            return path.exists()

    with ThreadPoolExecutor(1) as pool:
        with locked(path):
            (tmp_path / ".nfs0001").hardlink_to(path)  # An NFS client keeps an open file under such a name.
            monkeypatch.setattr(fcntl, "flock", lambda *arguments: (is_waiting.set(), flock(*arguments)))
            waiter = pool.submit(holds_the_path)
            is_waiting.wait()
        assert waiter.result()


def test_a_lock_file_that_a_killed_run_has_left_is_taken_over(tmp_path):
    (tmp_path / "lock").write_text("\n")
    with locked(tmp_path / "lock"):
        pass
    assert list(tmp_path.iterdir()) == []
