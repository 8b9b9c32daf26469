import json
import re
from pathlib import Path

import pytest
from packaging.version import Version

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.playbooks import copy_checkout
from tests.support.releases import NEWEST_SERIES


def lock_of(outcome):
    return read_lock(Path(outcome.succeeded().env["lock"]))


def test_the_same_inputs_give_the_same_bytes_and_no_url(playbook, tmp_path, x86_64):
    """The wheel's own extra would not resolve."""
    request = {"tensorflow": "2.15.0", "accelerator": "cuda"}
    texts = [
        Path(playbook("lock.yml", lock_dir=tmp_path / name, **request).succeeded().env["lock"]).read_text()
        for name in ("one", "two")
    ]
    assert texts[0] == texts[1]
    assert "://" not in texts[0] and str(tmp_path) not in texts[0]
    assert "nvidia_cudnn_cu12-8.9.4.25" in texts[0] and "tensorrt" not in texts[0]
    assert not (tmp_path / "my root").exists()


@pytest.mark.long
def test_a_lock_outlives_a_newer_catalog_until_it_is_renewed(playbook, tmp_path, dead_url):
    older = copy_checkout(tmp_path / "older")
    wheels = older / "catalog/wheels.yml"
    wheels.write_text(
        re.sub(rf"^    {re.escape(NEWEST_SERIES)}\.\d+: .*\n", "", wheels.read_text(), flags=re.MULTILINE).replace(
            "  versions:\n  glibc", "  versions: {}\n  glibc"
        )
    )
    first = lock_of(playbook("lock.yml", checkout=older))
    assert Version(first.stack.tensorflow) < Version(NEWEST_SERIES)
    again = playbook("lock.yml", proxy=dead_url)
    assert lock_of(again) == first and not again.changed
    extended = lock_of(playbook("lock.yml", packages=["tomli-w"]))
    assert {file.name for file in set(extended.files) ^ set(first.files)} == {"tomli-w"}
    renewed = playbook("lock.yml", "-e", "tfrig_update=yes")
    assert Version(lock_of(renewed).stack.tensorflow) >= Version(NEWEST_SERIES)
    assert f"TensorFlow changes from {first.stack.tensorflow}" in renewed.output and "dropped: " in renewed.output


@pytest.mark.long
def test_update_by_name_moves_only_that(playbook):
    lock_of(playbook("lock.yml", packages=["six==1.15.0", "termcolor==2.0.1"]))
    loosened = lock_of(playbook("lock.yml")).packages
    assert (loosened["six"], loosened["termcolor"]) == ("1.15.0", "2.0.1")
    moved = lock_of(playbook("lock.yml", update=["six"])).packages
    assert [name for name in moved if moved[name] != loosened[name]] == ["six"]


@pytest.mark.long
def test_a_users_package_that_needs_numpy_2_is_explained(playbook, tmp_path):
    problem = playbook("lock.yml", tensorflow="2.10", packages=["numpy>=2"]).problem()
    assert problem["code"] == "packages-conflict" and "compiled against NumPy 1" in problem["message"]
    assert not (tmp_path / "locks").exists()


@pytest.mark.long
def test_a_requirements_file_of_2018_locks_with_its_source_packages(playbook, tmp_path, x86_64):
    (tmp_path / "requirements.txt").write_bytes("# the paper's\r\ntensorflow-gpu==1.14\r\ntqdm\r\n".encode("utf-16"))
    lock = lock_of(playbook("lock.yml", requirements="requirements.txt", wheel="official"))
    assert (lock.stack.tensorflow, lock.stack.python, lock.stack.package) == ("1.14.0", "3.7", "tensorflow")
    assert "tqdm" in lock.packages and [file.name for file in lock.files if file.is_source] == ["gast"]
    assert "setuptools" in [file.name for file in lock.files if file.component == "build_tool"]


def test_frozen_and_damaged_locks(playbook):
    assert playbook("gpu_box.yml", frozen=True).problem()["code"] == "lock-missing"
    path = Path(playbook("lock.yml").succeeded().env["lock"])
    assert playbook("gpu_box.yml", frozen=True, packages=["six"]).problem()["code"] == "lock-stale"
    path.write_text(path.read_text()[:5000])
    assert playbook("gpu_box.yml").problem()["code"] == "lock-damaged"
    assert len(path.read_text()) == 5000
    assert lock_of(playbook("lock.yml", update=True))


def test_hosts_share_a_lock_and_the_driver_is_checked_against_it(playbook, tmp_path, x86_64):
    """The inventory is a directory, which Ansible reads whole: the locks in it must not disturb that."""

    def host(driver, **more):
        return {"tfrig_hardware": {"gpus": [{"arch": "7.5"}], "nvidia_driver": driver}, **more}

    def run(hosts):
        (tmp_path / "inventory/hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        return playbook.func(tmp_path, "lock.yml", inventory=tmp_path / "inventory", probe=False, cache_dir=cache)

    cache = playbook.keywords["cache_dir"]
    (tmp_path / "inventory").mkdir()
    hosts = {"a": host("535.161.08"), "b": host("580.95.05"), "c": host("580.95.05", tfrig_tensorflow="2.18")}
    assert run(hosts).succeeded().output.count(": locking ") == 2
    outcome = run({**hosts, "old": host("470.256.02")})
    assert ": locking " not in outcome.output and "Unable to parse" not in outcome.output
    assert len(list(tmp_path.glob("inventory/locks/*.lock.txt"))) == 2
    (problem,) = outcome.reports["old"]["envs"]["default"]["problems"]
    assert problem["code"] == "driver-too-old" and "tfrig_update: true to lock TensorFlow 2.14.1" in problem["fix"]
    assert outcome.reports["b"]["status"] == "planned"


@pytest.mark.parametrize("source", ["pypi", "conda"])
def test_a_registry_out_of_reach_is_named_and_its_password_is_not(source, playbook, dead_url, tmp_path):
    mirrors = {source: dead_url.replace("://", "://me:hunter2@") + "/mirror"}
    (tmp_path / "secret.json").write_text(json.dumps({"tfrig_mirrors": mirrors}))
    outcome = playbook("gpu_box.yml", "-vvv", "-e", "@secret.json")
    problem = outcome.problem()
    assert problem["code"] == "registry-unreachable" and f"tfrig_mirrors.{source}" in problem["fix"]
    assert "hunter2" not in outcome.output + json.dumps(outcome.report)
    assert not (tmp_path / "my root").exists()
