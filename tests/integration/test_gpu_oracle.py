"""Plans against NVIDIA's own tools, on the kernels of every CUDA wheel of the catalog. It fetches about 40 GB.

With TFRIG_TEST_WHEELS set to a directory, the wheels are kept there as VERSION.whl.
"""

import math
import os
import re
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from plugins.module_utils.store.patches import make_ptx_portable
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.explain.suggestions import options_for
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED, Plan
from plugins.plugin_utils.resolver.resolve import resolve
from tests.support import gpu_oracle, nvidia_tools, real_gpu
from tests.support.downloads import download

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64")]
CATALOG = shipped_catalog()
WHEELS = {wheel.version: wheel for wheel in CATALOG.wheels.values() if wheel.cuda}
SERIES = sorted({".".join(release.split(".")[:2]) for release in WHEELS})
TANH = "Tanh_GPU_DT_FLOAT_DT_FLOAT_kernel"


def libraries_of(release, patched):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(os.environ.get("TFRIG_TEST_WHEELS", scratch), f"{release}.whl")
        wheel = path if path.exists() else download(WHEELS[release].package, release, path)
        for library in gpu_oracle.libraries_in(wheel):
            yield with_the_patch(library, Path(scratch, "library")) if patched else library


def with_the_patch(library, path):
    path.write_bytes(library)
    make_ptx_portable(path)
    return path.read_bytes()


def kernels_of(variant):
    return gpu_oracle.kernels_of(libraries_of(*variant))


@pytest.fixture(scope="module")
def kernels():
    """The kernels by the release, and by whether its wheel has been patched."""
    variants = [(release, False) for release in WHEELS]
    variants += [(release, True) for release, wheel in WHEELS.items() if CATALOG.patches_of(wheel)]
    nvidia_tools.cuobjdump("--version")  # Fetched once, before the workers start.
    with ProcessPoolExecutor(2) as pool:
        return dict(zip(variants, pool.map(kernels_of, variants), strict=True))


@cache
def host(gpu, branch):
    return parse_hardware(None, {"gpus": [{"arch": f"sm_{gpu}"}], "nvidia_driver": f"{branch}.999"}, CATALOG)


def obstacle_to(outcome, release, kernels, gpu, branch):
    """A plan may do without the wheel's own NCCL if it says so, and if that is true. A patch must be needed."""
    found = kernels[release, isinstance(outcome, Plan) and bool(outcome.patches)]
    if found is not kernels[release, False]:
        assert gpu_oracle.obstacle(kernels[release, False], gpu, branch)
    if isinstance(outcome, Plan) and any(warning.kind == "gpu-without-nccl" for warning in outcome.warnings):
        assert gpu_oracle.obstacle(found, gpu, branch)
        return gpu_oracle.obstacle(found, gpu, branch, with_linked=False)
    return gpu_oracle.obstacle(found, gpu, branch)


def test_every_accepted_plan_loads_and_every_refusal_that_blames_the_wheel_is_true(kernels, capsys):
    counts, wrong = Counter(), []
    for release in WHEELS:
        assert any(kernel.section == ".nv_fatbin" for kernel in kernels[release, False]), release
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
            obstacle = obstacle_to(outcome, release, kernels, gpu, branch)
            if (verdict == "accepted") == bool(obstacle):
                wrong.append((release, gpu, branch, verdict, obstacle))
    with capsys.disabled():
        print(f"\n{len(WHEELS)} releases, {len(gpu_oracle.pairs())} GPU-driver pairs: {dict(counts)}")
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
                    if obstacle := obstacle_to(plan, plan.wheel.version, kernels, gpu, driver):
                        wrong.append((request.tensorflow, gpu, branch, wanted, obstacle))
    with capsys.disabled():
        print(f"\n{checked} plans and fixes")
    assert wrong == [] and checked


def test_the_oracle_tells_the_known_faults(kernels):
    assert "Unsupported .version 8.5" in gpu_oracle.obstacle(kernels["2.22.0", False], 90, 535)
    assert "sm_90a" in gpu_oracle.obstacle(kernels["2.19.1", False], 100, 570)
    assert gpu_oracle.obstacle(kernels["2.21.0", False], 120, 570) is None
    assert gpu_oracle.obstacle(kernels["2.19.1", True], 120, 570) is None


@pytest.mark.parametrize(("release", "patched"), [("2.10.1", False), ("2.19.1", True)])
def test_a_kernel_gives_the_cpus_results_on_this_machines_gpu(release, patched, tmp_path):
    fat_binary, ptx = gpu_oracle.generated_kernel(libraries_of(release, patched), TANH, tmp_path)
    assert re.findall(r"\.param \.(u\d+)", ptx) == real_gpu.PARAMETERS
    cuda = real_gpu.driver()
    if not cuda:
        pytest.skip("needs an NVIDIA GPU")
    numbers = [number / 64 - 2 for number in range(real_gpu.ELEMENTS)]
    expected = [math.tanh(number) for number in numbers]
    assert real_gpu.run_unary(cuda, fat_binary, TANH, numbers) == pytest.approx(expected, abs=1e-5)
