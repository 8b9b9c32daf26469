from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config import yaml_edit
from plugins.plugin_utils.config.project_file import ProjectFile
from plugins.plugin_utils.config.settings import parse_settings

TEXT = "# Thèse\nname: thesis\ntensorflow: 2.10\npython:\nas_of: 2022-12-31\nrequirements: deps/r.txt\n"


def settings(directory, content, local=False, **variables):
    (directory / "tfrig.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    given = {f"tfrig_{key}": value for key, value in {"project": str(directory), **variables}.items()}
    return parse_settings(given, "/inventory", local)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_values_stay_text_and_paths_start_at_the_project(encoding, newline, tmp_path):
    found = settings(tmp_path, TEXT.replace("\n", newline).encode(encoding))
    own = {"tensorflow": "2.10", "as_of": "2022-12-31", "requirements": str(tmp_path / "deps/r.txt")}
    assert (found.envs, found.lock_dir, found.venvs) == ({"thesis": own}, tmp_path / "locks", {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_keeps_the_byte_order_mark_and_the_line_ends(encoding, newline, tmp_path):
    (tmp_path / "tfrig.yml").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    project = ProjectFile.read(tmp_path)
    edited = replace(project, text=yaml_edit.put(project.text, ["mpi"], "mpich"))
    assert edited.content == f"{TEXT}mpi: mpich\n".replace("\n", newline).encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "named"),
    [("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("utf-16-be", "UTF-16"), ("utf-32", "UTF-32")],
)
def test_another_encoding_is_refused_by_its_name(encoding, named, tmp_path):
    with pytest.raises(TfrigError, match=named) as error:
        settings(tmp_path, TEXT.encode(encoding))
    assert error.value.problem.code == "bad-value"


def test_other_variables_win(tmp_path):
    text = "python: '3.9'\nenvs:\n  a: {tensorflow: '2.9', packages: [x]}\n  b:\n"
    found = settings(tmp_path, text, True, tensorflow="2.8", envs={"b": {"python": "3.8"}}, lock_dir="/locks")
    assert found.envs == {
        "a": {"python": "3.9", "tensorflow": "2.8", "packages": ["x"], "directory": str(tmp_path)},
        "b": {"python": "3.8", "tensorflow": "2.8"},
    }
    assert str(found.lock_dir) == "/locks" and found.venvs == {"a": f"{tmp_path}/.venv", "b": f"{tmp_path}/.venv-b"}


@pytest.mark.parametrize(
    ("content", "code", "named"),
    [
        ("tensorflwo: 2", "unknown-variable", "Did you mean tensorflow"),
        ("tfrig_python: '3.9'", "unknown-variable", "Did you mean python"),
        ("envs: {a: {wiht: [mpi]}}", "unknown-variable", "Did you mean with"),
        ("packages: [a]\nname: x\npackages: [b]", "bad-value", "packages again, on line 3"),
        ("name: x\nenvs: {a: {}}", "bad-value", "both name and envs"),
        ("name: my thesis", "bad-value", "40 letters"),
        ("name: x\ntensorflow: >=2.15", "bad-value", "line 2 is not YAML.*in quotes"),
        ("packages:\n\t- a", "bad-value", "line 2 is not YAML.*spaces"),
        ("- pandas", "bad-value", "not a mapping"),
        ("a: &a [x]\nb: *a", "bad-value", "aliases"),
        pytest.param("[" * 99 + "]" * 99, "bad-value", "levels", id="deep"),
        pytest.param("#" * 300_000, "bad-value", "larger than 200 kB", id="large"),
        ("# Thèse".encode("latin-1"), "bad-value", "not UTF-8"),
    ],
)
def test_mistakes_are_named(content, code, named, tmp_path):
    with pytest.raises(TfrigError, match=named) as error:
        settings(tmp_path, content)
    assert error.value.problem.code == code


@pytest.mark.parametrize("typed", [".", "tfrig.yml"])
def test_a_relative_project_is_looked_for_beside_the_inventory_and_then_here(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (inventory := tmp_path / "inventory").mkdir()
    for directory in (tmp_path, inventory):
        (directory / "tfrig.yml").touch()
        assert parse_settings({"tfrig_project": typed}, str(inventory), False).lock_dir == directory / "locks"
