"""The state of the NVIDIA driver on a host. It changes nothing, and needs no root."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import Iterable, NamedTuple

from ..apt import dpkg, journal
from ..common import commands
from ..common.driver import KernelFacts, NvidiaFacts
from ..common.fs import read_bytes, read_text
from ..hardware.probe import loaded_module

#: The kernel's own drivers for NVIDIA's cards.
CONFLICTING_MODULES = ("nouveau", "nova_core", "nova_drm")
BLACKLIST = "etc/modprobe.d/tfrig-nvidia.conf"
#: The names of NVIDIA's kernel module. Debian's carry the branch.
MODULES = ("nvidia", "nvidia-current", "nvidia-current-open", "nvidia-tesla-470")
#: Not all of these are the driver's: its version tells them from CUDA's, the container toolkit's and the kernel's.
DRIVER_NAME = re.compile(r"(?!linux-)(.*nvidia|lib(nv)?cu(da|vid)|libnv(sdm|optix)|libxnvctrl|cuda-drivers)")
#: Ubuntu's packages of signed modules. Their version is the kernel's, and their name has the branch.
KERNEL_MODULES = re.compile(r"linux-(?:modules|objects)-nvidia-(\d{3})")
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#: The keys with which DKMS signs modules on Ubuntu and on Debian.
OWNER_KEYS = ("var/lib/shim-signed/mok/MOK.der", "var/lib/dkms/mok.pub")
#: Processes that keep the GPU open and are no job, by the 15 characters of their names that the kernel keeps.
SERVICES = (
    "nvidia-persiste",
    "nv-fabricmanage",
    "nv-hostengine",
    "nvidia-powerd",
    "nvidia-smi",
    "nvidia-settings",
    "Xorg",
    "Xwayland",
    "gnome-shell",
    "gnome-remote-de",
    "mutter-x11-fram",
    "xdg-desktop-por",
    "cinnamon",
    "xfwm4",
    "kwin_wayland",
    "kwin_x11",
    "plasmashell",
    "ksmserver",
    "kded5",
    "kded6",
    "sddm-greeter",
    "sway",
    "Hyprland",
)
#: A kernel's metapackage. `extra-virtual` only leads to another.
KERNEL_LINE = re.compile(r"linux-image-(?!unsigned|extra|uc-|.*-(?:dbg|dbgsym|template)$)([a-z].*)")


def branch_of(name: str, version: str) -> int | None:
    """Return the driver's branch to which a package belongs, or None if it does not move with the driver's version."""
    found = KERNEL_MODULES.match(name)
    if not found and DRIVER_NAME.match(name):
        found = re.match(r"(\d{3})\.", dpkg.upstream(version))
    return int(found[1]) if found else None


def kernel_lines(packages: Iterable[str]) -> list[str]:
    """Return the lines of kernels, such as `generic`, whose metapackages are among these."""
    return [match[1] for match in map(KERNEL_LINE.match, packages) if match]


def has_held_modules() -> bool:
    """Return whether signed modules are on hold. If none is, a hold on the kernel's metapackages is the user's own."""
    return any(map(KERNEL_MODULES.match, dpkg.held()))


def boot_kernel(system: Path = Path("/")) -> str:
    """Return the kernel that the next boot starts, unless the boot loader has been told otherwise."""
    releases = [path.name[len("vmlinuz-") :] for path in system.glob("boot/vmlinuz-[0-9]*")]
    return dpkg.newest(releases) or commands.output("uname", "-r")


def kernel_facts(packages: dict[str, str], driver_files: list[Path], system: Path = Path("/")) -> KernelFacts:
    """Return the facts that both vendors' drivers depend on. A change to one of `driver_files` calls for a reboot."""
    kernel = commands.output("uname", "-r")
    next_kernel = boot_kernel(system)
    booted = re.search(r"^btime (\d+)", read_text(system / "proc/stat"), re.MULTILINE)
    changed = [path.stat().st_ctime for path in driver_files if path.is_file()]
    has_new_files = bool(booted and changed and max(changed) > int(booted[1]))
    users_holds = [] if has_held_modules() else dpkg.held()
    return KernelFacts(
        kernel=kernel,
        boot_kernel=next_kernel,
        kernel_lines=sorted(kernel_lines(name for name in packages if name not in users_holds)),
        secure_boot=read_bytes(system / SECURE_BOOT).endswith(b"\x01"),
        key_enrolled=any(_is_enrolled(system / key) for key in OWNER_KEYS),
        is_root=os.geteuid() == 0,
        boot_id=read_text(system / "proc/sys/kernel/random/boot_id"),
        changed_since_boot=has_new_files or next_kernel != kernel,
        interrupted=(system / journal.DIRECTORY.relative_to("/")).exists(),
    )


def nvidia_facts(system: Path = Path("/")) -> NvidiaFacts:
    """Return the state of NVIDIA's driver on this host."""
    packages = dpkg.installed()
    module = module_on_disk(boot_kernel(system))
    loaded = read_text(system / "proc/driver/nvidia/version")
    return NvidiaFacts(
        **vars(kernel_facts(packages, [Path(module.file), system / BLACKLIST], system)),
        loaded=loaded_module(system),
        on_disk=module.version,
        is_open=module.is_open,
        loaded_is_open="Open Kernel Module" in loaded if loaded else None,
        signature=_signature(module),
        libraries=_libraries(system),
        conflicting=conflicting_module(system),
        blacklisted=(system / BLACKLIST).exists(),
        runfile=(system / "usr/bin/nvidia-uninstall").exists(),
        packages={name: dpkg.upstream(version) for name, version in packages.items() if branch_of(name, version)},
        desktop=(system / "etc/systemd/system/display-manager.service").exists(),
        fabric_active=commands.output("systemctl", "is-active", "nvidia-fabricmanager") == "active",
        has_subnet_manager="nvlsm" in packages or (system / "opt/nvidia/nvlsm").exists(),
        jobs=jobs(system),
    )


class Module(NamedTuple):
    """What modinfo says of a kernel module. The defaults stand for one that is not there."""

    file: str = ""
    version: str | None = None
    is_open: bool | None = None
    #: The serial number of the certificate with which it is signed.
    key: str = ""


def module_on_disk(kernel: str) -> Module:
    """Return NVIDIA's module that this kernel would load."""
    for name in MODULES:
        fields = dict(re.findall(r"^(\w+): +(.*)", commands.output("modinfo", "-k", kernel, name), re.MULTILINE))
        if "version" in fields:
            is_open = "GPL" in fields["license"] if "license" in fields else None
            return Module(
                file=fields["filename"],
                version=fields["version"],
                is_open=is_open,
                key=fields.get("sig_key", "").lower(),
            )
    return Module()


def conflicting_module(system: Path = Path("/")) -> str | None:
    """Return the name of the kernel's own driver, such as `nouveau`, if it has taken a card."""
    for device in system.glob("sys/bus/pci/devices/*"):
        name = (device / "driver").resolve().name.lower().replace("novacore", "nova_core").replace("-", "_")
        if name in CONFLICTING_MODULES:
            return name
    return None


def jobs(system: Path = Path("/")) -> list[str]:
    """Return the processes that have a GPU open, as `PID (name)`. Only root sees those of other users."""
    found = []
    for process in system.glob("proc/[0-9]*"):
        with contextlib.suppress(OSError):
            name = read_text(process / "comm")
            links = (os.readlink(link) for link in (process / "fd").iterdir() if link.is_symlink())
            if name not in SERVICES and any(re.fullmatch(r"/dev/nvidia(\d+|-uvm)", link) for link in links):
                found.append(f"{process.name} ({name})")
    return found


def _libraries(system: Path) -> str | None:
    """Return the version of the driver's libraries, from the name of the file to which their link leads."""
    for name in ("libnvidia-ml.so.1", "libcuda.so.1"):
        for link in [*system.glob(f"usr/lib/*-linux-gnu/{name}"), *system.glob(f"usr/lib*/{name}")]:
            if not link.exists():
                continue
            if found := re.search(r"\.so\.(\d{3}(\.\d+)+)$", link.resolve().name):
                return found[1]
    return None


def _is_enrolled(key: Path) -> bool:
    if not os.path.exists(key):
        return False
    return "already enrolled" in commands.run("mokutil", "--test-key", str(key), seconds=30).output


def _signature(module: Module) -> str:
    if not module.key:
        return "none"
    return "enrolled" if module.key in commands.output("mokutil", "--list-enrolled") else "other"
