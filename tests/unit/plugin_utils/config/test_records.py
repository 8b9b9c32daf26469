"""What must be true of every setting's record."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from plugins.module_utils.common.text import Setting
from plugins.plugin_utils.base.collection import COLLECTION
from plugins.plugin_utils.config.records.common_types import integer
from plugins.plugin_utils.config.records.environment import EnvironmentSettings
from plugins.plugin_utils.config.records.model import Group, read_fields, records_of, setting
from plugins.plugin_utils.config.records.table import ENVIRONMENT_KEYS, SETTINGS
from plugins.plugin_utils.config.request import Request, parse_request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.config.values import BadValueError


def test_importing_the_records_imports_nothing_slow():
    program = "import sys, plugins.plugin_utils.config.records.table; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], cwd=COLLECTION, capture_output=True, text=True, check=True)
    slow = {"yaml", "packaging", "plugins.plugin_utils.catalog", "plugins.module_utils.common.lock"}
    assert slow & set(result.stdout.split()) == set()


def test_giving_every_default_is_the_same_as_giving_nothing(catalog):
    variables = {record.variable: record.default for record in SETTINGS.values()}
    of_the_run = {name: value for name, value in variables.items() if name[len("tfrig_") :] not in ENVIRONMENT_KEYS}
    assert parse_settings(of_the_run, None, local=True) == parse_settings({}, None, local=True)
    request = parse_request(parse_settings(variables, None, local=True).envs["default"], catalog)
    assert request == Request()
    assert request.to_data() == {}


def test_the_settings_of_an_environment_are_those_of_a_request():
    assert tuple(record.key for record in records_of(EnvironmentSettings).values()) == ENVIRONMENT_KEYS


@pytest.mark.parametrize("key", SETTINGS)
def test_a_description_is_made_of_sentences_that_suit_both_adapters(key):
    description = SETTINGS[key].description
    assert description[0].isupper()
    assert description.endswith(".")
    assert description.count("`") % 2 == 0
    assert "tfrig_" not in description


@pytest.mark.parametrize("key", [key for key, record in SETTINGS.items() if record.secret])
def test_a_secret_is_in_no_error_and_in_none_of_its_causes(key):
    command_with_a_list = [["hunter2"]]
    with pytest.raises(BadValueError) as error:
        SETTINGS[key].read({key: {"pypi": command_with_a_list if key == "checks" else "hunter2 x"}})
    assert "hunter2" not in str(error.value)
    assert error.value.__suppress_context__


def test_a_flags_help_takes_the_default_and_the_variable_from_the_record():
    assert str(SETTINGS["keep"].default) in SETTINGS["keep"].flag_help
    assert SETTINGS["root"].flag.envvar in SETTINGS["root"].flag_help


def test_one_record_gives_a_setting_its_default_its_parser_and_its_name():
    @dataclass(frozen=True)
    class Example:
        tries: int = setting("retries", integer(least=1), default="3", description="How often.", group=Group.NETWORK)

    assert Example().tries == 3
    assert Example(**read_fields(Example, {"retries": " 5"})).tries == 5
    with pytest.raises(BadValueError) as error:
        read_fields(Example, {"retries": 0})
    assert error.value.subject == Setting("retries")
