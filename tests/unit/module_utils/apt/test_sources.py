import pytest

from plugins.module_utils.apt.backup import Backup
from plugins.module_utils.apt.sources import AptSources, entries
from plugins.module_utils.common.driver import VendorRepository

CUDA = "https://nvidia.example/compute/cuda/repos/ubuntu2404/x86_64"
KEY = "/usr/share/keyrings/debian-archive-keyring.gpg"


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    return tmp_path


@pytest.fixture
def backup(tmp_path_factory):
    return Backup(tmp_path_factory.mktemp("backup"))


def test_older_entries_in_either_form_give_way_and_come_back(directory, backup):
    files = {
        "sources.list": f"# deb {CUDA} /\ndeb {CUDA.replace('https', 'http')}/ /\ndeb http://a.test stable main\n",
        "sources.list.d/a.sources": "\n".join(f"Types: deb\nURIs: {x}\nSuites: /\n" for x in (CUDA, "http://b.test")),
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    AptSources(backup, directory).add_vendor_repository(VendorRepository("nvidia", CUDA, "a2V5", ("A" * 40,)))
    assert [entry.urls[0] for entry in entries(directory)] == ["http://a.test", "http://b.test", CUDA]
    backup.restore()
    assert {
        str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()
    } == files


def test_debians_areas_are_added_once_with_the_same_key(directory, backup):
    debian = "Types: deb\nURIs: http://c.test\nSuites: trixie trixie-backports\n"
    debian += f"Components: main contrib\nSigned-By: {KEY}\n"
    (directory / "sources.list.d/debian.sources").write_text(debian)
    (directory / "sources.list").write_text("deb [signed-by=/etc/docker.gpg] http://docker.example trixie main\n")
    for _ in range(2):
        AptSources(backup, directory).add_non_free("trixie")
    (added,) = [entry for entry in entries(directory) if "tfrig" in entry.path.name]
    assert (added.suites, added.areas, added.key) == (("trixie",), ("non-free", "non-free-firmware"), KEY)


def test_a_source_with_a_password_and_what_is_copied_from_it_stay_closed(directory, backup):
    own = directory / "sources.list"
    own.write_text(f"deb https://me:pw@a.test/debian trixie main\ndeb {CUDA} /\n")
    own.chmod(0o600)
    AptSources(backup, directory).add_vendor_repository(VendorRepository("nvidia", CUDA, "a2V5", ("A" * 40,)))
    AptSources(backup, directory).add_non_free("trixie")
    secret = [path for path in directory.rglob("*") if path.is_file() and "me:pw" in path.read_text()]
    assert [path.stat().st_mode & 0o777 for path in secret] == [0o600, 0o600]
    backup.restore()
    assert own.stat().st_mode & 0o777 == 0o600 and "Disabled" not in own.read_text()
