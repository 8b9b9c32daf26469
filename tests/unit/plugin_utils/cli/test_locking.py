"""The commands that only lock, or only read a lock, against registries on loopback."""

import os
import pty

import pytest
import yaml

from plugins.plugin_utils.lockfile.text import lock_text, read_lock
from tests.support.command import Command
from tests.support.registries import Registries


@pytest.fixture
def index():
    with Registries() as registries:
        registries.publish("acme", "1.0", ["zeta"])
        for name in ("zeta", "tester"):
            registries.publish(name, "1.0")
        registries.publish_conda("ffmpeg", "7.0")
        yield registries


@pytest.fixture
def tfrig(tmp_path, index, monkeypatch, x86_64):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{index.url}/simple")
    monkeypatch.setattr(Command, "settings", f"hardware.gpus=[] mirrors.conda={index.url}/conda")
    return Command(tmp_path, tmp_path / "root", tmp_path / "cache").at(tmp_path / "thesis")


def settings_of(tfrig):
    return yaml.safe_load((tfrig.directory / "tfrig.yml").read_text())


def locks_of(tfrig):
    return {path.name.split(".")[1]: read_lock(path) for path in tfrig.directory.glob("locks/*.lock.txt")}


def test_a_project_is_locked_edited_and_explained_with_no_install(tfrig):
    tfrig("lock", "2.15")
    tfrig("add", "--no-install", "acme")
    tfrig("add", "--no-install", "--dev", "tester")
    tfrig("add", "--no-install", "--conda", "ffmpeg")
    expected = {"packages": ["acme"], "groups": {"dev": ["tester"]}, "conda_packages": ["ffmpeg"]}
    assert settings_of(tfrig) == {"name": "thesis", "tensorflow": "2.15", **expected}
    assert not (tfrig.directory / ".venv").exists() and not tfrig.root.exists()
    offline = {"UV_DEFAULT_INDEX": "http://127.0.0.1:9/simple"}
    lines = tfrig("tree", variables=offline).stdout.splitlines()
    assert {"acme 1.0 (yours)", "└── zeta 1.0", "tester 1.0 (the group dev)", "ffmpeg 7.0 (conda, yours)"} <= set(lines)
    (zeta,) = tfrig.env("why", "zeta", variables=offline)["tree"]
    assert [branch["name"] for branch in zeta["branches"]] == ["acme"]
    assert "Did you mean zeta?" in tfrig.problem("why", "zeat")["fix"]
    assert "Did you mean dev?" in tfrig.problem("lock", "--group", "deb")["fix"]
    tfrig("lock", "--frozen", "--no-dev")


def test_on_a_mac_the_locks_of_the_projects_linux_classes_are_renewed(tfrig):
    tfrig("lock", "2.15")
    tfrig("lock", "--set", "hardware.cpu_flags=[avx]")
    mac = ("--set", "hardware.system=macos", "--set", "hardware.arch=aarch64")
    tfrig("add", "--no-install", "acme", *mac)
    locks = locks_of(tfrig)
    assert len(locks) == 2 and all("zeta" in lock.packages for lock in locks.values())
    tfrig("lock", "--frozen", *mac)


def test_a_lock_with_no_groups_and_no_graph_serves_frozen_and_is_renewed_on_request(tfrig):
    """That is how tfrig 0.1 has locked a project whose file has a group."""
    pyproject = tfrig.directory / "pyproject.toml"
    pyproject.write_text('[project]\nname = "thesis"\ndependencies = ["acme"]\n')
    tfrig("lock", "2.15")
    (path,) = tfrig.directory.glob("locks/*.lock.txt")
    lock = read_lock(path)
    old = lock_text(type(lock)(**{**vars(lock), "dependencies": {}}))
    path.write_text(old)
    assert "tfrig lock --relock" in tfrig.problem("tree")["fix"]
    pyproject.write_text(pyproject.read_text() + '[dependency-groups]\ndev = ["tester"]')
    tfrig("lock", "--frozen")
    assert tfrig.problem("lock", "--frozen", "--group", "dev")["code"] == "lock-stale"
    assert path.read_text() == old
    tfrig("lock", "--relock")
    assert read_lock(path).selected([]).files == lock.files and read_lock(path).dependencies


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("n", 1)])
def test_a_terminal_offers_to_apply_the_fix_of_a_conflict_and_no_dependency_file_is_edited(answer, status, tfrig):
    requirements = tfrig.directory / "requirements.txt"
    requirements.write_text("zeta==9\n")
    ours, terminal = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    process = tfrig.start("lock", "2.15", "--python", "3.11", stdin=terminal)
    errors = process.communicate()[1]
    os.close(ours)
    os.close(terminal)
    assert process.returncode == status and "--override zeta==1.0" in errors
    assert requirements.read_text() == "zeta==9\n"
    if answer == "y":
        assert settings_of(tfrig)["overrides"] == ["zeta==1.0"] and settings_of(tfrig)["requirements"]
    else:
        assert not tfrig.files()


def test_a_machine_with_another_cpu_is_not_installed_here(tfrig):
    assert tfrig.problem("install", "--gpu", "gh200", "--accelerator", "cpu")["code"] == "unsupported-system"
    assert not tfrig.root.exists()


@pytest.mark.parametrize("pin", ["1.12.0", "1.15.5"])
def test_a_terminal_offers_nvidias_wheel_for_tensorflow_1_on_ampere(pin, tfrig, index):
    """The mirror lacks that wheel, so the second try ends there."""
    (tfrig.directory / "requirements.txt").write_text(f"tensorflow=={pin}\n")
    (tfrig.directory / "tfrig.yml").write_text("requirements: requirements.txt\n")
    ours, terminal = pty.openpty()
    os.write(ours, b"y\n")
    errors = tfrig.start("lock", "--gpu", "a100", f"--set=mirrors.nvidia={index.url}", stdin=terminal).communicate()[1]
    os.close(ours)
    os.close(terminal)
    assert "redist/nvidia-tensorflow" in errors.partition("[y/N]")[2], errors
