"""ROCm: Debian 13's real libraries with AMD's real wheel, and fakes for what only AMD serves."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path

import pytest

from plugins.plugin_utils.lockfile.text import lock_text, read_lock
from tests.support import fake_amd, fake_nvidia
from tests.support.apt_repository import DirectoryServer, Key, build_deb, publish
from tests.support.containers import container
from tests.support.playbooks import CHECKOUT, TRAIN, copy_checkout
from tools import docker

BORROWED = ["libdrm_amdgpu.so.1", "libnuma.so.1", "libelf.so.1", "libdw.so.1", "libxml2.so.2"]
BORROWED += ["libatomic.so.1", "libquadmath.so.0"]
KERNEL = "6.8.0-50-generic"
ROLES = [{"role": f"tfrig.stack.{name}"} for name in ("rocm", "tf_wheel")]
ASSEMBLE = {"tfrig.stack.generation": {"state": "assembled"}}
PASS_FOR_AN_MI210 = """
card=/sys/bus/pci/devices/0000:00:1e.0; rm $card/driver
echo 0x1002 > $card/vendor; echo 0x740f > $card/device; echo 0x038000 > $card/class
printf 'ID=ubuntu\nVERSION_ID=24.04' > /etc/os-release; rm /etc/apt/sources.list; useradd -m ada
"""
#: As the driver would leave it with no rule of udev's. Its numbers are those of /dev/null.
LOAD_THE_DRIVER = """
mkdir -p /sys/class/kfd/kfd/topology/nodes/2; mknod -m 600 /dev/kfd c 1 3
printf 'gfx_target_version 90010\ndevice_id 29711\n' > /sys/class/kfd/kfd/topology/nodes/2/properties
"""
#: Runs suites of our checks, and one that opens /dev/kfd, with tfrig's own code for hosts.
CHECK = """
import json, sys; from pathlib import Path
sys.path.insert(0, "/checkout")
from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.generation.checks import run_checks
generation = max(Path(sys.argv[1]).glob("generations/default/[0-9]*"))
lock = json.loads((generation / ".tfrig/lock.json").read_text())
programs = {path.name: path.read_text() for path in Path("/checkout/roles/verify/files").glob("*.py")}
programs["check_kfd.py"] = "import os\\ndef checks(_): yield 'kfd', lambda: open('/dev/kfd', 'w') and str(os.getuid())"
more = {"checks": lock["runtime"]["checks"], "libraries": lock["runtime"]["libraries"], **json.loads(sys.argv[2])}
task = CheckTask(seconds=60, gpu_count=1, needs_kfd="gpu_user" in more, **more)
print(json.dumps({each.name: vars(each) for each in run_checks(generation, programs, task)}))
"""


@pytest.fixture
def box(container_environment, x86_64, tmp_path):
    empty = [f"--tmpfs=/sys/{name}:mode=755" for name in ("bus/pci/devices", "class", "module")]
    image, served = container_environment[docker.IMAGE_VARIABLE], tmp_path / "served"
    with Key() as key, DirectoryServer(served) as url:
        checkout = fake_nvidia.trust(copy_checkout(tmp_path / "checkout"), key)
        play = {"hosts": "all", "gather_facts": False, "roles": ROLES, "tasks": [ASSEMBLE]}
        (checkout / "mine.yml").write_text(json.dumps([play]))
        with container(image, tmp_path, *empty, f"--volume={checkout}:/checkout:ro") as box:
            box.shell((CHECKOUT / "tests/fixtures/pass_for_a_gpu_host.sh").read_text(), KERNEL)
            box.shell(PASS_FOR_AN_MI210)
            mirrors = dict.fromkeys(("amd", "amd_stable", "amd_frameworks"), url)
            box.playbook = partial(box.playbook, "mine.yml", checkout=checkout, mirrors=mirrors)
            box.key, box.served, box.url = key, served, url
            yield box


def checked(box, **task):
    return json.loads(box.shell('python3 -B -c "$1" /opt/tfrig "$2"', CHECK, json.dumps(task)))


def assert_the_stack_is_whole(box):
    results = checked(box, suites=["libraries", "rocm"])
    assert {name: each["detail"] for name, each in results.items() if each["status"] != "passed"} == {}
    assert {"libraries", "miopen", "rocblas", "rccl", "xla-tools"} == results.keys()
    kernels = "cat /opt/tfrig/generations/default/1/rocm/lib/rocblas/library/TensileLibrary.dat"
    assert box.shell(kernels) == "kernels"


def borrowed(box, *sonames):
    """Where each real library comes from, once it and all that it links have loaded on this bare host."""
    program = "import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])]; print(open('/proc/self/maps').read())"
    maps = box.shell('env -i /opt/tfrig/generations/default/1/bin/python -c "$@"', program, *sonames)
    return [name for name in sonames if re.search(rf"/opt/tfrig/\S+/{re.escape(name.partition('.so')[0])}[.-]", maps)]


@pytest.mark.long
def test_amds_apt_repository_and_a_device_that_only_root_can_open(box, catalog, tmp_path):
    release = catalog.rocm.release("7.2.4")
    fake_amd.fill_apt(box.served, release, "noble", box.key, "libunusual1 | libunusual1t64")
    fake_amd.add_tensorflow(box.served, release, "2.20.0.dev0+selfbuilt", ["six"])
    box.shell(LOAD_THE_DRIVER)
    settings = {"tensorflow": "2.20", "versions": {"rocm": "7.2"}, "gpu_users": ["ada"]}
    refused = box.playbook(**settings).problem()
    assert refused["fix"].endswith("apt-get install libunusual1") and "store" not in box.shell("ls -R /opt")
    subprocess.run(["docker", "cp", build_deb(tmp_path, "libunusual1t64", "1", {}), f"{box.name}:/a.deb"], check=True)
    box.shell("dpkg --install /a.deb")
    assert "lacks a user" in box.playbook(**{**settings, "gpu_users": ["eda"]}).problem()["message"]
    box.playbook(**settings).succeeded()
    assert_the_stack_is_whole(box)
    assert borrowed(box, *BORROWED) == BORROWED
    assert box.shell("stat -c '%G %a' /dev/kfd; cat /etc/udev/rules.d/*").startswith('render 660\nKERNEL=="kfd"')
    assert checked(box, suites=["kfd"], gpu_user="ada")["kfd"]["detail"] == box.shell("id -u ada").strip()
    assert "PermissionError" in checked(box, suites=["kfd"], gpu_user="nobody")["kfd"]["detail"]
    (path,) = tmp_path.glob("locks/default.*-gfx90a-ubuntu2404.lock.txt")
    lock = read_lock(path)
    assert {"hsa-rocr", "rocsolver", "libdrm", "six"} <= {
        file.name for file in lock.files
    } and "rocminfo" not in lock_text(lock)
    assert [warning.code for warning in lock.warnings] == ["hash-recorded"] and "://" not in lock_text(lock)
    assert "rocm" not in box.shell("dpkg --list")


@pytest.mark.long
def test_amds_wheels_of_rocm_itself_and_a_wheel_that_has_changed(box, catalog):
    release = catalog.rocm.release("10.1.0")
    fake_amd.fill_indexes(box.served, release, "gfx90a")
    for version in ("2.21.0+rocm10.1.0", "2.21.0+rocm10.2.0"):
        fake_amd.add_tensorflow(box.served, release, version, ["rocm[libraries]"])
    box.shell(LOAD_THE_DRIVER)
    box.playbook(versions={"rocm": "10.1"}).succeeded()
    assert_the_stack_is_whole(box)
    assert borrowed(box, *BORROWED[-2:]) == BORROWED[-2:]
    ask = "/opt/tfrig/generations/default/1/bin/python -c 'import tensorflow as tf; print(tf.__version__)'"
    assert box.shell(ask) == "2.21.0+rocm10.1.0\n"
    fake_amd.add_tensorflow(box.served, release, "2.21.0+rocm10.1.0", ["rocm[seirarbil]"])
    assert box.playbook(versions={"rocm": "10.1"}, root="/opt/other").problem()["code"] == "hash-mismatch"


@pytest.mark.long
def test_amds_driver_once_the_kernels_own_has_left_the_card_alone(box, catalog):
    release = catalog.rocm.release("7.2.4")
    fake_amd.fill_apt(box.served, release, "noble", box.key)
    fake_amd.add_tensorflow(box.served, release, "2.20.0")
    own = {"usr/local/bin/modprobe": b"#!/bin/sh\nmkdir /sys/module/amdgpu"}
    own["usr/local/bin/modinfo"] = b"#!/bin/sh\nls /lib/modules/*/updates/dkms/amdgpu.ko 2>/dev/null || echo /built-in"
    for name, files in {
        "linux-firmware": {},
        f"linux-modules-extra-{KERNEL}": own,
        f"linux-headers-{KERNEL}": {},
    }.items():
        build_deb(box.served / "ubuntu", name, "1", files)
    publish(box.served / "ubuntu", box.key, "key.asc")
    module = {f"usr/lib/modules/{KERNEL}/updates/dkms/amdgpu.ko": b""}
    build_deb(box.served / f"amdgpu/{release.amdgpu}/ubuntu", "amdgpu-dkms", "6.16", module)
    publish(box.served / f"amdgpu/{release.amdgpu}/ubuntu", box.key, "unused.key", suite="noble")
    source = 'printf %s "$1" > /key.asc; echo "deb [signed-by=/key.asc] $2/ubuntu /" > /etc/apt/sources.list'
    box.shell(source, box.key.public.decode(), box.url)
    settings = {"tensorflow": "2.20", "versions": {"rocm": "7.2"}, "gpu_users": ["ada"]}
    first = box.playbook(**settings).succeeded()
    assert first.report["status"] == "pending" and "and then run: " in first.report["waiting"]["fix"]
    assert box.shell("apt-mark showhold") == "amdgpu-dkms\n" and "render" in box.shell("id ada")
    assert not box.playbook(**settings).succeeded().changed
    box.shell(LOAD_THE_DRIVER)
    box.playbook(**settings).succeeded()
    assert_the_stack_is_whole(box)


@pytest.mark.long
def test_debian_13_trains_with_its_own_hip_and_lacks_miopen(container_environment, x86_64, tmp_path):
    with container(docker.ensure_image("trixie"), tmp_path) as box:
        box.shell("useradd -m ada")
        playbook = partial(box.playbook, tensorflow="2.13.0.570", accelerator="rocm")
        first = playbook("gpu_box.yml", "-u", "ada").succeeded()
        checks = {check["name"]: check for check in first.env["checks"]}
        assert {checks[name]["status"] for name in ("fit", "loader", "rocblas", "rccl", "xla-tools")} == {"passed"}
        assert checks["miopen"]["status"] == "skipped" and "Not checked: MIOpen is missing" in first.output
        assert "tensorflow_rocm-2.13.0.570-" in Path(first.env["lock"]).read_text()
        python = f"{first.env['path']}/bin/python"
        assert box.shell('env -i "$1" -c "$2"', python, TRAIN, user="ada") == "trained 2.13.0.570\n"
        assert not playbook("gpu_box.yml", "-u", "ada").succeeded().changed
        assert box.playbook("doctor.yml", "-u", "ada").succeeded().env["accelerator"] == "rocm"
        box.shell('rm -r "$1/rocm"', first.env["path"])
        problem = box.playbook("doctor.yml", doctor_python=f"{first.env['path']}/libexec/python").problem()
        assert problem["code"] == "library-missing" and "ROCm 5.7" in problem["fix"]
