"""Two hosts that are this machine. The scenario `cluster` has real ones."""

import json
import sys

import pytest


@pytest.mark.long
@pytest.mark.parametrize(
    ("release", "mpi"), [("1.15", "mpich"), ("2.2", "openmpi"), ("2.8", "mpich"), ("latest", "openmpi")]
)
def test_old_and_new_releases_train_together(release, mpi, playbook, tmp_path, x86_64):
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"one": local, "two": local}}}))
    settings = {"inventory": tmp_path / "hosts.json", "root": tmp_path / "root", "tensorflow": release, "mpi": mpi}
    playbook("gpu_box.yml", "--limit=one", **settings).succeeded()
    for report in (
        playbook("cluster_check.yml", "--forks=1", cluster_timeout=150, **settings).succeeded().reports.values()
    ):
        checks = {each["name"]: each["status"] for each in report["envs"]["default"]["checks"]}
        assert checks["cluster-train"] == checks["cluster-mpi"] == "passed"
    assert playbook("cluster_check.yml", "--limit=one", **settings).problem()["code"] == "cluster-size"
