from dataclasses import fields

import pytest

from plugins.module_utils.common.driver import AmdgpuFacts, KernelFacts
from plugins.module_utils.common.text import Set, Setting, Words, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.driver.amdgpu_plan import needs_attention, plan_amdgpu
from plugins.plugin_utils.driver.nvidia_plan import with_best_driver
from plugins.plugin_utils.explain.messages import INSTALL_DRIVER
from tests.unit.plugin_utils.driver.test_nvidia_plan import BARE, KERNEL, raises
from tests.unit.plugin_utils.resolver.test_plans import refused

FACTS = {field.name: BARE[field.name] for field in fields(KernelFacts)}
FACTS |= {"loaded": False, "on_disk": False, "dkms": None, "users": ["ada"], "denied_users": []}
MI210 = {"vendor": "amd", "arch": None, "pci_id": "740f"}
WORKING = {"gpus": [{**MI210, "arch": "gfx90a"}], "kfd": "open"}


@pytest.fixture
def plan(catalog):
    def made(probed, mode="auto", users=(), **facts):
        hardware = parse_hardware({"gpus": [MI210], **probed}, {}, catalog)
        if needs_attention(list(hardware.gpus), hardware, mode, users):
            return plan_amdgpu(list(hardware.gpus), hardware, "7.2.4", mode, AmdgpuFacts(**{**FACTS, **facts}), catalog)
        return None

    return made


def test_a_working_driver_a_container_and_keep_are_left_alone(plan):
    assert [plan(WORKING), plan(WORKING, users=("ada",)), plan({"container": True}), plan({}, "keep")] == [None] * 4


def test_the_kernels_own_driver_comes_first(plan):
    assert f"linux-modules-extra-{KERNEL}" in plan({}).choices[0] and plan({}).dkms is None
    assert plan({}, on_disk=True).choices[0] == ["linux-firmware"]


@pytest.mark.parametrize("seen", [{"loaded": True, "on_disk": True}, {"mode": "image"}])
def test_amds_driver_where_the_kernels_has_left_the_card_alone_and_for_images(seen, plan):
    made = plan({}, **seen)
    assert made.dkms == "30.30.3" and {"amdgpu-dkms", f"linux-headers-{KERNEL}"} <= set(made.choices[0])


def test_a_reboot_is_named_only_where_it_would_help(plan):
    installed = {"loaded": True, "on_disk": True, "dkms": "6.16"}
    assert not plan({}, changed_since_boot=True, **installed).has_steps
    with raises("driver-broken"):
        plan({}, **installed)


def test_secure_boot_stops_a_module_that_is_built_on_the_host(plan):
    with raises("secure-boot"):
        plan({}, loaded=True, secure_boot=True)


def test_users_who_are_shut_out_are_let_in_with_no_package(plan):
    made = plan({**WORKING, "kfd": "denied"}, denied_users=["ada"])
    assert (made.users, made.choices, made.has_steps) == (["ada"], [], True)


@pytest.mark.parametrize(
    ("probed", "part"), [({}, INSTALL_DRIVER), ({**WORKING, "kfd": "denied"}, Setting("gpu_users"))]
)
def test_a_gpu_that_a_kept_driver_leaves_out_of_reach_is_refused(probed, part, catalog):
    hardware = with_best_driver(parse_hardware({"gpus": [MI210], **probed}, {}, catalog), "keep", "auto", None, catalog)
    assert part in parts_of(refused({}, hardware, catalog).fix)


def test_a_container_is_told_which_devices_it_needs(catalog):
    hardware = parse_hardware({"gpus": [MI210], "container": True}, {}, catalog)
    problem = refused({}, with_best_driver(hardware, "auto", "auto", None, catalog), catalog)
    assert "--device /dev/kfd" in Words().render(problem.fix)


def test_debians_rocm_is_refused_for_a_real_gpu(catalog):
    problem = refused({"tensorflow": "2.13"}, parse_hardware({**WORKING, "os": "debian-13"}, {}, catalog), catalog)
    assert problem.code == "library-missing" and "MIOpen" in problem.message
    assert Set("tensorflow", "2.17") in parts_of(problem.fix)
