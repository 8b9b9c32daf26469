import ctypes
import errno
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.module_utils.generation.environment import Environment
from plugins.module_utils.net.cache import Cache
from plugins.module_utils.store import manifest
from plugins.module_utils.store.entries import content_id, entries_of, generation_id
from plugins.module_utils.store.root import Root
from plugins.module_utils.store.store import Store
from plugins.plugin_utils.workflow.programs import generation_programs, sources_of_programs
from tests.support.locks import sample_lock


def test_drift_names_missing_changed_and_added_files(tmp_path):
    for name in ("gone", "edited", "same"):
        (tmp_path / name).write_text("abc")
    (tmp_path / "link").symlink_to("same")
    assert manifest.drift(tmp_path), "an unsealed directory is incomplete"
    manifest.seal(tmp_path)
    assert manifest.drift(tmp_path) == []
    (tmp_path / "gone").rename(tmp_path / "new")
    (tmp_path / "edited").chmod(0o644)
    (tmp_path / "edited").write_text("xyz")
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("edited")
    found = [line.replace(f"{tmp_path}/", "") for line in manifest.drift(tmp_path)]
    assert found == ["missing gone", "added new", "changed edited", "changed link"]


def test_one_changed_file_renames_one_entry():
    old = sample_lock()
    new = replace(old, files=tuple(replace(x, sha256="0" * 64) if x.name == "six" else x for x in old.files))
    assert [entry.main.name for entry in entries_of(new) if entry not in entries_of(old)] == ["six"]
    assert content_id(new) != content_id(old) == content_id(replace(old, request={"tensorflow": "2.22"}))


def test_too_little_disk_is_refused_with_the_figures(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    root = Root(str(tmp_path / "root"))
    with pytest.raises(TfrigError, match=r"2\.\d GB .* 1\.0 GB") as error:
        Store(root).check_room(entries_of(sample_lock()), Cache(root.cache), Setting("cache_dir"))
    assert error.value.problem.code == "disk-too-small"
    assert Setting("root") in parts_of(error.value.problem.fix)
    assert not root.path.exists()


@pytest.mark.parametrize("name", ["a:b", "a$(id)", "it's", "x" * 200])
def test_a_root_that_would_break_paths_is_refused(name, tmp_path):
    with pytest.raises(TfrigError) as error:
        Root(str(tmp_path / name)).check()
    assert error.value.problem.code == "root-unfit"
    assert Setting("root") in parts_of(error.value.problem.fix)


@pytest.mark.parametrize(("mount", "reason"), [("9p rw", "Windows drive"), ("ext4 rw,noexec", "noexec")])
def test_a_root_on_the_wrong_file_system_is_refused(mount, reason, tmp_path):
    (tmp_path / "mounts").write_text(f"/dev/sda / ext4 rw 0 0\nC:\\134 {tmp_path}/my\\040c {mount} 0 0\n")
    Root(str(tmp_path / "elsewhere")).check(tmp_path / "mounts")
    with pytest.raises(TfrigError, match=reason) as error:
        Root(str(tmp_path / "my c/tfrig")).check(tmp_path / "mounts")
    assert error.value.problem.code == "root-unfit"


@pytest.mark.parametrize(("kind", "shared"), [("nfs4", True), ("lustre", True), ("ext4", False)])
def test_a_shared_root_is_known_by_its_file_system(kind, shared, tmp_path):
    (tmp_path / "mounts").write_text(f"/dev/sda / ext4 rw 0 0\nserver:/stacks {tmp_path} {kind} rw 0 0\n")
    assert Root(str(tmp_path / "tfrig")).is_shared(tmp_path / "mounts") == shared


def test_a_newer_store_asks_for_an_upgrade(tmp_path):
    Root(str(tmp_path)).create()
    Root(str(tmp_path)).check()
    Path(tmp_path, "store/format.json").write_text('{"format": 2}')
    with pytest.raises(TfrigError) as error:
        Root(str(tmp_path)).check()
    assert error.value.problem.code == "format-newer"


def test_a_directory_of_the_users_is_never_taken_for_an_environment(tmp_path):
    (tmp_path / "envs/default").mkdir(parents=True)
    with pytest.raises(TfrigError) as error:
        Environment(Root(str(tmp_path)), "default").live()
    assert error.value.problem.code == "name-taken"


def test_an_unverified_generation_cannot_go_live(tmp_path):
    environment = Environment(Root(str(tmp_path)), "default")
    generation = environment.generation(1)
    generation.directory.mkdir(parents=True)
    generation.finish(sample_lock(), "id", manifest.Manifest(), [], 0)
    with pytest.raises(TfrigError) as error:
        environment.switch(generation)
    assert error.value.problem.code == "not-verified"
    generation.update_record(verified={"checks": []})
    assert environment.switch(generation) and environment.live().number == 1


@pytest.mark.parametrize(("number", "code"), [(errno.EIO, "disk-failed"), (errno.ENOSPC, "disk-full")])
def test_a_generation_that_has_not_reached_the_disk_does_not_go_live(number, code, tmp_path, monkeypatch):
    environment = Environment(Root(str(tmp_path)), "default")
    generation = environment.generation(1)
    generation.directory.mkdir(parents=True)
    generation.finish(sample_lock(), "id", manifest.Manifest(), [], 0)
    generation.update_record(verified={"checks": []})

    def syncfs(_descriptor):
        ctypes.set_errno(number)
        return -1

    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: SimpleNamespace(syncfs=syncfs))
    with pytest.raises(TfrigError) as error:
        environment.switch(generation)
    assert error.value.problem.code == code and environment.live() is None


def test_the_launchers_files_are_in_a_generations_id():
    programs = generation_programs()
    assert all(path.is_file() for path in sources_of_programs())
    changed = [generation_id(sample_lock(), programs | {name: "other"}) for name in ("start.py", "assembly")]
    assert len({generation_id(sample_lock(), programs), *changed}) == 3
