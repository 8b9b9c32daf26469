import subprocess

import pytest

from tests.support.playbooks import CHECKOUT

#: Each runs without the scenario's own long tests, or with them.
QUICK_AND_WHOLE = [pytest.param(False, id="quick"), pytest.param(True, id="whole", marks=pytest.mark.long)]


def molecule(scenario, environment, whole=True):
    chosen = {"PYTEST_ADDOPTS": "-m 'long or not long'" if whole else "-m 'not long'"}
    result = subprocess.run(
        ["molecule", "test", "--scenario-name", scenario],
        cwd=CHECKOUT,
        env={**environment, **chosen, "MOLECULE_GLOB": "molecule/*/molecule.yml", "NO_COLOR": "1", "COLUMNS": "200"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(result.stdout)
    assert result.returncode == 0
    assert " passed" in result.stdout, "testinfra ran no test"


@pytest.mark.parametrize("whole", QUICK_AND_WHOLE)
def test_default(whole, container_environment):
    molecule("default", container_environment, whole)


@pytest.mark.parametrize("whole", QUICK_AND_WHOLE)
def test_cuda(whole, container_environment, x86_64):
    molecule("cuda", container_environment, whole)


@pytest.mark.long
@pytest.mark.parametrize("release", ["2.10", "2.15", "2.16"])
def test_cuda_on_an_older_release(release, container_environment, x86_64):
    molecule("cuda", {**container_environment, "TFRIG_TEST_TENSORFLOW": release})


@pytest.mark.parametrize("real_module", ["", pytest.param("yes", marks=pytest.mark.long)], ids=["quick", "real-module"])
def test_driver(real_module, container_environment, x86_64):
    molecule("driver", {**container_environment, "TFRIG_TEST_REAL_MODULE": real_module})


@pytest.mark.long
@pytest.mark.parametrize("scenario", ["lifecycle", "components", "build", "fleet", "cluster"])
def test_long_scenario(scenario, container_environment, x86_64):
    molecule(scenario, container_environment)
