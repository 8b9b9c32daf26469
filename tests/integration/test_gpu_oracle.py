"""Plans against NVIDIA's own tools, on the kernels of every CUDA wheel of the catalog. It fetches about 40 GB.

With TFRIG_TEST_WHEELS set to a directory, the wheels are kept there as VERSION.whl.
"""

import os
import re
import shutil
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.explain.suggestions import options_for
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED, Plan
from plugins.plugin_utils.resolver.resolve import resolve
from plugins.plugin_utils.sources.clients import Sources
from tests.support import gpu_oracle, nvidia_tools

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64")]
CATALOG = shipped_catalog()
WHEELS = {wheel.version: wheel for wheel in CATALOG.wheels.values() if wheel.cuda}
SERIES = sorted({".".join(release.split(".")[:2]) for release in WHEELS})
#: Of each of NVIDIA's packages, one library that every job needs.
LIBRARIES = re.compile(r"/lib(cudnn_ops|nccl|cublasLt|cusolver|cusparse|curand)\.so\.\d+$")


def download(package, version, path):
    client = Client(Sources(parse_settings({}, None, local=True), path.parent).network(["pypi"]), "pypi")
    wanted = re.compile(rf"[^-]+-{re.escape(version)}-(cp3|py3).*linux.*x86_64\.whl")
    url = [link.url for link in simple_index.links(client, package) if wanted.fullmatch(link.file)][-1]
    with client.open(url, {}) as response, path.with_suffix(".part").open("wb") as stream:
        shutil.copyfileobj(response, stream)
    return path.with_suffix(".part").rename(path)


def kernels_of(release):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(os.environ.get("TFRIG_TEST_WHEELS", scratch), f"{release}.whl")
        return gpu_oracle.kernels_of(path if path.exists() else download(WHEELS[release].package, release, path))


@pytest.fixture(scope="module")
def kernels():
    nvidia_tools.cuobjdump("--version")  # Fetched once, before the workers start.
    with ProcessPoolExecutor(2) as pool:
        return dict(zip(WHEELS, pool.map(kernels_of, WHEELS), strict=True))


@cache
def host(gpu, branch):
    return parse_hardware(None, {"gpus": [{"arch": f"sm_{gpu}"}], "nvidia_driver": f"{branch}.999"}, CATALOG)


def obstacle_to(outcome, found, gpu, branch):
    """A plan may do without the wheel's own NCCL if it says so, and if that is true."""
    if isinstance(outcome, Plan) and any(warning.kind == "gpu-without-nccl" for warning in outcome.warnings):
        assert gpu_oracle.obstacle(found, gpu, branch)
        return gpu_oracle.obstacle(found, gpu, branch, with_linked=False)
    return gpu_oracle.obstacle(found, gpu, branch)


def test_every_accepted_plan_loads_and_every_refusal_that_blames_the_wheel_is_true(kernels, capsys):
    counts, wrong = Counter(), []
    for release, found in kernels.items():
        assert any(kernel.section == ".nv_fatbin" for kernel in found), release
        for gpu, branch in gpu_oracle.pairs():
            outcome = resolve(Request(release, "cuda"), host(gpu, branch), CATALOG)
            if isinstance(outcome, Plan):
                verdict = "accepted"
            elif outcome.cause.kind in ("gpu-without-code", "gpu-partial-code") or outcome.cause.facts.get("ptx"):
                verdict = "refused for the wheel's code"
            else:
                counts["refused for a library or its driver"] += 1
                continue
            counts[verdict] += 1
            obstacle = obstacle_to(outcome, found, gpu, branch)
            if (verdict == "accepted") == bool(obstacle):
                wrong.append((release, gpu, branch, verdict, obstacle))
    with capsys.disabled():
        print(f"\n{len(kernels)} releases, {len(gpu_oracle.pairs())} GPU-driver pairs: {dict(counts)}")
    assert wrong == [] and len(counts) == 3


def test_latest_and_every_offered_fix_load(kernels, capsys):
    checked, wrong = 0, []
    for gpu, branch in (pair for pair in gpu_oracle.pairs() if pair[1] in (470, 535, 550, 570, 580)):
        for request in (Request(series, "cuda") for series in ("latest", *SERIES)):
            outcome, situations = resolve(request, host(gpu, branch), CATALOG), [(request, host(gpu, branch))]
            if not isinstance(outcome, Plan):
                options = options_for(outcome.cause, request, host(gpu, branch), CATALOG, NOTHING_DISCOVERED)
                situations = [option.applied(*situations[0]) for option in options]
            for wanted, hardware in situations:
                plan, driver = resolve(wanted, hardware, CATALOG), int(hardware.nvidia_driver.split(".")[0])
                if plan.wheel.cuda and not plan.wheel.origin:
                    checked += 1
                    if obstacle := obstacle_to(plan, kernels[plan.wheel.version], gpu, driver):
                        wrong.append((request.tensorflow, gpu, branch, wanted, obstacle))
    with capsys.disabled():
        print(f"\n{checked} plans and fixes")
    assert wrong == [] and checked


def test_the_oracle_tells_the_known_faults(kernels):
    assert "Unsupported .version 8.5" in gpu_oracle.obstacle(kernels["2.22.0"], 90, 535)
    assert "sm_90a" in gpu_oracle.obstacle(kernels["2.19.1"], 100, 570)
    assert gpu_oracle.obstacle(kernels["2.21.0"], 120, 570) is None


def test_the_newest_libraries_of_a_range_have_machine_code_for_the_gpu(tmp_path):
    """Their PTX would need a newer driver than the plan asks for."""

    @cache
    def cubins(package, version):
        with zipfile.ZipFile(download(package, version, tmp_path / "library.whl")) as wheel:
            (tmp_path / "library").write_bytes(wheel.read(next(filter(LIBRARIES.search, wheel.namelist()))))
        return set(re.findall(r"sm_(\w+)\.cubin", nvidia_tools.cuobjdump("--list-elf", tmp_path / "library").stdout))

    for release in (release for release, wheel in WHEELS.items() if wheel.cuda.ranges):
        for gpu in gpu_oracle.GPUS:
            plan = resolve(Request(release, "cuda"), host(gpu, 580), CATALOG)
            pins = [pin for build in plan.builds for pin in build.packages.items()] if isinstance(plan, Plan) else []
            for pin in (pin for pin in pins if re.search(r"cudnn|nccl|cublas|cusolver|cusparse|curand", pin[0])):
                assert any(gpu_oracle.runs_on(cubin, gpu) for cubin in cubins(*pin)), (release, gpu, pin)
    assert cubins.cache_info().currsize >= 7
