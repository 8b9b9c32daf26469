import gzip

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.fs import sha256_of
from plugins.plugin_utils.catalog.loader import Repository
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.apt import AptRepository
from plugins.plugin_utils.sources.clients import Sources
from tests.support.apt_repository import DirectoryServer, Key, build_deb, publish


@pytest.fixture(scope="module")
def key():
    with Key() as key:
        yield key


@pytest.fixture
def directory(tmp_path):
    for version in ("7.6.5.9-1+cuda9.0", "7.6.5.32-1+cuda9.0", "7.6.5.40-1+cuda10.0"):
        build_deb(tmp_path / "top/repo", "libcudnn7", version, {"usr/lib/libcudnn.so.7": version.encode()})
    return tmp_path / "top/repo"


@pytest.fixture
def find(key, tmp_path):
    def attempt(name="libcudnn7"):
        sources = Sources(parse_settings({"tfrig_mirrors": {"nvidia": url}}, None, local=True), tmp_path)
        repository = AptRepository(Repository("nvidia", "repo", "key.pub", (key.fingerprint,)), sources)
        return repository.find(name, "7.6.*+cuda9.0", "cudnn")

    with DirectoryServer(tmp_path / "top") as url:
        yield attempt


def refusal(find, *arguments):
    with pytest.raises(TfrigError) as error:
        find(*arguments)
    return error.value.problem


@pytest.mark.parametrize("inline", [True, False])
def test_the_newest_that_matches_is_locked(inline, directory, key, find):
    publish(directory, key, "key.pub", inline)
    file = find()
    assert (file.source, file.file) == ("nvidia", "repo/libcudnn7_7.6.5.32-1+cuda9.0_amd64.deb")
    assert file.sha256 == sha256_of(directory.parent / file.file)
    assert refusal(find, "libcudnn").code == "file-gone"


def test_versions_have_debians_order(directory, key, find):
    for version in ("7.6.6-1+cuda9.0", "7.6.6~rc2-1+cuda9.0"):
        build_deb(directory, "libcudnn7", version, {})
    publish(directory, key, "key.pub")
    assert find().version == "7.6.6-1+cuda9.0"


@pytest.mark.parametrize("name", ["InRelease", "Release"])
def test_an_edited_release_is_refused(name, directory, key, find):
    publish(directory, key, "key.pub", name == "InRelease")
    (directory / name).write_text((directory / name).read_text().replace("Origin: tests", "Origin: other"))
    assert refusal(find).code == "bad-signature"


def test_an_unsigned_repository_is_refused(directory, key, find):
    publish(directory, key, "key.pub", inline=False)
    (directory / "Release.gpg").unlink()
    assert refusal(find).code == "bad-signature"


def test_another_index_is_refused_even_if_unsigned_text_vouches_for_it(directory, key, find):
    publish(directory, key, "key.pub")
    index = directory / "Packages.gz"
    index.write_bytes(gzip.compress(gzip.decompress(index.read_bytes()) + b"\n"))
    signed = (directory / "InRelease").read_text()
    (directory / "InRelease").write_text(f"SHA256:\n {sha256_of(index)} 1 Packages.gz\n\n{signed}")
    assert refusal(find).code == "bad-signature"


@pytest.mark.parametrize("served", ["the new key", "the old key", "both"])
def test_a_changed_key_is_named(served, directory, key, find):
    with Key() as other:
        publish(directory, other, "key.pub")
    keys = {"the new key": other.public, "the old key": key.public, "both": key.public + other.public}
    (directory / "key.pub").write_bytes(keys[served])
    problem = refusal(find)
    assert problem.code == "key-changed"
    assert other.fingerprint[-16:] in problem.message and key.fingerprint in problem.message


def test_a_signed_path_outside_the_source_is_refused(directory, key, find):
    publish(directory, key, "key.pub", edit=lambda index: index.replace("Filename: ./", "Filename: ../../"))
    assert refusal(find).code == "repository-damaged"
