import pytest

from plugins.module_utils.driver.nvidia_facts import branch_of, kernel_facts, nvidia_facts


@pytest.mark.parametrize(
    ("name", "version", "branch"),
    [
        ("libcuda1", "535.261.03-1", 535),
        ("nvidia-dkms-570-server", "570.172.08-0ubuntu1", 570),
        ("linux-modules-nvidia-570-generic", "6.8.0-50.51", 570),
        ("cuda-drivers", "595.71.05-1ubuntu1", 595),
        ("libnvidia-compute-580:i386", "580.142-0ubuntu1", 580),
        ("linux-image-nvidia", "6.8.0-1020.22", None),
        ("firmware-nvidia-graphics", "20250410-2", None),
        ("nvidia-profiler", "12.0.146~12.0.1-4build4", None),
        ("libnvidia-egl-wayland1", "1:1.1.13-1build1", None),
        ("nvidia-container-toolkit", "1.17.8-1", None),
        ("libcudart12", "12.0.146~12.0.1-4build4", None),
    ],
)
def test_only_what_moves_with_the_driver_has_a_branch(name, version, branch):
    assert branch_of(name, version) == branch


def test_a_package_that_only_leads_to_another_kernel_is_no_kernel_line(tmp_path):
    names = ("generic-hwe-22.04", "extra-virtual", "extra-virtual-hwe-22.04", "6.8.0-50-generic", "nvidia")
    facts = kernel_facts({f"linux-image-{name}": "1" for name in names}, [], tmp_path)
    assert facts.kernel_lines == ["generic-hwe-22.04", "nvidia"]


def test_the_facts_of_a_host_after_an_unattended_upgrade(tmp_path):
    files = {
        "proc/driver/nvidia/version": b"NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 2024\n",
        "usr/lib/x86_64-linux-gnu/libnvidia-ml.so.550.107.02": b"",
        "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c": b"\x06\0\0\0\x01",
        "boot/vmlinuz-6.8.0-9-generic": b"",
        "boot/vmlinuz-6.8.0-50-generic": b"",
        "proc/7/comm": b"python",
        "proc/8/comm": b"Xwayland",
        "proc/9/comm": b"kwin_wayland",
    }
    links = {"usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1": "libnvidia-ml.so.550.107.02"}
    links |= {
        **{f"proc/{number}/fd/3": "/dev/nvidia0" for number in (7, 8, 9)},
        "sys/bus/pci/devices/0/driver": "../NovaCore",
    }
    for name, content in {**files, **links}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if name in links:
            (tmp_path / name).symlink_to(content)
        else:
            (tmp_path / name).write_bytes(content)
    expected = {
        "loaded": "550.90.07",
        "libraries": "550.107.02",
        "boot_kernel": "6.8.0-50-generic",
        "conflicting": "nova_core",
    }
    assert {**expected, "secure_boot": True, "jobs": ["7 (python)"]}.items() <= vars(nvidia_facts(tmp_path)).items()
