"""A ROOT in format 1, with two generations. Its records are real, and its entries hold a line of text each."""

import fcntl
import json
import os
import subprocess
import time

import pytest

from plugins.module_utils.common.errors import TfrigError, newer_format
from plugins.module_utils.common.text import Set, parts_of
from plugins.module_utils.generation.modulefiles import bind
from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.gc import CollectGarbage, Uninstall
from plugins.module_utils.ops.generation import Rollback
from plugins.module_utils.ops.status import Probe
from plugins.module_utils.store.entries import generation_id
from plugins.module_utils.store.gc_roots import LIFETIME_SECONDS, GcRoots
from plugins.module_utils.store.root import Root
from plugins.plugin_utils.workflow.programs import generation_programs
from tests.support.playbooks import CHECKOUT


@pytest.fixture
def root(tmp_path):
    subprocess.run(["tar", "-xpf", CHECKOUT / "tests/fixtures/format-1.root.tar.gz", "-C", tmp_path], check=True)
    return Root(str(tmp_path / "tfrig"))


def live(root):
    return Probe(("default",)).run(Host(str(root.path), check_hashes=True)).live["default"]


def test_it_opens_whole_rolls_back_and_is_collected(root):
    assert (live(root).generation, live(root).drift) == (2, [])
    assert live(root).lock.stack.tensorflow == "2.22.0"
    host = Host(str(root.path))
    Rollback("default", live(root).record["parent"], {}).run(host)
    assert CollectGarbage(keep=0, keep_cache=True).run(host).generations == ["generation 2 of default"]
    assert (live(root).generation, live(root).drift) == (1, [])


def test_what_a_role_installed_alone_stays_and_a_dead_install_does_not(root):
    lock = live(root).lock
    host = Host(str(root.path))
    Rollback("default", 1, {}).run(host)
    GcRoots(root).begin("default", lock)
    assert CollectGarbage(keep=0, keep_cache=True).run(host).entries == 0
    (hold,) = [hold for hold in GcRoots(root).all() if hold.pending]
    os.utime(hold.path, (time.time() - LIFETIME_SECONDS - 1,) * 2)
    assert CollectGarbage(keep=0, keep_cache=True).run(host).entries == 1
    assert list(root.store.glob("*-cudnn-*"))


@pytest.mark.parametrize("record", ["store/format.json", "generations/default/2/.tfrig/generation.json"])
def test_a_newer_format_is_refused_with_advice(record, root):
    path = root.path / record
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 2}))
    problem = Probe(("default",)).run(Host(str(root.path))).problem
    assert problem.code == "format-newer" and problem.fix == newer_format(record, 2, 1).problem.fix


def test_gc_removes_nothing_beside_a_generation_that_it_cannot_read(root):
    (root.path / "generations/default/1/.tfrig/generation.json").write_text('{"format": 2}')
    before = sorted(root.path.rglob("*"))
    with pytest.raises(TfrigError) as error:
        CollectGarbage(keep=0, keep_cache=False).run(Host(str(root.path)))
    assert error.value.problem.code == "format-newer"
    assert sorted(root.path.rglob("*")) == before


def test_gc_says_by_a_field_that_only_a_module_keeps_a_generation(root):
    bind(root, "default", "2.21.0", 1)
    host = Host(str(root.path))
    (spared,) = CollectGarbage(keep=0, keep_cache=True, keep_modules=["2.21"]).run(host).spared
    assert spared.for_module
    cleaned = CollectGarbage(keep=0, keep_cache=True, keep_modules=["2.2"]).run(host)
    assert (cleaned.generations, cleaned.modules) == (["generation 1 of default"], ["tfrig/default/2.21.0"])


def test_a_generation_in_use_is_spared_by_gc_and_stops_an_uninstall(root):
    host = Host(str(root.path))
    with (root.generations("default") / "1/.tfrig/lock.json").open() as in_use:
        fcntl.flock(in_use, fcntl.LOCK_SH)
        (spared,) = CollectGarbage(keep=0, keep_cache=True).run(host).spared
        assert not spared.for_module
        with pytest.raises(TfrigError) as error:
            Uninstall(names=(), force=False).run(host)
        assert error.value.problem.code == "in-use"
        assert Set("force", True) in parts_of(error.value.problem.fix)
        assert len(Uninstall(names=(), force=True).run(host).generations) == 2
    assert not root.store.exists()


def test_a_released_generation_is_renewed_so_that_it_gets_todays_launcher(root):
    assert live(root).record["id"] != generation_id(live(root).lock, generation_programs())
