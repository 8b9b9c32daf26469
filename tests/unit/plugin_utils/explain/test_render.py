import ast
from dataclasses import replace

from plugins.module_utils.common.errors import Problem
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.adapter.words import PlaybookWords
from plugins.plugin_utils.explain import render
from plugins.plugin_utils.explain.companions import known_faults
from plugins.plugin_utils.explain.messages import EXPLANATIONS
from plugins.plugin_utils.resolver.model import cause
from tests.support.locks import sample_lock
from tests.support.playbooks import CHECKOUT


def test_every_cause_that_the_resolver_names_has_a_record():
    trees = [ast.parse(path.read_text()) for path in CHECKOUT.glob("plugins/plugin_utils/resolver/*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    kinds = [call.args[0] for call in calls if getattr(call.func, "id", "") == "cause"]
    literal = {kind.value for kind in kinds if isinstance(kind, ast.Constant)}
    assert len(literal) > 40 and literal <= EXPLANATIONS.keys()


def test_braces_in_a_fact_are_quoted_as_they_are(catalog):
    assert "{tensorflow}" in render.message(cause("unknown-release", asked="{tensorflow}"), catalog)


def test_a_fix_can_show_yaml_with_braces(catalog):
    fix = render.warning(cause("gfx-unknown", ids=["ffff"]), catalog).fix
    assert "tfrig_hardware: {gpus: [{vendor: amd, arch: gfxNNNN}]}" in PlaybookWords().render(fix)


def test_the_way_from_one_request_to_another_names_only_settings():
    now = {"python": "3.11", "packages": ["six"], "constraints": ["six<2"]}
    wanted = {"tensorflow": "2.15", "packages": ["six"], "git": ["git+https://example.org/a"]}
    named = [part for part in parts_of(render.settings_to_change(now, wanted)) if not isinstance(part, str)]
    assert named == [
        Set("packages", ["six", "git+https://example.org/a"]),
        Setting("python"),
        Set("tensorflow", "2.15"),
        Setting("requirements"),
    ]


def test_a_bound_that_the_user_has_overruled_is_no_known_fault(catalog):
    numpy = LockedFile("numpy", "1.18.5", "tf_wheel", "pypi", "numpy-1.18.5-py3-none-any.whl", 1, "0" * 64)
    lock = sample_lock()
    lock = replace(lock, request={}, stack=replace(lock.stack, tensorflow="1.14.0"), files=(numpy,), warnings=())
    (fault,) = known_faults(lock, catalog)
    assert fault.code == "lock-known-fault" and Set("update", ["numpy"]) in parts_of(fault.fix)
    assert known_faults(replace(lock, warnings=(Problem("bound-yielded", "numpy<1.17", ""),)), catalog) == ()
