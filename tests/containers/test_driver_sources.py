"""The driver's steps with real apt and dpkg, on packages that have Ubuntu's and NVIDIA's names and hold no driver."""

from functools import partial

import pytest

from plugins.module_utils.driver.nvidia_facts import SECURE_BOOT
from tests.support import fake_nvidia
from tests.support.apt_repository import DirectoryServer, Key, build_deb, publish
from tests.support.containers import container
from tests.support.playbooks import CHECKOUT, copy_checkout
from tools import docker

KERNEL, VERSION = "6.8.0-50-generic", "570.172.08"
PLAY = "- {hosts: all, gather_facts: false, roles: [tfrig.stack.nvidia_driver]}"
LIBRARIES = {f"usr/lib/x86_64-linux-gnu/libnvidia-ml.so.{VERSION}": b""}
LIBRARIES["usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"] = f"libnvidia-ml.so.{VERSION}"
MODULE = {"usr/local/bin/modinfo": f"#!/bin/sh\necho 'filename: /usr/local/bin/modinfo\nversion: {VERSION}'".encode()}


@pytest.fixture
def box(container_environment, x86_64, tmp_path):
    empty = [f"--tmpfs=/sys/{name}:mode=755" for name in ("bus/pci/devices", "firmware")]
    empty.append("--security-opt=systempaths=unconfined")  # Docker would cover /sys/firmware.
    image = container_environment[docker.IMAGE_VARIABLE]
    with Key() as key, DirectoryServer(tmp_path / "served") as url, container(image, tmp_path, *empty) as box:
        box.shell((CHECKOUT / "tests/fixtures/pass_for_a_gpu_host.sh").read_text(), KERNEL)
        box.shell("useradd -m tester; rm /etc/apt/sources.list; printf 'ID=ubuntu\nVERSION_ID=24.04' > /etc/os-release")
        checkout = fake_nvidia.trust(copy_checkout(tmp_path / "checkout"), key)
        (checkout / "mine.yml").write_text(PLAY)
        box.playbook = partial(box.playbook, "mine.yml", checkout=checkout, mirrors={"nvidia": url})
        box.key, box.url, box.served = key, url, tmp_path / "served"
        yield box


def offer_ubuntus(box, more=()):
    """Branch 570 with its signed modules. The name of branch 580 has moved on to a later one."""
    archive = box.served / "ubuntu"
    build_deb(archive, "nvidia-utils-580-server", "595.10-1", {})
    build_deb(archive, "nvidia-utils-570-server", f"{VERSION}-1", LIBRARIES)
    build_deb(archive, "linux-image-generic", "6.8.0-50", {})
    for name in ("nvidia-headless-no-dkms-570-server-open", f"linux-modules-nvidia-570-server-open-{KERNEL}"):
        build_deb(archive, name, f"{VERSION}-1", {})
    build_deb(archive, "linux-modules-nvidia-570-server-open-generic", "6.8.0-50", MODULE)
    for name, version in more:
        build_deb(archive, name, version, {})
    publish(archive, box.key, "key.asc")
    box.shell(
        'printf %s "$1" > /key.asc; echo "deb [signed-by=/key.asc] $2/ubuntu /" > /etc/apt/sources.list',
        box.key.public.decode(),
        box.url,
    )
    box.shell("apt-get update -qq; apt-get install -qq linux-image-generic")


@pytest.mark.long
def test_ubuntus_signed_modules_past_a_branch_whose_name_has_moved_on(box):
    offer_ubuntus(box)
    assert box.playbook("-u", "tester").problem()["code"] == "root-needed"
    outcome = box.playbook().succeeded()
    assert outcome.report["status"] == "pending" and "linux-image-generic is held" in outcome.output
    held = box.shell("apt-mark showhold").split()
    assert {"nvidia-utils-570-server", "linux-modules-nvidia-570-server-open-generic", "linux-image-generic"} <= set(
        held
    )


def test_nvidias_repository_with_an_older_entry_and_a_driver_that_gives_no_module(box):
    repository = box.served / "cuda/repos/ubuntu2404/x86_64"
    build_deb(repository, "nvidia-open-570", f"{VERSION}-1", LIBRARIES)
    headers = build_deb(repository, f"linux-headers-{KERNEL}", "1", {})
    publish(repository, box.key, "3bf863cc.pub")
    older = f"deb [signed-by=/usr/share/keyrings/7fa2af80.gpg] {box.url}/cuda/repos/ubuntu2404/x86_64/ /"
    box.shell('echo "$1" > /etc/apt/sources.list.d/cuda.list', older)
    state = "dpkg --get-selections; cat /etc/apt/sources.list.d/*; ls /etc/modprobe.d 2>/dev/null || true"
    before = box.shell(state)
    problem = box.playbook(driver_source="nvidia").problem()
    assert problem["code"] == "driver-failed" and f"{KERNEL} no module" in problem["message"]
    assert box.shell(state) == before

    headers.unlink()
    build_deb(repository, f"linux-headers-{KERNEL}", "2", MODULE)
    publish(repository, box.key, "3bf863cc.pub")
    box.shell("rm -r /var/lib/apt/lists/*; sed -i '0,/ok installed/s//ok half-configured/' /var/lib/dpkg/status")
    assert box.playbook(driver_source="nvidia").problem()["code"] == "dpkg-broken"
    box.shell("dpkg --configure -a")
    assert box.playbook(driver_source="nvidia").succeeded().report["status"] == "pending"
    assert f"# {older}" in box.shell("cat /etc/apt/sources.list.d/cuda.list")
    assert "W: " not in box.shell("apt-get update 2>&1") and "nvidia-open-570" in box.shell("apt-mark showhold")


@pytest.mark.long
def test_secure_boot_on_a_host_with_an_nvswitch(box):
    offer_ubuntus(box, [("nvidia-fabricmanager-570", f"{version}-1") for version in (VERSION, "570.211.01")])
    box.shell(
        f"""cd /sys/bus/pci/devices; mkdir switch; mkdir -p "$(dirname /{SECURE_BOOT})"
        printf '\\006\\001' > /{SECURE_BOOT}
        echo 0x10de > switch/vendor; echo 0x22a3 > switch/device; echo 0x068000 > switch/class"""
    )
    assert box.playbook(driver_source="nvidia").problem()["code"] == "secure-boot"
    assert "nvidia-fabricmanager-570" in box.playbook().succeeded().report["driver"]["held"]
    assert box.shell("dpkg-query --show nvidia-fabricmanager-570").split()[1] == f"{VERSION}-1"


@pytest.mark.long
def test_a_runfiles_old_driver_goes_only_with_consent_and_with_no_job_on_the_gpu(box):
    offer_ubuntus(box)
    box.shell(
        """cd /usr/lib/x86_64-linux-gnu; touch libnvidia-ml.so.470.57; ln -s libnvidia-ml.so.470.57 libnvidia-ml.so.1
        printf '#!/bin/sh\\nrm /usr/lib/*/libnvidia-ml.so* "$0"' > /usr/bin/nvidia-uninstall
        chmod +x /usr/bin/nvidia-uninstall
        touch /dev/nvidia0; sleep 3000 < /dev/nvidia0 > /dev/null 2>&1 & echo $! > /job"""
    )
    assert "tfrig_driver: upgrade" in box.playbook(tensorflow="2.22").problem()["fix"]
    assert box.playbook(driver="upgrade").problem()["code"] == "gpu-busy"
    box.shell("kill $(cat /job)")
    assert box.playbook(driver="upgrade").succeeded().report["driver"]["version"] == VERSION
    assert "470" not in box.shell("ls /usr/lib/x86_64-linux-gnu/libnvidia*") and "nvidia" not in box.shell(
        "ls /usr/bin"
    )


@pytest.mark.long
def test_an_image_gets_the_driver_of_a_declared_gpu_and_waits_for_nothing(box):
    offer_ubuntus(box)
    box.shell("rm -r /sys/bus/pci/devices/*")
    settings = {"hardware": {"gpus": [{"vendor": "nvidia", "arch": "9.0"}]}, "tensorflow": "2.22"}
    box.playbook(**settings).succeeded()
    assert box.shell("apt-mark showhold") == ""
    assert "It needs a reboot" not in box.playbook(driver="image", **settings).succeeded().output
    assert "nvidia-utils-570-server" in box.shell("apt-mark showhold")
    again = box.playbook(driver="image", **settings).succeeded()
    assert not again.changed and "It needs a reboot" not in again.output
