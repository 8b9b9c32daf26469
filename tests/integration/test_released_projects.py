"""Projects, locks, stores and bundles that the last release wrote, under today's command."""

import shutil
from dataclasses import replace

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.indexes import Index
from tests.support.releases import WITH_PROJECTS, checkout_of

pytestmark = pytest.mark.long
SETTINGS = 'name: paper\ntensorflow: "1.4"  # as reviewed\n'
PYPROJECT = (
    '[project]\nname = "paper"\nversion = "1"\ndependencies = ["toml"]\n[tool.setuptools]\npy-modules = ["paper"]'
)


@pytest.fixture
def tfrig(tmp_path, cache_dir, x86_64):
    command = Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "paper")
    (command.directory / "tfrig.yml").write_text(SETTINGS)
    return command


@pytest.fixture
def old(tfrig, tmp_path):
    return replace(tfrig, checkout=checkout_of(WITH_PROJECTS, tmp_path / "old"))


def test_a_project_gets_the_new_launcher_and_rolls_back_to_an_old_generation(tfrig, old, tmp_path):
    old("install")
    old("add", "toml")
    old("bundle", "-o", tmp_path / "all.tar")
    committed = tfrig.files()
    assert tfrig.python("import toml") == "" and tfrig.files() == committed
    assert tfrig.env("status")["live"]["generation"] == 3
    offline = Command(tfrig.directory, tmp_path / "offline", tmp_path / "cold").at(tmp_path / "copy")
    shutil.copytree(tfrig.directory, offline.directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".venv"))
    offline("install", "--frozen", "--set", f"bundle={tmp_path / 'all.tar'}", "--set", "proxy=http://127.0.0.1:9")
    tfrig("rollback", "1")
    assert (tfrig.directory / "tfrig.yml").read_text() == SETTINGS
    assert tfrig.python("import importlib.util as u; print(u.find_spec('toml'))") == "None"
    tfrig("lock", "--frozen")


def test_an_old_rollback_lasts(tfrig, old):
    old("install")
    old("add", "toml")
    old("rollback")
    assert tfrig.python("import importlib.util as u; print(u.find_spec('toml'))") == "None"


def test_a_lock_with_a_copy_of_a_directory_serves_the_current_code(tfrig, old):
    (tfrig.directory / "pyproject.toml").write_text(PYPROJECT)
    (tfrig.directory / "paper.py").write_text("ANSWER = 1")
    (tfrig.directory / "tfrig.yml").write_text(f'{SETTINGS}packages: ["-e ."]\n')
    old("install")
    committed, (path,) = tfrig.files(), tfrig.directory.glob("locks/*.txt")
    (tfrig.directory / "paper.py").write_text("ANSWER = 22")
    tfrig("install", "--frozen")
    assert tfrig.at(tfrig.directory / "notes").python("import paper; print(paper.ANSWER)") == "22"
    assert tfrig.files() == committed
    pins = read_lock(path).packages
    tfrig("lock")
    assert pins.items() <= (read_lock(path).packages | {"paper": "1"}).items() and read_lock(path).projects[
        0
    ].requires == ["toml"]


@pytest.mark.parametrize(("line", "is_stale"), [("acme-core", True), ("acme-core==1.0", False)])
def test_an_old_lock_is_stale_only_if_it_has_a_strangers_package(line, is_stale, tfrig, old):
    with Index(has_the_rest=True) as public, Index() as corp:
        public.publish("acme-core", "99.0")
        corp.publish("acme-core", "1.0")
        (tfrig.directory / "requirements.txt").write_text(f"--extra-index-url {corp.simple}\n{line}")
        mirror = ("--set", f"mirrors.pypi={public.simple}")
        old("lock", "-r", "requirements.txt", *mirror)
        tfrig("lock", "--frozen", *mirror, status=int(is_stale))
        tfrig("lock", *mirror)
    assert read_lock(next(tfrig.directory.glob("locks/*.txt"))).packages["acme-core"] == "1.0"
