"""Large files are neither held in memory nor read more often than they must be."""

import base64
import hashlib
import io
import json
import zipfile
from dataclasses import replace

import pytest

from tests.support.small_stack import wheel

LIBRARY = "nvidia/large/lib/liblarge.so"


def with_record(content, claimed):
    """Its RECORD gives the library the hash of `claimed`."""
    source, result = zipfile.ZipFile(io.BytesIO(wheel("large", 1, {LIBRARY: content}))), io.BytesIO()
    digest = base64.urlsafe_b64encode(hashlib.sha256(claimed).digest()).rstrip(b"=").decode()
    with zipfile.ZipFile(result, "w") as archive:
        for name in source.namelist():
            row = f"{LIBRARY},sha256={digest},{len(claimed)}".encode()
            archive.writestr(name, source.read(name).replace(f"{LIBRARY},,".encode(), row))
    return result.getvalue()


def listed(box):
    files = json.loads((box.link / ".tfrig/manifest.json").read_text())["files"]
    return next(facts[1] for name, facts in files.items() if name.endswith(LIBRARY))


@pytest.mark.long
def test_only_a_vendors_record_is_taken_at_its_word_and_a_wrong_one_is_put_right(box):
    ordinary = box.serve("large", "1", with_record(b"true", b"lies"))
    box.install(1, more=[ordinary])
    assert listed(box) == hashlib.sha256(b"true").hexdigest()
    box.install(1, more=[box.serve("large", "1", with_record(b"longer", b"lies"), component="cuda")])
    assert listed(box) == hashlib.sha256(b"longer").hexdigest()
    vendors = replace(box.serve("large", "1", with_record(b"real", b"lies")), component="cuda")
    box.install(1, more=[vendors])
    assert listed(box) == hashlib.sha256(b"lies").hexdigest()
    box.must("install", **box.settings(1, more=[vendors]), check_hashes=True)
    assert listed(box) == hashlib.sha256(b"real").hexdigest()
    box.must("verify", check_hashes=True)


def test_memory_does_not_grow_with_a_file(box):
    """A program is looked at for its first line, and a wheel with two sets of metadata, as Intel's, is packed anew."""
    size, content = 300_000_000, io.BytesIO()
    small = zipfile.ZipFile(
        io.BytesIO(wheel("huge", 1, {"huge-1.data/scripts/huge": "", "other-1.dist-info/WHEEL": ""}))
    )
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in small.namelist():
            archive.writestr(name, bytes(size) if name.endswith("/huge") else small.read(name))
    result = box.install(1, more=[box.serve("huge", "1", content.getvalue())])
    assert (box.link / "bin/huge").stat().st_size == size and result["peak"] < size / 2
