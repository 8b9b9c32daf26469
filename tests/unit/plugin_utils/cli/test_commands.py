import click
import pytest

from plugins.module_utils.common.errors import Problem
from plugins.module_utils.common.text import Set, text
from plugins.plugin_utils.cli import playbooks
from plugins.plugin_utils.cli.commands import COMMANDS
from plugins.plugin_utils.cli.parser import tfrig
from plugins.plugin_utils.report.handover import PROBLEMS_DIRECTORY, load_problems, save_problems
from tests.support.playbooks import CHECKOUT


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_command_has_a_whole_summary_and_a_playbook_that_exists(command):
    summary = tfrig.commands[command.name].get_short_help_str(limit=65)
    assert summary == command.help.splitlines()[0] and summary.endswith(".")
    assert command.playbook is None or (CHECKOUT / "playbooks" / command.playbook).is_file()


def test_a_command_with_no_playbook_refuses_an_inventory():
    with pytest.raises(click.UsageError, match="does not take -i"):
        tfrig.main(["run", "-i", "a,", "true"], standalone_mode=False)


@pytest.fixture
def played(tmp_path, monkeypatch):
    """Return a function that runs a command with -i in a project, and gives what its playbook would be given."""
    monkeypatch.chdir(tmp_path)
    for name in ("TFRIG_SET", "TFRIG_ROOT", "TFRIG_CACHE_DIR", "TFRIG_COMMAND"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "tfrig.yml").write_text("name: mine\n")

    def play(*words, has_failed=False):
        calls = []

        def run(_job, playbook, _arguments, variables, _output):
            calls.append((playbook, variables, (tmp_path / "tfrig.yml").read_text()))
            return playbooks.PlaybookRun(has_failed, "", [])

        monkeypatch.setattr(playbooks, "_run", run)
        with pytest.raises(SystemExit) as ending:
            tfrig.main([*words, "-i", "a,"])
        assert ending.value.code == int(has_failed)
        return calls[0]

    return play


@pytest.mark.parametrize(
    ("words", "playbook", "settings"),
    [
        (["install", "--frozen"], "gpu_box.yml", {"frozen": True}),
        (["update"], "gpu_box.yml", {"update": True}),
        (["update", "a", "b"], "gpu_box.yml", {"update": ["a", "b"]}),
        (["list"], "status.yml", {}),
        (["rollback", "3"], "rollback.yml", {"generation": 3}),
        (["gc", "--keep", "0"], "gc.yml", {"keep": "0"}),
        (["uninstall"], "uninstall.yml", {"only": ["mine"]}),
        (["uninstall", "--env", "other"], "uninstall.yml", {"only": "other"}),
        (["uninstall", "--all"], "uninstall.yml", {}),
        (["export", "PYLOCK", "-o", "x"], "export.yml", {"export": "pylock", "export_path": "x"}),
        (
            ["benchmark", "a.py", "--size", "1"],
            "benchmark.yml",
            {"benchmark_script": "a.py", "benchmark_args": ["--size", "1"]},
        ),
    ],
)
def test_a_playbook_gets_the_project_and_the_settings(words, playbook, settings, played, tmp_path):
    variables = {f"tfrig_{key}": value for key, value in {**settings, "project": str(tmp_path)}.items()}
    assert played(*words)[:2] == (playbook, variables)


def test_gc_of_everything_is_not_limited_to_the_project(played):
    assert played("gc", "--all")[:2] == ("gc.yml", {})


def test_an_edit_is_saved_for_the_playbook_and_undone_if_it_fails(played, tmp_path):
    assert played("add", "six", has_failed=True)[2] == "name: mine\npackages: [six]\n"
    assert (tmp_path / "tfrig.yml").read_text() == "name: mine\n"


def test_a_failed_plan_has_saved_nothing_and_claims_to_undo_nothing(played, capsys):
    __, variables, saved = played("plan", "2.15", has_failed=True)
    assert variables["tfrig_envs"]["mine"]["tensorflow"] == "2.15" and "tfrig_project" not in variables
    assert saved == "name: mine\n" and capsys.readouterr().err == ""


def test_a_playbook_hands_its_problems_over_with_their_parts(tmp_path, monkeypatch):
    problem = Problem("driver-old", "It is old.", text(Set("driver", "upgrade"), "."))
    monkeypatch.setenv(PROBLEMS_DIRECTORY, str(tmp_path))
    save_problems("../a", [problem])
    assert load_problems(tmp_path, "../a") == [problem] and load_problems(tmp_path, "b") == []
