"""The values are those of real runs. A new run of `tools.companions` may move a version up."""

import pytest

from plugins.module_utils.common.text import Set, parts_of
from plugins.plugin_utils.base.versions import at_least, violates
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.explain import render
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED, Plan
from plugins.plugin_utils.resolver.resolve import resolve


@pytest.fixture
def plan(catalog):
    def planned(tensorflow, *packages, **settings):
        request = parse_request({"tensorflow": tensorflow, "packages": list(packages), **settings}, catalog)
        hardware = parse_hardware(None, {}, catalog)
        outcome = resolve(request, hardware, catalog)
        if isinstance(outcome, Plan):
            return outcome
        return render.refusal(outcome.cause, request, hardware, catalog, NOTHING_DISCOVERED)

    return planned


def allows(plan, name, version):
    return not any(violates({name: version}, bound) for bound in plan.companion_bounds)


@pytest.mark.parametrize(
    ("release", "companion", "package", "works", "fails"),
    [
        ("2.15", None, "setuptools", "81.0.0", "82.0.0"),
        ("2.22", "tensorflow-hub", "setuptools", "81.0.0", "82.0.0"),
        ("2.15", "tensorflow-probability", "tensorflow-probability", "0.23.0", "0.24.0"),
        ("2.15", "tensorflow-datasets", "tensorflow-metadata", "1.17.3", "1.21.0"),
        ("2.15", "tensorflow-io", "tensorflow-io", "0.36.0", "0.37.1"),
        ("2.15", "tf2onnx", "onnx", "1.18.0", "1.19.0"),
        ("2.15", "transformers", "transformers", "4.57.6", "5.0.0"),
        ("1.15", "keras", "keras", "2.3.1", "2.11.0"),
        ("1.14", "keras", "keras", "2.3.1", "2.11.0"),
        ("2.17", "tensorflow-datasets", "tensorflow-metadata", "1.17.3", "1.21.0"),
    ],
)
def test_what_fails_is_kept_out(release, companion, package, works, fails, plan):
    result = plan(release, *filter(None, [companion]))
    assert allows(result, package, works) and not allows(result, package, fails)
    assert (companion or "tensorboard") in result.runtime.checks


def test_a_tensorboard_that_the_wheel_does_not_declare_is_started_only_for_those_who_name_it(plan):
    assert "tensorboard" not in plan("2.22").runtime.checks
    assert "tensorboard" in plan("2.22", "tensorboard").runtime.checks


@pytest.mark.parametrize("name", ["tensorflow-hub", "tf2onnx", "tensorflow-model-optimization"])
def test_keras_2_is_implied(name, plan):
    result = plan("2.22", name)
    assert result.runtime.variables["TF_USE_LEGACY_KERAS"] == "1" and "tf-keras==2.22.*" in result.requirements
    assert "keras2" not in plan("2.22").runtime.checks


@pytest.mark.parametrize("wheel", ["optimized", "official"])
def test_ops_that_need_the_full_wheel_get_it(wheel, plan):
    stack = plan("2.15.1", "tensorflow-addons", wheel=wheel).stack
    assert (stack.package, stack.accelerator) == ("tensorflow", "cpu")
    assert plan("2.15.1", "tensorflow-text", wheel=wheel).stack.package == "tensorflow-cpu"


@pytest.mark.parametrize("name", ["tensorflow-text", "transformers"])
def test_compiled_ops_and_a_search_by_name_get_no_other_makers_wheel(name, plan):
    assert plan("2.4.0").stack.package == "intel-tensorflow" != plan("2.4.0", name).stack.package


def test_one_that_does_not_work_holds_latest_back_refuses_a_release_and_yields_to_a_pin(plan, catalog):
    last = list(catalog.companions.working("tensorflow-addons"))[-1]
    latest = plan("latest", "tensorflow-addons")
    assert latest.stack.tensorflow.startswith(f"{last}.") and latest.held_back.kind == "companion-fails"
    refusal = plan("2.22", "tensorflow-addons")
    assert refusal.code == "companion-unusable" and "2.15" in refusal.message
    assert Set("tensorflow", last) in parts_of(refusal.fix)
    assert [each.kind for each in plan("2.22", "tensorflow-addons==0.23.0").warnings] == ["companion-pinned"]


def test_a_line_for_another_system_asks_for_nothing(plan):
    assert "tensorflow-addons" not in plan("2.22", 'tensorflow-addons; sys_platform == "darwin"').runtime.checks


def test_the_newest_series_has_been_run_with_each(catalog):
    assert all(catalog.companions.run(name, catalog.releases[0]) for name in catalog.companions.names)


def test_every_series_from_1_12_has_been_run(catalog):
    series = {".".join(release.split(".")[:2]) for release in catalog.releases if at_least(release, "1.12")}
    assert series <= set(catalog.companions.series)


def test_an_unpinned_companion_gets_the_version_of_its_series(plan):
    assert allows(plan("2.14", "tensorflow-probability"), "tensorflow-probability", "0.22.1")
    assert not allows(plan("2.14", "tensorflow-probability"), "tensorflow-probability", "0.23.0")


def test_a_horovod_that_cannot_be_built_may_be_left_out(plan):
    assert Set("exclude", ["horovod"]) in parts_of(plan("1.8", "horovod==0.13.8").fix)
