"""Plans against NVIDIA's own tools, on the kernels of cuBLAS, cuDNN and NCCL. It fetches about 20 GB.

The libraries that only NVIDIA's apt repositories have are left out, which are those before CUDA 9.2.
"""

import asyncio
import re
import tempfile
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
import rattler
from rattler.package_streaming import download_and_extract

from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.resolver.model import Plan
from plugins.plugin_utils.resolver.resolve import resolve
from tests.support import gpu_oracle
from tests.support.downloads import download

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64")]
CATALOG = shipped_catalog()
RELEASES = [wheel.version for wheel in CATALOG.wheels.values() if wheel.cuda]
#: For each component, the package and the library with the general kernels, which every job needs.
PACKAGES = {"cuda": "cublas|cudatoolkit", "cudnn": "cudnn", "nccl": "nccl"}
LIBRARIES = {
    "cuda": r"/libcublas\.so\.\d",
    "cudnn": r"/libcudnn(_ops(_infer)?\.so\.[89]|\.so\.7)",
    "nccl": r"/libnccl\.so\.2",
}


async def unpack_conda(name, pin, directory):
    (records,) = await rattler.Gateway().query(["conda-forge"], ["linux-64"], [f"{name} =={pin}"], recursive=False)
    await download_and_extract(rattler.Client(), records[0].url, directory)


@cache
def code_of(component, source, name, pin):
    with tempfile.TemporaryDirectory() as scratch:
        if source == "conda":
            asyncio.run(unpack_conda(name, pin, scratch))
        else:
            with zipfile.ZipFile(download(name, pin, Path(scratch, "library.whl"))) as wheel:
                wheel.extract(next(each for each in wheel.namelist() if re.search(LIBRARIES[component], each)), scratch)
        library = next(path for path in Path(scratch).rglob("*") if re.search(LIBRARIES[component], str(path)))
        return gpu_oracle.library_code(library.resolve())


def libraries_of(plan):
    """Return the code of each of a plan's libraries that can be had here, by its component."""
    return {
        build.component: code_of(build.component, build.source, name, pin)
        for build in plan.builds
        for name, pin in build.packages.items()
        if build.source in ("pypi", "conda") and re.search(PACKAGES.get(build.component, "^$"), name)
    }


def outcome_for(release, gpu, **request):
    hardware = parse_hardware(None, {"gpus": [{"arch": f"sm_{gpu}"}]}, CATALOG)
    return resolve(Request(release, "cuda", **request), hardware, CATALOG)


def test_the_libraries_of_every_accepted_plan_have_machine_code_for_the_gpu(capsys):
    """Their PTX would need a newer driver than the plan asks for."""
    counts, wrong = Counter(), []
    for release in RELEASES:
        for gpu in gpu_oracle.GPUS:
            plan = outcome_for(release, gpu)
            for component, code in libraries_of(plan).items() if isinstance(plan, Plan) else ():
                counts[component] += 1
                if not any(gpu_oracle.runs_on(cubin, gpu) for cubin in code.cubins):
                    wrong.append((release, gpu, component, plan.stack.components[component]))
    with capsys.disabled():
        print(f"\n{dict(counts)} in {code_of.cache_info().currsize} libraries")
    assert wrong == [] and counts.keys() == PACKAGES.keys()


def test_a_refusal_that_blames_a_library_is_true_and_an_unproven_one_has_ptx_that_compiles(capsys):
    counts = Counter()
    for release in RELEASES:
        for gpu, (branch, _) in gpu_oracle.GPUS.items():
            refusal = outcome_for(release, gpu)
            if isinstance(refusal, Plan) or "component" not in refusal.cause.facts:
                continue
            best = outcome_for(release, gpu, allow_unsupported_gpu=True)
            code = libraries_of(best).get(refusal.cause.facts["component"]) if isinstance(best, Plan) else None
            if code is None:
                assert release.startswith("1."), (release, gpu, refusal)
                continue
            counts[refusal.cause.kind] += 1
            assert not any(gpu_oracle.runs_on(cubin, gpu) for cubin in code.cubins), (release, gpu)
            if refusal.cause.kind == "gpu-unproven":
                assert gpu_oracle.obstacle([code], gpu, branch) is None, (release, gpu)
    with capsys.disabled():
        print(f"\n{dict(counts)}")
    assert counts.keys() == {"gpu-too-new", "gpu-unproven"}
