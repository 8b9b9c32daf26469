from dataclasses import replace
from types import SimpleNamespace

from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.workflow.verify import task_for
from tests.support.locks import sample_lock


def test_a_pin_of_what_tensorflow_itself_needs_is_not_imported_on_its_own(catalog):
    lock = sample_lock()
    needs = {lock.stack.package: ["six", "wrapt"]}
    lock = replace(lock, request={"packages": ["numpy==1.0", "six==1.0", "wrapt"]}, dependencies=needs)
    session = SimpleNamespace(catalog=catalog, settings=parse_settings({}, None, local=True))
    assert task_for(session, lock, parse_hardware(None, {}, catalog)).packages == ("numpy", "wrapt")
