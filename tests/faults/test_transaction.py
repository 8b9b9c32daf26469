"""A run that edits a project writes its files together with the switch."""

import itertools
import shutil
from pathlib import Path

import pytest

NUMBERS = itertools.count(2)


class Project:
    """Its file holds the version of learner that it asks for."""

    def __init__(self, box, directory):
        self.box = box
        self.file = directory / "tfrig.yml"
        self.locks = directory / "locks"
        self.before = box.trains()
        self.after = next(NUMBERS)
        self.file.write_text(str(self.before))
        shutil.copytree(box.settings(self.before)["lock_dir"], self.locks)

    def add(self, **task):
        settings = self.box.settings(self.after)
        edit = [str(self.file), str(self.after), str(Path(settings["lock_dir"], self.box.lock_name))]
        return self.box.run("install", {"edit": edit, **task}, envs=settings["envs"], lock_dir=str(self.locks))

    def state(self):
        """The versions in the file, in the lock and in the live environment."""
        locked = (self.locks / self.box.lock_name).read_text().partition("learner==")[2].split()[0]
        return int(self.file.read_text()), int(locked), self.box.trains()


@pytest.fixture
def project(box, tmp_path):
    return Project(box, tmp_path)


@pytest.mark.parametrize("operation", ["RunChecks", "Switch"])
def test_after_a_kill_nothing_is_live_that_the_files_do_not_ask_for(operation, project):
    assert project.add(fault={"kind": "kill", "operation": operation, "which": 1}) is None
    written = project.after if operation == "Switch" else project.before
    assert project.state() == (written, written, project.before)
    assert project.add()["problems"] == [] and project.state() == (project.after,) * 3


def test_a_switch_that_fails_takes_the_files_back(project):
    modules = project.box.root / "modules/tfrig"
    shutil.rmtree(modules)
    modules.touch()
    assert project.add()["problems"][0]["code"] == "folder-unusable" and project.state() == (project.before,) * 3
    modules.unlink()
    assert project.add()["problems"] == [] and project.state() == (project.after,) * 3
