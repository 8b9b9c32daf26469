"""A rollback gives tfrig.yml its earlier settings."""

from pathlib import Path

import pytest

from plugins.plugin_utils.config.project_file import ProjectFile
from plugins.plugin_utils.config.restore import settings_for, with_settings


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "wanted", "restored"),
    [
        ('tensorflow: "2.18"  # why\n', {"tensorflow": "2.15"}, 'tensorflow: "2.15"  # why\n'),
        ("python: '3.7'  # why\nmpi: mpich\n", {"mpi": "mpich"}, "# why\nmpi: mpich\n"),
        ("# Ours.\n", {"with": ["mpi"]}, "# Ours.\nwith: [mpi]\n"),
        (
            "packages:\n  # Data.\n  - pandas>=2  # tables\n  - 'a#b'\n  - bad  # new\n",
            {"packages": ["pandas<2", "a#b", "six"]},
            "packages:\n  # Data.\n  - pandas<2  # tables\n  - 'a#b'\n  - six\n  # new\n",
        ),
        ("packages:  # c\n  - bad  # new\n", {}, "# c\n# new\n"),
        ("versions:\n  cuda: '12.4'  # why\n", {"versions": {"cuda": "12.2"}}, '# why\nversions: {cuda: "12.2"}\n'),
    ],
)
def test_only_what_differs_changes_and_comments_stay(text, wanted, restored, newline):
    project = ProjectFile(Path(), text.replace("\n", newline))
    assert with_settings(project, "default", wanted).text == restored.replace("\n", newline)


def test_another_environment_keeps_what_the_two_share():
    project = ProjectFile(Path(), "packages: [bad]\npython: '3.9'\nenvs:\n  one:\n  two: {mpi: mpich}\n")
    envs = with_settings(project, "one", {"packages": ["good"]}).envs
    assert envs == {"one": {"packages": ["good"], "python": None}, "two": project.envs["two"]}


def test_for_a_generation_with_no_record_they_follow_from_its_lock():
    asked = {"tensorflow": "2.18", "packages": ["bad", "pandas>=2", "toml==2"], "with": ["mpi"]}
    request = {"tensorflow": "2.15", "packages": ["pandas<2", "toml==1"]}
    now = {"tensorflow": "2.18", "packages": ["Bad", "pandas>=2"], "with": ["mpi"], "requirements": "has-toml.txt"}
    assert settings_for(request, asked, now) == now | {"tensorflow": "2.15", "packages": ["pandas<2"], "with": None}
