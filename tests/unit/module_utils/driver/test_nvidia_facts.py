from plugins.module_utils.driver.nvidia_facts import DRIVER_PACKAGE, nvidia_facts


def test_only_the_drivers_packages_are_held():
    ours = [
        "libcuda1",
        "libnvidia-ml1",
        "nvidia-dkms-570-server",
        "linux-modules-nvidia-570-generic",
        "cuda-drivers-570",
    ]
    others = ["nvidia-container-toolkit", "libnvidia-container1", "nvidia-cuda-toolkit", "libcudart12", "dkms"]
    assert list(filter(DRIVER_PACKAGE.match, ours + others)) == ours


def test_the_facts_of_a_host_after_an_unattended_upgrade(tmp_path):
    files = {
        "proc/driver/nvidia/version": b"NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 2024\n",
        "usr/lib/x86_64-linux-gnu/libnvidia-ml.so.550.107.02": b"",
        "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c": b"\x06\0\0\0\x01",
        **dict.fromkeys(("boot/vmlinuz-6.8.0-9-generic", "boot/vmlinuz-6.8.0-50-generic"), b""),
        **{"proc/7/comm": b"python", "proc/8/comm": b"Xorg"},
    }
    links = {"usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1": "libnvidia-ml.so.550.107.02"}
    links |= {
        "proc/7/fd/3": "/dev/nvidia0",
        "proc/8/fd/3": "/dev/nvidia0",
        "sys/bus/pci/devices/0/driver": "../NovaCore",
    }
    for name, content in {**files, **links}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(content) if name in links else (tmp_path / name).write_bytes(content)
    expected = {
        "loaded": "550.90.07",
        "libraries": "550.107.02",
        "boot_kernel": "6.8.0-50-generic",
        "conflicting": "nova_core",
    }
    assert {**expected, "secure_boot": True, "jobs": ["7 (python)"]}.items() <= vars(nvidia_facts(tmp_path)).items()
