"""What a stream may write before its hash is known, and how a wheel is put together afterwards."""

import io
import random
import struct
import zipfile
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from isal import isal_zlib

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.net.cache import Cache
from plugins.module_utils.store import split_wheel
from plugins.module_utils.store.split_wheel import MOST_GROWTH, SMALLEST_FILE, SplitWheel

NOISE = random.Random(0).randbytes(300_000)
FILES = {"a/noise": NOISE, "a/text": b"text " * 50_000, "a/empty": b"", "a-1.dist-info/RECORD": b"a/text,,\n"}
#: Where a local header has the size of its member.
SIZE_AT = 22


@pytest.fixture(autouse=True, scope="module", params=[zlib, isal_zlib], ids=["a host's zlib", "ISA-L"])
def _inflater(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(split_wheel, "zlib", request.param)
        patch.setattr(split_wheel, "LONGEST_PIECE", 10_000)
        yield


class Pipe(io.BytesIO):
    """zipfile cannot go back in it, and so writes each size after its member."""

    def seek(self, *_):
        raise OSError


def packed(files, stream=None):
    stream = stream or io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def received(content, directory):
    (directory / "in").mkdir()
    split = SplitWheel(
        LockedFile("a", "1", "cuda", "pypi", "a.whl", len(content), "0"), Cache(directory, directory / "in")
    )
    stream = io.BytesIO(content)
    split.receive(stream.read)
    assert stream.tell() == len(content), "every byte must reach the hash"
    return split


def unpacked(split, directory):
    members = split.write_rest(directory / "rest.whl")
    zipfile.ZipFile(directory / "rest.whl").extractall(directory / "out")
    split.add_members(members, directory / "out")
    paths = (path for path in (directory / "out").rglob("*") if path.is_file() and path.name != "RECORD")
    return {str(path.relative_to(directory / "out")): path.read_bytes() for path in paths}


def members(directory):
    return list(directory.glob("in/*.members/*"))


def without_record(files):
    return {name: content for name, content in files.items() if not name.endswith("RECORD")}


@pytest.mark.parametrize(("stream", "taken"), [(io.BytesIO, 3), (Pipe, 0)])
def test_the_files_are_those_of_the_archive(stream, taken, tmp_path):
    split = received(packed(FILES, stream()), tmp_path)
    assert len(members(tmp_path)) == taken
    assert unpacked(split, tmp_path) == without_record(FILES)


def test_no_name_of_the_stream_reaches_the_disk(tmp_path):
    split = received(packed({"../../escaped": b"x", **FILES}), tmp_path)
    assert all(path.name.isdecimal() for path in members(tmp_path))
    with pytest.raises(TfrigError) as error:
        split.write_rest(tmp_path / "rest.whl")
    assert error.value.problem.code == "archive-unsafe"


@pytest.mark.parametrize("more", [{"a/zeros": bytes(50_000_000)}, {f"a/{n}": b"" for n in range(3000)}], ids=len)
def test_what_is_past_the_limit_waits_for_the_hash(more, tmp_path):
    content = packed(more | FILES)
    split = received(content, tmp_path)
    assert sum(max(path.stat().st_size, SMALLEST_FILE) for path in members(tmp_path)) <= MOST_GROWTH * len(content)
    assert unpacked(split, tmp_path) == without_record(more | FILES)


def test_a_member_gets_no_more_room_than_it_has_declared(tmp_path):
    content = bytearray(packed({"a/zeros": bytes(50_000_000), **FILES}))
    struct.pack_into("<L", content, SIZE_AT, 100_000)
    split = received(bytes(content), tmp_path)
    assert (tmp_path / "in/0.members/0").stat().st_size <= 100_000
    with pytest.raises(TfrigError) as error:
        split.write_rest(tmp_path / "rest.whl")
    assert error.value.problem.code == "archive-damaged"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_any_damage_is_read_to_the_end_so_that_the_hash_can_refuse_it(tmp_path_factory, data):
    content = bytearray(packed({"a/text": b"text " * 5000, "a/noise": NOISE[:200], "a/padding": NOISE[:6000]}))
    for place in data.draw(st.lists(st.integers(0, 400), min_size=1, max_size=4)):
        content[place] ^= data.draw(st.integers(1, 255))
    directory = tmp_path_factory.mktemp("damaged")
    received(bytes(content[: data.draw(st.sampled_from([10, 40, 300, len(content)]))]), directory)
    assert sum(path.stat().st_size for path in members(directory)) <= MOST_GROWTH * len(content)
