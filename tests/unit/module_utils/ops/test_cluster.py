"""How a call to another host ends, against a listener on this machine."""

import contextlib
import socket
import threading

import pytest

from plugins.module_utils.ops import cluster
from plugins.module_utils.ops.base import Host


@contextlib.contextmanager
def peer(greeting, counts):
    """Yield the endpoint of a host `b` that sends its greeting, and then either counts the bytes or falls silent."""
    ended = threading.Event()

    def answer():
        with listener.accept()[0] as connection:
            connection.sendall(greeting)
            if counts:
                received = sum(map(len, iter(lambda: connection.recv(1 << 20), b"")))
                connection.sendall(b"%d\n" % received)
            ended.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=answer, daemon=True)
        thread.start()
        try:
            yield cluster.Endpoint("b", "lo", *listener.getsockname(), directory="", generation="")
        finally:
            ended.set()
            thread.join()


def test_a_host_that_answers_has_a_rate():
    with peer(b'"b"\n', counts=True) as other:
        called = cluster.Call("token", (other,)).run(Host())
    assert called.rate > 0
    assert (called.faults, called.has_mtu_fault) == ({}, False)


@pytest.mark.parametrize(("greeting", "has_mtu_fault"), [(b'"b"\n', True), (b'"c"\n', False), (b"", False)])
def test_only_silence_after_the_right_answer_points_to_the_mtu(greeting, has_mtu_fault, monkeypatch):
    monkeypatch.setattr(cluster, "CALL_SECONDS", 1.0)
    with peer(greeting, counts=False) as other:
        called = cluster.Call("token", (other,)).run(Host())
    assert (list(called.faults), called.rate, called.has_mtu_fault) == (["b"], None, has_mtu_fault)
