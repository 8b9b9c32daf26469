"""Packages that have no wheel, and the tools that build them."""

from dataclasses import replace

from tests.support.registries import file_of


def test_a_source_package_gets_tools_of_its_own(project, index):
    index.publish("flit-core", "3.0")
    index.publish_source("acme", "1.0", {"pyproject.toml": '[build-system]\nrequires = ["flit-core"]'})
    lock = project.lock("acme")
    assert file_of(lock, "acme").is_source
    assert lock.builds["acme"].tools == {"flit-core": "3.0", "setuptools": "81.0.0", "wheel": "0.45.0"}
    assert lock.builds["acme"].against == []
    assert "flit-core" not in lock.packages


def test_an_old_source_package_gets_tools_that_take_its_bounds(project, index):
    index.publish("setuptools", "65.7.0")
    index.publish("wheel", "0.38.4")
    index.publish_source("acme", "1.0", {}, day="2021-06-01")
    assert project.lock("acme").builds["acme"].tools == {"setuptools": "65.7.0", "wheel": "0.38.4"}


def test_an_older_wheel_is_preferred_to_newer_source(project, index):
    index.publish("acme", "1.0")
    index.publish_source("acme", "2.0", {})
    assert project.lock("acme").packages["acme"] == "1.0"


def test_a_build_that_imports_numpy_gets_that_of_the_environment(project, index):
    index.publish_source("acme", "1.0", {"setup.py": "import numpy"})
    build = project.lock("acme").builds["acme"]
    assert build.against == ["numpy", "tensorflow-cpu"]
    assert "numpy" not in build.tools


def test_the_tools_of_an_earlier_lock_stay(project, index):
    index.publish_source("acme", "1.0", {})
    old = project.lock("acme")
    index.publish("wheel", "0.46.0")
    assert project.lock("acme", old=old).builds == old.builds
    without_tools = replace(old, files=tuple(file for file in old.files if file.name != "wheel"))
    assert project.lock("acme", old=without_tools).builds["acme"].tools["wheel"] == "0.46.0"


def test_a_range_with_a_gap_gets_the_newest_source_within_it(project, index):
    for version in ("1.8.1", "1.9.1", "1.9.2", "1.9.3", "1.10.0", "1.10.1", "1.10.2"):
        index.publish_source("acme", version, {})
    index.publish("zeta", "1.0", ["acme>=1.8.1,!=1.9.2,<1.10"])
    assert project.lock("zeta").packages["acme"] == "1.9.3"
