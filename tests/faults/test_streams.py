"""A large wheel is unpacked from its stream, and no archive stays that can be fetched again."""

import io
import itertools
import json
import random
import zipfile

import pytest

from plugins.module_utils.net.fetcher import LARGE, SAMPLE
from tests.support.small_stack import wheel

NUMBERS = itertools.count(10, 3)
LIBRARY = random.Random(0).randbytes(LARGE + 1_000_000)


def large_wheel(version, more=()):
    """It has one member of each kind that an installer treats in its own way."""
    files = {
        "large/__init__.py": "def main(): print('large')\n",
        "large/lib.so": LIBRARY,
        "large/bin/tool": "#!/bin/sh\n",
        "large/a, b.txt": "",
        "large/stored.txt": "not compressed",
        f"large-{version}.data/purelib/placed.py": "",
        f"large-{version}.data/scripts/old-script": "#!python\n",
        f"large-{version}.dist-info/entry_points.txt": "[console_scripts]\nlarge = large:main\n",
    }
    source, result = zipfile.ZipFile(io.BytesIO(wheel("large", version, files))), io.BytesIO()
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, content in dict(more).items():
            archive.writestr(name, content)
        for member in source.infolist():
            method = zipfile.ZIP_STORED if "stored" in member.filename else zipfile.ZIP_DEFLATED
            archive.writestr(member, source.read(member).replace(b"large/a, b.txt", b'"large/a, b.txt"'), method, 0)
    return result.getvalue()


@pytest.fixture
def large(box):
    """The settings of a new request, and its large wheel. The live environment has all its other files."""
    number = next(NUMBERS)
    box.install(number)
    file = box.serve("large", str(number), large_wheel(number, {"large/unlisted.txt": "RECORD lacks it"}))
    box.mirror.requests.clear()
    yield box.settings(number, more=[file]), file
    box.mirror.faults.clear()
    box.mirror.ranges = True
    del box.mirror.files[file.file]


def offsets(box):
    return [int(headers["Range"][6:-1]) for path, headers in box.mirror.requests if "/files/large" in path]


def downloads(box):
    return [path for place in ("incoming", "cache") for path in (box.root / place).rglob("*") if path.is_file()]


def library(box):
    return next(box.link.glob("lib/*/site-packages/large/lib.so")).read_bytes()


def test_the_entry_is_that_of_the_whole_archive_which_only_keep_cache_keeps(box, large):
    settings, file = large
    box.must("install", **settings)
    assert library(box) == LIBRARY and downloads(box) == []
    entry = next(box.root.glob(f"store/*-large-{file.version}"))
    streamed = json.loads((entry / ".tfrig/manifest.json").read_text())
    (entry / "site-packages/large/lib.so").unlink()
    box.must("install", **settings, keep_cache=True)
    assert offsets(box) == [0, 0] and [path.name for path in downloads(box)] == [file.sha256]
    assert json.loads((entry / ".tfrig/manifest.json").read_text()) == streamed

    (entry / "site-packages/large/lib.so").unlink()
    box.must("install", **settings)
    box.must("gc")
    assert offsets(box) == [0, 0] and [path.name for path in downloads(box)] == [file.sha256]
    box.must("gc", keep_cache=False)
    assert downloads(box) == []


def test_a_wrong_last_byte_leaves_nothing_of_the_stream(box, large):
    settings, file = large
    live = box.link.resolve()
    box.mirror.faults += ["flip-last"] * 2
    assert box.refuses("install", **settings)["code"] == "hash-mismatch"
    assert not list(box.root.glob(f"store/*-large-{file.version}*")) and downloads(box) == []
    assert box.link.resolve() == live and box.trains()
    box.mirror.faults += ["flip-last"]
    box.must("install", **settings)
    assert library(box) == LIBRARY


@pytest.mark.parametrize("ranges", [True, pytest.param(False, marks=pytest.mark.long)])
def test_a_cut_stream_goes_on(ranges, box, large):
    settings, file = large
    box.mirror.ranges = ranges
    box.mirror.faults += ["cut"]
    box.must("install", **settings)
    assert library(box) == LIBRARY and offsets(box) == [0, file.size // 2] and file.size // 2 > SAMPLE


@pytest.mark.long
@pytest.mark.parametrize("operation", ["Fetch", "Install"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_killed_stream_is_begun_again(operation, share, box, large):
    settings, _ = large
    changes = box.must("install", **settings)["changes"][operation]
    box.must("rollback")
    box.must("gc", keep=0)
    fault = {"kind": "kill", "operation": operation, "which": int(share * changes)}
    assert box.run("install", {"fault": fault}, **settings) is None and box.trains()
    box.must("install", **settings)
    assert library(box) == LIBRARY and downloads(box) == []


def test_two_environments_of_a_run_fetch_a_file_once(box, large):
    settings, file = large
    second = box.settings(int(file.version), more=[file], without=["helper"], environment="second")
    box.must("install", **{**settings, "envs": settings["envs"] | second["envs"]})
    assert offsets(box) == [0]
    box.must("uninstall", only="second")


@pytest.mark.long
def test_a_member_that_leads_outside_is_refused(box, tmp_path):
    name = "../" * 20 + str(tmp_path / "escaped")[1:]
    file = box.serve("large", "1", large_wheel(1, {name: "x"}))
    assert box.refuses("install", **box.settings(1, more=[file]))["code"] == "archive-unsafe"
    assert not (tmp_path / "escaped").exists() and not list(box.root.glob("store/*-large-1"))
    del box.mirror.files[file.file]


def test_the_file_of_a_vendor_stays(box):
    file = box.serve("vendors", "1", wheel("vendors", 1, {"vendors.py": ""}), source="github")
    settings = box.settings(1, more=[file])
    mirrors = {"pypi": f"{box.mirror.url}/simple", "github": f"{box.mirror.url}/files"}
    box.must("install", **settings, mirrors=mirrors)
    (box.root / "cache/sha256" / file.sha256).unlink()
