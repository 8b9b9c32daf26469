"""A ROOT in format 1, with two generations. Its records are real, and its entries hold a line of text each."""

import json
import os
import subprocess
import time

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.net.client import Network
from plugins.module_utils.ops.install import Operations
from plugins.module_utils.ops.status import look
from plugins.module_utils.store.gc_roots import LIFETIME_SECONDS, GcRoots
from plugins.module_utils.store.root import Root
from plugins.plugin_utils.lockfile.text import Lock
from tests.support.playbooks import CHECKOUT


@pytest.fixture
def root(tmp_path):
    subprocess.run(["tar", "-xpf", CHECKOUT / "tests/fixtures/format-1.root.tar.gz", "-C", tmp_path], check=True)
    return Root(str(tmp_path / "tfrig"))


def live(root):
    return look(str(root.path), ["default"], "hashes")["environments"]["default"]


def test_it_opens_whole_rolls_back_and_is_collected(root):
    assert (live(root)["generation"], live(root)["drift"]) == (2, [])
    assert Lock.from_data(live(root)["lock"]).stack.tensorflow == "2.22.0"
    host = Operations(root, None, Network())
    host.rollback("default", live(root)["record"]["parent"], {})
    assert host.collect(keep=0, keep_cache=True)["generations"] == ["generation 2 of default"]
    assert (live(root)["generation"], live(root)["drift"]) == (1, [])


def test_what_a_role_installed_alone_stays_and_a_dead_install_does_not(root):
    lock = live(root)["lock"]
    host = Operations(root, None, Network())
    host.rollback("default", 1, {})
    GcRoots(root).begin("default", lock)
    assert host.collect(keep=0, keep_cache=True)["entries"] == 0
    (hold,) = [hold for hold in GcRoots(root).all() if hold.pending]
    os.utime(hold.path, (time.time() - LIFETIME_SECONDS - 1,) * 2)
    assert host.collect(keep=0, keep_cache=True)["entries"] == 1
    assert list(root.store.glob("*-cudnn-*"))


@pytest.mark.parametrize("record", ["store/format.json", "generations/default/2/.tfrig/generation.json"])
def test_a_newer_format_is_refused_with_advice(record, root):
    path = root.path / record
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 2}))
    problem = look(str(root.path), ["default"], "drift")["problem"]
    assert problem["code"] == "format-newer" and "Upgrade" in problem["fix"]


def test_gc_removes_nothing_beside_a_generation_that_it_cannot_read(root):
    (root.path / "generations/default/1/.tfrig/generation.json").write_text('{"format": 2}')
    before = sorted(root.path.rglob("*"))
    with pytest.raises(TfrigError, match="format 2"):
        Operations(root, None, Network()).collect(keep=0, keep_cache=False)
    assert sorted(root.path.rglob("*")) == before
