import os
import pty
import re
import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from plugins.plugin_utils.base.collection import read_toml
from plugins.plugin_utils.cli import venv
from plugins.plugin_utils.cli.options import Options
from plugins.plugin_utils.config.records.table import SETTINGS
from tests.support.command import START, Command
from tests.support.playbooks import CHECKOUT


@pytest.fixture
def tfrig(tmp_path):
    return Command(tmp_path, tmp_path / "root", tmp_path / "cache").at(tmp_path / "thesis")


def test_a_plan_for_a_declared_gpu_writes_nothing(tfrig, tmp_path, x86_64):
    env = tfrig.env("plan", "2.15", "--gpu", "RTX 4090", "--with", "tensorrt")
    assert (env["tensorflow"], env["components"]["cuda"]) == ("2.15.1", "12.2") and "tensorrt" in env["components"]
    assert list(tmp_path.rglob("*")) == [tfrig.directory]


def test_a_project_may_be_named_before_its_directory_is_there(tfrig):
    assert tfrig.env("--project", tfrig.directory / "new", "plan", "2.16")["tensorflow"] == "2.16.2"


def test_the_project_is_found_from_below_and_an_option_wins_over_it(tfrig):
    (tfrig.directory / "tfrig.yml").write_text("name: mine\ntensorflow: 2.10\n")
    assert tfrig.at(tfrig.directory / "a/b").report("plan")["envs"]["mine"]["tensorflow"] == "2.10.1"
    elsewhere = tfrig.at(tfrig.root)
    assert elsewhere.env("--project", tfrig.directory, "plan", "2.16")["tensorflow"] == "2.16.2"
    env = tfrig.env("status")
    assert (env["live"]["tensorflow"], env["wanted"]["tensorflow"], env["wanted"]["locked"]) == (None, "2.10.1", False)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["instal"], 2, "Did you mean install?"),
        (["plan", "--pyton", "3"], 2, "--python"),
        (["plan", "--set", "proxi=x"], 2, "Did you mean proxy?"),
        (["add"], 2, "PACKAGE"),
        (["sync"], 2, "Did you mean install?"),
        (["uninstall"], 2, "--all"),
        (["gc", "--all", "--env", "a"], 2, "either"),
        (["run", "--json", "true"], 2, "--json"),
        (["plan", "--gpu", "RTZ 4900"], 1, "Did you mean RTX 4090?"),
        (["install", "--with", "jupiter"], 1, "Did you mean jupyter?"),
        (["install", "9.9"], 1, "`tfrig install "),
        (["install", "--frozen"], 1, "no tfrig.yml"),
        (["run", "true"], 1, "no tfrig.yml"),
    ],
)
def test_mistakes_get_the_nearest_match_and_leave_nothing(words, status, said, tfrig):
    result = tfrig(*words, status=status)
    assert said in result.stderr and "tfrig_" not in result.stderr and result.stdout == ""
    assert not list(tfrig.directory.iterdir())


@pytest.mark.parametrize("name", ["export.yml", "--check.txt", "tfrig_python", "on the controller.txt"])
def test_a_users_file_is_named_as_it_is_spelled(name, tfrig):
    (tfrig.directory / name).write_text("this is no requirement\n")
    assert name in tfrig.problem("plan", "-r", f"./{name}")["message"]


@pytest.mark.parametrize("line", ["a --check b", "set tfrig_python: x", "ask the controller", "run gpu_box.yml -K"])
def test_a_users_line_is_quoted_as_it_is_spelled(line, tfrig):
    (tfrig.directory / "tfrig.yml").write_text(f'accelerator: "{line}"')
    assert line in tfrig.problem("plan")["message"]


def test_a_plan_says_what_it_would_install(tfrig, x86_64):
    assert tfrig("plan", "2.15").stdout.startswith("Would install TensorFlow 2.15.1 (Python 3.11, CPU")


def test_a_refusal_is_a_report_too(tfrig):
    (tfrig.directory / "tfrig.yml").write_text("pakages: [a]")
    report = tfrig.report("install", status=1)
    assert report["status"] == "refused" and "Did you mean packages?" in report["problems"][0]["fix"]


def test_someone_elses_venv_is_left_alone(tfrig):
    (tfrig.directory / ".venv/bin").mkdir(parents=True)
    assert tfrig.problem("install")["code"] == "name-taken"
    assert list(tfrig.directory.rglob("*")) == [tfrig.directory / ".venv", tfrig.directory / ".venv/bin"]


@pytest.mark.parametrize(("variables", "is_coloured"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_a_terminal_that_wants_it(variables, is_coloured, tfrig):
    ours, terminal = pty.openpty()
    tfrig.start("run", "true", variables=variables, stderr=terminal).communicate()
    assert (b"\x1b[" in os.read(ours, 1000)) == is_coloured


def test_completion_knows_commands_releases_and_cards(tfrig):
    def offered(*words):
        line = {"COMP_WORDS": " ".join(["tfrig", *words]), "COMP_CWORD": str(len(words))}
        return tfrig(variables={"_TFRIG_COMPLETE": "bash_complete", **line}).stdout.replace("plain,", "").splitlines()

    assert offered("ro") == ["rollback"] and "2.15" in offered("install", "2.1")
    assert "H100" in offered("plan", "--gpu", "h1")


def test_help_loads_none_of_the_workflow():
    listed = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", START, CHECKOUT, "--help"], capture_output=True, check=True
    )
    assert b"click" in listed.stderr and not re.findall(rb"yaml|rich|workflow|packaging\b", listed.stderr)


def test_the_package_needs_all_that_the_collection_needs():
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    lines = [line for line in lines if line and not line.startswith("#")]
    needs = read_toml((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {Requirement(line.partition(" #")[0]) for line in lines} < set(map(Requirement, needs))


@pytest.mark.parametrize(("options", "loads_click"), [([], False), (["--frozen"], True)])
def test_run_with_nothing_to_install_loads_none_of_the_workflow(options, loads_click, tfrig):
    (tfrig.directory / "tfrig.yml").touch()
    (tfrig.directory / ".venv/bin").mkdir(parents=True)
    for name in ("activate", "python"):
        (tfrig.directory / ".venv/bin" / name).touch()
    place = tfrig.directory / ".venv"
    venv.write_record(place, "thesis", str(tfrig.root), str(place), {}, [])
    result = tfrig("run", *options, "echo", "--json", "a b", variables={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout == "--json a b\n"
    assert ("click" in result.stderr) == loads_click and "workflow" not in result.stderr


@pytest.mark.parametrize("key", [key for key, record in SETTINGS.items() if record.flag and record.flag.envvar])
def test_the_environment_variable_that_help_names_is_read(key, monkeypatch):
    monkeypatch.setenv(SETTINGS[key].flag.envvar, "/somewhere")
    assert Options().directory(key) == "/somewhere"
