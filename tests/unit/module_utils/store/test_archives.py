import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.store import archives
from plugins.module_utils.store.manifest import walk
from tests.support.apt_repository import build_deb, build_tarball


def unpacked(path, directory):
    archives.unpack(path, path.name, "tensorrt", directory / "entry", directory)
    archives.check_links(directory / "entry", path.name)
    return {name: (directory / "entry" / name).read_bytes() for name, _ in walk(directory / "entry")}


@pytest.mark.parametrize("compression", ["xz", "gzip", "zstd", "none"])
def test_a_package_is_unpacked_and_its_absolute_links_stay_inside(compression, tmp_path):
    files = {"usr/lib/libx.so.1.0": b"x", "usr/lib/libx.so.1": "libx.so.1.0", "opt/libx.so": "/usr/lib/libx.so.1"}
    assert unpacked(build_deb(tmp_path, "libx", "1", files, compression), tmp_path) == dict.fromkeys(files, b"x")


def test_of_a_whole_repository_only_the_libraries_are_taken(tmp_path):
    names = ("libnvinfer8", "libnvinfer-plugin8", "libnvinfer-dev", "libnvinfer-samples", "libcudnn8")
    inner = [build_deb(tmp_path, name, "8.6.1", {f"usr/lib/{name}": b""}) for name in names]
    outer = build_deb(tmp_path, "nv-tensorrt-local-repo", "1", {f"var/r/{p.name}": p.read_bytes() for p in inner})
    assert set(unpacked(outer, tmp_path)) == {"usr/lib/libnvinfer8", "usr/lib/libnvinfer-plugin8"}


@pytest.mark.parametrize(
    "files",
    [
        {"../escaped": b"x"},
        {"lib/../../escaped": b"x"},
        {"{directory}/escaped": b"x"},
        {"lib": "..", "lib/escaped": b"x"},
        {"lib": "{directory}", "lib/escaped": b"x"},
        {"lib/libx.so": "../../escaped"},
        {"lib/libx.so": "{directory}/escaped"},
        {"a/up": "..", "out": "a/up/../escaped"},
    ],
)
def test_nothing_leads_outside(files, tmp_path):
    def placed(item):
        return item.format(directory=tmp_path) if isinstance(item, str) else item

    tarball = build_tarball(tmp_path / "x.tgz", {placed(name): placed(content) for name, content in files.items()})
    with pytest.raises(TfrigError) as error:
        unpacked(tarball, tmp_path)
    assert error.value.problem.code == "archive-unsafe"
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("kind", ["deb", "tgz", "tar.xz"])
def test_a_file_that_is_cut_short_is_refused(kind, tmp_path):
    files = {"lib/libx.so": bytes(range(256)) * 4000, "lib/liby.so": b"y"}
    path = build_deb(tmp_path, "x", "1", files) if kind == "deb" else build_tarball(tmp_path / f"x.{kind}", files)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(TfrigError) as error:
        unpacked(path, tmp_path)
    assert error.value.problem.code == "archive-damaged"
