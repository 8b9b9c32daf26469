"""A conflict names the user's lines, and offers only fixes that resolve."""

import pytest

from plugins.module_utils.common.text import Set, Setting, Words, parts_of


def words(message):
    return Words().render(message)


@pytest.fixture
def conflict(project):
    def problem_of(*lines, **settings):
        problem = project.refusal(*lines, **settings)
        assert problem.code == "packages-conflict"
        return problem

    return problem_of


def test_a_bound_of_the_catalog_is_given_with_its_reason_and_both_ways_out(conflict, index):
    index.publish("acme", "1.0")
    problem = conflict("acme", "numpy>=2", tensorflow="2.17")
    assert "compiled against NumPy 1" in words(problem.message)
    assert "numpy>=2 (requirements.txt line 2)" in words(problem.message)
    assert "line 1" not in words(problem.message)
    assert "numpy==1.26.4 at requirements.txt line 2" in words(problem.fix)
    assert Set("tensorflow", "2.18") in parts_of(problem.fix)


def test_an_entry_of_the_setting_packages_is_changed_there(conflict):
    problem = conflict(packages=["numpy>=2"], python="3.11")
    assert "numpy==1.26.4 among your packages" in words(problem.fix)


def test_a_release_that_a_line_has_named_is_changed_in_that_line(conflict):
    problem = conflict("tensorflow==2.17.*", "numpy>=2", tensorflow=None)
    assert "tensorflow==2.18.* at requirements.txt line 1" in words(problem.fix)


def test_another_python_is_offered_where_the_user_has_chosen_one(conflict, index):
    index.publish("acme", "1.0", tag="cp310-none-any")
    assert Set("python", "3.10") in parts_of(conflict("acme", python="3.11").fix)


def test_lines_that_exclude_each_other_are_not_blamed_on_tensorflow(conflict, index):
    index.publish("acme", "1.0", ["zeta<2"])
    index.publish("zeta", "1.0")
    index.publish("zeta", "2.0")
    problem = conflict("acme", "zeta==2.0", python="3.11")
    assert "with any TensorFlow" in words(problem.message)
    assert "zeta==1.0 at requirements.txt line 2" in words(problem.fix)
    assert not any(isinstance(part, Set) for part in parts_of(problem.fix))


def test_several_lines_are_loosened_where_one_is_not_enough(conflict, index):
    for name in ("acme", "zeta"):
        index.publish(name, "1.0")
    fix = words(conflict("acme==9", "zeta==9", python="3.11").fix)
    assert "acme==1.0 at requirements.txt line 1" in fix
    assert "zeta==1.0 at requirements.txt line 2" in fix


def test_a_package_that_does_not_exist_is_to_be_removed(conflict):
    assert "acme from requirements.txt line 2" in words(conflict("numpy", "acme", python="3.11").fix)


def test_a_later_date_is_offered_for_a_package_that_is_younger(conflict, index):
    index.publish("acme", "1.0", day="2025-02-01")
    problem = conflict("acme", as_of="2024-06-30", python="3.11")
    assert Set("as_of", "2025-12-31") in parts_of(problem.fix)


def test_the_users_words_are_quoted_as_they_are(conflict, project):
    path = project.directory / "tfrig_update.txt"
    path.write_text("acme")
    assert "tfrig_update.txt line 1" in words(conflict(requirements=str(path), python="3.11").fix)


def test_a_dependency_on_a_url_is_refused(project, index):
    index.publish("zeta", "1.0")
    line = project.write_wheel("acme", "1.0", needs=(f"zeta @ {index.url}/files/zeta-1.0-py3-none-any.whl",))
    assert project.refusal(line).code == "package-by-address"


def test_a_wheel_whose_url_is_gone_names_no_mirror(project, index):
    problem = project.refusal(f"{index.url}/files/acme-1.0-py3-none-any.whl")
    assert problem.code == "file-gone"
    assert [part for part in parts_of(problem.fix) if not isinstance(part, str)] == [Setting("requirements")]
