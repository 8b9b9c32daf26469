from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugins.module_utils.common.checks import Check
from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.workflow import verify
from plugins.plugin_utils.workflow.verify import task_for
from tests.support.locks import sample_lock
from tests.support.releases import NEWEST_SERIES


def test_a_pin_of_what_tensorflow_itself_needs_is_not_imported_on_its_own(catalog):
    lock = sample_lock()
    needs = {lock.stack.package: ["six", "wrapt"]}
    lock = replace(lock, request={"packages": ["numpy==1.0", "six==1.0", "wrapt"]}, dependencies=needs)
    session = SimpleNamespace(catalog=catalog, settings=parse_settings({}, None, local=True))
    assert task_for(session, lock, parse_hardware(None, {}, catalog)).packages == ("numpy", "wrapt")


@pytest.mark.parametrize(
    ("card", "failed", "known"),
    [("H100", "2.8.4", "2.13, 2.12."), ("RTX 5090", "2.19.1", "2.22, 2.21."), ("RTX 5090", "2.21.0", "2.22.")],
)
def test_a_card_that_fails_is_told_the_releases_that_need_no_adapting(card, failed, known, catalog):
    lock = sample_lock()
    env = SimpleNamespace(lock=replace(lock, stack=replace(lock.stack, tensorflow=failed)))
    hardware = parse_hardware(None, {"gpus": [card]}, catalog)
    fix = verify._fix(env, [Check("gpu0-matmul", "failed", "wrong")], hardware, catalog, None)
    assert Set("tensorflow", NEWEST_SERIES) in parts_of(fix) and known in str(fix)


@pytest.mark.parametrize(("wrapt", "is_offered"), [("1.17.2", True), ("1.14.1", False)])
def test_a_known_error_offers_to_override_the_pin_that_causes_it(wrapt, is_offered, catalog):
    lock = sample_lock()
    wheel = next(file for file in lock.files if file.name == lock.stack.package)
    lock = replace(lock, files=(*lock.files, replace(wheel, name="wrapt", version=wrapt)))
    failed = Check("save-load", "failed", "TypeError: this __dict__ descriptor does not support '_DictWrapper' objects")
    files = SimpleNamespace(models={})
    fix = verify._fix(SimpleNamespace(lock=lock), [failed], parse_hardware(None, {}, catalog), catalog, files)
    assert (Setting("overrides") in parts_of(fix)) == is_offered
