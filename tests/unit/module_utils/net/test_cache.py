import io
import os
import random
import shutil
import socket
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trustme

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.module_utils.net import client as web
from plugins.module_utils.net import fetcher as fetching
from plugins.module_utils.net.cache import Cache
from plugins.module_utils.net.client import Network
from plugins.module_utils.net.fetcher import Fetcher, Transfer
from plugins.module_utils.ops.base import Host
from plugins.plugin_utils.workflow import transfer as uploads
from tests.support.mirror import Mirror

CONTENT = random.Random(0).randbytes(2_000_000)


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(web, "PAUSES", (0.01,) * 4)
    for name in ("no_proxy", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def mirror():
    with Mirror() as mirror:
        yield mirror


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


def fetch(cache, file, url, seconds=float("inf"), transfer=None, **network):
    transfers = {file: transfer or Transfer()}
    Fetcher(cache, Network({"pypi": f"{url}/simple"}, **network), seconds).fetch(transfers)
    return transfers[file]


def offsets(mirror):
    return [int(headers["Range"][6:-1]) for path, headers in mirror.requests if "/files/" in path]


@pytest.mark.parametrize("faults", [[], [429, 500, 503], ["flip"], ["stall"], ["cut"] * 8], ids=str)
def test_passing_faults_are_outlasted(faults, mirror, cache, monkeypatch):
    monkeypatch.setattr(web, "STALL_SECONDS", 1 if "stall" in faults else 60)
    file, mirror.faults = mirror.add("a", CONTENT), list(faults)
    assert fetch(cache, file, mirror.url).done
    assert [path.read_bytes() == CONTENT for path in cache.directory.iterdir()] == [True]
    assert mirror.faults == []


def test_a_cut_connection_resumes(mirror, cache):
    file, mirror.faults = mirror.add("a", CONTENT), ["cut"]
    fetch(cache, file, mirror.url)
    assert offsets(mirror) == [0, 1_000_000]


def test_time_slices_show_progress_and_fetch_each_byte_once(mirror, cache):
    file, transfer, seen = mirror.add("a", CONTENT), Transfer(), []
    while not fetch(cache, file, mirror.url, 0, transfer).done:
        seen.append(transfer.received)
    assert len(seen) > 2 and offsets(mirror) == [0, *seen]


def test_a_server_without_ranges_is_not_interrupted(mirror, cache):
    file, mirror.ranges, mirror.faults = mirror.add("a", CONTENT), False, ["cut"]
    assert fetch(cache, file, mirror.url, 0).done


@pytest.mark.parametrize(("longest", "is_streamed"), [(60, True), (0, False)])
def test_only_a_quick_download_is_streamed_and_a_slow_one_can_be_paused(
    longest, is_streamed, mirror, cache, monkeypatch
):
    monkeypatch.setattr(fetching, "SAMPLE", 500_000)
    monkeypatch.setattr(fetching, "LONGEST_STREAM_SECONDS", longest)
    file, seen = mirror.add("a", CONTENT), []
    cache.directory.mkdir()
    cache.partial(file).write_bytes(CONTENT[:1000])
    unpackers = {file: lambda read: seen.append(read(2 * file.size))}
    fetcher = Fetcher(cache, Network({"pypi": f"{mirror.url}/simple"}), unpackers=unpackers)
    fetcher.fetch({file: Transfer()})
    assert seen == ([CONTENT] if is_streamed else []) and offsets(mirror) == [1000]
    assert (file in fetcher.streamed, cache.has_intact(file)) == (is_streamed, not is_streamed)


def test_a_whole_file_that_was_killed_before_its_check_is_finished(mirror, cache):
    file = mirror.add("a", CONTENT)
    cache.directory.mkdir()
    cache.partial(file).write_bytes(CONTENT)
    assert fetch(cache, file, mirror.url).done and offsets(mirror) == []


def test_a_file_for_later_is_looked_up_and_then_fetched_in_the_background(mirror, cache):
    file, network = mirror.add("a", CONTENT), Network({"pypi": f"{mirror.url}/simple"})
    transfers, mirror.pause = {file: Transfer()}, 0.3
    Fetcher(cache, network).fetch(transfers, later=[file])
    assert transfers[file].url and offsets(mirror) == []
    with Fetcher(cache, network).in_background(transfers):
        while not cache.received(file):
            time.sleep(0.01)
    assert 0 < transfers[file].received < file.size and not transfers[file].done


def test_a_cached_file_needs_no_server_and_a_damaged_one_is_fetched_again(mirror, cache):
    file = mirror.add("a", CONTENT)
    fetch(cache, file, mirror.url)
    mirror.requests.clear()
    assert fetch(cache, file, mirror.url).done and not mirror.requests
    cache.path(file).chmod(0o644)
    cache.path(file).write_bytes(CONTENT[::-1])
    fetch(cache, file, mirror.url)
    assert cache.path(file).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("faults", "change", "code"),
    [
        (["flip"] * 2, {}, "hash-mismatch"),
        ([], {"sha256": "0" * 64}, "hash-mismatch"),
        ([], {"size": 5}, "hash-mismatch"),
        ([404], {}, "file-gone"),
        ([], {"file": "other.whl"}, "file-gone"),
        ([503] * 5, {}, "registry-unreachable"),
    ],
)
def test_lasting_faults_are_named_and_leave_nothing(faults, change, code, mirror, cache):
    file, mirror.faults = replace(mirror.add("a", CONTENT), **change), faults
    with pytest.raises(TfrigError) as error:
        fetch(cache, file, mirror.url)
    assert error.value.problem.code == code
    assert list(cache.directory.iterdir()) == []


def test_a_password_is_sent_and_never_shown(mirror, cache):
    file, mirror.login = mirror.add("a", CONTENT), "me:p@ss"
    with pytest.raises(TfrigError) as error:
        fetch(cache, file, mirror.url.replace("://", "://me:hunter2@"))
    assert error.value.problem.code == "registry-denied"
    assert "hunter2" not in str(error.value)
    transfer = fetch(cache, file, mirror.url.replace("://", "://me:p%40ss@"))
    assert transfer.done and "@" not in transfer.url


def test_a_password_stays_with_its_own_host(mirror, cache):
    with Mirror() as elsewhere:
        file = elsewhere.add("a", CONTENT)
        transfer = Transfer(f"{elsewhere.url}/files/{file.file}")
        assert fetch(cache, file, mirror.url.replace("://", "://me:hunter2@"), transfer=transfer).done
        assert [headers.get("Authorization") for _, headers in elsewhere.requests] == [None]


def test_the_proxy_carries_the_requests(mirror, cache):
    with Mirror() as origin:
        assert fetch(cache, mirror.add("a", CONTENT), origin.url, proxy=mirror.url).done
        assert not origin.requests and all(path.startswith(origin.url) for path, _ in mirror.requests)


def test_a_private_authority_needs_its_bundle(cache):
    authority = trustme.CA()
    with Mirror(authority.issue_cert("127.0.0.1")) as mirror:
        file = mirror.add("a", CONTENT)
        with pytest.raises(TfrigError) as error:
            fetch(cache, file, mirror.url)
        assert Setting("ca_bundle") in parts_of(error.value.problem.fix)
        assert fetch(cache, file, mirror.url, certificates=authority.cert_pem.bytes().decode()).done


def test_a_server_is_looked_up_once_and_its_next_address_is_tried(cache, monkeypatch):
    authority, asked, real = trustme.CA(), [], socket.getaddrinfo

    def look_up(host, port, *arguments, **options):
        if host != "mirror.test":
            return real(host, port, *arguments, **options)
        asked.append(host)
        return [(0, 0, 0, "", closed.getsockname()), *real("127.0.0.1", port, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with Mirror(authority.issue_cert("mirror.test")) as mirror, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        transfers = {mirror.add(name, name.encode()): Transfer() for name in "abcdef"}
        sources = {"pypi": mirror.url.replace("127.0.0.1", "mirror.test") + "/simple"}
        Fetcher(cache, Network(sources, certificates=authority.cert_pem.bytes().decode())).fetch(transfers)
    assert all(each.done for each in transfers.values()) and asked == ["mirror.test"]


def test_pieces_from_the_controller_add_up_also_after_a_kill_at_the_last_byte(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 700)
    ours, theirs = Cache(tmp_path / "controller"), Cache(tmp_path / "host")
    files = [mirror.add(name, os.urandom(size)) for name, size in {"large": 1600, "small": 100, "cut": 90}.items()]
    for file in files:
        ours.add(file, io.BytesIO(mirror.files[file.file]))
    theirs.directory.mkdir(parents=True)
    theirs.partial(files[2]).write_bytes(mirror.files[files[2].file])
    sent = list(uploads.chunks({file: theirs.received(file) for file in files}))
    assert [sum(piece.end - piece.start for piece in chunk) for chunk in sent] == [700, 700, 300]
    host = Host(str(tmp_path / "root"), str(tmp_path / "host"))
    remote = SimpleNamespace(
        call=lambda operation: operation.run(host), upload=lambda path: shutil.copy(path, f"{path}.copy")
    )
    for chunk in sent:
        uploads.upload(SimpleNamespace(scratch=tmp_path, sources=SimpleNamespace(cache=ours), remote=remote), chunk)
    Fetcher(theirs, Network()).fetch({files[2]: Transfer()})
    assert all(map(theirs.has_intact, files))
