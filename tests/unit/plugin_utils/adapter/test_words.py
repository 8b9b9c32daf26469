import pytest

from plugins.module_utils.common.text import Command, Set, text
from plugins.plugin_utils.adapter import words
from plugins.plugin_utils.adapter.words import PlaybookWords


@pytest.fixture(autouse=True)
def not_started_by_run(monkeypatch):
    monkeypatch.delenv("TFRIG_COMMAND", raising=False)


@pytest.mark.parametrize(("command", "path"), [("install", "gpu_box.yml"), ("build", "playbooks/build_wheel.yml")])
def test_ansible_playbook_in_a_checkout_is_given_a_path(command, path):
    assert PlaybookWords().render(Command(command)) == path
    assert (words.COLLECTION / path).exists()


def test_run_is_given_the_name_of_the_file(monkeypatch):
    monkeypatch.setenv("TFRIG_COMMAND", '["./run", "gpu_box.yml"]')
    assert PlaybookWords().render(Command("lock")) == "lock.yml"


def test_an_installed_collection_names_its_playbooks_in_full(monkeypatch, tmp_path):
    monkeypatch.setattr(words, "COLLECTION", tmp_path)
    assert PlaybookWords().render(Command("install")) == "tfrig.stack.gpu_box"


def test_settings_are_named_by_their_variables():
    message = text(Set("tensorflow", "2.10"), ", or run ", Command("install", {"check_hashes": True}))
    expected = 'Set tfrig_tensorflow: "2.10", or run gpu_box.yml with tfrig_check_hashes: true'
    assert PlaybookWords().render(message) == expected
