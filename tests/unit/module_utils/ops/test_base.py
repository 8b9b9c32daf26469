"""What `serve` does for every operation."""

import pytest

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.text import Setting, Words, parts_of
from plugins.module_utils.net.client import Network
from plugins.module_utils.net.fetcher import Transfer
from plugins.module_utils.ops.base import Host, serve
from plugins.module_utils.ops.generation import Assemble
from plugins.module_utils.ops.install import Fetch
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


@pytest.mark.parametrize(
    ("shared_cache", "keeps", "key"), [(None, True, "root"), ("cache", True, "cache_dir"), ("cache", False, "root")]
)
def test_a_fault_while_a_file_is_fetched_names_the_setting_of_its_place(shared_cache, keeps, key, tmp_path):
    host = Host(str(tmp_path / "root"), shared_cache and str(tmp_path / shared_cache), keeps_downloads=keeps)
    (tmp_path / "root").mkdir()
    for in_the_way in ("cache", "root/cache", "root/incoming"):
        (tmp_path / in_the_way).touch()
    file = sample_lock().wheel
    problem = call(host, Fetch("install", (file,), (), {file.sha256: Transfer()}, Network(), seconds=1))
    assert problem.code == "folder-unusable"
    assert Setting(key) in parts_of(problem.fix)
