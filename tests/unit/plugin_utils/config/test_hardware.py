import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.hardware import hardware_of_class, parse_hardware
from plugins.plugin_utils.resolver.host_constraints import lock_class


@pytest.mark.parametrize(
    ("typed", "system", "glibc"),
    [
        ("Ubuntu 18.04", "ubuntu-18.04", "2.27"),
        ("ubuntu22.04", "ubuntu-22.04", "2.35"),
        ("ubuntu2204", "ubuntu-22.04", "2.35"),
        ("jammy", "ubuntu-22.04", "2.35"),
        ("ubuntu-20.04.6", "ubuntu-20.04", "2.31"),
        ("Debian GNU/Linux 12 (bookworm)", "debian-12", "2.36"),
        ("centos-7", "centos-7", "2.17"),
        ("Rocky Linux 8.9", "rocky-8", "2.28"),
    ],
)
def test_a_declared_os_gives_its_glibc(typed, system, glibc, catalog):
    hardware = parse_hardware(None, {"os": typed}, catalog)
    assert (hardware.os, hardware.glibc) == (system, glibc)


def test_an_unknown_os_needs_its_glibc(catalog):
    with pytest.raises(TfrigError, match=r"Did you mean ubuntu-20.04\? Declare glibc"):
        parse_hardware(None, {"os": "ubunut-20.04"}, catalog)
    assert parse_hardware(None, {"os": "gentoo", "glibc": "2.40"}, catalog).glibc == "2.40"


@pytest.mark.parametrize(("typed", "arch"), [("compute_86", "8.6"), ("sm_90a", "9.0"), ("SM120", "12.0")])
def test_a_compute_capability_as_compilers_spell_it(typed, arch, catalog):
    assert parse_hardware(None, {"gpus": [{"arch": typed}]}, catalog).gpus[0].arch == arch


@pytest.mark.parametrize(
    "name",
    [
        "x86_64-avx2-nogpu",
        "x86_64-noavx-glibc2.28-sm35-sm120",
        "aarch64-nogpu",
        "x86_64-avx2-sm90-avx512",
        "x86_64-avx-gfx90a-ubuntu2204",
        "x86_64-avx2-gfx1100-debian12",
    ],
)
def test_a_class_can_be_declared_from_its_name(name, catalog):
    hardware = parse_hardware(None, hardware_of_class(name), catalog)
    assert lock_class("rocm" if "gfx" in name else "cuda", hardware, is_built=True) == name


@pytest.mark.parametrize(
    "name", ["gh200", "NVIDIA GH200 480GB", "GH-200", "GB200 NVL72", "gb300", "DGX Spark", "NVIDIA GB10", "g5g.xlarge"]
)
def test_a_card_that_comes_with_an_arm_cpu_declares_that_too(name, catalog):
    assert parse_hardware(None, {"gpus": [{"name": name}]}, catalog).arch == "aarch64"
    assert parse_hardware({"arch": "x86_64"}, {"gpus": name}, catalog).arch == "aarch64"
    with pytest.raises(TfrigError) as raised:
        parse_hardware(None, {"gpus": [name], "arch": "amd64"}, catalog)
    assert raised.value.problem.code == "bad-value"


@pytest.mark.parametrize("name", ["H200", "B200", "g5.xlarge", "a4-highgpu-8g"])
def test_the_same_gpu_on_a_card_of_its_own_does_not(name, catalog):
    assert parse_hardware(None, {"gpus": [name]}, catalog).arch == "x86_64"
