"""Locks with the user's own project: packages from git, and frameworks that bring NVIDIA's wheels."""

import subprocess
from pathlib import Path

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.sources.git import commit_of
from tests.support.apt_repository import DirectoryServer
from tests.support.git_projects import commit, project


def lock_of(outcome):
    return read_lock(Path(outcome.succeeded().env["lock"]))


def commits(outcome):
    return {file.name: commit_of(file) for file in lock_of(outcome).files if file.source == "git"}


@pytest.mark.long
def test_a_branch_is_locked_by_commit_until_it_is_named_for_an_update(playbook, tmp_path):
    first = commit(tmp_path / "paper", project("paper", 1, ["tomli-w", "tensorflow-gpu"]))
    subprocess.run(["git", "-C", tmp_path / "paper", "update-server-info"], check=True)
    with DirectoryServer(tmp_path) as url:
        line = f"git+{url.replace('://', '://me:hunter2@')}/paper/.git@main"
        (tmp_path / "requirements.txt").write_text(f"-e {line}#egg=paper\n")
        outcome = playbook("lock.yml", "-vvv", requirements="requirements.txt")
        assert commits(outcome) == {"paper": first} and "tomli-w" in lock_of(outcome).packages
        assert "hunter2" not in outcome.output + Path(outcome.env["lock"]).read_text()
        second = commit(tmp_path / "paper", project("paper", 2))
        subprocess.run(["git", "-C", tmp_path / "paper", "update-server-info"], check=True)
        assert commits(playbook("lock.yml", packages=[line, "six"])) == {"paper": first}
        assert commits(playbook("lock.yml", packages=[line, "six"], update=["paper"])) == {"paper": second}


@pytest.mark.long
def test_what_git_cannot_give_is_named(playbook, tmp_path):
    commit(tmp_path / "other", project("other", 1))
    other = f"git+{(tmp_path / 'other').as_uri()}"
    inner = {f"python/{name}": text for name, text in project("paper", 1, [f"other @ {other}@main"]).items()}
    commit(tmp_path / "paper", inner)
    line = f"git+{(tmp_path / 'paper').as_uri()}"
    assert "no branch, tag or commit v9" in playbook("lock.yml", packages=[f"{line}@v9"]).problem()["message"]
    assert "#subdirectory=" in playbook("lock.yml", packages=[line]).problem()["fix"]
    assert "Add its git+ line" in playbook("lock.yml", packages=[f"{line}#subdirectory=python"]).problem()["fix"]
    assert commits(playbook("lock.yml", packages=[f"{line}#subdirectory=python", other])).keys() == {"paper", "other"}


def test_pytorch_moves_the_libraries_to_versions_that_suit_both(playbook, x86_64):
    lock = lock_of(playbook("lock.yml", tensorflow="2.18", accelerator="cuda", packages=["torch==2.7.1"]))
    assert (lock.stack.components["cuda"], lock.stack.components["cudnn"]) == ("12.6", "9.5.1.17")
    assert lock.packages["nvidia-cudnn-cu12"] == "9.5.1.17" and lock.packages["nvidia-cuda-nvcc-cu12"] == "12.6.85"


@pytest.mark.long
def test_an_unpinned_pytorch_is_the_newest_that_suits(playbook, x86_64):
    lock = lock_of(playbook("lock.yml", tensorflow="2.20", accelerator="cuda", packages=["torchvision"]))
    assert tuple(map(int, lock.packages["torch"].split(".")[:2])) >= (2, 9)
    assert not [name for name in lock.packages if name.endswith("-cu13")]


@pytest.mark.parametrize(
    ("release", "package", "named"),
    [("2.15", "torch==2.7.1", "nvidia-"), ("2.10", "torch==1.13.1", "cuDNN 8.1.0.77 for CUDA 11")],
)
@pytest.mark.long
def test_a_clash_is_named(release, package, named, playbook, x86_64):
    problem = playbook("lock.yml", tensorflow=release, accelerator="cuda", packages=[package]).problem()
    assert problem["code"] == "packages-conflict" and package in problem["message"]
    assert named in problem["message"].partition("tfrig holds")[2]


@pytest.mark.long
def test_pytorch_and_jax_compute_beside_tensorflow(playbook, x86_64):
    packages = ["torch==2.8.0", "jax[cuda12]"]
    checks = playbook("gpu_box.yml", tensorflow="2.20", accelerator="cuda", packages=packages).succeeded().env["checks"]
    assert {"torch", "jax", "loader"} <= {check["name"] for check in checks if check["status"] == "passed"}
