"""Real installs on the CPU. The tests of one class share an environment, which each of them leaves as it is."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.boxes import installed, run_suite
from tests.support.playbooks import CHECKOUT, TRAIN, copy_checkout


class TestAnOldRelease:
    @pytest.fixture(scope="class")
    @staticmethod
    def box(playbook_in, tmp_path_factory):
        return installed(playbook_in, tmp_path_factory, tensorflow="2.10", packages=["pandas", "tabulate"])

    def test_it_trains_beside_a_package_that_would_bring_numpy_2(self, box):
        assert box.python("-c", "import pandas, numpy; print(numpy.__version__)").startswith("1.")
        assert box.python("-c", TRAIN) == "trained 2.10.1"

    def test_the_run_shows_progress_and_ends_with_the_command(self, box):
        assert re.search(r"fetched \d+ MB of \d+ MB \(100%", box.first.output)
        assert f"source '{box.link}/bin/activate'" in box.first.output

    def test_children_and_scripts_work_in_an_empty_environment(self, box):
        inner = "import sys, pandas; print(sys.prefix)"
        child = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {inner!r}], env={{}})"
        assert box.python("-c", child) == str(box.link.resolve())
        assert "usage" in box.python("--help", program="tabulate").lower()

    def test_bytecode_is_ready_and_the_interpreter_has_its_certificates(self, box):
        log = subprocess.run(
            [box.link / "bin/python", "-v", "-c", "import tensorflow"],
            env={},
            capture_output=True,
            text=True,
            check=True,
        )
        assert len(re.findall(r"^# code object from '.*\.pyc'", log.stderr, re.MULTILINE)) > 1000
        # The start-up hooks are the generation's own files, and no store entry's.
        assert re.findall(r"^# code object from .*/(.*\.py)$", log.stderr, re.MULTILINE) == [
            "_tfrig_start.py",
            "_tfrig_cores.py",
        ]
        assert int(box.python("-c", "import ssl; print(len(ssl.create_default_context().get_ca_certs()))")) > 50

    def test_the_gpu_checks_compare_results_on_each_device(self, box):
        """Two logical CPUs stand in for GPUs, and the second is made to compute wrongly."""
        suite = (CHECKOUT / "tests/fixtures/check_fake_gpus.py").read_text()
        results = run_suite(box.link, "fake", {"check_fake.py": suite}, gpu_count=2, checks=["xla"])
        assert {result["name"]: result["status"] for result in results} == {
            **dict.fromkeys(("gpus", "gpu0-matmul", "gpu0-convolution", "gpu0-xla"), "passed"),
            **{"gpu1-matmul": "failed", "gpu1-convolution": "passed", "gpu1-xla": "passed"},
        }

    def test_a_second_run_changes_nothing_and_needs_no_network(self, box, dead_url):
        outcome = box.again(proxy=dead_url).succeeded()
        assert not outcome.changed and outcome.env["generation"] == 1

    def test_check_mode_tells_and_does_nothing(self, box):
        before = Path(box.first.env["lock"]).read_text()
        outcome = box.again("gpu_box.yml", "--check", "--diff", packages=["tomli-w"]).succeeded()
        assert "+tomli-w" in outcome.output and outcome.env["download_bytes"] is not None
        assert Path(box.first.env["lock"]).read_text() == before
        assert os.listdir(box.link.resolve().parent) == ["1"]

    def test_a_wrong_hash_stops_before_anything_is_installed(self, box, tmp_path):
        locks = shutil.copytree(box.directory / "locks", tmp_path / "locks")
        settings = {"packages": ["pandas", "tabulate", "tomli-w"], "lock_dir": locks}
        path = Path(box.again("lock.yml", **settings).succeeded().env["lock"])
        path.write_text(re.sub(r"(tomli_w.*\n.*\n  sha256: ).*", r"\g<1>" + "f" * 64, path.read_text()))
        problem = box.again(**settings).problem()
        assert problem["code"] == "hash-mismatch" and "tomli_w" in problem["message"]
        assert box.link.resolve().name == "1"

    @pytest.mark.long
    def test_dropping_a_package_is_told_and_a_running_job_keeps_it(self, box, tmp_path):
        settings = {"envs": {"job": {}}, "lock_dir": tmp_path}
        link = Path(box.again(**settings).succeeded().report["envs"]["job"]["path"])
        late = "import sys; print(flush=True); sys.stdin.read(); import tabulate"
        with subprocess.Popen([link / "bin/python", "-c", late], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
            job.stdout.readline()
            # A setting that differs at every look must not make the roles take themselves to be alone.
            outcome = box.again(packages=["pandas"], apt_timeout="{{ 100000 | random }}", **settings).succeeded()
            job.stdin.close()
        assert job.returncode == 0
        env = outcome.report["envs"]["job"]
        (change,) = [change for change in env["changes"] if "tabulate" in change]
        assert change in outcome.output
        assert env["generation"] == 2 and not (link / "bin/tabulate").exists()

    def test_a_component_role_works_alone_and_tells_where_it_is(self, box):
        tasks = [
            {"import_role": {"name": "tfrig.stack.python"}},
            {"copy": {"content": "{{ tfrig_python_result | to_json }}", "dest": str(box.directory / "told.json")}},
        ]
        (box.directory / "mine.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        collections = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "collections")}
        box.again("mine.yml", checkout=box.directory, environment=collections, root=box.directory / "other").succeeded()
        told = json.loads((box.directory / "told.json").read_text())
        assert subprocess.check_output([f"{told['paths'][0]}/bin/python", "-V"], text=True).startswith("Python 3.10.")
        assert told["version"] == "3.10" and not (box.directory / "other/envs").exists()


@pytest.mark.long
class TestKeras2:
    @pytest.fixture(scope="class")
    @staticmethod
    def box(playbook_in, tmp_path_factory):
        return installed(playbook_in, tmp_path_factory, tensorflow="2.18", **{"with": ["keras2"]})

    def test_tf_keras_is_installed_and_selected(self, box):
        assert box.python("-c", "import tensorflow as tf; print(tf.keras.Model.__module__)").startswith("tf_keras.")
        assert "keras2" in [check["name"] for check in box.first.env["checks"] if check["status"] == "passed"]
        assert len(list(box.link.glob("lib/*/site-packages/tensorflow*2.18*.dist-info"))) == 1

    def test_an_import_that_works_is_not_enough(self, box):
        """Keras 3.16 cannot save beside NumPy 1. The catalog knows; without that rule, verification finds it."""
        request = {"with": [], "packages": ["numpy<2", "keras==3.16.0"]}
        assert "needs NumPy 2 to save" in box.again(**request).problem()["message"]
        unaware = copy_checkout(box.directory / "unaware")
        rules = unaware / "catalog/rules.yml"
        rules.write_text(rules.read_text().replace("keras<3.16", "keras<4"))
        outcome = box.again(checkout=unaware, **request)
        assert outcome.problem()["code"] == "verification-failed"
        checks = {check["name"]: check["status"] for check in outcome.env["checks"]}
        assert (checks["import"], checks["save-load"]) == ("passed", "failed")
        assert os.listdir(box.link.resolve().parent) == ["1"] and box.python("-c", "import tf_keras") == ""


def test_too_little_disk_is_found_before_the_download(playbook, tmp_path):
    path = Path(playbook("lock.yml").succeeded().env["lock"])
    path.write_text(re.sub(r"(  size: \d+)", r"\g<1>000000", path.read_text()))
    outcome = playbook("gpu_box.yml")
    assert outcome.problem()["code"] == "disk-too-small" and "fetching" not in outcome.output
    assert not (tmp_path / "my root").exists()


def test_a_locked_install_with_its_registry_out_of_reach(playbook, tmp_path, dead_url):
    playbook("lock.yml").succeeded()
    outcome = playbook("gpu_box.yml", proxy=dead_url, cache_dir=tmp_path / "cache")
    assert outcome.problem()["code"] == "registry-unreachable"
    assert not (tmp_path / "my root").exists()


def test_verify_says_when_nothing_is_installed(playbook):
    assert playbook("verify.yml").problem()["code"] == "not-installed"
