import pytest

from tests.support.registries import Project, Registries


@pytest.fixture
def index(monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Registries() as registries:
        yield registries


@pytest.fixture
def project(index, tmp_path):
    return Project(tmp_path, index)
