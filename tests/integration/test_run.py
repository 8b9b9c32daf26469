"""./run, started where people are."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.playbooks import CHECKOUT, copy_checkout
from tools.conda_programs import program


def test_it_starts_where_an_old_python_is_first_on_the_path():
    """As in a shell in which TensorFlow 1.15 is active."""
    path = f"{program('python', '3.7').parent}{os.pathsep}{os.environ['PATH']}"
    said = subprocess.check_output(
        [CHECKOUT / "run", "plan.yml", "--list-hosts"], env={**os.environ, "PATH": path}, text=True
    )
    assert "localhost" in said


@pytest.mark.parametrize("name", ["lock.yml", "lock", "playbooks/lock.yml"])
def test_it_finds_our_playbooks_from_any_directory(name, tmp_path):
    output = subprocess.check_output([CHECKOUT / "run", name, "--list-tasks"], cwd=tmp_path, text=True)
    assert f"playbook: {CHECKOUT}/playbooks/lock.yml" in output


def test_the_top_level_has_one_playbook():
    assert [path.name for path in CHECKOUT.glob("*.yml") if "import_playbook" in path.read_text()] == ["gpu_box.yml"]


def test_it_starts_in_a_clone_that_converts_line_endings(tmp_path):
    steps = ["init -q", "add -A", "-c user.name=tests -c user.email=tests@example.org commit -qm all"]
    origin = copy_checkout(tmp_path / "origin")
    for step in [*steps, "clone -q -c core.autocrlf=true . ../clone"]:
        subprocess.run(["git", *step.split()], cwd=origin, check=True)
    assert "PLAYBOOK" in subprocess.check_output([tmp_path / "clone/run", "--help"], text=True)
    assert b"\r" not in (tmp_path / "clone/tools/pins/run.txt").read_bytes() + (tmp_path / "clone/.ci/run").read_bytes()


def test_a_venv_that_is_a_link_to_another_does_not_empty_that_one(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/work").touch()
    (checkout / ".venv").symlink_to(tmp_path / "theirs")
    offline = {**os.environ, "PIP_NO_INDEX": "1"}
    subprocess.run([checkout / "run", "plan.yml"], env=offline, capture_output=True, check=False)
    assert (checkout / ".venv/pyvenv.cfg").exists() and os.listdir(tmp_path / "theirs") == ["work"]


def test_a_venv_of_the_users_own_is_left_alone_and_an_unfinished_one_is_made_anew(tmp_path):
    checkout = copy_checkout(tmp_path / "tfrig")
    (checkout / ".venv").mkdir()
    (checkout / ".venv/work").touch()
    offline = {"env": {**os.environ, "PIP_NO_INDEX": "1"}, "capture_output": True, "text": True}
    assert "Move it away" in subprocess.run([checkout / "run", "plan.yml"], **offline, check=False).stderr
    assert os.listdir(checkout / ".venv") == ["work"]

    (checkout / ".venv/work").unlink()
    for _ in range(2):
        assert "pip could not install" in subprocess.run([checkout / "run", "plan.yml"], **offline, check=False).stderr


def test_with_only_the_python_of_ubuntu_20_04_it_says_how_to_go_on():
    hide = "import os, runpy; os.access = lambda *_: False; runpy.run_path('run', run_name='__main__')"
    said = subprocess.run(
        [program("python", "3.7"), "-c", hide], cwd=CHECKOUT, capture_output=True, text=True, check=False
    )
    assert said.returncode == 1 and "uv python install" in said.stderr and "another machine" in said.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_it_says_whose_a_venv_is_that_it_cannot_use():
    with tempfile.TemporaryDirectory() as name:
        checkout = Path(name)
        checkout.chmod(0o755)
        shutil.copy(CHECKOUT / "run", checkout)
        shutil.copytree(CHECKOUT / "tools", checkout / "tools")
        (checkout / ".venv").mkdir(0o700)
        result = subprocess.run(
            ["./run", "quick"],
            cwd=name,
            user="nobody",
            env={"PATH": os.defpath},
            capture_output=True,
            text=True,
            check=False,
        )
    assert result.returncode == 1 and result.stderr.startswith(f"{name}/.venv belongs to root")
