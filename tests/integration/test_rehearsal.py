"""Each toolchain of the catalog rehearses for real. The source's ./configure then ends the build."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.apt_repository import build_tarball
from tests.support.playbooks import copy_checkout
from tools import debian

pytestmark = pytest.mark.long
CUDA = {"gpus": [{"arch": "7.5"}], "nvidia_driver": "580.95"}
#: A release for each compiler and major version of Bazel. Where conda-forge lacks the catalog's Bazel, its nearest.
TOOLCHAINS = {"2.2": "4.2.2", "2.10": "5.4.1", "2.15": "6.0.0", "2.17": "6.5.0", "2.19": "6.5.0", "2.21": "7.7.1"}


@pytest.fixture(scope="module")
def rehearse(playbook_in, tmp_path_factory, cache_dir, x86_64):
    """Gives the message with which the build ends, and its log."""
    directory = tmp_path_factory.mktemp("rehearsal")
    source = build_tarball(directory / "source.tar", {"tensorflow/configure": b"echo 'ERROR: rehearsed'; exit 1"})

    def run(release, bazel=None, own=(), **more):
        for builds in (directory / "root/cache/builds", cache_dir / "builds"):
            shutil.rmtree(builds, ignore_errors=True)
        options = {"source": source, "bazel": bazel or TOOLCHAINS[release], **dict(own)}
        settings = {"root": directory / "root", "build": options, "build_disk": 5, "build_jobs": 2, **more}
        problem = playbook_in(directory)("build_wheel.yml", tensorflow=release, **settings).problem()
        log = re.search(r"/\S+/log", problem["fix"])
        return problem["message"], Path(log[0]).read_text() if log else ""

    return run


def test_no_toolchain_is_left_out(catalog):
    def of(release):
        return next(x.compiler for x in tools if tuple(map(int, x.releases[2:].split("."))) <= release)

    tools = catalog.building.toolchains
    tried = [of(tuple(map(int, release.split(".")))) for release in TOOLCHAINS]
    assert [each for each in tools if each.compiler not in tried] == []


@pytest.mark.parametrize("release", TOOLCHAINS)
def test_for_the_cpu(release, rehearse):
    message, log = rehearse(release)
    assert message.endswith("ERROR: rehearsed") and "op.done" in log, log


@pytest.mark.parametrize("release", ["2.15", "2.17", "2.19"])
def test_for_cuda(release, rehearse):
    message, log = rehearse(release, hardware=CUDA)
    assert message.endswith("ERROR: rehearsed") and "kernel.done" in log, log


def test_the_real_configure_takes_our_toolkit(rehearse, tmp_path, container_environment):
    """The source is 2.14.1's, with the recipe of 2.15: only NVIDIA's own repository has the nvcc of 2.14."""
    own = {"source": debian.tensorflow_source(tmp_path), "options": ["--experimental_repository_disable_download"]}
    message, log = rehearse("2.15", "6.5.0", own, hardware=CUDA)
    configuring, __, building = log.partition("== starting Bazel")
    assert building, message
    assert "Found CUDA 12.2" in configuring and "Found cuDNN 8" in configuring and "Please specify" not in configuring
    assert "download is disabled" in building


def without(*names):
    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items() if not key.startswith(names)}
        if isinstance(value, list):
            return [changed(each) for each in value if not (isinstance(each, str) and each.startswith(names))]
        return value

    return changed


def without_git(data):
    return {**data, "steps": [{**step, "tools": {}} for step in data["steps"]]}


#: A fix -> its file of the catalog, what takes it out, a release, its hardware, and what the build then says.
FIXES = {
    "c++-headers": ("builds", without("libstdcxx-devel", "libgcc-devel"), "2.19", {}, r"step op .*error: "),
    "patchelf": ("builds", without("edits"), "2.17", {}, "patchelf: .*not found"),
    "lld": ("builds", without("lld"), "2.19", CUDA, "invalid linker name"),
    "toolkit": ("tools", without("cuda-nvprune"), "2.15", CUDA, "nvprune.*No such file"),
    "numpy": ("builds", without("numpy<1.19"), "2.2", {}, "PyUFuncGenericFunction"),
    "offsetof": ("builds", without("--copt=-Wno-gnu-offsetof"), "2.19", {}, r"offsetof\.c.*error: "),
    "binutils": ("builds", without("GCC_HOST_COMPILER_PREFIX"), "2.15", CUDA, "step binutils"),
    "git": ("builds", without_git, "2.2", {}, "step git"),
}


@pytest.mark.parametrize("fix", FIXES)
def test_it_fails_without(fix, rehearse, tmp_path):
    name, change, release, hardware, said = FIXES[fix]
    checkout = copy_checkout(tmp_path / "checkout")
    path = checkout / f"catalog/{name}.yml"
    path.write_text(json.dumps(change(yaml.safe_load(path.read_text()))))
    more = {"checkout": checkout, "hardware": hardware or {"gpus": []}}
    message, log = rehearse(release, **more)
    assert re.search(said, message) and "== failed: the rehearsal" in log, log
