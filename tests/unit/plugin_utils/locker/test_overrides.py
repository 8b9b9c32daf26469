"""`overrides` and `exclude`, and the packages that a lock takes under another name or not at all."""

import pytest

from tests.support.registries import codes


@pytest.fixture(autouse=True)
def _packages(index):
    index.publish("acme", "1.0", ["zeta<2", "numpy"])
    for version in ("1.0", "2.0"):
        index.publish("zeta", version, ['beta; extra == "more"'])
    index.publish("beta", "1.0")


def test_an_override_replaces_the_files_pin_its_constraint_and_the_bound_of_another_package(project):
    (project.directory / "bounds.txt").write_text("zeta<1.5")
    lines = ("acme", f"zeta[more]==1.0 --hash=sha256:{'ab' * 32}", "-c bounds.txt")
    packages = project.lock(*lines, overrides=["zeta==2.0"]).packages
    assert packages["zeta"] == "2.0" and "beta" in packages


def test_an_override_adds_no_package(project):
    assert "zeta" not in project.lock("beta", overrides=["zeta==2.0"]).packages


def test_an_override_replaces_a_bound_of_the_catalog(project):
    lock = project.lock(overrides=["numpy==2.1.0"])
    assert lock.packages["numpy"] == "2.1.0" and "numpy<2" not in lock.runtime.bounds


def test_an_override_of_tensorflow_holds_for_every_package_and_name(project, index):
    index.publish("model", "1.0", ["tensorflow-gpu==2.8.0"])
    lock = project.lock("model", "tensorflow==2.8.0", tensorflow=None, overrides=["tensorflow==2.15.1"])
    assert lock.stack.tensorflow == "2.15.1"


def test_an_override_may_be_a_wheel_of_ones_own(project):
    assert project.lock("acme", overrides=[project.write_wheel("zeta", "3.0")]).packages["zeta"] == "3.0"


def test_uvs_own_overrides_and_exclusions_are_read_and_the_setting_wins(project):
    path = project.directory / "pyproject.toml"
    table = '[tool.uv]\noverride-dependencies = ["zeta==2.0"]\nexclude-dependencies = ["beta"]'
    path.write_text(f'[project]\ndependencies = ["acme", "beta"]\n{table}')
    packages = project.lock(requirements=str(path)).packages
    assert packages["zeta"] == "2.0" and "beta" not in packages
    assert project.lock(requirements=str(path), overrides=["zeta==1.0"]).packages["zeta"] == "1.0"


def test_an_excluded_package_is_left_out_whoever_asks_for_it(project):
    assert "zeta" not in project.lock("acme", "Zeta==9", exclude=["ZETA"]).packages


@pytest.mark.parametrize("entry", ["tensorflow", "zeta==1.0"])
def test_what_cannot_be_excluded_is_refused(entry, project):
    assert project.refusal(exclude=[entry]).code == "bad-value"


@pytest.mark.parametrize("line", ["sklearn", "sklearn==0.0", "model"])
def test_sklearn_is_scikit_learn_also_where_a_package_asks_for_it(line, project, index):
    index.publish("scikit-learn", "1.0")
    index.publish("model", "1.0", ["sklearn>=0.0"])
    lock = project.lock(line)
    assert "scikit-learn" in lock.packages and "sklearn" not in lock.packages


def test_a_package_with_wheels_only_for_another_system_is_left_out_and_named(project, index):
    index.publish("acme-windows", "1.0", tag="cp311-cp311-win_amd64")
    lock = project.lock("acme-windows==1.0", "beta")
    assert codes(lock) == ["requirements-note"] and "acme-windows" in lock.warnings[0].message


@pytest.mark.parametrize(("release", "added"), [("2.15", {"setuptools"}), ("2.22", {"setuptools", "tensorboard"})])
def test_what_tensorflows_own_names_and_old_packages_need_is_there(release, added, project):
    assert project.lock(tensorflow=release).packages.keys() & {"setuptools", "tensorboard"} == added
