"""Which results of the last verification hold for the next generation."""

import itertools

import pytest

from tests.support.small_stack import wheel

NUMBERS = itertools.count(1)
SCRIPT = {"extra-1.dist-info/entry_points.txt": "[console_scripts]\nextra = extra:main\n"}


def fit(result):
    (env,) = result["report"]["envs"].values()
    return env["checks"][0]


def adding(box, files, **more):
    """Add a package with these files to the plain environment."""
    box.install(1)
    extra = box.serve("extra", "1", wheel("extra", 1, {"extra.py": f"# {next(NUMBERS)}", **files}))
    return box.run("install", **box.settings(1, more=[extra]), **more)


def test_a_package_that_no_check_looks_for_changes_nothing_and_verify_runs_all(box):
    plain = box.install(1)["report"]["envs"]["default"]["generation"]
    result = adding(box, SCRIPT)
    assert fit(result)["carried_from"] == {"environment": "default", "generation": plain}
    assert fit(result)["status"] == "passed"
    assert "Carried over, since nothing that they use has changed: fit." in result["summary"]
    assert fit(box.must("verify")) == {"name": "fit", "status": "passed", "detail": "trained 1"}


@pytest.mark.parametrize(
    "files",
    [
        {"extra.pth": "import sys\n"},
        pytest.param({"tensorflow-plugins/libextra.so": ""}, marks=pytest.mark.long),
        pytest.param({"nvidia/extra/lib/libextra.so": ""}, marks=pytest.mark.long),
        pytest.param({"extra-1.data/data/bin/ptxas": ""}, marks=pytest.mark.long),
        pytest.param({"extra-1.dist-info/entry_points.txt": "[some.plugins]\nextra = extra\n"}, marks=pytest.mark.long),
        pytest.param({"learner/extra.py": ""}, marks=pytest.mark.long),
    ],
    ids=lambda files: next(iter(files)),
)
def test_one_that_acts_without_being_imported_has_them_run(files, box):
    assert "carried_from" not in fit(adding(box, files))


def test_a_module_that_was_looked_for_in_vain_counts(box):
    result = adding(box, {"accelerator.py": "raise RuntimeError('too old')"})
    assert "too old" in result["problems"][0]["message"] and box.trains() == 1


def test_a_package_that_has_moved_has_them_run(box):
    box.install(1)
    assert "carried_from" not in fit(box.install(2))


def test_other_conditions_have_them_run(box):
    assert "carried_from" not in fit(adding(box, {}, skip_checks=["xla"]))


@pytest.mark.long
def test_a_second_environment_takes_those_of_the_first_unless_that_has_failed_since(box):
    box.install(2)
    assert fit(box.install(2, environment="second"))["carried_from"]["environment"] == "default"
    for link in (box.link, box.link.with_name("second")):
        (link / "stray").touch()
        assert box.refuses("verify", only=link.name)["code"] == "files-damaged"
    assert "carried_from" not in fit(box.install(2, environment="third"))
    assert "carried_from" not in fit(box.install(2)), "a repair"
