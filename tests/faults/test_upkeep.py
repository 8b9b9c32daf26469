"""Drift, rollback, gc, venvs and uninstall, on small environments. The tests run in order."""

import json
import os
import shutil
import subprocess

import pytest

from plugins.module_utils.store.manifest import SEALED_AT
from tests.support.small_stack import TRAIN, wheel


def numbers(box):
    return sorted(int(path.name) for path in box.link.resolve().parent.glob("[0-9]*"))


def site_packages(box):
    return next(box.link.resolve().glob("lib/python*/site-packages"))


def edit_unnoticed(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-1] + b" ")  # It still trains, so only its hash can tell.
    path.chmod(0o444)
    os.utime(path, (SEALED_AT, SEALED_AT))


def test_a_change_of_the_same_size_and_time_is_found_by_hash_and_repaired_offline(box):
    edit_unnoticed(site_packages(box) / "learner/part3.py")
    assert box.run("verify")["problems"] == []
    problem = box.refuses("verify", check_hashes=True)
    assert "changed " in problem["message"] and "part3.py" in problem["message"]
    asked = len(box.mirror.requests)
    box.must("install", check_hashes=True, **box.settings(1))
    assert box.run("verify", check_hashes=True)["problems"] == [] and len(box.mirror.requests) == asked


def test_the_interpreter_is_repaired_in_place(box):
    python = (box.link / "libexec/python").resolve()
    inode = python.stat().st_ino
    (python.parents[1] / "added").touch()
    python.chmod(0o755)
    assert "added " in box.refuses("verify")["message"]
    box.install(1)
    assert box.run("verify")["problems"] == [] and python.stat().st_ino == inode


def test_a_rollback_skips_what_was_repaired_and_goes_further_each_time(box):
    assert box.refuses("rollback")["message"] == "default is at its first generation."
    box.install(2)
    box.install(3)
    told = box.must("rollback", **box.settings(3))
    assert box.trains() == 2 and "learner 3 -> 2" in told["summary"]
    assert 'set tfrig_packages: ["learner==2"]' in told["summary"] and told["summary"].count("  Generation ") == 4
    box.must("rollback")
    assert box.trains() == 1
    assert "one of: " in box.refuses("rollback", generation=99)["fix"]


def test_a_host_goes_back_by_itself_only_to_what_it_has_verified_as_it_is_now(box):
    assert box.must("rollback", generation=4)["calls"] == ["QuickRollback"] and box.trains() == 3
    path = box.link.resolve().with_name("3") / ".tfrig/generation.json"
    record = json.loads(path.read_text())
    record["verified"]["probed"] = "another driver"
    path.write_text(json.dumps(record))
    assert box.must("rollback")["calls"] == ["QuickRollback", "Rollback"] and box.trains() == 2
    assert box.refuses("rollback", hardware={"glibc": "2.12"})["code"] == "glibc-too-old" and box.trains() == 2
    assert box.must("rollback")["calls"] == ["QuickRollback"] and box.trains() == 1


def test_a_restored_lock_makes_it_last(box):
    settings = {**box.settings(2), "lock_dir": str(box.directory / "locks-3")}
    assert box.refuses("install", **settings)["code"] == "lock-stale"
    told = box.must("rollback", generation=3, restore_lock=True, **settings)
    assert told["report"]["envs"]["default"]["warnings"] == []
    assert "installed already" in box.must("install", **settings)["summary"] and box.trains() == 2


def test_a_damaged_generation_comes_back_from_the_store_or_is_refused(box):
    third = box.link.resolve().with_name("4")
    next(third.glob("lib/*/site-packages/learner/part1.py")).unlink()
    assert "a copy of it" in box.must("rollback", generation=4)["summary"] and box.trains() == 3
    shutil.rmtree(next(box.root.glob("store/*-learner-2")))
    assert box.refuses("rollback", generation=3)["code"] == "files-damaged" and box.trains() == 3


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
        assert f"Kept: generation {generation.name} of default, in use" in box.must("gc", keep=0)["summary"]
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
    (tmp_path / "learner-99-py3-none-any.whl").write_bytes(wheel("learner", 99, {"learner/part1.py": "RATE = 9"}))
    arguments = ["install", "--no-index", f"--find-links={tmp_path}", "learner==99"]
    for command in (["pip"], ["python", "-m", "pip"]):
        result = subprocess.run(
            [box.link / "bin" / command[0], *command[1:], *arguments], capture_output=True, text=True, check=False
        )
        assert result.returncode == 1 and "tfrig_packages" in result.stderr and "tfrig-venv" in result.stderr
    assert "learner==20" in subprocess.check_output([box.link / "bin/pip", "freeze"], text=True)
    subprocess.run(["uv", "pip", *arguments, "--no-config", f"--python={box.link}/bin/python"], check=True)
    damage = box.refuses("verify", check_hashes=True)["message"]
    assert "/generations/" in damage and "/store/" not in damage
    assert "install" not in box.install(20)["changes"] and box.trains() == 20


def test_uninstall_leaves_what_is_not_ours(new_box, tmp_path):
    """As if ROOT were /opt, where others have directories of the same names."""
    theirs = ["app/run", "store/products.db", "cache/sha256/notes", "envs/conda/x", "generations/family/1/tree"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    box = new_box(tmp_path)
    assert "nothing to remove" in box.must("uninstall")["summary"]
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
    assert "generations/default/1" in box.must("uninstall")["summary"]
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if not path.is_dir() or path.is_symlink()}
    assert left == {*theirs, "generations/default/1/results.csv"}
