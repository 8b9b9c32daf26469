"""The search builds nothing that the index can answer, says what it does, and ends in time."""

import time

import pytest

from plugins.plugin_utils.base import progress
from tests.support.registries import LONG_AGO, codes

#: With this PKG-INFO, the dependencies of a source package are not fixed in its metadata.
OLD_METADATA = "Metadata-Version: 1.1\nName: {}\nVersion: {}\n"


def publish_old_source(index, name, version, setup, requires=None, **options):
    files = {"PKG-INFO": OLD_METADATA.format(name, version), "setup.py": setup}
    if requires is not None:
        files[f"{name}.egg-info/requires.txt"] = requires
    index.publish_source(name, version, files, **options)


def fetched(index, ending):
    return [path for path, _ in index.requests if path.endswith(ending)]


def test_an_older_tensorflow_is_found_without_fetching_any_old_source_package(project, index):
    for minor in range(16):
        publish_old_source(index, "acme", f"1.{minor}", "import sys; sys.version_info", day=LONG_AGO, pythons="<3.8")
    index.publish("acme", "2.0", ["tensorflow==2.12.1"], pythons=">=3.8,<3.12")
    lock = project.lock("acme", tensorflow=None)
    assert (lock.stack.tensorflow, lock.stack.python, lock.packages["acme"]) == ("2.12.1", "3.11", "2.0")
    assert not fetched(index, ".tar.gz")


def test_an_older_tensorflow_is_preferred_to_a_years_old_version_however_far_back_it_is(project, index):
    index.publish("acme", "0.1", day=LONG_AGO)
    index.publish("acme", "2.0", ["tensorflow<2.5"])
    lock = project.lock("acme", tensorflow=None, wheel="official")
    assert (lock.stack.tensorflow, lock.packages["acme"], codes(lock)) == ("2.4.4", "2.0", ["latest-held-back"])


def test_the_newest_version_is_taken_although_it_needs_a_source_package(project, index):
    index.publish("acme", "1.0")
    index.publish("acme", "1.1", ["zeta"])
    publish_old_source(index, "zeta", "1.0", "raise SystemExit('This must not run.')")
    packages = project.lock("acme").packages
    assert (packages["acme"], packages["zeta"]) == ("1.1", "1.0")


def test_the_dependencies_that_a_source_package_records_are_read_and_its_setup_py_is_not_run(project, index):
    requires = 'zeta\n\n[:python_version < "3"]\nenum34\n\n[more]\nbeta\n\n[other]\nmissing\n'
    publish_old_source(index, "acme", "1.0", "raise SystemExit(dict(install_requires=[]))", requires)
    for name in ("zeta", "beta"):
        index.publish(name, "1.0")
    assert project.lock("acme[more]").dependencies["acme"] == ["beta", "zeta"]


def test_a_wheel_whose_metadata_only_an_old_pip_took_is_locked(project, index):
    index.publish("acme", "1.0", ["zeta (>=2011k)"])
    index.publish("zeta", "2020.1")
    assert project.lock("acme==1.0").dependencies["acme"] == ["zeta"]


def test_a_name_that_the_index_lacks_is_not_tried_with_every_python(project, index):
    assert project.refusal("acme", tensorflow=None).code == "packages-conflict"
    assert len(fetched(index, "/simple/acme/")) <= 4


def test_a_search_that_runs_out_of_time_says_what_it_has_learned(project, index, monkeypatch):
    index.publish("acme", "1.0", ["tensorflow<2.14"])
    seconds_left = progress.Progress.seconds_left

    def up_after_the_first_plan(self):
        if self.step.startswith("looking for a TensorFlow"):
            raise progress.TimeIsUpError
        return seconds_left(self)

    monkeypatch.setattr(progress.Progress, "seconds_left", up_after_the_first_plan)
    problem = project.refusal("acme", tensorflow=">=2.13,<2.16")
    assert problem.code == "search-timeout"
    assert "2.15.1 on Python 3.11" in str(problem.message) and "tensorflow<2.14" in str(problem.message)


def test_the_time_limit_ends_a_run_of_uv(project, index):
    index.publish("acme", "1.0", code="#" * 200_000)
    index.ranges = False
    index.pause = 30
    project.run_settings["lock_timeout"] = 1
    assert project.refusal("acme").code == "search-timeout"


def test_the_step_is_said_again_and_again_and_not_after_the_end(monkeypatch):
    assert progress.SECONDS_BETWEEN_LINES < 5
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    said = []
    work = progress.Progress()
    with work.reported(said.append, "starting"):
        work.step = "trying"
        while sum(line.startswith("trying") for line in said) < 3:
            time.sleep(0.01)
    count = len(said)
    time.sleep(0.05)
    assert len(said) == count


@pytest.mark.parametrize(
    "files",
    [
        {"setup.cfg": "[options]\nsetup_requires =\n    zeta\n"},
        {"setup.py": "NEEDED = ['wheel']\nNEEDED += ['zeta'] if False else []\nsetup(setup_requires=NEEDED)"},
        {"setup.py": "setup(setup_requires='zeta')"},
        {"setup.py": "options = {'setup_requires': ('zeta',)}"},
    ],
    ids=["setup.cfg", "a variable", "a string", "a dictionary"],
)
def test_setup_requires_are_among_the_build_tools(files, project, index):
    index.publish("zeta", "1.0")
    index.publish_source("acme", "1.0", files)
    assert "zeta" in project.lock("acme").builds["acme"].tools


def test_an_extra_of_an_old_source_package_may_have_spaces_in_its_name_and_a_bound_that_is_none(project, index):
    requires = "numpy\n[tensorflow with gpu]\ntensorflow-gpu>=1."
    publish_old_source(index, "acme", "1.0", "setup(install_requires=['numpy'])", requires)
    assert project.lock("acme").packages["acme"] == "1.0"


def test_mpi4py_comes_from_conda_forge_for_an_old_python_although_the_index_has_its_source(project, index, catalog):
    index.publish_source("mpi4py", "4.0.3", {"a.c": ""})
    compiler = catalog.compiling.compiler
    published = {name.format(platform="linux-64"): version for name, version in compiler.packages.items()}
    for name, version in {**published, "mpich": "3.4.3", "mpi4py": "3.1.3"}.items():
        index.publish_conda(name, version)
    for version in compiler.sysroots:
        index.publish_conda("sysroot_linux-64", version)
    lock = project.lock("mpi4py", tensorflow="1.15", **{"with": ["mpi"]})
    assert [file.source for file in lock.files if file.name == "mpi4py"] == ["conda"]
