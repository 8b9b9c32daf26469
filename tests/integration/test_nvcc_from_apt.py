"""Before CUDA 12, nvcc comes from NVIDIA's apt repositories. Here a real nvcc 12.2 is packed as they pack theirs."""

import json

import pytest
import yaml

from tests.support import fake_nvidia
from tests.support.apt_repository import DirectoryServer, Key, build_deb, publish
from tests.support.boxes import installed
from tests.support.playbooks import copy_checkout

HOME, TARGET = "usr/local/cuda-12.2", "targets/x86_64-linux"
PROFILE = b"""
TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"
"""


def packed(prefix, *patterns):
    paths = (path for pattern in patterns for path in prefix.glob(pattern) if path.is_file())
    return {f"{HOME}/{path.relative_to(prefix)}": path.read_bytes() for path in paths}


@pytest.mark.long
def test_it_compiles_from_the_store(playbook_in, tmp_path_factory, tmp_path, catalog, x86_64):
    box = installed(playbook_in, tmp_path_factory, tensorflow="2.15", accelerator="cuda", **{"with": ["nvcc"]})
    prefix, repository = box.link / "opt/nvcc", catalog.repositories["cuda-2004"]
    programs = (f"bin/{name}" for name in ("nvcc", "cudafe++", "ptxas", "fatbinary", "nvlink", "crt/*"))
    packages = {
        "cuda-nvcc-12-2": {**packed(prefix, *programs, "nvvm/*/*"), f"{HOME}/bin/nvcc.profile": PROFILE},
        "cuda-cudart-dev-12-2": {**packed(prefix, f"{TARGET}/include/**/*", f"{TARGET}/lib/*.a")},
    }
    packages["cuda-cudart-dev-12-2"][f"{HOME}/include"] = f"{TARGET}/include"
    with Key() as key, DirectoryServer(tmp_path / "served") as url:
        for name, files in packages.items():
            build_deb(tmp_path / "served" / repository.path, name, "12.2.140-1", files, "none")
        publish(tmp_path / "served" / repository.path, key, repository.key)
        checkout = fake_nvidia.trust(copy_checkout(tmp_path / "checkout"), key)
        tools = [
            each for each in yaml.safe_load((checkout / "catalog/tools.yml").read_text()) if each["component"] != "nvcc"
        ]
        pins = dict.fromkeys(packages, "* cuda-2004")
        tools.append({"component": "nvcc", "source": "apt", "version": "12.2", "cuda": "==12.2", "packages": pins})
        (checkout / "catalog/tools.yml").write_text(json.dumps(tools))
        outcome = box.again(checkout=checkout, mirrors={"nvidia": url}, update=True).succeeded()
    assert {"name": "nvcc", "status": "passed", "detail": "CUDA 12.2"} in outcome.env["checks"]
    assert f"{HOME}/bin/nvcc" in (box.link / "cuda/bin/nvcc").read_text() and not (prefix / "bin/nvcc").exists()
