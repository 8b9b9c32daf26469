import ast
import re
import shlex

import pytest

from plugins.module_utils.common.text import CONTROLLER, Command, Set, Setting, text
from plugins.plugin_utils.cli.commands import COMMANDS
from plugins.plugin_utils.cli.given import declared_hardware, given_settings
from plugins.plugin_utils.cli.options import Options
from plugins.plugin_utils.cli.parser import tfrig
from plugins.plugin_utils.cli.words import CommandWords
from plugins.plugin_utils.config.records.table import SETTINGS, VARIABLES
from tests.support.playbooks import CHECKOUT


def worded(message, command="install"):
    return CommandWords(COMMANDS[command]).render(message)


def typed(line):
    """Parse a command line as the command does, without running it."""
    __, name, *words = shlex.split(line.strip("`"))
    options = Options()
    tfrig.commands[name].make_context(name, words, obj=options)
    return options


@pytest.fixture(autouse=True)
def no_standing_settings(monkeypatch):
    monkeypatch.delenv("TFRIG_SET", raising=False)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("root", "--root"),
        ("only", "--env"),
        ("export_path", "-o"),
        ("bundle", "--set bundle"),
        ("mirrors.pypi", "--set mirrors.pypi"),
        ("python", "python (--python)"),
        ("versions.cuda", "versions.cuda in tfrig.yml"),
        ("skip_checks", "skip_checks in tfrig.yml"),
        ("envs", "envs in tfrig.yml"),
        ("hardware.gpus", "--gpu"),
        ("hardware.nvidia_driver", "--driver"),
        ("tensorflow", "the TensorFlow version"),
        ("update", "`tfrig update`"),
        ("benchmark_script", "the SCRIPT of `tfrig benchmark`"),
    ],
)
def test_a_setting_is_named_as_the_user_gives_it(key, name):
    assert worded(Setting(key)) == name


@pytest.mark.parametrize(
    ("command", "part", "instruction"),
    [
        ("install", Set("tensorflow", "2.14"), "run `tfrig install 2.14`"),
        ("add", Set("tensorflow", ">=2.16,<2.19"), "run `tfrig install '>=2.16,<2.19'`"),
        ("plan", Set("tensorflow", "2.14"), "run `tfrig plan 2.14`"),
        ("install", Set("update", ["a", "b"]), "run `tfrig update a b`"),
        ("install", Set("update", True), "run `tfrig update`"),
        ("install", Set("python", "3.10"), "use --python 3.10"),
        ("update", Set("python", "3.10"), 'set python: "3.10" in tfrig.yml'),
        ("gc", Set("force", True), "use --force"),
        ("add", Set("check_hashes", True), "use --set check_hashes=true"),
        ("install", Set("driver", "upgrade"), "use --set driver=upgrade"),
        ("install", Set("root", "/my disk"), "use --root '/my disk'"),
        ("install", Set("wheel", "build"), "set wheel: build in tfrig.yml"),
        ("install", Set("with", ["mpi"]), "set with: [mpi] in tfrig.yml"),
        ("plan", Set("hardware", {"gpus": [{"vendor": "nvidia", "arch": "8.6"}]}), "use --gpu 8.6"),
        ("plan", Set("hardware.gpus", []), "use --gpu none"),
        ("plan", Set("hardware.nvidia_driver", "535"), "use --driver 535"),
        ("gc", Set("keep_modules", ["2.10"]), """use --set 'keep_modules=["2.10"]'"""),
    ],
)
def test_an_instruction_suits_the_command_that_was_run(command, part, instruction):
    assert worded(text("Or ", part, "."), command) == f"Or {instruction}."


@pytest.mark.parametrize(
    ("part", "line"),
    [
        (Command("lock"), "tfrig lock"),
        (Command("install", {"driver": "upgrade", "tensorflow": "2.9"}), "tfrig install 2.9 --set driver=upgrade"),
        (Command("install", {"bundle": "it's mine.tar"}), """tfrig install --set 'bundle=it'"'"'s mine.tar'"""),
        (Command("install", {"check_hashes": True}), "tfrig install --check-hashes"),
        (Command("update", {"update": ["a", "b"]}), "tfrig update a b"),
        (
            Command("rollback", {"only": "x", "generation": 3, "restore_lock": True}),
            "tfrig rollback 3 --env x --restore-lock",
        ),
    ],
)
def test_a_command_is_worded_so_that_typing_it_gives_its_settings(part, line):
    assert worded(part) == f"`{line}`"
    options = typed(line)
    assert given_settings(options) | ({"only": options.env} if options.env else {}) == part.settings


def test_declared_hardware_is_worded_so_that_typing_it_declares_it():
    hardware = {"gpus": [{"name": "RTX 4090"}, {"vendor": "amd", "arch": "gfx90a"}], "nvidia_driver": "535"}
    assert declared_hardware(typed(worded(Command("plan", {"hardware": hardware})))) == hardware


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_and_command_can_be_worded(command):
    parts = [Command(name) for name in COMMANDS]
    for key in SETTINGS:
        value = {"cpu_flags": ["avx2"]} if key == "hardware" else "a b"
        parts += [Setting(key), Set(key, value), Command(command, {key: value})]
    for part in parts:
        words = worded(part, command)
        assert words and "tfrig_" not in words and "playbook" not in words, part


def first_arguments(*classes):
    """Return the literal that each call of these classes in the source starts with."""
    found = set()
    for path in CHECKOUT.glob("plugins/*_utils/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") in classes
            if is_call and node.args and isinstance(node.args[0], ast.Constant):
                found.add(node.args[0].value)
    return found


def test_messages_name_only_settings_and_commands_that_exist():
    keys = {key.partition(".")[0] for key in first_arguments("Setting", "Set")}
    assert "root" in keys and keys <= set(SETTINGS)
    playbooks = {path.stem for path in CHECKOUT.glob("playbooks/*.yml")}
    assert {"install"} <= first_arguments("Command") <= {*COMMANDS, *playbooks}


def test_quoted_text_is_left_as_it_is():
    quoted = "export.yml says tfrig_python: 3, --check and gpu_box.yml -K on the controller"
    assert worded(text(quoted, ", on ", CONTROLLER)) == f"{quoted}, on this machine"


NOT_FOR_THE_COMMAND = (
    # These speak only to users of Ansible, or of the command's own -i.
    "adapter/",
    "cli/parser.py",
    "cli/playbooks.py",
    "config/rollout.py",
    "config/records/",
    "cluster",
    # These hold the text of stored files.
    "common/checks.py",
    "generation/modulefiles.py",
)


def strings_for_both_adapters(path):
    """Return the strings in a file that could be shown, apart from the playbooks' side of each `PerAdapter`."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    left_out = [node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "PerAdapter":
            left_out += [*node.args[:1], *(keyword.value for keyword in node.keywords if keyword.arg == "playbook")]
    skipped = {id(inner) for node in left_out for inner in ast.walk(node)}
    literals = [node.value for node in nodes if isinstance(node, ast.Constant) and id(node) not in skipped]
    return [literal for literal in literals if isinstance(literal, str) and " " in literal]


def test_no_message_shows_the_command_a_word_of_ansibles():
    playbooks = [path.name for path in CHECKOUT.glob("playbooks/*.yml")]
    names = "|".join(map(re.escape, (*VARIABLES, *playbooks)))
    ansibles = re.compile(rf"(?<!\w)({names})\b|Ansible|controller|the inventory|(?<!\S)(-K|--check|--diff)(?![\w-])")
    found = []
    for path in CHECKOUT.glob("plugins/*_utils/**/*.py"):
        if not any(part in str(path.relative_to(CHECKOUT)) for part in NOT_FOR_THE_COMMAND):
            found += [(path.name, string) for string in strings_for_both_adapters(path) if ansibles.search(string)]
    assert found == []
