"""Drift, rollback, gc, venvs and uninstall, on small environments."""

import json
import os
import shutil
import subprocess

import pytest

from plugins.module_utils.common.data import loads
from plugins.module_utils.common.text import Set, parts_of
from plugins.module_utils.store.manifest import SEALED_AT
from plugins.plugin_utils.workflow.rollback import RolledBack
from tests.support.small_stack import TRAIN, wheel


def numbers(box):
    return sorted(int(path.name) for path in box.link.resolve().parent.glob("[0-9]*"))


def generations_of(box, *versions):
    """Install these versions in turn, and return the number of each one's generation."""
    return [box.install(version)["report"]["envs"]["default"]["generation"] for version in versions]


def site_packages(box):
    return next(box.link.resolve().glob("lib/python*/site-packages"))


def edit_unnoticed(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-1] + b" ")  # It still trains, so only its hash can tell.
    path.chmod(0o444)
    os.utime(path, (SEALED_AT, SEALED_AT))


def test_a_change_of_the_same_size_and_time_is_found_by_hash_and_repaired(box):
    box.install(1)
    edit_unnoticed(site_packages(box) / "learner/part3.py")
    assert box.run("verify")["problems"] == []
    problem = box.refuses("verify", check_hashes=True)
    assert problem["code"] == "files-damaged" and "changed " in problem["message"] and "part3.py" in problem["message"]
    asked = len(box.mirror.requests)
    box.must("install", check_hashes=True, **box.settings(1))
    assert box.run("verify", check_hashes=True)["problems"] == []
    fetched = [path for path, _ in box.mirror.requests[asked:] if "/files/" in path]
    assert fetched == ["/files/learner-1-py3-none-any.whl"]


@pytest.mark.long
def test_the_interpreter_is_repaired_in_place(box):
    box.install(1)
    python = (box.link / "libexec/python").resolve()
    inode = python.stat().st_ino
    (python.parents[1] / "added").touch()
    python.chmod(0o755)
    assert "added " in box.refuses("verify")["message"]
    box.install(1)
    assert box.run("verify")["problems"] == [] and python.stat().st_ino == inode


def test_a_rollback_skips_what_was_repaired_and_goes_further_each_time(box):
    def settings(number):
        return box.settings(number, environment="repaired")

    link = box.link.with_name("repaired")
    box.must("install", **settings(5))
    edit_unnoticed(next(link.glob("lib/python*/site-packages/learner/part3.py")))
    box.must("install", check_hashes=True, **settings(5))
    assert box.refuses("rollback", **settings(5))["code"] == "no-generation"
    box.must("install", **settings(6))
    box.must("install", **settings(7))
    result = box.must("rollback", **settings(7))
    (env,) = loads(result["host"]).envs
    assert isinstance(env, RolledBack) and (env.previous.packages["learner"], box.trains(link)) == ("7", 6)
    (warning,) = env.locked.warnings
    assert warning.code == "rollback-not-lasting" and Set("packages", ["learner==6"]) in parts_of(warning.fix)
    assert "learner 7 -> 6" in result["summary"] and len(result["report"]["envs"]["repaired"]["generations"]) == 4
    box.must("rollback", **settings(7))
    assert box.trains(link) == 5
    problem = box.refuses("rollback", generation=99, **settings(7))
    assert problem["code"] == "no-generation" and "1, 3, 4" in problem["fix"]
    box.must("uninstall", only=["repaired"])


@pytest.mark.long
def test_a_host_goes_back_by_itself_only_to_what_it_has_verified_as_it_is_now(box):
    first, second, third = generations_of(box, 30, 31, 32)
    box.must("rollback", generation=first)
    assert box.must("rollback", generation=third)["calls"] == ["QuickRollback"] and box.trains() == 32
    path = box.link.resolve().with_name(str(second)) / ".tfrig/generation.json"
    record = json.loads(path.read_text())
    record["verified"]["probed"] = "another driver"
    path.write_text(json.dumps(record))
    assert box.must("rollback")["calls"] == ["QuickRollback", "Rollback"] and box.trains() == 31
    assert box.refuses("rollback", hardware={"glibc": "2.12"})["code"] == "glibc-too-old" and box.trains() == 31
    assert box.must("rollback")["calls"] == ["QuickRollback"] and box.trains() == 30


def test_a_restored_lock_makes_it_last(box):
    earlier, _ = generations_of(box, 40, 41)
    settings = {**box.settings(40), "lock_dir": box.settings(41)["lock_dir"]}
    assert box.refuses("install", **settings)["code"] == "lock-stale"
    result = box.must("rollback", generation=earlier, restore_lock=True, **settings)
    assert result["report"]["envs"]["default"]["warnings"] == []
    assert box.must("install", **settings)["calls"] == ["Probe"] and box.trains() == 40


@pytest.mark.long
def test_a_damaged_generation_comes_back_from_the_store_or_is_refused(box):
    lost, damaged, live = generations_of(box, 50, 51, 52)
    next(box.link.resolve().with_name(str(damaged)).glob("lib/*/site-packages/learner/part1.py")).unlink()
    copy = box.must("rollback", generation=damaged)["report"]["envs"]["default"]["generation"]
    assert copy > live and box.trains() == 51
    shutil.rmtree(next(box.root.glob("store/*-learner-50")))
    assert box.refuses("rollback", generation=lost)["code"] == "files-damaged" and box.trains() == 51


@pytest.mark.parametrize("trace", ["its lock", "its command"])
def test_gc_spares_a_running_job_and_then_frees_what_it_says(trace, box):
    box.install(10)
    generation = box.link.resolve()
    if trace == "its lock":  # As a job in a container: it has the generation under another path.
        (box.directory / "elsewhere").symlink_to(generation)
        command = [box.directory / "elsewhere/libexec/python", "-c"]
    else:  # As a daemon, which closes all of its files.
        command = [box.link / "bin/python", "-c"]
    closing = "" if trace == "its lock" else "os.closerange(3, 99); "
    late = f"import os, sys; {closing}print(flush=True); sys.stdin.read(); {TRAIN}"
    with subprocess.Popen([*command, late], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={}) as job:
        job.stdout.readline()
        box.install(11)
        (spared,) = box.must("gc", keep=0)["report"]["cleaned"]["spared"]
        assert f"generation {generation.name} of default" in spared and generation.exists()
        assert job.communicate()[0] == "trained 10\n"
    used = int(subprocess.check_output(["du", "-sB1", box.root]).split()[0])
    freed = box.must("gc", keep=0)["report"]["cleaned"]["freed"]
    assert freed == pytest.approx(used - int(subprocess.check_output(["du", "-sB1", box.root]).split()[0]), abs=20_000)
    assert len(numbers(box)) == 1 and freed > 800_000 and not list(box.root.glob("store/*-learner-10"))


def test_gc_keeps_the_way_back(box):
    for number in (20, 21, 22):
        box.install(number)
    box.must("rollback")
    box.must("gc", keep=1)
    box.must("rollback")
    assert box.trains() == 20 and len(numbers(box)) == 2


def test_pip_points_elsewhere_and_a_forced_one_spares_the_store(box, tmp_path):
    box.install(25)
    (tmp_path / "learner-99-py3-none-any.whl").write_bytes(wheel("learner", 99, {"learner/part1.py": "RATE = 9"}))
    arguments = ["install", "--no-index", f"--find-links={tmp_path}", "learner==99"]
    for command in (["pip"], ["python", "-m", "pip"]):
        result = subprocess.run(
            [box.link / "bin" / command[0], *command[1:], *arguments], capture_output=True, text=True, check=False
        )
        assert result.returncode == 1 and "tfrig add" in result.stderr and "tfrig-venv" in result.stderr
    assert "learner==25" in subprocess.check_output([box.link / "bin/pip", "freeze"], text=True)
    subprocess.run(["uv", "pip", *arguments, "--no-config", f"--python={box.link}/bin/python"], check=True)
    damage = box.refuses("verify", check_hashes=True)["message"]
    assert "/generations/" in damage and "/store/" not in damage
    assert "Install" not in box.install(25)["changes"] and box.trains() == 25


def test_uninstall_leaves_what_is_not_ours(new_box, tmp_path):
    """As if ROOT were /opt, where others have directories of the same names."""
    theirs = ["app/run", "store/products.db", "cache/sha256/notes", "envs/conda/x", "generations/family/1/tree"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    box = new_box(tmp_path)
    assert box.must("uninstall")["report"]["cleaned"]["freed"] == 0
    box.install(1)
    box.install(2, environment="other")
    (box.link / "results.csv").touch()
    with subprocess.Popen(
        [box.link / "bin/python", "-c", "print(flush=True); input()"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        assert f"by {job.pid} (python)" in box.refuses("uninstall")["message"]
        box.must("uninstall", only=["other"])
        assert not list(tmp_path.glob("store/*-learner-2")) and box.trains() == 1
        job.communicate(b"\n")
    assert "generations/default/1" in " ".join(box.must("uninstall")["report"]["cleaned"]["left"])
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if not path.is_dir() or path.is_symlink()}
    assert left == {*theirs, "generations/default/1/results.csv"}
