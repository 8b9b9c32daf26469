"""The probe on fake /sys, /proc and nvidia-smi. The outputs follow those in public bug reports."""

import pytest

from plugins.module_utils.hardware import nvidia_smi
from plugins.module_utils.hardware.probe import probe
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.driver.nvidia_plan import is_managed
from plugins.plugin_utils.explain.messages import DRIVER_FIXES
from plugins.plugin_utils.resolver.host_constraints import device_count
from tests.support.fake_gpus import uuid, write_nvidia_smi

OLD_SMI = """case "$1" in *compute_cap*) echo 'Field "compute_cap" is not a valid field to query.'; exit 2;; esac
echo "0x102D10DE, 470.82.01, Tesla K80, [N/A]"
"""


@pytest.fixture
def system(tmp_path):
    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        (tmp_path / path).chmod(0o755)

    def card(slot, vendor, device, kind="0x030200"):
        for name, value in (("vendor", vendor), ("device", device), ("class", kind)):
            write(f"sys/bus/pci/devices/{slot}/{name}", value + "\n")

    write("etc/os-release", 'NAME="Ubuntu"\nVERSION_ID="22.04"\nID=ubuntu\nID_LIKE=debian\n')
    write("proc/cpuinfo", "vendor_id\t: AuthenticAMD\nflags\t\t: sse4_2 avx avx2\n")
    return type("System", (), {"path": tmp_path, "write": staticmethod(write), "card": staticmethod(card)})


def test_gpus_are_found_without_a_driver(system, catalog):
    system.card("0000:01:00.0", "0x10de", "0x1eb8")
    system.card("0000:01:00.1", "0x10de", "0x10f8", "0x040300")  # The card's sound.
    system.card("0000:02:00.0", "0x10de", "0x22a3", "0x068000")  # An NVSwitch.
    system.card("0000:03:00.0", "0x1a03", "0x2000", "0x030000")  # The server's own VGA.
    system.card("0000:04:00.0", "0x10de", "0x2330")
    (system.path / "sys/bus/pci/devices/0000:04:00.0/driver").symlink_to("../../drivers/vfio-pci")
    hardware = parse_hardware(probe(system.path), {}, catalog)
    assert [(gpu.vendor, gpu.arch) for gpu in hardware.gpus] == [("nvidia", "7.5")]
    assert (hardware.os, hardware.cpu_vendor, hardware.nvidia_driver) == ("ubuntu-22.04", "amd", None)
    assert hardware.cpu_flags == ("avx", "avx2", "sse4_2")


def test_wsl2_has_its_gpu_behind_a_tool_that_is_off_the_path(system):
    system.write("proc/sys/kernel/osrelease", "4.19.128-microsoft-standard")
    system.card("2f1a:00:00.0", "0x1414", "0x008e")
    system.write(
        "usr/lib/wsl/lib/nvidia-smi", '#!/bin/sh\necho "0x220610DE, 537.13, NVIDIA GeForce RTX 3080, [N/A], 8.6"'
    )
    found = probe(system.path)
    assert (found["system"], found["nvidia_driver"], found["gpus"][0]["arch"]) == ("wsl2", "537.13", "8.6")


def test_an_old_tool_is_asked_again_and_the_pci_id_fills_in(system, catalog):
    system.write("usr/bin/nvidia-smi", "#!/bin/sh\n" + OLD_SMI)
    hardware = parse_hardware(probe(system.path), {}, catalog)
    assert (hardware.gpus[0].arch, hardware.nvidia_driver) == ("3.7", "470.82.01")


def test_rows_count_even_with_a_warning_and_a_bad_status(system):
    rows = "0x1D8110DE, 570.86.15, NVIDIA TITAN V, [N/A], 7.0\n0x20B210DE, 570.86.15, NVIDIA A100, Enabled, 8.0"
    system.write(
        "usr/bin/nvidia-smi", f'#!/bin/sh\necho "{rows}\nWARNING: infoROM is corrupted at gpu 0000:B3:00.0"; exit 14'
    )
    assert [(gpu["arch"], gpu["mig"]) for gpu in probe(system.path)["gpus"]] == [("7.0", False), ("8.0", True)]


@pytest.mark.parametrize(
    ("script", "trouble"),
    [
        ('echo "Failed to initialize NVML: Driver/library version mismatch"; exit 18', "mismatch"),
        ("exec sleep 5", "no answer"),
    ],
)
def test_a_broken_driver_is_no_driver(script, trouble, system, monkeypatch):
    monkeypatch.setattr(nvidia_smi, "TIMEOUT_SECONDS", 1 if "sleep" in script else 60)
    system.card("0000:01:00.0", "0x10de", "0x1eb8")
    system.write("usr/bin/nvidia-smi", f"#!/bin/sh\n{script}")
    found = probe(system.path)
    assert found["nvidia_driver"] is None and trouble in found["driver_trouble"] and len(found["gpus"]) == 1


@pytest.mark.parametrize(
    ("line", "version"),
    [
        ("NVRM version: NVIDIA UNIX x86_64 Kernel Module  384.98  Thu Oct 26 15:16:01 PDT 2017", "384.98"),
        ("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  565.57.01  Release Build", "565.57.01"),
    ],
)
def test_without_the_tool_the_module_tells_its_version(line, version, system):
    system.write("proc/driver/nvidia/version", f"{line}\nGCC version:  gcc version 7.2.0 ")
    assert probe(system.path)["nvidia_driver"] is None
    system.write("dev/nvidiactl", "")
    assert probe(system.path)["nvidia_driver"] == version


def test_amd_targets_come_from_the_kernel(system):
    system.card("0000:05:00.0", "0x1002", "0x740f", "0x038000")
    system.write("sys/class/kfd/kfd/topology/nodes/0/properties", "gfx_target_version 0\n")
    system.write("sys/class/kfd/kfd/topology/nodes/4/properties", "gfx_target_version 90010\ndevice_id 29711\n")
    assert [gpu["arch"] for gpu in probe(system.path)["gpus"]] == ["gfx90a"]


@pytest.mark.parametrize(
    ("devices", "gpus", "nvswitch"),
    [
        ([("0x20b2", "0x030200")] * 8 + [("0x1af1", "0x068000")] * 6, ["8.0"] * 8, True),
        ([("0x2330", "0x030200")] * 8 + [("0x22a3", "0x068000")] * 4, ["9.0"] * 8, True),
        ([("0x2941", "0x030200")] * 4 + [(x, "0x060400") for x in ("0x22b1", "0x22b2", "0x22b8")], ["10.0"] * 4, False),
    ],
    ids=["HGX A100", "HGX H100", "GB200"],
)
def test_a_servers_switches_and_bridges_are_no_gpus(devices, gpus, nvswitch, system, catalog):
    for slot, (device, kind) in enumerate(devices):
        system.card(f"0000:{slot:02x}:00.0", "0x10de", device, kind)
    hardware = parse_hardware(probe(system.path), {}, catalog)
    assert ([gpu.arch for gpu in hardware.gpus], hardware.nvswitch) == (gpus, nvswitch)


@pytest.mark.parametrize(
    ("setting", "slices", "visible", "devices"),
    [
        (None, {}, [0, 1, 2, 3], 4),
        ("2, 0", {}, [0, 2], 2),
        ("1,9,2", {}, [1], 1),
        ("", {}, [], 0),
        ("-1", {}, [], 0),
        ("NoDevFiles", {}, [], 0),
        (f"{uuid('GPU', 3)},GPU-15d1", {}, [1, 3], 2),
        (None, {0: ["3g.40gb", "1g.10gb"]}, [0, 1, 2, 3], 1),
        (uuid("MIG", 9), {2: ["3g.40gb", "1g.10gb"]}, [2], 1),
        (f"MIG-{uuid('GPU', 2)}/1/0", {2: ["3g.40gb"]}, [2], 1),
        (None, {0: []}, [0, 1, 2, 3], 3),
    ],
)
def test_only_this_jobs_gpus_and_slices_are_expected(setting, slices, visible, devices, system, monkeypatch, catalog):
    write_nvidia_smi(system.path / "usr/local/nvidia/bin", ["H100"] * 4, slices=slices)
    if setting is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    gpus = parse_hardware(probe(system.path), {}, catalog).gpus
    assert [number for number, gpu in enumerate(gpus) if gpu.visible] == visible
    assert {number: gpu.slices for number, gpu in enumerate(gpus) if gpu.mig} == {n: len(x) for n, x in slices.items()}
    assert device_count([gpu for gpu in gpus if gpu.visible]) == devices


@pytest.mark.parametrize(
    ("variables", "visible"),
    [
        ({"ROCR_VISIBLE_DEVICES": "1,2", "HIP_VISIBLE_DEVICES": "1"}, [False, False, True]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-000000000000000a"}, [False, True, False]),
        ({"CUDA_VISIBLE_DEVICES": "0"}, [True, False, False]),
    ],
)
def test_hip_numbers_the_gpus_that_rocr_has_left(variables, visible, system, monkeypatch):
    for node in (9, 10, 11):
        system.write(
            f"sys/class/kfd/kfd/topology/nodes/{node}/properties", f"gfx_target_version 90402\nunique_id {node}"
        )
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert [gpu.get("visible", True) for gpu in probe(system.path)["gpus"]] == visible


def test_a_pod_with_no_tool_has_the_cards_whose_devices_it_was_given(system):
    for slot in range(8):
        system.card(f"0000:0{slot}:00.0", "0x10de", "0x2330")
    for path in ("dev/nvidia5", "dev/nvidia6", "dev/nvidiactl", "run/secrets/kubernetes.io/serviceaccount/namespace"):
        system.write(path, "")
    found = probe(system.path)
    assert (len(found["gpus"]), found["container"]) == (2, True)


def test_the_drivers_libraries_are_found_past_stubs_and_32_bit_ones(system, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", ":relative:/cuda/stubs:/lib32:/compat/:/site")
    assert probe(system.path)["driver_path"] is None
    system.write("cuda/stubs/libcuda.so.1", "\x7fELF\x02")
    system.write("lib32/libcuda.so.1", "\x7fELF\x01")
    system.write(".singularity.d/libs/libcuda.so.1", "\x7fELF\x02")
    assert probe(system.path)["driver_path"] == "/.singularity.d/libs"
    for path in ("compat/libcuda.so.1", "site/libcuda.so.1", "site/libnvidia-ml.so.1"):
        system.write(path, "\x7fELF\x02")
    assert probe(system.path)["driver_path"] == "/compat:/site"


@pytest.mark.parametrize(
    ("mark", "text", "advice"),
    [
        ("run/systemd/container", "lxc", "nvidia.runtime=true"),
        ("run/systemd/container", "systemd-nspawn", "--gpus all"),
        (".singularity.d/runscript", "", "--nv"),
        ("run/.containerenv", "", "--device nvidia.com/gpu"),
        ("KUBERNETES_SERVICE_HOST", "10.0.0.1", "limit of nvidia.com/gpu"),
    ],
)
def test_a_container_gets_no_driver_but_advice_for_its_runtime(mark, text, advice, system, catalog, monkeypatch):
    system.card("0000:01:00.0", "0x10de", "0x1eb8")
    assert is_managed(parse_hardware(probe(system.path), {}, catalog), "auto")
    if mark.isupper():
        monkeypatch.setenv(mark, text)
    else:
        system.write(mark, text)
    hardware = parse_hardware(probe(system.path), {}, catalog)
    assert not is_managed(hardware, "upgrade") and advice in DRIVER_FIXES[hardware.driver_owner]


@pytest.mark.parametrize(("subsystem", "owner"), [("0x14bf", "vgpu"), ("0x1482", None)])
def test_a_share_of_an_a10_is_told_from_the_card(subsystem, owner, system, catalog):
    system.card("0002:00:00.0", "0x10de", "0x2236")
    system.write("sys/bus/pci/devices/0002:00:00.0/subsystem_vendor", "0x10de")
    system.write("sys/bus/pci/devices/0002:00:00.0/subsystem_device", subsystem)
    assert parse_hardware(probe(system.path), {}, catalog).driver_owner == owner


@pytest.mark.parametrize(
    ("gpu", "function", "vpd", "has_switches"),
    [
        ("0x2901", 0, "SMDL=SW_MNG", True),
        ("0x2901", 3, "", True),  # As a user who may not read the product data sees the bridge.
        ("0x2941", 0, "ConnectX-7", False),  # A GB200 node has network cards only.
        ("0x2330", 3, "", False),
    ],
)
def test_switches_that_are_managed_through_infiniband(gpu, function, vpd, has_switches, system):
    system.card("0000:01:00.0", "0x10de", gpu)
    system.card(f"0000:05:00.{function}", "0x15b3", "0x1021", "0x020700")
    system.write(f"sys/bus/pci/devices/0000:05:00.{function}/vpd", vpd)
    found = probe(system.path)
    assert found["nvswitch"] == found["nvswitch_over_infiniband"] == has_switches
