import pytest

from plugins.module_utils.apt.sources import AptSources
from plugins.module_utils.common.driver import VendorRepository

CUDA = "https://nvidia.example/compute/cuda/repos/ubuntu2404/x86_64"


KEY = "/usr/share/keyrings/debian-archive-keyring.gpg"


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    return tmp_path


def test_older_entries_in_either_form_give_way_and_come_back(directory):
    files = {
        "sources.list": f"# deb {CUDA} /\ndeb {CUDA.replace('https', 'http')}/ /\ndeb http://a.test stable main\n",
        "sources.list.d/a.sources": "\n".join(f"Types: deb\nURIs: {x}\nSuites: /\n" for x in (CUDA, "http://b.test")),
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    sources = AptSources(directory)
    sources.add_vendor_repository(VendorRepository("nvidia", CUDA, "a2V5", ("A" * 40,)))
    assert [entry.urls[0] for entry in sources.entries()] == ["http://a.test", "http://b.test", CUDA]
    sources.undo()
    assert {
        str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()
    } == files


def test_debians_areas_are_added_once_with_the_same_key(directory):
    debian = "Types: deb\nURIs: http://c.test\nSuites: trixie trixie-backports\n"
    debian += f"Components: main contrib\nSigned-By: {KEY}\n"
    (directory / "sources.list.d/debian.sources").write_text(debian)
    (directory / "sources.list").write_text("deb [signed-by=/etc/docker.gpg] http://docker.example trixie main\n")
    for _ in range(2):
        AptSources(directory).add_non_free("trixie")
    (added,) = [entry for entry in AptSources(directory).entries() if "tfrig" in entry.path.name]
    assert (added.suites, added.areas, added.key) == (("trixie",), ("non-free", "non-free-firmware"), KEY)
