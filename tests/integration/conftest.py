"""These tests run the playbooks on this machine, against the real registries."""

import socket
from functools import partial

import pytest

from tests.support.playbooks import run_playbook


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def playbook_in(cache_dir):
    """The machine's own GPU, if it has one, is declared away. The tests share their downloads."""

    def bound(directory):
        places = {"root": directory / "my root", "lock_dir": directory / "locks", "cache_dir": cache_dir}
        return partial(run_playbook, directory, hardware={"gpus": []}, keep_cache=True, **places)

    return bound


@pytest.fixture
def playbook(playbook_in, tmp_path):
    return playbook_in(tmp_path)


@pytest.fixture
def dead_url():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
