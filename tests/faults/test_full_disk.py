"""A real file system that fills up in the middle of a run."""

import subprocess

import pytest

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def box(new_box, tmp_path_factory):
    disk = tmp_path_factory.mktemp("disk")
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=900m", "tmpfs", disk], check=False).returncode:
        pytest.skip("mounting a small file system takes root")
    try:
        box = new_box(disk / "root")
        box.install(1)
        box.sizes = box.install(2)["changes"]
        box.ballast = disk / "ballast"
        yield box
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize(
    ("number", "operation"), list(enumerate(["FindMissing", "Fetch", "Install", "Assemble", "Switch"], 3))
)
def test_the_old_environment_trains_and_with_room_the_run_converges(number, operation, box, chance):
    before, settings = box.trains(), box.settings(number)
    which = chance.randint(1, max(1, box.sizes[operation] // 3))
    fault = {"kind": "fill", "operation": operation, "which": which, "ballast": str(box.ballast)}
    try:
        assert box.refuses("install", {"fault": fault}, **settings)["code"] in ("disk-full", "disk-too-small")
        assert box.trains() == before
    finally:
        box.ballast.unlink()
    box.must("install", **settings)
    assert box.trains() == number


def test_rollback_and_gc_need_no_room(box):
    before = box.trains()
    box.install(20)
    subprocess.run(["dd", "if=/dev/zero", f"of={box.ballast}", "bs=64k"], capture_output=True, check=False)
    box.must("rollback")
    assert box.must("gc", keep=0)["report"]["cleaned"]["freed"] > 400_000 and box.trains() == before
