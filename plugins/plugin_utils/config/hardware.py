"""A host's hardware: what the probe found, under what the user declared."""

import re
from dataclasses import replace
from typing import Any

from ...module_utils.common.data import Data
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.hardware import ProbedHardware
from ..base.versions import at_least, is_version, parts
from ..catalog.loader import Catalog
from . import values
from .cards import card_named

#: With `tfrig_probe: false`, what is not declared.
DEFAULTS: dict[str, Any] = {
    "system": "linux",
    "os": "ubuntu-24.04",
    "arch": "x86_64",
    "glibc": "2.39",
    "cpu_vendor": "intel",
    "cpu_flags": ["sse4_2", "avx", "avx2", "fma"],
    "gpus": [],
    "nvidia_driver": None,
}
#: Locks are resolved for the highest of these that a host has. Every supported OS has the last, so they share locks.
GLIBC_LEVELS = ("2.17", "2.27", "2.28", "2.31")
CPU_LEVELS = ("avx2", "avx")
#: What each word of a class stands for.
CPU_FLAGS = {"noavx": ["sse4_2"], "avx": ["sse4_2", "avx"], "avx2": DEFAULTS["cpu_flags"]}
CPU_FLAGS["avx512"] = ["avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"]
#: Those that need other advice than Docker.
CONTAINER_RUNTIMES = ("kubernetes", "apptainer", "lxd", "podman")
#: A vGPU's profile, such as `GRID V100-8Q` or `NVIDIA A100-1-5C`. It also tells those from before Turing.
VGPU_NAME = re.compile(r"-\d+[ABCQ]$")


class Gpu(Data):
    vendor: str
    #: A compute capability or a gfx target; None where neither the driver nor the catalog knows the card.
    arch: str | None
    pci_id: str | None = None
    name: str | None = None
    mig: bool = False
    #: With MIG, how many slices this user can see, where nvidia-smi tells.
    slices: int | None = None
    #: False for one that CUDA_VISIBLE_DEVICES, or its like for ROCm, hides.
    visible: bool = True
    #: False for a GPU that is only declared.
    present: bool = True
    #: False for an AMD GPU that the kernel's driver is not bound to.
    driven: bool = True
    #: Its PCI subsystem id, where that is NVIDIA's, and whether it is a guest's share of a card.
    subsystem: str | None = None
    virtual: bool = False


class Hardware(Data):
    system: str
    os: str
    arch: str
    glibc: str | None
    cpu_vendor: str
    cpu_flags: tuple[str, ...]
    gpus: tuple[Gpu, ...]
    nvidia_driver: str | None
    driver_trouble: str | None = None
    #: The directories of the driver's libraries, where the loader would not find them by itself.
    driver_path: str | None = None
    container: bool = False
    container_runtime: str | None = None
    nvswitch: bool = False
    nvswitch_over_infiniband: bool = False
    #: `open` or `denied`: how AMD's /dev/kfd meets this user. None where it is not there.
    kfd: str | None = None

    @property
    def nvidia_gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.vendor == "nvidia")

    @property
    def amd_gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.vendor == "amd")

    @property
    def driver_owner(self) -> str | None:
        """What decides this host's NVIDIA driver, where tfrig cannot."""
        if self.container:
            return self.container_runtime if self.container_runtime in CONTAINER_RUNTIMES else "container"
        if self.system != "linux":
            return self.system
        return "vgpu" if any(gpu.virtual for gpu in self.gpus) else None

    @property
    def glibc_level(self) -> str:
        return next((level for level in reversed(GLIBC_LEVELS) if at_least(self.glibc or "0", level)), "0")

    @property
    def hardware_class(self) -> str:
        """What a plan depends on, as it stands in a lock's name: `x86_64-avx2-sm86`."""
        words = [self.arch]
        if self.arch == "x86_64":
            words.append(next((flag for flag in CPU_LEVELS if flag in self.cpu_flags), "noavx"))
        if self.glibc_level != GLIBC_LEVELS[-1]:
            words.append(f"glibc{self.glibc_level}")
        capabilities = sorted({gpu.arch for gpu in self.nvidia_gpus if gpu.arch}, key=parts)
        targets = sorted({gpu.arch for gpu in self.amd_gpus if gpu.arch})
        return "-".join(words + (["sm" + arch.replace(".", "") for arch in capabilities] + targets or ["nogpu"]))


def parse_hardware(probed: ProbedHardware | None, declared: dict[str, Any], catalog: Catalog) -> Hardware:
    found: dict[str, Any] = {**DEFAULTS, **(probed or {})}
    real = [_identified(Gpu(**gpu), catalog) for gpu in found["gpus"]]
    found.update(gpus=tuple(real), cpu_flags=tuple(found["cpu_flags"]))
    declared = values.mapping("tfrig_hardware", declared, DEFAULTS)
    for key, value in declared.items():
        if key == "gpus":
            found[key] = _declared_gpus(value or [], real, catalog)
        elif key == "nvidia_driver" and str(value).lower() in ("none", "null", "false", ""):
            found[key] = None
        elif value is not None:
            found[key] = _declared(key, value)
    if declared.get("os") is not None:
        found["os"] = _os_named(found["os"], catalog)
    if probed is None and declared.get("glibc") is None and found["system"] in ("linux", "wsl2"):
        found["glibc"] = _glibc_of(found["os"], catalog)
    return Hardware(**found)


def _os_named(typed: str, catalog: Catalog) -> str:
    """As the probe spells it: `ubuntu-22.04` for `Ubuntu 22.04.4 LTS` and for `jammy`."""
    codenames = catalog.read("platform")["codenames"]
    if named := next((codenames[word] for word in re.findall(r"[a-z]+", typed) if word in codenames), None):
        return str(named)
    found = re.match(r"([a-z]+)(?: gnu/linux| linux| stream)?[\s_:-]*(\d\d?)\.?(\d\d)?", typed)
    if not found:
        return typed
    name = {"alma": "almalinux", "rockylinux": "rocky", "redhat": "rhel"}.get(found[1], found[1])
    return f"{name}-{found[2]}" + (f".{found[3]}" if found[3] and (name == "ubuntu" or found[3] == "04") else "")


def _glibc_of(system: str, catalog: Catalog) -> str:
    known = catalog.read("platform")["glibc"]
    if system not in known:
        fix = f"{values.suggestion(system, known, 0.8)}Declare glibc too, as `ldd --version` prints it there."
        raise TfrigError("bad-value", f"tfrig does not know which glibc {truncate(system)} has.", fix)
    return str(known[system])


def _identified(gpu: Gpu, catalog: Catalog) -> Gpu:
    shares = catalog.read("vgpu").get(gpu.pci_id, ()) if gpu.subsystem else ()
    if any(span[:4] <= gpu.subsystem <= span[5:] for span in shares) or VGPU_NAME.search(gpu.name or ""):
        gpu = replace(gpu, virtual=gpu.vendor == "nvidia")
    if gpu.vendor == "nvidia" and not gpu.arch and gpu.pci_id:
        return replace(gpu, arch=catalog.capability_of(gpu.pci_id))
    if gpu.vendor == "amd" and not gpu.arch and gpu.pci_id:
        return replace(gpu, arch=catalog.rocm.target_of(gpu.pci_id), driven=False)
    return gpu


def _declared(key: str, value: Any) -> Any:
    variable = f"tfrig_hardware.{key}"
    if key == "system":
        return values.choice(variable, value, ("linux", "wsl2", "macos", "windows"), {"wsl": "wsl2", "darwin": "macos"})
    if key == "cpu_flags":
        return tuple(values.text(variable, flag).lower() for flag in values.items(variable, value))
    word = values.text(variable, value).lower()
    if key == "arch":
        word = {"amd64": "x86_64", "x86-64": "x86_64", "arm64": "aarch64"}.get(word, word)
        if not re.fullmatch(r"\w+", word):
            raise values.bad_value(variable, value, "Use x86_64 or aarch64.")
    elif key in ("glibc", "nvidia_driver"):
        if not is_version(word):
            raise values.bad_value(variable, value, 'Give a version in quotes, such as "2.35" or "535.161.08".')
        if key == "glibc" and isinstance(value, float) and len(word) == len("2.3"):
            word += "0"
    return word


def _declared_gpus(value: Any, real: list[Gpu], catalog: Catalog) -> tuple[Gpu, ...]:
    """A declared kind stands for the real GPUs of that kind, where there are any."""
    variable = "tfrig_hardware.gpus"
    gpus: list[Gpu] = []
    for item in values.items(variable, value, r"\s*,\s*"):
        vendor, arch = _declared_kind(item if isinstance(item, dict) else {"name": item}, catalog)
        if all(gpu.arch != arch for gpu in gpus):
            there = [replace(gpu, arch=arch) for gpu in real if gpu.vendor == vendor and gpu.arch in (None, arch)]
            gpus += there or [Gpu(vendor, arch, present=False)]
    return tuple(gpus)


def _declared_kind(item: dict[str, Any], catalog: Catalog) -> tuple[str, str]:
    """Beside an arch, a name is only a label."""
    variable = "tfrig_hardware.gpus"
    card = values.mapping(f"An entry of {variable}", item, ("vendor", "arch", "name"))
    vendor = card.get("vendor") and values.choice(f"A vendor in {variable}", card["vendor"], ("nvidia", "amd"))
    if card.get("arch") in (None, "") and card.get("name") not in (None, ""):
        return card_named(values.text(f"A name in {variable}", card["name"]), vendor or None, catalog)[1:]
    arch = re.sub(r"^(?:sm|compute)?[_-]?(\d+)\.?(\d)[af]?$", r"\1.\2", str(card.get("arch")).strip().lower())
    if not re.fullmatch(r"gfx[0-9a-f]+" if vendor == "amd" else r"[1-9][0-9]?\.[0-9]", arch) or arch[:2] == "1.":
        fix = 'Give a compute capability such as "8.6" for nvidia, a target such as gfx90a for amd, or a name.'
        raise values.bad_value(f"An arch in {variable}", card.get("arch"), fix)
    return vendor or "nvidia", arch


def hardware_of_class(hardware_class: str) -> dict[str, Any]:
    """What to declare for a machine of the class in a lock's name."""
    arch, *words = hardware_class.split("-")
    declared: dict[str, Any] = {"arch": arch, "cpu_flags": [], "gpus": []}
    for word in words:
        if word in CPU_FLAGS:
            declared["cpu_flags"] += CPU_FLAGS[word]
        elif word.startswith("glibc"):
            declared["glibc"] = word.removeprefix("glibc")
        elif word.startswith(("sm", "gfx")):
            declared["gpus"].append({"vendor": "amd" if word.startswith("gfx") else "nvidia", "arch": word})
        elif word != "nogpu":
            declared["os"] = word
    return declared
