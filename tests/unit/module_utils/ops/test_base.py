"""What `serve` does for every operation."""

import pytest

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.text import Setting, Words, parts_of
from plugins.module_utils.ops.base import Host, serve
from plugins.module_utils.ops.generation import Assemble
from plugins.module_utils.ops.install import AddToCache
from plugins.module_utils.ops.status import Probe
from tests.support.locks import sample_lock


def call(host, operation):
    return loads(serve(dumps([host, operation])))


def test_an_operation_that_would_write_is_refused_in_a_dry_run(tmp_path):
    problem = call(Host(str(tmp_path / "root"), dry=True), Assemble("default", sample_lock(), {}))
    assert problem.code == "host-failed"
    assert "AssertionError: Assemble" in problem.message
    assert not (tmp_path / "root").exists()


def test_a_fix_names_what_the_host_says_has_chosen_its_root(tmp_path):
    problem = call(Host(str(tmp_path / "a:b"), root_named_by="TMPDIR"), Probe()).problem
    assert problem.code == "root-unfit"
    assert "TMPDIR" in Words().render(problem.fix)
    assert Setting("root") not in parts_of(problem.fix)


@pytest.mark.parametrize(("shared_cache", "key"), [(None, "root"), ("cache", "cache_dir")])
def test_a_fault_while_the_cache_is_filled_names_the_setting_of_that_cache(shared_cache, key, tmp_path):
    host = Host(str(tmp_path / "root"), shared_cache and str(tmp_path / shared_cache))
    problem = call(host, AddToCache(pieces=(), path=str(tmp_path / "absent")))
    assert problem.code == "folder-unusable"
    assert Setting(key) in parts_of(problem.fix)
