"""A host's hardware: what the probe found, under what the user declared."""

import re
from dataclasses import replace
from typing import Any

from ...module_utils.common.data import Data
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.hardware import ProbedHardware
from ...module_utils.common.text import Setting, text
from ..base.versions import at_least, is_version, parts
from ..catalog.loader import Catalog
from . import values
from .cards import NAME_SUBJECT, card_named, comes_with_arm

#: Where the host is not probed, each key that is not declared has this value.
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
#: Each word for a CPU in the name of a hardware class stands for these flags.
CPU_FLAGS = {
    "noavx": ["sse4_2"],
    "avx": ["sse4_2", "avx"],
    "avx2": DEFAULTS["cpu_flags"],
    "avx512": ["avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"],
}
SYSTEMS = ("linux", "wsl2", "macos", "windows")
SYSTEM_ALIASES = {"wsl": "wsl2", "darwin": "macos"}
ARCH_ALIASES = {"amd64": "x86_64", "x86-64": "x86_64", "arm64": "aarch64"}
OS_ALIASES = {"alma": "almalinux", "rockylinux": "rocky", "redhat": "rhel"}
OS_WITH_RELEASE = re.compile(r"([a-z]+)(?: gnu/linux| linux| stream)?[\s_:-]*(\d\d?)\.?(\d\d)?")
GPUS = Setting("hardware.gpus")
#: These container runtimes need other advice than Docker does.
CONTAINER_RUNTIMES = ("kubernetes", "apptainer", "lxd", "podman")
#: A vGPU's name ends in its profile, as `GRID V100-8Q` and `NVIDIA A100-1-5C` do. Before Turing, only this shows one.
VGPU_NAME = re.compile(r"-\d+[ABCQ]$")


class Gpu(Data):
    """One GPU of a host, which the probe has found or the user has declared."""

    vendor: str
    #: This is a compute capability or a gfx target, or None where neither the driver nor the catalog knows the card.
    arch: str | None
    pci_id: str | None = None
    name: str | None = None
    mig: bool = False
    #: With MIG, this user can see so many slices. It is None where nvidia-smi does not say.
    slices: int | None = None
    #: This is False for a GPU that CUDA_VISIBLE_DEVICES, or its like for ROCm, hides.
    visible: bool = True
    #: This is False for a GPU that is only declared.
    present: bool = True
    #: This is False for an AMD GPU that the kernel's driver is not bound to.
    driven: bool = True
    #: This is the PCI subsystem id, where that is NVIDIA's.
    subsystem: str | None = None
    #: Whether the GPU is a guest's share of a card.
    virtual: bool = False


class Hardware(Data):
    """All that a plan needs to know of a host."""

    system: str
    os: str
    arch: str
    glibc: str | None
    cpu_vendor: str
    cpu_flags: tuple[str, ...]
    gpus: tuple[Gpu, ...]
    nvidia_driver: str | None
    driver_trouble: str | None = None
    #: These directories hold the driver's libraries, where the loader would not find them by itself.
    driver_path: str | None = None
    container: bool = False
    container_runtime: str | None = None
    nvswitch: bool = False
    nvswitch_over_infiniband: bool = False
    #: AMD's /dev/kfd is `open` or `denied` to this user. It is None where there is no such device.
    kfd: str | None = None

    @property
    def nvidia_gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.vendor == "nvidia")

    @property
    def amd_gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.vendor == "amd")

    @property
    def driver_owner(self) -> str | None:
        """The container runtime, system or hypervisor that decides the NVIDIA driver, or None if tfrig can."""
        if self.container:
            return self.container_runtime if self.container_runtime in CONTAINER_RUNTIMES else "container"
        if self.system != "linux":
            return self.system
        return "vgpu" if any(gpu.virtual for gpu in self.gpus) else None

    @property
    def glibc_level(self) -> str:
        """The highest of `GLIBC_LEVELS` that the host has, or "0"."""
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
        gpus = ["sm" + capability.replace(".", "") for capability in capabilities]
        gpus += sorted({gpu.arch for gpu in self.amd_gpus if gpu.arch})
        return "-".join(words + (gpus or ["nogpu"]))


def parse_hardware(probed: ProbedHardware | None, declared: dict[str, Any], catalog: Catalog) -> Hardware:
    """Return a host's hardware. Each declared key wins over the probe's, and that over the default."""
    found: dict[str, Any] = {**DEFAULTS, **(probed or {})}
    real = [_identified(Gpu(**gpu), catalog) for gpu in found["gpus"]]
    found.update(gpus=tuple(real), cpu_flags=tuple(found["cpu_flags"]))
    declared = values.mapping(Setting("hardware"), declared, DEFAULTS)
    for key, value in declared.items():
        if key == "gpus":
            found[key] = _declared_gpus(value or [], real, catalog)
        elif key == "nvidia_driver" and str(value).lower() in ("none", "null", "false", ""):
            found[key] = None
        elif value is not None:
            found[key] = _declared_value(key, value)
    if on_arm := _card_on_arm(declared.get("gpus") or [], catalog):
        if declared.get("arch") is not None and found["arch"] != "aarch64":
            message = f"{truncate(on_arm)} comes only with an Arm CPU, and {found['arch']} was declared."
            raise TfrigError("bad-value", message, text("Remove ", Setting("hardware.arch"), ", or name another card."))
        found["arch"] = "aarch64"
    if declared.get("os") is not None:
        found["os"] = _os_named(found["os"], catalog)
    if probed is None and declared.get("glibc") is None and found["system"] in ("linux", "wsl2"):
        found["glibc"] = _glibc_of(found["os"], catalog)
    return Hardware(**found)


def _os_named(typed: str, catalog: Catalog) -> str:
    """Return an OS as the probe spells it: `ubuntu-22.04` for `Ubuntu 22.04.4 LTS` and for `jammy`."""
    codenames = catalog.platform.codenames
    for word in re.findall(r"[a-z]+", typed):
        if word in codenames:
            return codenames[word]
    found = OS_WITH_RELEASE.match(typed)
    if not found:
        return typed
    name, major, minor = found.groups()
    name = OS_ALIASES.get(name, name)
    if minor and (name == "ubuntu" or minor == "04"):
        return f"{name}-{major}.{minor}"
    return f"{name}-{major}"


def _glibc_of(os_name: str, catalog: Catalog) -> str:
    known = catalog.platform.glibc
    if os_name not in known:
        fix = f"{values.suggestion(os_name, known, cutoff=0.8)}Declare glibc too, as `ldd --version` prints it there."
        raise TfrigError("bad-value", f"tfrig does not know which glibc {truncate(os_name)} has.", fix)
    return known[os_name]


def _identified(gpu: Gpu, catalog: Catalog) -> Gpu:
    """Add what the catalog knows of a probed GPU: whether it is a vGPU, and its architecture if no driver has said."""
    if catalog.is_vgpu(gpu.pci_id, gpu.subsystem) or VGPU_NAME.search(gpu.name or ""):
        gpu = replace(gpu, virtual=gpu.vendor == "nvidia")
    if gpu.vendor == "nvidia" and not gpu.arch and gpu.pci_id:
        return replace(gpu, arch=catalog.capability_of(gpu.pci_id))
    if gpu.vendor == "amd" and not gpu.arch and gpu.pci_id:
        return replace(gpu, arch=catalog.rocm.target_of(gpu.pci_id), driven=False)
    return gpu


def _declared_value(key: str, value: object) -> str | tuple[str, ...]:
    """Parse the value of any key of the setting `hardware` but `gpus`."""
    subject = Setting(f"hardware.{key}")
    if key == "system":
        return values.choice(subject, value, SYSTEMS, SYSTEM_ALIASES)
    if key == "cpu_flags":
        return tuple(values.string(subject, flag).lower() for flag in values.items(subject, value))
    word = values.string(subject, value).lower()
    if key == "arch":
        word = ARCH_ALIASES.get(word, word)
        if not re.fullmatch(r"\w+", word):
            raise values.bad_value(subject, value, "Use x86_64 or aarch64.")
    elif key in ("glibc", "nvidia_driver"):
        if not is_version(word):
            raise values.bad_value(subject, value, 'Give a version in quotes, such as "2.35" or "535.161.08".')
        if key == "glibc" and isinstance(value, float) and len(word) == len("2.3"):
            word += "0"  # YAML has made 2.3 of an unquoted 2.30.
    return word


def _declared_gpus(value: object, real: list[Gpu], catalog: Catalog) -> tuple[Gpu, ...]:
    """Return the GPUs of each declared kind: the real ones of that kind, or else one that is not present."""
    gpus: list[Gpu] = []
    for item in values.items(GPUS, value, separator=r"\s*,\s*"):
        vendor, arch = _declared_kind(item if isinstance(item, dict) else {"name": item}, catalog)
        if all(gpu.arch != arch for gpu in gpus):
            present = [replace(gpu, arch=arch) for gpu in real if gpu.vendor == vendor and gpu.arch in (None, arch)]
            gpus += present or [Gpu(vendor, arch, present=False)]
    return tuple(gpus)


def _card_on_arm(value: object, catalog: Catalog) -> str | None:
    """Return the first declared name of a GPU that tells that the machine is an Arm one."""
    items = values.items(GPUS, value, separator=r"\s*,\s*")
    names = [str(item.get("name") or "") if isinstance(item, dict) else str(item) for item in items]
    return next((name for name in names if comes_with_arm(name, catalog)), None)


def _declared_kind(item: dict[str, Any], catalog: Catalog) -> tuple[str, str]:
    """Return the vendor and the architecture of a declared GPU. Beside an architecture, a name is only a label."""
    entry = values.mapping(text("An entry of ", GPUS), item, ("vendor", "arch", "name"))
    vendor = None
    if entry.get("vendor"):
        vendor = values.choice(text("A vendor in ", GPUS), entry["vendor"], ("nvidia", "amd"))
    if entry.get("arch") in (None, "") and entry.get("name") not in (None, ""):
        card = card_named(values.string(NAME_SUBJECT, entry["name"]), vendor, catalog)
        return card.vendor, card.arch
    arch = re.sub(r"^(?:sm|compute)?[_-]?(\d+)\.?(\d)[af]?$", r"\1.\2", values.as_word(entry.get("arch")))
    pattern = r"gfx[0-9a-f]+" if vendor == "amd" else r"[1-9][0-9]?\.[0-9]"
    if not re.fullmatch(pattern, arch) or arch.startswith("1."):
        fix = 'Give a compute capability such as "8.6" for nvidia, a target such as gfx90a for amd, or a name.'
        raise values.bad_value(text("An arch in ", GPUS), entry.get("arch"), fix)
    return vendor or "nvidia", arch


def hardware_of_class(hardware_class: str) -> dict[str, Any]:
    """Return the value of the setting `hardware` that declares a machine of the class in a lock's name."""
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
