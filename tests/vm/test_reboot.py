"""The driver over SSH, with real reboots, NVIDIA's real module and real Secure Boot."""

import pytest

from tests.support.playbooks import role

pytestmark = pytest.mark.long
#: The real one finds no card. This one does, but only in a boot in which nouveau has stayed out.
NVIDIA_SMI = """#!/bin/sh
[ -d /sys/module/nouveau ] && exit 9
echo "0x1EB810DE, $(/sbin/modinfo -F version nvidia-current), Tesla T4, [N/A], 7.5"
"""
DRIVER_THEN_PYTHON = role("nvidia_driver"), role("python")
SETTINGS = {"tensorflow": "2.16", "skip_checks": ["preflight"], "fetch": "controller"}
NO_CARD, REJECTED = "No such device", "Key was rejected by service"


def with_a_card(machine, nvidia_smi=None):
    machine.wait().shell("touch /etc/has-card; sh /run/add-card")
    if nvidia_smi:
        machine.shell("cat > /usr/local/bin/nvidia-smi; chmod +x /usr/local/bin/nvidia-smi", stdin=nvidia_smi)
    assert has_nouveau(machine)
    return machine


def has_nouveau(machine):
    return "nouveau" in machine.shell("ls /sys/module").split()


def loading(machine):
    return machine.shell("! modprobe nvidia-current 2>&1")


def has_python(machine):
    return machine.shell("ls /home/tester/.local/share/tfrig/store/*/bin/python3 2>/dev/null || true") != ""


def test_with_consent_it_reboots_and_goes_on(new_machine):
    machine = with_a_card(new_machine(), NVIDIA_SMI)
    before = machine.boot_id
    machine.play(*DRIVER_THEN_PYTHON, reboot=True, **SETTINGS).succeeded()
    assert machine.boot_id != before and not has_nouveau(machine) and has_python(machine)


def test_without_it_the_host_waits_and_the_next_run_after_a_reboot_finishes(new_machine):
    machine = with_a_card(new_machine(), NVIDIA_SMI)
    before = machine.boot_id
    assert machine.play(*DRIVER_THEN_PYTHON, **SETTINGS).succeeded().report["status"] == "pending"
    assert machine.boot_id == before and has_nouveau(machine) and not has_python(machine)
    machine.reboot()
    assert not has_nouveau(machine)
    assert NO_CARD in loading(machine) and "NVRM: No NVIDIA GPU found" in machine.shell("dmesg")
    machine.play(*DRIVER_THEN_PYTHON, **SETTINGS).succeeded()
    assert has_python(machine)

    machine.shell("rm /usr/local/bin/nvidia-smi")
    problem = machine.play(role("nvidia_driver"), reboot=True, **SETTINGS).problem()
    assert "did not load at boot" in problem["message"] and "reboot" not in problem["fix"]


def test_secure_boot_is_foreseen_as_the_kernel_then_judges(new_machine):
    def run():
        return machine.play(role("nvidia_driver"), **SETTINGS)

    machine = with_a_card(new_machine(secure_boot=True))
    problem = run().problem()
    assert problem["code"] == "secure-boot" and "Enroll MOK" in problem["fix"]
    assert REJECTED in loading(machine) and "tfrig" not in machine.shell("ls /etc/modprobe.d; sync")

    machine.stop()
    machine.enrol_the_key_of_dkms()
    machine.start().wait()
    assert run().succeeded().report["status"] == "pending"
    assert NO_CARD in loading(machine)

    machine.shell("strip --strip-debug $(modinfo -n nvidia-current)")  # The signature goes too.
    problem = run().problem()
    assert problem["code"] == "secure-boot" and "is not signed" in problem["message"]
    assert REJECTED in loading(machine)
