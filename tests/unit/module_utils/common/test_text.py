"""Messages as data: how they are joined, worded, kept free of secrets and sent."""

import pytest

from plugins.module_utils.common import redaction
from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem, TfrigError, crash, not_none
from plugins.module_utils.common.text import (
    CONTROLLER,
    Command,
    PerAdapter,
    Set,
    Setting,
    Words,
    join,
    parts_of,
    text,
    yaml_value,
)

URL_WITH_A_PASSWORD = "https://me:hunter2@mirror.example/simple"


class OtherWords(Words):
    def setting(self, part):
        return f"<{part.key}>"

    def set(self, part):
        return f"give <{part.key}> {part.value}"

    def command(self, part):
        return f"{part.name}!"

    def per_adapter(self, part):
        return part.playbook


def test_strings_alone_join_to_a_plain_string():
    assert text("a", "", "b") == "ab"
    assert text() == ""
    assert join(", ", []) == ""
    assert join(", ", ["a", "b"]) == "a, b"


def test_joined_messages_are_flat_and_compare_by_their_content():
    message = text("a", text("b", Setting("root"), "c"), "d")
    assert parts_of(message) == ("ab", Setting("root"), "cd")
    assert message == text("ab", Setting("root"), "cd")
    assert text("", Setting("root")) == Setting("root")
    assert parts_of(join(" or ", [Setting("a"), Setting("b")])) == (Setting("a"), " or ", Setting("b"))


@pytest.mark.parametrize(
    ("message", "neutral", "other"),
    [
        (Setting("root"), "the setting root", "<root>"),
        (text("or ", Set("keep", 2)), "or set keep: 2", "or give <keep> 2"),
        (Command("lock"), "`tfrig lock`", "lock!"),
        (Command("install", {"check_hashes": True}), "`tfrig install` with check_hashes: true", "install!"),
        (CONTROLLER, "this machine", "the controller"),
        (PerAdapter(text("in ", Setting("a")), ""), "", "in <a>"),
    ],
    ids=repr,
)
def test_each_adapter_words_the_typed_parts(message, neutral, other):
    assert Words().render(message) == str(message) == neutral
    assert OtherWords().render(message) == other


@pytest.mark.parametrize(
    ("before", "verb"),
    [("", "Set"), ("It failed. ", "Set"), ("Why? ", "Set"), ("It failed:\n", "Set"), ("Either ", "set"), ("2.", "set")],
)
def test_an_instruction_has_a_capital_only_where_it_starts_a_sentence(before, verb):
    assert Words().render(text(before, Set("keep", 2))) == f"{before}{verb} keep: 2"


@pytest.mark.parametrize(
    ("before", "verb"),
    [("", "Set"), ("It failed. ", "Set"), ("Wait, or ", "set")],
)
def test_an_instruction_inside_words_for_one_adapter_follows_the_sentence_around_it(before, verb):
    message = text(before, PerAdapter("", text(Set("keep", 2), ".")))
    assert Words().render(message) == f"{before}{verb} keep: 2."


@pytest.mark.parametrize(
    "quoted", ["export.yml", "tfrig_root: x", "--check", "the controller", "{key} %s \\1", "set a"]
)
def test_a_string_is_never_altered(quoted):
    assert OtherWords().render(quoted) == quoted
    assert OtherWords().render(text(quoted, Setting("a"), quoted)) == f"{quoted}<a>{quoted}"


@pytest.mark.parametrize(
    ("value", "typed"),
    [
        ("upgrade", "upgrade"),
        ("2.10", '"2.10"'),
        ("", '""'),
        ("/srv/größe", '"/srv/größe"'),
        (True, "true"),
        (3, "3"),
        (("mpi", "1.0"), '[mpi, "1.0"]'),
        ({"cuda": "12.2", "gpus": ["a"]}, '{cuda: "12.2", gpus: [a]}'),
    ],
)
def test_a_value_is_shown_as_it_is_typed_in_yaml(value, typed):
    assert yaml_value(value) == typed


@pytest.mark.parametrize(
    "message",
    [
        URL_WITH_A_PASSWORD,
        text(Setting("mirrors"), f" has {URL_WITH_A_PASSWORD}"),
        Set("mirrors", {"pypi": URL_WITH_A_PASSWORD}),
        Command("install", {"proxy": URL_WITH_A_PASSWORD}),
        PerAdapter("", URL_WITH_A_PASSWORD),
    ],
    ids=["string", "joined", "set", "command", "per adapter"],
)
def test_a_problem_shows_no_password(message):
    error = TfrigError("sample", message, message)
    for shown in (str(error), str(error.problem.worded(Words()))):
        assert "hunter2" not in shown
        assert "mirror.example" in shown


def test_a_hidden_secret_is_gone_before_a_problem_is_sent(monkeypatch):
    monkeypatch.setattr(redaction, "_hidden", set())
    secret = redaction.hide("opensesame")
    assert secret not in dumps(Problem("sample", text(Setting("a"), f" is {secret}"), secret))


def test_a_problem_arrives_as_it_was_sent():
    fix = text(Set("with", ["mpi"]), " on ", CONTROLLER, ", or run ", Command("lock", {"update": True}), ".")
    sent = Problem("sample", PerAdapter(text("In ", Setting("root")), "Here"), fix)
    received = loads(dumps(sent))
    assert received == sent
    assert received.worded(OtherWords()) == {
        "code": "sample",
        "message": "In <root>",
        "fix": "Give <with> ['mpi'] on the controller, or run lock!.",
    }


def test_an_error_carries_its_problem():
    problem = Problem("sample", "It failed.", text(Set("keep", 2), "."))
    error = TfrigError.of(problem)
    assert error.problem == problem
    assert str(error) == "It failed. Set keep: 2."


def test_a_crash_names_the_exception_and_its_place():
    with pytest.raises(AssertionError) as error:
        not_none(None)
    problem = crash("here", error.value)
    assert problem.code == "host-failed"
    assert "AssertionError" in problem.message
    assert "errors.py line" in problem.message
    assert not_none(0) == 0
