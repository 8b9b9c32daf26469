import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.inference.discovery import dependency_file, files_passed_over

PYPROJECT = '[project]\nname = "x"\ndependencies = ["Pandas >= 2"]'


def taken_in(directory, readme=""):
    found = dependency_file(directory, readme)
    return found and str(found[0].relative_to(directory))


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        ({}, None),
        ({"pyproject.toml": "[tool.black]", "setup.cfg": "[flake8]"}, None),
        ({"pyproject.toml": "[tool.black]", "requirements.txt": "a", "requirements-dev.txt": "b"}, "requirements.txt"),
        ({"requirements-gpu.txt": "a"}, "requirements-gpu.txt"),
        ({"Requirements.txt": "a"}, "Requirements.txt"),
        ({"requirements/base.txt": "a", "requirements/dev.txt": "b", "setup.py": ""}, "requirements/base.txt"),
        ({"pip-requirements.txt": "a"}, "pip-requirements.txt"),
        ({"conda_env.yml": "dependencies: [a]"}, "conda_env.yml"),
        ({"pyproject.toml": PYPROJECT.replace("\n", "\r")}, "pyproject.toml"),
        ({"setup.py": "", "requirements-dev.txt": "b", "pyproject.toml": "[tool.black]"}, "setup.py"),
        ({"setup.py": "", "pyproject.toml": '[project]\ndynamic = ["dependencies"]'}, "setup.py"),
        ({"setup.py": "", "pyproject.toml": '[dependency-groups]\ndev = ["a"]'}, "setup.py"),
        ({"pyproject.toml": PYPROJECT, "uv.lock": ""}, "uv.lock"),
        ({"pyproject.toml": PYPROJECT, "requirements.txt": "pandas>=2"}, "requirements.txt"),
        (
            {"pyproject.toml": PYPROJECT.replace(">= 2", "<3,>=2"), "requirements.txt": "pandas>=2,<3"},
            "requirements.txt",
        ),
        (
            {"requirements.txt": "a", "environment.yml": "dependencies: [b, pip: [-r requirements.txt]]"},
            "environment.yml",
        ),
    ],
)
def test_the_file_that_says_most_is_taken(files, taken, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert taken_in(tmp_path) == taken


@pytest.mark.parametrize(
    ("text", "readme", "taken"),
    [
        ("pandas<2", "", "requirements.txt"),
        ("pandas<2", "See pyproject.toml, or requirements.txt.", "pyproject.toml"),
        ("pandas<2", "Beside pyproject.toml: pip install -r requirements.txt", "requirements.txt"),
        ("--no-such-option", "pip install -r requirements.txt", "pyproject.toml"),
        ("--extra-index-url https://example.org/simple\nacme", "See pyproject.toml.", "requirements.txt"),
    ],
)
def test_of_files_that_disagree(text, readme, taken, tmp_path):
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "requirements.txt").write_text(text)
    assert taken_in(tmp_path, readme) == taken


def test_files_that_name_different_indexes_are_refused(tmp_path):
    (tmp_path / "pyproject.toml").write_text(f'{PYPROJECT}\n[tool.uv]\nextra-index-url = ["https://example.org/a"]')
    (tmp_path / "requirements.txt").write_text("--extra-index-url https://example.org/b")
    with pytest.raises(TfrigError, match=r"requirements\.txt, pyproject\.toml.* -r "):
        dependency_file(tmp_path)


def test_of_two_files_with_the_same_packages_the_one_that_names_their_index_is_taken(tmp_path):
    (tmp_path / "requirements.txt").write_text("acme-core")
    table = '[project]\ndependencies = ["acme-core"]\n[tool.uv]\nextra-index-url = ["https://example.org/simple"]'
    (tmp_path / "pyproject.toml").write_text(table)
    assert taken_in(tmp_path) == "pyproject.toml"


def test_a_file_that_is_neither_taken_nor_included_is_named(tmp_path):
    files = {"requirements.txt": "-r requirements-base.txt", "requirements-base.txt": "", "dev-requirements.txt": ""}
    for name, text in {**files, "setup.py": "", "notes.txt": ""}.items():
        (tmp_path / name).write_text(text)
    assert files_passed_over(tmp_path, tmp_path / taken_in(tmp_path)) == ["dev-requirements.txt", "setup.py"]
