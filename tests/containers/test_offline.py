"""A machine with no network at all is both controller and host. Root installs there under umask 077."""

import subprocess
import sys

from tests.support.playbooks import copy_checkout, run_playbook
from tools.conda_programs import program
from tools.docker import IMAGE_VARIABLE

STEPS = """
exec 2>&1  # Docker does not keep the order of two streams.
cp -a /checkout /opt/checkout && cd /opt/checkout && umask 077
./run gpu_box.yml -e tfrig_bundle=/bundle.tar
./run verify.yml -e tfrig_check_hashes=true
./run gpu_box.yml -e tfrig_bundle=/bundle.tar | grep changed=0
useradd -m tester
su tester -c '/opt/tfrig/envs/default/bin/python -c "import tensorflow as tf; print(tf.Session().run(tf.add(40, 2)))"'
echo "unreadable: $(su tester -c 'find /opt/tfrig ! -type l ! -readable' | wc -l)"
echo "writable: $(su tester -c 'find /opt/tfrig ! -type l -writable' | wc -l)"
"""


def python_like_that_of(image):
    """A wheelhouse serves only the series of Python that has filled it."""
    version = subprocess.check_output(["docker", "run", "--rm", image, "python3", "-V"], text=True)
    series = ".".join(version.split()[1].split(".")[:2])
    return sys.executable if series == "{}.{}".format(*sys.version_info) else program("python", series)


def test_a_bundle_installs_with_no_network(container_environment, x86_64, tmp_path):
    image = container_environment[IMAGE_VARIABLE]
    checkout, bundle = copy_checkout(tmp_path / "tfrig"), tmp_path / "bundle.tar"
    subprocess.run([python_like_that_of(image), checkout / "run", "wheelhouse"], check=True)
    settings = {"tensorflow": "1.4", "bundle": bundle, "cache_dir": tmp_path / "cache", "hardware": {"gpus": []}}
    assert run_playbook(tmp_path, "bundle.yml", **settings).succeeded().changed
    assert not run_playbook(tmp_path, "bundle.yml", **settings).succeeded().changed
    command = ["docker", "run", "--rm", "--network=none", "--volume=/opt", f"--volume={checkout}:/checkout:ro"]
    command += [f"--volume={bundle}:/bundle.tar:ro", image, "sh", "-ec", STEPS]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert result.returncode == 0, result.stdout
    assert "TensorFlow 1.4.1 (Python 3.6, CPU) is installed and verified" in result.stdout
    assert result.stdout.splitlines()[-3:] == ["42", "unreadable: 0", "writable: 0"]
