import pytest

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.generation.ownership import Claim
from plugins.module_utils.ops.base import Host, serve
from plugins.module_utils.ops.generation import Assemble
from plugins.module_utils.ops.install import FindMissing
from tests.support.locks import sample_lock


def test_a_request_arrives_as_it_was_sent():
    sent = [Host("/opt/tfrig"), FindMissing("default", sample_lock(), None, Claim("node", "a.lock.txt"))]
    assert loads(dumps(sent)) == sent and isinstance(loads(dumps(sent))[1].lock.files, tuple)


def test_data_is_frozen():
    with pytest.raises(AttributeError):
        Host().dry = True


def test_an_operation_that_would_write_is_not_run_under_check(tmp_path):
    reply = loads(serve(dumps([Host(str(tmp_path / "root"), dry=True), Assemble("default", sample_lock(), {})])))
    assert "under --check" in reply.message and not (tmp_path / "root").exists()
