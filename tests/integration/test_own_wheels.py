"""Wheels that the catalog does not have, or only describes."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.pypi import Target, pypi_files
from tests.support.apt_repository import DirectoryServer
from tests.support.compiled_wheels import compiled_wheel
from tests.support.mirror import Mirror
from tests.support.playbooks import copy_checkout

LINKS = {"libmklml_intel.so": "MKL_Get_Max_Threads", "libmpich.so.12": "MPI_Get_library_version"}
CALL = """
import ctypes, tensorflow as tf
text = ctypes.create_string_buffer(9000)
tf.core.call_MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
print(text.value.split()[0].decode(), tf.core.call_MKL_Get_Max_Threads(None, None) > 0)
"""


@pytest.mark.long
def test_a_community_wheel_gets_the_libraries_that_it_turns_out_to_link(playbook, tmp_path, x86_64):
    name = "tensorflow-1.6.0-cp36-cp36m-linux_x86_64.whl"
    compiled_wheel(tmp_path / "served/mind/wheels/releases/download/tf1.6-cpu", name, LINKS)
    checkout = copy_checkout(tmp_path / "checkout")
    play = {"hosts": "all", "gather_facts": False, "roles": ["tfrig.stack.tf_wheel"]}
    play["tasks"] = [{"tfrig.stack.generation": {"state": "assembled"}}]
    (checkout / "mine.yml").write_text(json.dumps([play]))
    with DirectoryServer(tmp_path / "served") as url:
        settings = {"wheel": "mind-tf1.6-cpu", "mirrors": {"github": url}}
        locked = playbook("lock.yml", **settings).succeeded()
        assert "hash-recorded" in [warning["code"] for warning in locked.env["warnings"]]
        assert locked.env["exact_versions"].keys() == {"mklml", "mpich"}
        playbook("mine.yml", checkout=checkout, **settings).succeeded()
    python = tmp_path / "my root/generations/default/1/bin/python"
    assert subprocess.check_output([python, "-c", CALL], env={}, text=True) == "MPICH True\n"
    assert "avx2" in read_lock(Path(locked.env["lock"])).needs.cpu_flags


def test_a_url_keeps_its_secrets_and_a_changed_file_is_refused(playbook, tmp_path, x86_64):
    path = compiled_wheel(tmp_path)
    with Mirror() as mirror:
        mirror.login, mirror.files[path.name] = "me:w4lrus", path.read_bytes()
        url = f"{mirror.url.replace('//', '//me:w4lrus@')}/files/{path.name}?token=n4rwhal"
        locked, gone = playbook("lock.yml", "-vvv", wheel=url).succeeded(), url.replace("2.1.0", "2.1.1")
        failed = playbook("lock.yml", wheel=gone)
    assert failed.problem()["code"] == "file-gone" and "tfrig_wheel" in failed.problem()["fix"]
    shown = locked.output.partition("PLAY [")[2] + failed.output + Path(locked.env["lock"]).read_text()
    assert "w4lrus" not in shown and "n4rwhal" not in shown
    compiled_wheel(tmp_path, options=["-O2"])
    assert playbook("plan.yml", wheel=path.name).problem()["code"] == "hash-mismatch"


@pytest.mark.long
def test_intels_1_15_by_path_with_no_catalog_entry_and_its_benchmark(playbook, tmp_path, cache_dir, x86_64):
    sources = Sources(parse_settings({"tfrig_cache_dir": str(cache_dir)}, None, local=True), tmp_path)
    (file,) = pypi_files({"intel-tensorflow": "1.15.2"}, {}, Target("3.7", "x86_64", "2.31"), sources)
    sources.fetch([file])
    sources.cache.path(file).rename(tmp_path / file.file)
    checkout = copy_checkout(tmp_path / "checkout")
    entries = yaml.safe_load((checkout / "catalog/wheels.yml").read_text())
    (checkout / "catalog/wheels.yml").write_text(json.dumps([x for x in entries if "intel" not in x["package"]]))
    settings = {"checkout": checkout, "wheel": file.file, "wheel_sha256": file.sha256, "with": ["mkl_dnn"]}
    assert playbook("plan.yml", **settings).succeeded().env["tensorflow"] == "1.15.2"
    installed = playbook("gpu_box.yml", **settings).succeeded().env
    assert {"fit", "mkl_dnn"} <= {check["name"] for check in installed["checks"] if check["status"] == "passed"}

    assert (
        playbook("gpu_box.yml", checkout=checkout, wheel=compiled_wheel(tmp_path)).problem()["code"]
        == "verification-failed"
    )
    measured = playbook("benchmark.yml", checkout=checkout, benchmark_rounds=2).succeeded()
    assert measured.env["generation"] == 1 and measured.env["benchmark"]["beside"].endswith(" 1.15.2")
    for name, each in measured.env["benchmark"]["workloads"].items():
        assert 0 < each["lowest"] <= each["ratio"] <= each["highest"] and f"{each['ratio']:.2f}x" in measured.output
        assert name in (tmp_path / "reports/localhost.default.svg").read_text()
    assert playbook("gc.yml").succeeded().report["cleaned"]["generations"] == ["generation 1 of tfrig-benchmark"]
