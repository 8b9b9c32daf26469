import subprocess
import sys

import pytest

from plugins.module_utils.apt.client import Apt
from plugins.module_utils.apt.sources import AptSources
from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.facts import VendorRepository
from plugins.module_utils.driver.nvidia_facts import DRIVER_PACKAGE, nvidia_facts

HOLD = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(flush=True); input()"
CUDA = "https://nvidia.example/compute/cuda/repos/ubuntu2404/x86_64"
KEY = "/usr/share/keyrings/debian-archive-keyring.gpg"


@pytest.mark.skipif(sys.platform != "linux", reason="hosts run Linux")
def test_apts_lock_is_waited_for_and_its_holder_is_named(tmp_path):
    locks = (str(tmp_path / "lock"),)
    with subprocess.Popen(
        [sys.executable, "-c", HOLD, *locks], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(TfrigError, match=rf"process {holder.pid} \(python"):
            Apt(0, locks=locks).wait()
        holder.stdin.write(b"\n")
        holder.stdin.flush()
        Apt(60, locks=locks).wait()


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    return tmp_path


def test_older_entries_in_either_form_give_way_and_come_back(directory):
    files = {
        "sources.list": f"# deb {CUDA} /\ndeb {CUDA.replace('https', 'http')}/ /\ndeb http://a.test stable main\n",
        "sources.list.d/a.sources": "\n".join(f"Types: deb\nURIs: {x}\nSuites: /\n" for x in (CUDA, "http://b.test")),
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    sources = AptSources(directory)
    sources.add_vendor_repository(VendorRepository("nvidia", CUDA, "a2V5", ("A" * 40,)))
    assert [entry.urls[0] for entry in sources.entries()] == ["http://a.test", "http://b.test", CUDA]
    sources.undo()
    assert {
        str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()
    } == files


def test_debians_areas_are_added_once_with_the_same_key(directory):
    debian = "Types: deb\nURIs: http://c.test\nSuites: trixie trixie-backports\n"
    debian += f"Components: main contrib\nSigned-By: {KEY}\n"
    (directory / "sources.list.d/debian.sources").write_text(debian)
    (directory / "sources.list").write_text("deb [signed-by=/etc/docker.gpg] http://docker.example trixie main\n")
    for _ in range(2):
        AptSources(directory).add_non_free("trixie")
    (added,) = [entry for entry in AptSources(directory).entries() if "tfrig" in entry.path.name]
    assert (added.suites, added.areas, added.key) == (("trixie",), ("non-free", "non-free-firmware"), KEY)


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
