import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest

from plugins.module_utils.generation.checkouts import claim, name_in
from plugins.module_utils.store.root import Root


@pytest.fixture
def root(tmp_path):
    return Root(str(tmp_path / "root"))


def checkout(root, directory):
    """As an install leaves it."""
    name = claim(root, "thesis", f"{directory}/.venv")
    (directory / ".venv").mkdir(parents=True, exist_ok=True)
    (directory / ".venv/pyvenv.cfg").write_text(f"tfrig = {root.link(name)}\n")
    (directory / "tfrig.yml").touch()
    return name


def test_checkouts_that_start_at_once_get_a_name_each_and_keep_it(root, tmp_path):
    venvs = [f"{tmp_path}/{number}/.venv" for number in range(6)]
    with ProcessPoolExecutor(6) as pool:
        names = list(pool.map(partial(claim, root, "thesis"), venvs))
    assert len(set(names)) == 6 and "thesis" in names
    assert [name_in(root, "thesis", venv) for venv in venvs] == names


@pytest.mark.parametrize("is_first", [True, False])
def test_a_move_keeps_the_environment_and_a_copy_gets_its_own(is_first, root, tmp_path):
    if not is_first:
        checkout(root, tmp_path / "first")
    name = checkout(root, tmp_path / "a")
    moved = (tmp_path / "a").rename(tmp_path / "moved")
    assert name_in(root, "thesis", f"{tmp_path}/other/.venv") != name
    assert checkout(root, moved) == checkout(root, moved) == name
    assert checkout(root, shutil.copytree(moved, tmp_path / "copy")) != name


def test_an_environment_of_a_playbook_is_not_taken(root, tmp_path):
    (root.generations("thesis") / "1").mkdir(parents=True)
    assert checkout(root, tmp_path / "a").startswith("thesis-")
