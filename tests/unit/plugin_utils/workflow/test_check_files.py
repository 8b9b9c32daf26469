import tarfile
from types import SimpleNamespace

import pytest

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.workflow import goals
from plugins.plugin_utils.workflow.check_files import commands_on_host
from plugins.plugin_utils.workflow.session import Session
from plugins.plugin_utils.workflow.user_files import read_user_files
from tests.support.repositories import commit, write

PRIVATE = [".env", "hosts.yml", "group_vars/all.yml", "tls/server.key", "data/all.npz"]


@pytest.fixture
def sent(tmp_path):
    project = tmp_path / "project"
    commit(project, "2024-01-01", {"tfrig.yml": "", ".gitignore": "data", "lib.py": "", "tests/test_a.py": ""})
    write(project, dict.fromkeys([*PRIVATE, "data/a sample.npz"], ""))
    (tmp_path / "outside").touch()
    (project / "link").symlink_to(tmp_path / "outside")

    def files_for(command, **variables):
        settings = parse_settings({"tfrig_checks": {"a": command}, **variables}, str(project), local=False)
        remote = SimpleNamespace(shares_cache=False, upload=str)
        inventory = (str(project / "hosts.yml"),)
        session = Session("a", goals.INSTALL, settings, remote, tmp_path, tmp_path, inventory_sources=inventory)
        with tarfile.open(commands_on_host(session, read_user_files(session, "default")).place) as archive:
            return set(archive.getnames())

    return files_for


def test_a_host_gets_the_project_and_what_a_command_names_and_no_secret(sent):
    files = sent("pytest . --data='data/a sample.npz' ../outside link", tfrig_project=".")
    assert files == {"tfrig.yml", "lib.py", "tests/test_a.py", "data/a sample.npz"}


def test_without_a_project_it_gets_only_what_is_named(sent):
    assert sent("cd . && pytest tests") == {"tests/test_a.py"}
