"""A conflict names the user's lines, and offers only fixes that resolve."""

import pytest

from plugins.module_utils.common.text import Set, Setting, Words, parts_of
from tests.support.registries import LONG_AGO


def words(message):
    return Words().render(message)


@pytest.fixture
def conflict(project):
    def problem_of(*lines, **settings):
        problem = project.refusal(*lines, **settings)
        assert problem.code == "packages-conflict"
        return problem

    return problem_of


def settings_in(problem):
    return [part for part in parts_of(problem.fix) if isinstance(part, Set)]


def test_a_bound_of_the_catalog_is_given_with_its_reason_and_both_ways_out(conflict, index):
    index.publish("acme", "1.0")
    problem = conflict("acme", "numpy>=2", tensorflow="2.15")
    assert "compiled against NumPy 1" in words(problem.message)
    assert "numpy>=2 (requirements.txt line 2)" in words(problem.message)
    assert "line 1" not in words(problem.message) and "conclude" not in words(problem.message)
    assert Set("overrides", ["numpy==1.26.4"]) in parts_of(problem.fix)
    assert Set("tensorflow", "2.18") in parts_of(problem.fix)


def test_an_entry_of_the_setting_packages_is_changed_there(conflict):
    problem = conflict(packages=["numpy>=2"], python="3.11")
    assert "numpy==1.26.4 among your packages" in words(problem.fix)


def test_a_release_that_a_file_has_named_is_overridden(conflict, project):
    lines = ("tensorflow==2.17.*", "numpy>=2")
    assert Set("overrides", ["tensorflow==2.18.*"]) in settings_in(conflict(*lines, tensorflow=None))
    assert project.lock(*lines, tensorflow=None, overrides=["tensorflow==2.18.*"]).stack.tensorflow == "2.18.1"


def test_tensorflow_is_not_blamed_where_the_packages_conflict_among_themselves(conflict, index):
    index.publish("acme", "1.0", ["numpy<1.20"])
    index.publish("tensorflow-cpu", "2.15.1", ["numpy>=1.26"], day=LONG_AGO)
    problem = conflict("numpy==1.23.5", "acme", tensorflow=">=2.13,<2.16")
    assert "with any TensorFlow" in words(problem.message) and "acme" in words(problem.message)


def test_another_python_is_offered_where_the_user_has_chosen_one(conflict, index):
    index.publish("acme", "1.0", tag="cp310-none-any")
    assert Set("python", "3.10") in parts_of(conflict("acme", python="3.11").fix)


def test_lines_that_exclude_each_other_are_not_blamed_on_tensorflow(conflict, index):
    index.publish("acme", "1.0", ["zeta<2"])
    index.publish("zeta", "1.0")
    index.publish("zeta", "2.0")
    problem = conflict("acme", "zeta==2.0", python="3.11")
    assert "with any TensorFlow" in words(problem.message)
    assert settings_in(problem) == [Set("overrides", ["zeta==1.0"])]


def test_several_lines_are_loosened_where_one_is_not_enough(conflict, index):
    for name in ("acme", "zeta"):
        index.publish(name, "1.0")
    assert settings_in(conflict("acme==9", "zeta==9", python="3.11")) == [Set("overrides", ["acme==1.0", "zeta==1.0"])]


def test_a_package_that_does_not_exist_is_to_be_excluded(conflict, project):
    assert settings_in(conflict("numpy", "acme", python="3.11")) == [Set("exclude", ["acme"])]
    assert "acme" not in project.lock("numpy", "acme", exclude=["acme"]).packages


def test_a_package_on_which_two_others_disagree_is_to_be_overridden(conflict, project, index):
    index.publish("acme", "1.0", ["zeta<2"])
    index.publish("beta", "1.0", ["zeta>=2"])
    for version in ("1.0", "2.0"):
        index.publish("zeta", version)
    (fix,) = settings_in(conflict("acme", "beta", python="3.11"))
    assert fix.key == "overrides"
    assert project.lock("acme", "beta", overrides=fix.value).packages.keys() >= {"acme", "beta", "zeta"}


def test_a_fix_keeps_the_overrides_that_are_there(conflict, index):
    for name in ("acme", "zeta"):
        index.publish(name, "1.0")
    problem = conflict("acme==9", "zeta==9", overrides=["acme==1.0"], python="3.11")
    assert settings_in(problem) == [Set("overrides", ["acme==1.0", "zeta==1.0"])]


def test_only_the_bounds_that_are_in_the_way_are_listed(conflict, index):
    """With TensorFlow 2.8 the catalog holds NumPy below 1.24 and below 2, and protobuf below 3.21."""
    index.publish("protobuf", "3.20.0")
    message = words(conflict("numpy==1.26.4", "protobuf", tensorflow="2.8").message)
    assert "tfrig holds numpy<1.24" in message and message.count("tfrig holds") == 1


def test_a_bound_that_another_package_shares_is_not_blamed_for_its_lower_limit(conflict, index):
    index.publish("acme", "1.0", ["numpy>=1.20,<2"])
    assert "tfrig holds" not in words(conflict("acme", "numpy==1.19.5", python="3.11").message)


def test_a_later_date_is_offered_for_a_package_that_is_younger(conflict, index):
    index.publish("acme", "1.0", day="2025-02-01")
    problem = conflict("acme", as_of="2024-06-30", python="3.11")
    assert Set("as_of", "2025-12-31") in parts_of(problem.fix)


def test_the_users_words_are_quoted_as_they_are(conflict, project):
    path = project.directory / "tfrig_update.txt"
    path.write_text("acme")
    assert "tfrig_update.txt line 1" in words(conflict(requirements=str(path), python="3.11").message)


def test_a_dependency_on_a_url_is_refused(project, index):
    index.publish("zeta", "1.0")
    line = project.write_wheel("acme", "1.0", needs=(f"zeta @ {index.url}/files/zeta-1.0-py3-none-any.whl",))
    assert project.refusal(line).code == "package-by-address"


def test_a_wheel_whose_url_is_gone_names_no_mirror(project, index):
    problem = project.refusal(f"{index.url}/files/acme-1.0-py3-none-any.whl")
    assert problem.code == "file-gone"
    assert [part for part in parts_of(problem.fix) if not isinstance(part, str)] == [Setting("requirements")]
