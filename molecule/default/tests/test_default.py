import pytest
import testinfra

from plugins.plugin_utils.catalog.loader import shipped_catalog
from tests.support.playbooks import TRAIN

ROOT = "/home/tester/.local/share/tfrig"
ENV = f"{ROOT}/envs/default"


@pytest.fixture(scope="module")
def host():
    return testinfra.get_host("docker://tester@tfrig-default")


def test_the_host_has_no_tools_that_could_have_helped(host):
    assert not [tool for tool in ("pip", "pip3", "gcc", "curl", "sudo", "uv", "conda") if host.exists(tool)]


def test_the_newest_tensorflow_trains_in_an_empty_environment(host):
    assert (
        host.check_output("env -i %s -c %s", f"{ENV}/bin/python", TRAIN) == f"trained {shipped_catalog().releases[0]}"
    )


def test_nothing_outside_root_was_written(host):
    others = host.check_output(f"find /home/tester -path {ROOT} -prune -o -type f -newer /etc/passwd -print").split()
    assert [
        path for path in others if not path.endswith(("/.keras/keras.json", "/.profile")) and "/.bash" not in path
    ] == []


def test_verify_passes_and_says_what_it_checked(playbook):
    outcome = playbook("verify.yml").succeeded()
    assert not outcome.changed and outcome.report["hardware"]["container"]
    checks = {check["name"]: check["status"] for check in outcome.env["checks"]}
    optimized = ["mkl_dnn"] if "avx2" in outcome.report["hardware"]["cpu_flags"] else []
    assert checks == dict.fromkeys(("import", "fit", "save-load", "autograph", "xla", *optimized), "passed")


@pytest.mark.long
def test_a_second_machine_gets_the_same_files_from_the_lock(host, playbook):
    playbook("gpu_box.yml", "-e", "ansible_host=tfrig-default-second", frozen=True).succeeded()
    listing = f"cd {ROOT} && find . -type f -print0 | sort -z | xargs -0 sha256sum"
    first = set(host.check_output(listing).splitlines())
    second = set(testinfra.get_host("docker://tester@tfrig-default-second").check_output(listing).splitlines())
    assert len(first) > 20_000
    records = {f"./generations/default/1/.tfrig/{name}.json" for name in ("generation", "inputs", "snapshot")}
    assert {line.split()[1] for line in first ^ second} <= records
