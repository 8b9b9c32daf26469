import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.settings import parse_settings

TEXT = "# Thèse\nname: thesis\ntensorflow: 2.10\npython:\nas_of: 2022-12-31\nrequirements: deps/r.txt\n"


def settings(directory, content, local=False, **variables):
    (directory / "tfrig.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    given = {f"tfrig_{key}": value for key, value in {"project": str(directory), **variables}.items()}
    return parse_settings(given, "/inventory", local)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_values_stay_text_and_paths_start_at_the_project(encoding, newline, tmp_path):
    found = settings(tmp_path, TEXT.replace("\n", newline).encode(encoding))
    own = {"tensorflow": "2.10", "as_of": "2022-12-31", "requirements": str(tmp_path / "deps/r.txt")}
    assert (found.envs, found.lock_dir, found.venvs) == ({"thesis": own}, tmp_path / "locks", {})


def test_other_variables_win(tmp_path):
    text = "python: '3.9'\nenvs:\n  a: {tensorflow: '2.9', packages: [x]}\n  b:\n"
    found = settings(tmp_path, text, True, tensorflow="2.8", envs={"b": {"python": "3.8"}}, lock_dir="/locks")
    assert found.envs == {
        "a": {"python": "3.9", "tensorflow": "2.8", "packages": ["x"], "directory": str(tmp_path)},
        "b": {"python": "3.8", "tensorflow": "2.8"},
    }
    assert str(found.lock_dir) == "/locks" and found.venvs == {"a": f"{tmp_path}/.venv", "b": f"{tmp_path}/.venv-b"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("tensorflwo: 2", "Did you mean tensorflow"),
        ("tfrig_python: '3.9'", "Did you mean python"),
        ("envs: {a: {wiht: [mpi]}}", "Did you mean with"),
        ("packages: [a]\nname: x\npackages: [b]", "packages again, on line 3"),
        ("name: x\nenvs: {a: {}}", "both name and envs"),
        ("name: my thesis", "40 letters"),
        ("name: x\ntensorflow: >=2.15", "line 2 is not YAML.*in quotes"),
        ("packages:\n\t- a", "line 2 is not YAML.*spaces"),
        ("- pandas", "not a mapping"),
        ("a: &a [x]\nb: *a", "aliases"),
        pytest.param("[" * 99 + "]" * 99, "levels", id="deep"),
        pytest.param("#" * 300_000, "larger than 200 kB", id="large"),
        ("# Thèse".encode("latin-1"), "not UTF-8"),
    ],
)
def test_mistakes_are_named(content, said, tmp_path):
    with pytest.raises(TfrigError, match=said):
        settings(tmp_path, content)


@pytest.mark.parametrize("typed", [".", "tfrig.yml"])
def test_a_relative_project_is_looked_for_beside_the_inventory_and_then_here(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (inventory := tmp_path / "inventory").mkdir()
    for directory in (tmp_path, inventory):
        (directory / "tfrig.yml").touch()
        assert parse_settings({"tfrig_project": typed}, str(inventory), False).lock_dir == directory / "locks"
