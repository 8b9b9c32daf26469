"""The large downloads begin from the plan. An install goes on from those bytes, and nothing else ever sees them."""

import itertools
import os
import random
import signal
from pathlib import Path

import pytest

from plugins.module_utils.net.fetcher import LARGE
from plugins.plugin_utils.sources.prefetcher import LEFT_TO_THE_FETCHER
from tests.support.small_stack import wheel

NUMBERS = itertools.count(10, 3)
LIBRARY = random.Random(0).randbytes(LARGE + 1_000_000)
SECONDS_FOR_A_DOWNLOAD = 60
#: A lock that lasts this long gives an early download, which must not begin, the time to do so.
SECONDS_OF_A_SLOW_LOCK = 2


class SlowLock:
    """Installs whose plan names a large wheel on the mirror, and whose locking lasts until `end` is called."""

    def __init__(self, box, directory):
        self.box = box
        self.number = next(NUMBERS)
        self._directory = directory
        self._runs = itertools.count()
        stack = box.base.stack
        content = wheel(stack.package.replace("-", "_"), stack.tensorflow, {"large/lib.so": LIBRARY})
        name = f"{stack.package.replace('-', '_')}-{stack.tensorflow}-py3-none-any.whl"
        self.file = box.serve(stack.package, stack.tensorflow, content, name)
        self.early_bytes = self.file.size - LEFT_TO_THE_FETCHER

    def begin(self, task=(), **settings):
        self.box.mirror.requests.clear()
        self.box.mirror.hung_up.clear()
        run = self._directory / str(next(self._runs))
        run.mkdir()
        self._lock = run / "resolved"
        task = {"edit": [str(run / "tfrig.yml"), "", str(self._lock)], **dict(task)}
        envs = {"default": {"packages": [f"learner=={self.number}"]}}
        self.process = self.box.start("install", task, envs=envs, lock_dir=str(run / "locks"), **settings)
        return self

    def await_download(self):
        assert self.box.mirror.hung_up.wait(SECONDS_FOR_A_DOWNLOAD)
        return self

    def await_none(self):
        assert not self.box.mirror.hung_up.wait(SECONDS_OF_A_SLOW_LOCK)
        return self

    def end(self, takes_the_wheel=True):
        settings = self.box.settings(self.number, more=[self.file] if takes_the_wheel else [])
        Path(settings["lock_dir"], self.box.lock_name).rename(self._lock)
        return self.box.wait(self.process)["problems"]

    @property
    def offsets(self):
        """Where each request for the wheel began, but for those that only ask for its size."""
        ranges = [headers.get("Range") for path, headers in self.box.mirror.requests if path.endswith(self.file.file)]
        return [int(each[6:-1]) for each in ranges if each and each.endswith("-")]

    @property
    def is_installed(self):
        return next(self.box.link.glob("lib/*/site-packages/large/lib.so")).read_bytes() == LIBRARY

    @property
    def leftovers(self):
        places = (self.box.root / "incoming", self.box.root / "cache", self.box.directory / "cache")
        return [path for place in places for path in place.rglob("*") if path.stat().st_size > 5_000_000]


@pytest.fixture
def slow(box, tmp_path):
    slow = SlowLock(box, tmp_path)
    yield slow
    if slow.process.poll() is None:
        os.killpg(slow.process.pid, signal.SIGKILL)
    box.mirror.faults.clear()
    box.mirror.ranges = True
    del box.mirror.files[slow.file.file]
    box.install(1)
    box.must("gc", keep=0, keep_cache=False)


def test_an_install_goes_on_from_the_early_bytes_and_the_next_fetches_none(slow):
    assert slow.begin().await_download().end() == []
    assert slow.offsets == [0, slow.early_bytes] and slow.is_installed and slow.leftovers == []
    assert slow.begin().await_none().end() == [] and slow.offsets == []


def test_a_wrong_early_byte_has_the_file_fetched_again(slow):
    slow.box.mirror.faults += ["flip"] * 100  # The look-up asks for the file too.
    slow.begin().await_download()
    slow.box.mirror.faults.clear()
    assert slow.end() == []
    assert slow.offsets == [0, slow.early_bytes, 0] and slow.is_installed


def test_nothing_stays_of_a_wheel_that_the_lock_does_not_take(slow):
    assert slow.begin().await_download().end(takes_the_wheel=False) == []
    assert slow.offsets == [0] and slow.leftovers == []


@pytest.mark.long
def test_nothing_stays_after_a_kill(slow):
    slow.begin().await_download()
    os.killpg(slow.process.pid, signal.SIGKILL)
    assert slow.box.wait(slow.process) is None and slow.leftovers == [] and slow.box.trains()


@pytest.mark.long
def test_the_early_bytes_have_a_limit(slow):
    assert slow.begin({"prefetcher": {"MOST_BYTES": 1_000_001}}).await_download().end() == []
    assert slow.offsets == [0, 1_000_001] and slow.is_installed


@pytest.mark.long
def test_a_server_that_cannot_resume_is_left_at_once(slow):
    slow.box.mirror.ranges = False
    assert slow.begin().await_download().end() == []
    assert slow.offsets == [0, 0] and slow.is_installed


@pytest.mark.long
def test_a_small_disk_gets_no_early_bytes(slow):
    assert slow.begin({"prefetcher": {"LEAST_FREE_BYTES": 10**18}}).await_none().end() == []
    assert slow.offsets == [0] and slow.is_installed


@pytest.mark.long
def test_a_download_of_an_earlier_run_is_not_begun_again(slow):
    begun = slow.box.root / f"incoming/{'0' * 16}/{slow.file.sha256}.part"
    begun.parent.mkdir(parents=True)
    begun.touch()
    assert slow.begin().await_none().end() == [] and slow.offsets == [0]


@pytest.mark.long
def test_a_fault_of_the_early_download_stops_nothing(slow):
    slow.box.mirror.faults += [403] * 100
    slow.begin().await_none()
    slow.box.mirror.faults.clear()
    assert slow.end() == [] and slow.is_installed
