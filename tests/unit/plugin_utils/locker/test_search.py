"""The catalog's bounds, the companions, and the search for a Python and a release with which packages resolve."""

import pytest

from tests.support.registries import LONG_AGO, codes

RECENT_RELEASES = ">=2.13,<2.16"


def stack_of(lock):
    return lock.stack.tensorflow, lock.stack.python


@pytest.mark.parametrize(("release", "numpy"), [("2.4", "1.19.5"), ("2.8", "1.23.5"), ("2.18", "2.1.0")])
def test_the_catalog_bounds_what_tensorflow_does_not(release, numpy, project):
    assert project.lock(tensorflow=release).packages["numpy"] == numpy


def test_a_users_pin_overrules_a_bound_that_only_prevents_a_warning(project):
    assert project.lock(tensorflow="1.14").packages["numpy"] == "1.16.6"
    lock = project.lock("numpy==1.19.5", tensorflow="1.14")
    assert lock.packages["numpy"] == "1.19.5"
    assert "bound-yielded" in codes(lock)
    assert "numpy<1.17" not in lock.runtime.bounds


def test_a_bound_that_holds_beside_another_package_is_applied_once_that_is_there(project, index):
    for version in ("3.15.0", "3.16.0"):
        index.publish("keras", version)
    index.publish("acme", "1.0", ["keras"])
    lock = project.lock("acme", "numpy<2", tensorflow="2.18")
    assert lock.packages["keras"] == "3.15.0"
    assert "keras<3.16" in lock.runtime.bounds


@pytest.mark.parametrize(
    ("package", "stack", "code"),
    [
        ({"tag": "cp310-cp310-manylinux2014_x86_64"}, ("2.15.1", "3.10"), "python-held-back"),
        ({"needs": ["tensorflow<2.14"]}, ("2.13.1", "3.11"), "latest-held-back"),
        ({"needs": ["tensorflow==2.14.0"]}, ("2.14.0", "3.11"), "latest-held-back"),
        ({"needs": ["tensorflow<2.15"], "tag": "cp38-none-any"}, ("2.13.1", "3.8"), "latest-held-back"),
    ],
    ids=["wheel tags", "an older series", "an older patch", "both"],
)
def test_the_newest_stack_with_which_the_packages_resolve_is_taken(package, stack, code, project, index):
    index.publish("acme", "1.0", **package)
    lock = project.lock("acme", tensorflow=RECENT_RELEASES)
    assert (stack_of(lock), codes(lock)) == (stack, [code])


def test_an_older_release_is_taken_if_the_newest_gives_only_an_outdated_package(project, index):
    index.publish("acme", "1.0", day=LONG_AGO)
    index.publish("acme", "2.0", ["tensorflow<2.15"])
    lock = project.lock("acme", tensorflow=RECENT_RELEASES)
    assert (lock.stack.tensorflow, lock.packages["acme"], codes(lock)) == ("2.14.1", "2.0", ["latest-held-back"])


@pytest.mark.parametrize(("line", "expected"), [("acme", ["package-outdated"]), ("acme==1.0", [])])
def test_an_outdated_package_is_a_warning_unless_it_is_pinned(line, expected, project, index):
    index.publish("acme", "1.0", day=LONG_AGO)
    index.publish("acme", "2.0", ["tensorflow<2.15"])
    lock = project.lock(line)
    assert (lock.packages["acme"], codes(lock)) == ("1.0", expected)


class TestCompanions:
    """With TensorFlow 2.15, the catalog has run tensorflow-probability 0.23.0."""

    NAME = "tensorflow-probability"

    @pytest.fixture(autouse=True)
    def _versions(self, index):
        for version in ("0.22.0", "0.23.0", "0.25.0"):
            index.publish(self.NAME, version)

    def test_one_gets_the_version_that_was_run_and_its_check(self, project):
        lock = project.lock(self.NAME)
        assert (lock.packages[self.NAME], codes(lock)) == ("0.23.0", [])
        assert self.NAME in lock.runtime.checks

    def test_so_does_one_that_another_package_brings(self, project, index):
        index.publish("acme", "1.0", [self.NAME])
        assert project.lock("acme").packages[self.NAME] == "0.23.0"

    def test_a_users_pin_wins_with_a_warning(self, project):
        lock = project.lock(f"{self.NAME}==0.25.0")
        assert (lock.packages[self.NAME], codes(lock)) == ("0.25.0", ["companion-pinned"])

    def test_one_that_another_package_holds_back_is_a_warning(self, project, index):
        index.publish("acme", "1.0", [f"{self.NAME}<0.23"])
        lock = project.lock(self.NAME, "acme")
        assert (lock.packages[self.NAME], codes(lock)) == ("0.22.0", ["package-outdated"])

    def test_an_older_python_is_preferred_to_an_older_companion(self, project, index):
        del index.uploads[self.NAME]["tensorflow_probability-0.23.0-py3-none-any.whl"]
        index.publish(self.NAME, "0.23.0", tag="cp310-none-any")
        lock = project.lock(self.NAME)
        assert (lock.packages[self.NAME], lock.stack.python, codes(lock)) == ("0.23.0", "3.10", ["python-held-back"])


def test_jaxlib_is_never_newer_than_jax(project, index):
    index.publish("jax", "0.4.20")
    for version in ("0.4.20", "0.4.30"):
        index.publish("jaxlib", version)
    assert project.lock("jax", "jaxlib").packages["jaxlib"] == "0.4.20"
