"""Exported images and the manual's Dockerfile, in the tools that run them."""

import json
import os
import shutil
import ssl
import subprocess
import tarfile

import pytest

from plugins.module_utils.common.fs import sha256_of
from tests.support.command import Command
from tests.support.manual import example
from tests.support.playbooks import TRAIN, copy_checkout
from tools import docker
from tools.conda_programs import program

pytestmark = pytest.mark.long
LOCKED_DOWN = ("run", "--rm", "--read-only", "--network=none", "--user=1000")


def docker_says(*words):
    return subprocess.check_output(["docker", *words], text=True)


@pytest.fixture(scope="module")
def project(container_environment, x86_64, tmp_path_factory):
    """Gives what makes a locked one. Its `export` also loads the image."""
    cache, loaded = tmp_path_factory.mktemp("cache"), []

    def export(tfrig, *options, base=container_environment[docker.IMAGE_VARIABLE]):
        exported = tfrig.env("export", "oci", f"--base={base}", *options)["export"]
        docker_says("load", f"--input={exported['path']}")
        loaded.append(exported["image"])
        return exported

    def make(*options, **settings):
        directory = tmp_path_factory.mktemp("project")
        (directory / "tfrig.yml").write_text(json.dumps({"name": "Thesis", **settings}))
        tfrig = Command(directory, directory / "root", cache)
        tfrig("lock", *options)
        return tfrig

    make.export = export
    yield make
    docker_says("rmi", "--force", *set(loaded))


def layers(path):
    with tarfile.open(path) as archive:
        return [
            (name, archive.getmember(name).size)
            for name in json.load(archive.extractfile("manifest.json"))[0]["Layers"]
        ]


def verified(image, *options):
    return {
        x["name"]: x["status"]
        for x in json.loads(docker_says(*LOCKED_DOWN, image, "tfrig-verify", "--json", *options))["checks"]
    }


class TestForTheCpu:
    @pytest.fixture(scope="class")
    @staticmethod
    def tfrig(project):
        return project(tensorflow="2.15", mpi="mpich")

    @pytest.fixture(scope="class")
    @staticmethod
    def first(tfrig, project):
        return project.export(tfrig)

    def test_it_trains_and_verifies_itself_as_any_user_on_a_read_only_root(self, first):
        assert docker_says(*LOCKED_DOWN, first["image"], "python", "-c", TRAIN) == "trained 2.15.1\n"
        checks = verified(first["image"])
        assert set(checks.values()) == {"passed"} and {"fit", "xla", "tensorboard", "mpi"} <= checks.keys()

    def test_it_has_the_labels_and_no_installer(self, first):
        labels = json.loads(docker_says("inspect", "--format={{json .Config.Labels}}", first["image"]))
        assert [labels[f"org.opencontainers.image.{name}"] for name in ("title", "version")] == ["Thesis", "2.15.1"]
        names = "-name uv -o -name micromamba -o -name pip -o -name 'pip[3-]*' -o -name ensurepip -o -name 'ansible*'"
        assert docker_says(*LOCKED_DOWN, first["image"], "sh", "-c", f"find /opt {names}") == ""

    def test_it_trains_under_apptainer(self, first, tmp_path):
        apptainer, variables = program("apptainer", "1"), {"PATH": "/usr/bin:/bin", "HOME": tmp_path}
        build = [apptainer, "build", "--sandbox", tmp_path / "image", f"oci-archive:{first['path']}"]
        subprocess.run(build, env=variables, check=True)
        said = subprocess.check_output(
            [apptainer, "exec", "--userns", tmp_path / "image", "python", "-c", TRAIN], env=variables
        )
        assert said == b"trained 2.15.1\n"

    def test_the_same_base_as_an_archive_gives_the_same_bytes(self, first, tfrig, container_environment, tmp_path):
        docker_says("save", f"--output={tmp_path / 'my: base.tar'}", container_environment[docker.IMAGE_VARIABLE])
        options = (f"--base={tmp_path / 'my: base.tar'}", f"--output={tmp_path}")
        second = tfrig.env("export", "oci", *options, variables={"TMPDIR": "/var/tmp"})["export"]
        assert second["digest"] == first["digest"] and sha256_of(second["path"]) == sha256_of(first["path"])

    def test_a_small_package_changes_only_the_last_few_bytes(self, first, tfrig, container_environment, tmp_path):
        (tfrig.directory / "tfrig.yml").write_text('{name: Thesis, tensorflow: "2.15", mpi: mpich, packages: [tqdm]}')
        tfrig("lock")
        base = container_environment[docker.IMAGE_VARIABLE]
        before = layers(first["path"])
        after = layers(tfrig.env("export", "oci", f"--base={base}", f"--output={tmp_path}")["export"]["path"])
        same = next(number for number, pair in enumerate(zip(before, after, strict=True)) if pair[0] != pair[1])
        share = sum(size for __, size in after[same:]) / sum(size for __, size in after)
        print(f"changed: {share:.1%}")
        assert share < 0.05

    def test_it_is_no_base_for_another(self, first, tfrig):
        assert "tfrig's already" in tfrig("export", "oci", f"--base={first['path']}", "-o", "x.tar", status=1).stderr


def test_an_old_release_for_cuda_has_nvidias_libraries_first_and_fails_where_it_has_no_gpu(project):
    tfrig = project("--gpu=T4", tensorflow="1.15")
    image = project.export(tfrig, "--gpu=T4")["image"]
    history = docker_says("history", "--format={{.CreatedBy}}", image).splitlines()[::-1]
    assert [line for line in history if line.startswith("tfrig")][:2] == ["tfrig: cuda", "tfrig: cudnn"]
    checks = verified(image, "--without-gpu")
    assert checks["libraries"] == checks["fit"] == "passed" and "failed" not in checks.values()
    failed = subprocess.run(
        ["docker", *LOCKED_DOWN, image, "tfrig-verify"], capture_output=True, text=True, check=False
    )
    assert failed.returncode == 1 and "failed  preflight" in failed.stdout and "--gpus all" in failed.stderr


def test_the_manuals_dockerfile_installs_a_frozen_lock_and_no_other(project, container_environment, tmp_path):
    """Its base gets this machine's certificate authorities, and our source."""
    copy_checkout(tmp_path / "source")
    shutil.copy(os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile, tmp_path / "ca.pem")
    base = (
        f"FROM {container_environment[docker.IMAGE_VARIABLE]}\nCOPY . /\nENV PIP_CERT=/ca.pem SSL_CERT_FILE=/ca.pem\n"
    )
    (tmp_path / "Dockerfile").write_text(base)
    tfrig = project(name="thesis", tensorflow="2.15")
    (tfrig.directory / "Dockerfile").write_text(
        example("ci.md", "dockerfile").replace("ubuntu:24.04", "tfrig-test:base")
    )
    build = ["build", "--network=host", "--force-rm", "--build-arg=GPU=none", "--build-arg=TFRIG=/source"]
    build += ["--tag=tfrig-test:frozen", tfrig.directory]
    try:
        docker_says("build", "--tag=tfrig-test:base", tmp_path)
        docker_says(*build)
        assert docker_says("run", "--rm", "tfrig-test:frozen", "python", "-c", TRAIN) == "trained 2.15.1\n"
        (tfrig.directory / "tfrig.yml").write_text('{name: thesis, tensorflow: "2.16"}')
        stale = subprocess.run(["docker", *build], capture_output=True, text=True, check=False)
        assert stale.returncode and "was made for another request" in stale.stdout + stale.stderr
    finally:
        docker_says("rmi", "--force", "tfrig-test:frozen", "tfrig-test:base")


def test_a_conda_package_is_in_the_bill_and_runs_in_the_image_and_the_dev_group_is_in_neither(project):
    tfrig = project(tensorflow="1.15", wheel="official", conda_packages=["jq"], groups={"dev": ["iniconfig"]})
    with open(tfrig.env("export", "cyclonedx")["export"]["path"]) as bill:
        names = {component["name"] for component in json.load(bill)["components"]}
    assert "jq" in names and "iniconfig" not in names
    image = project.export(tfrig)["image"]
    assert docker_says(*LOCKED_DOWN, image, "jq", "-n", "1 + 1") == "2\n"
    finding = "import importlib.util; print(importlib.util.find_spec('iniconfig'))"
    assert docker_says(*LOCKED_DOWN, image, "python", "-c", finding) == "None\n"
