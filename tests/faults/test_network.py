"""A mirror that misbehaves. What passes is ridden out, and what lasts leaves the old environment live."""

import itertools
import shutil

import pytest

NUMBERS = itertools.count(10, 3)


@pytest.fixture(autouse=True)
def _well_behaved_afterwards(box):
    yield
    box.mirror.faults.clear()


@pytest.mark.parametrize("fault", ["cut", "stall", 429, 500, 503, "flip"])
def test_a_passing_fault_is_ridden_out(fault, box):
    box.mirror.faults += [fault]
    box.install(number := next(NUMBERS))
    assert box.trains() == number and not box.mirror.faults


@pytest.mark.parametrize(
    ("fault", "code"), [(429, "registry-unreachable"), (502, "registry-unreachable"), ("flip", "hash-mismatch")]
)
def test_a_lasting_fault_changes_nothing(fault, code, box):
    before, settings = box.trains(), box.settings(number := next(NUMBERS))
    box.mirror.faults += [fault] * 100
    assert box.refuses("install", **settings)["code"] == code and box.trains() == before
    box.mirror.faults.clear()
    box.must("install", **settings)
    assert box.trains() == number


def test_a_file_that_is_gone_from_the_mirror(box):
    before, settings = box.trains(), box.settings(number := next(NUMBERS))
    del box.mirror.files[f"learner-{number}-py3-none-any.whl"]
    assert box.refuses("install", **settings)["code"] == "file-gone" and box.trains() == before
    box.install(number)
    assert box.trains() == number


def test_a_flipped_byte_in_the_cache_is_fetched_again(box):
    settings = box.settings(number := next(NUMBERS))
    box.run("install", {"fault": {"kind": "kill", "operation": "Assemble", "which": 1}}, **settings, keep_cache=True)
    shutil.rmtree(next(box.root.glob(f"store/*-learner-{number}")))
    cached = max((box.root / "cache/sha256").iterdir(), key=lambda path: path.stat().st_size)
    cached.chmod(0o644)
    cached.write_bytes(cached.read_bytes()[:-1] + b"!")
    asked = len(box.mirror.requests)
    box.must("install", **settings)
    assert box.trains() == number and any("/files/learner" in path for path, _ in box.mirror.requests[asked:])
