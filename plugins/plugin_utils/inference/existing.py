"""Drafts the settings that give the versions of an existing venv or conda environment."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ..base.packaging_compat import Requirement
from ..base.threads import map_side_by_side
from ..base.versions import parsed, shortened
from ..catalog.wheel import PACKAGES, PYPI_MAKERS, ROCM_PACKAGE
from ..config.requirements import without_login
from ..doctor.evidence import OTHER_PACKAGES, InstalledTensorFlow, Package
from .draft import Draft, printable
from .trial import Trial

#: tfrig brings its own of these, or they belong to conda itself.
NOT_TAKEN = re.compile(r"pip|uv|conda(-.*)?|libmambapy|menuinst|mkl(-.*)?|tensorflow-(base|intel|macos|metal)")
#: The component that each of NVIDIA's wheels stands for. The resolver chooses all of those wheels.
COMPONENTS = {"cuda-runtime": "cuda", "cudnn": "cudnn", "cudatoolkit": "cuda", "cuda-version": "cuda"}
NVIDIAS = re.compile(r"nvidia-(cu(da|blas|dnn|fft|rand|solver|sparse)[\w-]*?|nccl|nvjitlink)(-cu\d+)?")
MOST_CONFLICTS = 10
NAMES_SHOWN = 12


def draft_like(installed: InstalledTensorFlow, trial: Trial) -> Draft:
    """Return the settings with which an install has the same TensorFlow, Python and packages."""
    inventory = installed.inventory
    catalog = trial.catalog
    release = shortened(installed.version, 3)
    if installed.package in OTHER_PACKAGES or release not in catalog.releases:
        message = f"{inventory['executable']} has {installed.package} {installed.version}, which tfrig cannot install."
        raise TfrigError("unknown-version", message, "Run `tfrig init` without --from, which reads the code.")
    draft = Draft()
    makers = {package: name for name, package in PYPI_MAKERS.items()} | {"nvidia-tensorflow": "nvidia"}
    draft.set("tensorflow", installed.version if installed.package == ROCM_PACKAGE else release, "as it is installed")
    draft.set("python", inventory["python"], "as it is installed")
    draft.set("wheel", makers.get(installed.package, "official"), "the same build and settings, for the same results")
    if "tf-keras" in inventory["packages"] and inventory["legacy_keras"]:
        draft.add("with", "keras2", "TF_USE_LEGACY_KERAS is set")
    _add_packages(draft, installed, trial)
    _add_gpu_libraries(draft, installed, trial)
    for name in sorted(
        inventory["conda"].keys() & set(catalog.code.system_packages.values()) & set(catalog.native.uses)
    ):
        draft.add("conda_packages", name, "")
    of_conda = [name for name in (installed.package, "numpy", "scipy") if _is_condas(inventory["packages"].get(name))]
    if of_conda:
        draft.notes.append(
            f"conda has built {', '.join(of_conda)}. The wheels may differ in the last digits of a result."
        )
    _override_conflicts(draft, trial)
    return draft


def _add_packages(draft: Draft, installed: InstalledTensorFlow, trial: Trial) -> None:
    """Pin each package. One that the index does not have in that version is named in a note."""
    index = trial.index_of(draft)
    packages = {
        name: package
        for name, package in sorted(installed.inventory["packages"].items())
        if name and name not in PACKAGES and not NOT_TAKEN.fullmatch(name) and not NVIDIAS.fullmatch(name)
    }

    def line_for(name: str) -> str:
        if line := _direct_line(name, packages[name], trial):
            return line
        version = packages[name]["version"]
        is_there = any(
            str(release.version) == version or release.version == _version(version)
            for release in index.releases(name).all
        )
        return f"{name}=={version}" if is_there else ""

    lines = dict(zip(packages, map_side_by_side(line_for, list(packages)), strict=True))
    for line in filter(None, lines.values()):
        draft.add("packages", line, "")
    if absent := [f"{name} {packages[name]['version']}" for name, line in lines.items() if not line]:
        draft.notes.append(printable(f"Left out, since the index lacks them: {first_few(absent, NAMES_SHOWN)}."))


def _version(text: str) -> object:
    try:
        return parsed(text)
    except ValueError:
        return None


def _direct_line(name: str, package: Package, trial: Trial) -> str:
    """Return the line of a package that has come from git, or from a path that is still there."""
    origin = package["origin"]
    url = origin.get("url", "")
    if not url.startswith("ssh://"):  # Its user is no secret, and is needed.
        url = without_login(url)
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        inner = f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
        return f"{name} @ git+{url}@{commit}{inner}"
    path = unquote(urlsplit(url).path)
    is_usable = path.endswith(".whl") or os.path.isdir(path)
    if not (url.startswith("file:") and os.path.exists(path) and is_usable) or _is_condas(package):
        return ""
    relative = os.path.relpath(path, trial.root)
    place = relative if relative.startswith(".") else f"./{relative}"
    return f"-e {place}" if origin.get("dir_info", {}).get("editable") else place


def _is_condas(package: Package | None) -> bool:
    return package is not None and package["installer"] == "conda"


def _add_gpu_libraries(draft: Draft, installed: InstalledTensorFlow, trial: Trial) -> None:
    """Pin CUDA and cuDNN, where this host is to have them and the catalog has those versions."""
    inventory = installed.inventory
    versions = dict(inventory["conda"])
    for name, package in inventory["packages"].items():
        if found := NVIDIAS.fullmatch(name):
            versions[found[1]] = package["version"]
    plan = trial.plan(trial.request(draft))
    pins = {component: shortened(versions[name], 2) for name, component in COMPONENTS.items() if name in versions}
    if not (pins and plan and plan.stack.accelerator == "cuda"):
        return
    pinned = draft.copy()
    pinned.set("versions", pins, "as they are installed")
    if trial.plan(trial.request(pinned)):
        draft.values = pinned.values
    else:
        listed = " and ".join(f"{name} {version}" for name, version in pins.items())
        draft.notes.append(
            f"This host cannot have {listed} from tfrig. Results on the GPU may differ in their last digits."
        )


def _override_conflicts(draft: Draft, trial: Trial) -> None:
    """Make overrides of the pins that other packages, or the catalog, would refuse. pip lets such pins stand."""
    for __ in range(MOST_CONFLICTS):
        tried = trial.resolve(draft)
        pins = {
            Requirement(line).name: line
            for line in draft.lists.get("packages", ())
            if re.fullmatch(r"[\w-]+==\S+", line)
        }
        refused = {
            name
            for name, bounds in re.findall(r"([a-z0-9][a-z0-9-]*)((?:[<>=!~]=?[\w.*]*\w,?)+)", tried.account)
            if name in pins and f"{name}{bounds}".rstrip(",") != pins[name]
        }
        new = [pins[name] for name in sorted(refused) if pins[name] not in draft.lists.get("overrides", ())]
        if tried.stack or not new:
            return
        for line in new:
            draft.add("overrides", line, "it is installed, although another package asks for another version")
