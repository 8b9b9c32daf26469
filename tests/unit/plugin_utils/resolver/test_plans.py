from dataclasses import replace

import pytest
import yaml

from plugins.module_utils.common import components
from plugins.module_utils.common.components import Component
from plugins.module_utils.common.text import Set, Setting, Words, parts_of
from plugins.plugin_utils.adapter.words import PlaybookWords
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request, parse_request
from plugins.plugin_utils.explain.suggestions import options_for
from plugins.plugin_utils.locker.create import kept_stack
from plugins.plugin_utils.report.host import env_report
from plugins.plugin_utils.resolver import extras
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED
from plugins.plugin_utils.resolver.resolve import resolve
from plugins.plugin_utils.workflow.host_result import attempt
from plugins.plugin_utils.workflow.plan import plan_only
from plugins.plugin_utils.workflow.results import Named
from tests.support.locks import sample_lock
from tests.support.playbooks import CHECKOUT
from tests.support.releases import NEWEST

CASES = yaml.safe_load((CHECKOUT / "tests/fixtures/plans.yml").read_text().replace("NEWEST", NEWEST))
T4 = {"vendor": "nvidia", "arch": None, "pci_id": "1eb8"}


def attempted(request, hardware, catalog):
    def plan(env):
        return plan_only(env, parse_request(request, catalog), hardware, catalog)

    return attempt(plan, Named(None, "default"), "refused")


def planned(request, hardware, catalog):
    return env_report(attempted(request, hardware, catalog), Words())


def refused(request, hardware, catalog):
    (problem,) = attempted(request, hardware, catalog).problems
    return problem


def hardware_of(case, catalog):
    gpus = [{"vendor": "nvidia", "arch": arch} for arch in case.get("gpus", [])]
    return parse_hardware(
        None, {"gpus": gpus, "nvidia_driver": case.get("driver"), **case.get("hardware", {})}, catalog
    )


def for_cases(has_key):
    return pytest.mark.parametrize("case", [case for case in CASES if has_key in case], ids=lambda case: case["name"])


def test_every_case_either_plans_or_refuses():
    assert all(("plans" in case) != ("refuses" in case) for case in CASES)


@for_cases("plans")
def test_plan(case, catalog):
    report = planned(case.get("request", {}), hardware_of(case, catalog), catalog)
    assert report["problems"] == []
    facts = {**report, **report["exact_versions"]}
    assert {key: facts[key] for key in case["plans"]} == case["plans"]
    codes = [warning["code"] for warning in report["warnings"] if warning["code"] != "no-gpu-checked"]
    assert codes == case.get("warns", [])


@for_cases("refuses")
def test_refusal(case, catalog):
    problem = refused(case.get("request", {}), hardware_of(case, catalog), catalog)
    assert problem.code == case["refuses"]
    expected = [Set(key, value) for entry in case.get("sets", []) for key, value in entry.items()]
    expected += [Setting(key) for key in (*case.get("names", []), *case.get("removes", {}))]
    assert [part for part in expected if part not in parts_of(problem.fix)] == [], problem
    worded = problem.worded(PlaybookWords())
    assert [quoted for quoted in case.get("says", []) if quoted not in worded["message"]] == [], problem
    assert [quoted for quoted in case.get("offers", []) if quoted not in worded["fix"]] == [], problem


@for_cases("cause")
def test_cause(case, catalog):
    request = parse_request(case.get("request", {}), catalog)
    assert resolve(request, hardware_of(case, catalog), catalog).cause.kind == case["cause"]


@for_cases("removes")
def test_entry_to_remove(case, catalog):
    request = parse_request(case["request"], catalog)
    hardware = hardware_of(case, catalog)
    options = options_for(resolve(request, hardware, catalog).cause, request, hardware, catalog, NOTHING_DISCOVERED)
    for key, entry in case["removes"].items():
        name = "extras" if key == "with" else key
        assert any(entry not in option.changes[name] for option in options if name in option.changes)


def test_a_record_is_all_that_an_extra_of_packages_needs_of_the_resolver(catalog, monkeypatch):
    record = Component("plots", "Plots", is_extra=True, requirements=("matplotlib",), check="plots")
    monkeypatch.setitem(components.BY_NAME, record.name, record)
    monkeypatch.setattr(extras, "EXTRAS", (*components.EXTRAS, record.name))
    plan = resolve(Request(extras=("plots",)), parse_hardware(None, {}, catalog), catalog)
    assert "matplotlib" in plan.requirements and "plots" in plan.runtime.checks


def test_ptx_gets_a_jit_cache_that_holds_it(catalog):
    def variables(arch):
        hardware = parse_hardware(None, {"gpus": [{"arch": arch}]}, catalog)
        return resolve(Request("2.15"), hardware, catalog).runtime.variables

    assert int(variables("9.0")["CUDA_CACHE_MAXSIZE"]) == 4 << 30
    assert variables("8.0") == {}


@pytest.mark.parametrize(
    ("probed", "advice"),
    [
        ({}, "525.60.13"),
        ({"container": True}, "--gpus all"),
        ({"system": "wsl2"}, "on Windows"),
    ],
)
def test_a_real_gpu_without_a_driver_is_refused(probed, advice, catalog):
    problem = refused({}, parse_hardware({"gpus": [T4], **probed}, {}, catalog), catalog)
    assert problem.code == "driver-missing"
    assert advice in Words().render(problem.fix) and Set("driver", "upgrade") not in parts_of(problem.fix)


def test_an_unknown_card_can_be_declared(catalog):
    probed = {"gpus": [{**T4, "pci_id": "fffe"}], "nvidia_driver": "580.95.05"}
    assert planned({}, parse_hardware(probed, {}, catalog), catalog)["problems"][0]["code"] == "gpu-unknown"
    report = planned({}, parse_hardware(probed, {"gpus": [{"arch": "8.6"}]}, catalog), catalog)
    assert (report["accelerator"], report["warnings"]) == ("cuda", [])


@pytest.mark.parametrize(
    ("was", "now", "moving", "expected"),
    [
        ({}, Request(packages=("pandas",)), (), "2.18.0"),
        ({"tensorflow": "2.18.0"}, Request(">=2.17"), (), "2.18.0"),
        ({"tensorflow": "2.18.0"}, Request(), (), NEWEST),
        ({}, Request("2.19"), (), "2.19.1"),
        ({}, Request(), ("tensorflow",), NEWEST),
    ],
)
def test_a_changed_request_keeps_what_still_fits(was, now, moving, expected, catalog):
    old = sample_lock()
    old = replace(old, request=was, stack=replace(old.stack, tensorflow="2.18.0", python="3.10"))
    stack = resolve(now, parse_hardware(None, {}, catalog), catalog, kept_stack(old, now, moving)).stack
    assert (stack.tensorflow, stack.python) == (expected, "3.10")


def test_every_community_wheel_plans_on_the_gpus_that_it_was_built_for(catalog):
    for wheel in catalog.community:
        hardware = parse_hardware(None, {"gpus": [{"arch": wheel.cuda.built_for[-1]}] if wheel.cuda else []}, catalog)
        request = {"wheel": wheel.origin, "python": wheel.pythons[0]}
        request["with"] = ["tensorrt"] if wheel.cuda and wheel.cuda.tensorrt and not wheel.local else []
        report = planned(request, hardware, catalog)
        assert (report["problems"], report["tensorflow"]) == ([], wheel.version), wheel.origin


def test_a_changed_request_keeps_the_libraries_of_its_lock(catalog):
    kept = replace(sample_lock().stack, tensorflow="2.21.0", components={"cuda": "12.5", "cudnn": "9.3.0.75"})
    plan = resolve(Request("2.21", "cuda"), parse_hardware(None, {}, catalog), catalog, kept)
    assert plan.stack.components.items() >= kept.components.items()
    assert [warning.kind for warning in plan.warnings] == ["library-untried"]


def test_another_wheel_keeps_the_series_and_not_the_patch(catalog):
    old = sample_lock()
    old = replace(old, request={"wheel": "official"}, stack=replace(old.stack, tensorflow="2.1.4", python="3.7"))
    request = Request(wheel="intel")
    stack = resolve(request, parse_hardware(None, {}, catalog), catalog, kept_stack(old, request, ())).stack
    assert (stack.package, stack.tensorflow) == ("intel-tensorflow", "2.1.1")
