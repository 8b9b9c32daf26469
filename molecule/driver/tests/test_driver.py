import os
import re

import pytest
import testinfra

from tests.support.playbooks import CHECKOUT, holds, role, run_play
from tests.support.releases import NEWEST
from tools import docker

COLLECTIONS = {"ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH}
#: A task that gives the host an nvidia-smi which says that all is well. It takes the place of a reboot.
FAKE_REBOOT = {
    "copy": {
        "content": "#!/bin/sh\necho '0x1EB810DE, 535.261.03, Tesla T4, [N/A], 7.5'",
        "dest": "/tmp/nvidia-smi",
        "mode": "0755",
    }
}


@pytest.fixture(scope="module")
def host():
    return testinfra.get_host("docker://root@tfrig-driver")


def test_the_real_packages_are_installed_and_held(host):
    held = host.check_output("apt-mark showhold").split()
    assert {"libcuda1", "nvidia-kernel-dkms", "nvidia-smi", "nvidia-persistenced"} <= set(held)
    assert not [name for name in held if name.startswith(("linux-", "gcc", "dkms"))]
    assert not host.package("xserver-xorg-video-nvidia").is_installed
    assert host.run("nvidia-smi").rc == 9


def test_the_kernel_has_its_headers_and_a_module_of_the_libraries_version(host):
    kernel = host.check_output("uname -r")
    assert host.package(f"linux-headers-{kernel}").is_installed
    version = host.check_output("modinfo -k %s -F version nvidia-current", kernel)
    assert host.package("libcuda1").version.startswith(f"{version}-")
    module = host.file(host.check_output("modinfo -k %s -n nvidia-current", kernel))
    assert (module.size > 10**7) == bool(os.environ.get("TFRIG_TEST_REAL_MODULE"))


def test_nouveau_and_nova_are_blacklisted(host):
    assert {"blacklist nouveau", "blacklist nova_core"} <= set(host.check_output("modprobe --showconfig").splitlines())


def test_it_is_pending_and_the_controllers_kernel_is_not_rebooted(host, playbook):
    outcome = playbook("gpu_box.yml", "-e", "ansible_become_password=sw0rdfish").succeeded()
    assert (outcome.report["status"], outcome.env["status"], outcome.changed) == ("pending", "pending", False)
    fix = outcome.report["waiting"]["fix"]
    assert "and then run: ansible-playbook " in fix and "never reboots" in fix and "sw0rdfish" not in outcome.output
    assert outcome.env["tensorflow"] == NEWEST and not host.file("/opt/tfrig/envs").exists


def test_a_users_play_goes_on_while_the_host_waits_for_its_reboot(host, playbook, tmp_path):
    """The roles after the driver's skip the host, also under another user."""
    waits = holds("tfrig_python_result is skipped", "tfrig_activate_result.report.status == 'pending'")
    tasks = [role("nvidia_driver", become=True, become_method="su"), role("python"), role("activate"), waits]
    outcome = run_play(playbook, tmp_path, {"tasks": tasks}, environment=COLLECTIONS)
    assert outcome.succeeded().tasks[-1] == "assert" and not host.file("/opt/tfrig/store").exists


def test_the_roles_go_on_once_the_users_own_task_has_rebooted(playbook, tmp_path):
    tasks = [role("nvidia_driver"), holds("tfrig_driver_check_result.waiting"), FAKE_REBOOT]
    tasks += [role("nvidia_driver", environment={"PATH": "/tmp:/usr/bin:/bin"})]
    tasks += [holds("tfrig_driver_result.report.status == 'planned'")]
    run_play(playbook, tmp_path, {"tasks": tasks}, environment=COLLECTIONS).succeeded()


def test_the_real_libcuda_with_no_device_stops_the_run_before_the_download(host, playbook, tmp_path):
    play = {"tasks": [FAKE_REBOOT, role("gpu_box", environment={"PATH": "/tmp:/usr/bin:/bin"})]}
    problem = run_play(playbook, tmp_path, play, environment=COLLECTIONS).problem()
    assert problem["code"] == "gpu-unseen" and "cuInit gave error 100 (CUDA_ERROR_NO_DEVICE)" in problem["message"]
    assert not host.file("/opt/tfrig/store").exists
    calls = set(re.findall(r'"(cu[A-Z]\w+)"', (CHECKOUT / "roles/verify/files/check_preflight.py").read_text()))
    exported = host.check_output("nm --dynamic --just-symbols /usr/lib/x86_64-linux-gnu/libcuda.so.1").split()
    assert len(calls) > 10 and calls <= set(exported)
