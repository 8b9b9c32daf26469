"""What the doctor has seen of a TensorFlow, and the shape of what it finds."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass, field
from typing import Any, TypedDict

from ...module_utils.common.checks import Check
from ...module_utils.common.driver import NvidiaFacts
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.text import Command, PerAdapter, Setting, text
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import Catalog
from ..catalog.patches import with_portable_ptx
from ..catalog.rules import Rule
from ..catalog.wheel import PACKAGES, ROCM_PACKAGE, Wheel
from ..config.hardware import Hardware
from ..resolver.host_constraints import usable_gpus
from ..resolver.wheel_constraints import NVIDIA_SONAME

#: The packages that hold a TensorFlow, of which the catalog has no wheels.
OTHER_PACKAGES = ("tf-nightly", "tf-nightly-cpu")
#: TensorFlow uses no AMD GPU unless it can open all of these.
ROCM_SONAMES = ["libamdhip64.so", "librocblas.so", "libMIOpen.so", "libhipfft.so", "librocrand.so"]
#: A package with no more requirements than this only points to another.
METAPACKAGE_NEEDS = 3


class Finding(Problem):
    """A problem that the doctor has found, with the evidence for it."""

    evidence: str

    @classmethod
    def of(cls, problem: Problem, evidence: str) -> Finding:
        """Return a problem together with what shows it."""
        return cls(problem.code, problem.message, problem.fix, evidence)


class Package(TypedDict):
    """One installed Python package. `needs` has its requirements."""

    version: str
    needs: list[str]
    installer: str
    #: Its direct_url.json, if it has come from a path or a URL.
    origin: dict[str, Any]


class Inventory(TypedDict):
    """What a Python has installed, as roles/doctor/files/check_inventory.py reports it."""

    python: str
    executable: str
    library_path: str
    rocm: str
    gfx_override: str
    legacy_keras: bool
    #: The entries of PYTHONPATH that were made for another series of Python, each with that series.
    foreign_paths: dict[str, str]
    #: The path of each module, in the user's directory or on PYTHONPATH, that hides another of its name.
    shadows: dict[str, str]
    #: The top-level modules that can be imported.
    modules: list[str]
    packages: dict[str, Package]
    #: The version of each conda package.
    conda: dict[str, str]
    #: The directories that have a library, by its file name.
    libraries: dict[str, list[str]]


class LoadedLibrary(TypedDict, total=False):
    """The outcome of loading one library: its path and version, or the loader's error."""

    path: str
    version: int
    error: str


@dataclass(frozen=True)
class InstalledTensorFlow:
    """The TensorFlow of an inventory, and what the catalog knows of it."""

    inventory: Inventory
    package: str
    version: str
    #: The catalog's wheel. It is None for a build that the catalog does not know, such as conda's.
    wheel: Wheel | None
    rules: tuple[Rule, ...]

    @property
    def is_rocm_build(self) -> bool:
        return self.package == ROCM_PACKAGE

    @property
    def sonames(self) -> list[str]:
        """The GPU libraries that this TensorFlow loads."""
        if self.is_rocm_build:
            return ROCM_SONAMES
        return [soname for soname in self.wheel.sonames if NVIDIA_SONAME.match(soname)] if self.wheel else []

    @property
    def search_path(self) -> str:
        """The value of LD_LIBRARY_PATH, as a piece of evidence."""
        return f"LD_LIBRARY_PATH is {self.inventory['library_path'] or 'not set'}"

    def version_of(self, package: str) -> str | None:
        """Return the installed version of a package, or None if it is not installed."""
        found = self.inventory["packages"].get(canonicalize_name(package))
        return found["version"] if found else None


@dataclass(frozen=True)
class Evidence:
    """All that the doctor has seen on one host."""

    tf: InstalledTensorFlow
    #: The results of roles/doctor/files/check_installation.py, by name.
    checks: dict[str, Check]
    hardware: Hardware
    driver_facts: NvidiaFacts | None = None
    #: How each order of imports has ended the process.
    crashes: dict[str, str] = field(default_factory=dict)

    def answer(self, check: str) -> Any:
        """Return what a check has reported as JSON, or None if it has not passed."""
        result = self.checks.get(check)
        return json.loads(result.detail) if result and result.status == "passed" else None

    @property
    def libraries(self) -> dict[str, LoadedLibrary]:
        return self.answer("libraries") or {}

    @property
    def failures(self) -> dict[str, str]:
        """The detail of each check that has failed, by its name."""
        return {name: check.detail for name, check in self.checks.items() if check.status == "failed"}

    @property
    def accelerator(self) -> str:
        """The accelerator that this TensorFlow is meant to use on this host."""
        if self.tf.is_rocm_build:
            return "rocm"
        return "cuda" if self.is_cuda_build and (usable_gpus(self.hardware) or self.has_cuda) else "cpu"

    @property
    def is_cuda_build(self) -> bool:
        if imported := self.answer("import"):
            return bool(imported["cuda"])
        return bool(self.tf.wheel and self.tf.wheel.cuda)

    @property
    def has_cuda(self) -> bool:
        """Whether cuDNN is installed, which shows that someone meant this TensorFlow to use a GPU.

        The default wheel with no CUDA, on a host with no GPU, is as it should be.
        """
        inventory = self.tf.inventory
        from_wheels = any(name.startswith("nvidia-cudnn") for name in inventory["packages"])
        return from_wheels or any("path" in library for name, library in self.libraries.items() if "cudnn" in name)


def identify(inventory: Inventory, hardware: Hardware, catalog: Catalog) -> InstalledTensorFlow:
    """Return the TensorFlow that an inventory has, or raise an error if it has none."""
    packages = inventory["packages"]
    names = [name for name in (*PACKAGES, *OTHER_PACKAGES) if name in packages]
    names.sort(key=lambda name: len(packages[name]["needs"]) <= METAPACKAGE_NEEDS)  # Some are only metapackages.
    if not names:
        name_it = PerAdapter(text("Give ", Setting("doctor_python")), text("Give ", Command("doctor")))
        fix = text(name_it, " the Python that you use, or install one with ", Command("install"), ".")
        raise TfrigError("tensorflow-missing", f"{inventory['executable']} has no TensorFlow.", fix)
    name = names[0]
    version = packages[name]["version"]
    wheel = None if packages[name]["installer"] == "conda" else catalog.wheel_of(name, version, hardware.arch)
    if wheel and packages[name].get("patched"):
        wheel = with_portable_ptx(wheel)
    release = re.match(r"\d+\.\d+(\.\d+)?", version)
    rules = tuple(rule for rule in catalog.rules_for(release[0]) if not rule.extra) if release else ()
    return InstalledTensorFlow(inventory=inventory, package=name, version=version, wheel=wheel, rules=rules)


def not_on_the_path(sonames: list[str], directories: set[str], error: str, tf: InstalledTensorFlow) -> Finding:
    """Return the finding for libraries that are installed in directories where the loader does not look."""
    subject = "it is" if len(sonames) == 1 else "they are"
    message = f"TensorFlow does not find {', '.join(sonames)}, although {subject} installed."
    joined = shlex.quote(":".join(sorted(directories)))
    fix = f'Before Python starts: export LD_LIBRARY_PATH={joined}:"$LD_LIBRARY_PATH"'
    return Finding("library-path", message, fix, f"{error}; {tf.search_path}")
