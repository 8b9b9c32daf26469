"""Files with the names and layouts of NVIDIA's downloads."""

import os

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, Setting, Words, parts_of
from plugins.module_utils.net.cache import Cache
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.sources.local_archive import cache_supplied, read_supplied, supplied_file
from plugins.plugin_utils.workflow.plan import resolve_or_refuse
from tests.support.apt_repository import build_deb, build_tarball

OLD_CUDNN = ("cudnn-10.1-linux-x64-v7.6.5.32.tgz", "cuda/lib64/libcudnn.so.7.6.5")
NEW_CUDNN = ("cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz", "cudnn-archive/lib/libcudnn.so.8.9.7")
TENSORRT = ("TensorRT-7.2.3.4.Ubuntu-18.04.x86_64-gnu.cuda-11.1.cudnn8.1.tar.gz", "T/lib/libnvinfer.so.7.2.3")


def planned(release, component, path, catalog):
    request = Request(release, "cuda", files={component: path})
    plan = resolve_or_refuse(request, parse_hardware(None, {}, catalog), catalog, discovered=read_supplied(request))
    return plan.stack.components[component]


def refusal(*arguments):
    with pytest.raises(TfrigError) as error:
        planned(*arguments)
    return error.value.problem


def names(problem, *facts):
    """Return whether a problem's message has each of these facts."""
    return all(fact in Words().render(problem.message) for fact in facts)


@pytest.mark.parametrize(
    ("release", "component", "download", "version"),
    [
        ("2.3", "cudnn", OLD_CUDNN, "7.6.5"),
        ("2.10", "cudnn", NEW_CUDNN, "8.9.7"),
        ("2.10", "tensorrt", TENSORRT, "7.2.3"),
    ],
)
def test_a_tarball_gives_its_version(release, component, download, version, tmp_path, catalog):
    assert planned(release, component, build_tarball(tmp_path / download[0], {download[1]: b""}), catalog) == version


def test_so_does_tensorrts_repository_package(tmp_path, catalog):
    files = {"var/repo/libnvinfer8_8.6.1.6-1+cuda12.0_amd64.deb": b""}
    path = build_deb(tmp_path, "nv-tensorrt-local-repo-ubuntu2204-8.6.1-cuda-12.0", "1.0-1", files)
    assert planned("2.16", "tensorrt", path, catalog) == "8.6.1"
    assert names(refusal("2.13", "tensorrt", path, catalog), "8.6.1 for CUDA 12", "8.4.3", "CUDA 11.8")


def test_the_wrong_version_is_refused_with_the_right_one(tmp_path, catalog):
    path = build_tarball(tmp_path / OLD_CUDNN[0], {OLD_CUDNN[1]: b""})
    problem = refusal("2.10", "cudnn", path, catalog)
    assert names(problem, "7.6.5 for CUDA 10.1", "8.1.0")
    assert Setting("files") in parts_of(problem.fix)
    assert Set("tensorflow", "2.3") in parts_of(problem.fix)
    problem = refusal("1.15", "cudnn", path, catalog)
    assert names(problem, "CUDA 10.1", "CUDA 10.0")
    assert "download" in Words().render(problem.fix)


@pytest.mark.parametrize(
    ("name", "code"), [("login.tgz", "archive-damaged"), ("samples.tgz", "file-unusable"), ("gone", "bad-value")]
)
def test_files_that_are_something_else(name, code, tmp_path, catalog):
    (tmp_path / "login.tgz").write_text("<html>Please log in</html>")
    build_tarball(tmp_path / "samples.tgz", {"README": b""})
    problem = refusal("2.10", "cudnn", tmp_path / name, catalog)
    assert problem.code == code
    assert names(problem, name)


def test_a_cut_download_reaches_no_lock_and_a_changed_one_no_cache(tmp_path):
    path = build_tarball(tmp_path / OLD_CUDNN[0], {OLD_CUDNN[1]: os.urandom(1 << 20)})
    build = read_supplied(Request(files={"cudnn": path})).supplied["cudnn"]
    file = supplied_file(build, path, Cache(tmp_path / "one"))
    path.write_bytes(path.read_bytes()[:500_000])
    with pytest.raises(TfrigError) as cut:
        supplied_file(build, path, Cache(tmp_path / "one"))
    with pytest.raises(TfrigError) as changed:
        cache_supplied(file, path, Cache(tmp_path / "two"))
    assert (cut.value.problem.code, changed.value.problem.code) == ("archive-damaged", "hash-mismatch")
    assert Cache(tmp_path / "one").has_intact(file) and not list(Cache(tmp_path / "two").directory.iterdir())
