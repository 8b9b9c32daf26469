"""The preflight and the inspector, with NVIDIA's real ptxas, fatbinary and cuda.h. The driver is a fake."""

import os
import subprocess
from dataclasses import replace
from functools import partial

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.generation import checks
from plugins.plugin_utils.base.collection import role_programs
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.explain.preflight import preflight_problem
from plugins.plugin_utils.lockfile.text import lock_text, read_lock
from plugins.plugin_utils.wheels.fatbin import Code, fat_binaries
from plugins.plugin_utils.workflow.preflight import wheel_ptx
from tests.support import fake_gpus, nvidia_tools
from tests.support.playbooks import role, run_play, run_playbook

pytestmark = pytest.mark.usefixtures("x86_64")


@pytest.fixture
def preflight(tmp_path, monkeypatch, catalog):
    def run(release, card, **driver):
        fake_gpus.write_libcuda(tmp_path, [card] * 2, **driver)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
        hardware = parse_hardware(None, {"gpus": [card]}, catalog)
        ptx = wheel_ptx(catalog.wheels[release, "x86_64", "cuda"].cuda, hardware, catalog)
        task = CheckTask(("preflight",), gpu_count=2, ptx=ptx)
        (check,) = checks.run_preflight(role_programs("verify/files/*.py"), task)
        return check.detail if check.status == "passed" else preflight_problem(check, hardware).code

    return run


@pytest.mark.parametrize(
    ("release", "card", "branch", "outcome"),
    [
        ("2.22.0", "T4", 535, "GPU 0 (Fake) ran PTX 4.0; GPU 1 (Fake) ran PTX 4.0"),
        ("2.22.0", "H100", 535, "driver-too-old"),
        ("2.22.0", "H100", 580, "ran PTX 8.5"),
        ("2.16.2", "H100", 535, "ran PTX 8.0"),
        ("2.8.4", "H100", 535, "ran PTX 7.2"),
        ("2.19.1", "B200", 580, "gpu-known-fault"),
        ("2.21.0", "B200", 580, "ran PTX 8.5"),
    ],
)
def test_the_drivers_compiler_gets_the_ptx_that_the_wheel_needs(release, card, branch, outcome, preflight):
    assert preflight(release, card, branch=branch).endswith(outcome)


@pytest.mark.parametrize(
    ("function", "fault", "code"),
    [
        ("cuInit", "return CUDA_ERROR_SYSTEM_NOT_READY", "fabric-not-ready"),
        ("cuInit", "return CUDA_ERROR_NO_DEVICE", "gpu-unseen"),
        ("cuInit", "return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "driver-broken"),
        ("cuInit", "abort()", "driver-broken"),
        ("cuInit", "sleep(60)", "driver-broken"),
        ("cuDeviceGetCount", "lost = 1", "gpu-unseen"),
        ("cuCtxCreate_v2", "return CUDA_ERROR_DEVICE_UNAVAILABLE", "gpu-busy"),
        ("cuCtxCreate_v2", "return CUDA_ERROR_MPS_CONNECTION_FAILED", "gpu-busy"),
        ("cuMemGetInfo_v2", "free_bytes = 200 << 20", "gpu-busy"),
        ("cuModuleLoadData", "return CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "driver-missing"),
        ("cuLaunchKernel", "error = 1", "driver-broken"),
        ("cuCtxSynchronize", "return CUDA_ERROR_ECC_UNCORRECTABLE", "driver-broken"),
    ],
)
def test_a_fault_of_the_driver_is_named(function, fault, code, preflight, monkeypatch):
    if "sleep" in fault:
        monkeypatch.setattr(checks, "PREFLIGHT_SECONDS", 2)
        monkeypatch.setattr(checks, "SECONDS_FOR_A_GPU", 0)
    assert preflight("2.22.0", "T4", faulty=function, fault=fault) == code


def test_nothing_is_fetched_for_a_gpu_that_cannot_work(tmp_path):
    driver = tmp_path / "driver"
    site = {"LD_LIBRARY_PATH": str(driver), "PATH": f"{driver}:{os.environ['PATH']}"}
    places = {name: tmp_path / name for name in ("root", "cache_dir", "lock_dir")}
    playbook = partial(run_playbook, tmp_path, tensorflow="2.22", driver="keep", **places)
    fake_gpus.write_nvidia_smi(driver, ["H100"] * 2)
    fake_gpus.write_libcuda(driver, ["H100"] * 2, faulty="cuInit", fault="return CUDA_ERROR_SYSTEM_NOT_READY")
    outcome = playbook("gpu_box.yml", environment=site)
    assert (outcome.problem()["code"], outcome.env["status"]) == ("fabric-not-ready", "refused")
    assert "error 802" in outcome.problem()["message"] and "nvidia-fabricmanager" in outcome.problem()["fix"]
    roles = {"tasks": [role("cuda"), role("tf_wheel"), role("activate")]}
    assert run_play(playbook, tmp_path, roles, environment=site).problem()["code"] == "fabric-not-ready"
    on_a_disk = f"/var/tmp/tfrig-{os.getpid()}"  # The tests' own directory may be in memory, with no room for CUDA.
    waived = playbook("gpu_box.yml", "--check", environment=site, skip_checks="preflight", root=on_a_disk)
    assert waived.succeeded().env["download_bytes"] > 10**9

    assert not list(places["lock_dir"].glob("*.lock.txt"))

    # Older locks for this GPU ask for driver 525 only.
    playbook("lock.yml", environment=site).succeeded()
    (path,) = places["lock_dir"].glob("*.lock.txt")
    lock = read_lock(path)
    path.write_text(older := lock_text(replace(lock, needs=replace(lock.needs, nvidia_driver="525.60.13"))))
    fake_gpus.write_nvidia_smi(driver, ["H100"] * 2, "535.183.01")
    fake_gpus.write_libcuda(driver, ["H100"] * 2, branch=535)
    problem = playbook("gpu_box.yml", environment=site).problem()
    assert problem["code"] == "driver-too-old" and "PTX 8.5" in problem["message"] and path.read_text() == older
    assert not places["root"].exists() and not list(places["cache_dir"].glob("sha256/*"))


@pytest.mark.parametrize("compression", ["--compress=false", "--compress-mode=speed", "--compress-mode=size"])
def test_the_inspector_reads_what_nvidias_tools_write(compression, tmp_path):
    images = []
    for kind, target in (("elf", "80"), ("elf", "90a"), ("ptx", "90a"), ("ptx", "100f"), ("ptx", "120")):
        text = f".version 8.8\n.target sm_{target}\n.address_size 64\n"
        text += "".join(f".visible .entry nothing{number}() {{ ret; }}\n" for number in range(99))
        (path := tmp_path / f"{target}.{kind}").write_text(text)
        if kind == "elf":
            command = [nvidia_tools.ptxas_of(580), f"-arch=sm_{target}", "-o", path, "--input-as-string", text]
            subprocess.run(command, check=True)
        images.append(f"--image3=kind={kind},sm={target},file={path}")
    fatbinary = nvidia_tools.ptxas_of(580).with_name("fatbinary")
    subprocess.run([fatbinary, "-64", compression, f"--create={tmp_path / 'all'}", *images], check=True)
    content = b"before" + (tmp_path / "all").read_bytes() * 2
    assert fat_binaries(content, 0, len(content)) == {Code(("8.0", "9.0a"), ("9.0a", "10.0f", "12.0"), "8.8"): 2}
    assert sum(fat_binaries(content, 0, len(content) - 9).values()) == 1
