"""Packages from git and from the user's directories. Their build backend is their own, so nothing is fetched."""

import pytest

from tests.support.git_projects import commit
from tests.support.registries import file_of

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import zipfile

def build_wheel(directory, *_, **__):
    with zipfile.ZipFile(directory + "/acme-1.0-py3-none-any.whl", "w") as wheel:
        for name, text in {{
            "METADATA": "Metadata-Version: 2.1\\nName: acme\\nVersion: 1.0\\nRequires-Dist: {need}\\n",
            "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
            "RECORD": "",
        }}.items():
            wheel.writestr(zipfile.ZipInfo("acme-1.0.dist-info/" + name), text)
    return "acme-1.0-py3-none-any.whl"
"""


@pytest.fixture
def source(tmp_path):
    """Makes the project in `acme` need one package, and returns the commit."""

    def needing(name):
        (tmp_path / "acme").mkdir(exist_ok=True)
        return commit(tmp_path / "acme", {"pyproject.toml": PYPROJECT, "backend.py": BACKEND.format(need=name)})

    return needing


def test_a_commit_stays_locked_until_its_package_is_updated(project, source):
    line = f"git+file://{project.directory}/acme"
    first = source("h5py")
    old = project.lock(line)
    assert file_of(old, "acme").file == f"{first}/acme-1.0.zip"
    assert "h5py" in old.packages
    second = source("wheel")
    assert file_of(project.lock(line, old=old), "acme") == file_of(old, "acme")
    assert file_of(project.lock(line, old=old, update=("acme",)), "acme").file == f"{second}/acme-1.0.zip"


def test_a_revision_that_is_not_there_is_refused(project, source):
    source("h5py")
    assert project.refusal(f"git+file://{project.directory}/acme@nowhere").code == "git-failed"


def test_a_directory_is_locked_by_what_it_requires(project, source):
    source("h5py")
    lock = project.lock("./acme")
    assert [(each.name, each.requires) for each in lock.projects] == [("acme", ["h5py"])]
    assert list(project.freshness(lock, "./acme").changed_projects()) == []
    source("wheel")
    assert len(list(project.freshness(lock, "./acme").changed_projects())) == 1
