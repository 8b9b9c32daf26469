"""Each release's real XLA, on the GPUs for which a plan adapts that release. The GPU is hollow, and ptxas is real."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest
from uv import find_uv_bin

from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.resolver.resolve import resolve
from tests.support import hollow_gpu
from tests.support.programs import needs
from tools.conda_programs import program

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64")]
BLACKWELL = ("10.0", "10.3", "12.0", "12.1")
GPUS = {
    **dict.fromkeys(("2.5", "2.8", "2.11"), ("8.9", "9.0")),
    **dict.fromkeys(("2.18", "2.19", "2.20", "2.21", "2.22"), BLACKWELL),
}


@pytest.fixture
def installed(series, tmp_path, catalog):
    """TensorFlow's wheel with none of NVIDIA's, and hollow libraries in their place."""

    def plan_for(capability):
        hardware = parse_hardware(None, {"gpus": [{"arch": capability}]}, catalog)
        return resolve(Request(series, "cuda", allow_unsupported_gpu=True), hardware, catalog)

    needs("cc")
    plan = plan_for(GPUS[series][0])
    venv = tmp_path / "venv"
    subprocess.run([find_uv_bin(), "venv", "-q", "--python", program("python", plan.stack.python), venv], check=True)
    install = [find_uv_bin(), "pip", "install", "-q", "--no-cache", "--system-certs", "--python", venv]
    subprocess.run([*install, f"tensorflow=={plan.wheel.version}", *plan.bounds], check=True)
    hollow_gpu.write_libraries(tmp_path, next(venv.glob("lib/*/site-packages")), plan.wheel)
    yield SimpleNamespace(python=venv / "bin/python", plan_for=plan_for)
    shutil.rmtree(venv)


@pytest.mark.parametrize("series", GPUS)
def test_xla_compiles_with_the_plans_ptxas_and_flags_unless_the_plan_says_that_it_fails(series, installed, tmp_path):
    for capability in GPUS[series]:
        plan = installed.plan_for(capability)
        flags = plan.runtime.xla_flags
        process, compiled = hollow_gpu.compile_with_xla(installed.python, tmp_path, plan, capability, flags)
        if any(warning.kind == "gpu-fault" for warning in plan.warnings):
            assert "does not support target" in process.stderr, capability
            continue
        assert process.returncode == 0, (capability, process.stderr[-2000:])
        assert compiled == {f"sm_{capability.replace('.', '')} 0"}, process.stderr[-2000:]
        if flags:
            without, _ = hollow_gpu.compile_with_xla(installed.python, tmp_path, plan, capability, [])
            assert without.returncode != 0, "XLA does not need these flags"
