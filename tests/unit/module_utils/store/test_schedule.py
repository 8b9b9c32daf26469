import hashlib
import threading
import time
from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.net.cache import Cache
from plugins.module_utils.net.client import Network
from plugins.module_utils.net.fetcher import Fetcher, Transfer
from plugins.module_utils.store.entries import Entry, Kind
from plugins.module_utils.store.schedule import Schedule
from tests.support.mirror import Mirror

KINDS = {"wheel": Kind.WHEEL, "python": Kind.PREFIX, "late": Kind.WHEEL, "uv": Kind.TOOL, "mpi": Kind.PREFIX}
COMPONENTS = {"uv": "installer", "python": "python", "mpi": "mpi"}


@pytest.fixture
def served(tmp_path):
    """Entries by name, and a function that runs them beside their downloads."""
    files = {
        x: LockedFile(x, "1", COMPONENTS.get(x, "tf_wheel"), "conda", x, len(x), hashlib.sha256(x.encode()).hexdigest())
        for x in KINDS
    }
    entries = {name: Entry(KINDS[name], (file,)) for name, file in files.items()}
    with Mirror() as mirror:
        mirror.files.update({name: name.encode() for name in KINDS})

        def run(install):
            fetcher = Fetcher(Cache(tmp_path), Network({"conda": f"{mirror.url}/files"}))
            return Schedule(entries.values(), install).run_beside(
                fetcher, {x.main: Transfer() for x in entries.values()}, 9
            )

        yield entries, run


def test_each_waits_for_its_file_and_its_installers_and_for_nothing_else(served, tmp_path, monkeypatch):
    entries, run = served
    order = []
    unpacked = threading.Event()
    download = Fetcher._download
    monkeypatch.setattr(
        Fetcher, "_download", lambda it, x, *more: (x.name != "late" or unpacked.wait(9)) and download(it, x, *more)
    )

    def install(entry):
        assert Cache(tmp_path).has_intact(entry.main)
        time.sleep(0.1 if entry.main.name in ("uv", "python") else 0)
        order.append(entry.main.name)
        if entry.main.name == "wheel":
            unpacked.set()
        return entry.main.name != "uv"

    assert run(install) == {entry.name: name != "uv" for name, entry in entries.items()}
    assert order[:2] == ["uv", "python"] and order.index("wheel") < order.index("late")


def test_a_file_with_another_hash_is_never_unpacked(served):
    entries, run = served
    seen = []
    entries["late"] = Entry(Kind.WHEEL, (replace(entries["late"].main, sha256="0" * 64),))
    with pytest.raises(TfrigError) as error:
        run(lambda entry: seen.append(entry.main.name))
    assert error.value.problem.code == "hash-mismatch"
    assert "late" not in seen
