"""What the doctor has seen of a TensorFlow, and the shape of what it finds."""

import json
import re
from dataclasses import dataclass
from typing import Any, TypedDict

from ...module_utils.common.checks import Check
from ...module_utils.common.driver import NvidiaFacts
from ...module_utils.common.errors import Problem, TfrigError
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import Catalog
from ..catalog.rules import Rule
from ..catalog.wheel import PACKAGES, ROCM_PACKAGE, Wheel
from ..config.hardware import Hardware
from ..resolver.host_constraints import usable_gpus
from ..resolver.wheel_constraints import NVIDIA_SONAME

OTHER_PACKAGES = ("tf-nightly", "tf-nightly-cpu")
#: TensorFlow uses no AMD GPU unless it can open all of these.
ROCM_SONAMES = ["libamdhip64.so", "librocblas.so", "libMIOpen.so", "libhipfft.so", "librocrand.so"]
#: A package with no more requirements than this only points to another.
METAPACKAGE_NEEDS = 3


class Finding(Problem):
    evidence: str


class Package(TypedDict):
    version: str
    needs: list[str]
    installer: str


class Inventory(TypedDict):
    """From roles/doctor/files/check_inventory.py."""

    python: str
    executable: str
    library_path: str
    rocm: str
    gfx_override: str
    packages: dict[str, Package]
    #: File name -> the directories that have it.
    libraries: dict[str, list[str]]


class LoadedLibrary(TypedDict, total=False):
    path: str
    version: int
    error: str


@dataclass(frozen=True)
class InstalledTensorFlow:
    inventory: Inventory
    package: str
    version: str
    #: None for a build that the catalog does not know, such as conda's.
    wheel: Wheel | None
    rules: tuple[Rule, ...]

    @property
    def is_rocm_build(self) -> bool:
        return self.package == ROCM_PACKAGE

    @property
    def sonames(self) -> list[str]:
        if self.is_rocm_build:
            return ROCM_SONAMES
        return [soname for soname in self.wheel.sonames if NVIDIA_SONAME.match(soname)] if self.wheel else []

    def version_of(self, package: str) -> str | None:
        found = self.inventory["packages"].get(canonicalize_name(package))
        return found["version"] if found else None


@dataclass(frozen=True)
class Evidence:
    tf: InstalledTensorFlow
    #: By name, from roles/doctor/files/check_installation.py.
    checks: dict[str, Check]
    hardware: Hardware
    driver_facts: NvidiaFacts | None = None

    def answer(self, check: str) -> Any:
        result = self.checks.get(check)
        return json.loads(result.detail) if result and result.status == "passed" else None

    @property
    def libraries(self) -> dict[str, LoadedLibrary]:
        return self.answer("libraries") or {}

    @property
    def failures(self) -> dict[str, str]:
        return {name: check.detail for name, check in self.checks.items() if check.status == "failed"}

    @property
    def accelerator(self) -> str:
        if self.tf.is_rocm_build:
            return "rocm"
        return "cuda" if self.is_cuda_build and (usable_gpus(self.hardware) or self.has_cuda) else "cpu"

    @property
    def is_cuda_build(self) -> bool:
        imported, wheel = self.answer("import"), self.tf.wheel
        return bool(imported["cuda"] if imported else wheel and wheel.cuda)

    @property
    def has_cuda(self) -> bool:
        """Someone meant it to use a GPU. The default wheel with no CUDA, on a host with no GPU, is as it should be."""
        inventory = self.tf.inventory
        from_wheels = any(name.startswith("nvidia-cudnn") for name in inventory["packages"])
        return from_wheels or any("path" in each for name, each in self.libraries.items() if "cudnn" in name)


def identify(inventory: Inventory, hardware: Hardware, catalog: Catalog) -> InstalledTensorFlow:
    packages = inventory["packages"]
    names = [name for name in (*PACKAGES, *OTHER_PACKAGES) if name in packages]
    names.sort(key=lambda name: len(packages[name]["needs"]) <= METAPACKAGE_NEEDS)  # Some are only metapackages.
    if not names:
        fix = "Set tfrig_doctor_python to the Python that you use, or install one with gpu_box.yml."
        raise TfrigError("tensorflow-missing", f"{inventory['executable']} has no TensorFlow.", fix)
    version = packages[names[0]]["version"]
    wheel = None if packages[names[0]]["installer"] == "conda" else catalog.wheel_of(names[0], version, hardware.arch)
    release = re.match(r"\d+\.\d+(\.\d+)?", version)
    rules = tuple(rule for rule in catalog.rules_for(release[0]) if not rule.extra) if release else ()
    return InstalledTensorFlow(inventory, names[0], version, wheel, rules)
