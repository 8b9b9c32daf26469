"""Files as they are found in repositories: listings, freezes of other systems, groups and extras."""

import json

import pytest
from packaging.specifiers import SpecifierSet

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.project.poetry_ranges import pip_bounds

LISTINGS = {
    "conda list --export": """\
# This file may be used to create an environment using:
# platform: linux-64
ffmpeg=4.2.2=h20bf706_0
pandas=1.0.3=py37h0573a6f_0
python=3.7.7=hcff3b4d_5
tensorflow-gpu=2.1.0=h0d30ee6_0
tqdm=4.46.0=pypi_0
""",
    "conda list": """\
# packages in environment at /home/me/env:
#
# Name                    Version                   Build  Channel
ffmpeg                    4.2.2                h20bf706_0
pandas                    1.0.3            py37h0573a6f_0
python                    3.7.7                hcff3b4d_5    conda-forge
tensorflow-gpu            2.1.0                h0d30ee6_0
tqdm                      4.46.0                   pypi_0    pypi
""",
    "conda list --explicit": """\
# platform: linux-64
@EXPLICIT
https://channel.example/linux-64/ffmpeg-4.2.2-h20bf706_0.conda#0123abcd
https://channel.example/linux-64/pandas-1.0.3-py37h0573a6f_0.conda
https://channel.example/linux-64/python-3.7.7-hcff3b4d_5.tar.bz2
https://channel.example/linux-64/tensorflow-gpu-2.1.0-h0d30ee6_0.tar.bz2
""",
}
PIP_LISTS = {
    "a table": "Package    Version\n---------- -------\ntensorflow 2.1.0\ntqdm       4.46.0\n",
    "with a project and a notice": (
        "Package    Version Editable project location\n---------- ------- ---\nmine       0.1     /home/me/my work\n"
        "tensorflow 2.1.0\ntqdm       4.46.0\n\n[notice] A new release of pip is available: 23.0 -> 24.0\n"
    ),
    "before pip 10": "mine (0.1, /home/me/work)\ntensorflow (2.1.0)\ntqdm (4.46.0)\n",
}
PROJECT = '[project]\nname = "paper"\ndependencies = {}\n'


@pytest.fixture
def read(tmp_path, catalog):
    def request(content, name="requirements.txt", **settings):
        (tmp_path / name).write_text(content)
        return parse_request({"requirements": str(tmp_path / name), "directory": str(tmp_path), **settings}, catalog)

    return request


def notes_of(request):
    return " ".join(str(note.message) for note in request.notes)


def sections_of(request):
    return request.to_data()["sections"]


@pytest.mark.parametrize("command", LISTINGS)
def test_what_conda_lists_is_read(command, read):
    request = read(LISTINGS[command])
    assert (request.tensorflow, request.pythons) == ("==2.1.0.*", "==3.7.7.*")
    assert request.conda == ("ffmpeg==4.2.2.*", "pandas==1.0.3.*")
    assert request.packages == (() if "explicit" in command else ("tqdm==4.46.0",))


@pytest.mark.parametrize("form", PIP_LISTS)
def test_what_pip_lists_is_read_and_no_stranger_stands_in_for_a_project_in_it(form, read):
    request = read(PIP_LISTS[form])
    assert (request.tensorflow, request.packages) == ("==2.1.0", ("tqdm==4.46.0",))


def test_a_line_that_belongs_in_no_listing_is_named_with_the_format(read):
    with pytest.raises(TfrigError, match=r"`pip list` prints, but line 5"):
        read(PIP_LISTS["a table"] + "and some words\n")


@pytest.mark.parametrize(
    ("lines", "tensorflow"),
    [
        ("tensorflow-intel==2.13.0", "==2.13.0"),
        ("tensorflow==2.13.0\ntensorflow-intel==2.13.0\npywin32==306", "==2.13.0"),
        ("tensorflow-macos==2.9.2\ntensorflow-metal==0.5.0", "==2.9.2"),
        ('tensorflow-macos==2.9.2; sys_platform == "darwin"\ntensorflow==2.10.1', "==2.10.1"),
        ("tensorflow-directml==1.15.8", "==1.15.*"),
        ("tensorflow-macos", "latest"),
        ("tf-nightly-2.0-preview==2.0.0.dev20190301\ntb-nightly==1.14.0a20190301", "==2.0.*"),
        ("tf-nightly-gpu-2.0-preview", "==2.0.*"),
        ("tf-nightly==2.5.0.dev20201110\ntf-estimator-nightly==2.4.0.dev2020102301", "==2.5.*"),
    ],
)
def test_another_systems_tensorflow_says_which_and_is_left_out(lines, tensorflow, read):
    request = read(lines)
    assert request.tensorflow == tensorflow
    assert all(";" in line for line in request.packages)


def test_another_systems_packages_are_named(read):
    request = read("pywin32==306\npyobjc-core==9.0\npython-apt==2.0.0\nsix")
    assert request.packages == ("six",)
    assert all(name in notes_of(request) for name in ("pywin32", "pyobjc-core", "python-apt"))


class TestTensorFlowInASection:
    EXTRAS = PROJECT.format('["six"]') + "[project.optional-dependencies]\n"
    EITHER = EXTRAS + 'tf1 = ["tensorflow-gpu>=1.14,<2"]\ntf2 = ["tensorflow>=2.2,<2.11", "tqdm"]\n'

    def test_the_bound_of_an_extra_holds_and_the_rest_of_it_waits_to_be_chosen(self, read):
        request = read(self.EITHER, "pyproject.toml")
        assert (request.tensorflow, request.packages) == (">=2.2,<2.11", ("six",))
        assert read(self.EITHER, "pyproject.toml", extras=["tf2"]).packages == ("six", "tqdm")

    def test_a_chosen_extra_wins_over_the_others(self, read):
        assert read(self.EITHER, "pyproject.toml", extras=["TF1"]).tensorflow == ">=1.14,<2"

    def test_the_setting_wins_over_an_extra_that_is_not_chosen(self, read):
        assert read(self.EITHER, "pyproject.toml", tensorflow="2.15").tensorflow == "2.15"

    def test_an_extra_for_amd_chooses_nothing_by_itself(self, read):
        request = read(self.EXTRAS + 'amd = ["tensorflow-rocm<2.14"]', "pyproject.toml")
        assert (request.tensorflow, request.accelerator) == ("<2.14", "auto")

    def test_a_group_narrows_the_main_line_and_one_that_contradicts_it_cannot_be_chosen(self, read):
        groups = '[dependency-groups]\ndev = ["tensorflow<2.13"]\nold = ["tensorflow<2"]'
        request = read(PROJECT.format('["tensorflow>=2.10"]') + groups, "pyproject.toml")
        assert request.tensorflow == ">=2.10,<2.13"
        with pytest.raises(TfrigError, match="the group old"):
            request.including(["group:old"])


def test_a_group_includes_others_and_the_projects_own_name_stands_for_its_extras(read):
    tables = """
[project.optional-dependencies]
plots = ["matplotlib"]
all = ["Paper[plots]", "flask"]
[dependency-groups]
Unit_Tests = ["pytest", {include-group = "dev"}]
dev = [{include-group = "unit-tests"}, "paper[all]", "paper"]
"""
    sections = sections_of(read(PROJECT.format("[]") + tables, "pyproject.toml", groups={"dev": ["ruff"]}))
    assert sections == {
        "extra:all": ["flask", "matplotlib"],
        "extra:plots": ["matplotlib"],
        "group:dev": ["flask", "matplotlib", "pytest", "ruff"],
        "group:unit-tests": ["flask", "matplotlib", "pytest"],
    }


def test_poetrys_groups_extras_and_unions_are_read(read):
    content = """
[tool.poetry.dependencies]
python = ">=3.9,<3.9.7 || >3.9.7,<4.0"
acme = "^1.0 || ^3.0"
plots = {version = "^1", optional = true}
[tool.poetry.extras]
drawing = ["Plots"]
[tool.poetry.dev-dependencies]
pytest = "*"
[tool.poetry.group.docs.dependencies]
sphinx = {version = "*", source = "corp"}
[[tool.poetry.source]]
name = "corp"
url = "https://index.example/simple"
priority = "explicit"
"""
    request = read(content, "pyproject.toml")
    assert "!=3.9.7" in request.pythons and "!=2.*" in request.packages[0]
    assert sections_of(request) == {"extra:drawing": ["plots<2,>=1"], "group:dev": ["pytest"], "group:docs": ["sphinx"]}
    assert [pin.name for pin in request.index_pins] == ["sphinx"]


def test_poetrys_lock_has_its_groups_and_extras_and_a_union_of_pythons(read):
    packages = [("acme", '["main"]', "false"), ("plots", '["main"]', "true"), ("pytest", '["dev"]', "false")]
    tables = [f'[[package]]\nname = "{n}"\nversion = "1"\ngroups = {g}\noptional = {o}\n' for n, g, o in packages]
    rest = '[extras]\ndrawing = ["plots (>=1)"]\n[metadata]\npython-versions = ">=3.9,<3.9.7 || >3.9.7,<4.0"'
    request = read("".join(tables) + rest, "poetry.lock")
    assert request.packages == ("acme==1",) and "!=3.9.7" in request.pythons
    assert sections_of(request) == {"extra:drawing": ["plots==1"], "group:dev": ["pytest==1"]}


@pytest.mark.parametrize(
    ("constraint", "allowed", "excluded"),
    [
        (">=3.9,<3.9.7 || >3.9.7,<4.0", ["3.9.6", "3.9.8", "3.12"], ["3.8", "3.9.7", "4.0"]),
        ("~2.7 || ^3.6", ["3.6", "3.12"], ["3.5", "4.0"]),
        ("~3.8 || ~3.11", ["3.8.5", "3.11.2"], ["3.9", "3.10.4", "3.12"]),
        ("^1.2 || ^3.1", ["1.2", "3.1"], ["1.1", "2.5", "3.0.1", "4"]),
        ("1.0 || 2.0", ["2.0"], ["1.5", "2.1"]),
    ],
)
def test_a_union_never_allows_a_version_in_its_gaps(constraint, allowed, excluded):
    assert list(SpecifierSet(pip_bounds(constraint)).filter([*allowed, *excluded])) == allowed


def test_pipenvs_categories_are_groups(read):
    content = {"_meta": {}, "default": {}, "develop": {"pytest": {"version": "==8"}}, "docs": {"sphinx": {}}}
    assert sections_of(read(json.dumps(content), "Pipfile.lock")) == {
        "group:dev": ["pytest==8"],
        "group:docs": ["sphinx"],
    }


def test_a_group_of_the_setting_may_name_a_file(read, tmp_path):
    (tmp_path / "requirements-dev.txt").write_text("-r requirements.txt\npytest")
    assert sections_of(read("six", groups={"dev": ["-r requirements-dev.txt"]})) == {"group:dev": ["pytest", "six"]}


def test_an_extra_that_the_project_lacks_is_refused_with_the_nearest(read):
    with pytest.raises(TfrigError, match="Did you mean serve") as error:
        read(PROJECT.format("[]") + "[project.optional-dependencies]\nserve = []", "pyproject.toml", extras=["srve"])
    assert error.value.problem.code == "no-such-section"


def test_a_setup_py_stands_for_its_project_with_the_chosen_extras(read):
    (line,) = read("raise SystemExit('This must not run yet.')", "setup.py", extras=["serve"]).own
    assert (str(line), line.editable) == (". [serve]", True)
