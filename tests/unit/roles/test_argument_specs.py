"""The roles' generated documentation."""

import pytest
import yaml

from plugins.module_utils.common.components import COMPONENT_ROLES, Component
from plugins.plugin_utils.config.records.table import VARIABLES
from tests.support.playbooks import CHECKOUT
from tools import argument_specs


@pytest.fixture(scope="module")
def entry_points():
    specs = {path: text for path, text in argument_specs.files().items() if path.name == "argument_specs.yml"}
    return {path.parts[-3]: yaml.safe_load(text)["argument_specs"] for path, text in specs.items()}


def test_every_role_has_options_and_an_example(entry_points):
    assert entry_points.keys() == {path.parts[-3] for path in CHECKOUT.glob("roles/*/tasks/main.yml")}
    for role, specs in entry_points.items():
        (spec,) = specs.values()
        assert spec["options"] and yaml.safe_load(spec["examples"])[0]["roles"], role


def test_every_variable_is_an_option_of_some_role(entry_points):
    assert {name for specs in entry_points.values() for name in specs["main.yml"]["options"]} == VARIABLES


def test_a_new_component_gets_a_whole_role(monkeypatch):
    monkeypatch.setitem(argument_specs.BY_NAME, "cutensor", Component("cutensor", "cuTENSOR", has_role=True))
    monkeypatch.setattr(argument_specs, "COMPONENT_ROLES", (*COMPONENT_ROLES, "cutensor"))
    files = argument_specs.files()
    (task,) = yaml.safe_load(files[CHECKOUT / "roles/cutensor/tasks/main.yml"])
    assert task["tfrig.stack.install"] == {"component": "cutensor"}
    assert CHECKOUT / "roles/cutensor/meta/argument_specs.yml" in files
