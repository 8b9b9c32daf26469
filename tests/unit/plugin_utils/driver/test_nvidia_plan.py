from contextlib import contextmanager

import pytest

from plugins.module_utils.common.driver import NvidiaFacts
from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.driver.nvidia_plan import needs_attention, plan_driver, with_best_driver
from plugins.plugin_utils.resolver.resolve import resolve
from tests.support.releases import NEWEST

K80, P100, T4, H100, RTX5090 = "102d", "15f8", "1eb8", "2330", "2b85"
KERNEL, CUDA_12 = "6.8.0-50-generic", "525.60.13"
BARE = {
    **dict.fromkeys(("loaded", "on_disk", "libraries", "conflicting", "is_open", "loaded_is_open")),
    **dict.fromkeys(("changed_since_boot", "blacklisted", "secure_boot", "key_enrolled", "runfile", "desktop"), False),
    **{"kernel": KERNEL, "boot_kernel": KERNEL, "kernel_lines": ["generic"], "packages": {}, "jobs": []},
    **{"fabric_active": False, "is_root": True, "boot_id": "", "interrupted": False, "has_subnet_manager": False},
    "signature": "other",
}
OLD, NEW = "535.161.08", "535.183.01"
UPGRADE = Set("driver", "upgrade")


@contextmanager
def raises(code, quoting="", offering=None):
    """Expect an error with this code. `quoting` is a pattern for what tells it from others of that code."""
    with pytest.raises(TfrigError, match=quoting or None) as error:
        yield error
    assert error.value.problem.code == code
    assert offering is None or offering in parts_of(error.value.problem.fix)


@pytest.fixture
def host(catalog):
    def probed(*ids, driver=None, **more):
        gpus = [{"vendor": "nvidia", "arch": None, "pci_id": each} for each in ids]
        return parse_hardware({"gpus": gpus, "nvidia_driver": driver, **more}, {}, catalog)

    return probed


@pytest.fixture
def plan(catalog):
    def planned(hardware, floor=CUDA_12, mode="auto", source="auto", **facts):
        if needs_attention(hardware, floor, mode):
            return plan_driver(hardware, floor, mode, source, NvidiaFacts(**{**BARE, **facts}), catalog)
        return None

    return planned


@pytest.mark.parametrize(
    ("ids", "system", "floor", "package"),
    [
        ([T4], "ubuntu-24.04", CUDA_12, "linux-modules-nvidia-580-server-open-generic"),
        ([P100], "ubuntu-24.04", CUDA_12, "linux-modules-nvidia-580-server-generic"),
        ([P100, T4], "ubuntu-22.04", CUDA_12, "nvidia-headless-no-dkms-580-server"),
        ([K80], "ubuntu-22.04", "450.80.02", "nvidia-utils-470-server"),
        ([K80], "debian-12", "450.80.02", "nvidia-tesla-470-kernel-dkms"),
        ([T4], "debian-13", CUDA_12, "nvidia-kernel-dkms"),
        ([RTX5090], "debian-12", "570", "nvidia-open-580"),
    ],
)
def test_branch_and_flavour_follow_the_pci_id(ids, system, floor, package, host, plan):
    assert package in plan(host(*ids, os=system), floor).choices[0].packages


@pytest.mark.parametrize("ids", [(P100, RTX5090), (K80, H100)])
def test_cards_that_no_one_driver_serves(ids, host, plan):
    with raises("driver-unavailable", "No one driver"):
        plan(host(*ids))


@pytest.mark.parametrize(
    ("ids", "driver", "mode", "release"),
    [
        ([T4], None, "auto", NEWEST),
        ([K80], None, "auto", "2.14"),
        ([T4], "470.1", "auto", "2.14"),
        ([T4], "470.1", "upgrade", NEWEST),
    ],
)
def test_latest_follows_the_driver_that_the_host_can_get(ids, driver, mode, release, host, catalog):
    hardware = with_best_driver(host(*ids, driver=driver), mode, "auto", None, catalog)
    assert resolve(Request(), hardware, catalog).stack.tensorflow.startswith(release)


@pytest.mark.parametrize("mode", ["auto", "upgrade"])
def test_a_working_driver_is_left_alone(mode, host, plan):
    assert plan(host(T4, driver=OLD), mode=mode) is None


@pytest.mark.parametrize("place", [{"container": True}, {"system": "wsl2"}])
@pytest.mark.parametrize("mode", ["auto", "upgrade", "image"])
def test_containers_and_wsl2_get_no_driver(place, mode, host, plan):
    assert plan(host(T4, **place), mode=mode) is None


def test_a_declared_card_gets_one_only_for_an_image_and_not_for_the_builders_kernel(plan, catalog):
    declared = parse_hardware({}, {"gpus": [{"arch": "8.6"}]}, catalog)
    assert plan(declared) is None
    image = plan(declared, mode="image", kernel="5.4.0-builder")
    assert image.image and "builder" not in str(image.choices)
    assert plan(declared, mode="image", libraries=NEW, on_disk=NEW) is None


def test_a_reboot_is_named_only_where_it_helps(host, plan):
    mismatch = host(T4, driver_trouble="Driver/library version mismatch")
    helps = plan(mismatch, loaded=OLD, libraries=NEW, on_disk=NEW)
    assert not helps.has_steps and OLD in helps.reason
    signed = {"linux-modules-nvidia-535-server-6.8.0-40-generic": "6.8.0"}
    lacks_module = plan(mismatch, loaded=OLD, libraries=NEW, on_disk=OLD, packages=signed)
    assert f"linux-modules-nvidia-535-server-{KERNEL}" in lacks_module.choices[0].packages
    with raises("driver-broken", "at boot") as error:
        plan(host(T4), libraries=NEW, on_disk=NEW, blacklisted=True)
    assert "reboot" not in str(error.value)


def test_secure_boot_takes_signed_modules_or_an_enrolled_key(host, plan):
    assert all(way.signed for way in plan(host(T4), secure_boot=True).choices)
    for system, source in (("debian-12", "auto"), ("ubuntu-24.04", "nvidia")):
        with raises("secure-boot", "mokutil"):
            plan(host(T4, os=system), source=source, secure_boot=True)
        assert plan(host(T4, os=system), source=source, secure_boot=True, key_enrolled=True).choices
    with raises("secure-boot"):
        plan(host(T4), secure_boot=True, libraries=NEW, on_disk=NEW)


@pytest.mark.parametrize("conflicting", ["nouveau", "nova_core"])
def test_the_kernels_own_driver_is_blacklisted_and_then_a_reboot_is_due(conflicting, host, plan):
    installed = {"libraries": NEW, "on_disk": NEW, "conflicting": conflicting}
    assert plan(host(T4), **installed).has_steps
    assert not plan(host(T4), **installed, blacklisted=True, changed_since_boot=True).has_steps


def test_the_fabric_manager_has_the_drivers_version(host, plan):
    assert plan(host(H100, nvswitch=True)).choices[0].fabric == ["nvidia-fabricmanager-580"]
    working = host(H100, nvswitch=True, driver=NEW)
    assert plan(working, packages={"nvidia-fabricmanager-535": OLD}).choices[0].version == NEW
    assert plan(working, packages={"nvidia-fabricmanager-535": NEW}).choices == []
    assert plan(working, packages={"nvidia-fabricmanager-535": NEW}, fabric_active=True) is None


def test_no_kernel_can_come_without_a_module(host, plan):
    ways = plan(host(T4), kernel_lines=["generic-hwe-24.04"]).choices
    assert all("linux-image-generic-hwe-24.04" in way.hold for way in ways if way.signed)
    *usual, last_resort = [way for way in ways if not way.signed and way.branch == 580]
    assert all("linux-headers-generic-hwe-24.04" in way.packages and not way.hold for way in usual)
    assert last_resort.packages[-1] == f"linux-headers-{KERNEL}"


def test_replacing_takes_consent_and_an_idle_gpu(host, plan):
    runfile = {"runfile": True, "libraries": NEW}
    with raises("driver-broken", "runfile", UPGRADE):
        plan(host(T4), **runfile)
    assert plan(host(T4), mode="upgrade", **runfile).remove_runfile
    with raises("gpu-busy", r"7 \(python\)"):
        plan(host(T4, driver="470.1"), mode="upgrade", libraries="470.1", jobs=["7 (python)"])


@pytest.mark.parametrize(("card", "version", "is_open"), [(RTX5090, "580.142", False), (P100, "595.58.03", False)])
def test_a_driver_that_ignores_the_card_is_named_or_replaced_and_no_reboot_is_asked(card, version, is_open, host, plan):
    facts = {"libraries": version, "on_disk": version, "is_open": is_open, "changed_since_boot": True}
    with raises("driver-broken", "open" if card == RTX5090 else "branch 580", UPGRADE):
        plan(host(card), **facts)
    made = plan(host(card), mode="upgrade", **facts)
    assert made.replaces and (made.choices[0].branch, made.choices[0].is_open) == (580, card == RTX5090)


def test_a_desktop_with_an_nvswitch_keeps_the_server_driver_and_gets_modesetting(host, plan):
    made = plan(host(H100, nvswitch=True), desktop=True)
    assert made.desktop and all("-server" in way.packages[0] for way in made.choices)
    assert "nvidia-driver-580-open" in plan(host(H100), desktop=True).choices[0].packages


def test_a_working_b200_gets_the_subnet_manager_that_its_fabric_manager_lacks(host, plan):
    b200 = host("2901", nvswitch=True, nvswitch_over_infiniband=True, driver="580.126.20")
    packages = {"nvidia-fabricmanager-580": "580.126.20"}
    assert "nvlsm" in plan(b200, packages=packages).choices[0].packages
    assert plan(b200, packages=packages, has_subnet_manager=True).choices == []


def test_pascal_stays_on_580(host, plan):
    assert {way.branch for way in plan(host(P100, os="ubuntu-26.04")).choices} == {580}
    assert {way.branch for way in plan(host(T4, os="ubuntu-26.04"), source="nvidia").choices} == {595, 610}


def test_secure_boot_is_foreseen_before_a_reboot_by_the_modules_own_signature(host, plan):
    facts = {"secure_boot": True, "libraries": NEW, "on_disk": NEW, "conflicting": "nouveau"}
    assert plan(host(T4), signature="enrolled", **facts).has_steps
    with raises("secure-boot", "mokutil"):
        plan(host(T4), **facts)
    with raises("secure-boot", "--reinstall nvidia-dkms-535"):
        plan(host(T4), signature="none", key_enrolled=True, packages={"nvidia-dkms-535": NEW}, **facts)
