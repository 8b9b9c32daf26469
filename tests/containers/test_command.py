"""The command as a new user gets it: outside the checkout, in a container with Python and git."""

import os
import ssl
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support.containers import container
from tests.support.playbooks import CHECKOUT, TRAIN, copy_checkout, run_playbook
from tools import docker, ssh_hosts

pytestmark = pytest.mark.long
SET_UP = """
apt-get update -qq; apt-get install -qq --no-install-recommends git python3-venv pipx > /dev/null
useradd -m first; useradd -m second; git config --system safe.directory '*'
git config --system user.name tester; git config --system user.email tester@example.org
"""
#: Of every file in an environment that the lock has put there.
DIGEST = (
    "cd {}/lib/*/site-packages; find . -type f ! -name '*.pyc' | LC_ALL=C sort | xargs -d '\\n' sha256sum | sha256sum"
)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """It holds our repository, and a wheel that was built from its source package."""
    directory = tmp_path_factory.mktemp("shared")
    directory.chmod(0o777)
    source = copy_checkout(directory / "source")
    script = "git init -q; git add .; git -c user.name=tester -c user.email=tester@example.org commit -qm all"
    subprocess.run(["sh", "-ec", script], cwd=source, check=True)
    subprocess.run(
        [find_uv_bin(), "build", "-q", "--system-certs", "-p", sys.executable, "-o", directory, source], check=True
    )
    return directory


def machine(environment, shared, *options):
    authorities = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile
    options += (f"--volume={shared}:/shared", f"--volume={authorities}:/ca.pem:ro", "--env=LANG=C.UTF-8")
    options += tuple(f"--env={name}=/ca.pem" for name in ("PIP_CERT", "SSL_CERT_FILE"))
    return container(environment[docker.IMAGE_VARIABLE], shared, *options)


@pytest.fixture(scope="module")
def box(container_environment, shared, x86_64):
    with machine(container_environment, shared) as box:
        box.shell(SET_UP)
        yield box


def as_user(box, user, script, *arguments):
    try:
        return box.shell(f'cd; export PATH="$HOME/.local/bin:$PATH"; exec 2>&1; {script}', *arguments, user=user)
    except subprocess.CalledProcessError as error:
        pytest.fail(error.output)


@pytest.fixture(scope="module")
def first_day(box):
    """The first user installs tfrig and works on a project, which /shared/thesis then holds. Gives their output."""
    as_user(box, "first", "pipx install git+file://localhost/shared/source")
    steps = """
        mkdir thesis; cd thesis; printf %s "$1" > train.py
        tfrig install 2.15; tfrig add pandas; tfrig run python -Bc 'import pandas, train'
        git init -q; git add .; git commit -qm first; git clone -q . /shared/thesis
        tfrig remove pandas; tfrig rollback; tfrig run python -Bc 'import pandas, train'
    """
    return as_user(box, "first", steps, TRAIN)


@pytest.fixture(scope="module")
def shared_venv(box):
    """/shared/venv gets tfrig, by pip."""
    box.shell("python3 -m venv /shared/venv; /shared/venv/bin/pip install -q /shared/*.whl")


def test_a_new_user_installs_adds_runs_removes_and_rolls_back(first_day):
    assert first_day.count("trained 2.15.1") == first_day.count("+ pandas ") == 2
    assert first_day.count("- pandas ") == 1


def test_a_second_user_and_a_host_over_ssh_get_the_same_files(box, first_day, shared, tmp_path):
    tools = "python3 -m venv uv; uv/bin/pip install -q uv; uv/bin/uv tool install -q /shared/*.whl"
    as_user(
        box, "second", f"{tools}; git clone -q /shared/thesis; cd thesis; tfrig install --frozen; git diff --exit-code"
    )
    digest = DIGEST.format("~/.local/share/tfrig/envs/thesis")
    assert as_user(box, "second", digest) == as_user(box, "first", digest)
    hosts = ssh_hosts.start(tmp_path / "ssh", [name := f"tfrig-command-{os.getpid()}"])
    try:
        (tmp_path / "hosts.yml").write_text(str({"all": {"hosts": hosts}}))
        settings = {
            "project": shared / "thesis",
            "frozen": True,
            "fetch": "controller",
            "cache_dir": tmp_path / "cache",
        }
        run_playbook(tmp_path, "gpu_box.yml", inventory=tmp_path / "hosts.yml", **settings).succeeded()
        command = ["docker", "exec", f"--user={ssh_hosts.USER}", name, "sh", "-c", digest]
        assert subprocess.check_output(command, text=True) == as_user(box, "first", digest)
    finally:
        ssh_hosts.stop(tmp_path / "ssh")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "tensorflow~=2.15.0\npandas\n"),
        ("environment.yml", "dependencies:\n- python=3.11\n- pandas\n- pip:\n  - tensorflow==2.15.1\n"),
    ],
)
def test_install_alone_takes_a_repositorys_own_file(name, text, box, first_day):
    script = 'mkdir "for-$1"; cd "for-$1"; printf %s "$2" > "$1"; tfrig install; tfrig run python -c "$3"'
    said = as_user(box, "first", script, name, text, f"import pandas\n{TRAIN}")
    assert f"Taking the packages of {name}." in said and "trained 2.15.1" in said


def test_the_collection_comes_with_it_and_plans_offline(box, first_day, shared_venv, container_environment, shared):
    box.shell("chmod -R a+w /shared/*/")
    script = """
        /shared/venv/bin/tfrig plan 2.15 --gpu "RTX 4090"
        /shared/venv/bin/ansible-playbook tfrig.stack.gpu_box --check -e tfrig_project=/shared/thesis 2>&1
        echo here ansible_connection=local > /hosts; /shared/venv/bin/tfrig status --project /shared/thesis -i /hosts
    """
    command = ["docker", "run", "--rm", "--network=none", f"--volume={shared}:/shared", "--env=LANG=C.UTF-8"]
    said = subprocess.check_output(
        [*command, container_environment[docker.IMAGE_VARIABLE], "sh", "-ec", script], text=True
    )
    assert "CUDA 12.2" in said and "would be installed" in said and "Nothing is live" in said


def test_the_driver_needs_consent_and_goes_through_the_playbook(shared_venv, container_environment, shared):
    with machine(container_environment, shared, "--tmpfs=/sys/bus/pci/devices") as host:
        host.shell((CHECKOUT / "tests/fixtures/pass_for_a_gpu_host.sh").read_text())
        host.shell((CHECKOUT / "tests/fixtures/empty_modules.sh").read_text())
        install = "cd /home; /shared/venv/bin/tfrig install $1 2>&1 || echo status $?"
        said = host.shell(install, "")
        assert "--yes" in said and "status 1" in said and not host.shell("dpkg -l | grep nvidia || true")
        print(said := host.shell(install, "--yes"))
        assert "sudo reboot), and then run: tfrig install --yes" in said and "status 1" in said
        assert "nvidia-kernel-dkms" in host.shell("apt-mark showhold")
