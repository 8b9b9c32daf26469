"""The records of the suites, held against their scripts, and the results that they describe."""

import re

import pytest

from plugins.module_utils.common import components
from plugins.module_utils.common.checks import Check
from plugins.module_utils.common.suites import (
    CHECKS,
    SUITES,
    Advice,
    When,
    advice_for,
    check_names,
    suites_to_run,
    uses_gpu,
)
from plugins.plugin_utils.base.collection import COLLECTION

ROLES = COLLECTION / "roles"
#: The scripts to which a suite's own hands some of its checks.
PARTS = {"tensorflow": ("check_graphs.py", "check_models.py", "check_gpus.py")}


def test_every_script_of_checks_has_a_record():
    scripts = {str(path.relative_to(ROLES)) for path in ROLES.glob("*/files/check_*.py")}
    parts = {f"verify/files/{name}" for names in PARTS.values() for name in names}
    assert scripts - parts == {suite.script for suite in SUITES if suite.role}


@pytest.mark.parametrize(
    "suite", [suite for suite in SUITES if suite.checks and suite.role], ids=lambda suite: suite.name
)
def test_a_script_names_each_check_of_its_record(suite):
    script = ROLES / suite.script
    source = "".join(path.read_text() for path in (script, *map(script.with_name, PARTS.get(suite.name, ()))))
    quoted = {word.lower() for word in re.findall(r'"([\w-]+)[".]', source)}
    names = {check.name.removeprefix("gpuN-") for check in suite.checks}
    assert names - {"COMPANION", "import-NAME", "conda-NAME", "model-NAME"} <= quoted


def test_no_two_checks_have_one_name():
    assert len(CHECKS) == sum(len(suite.checks) for suite in SUITES)


def test_the_check_of_each_component_runs_when_a_lock_lists_it():
    runnable = set(suites_to_run((), [suite.name for suite in SUITES]))
    runnable |= {check.name for suite in SUITES if suite.name in runnable for check in suite.checks}
    named = {component.check for component in components.RECORDS if component.check}
    assert named and named <= runnable


def test_suites_start_in_the_order_of_their_conditions_and_of_the_lock():
    assert suites_to_run((), ["import", "fit"]) == ("tensorflow",)
    conditions = {When.PACKAGES, When.CUDA_GPU, When.COMPANIONS}
    expected = ("preflight", "tensorflow", "mpi", "nccl", "companions", "packages")
    assert suites_to_run(conditions, ["mpi", "fit", "nccl", "inventory"]) == expected


def test_the_names_of_checks_are_those_of_a_report():
    assert {"import", "gpu-nccl", "gpu0-xla"} <= set(check_names())
    assert all(name == name.lower() for name in check_names())


@pytest.mark.parametrize(
    ("name", "advice", "is_on_gpu"),
    [
        ("preflight", Advice.DRIVER, True),
        ("gpu12-xla", Advice.GPU, True),
        ("gpus", Advice.GPU, True),
        ("import-gpustat", Advice.PACKAGE, False),
        ("import", Advice.GENERAL, False),
        ("nccl", Advice.GENERAL, False),
        ("tensorflow", Advice.GENERAL, True),
        ("tensorflow-hub", Advice.GENERAL, False),
    ],
)
def test_a_result_finds_its_record(name, advice, is_on_gpu):
    assert (advice_for(name), uses_gpu(name)) == (advice, is_on_gpu)


def test_a_stored_waiver_is_read_as_waived_and_is_stored_as_it_was():
    stored = {"name": "import", "status": "skipped", "detail": "waived by tfrig_skip_checks"}
    check = Check.from_data(stored)
    assert check.is_waived and not check.not_checked
    assert check.to_data() == stored


def test_a_check_that_the_host_cannot_run_is_listed_with_its_package_and_reason():
    check = Check.from_data({"name": "import-cupy", "status": "skipped", "detail": "no {driver}"})
    assert (check.is_waived, check.package, check.not_checked) == (False, "cupy", "cupy, since no {driver}")
    assert not Check("gpus", "skipped", "this host has no GPU").not_checked
