"""Carries out a plan for the driver, as root. If the packages or the module fail, all of it is undone."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..apt import client as apt
from ..apt.transaction import AptChange, build_errors, must
from ..common import commands
from ..common.driver import Choice, DriverChange, NvidiaPlan, VendorRepository
from ..common.errors import TfrigError, last_lines
from ..common.fs import read_text, write_atomically
from ..hardware.probe import loaded_module
from .nvidia_facts import (
    BLACKLIST,
    CONFLICTING_MODULES,
    DRIVER_PACKAGE,
    boot_kernel,
    conflicting_module,
    jobs,
    module_on_disk,
)

#: Ubuntu's unit starts the daemon with persistence off.
PERSISTENCE = "[Service]\nExecStart=\nExecStart=/usr/bin/nvidia-persistenced --user nvidia-persistenced --verbose\n"
PERSISTENCE_FILE = Path("/etc/systemd/system/nvidia-persistenced.service.d/tfrig.conf")


class NvidiaInstaller:
    def __init__(self, plan: NvidiaPlan, packages: apt.Apt) -> None:
        self._plan, self._apt, self._changed = plan, packages, False

    def carry_out(self, vendor: VendorRepository | None, non_free: bool) -> DriverChange:
        if self._plan.replaces and (using := jobs()):
            message = f"The driver is not replaced while jobs use the GPU: {', '.join(using[:5])}."
            raise TfrigError("gpu-busy", message, "Run again when they have ended.")
        held = self._install(vendor, non_free) if self._plan.choices else []
        self._configure()
        if not self._plan.image:
            self._start()
        return DriverChange(self._changed, held)

    def _install(self, vendor: VendorRepository | None, non_free: bool) -> list[str]:
        with AptChange(self._apt, DRIVER_PACKAGE) as change:
            change.add_sources(vendor, non_free)
            choice, names = self._choose(change)
            change.download(names)
            if self._plan.remove_runfile:
                must("remove the runfile's", commands.run("nvidia-uninstall", "--silent"))
            change.install(names)
            self._check_module(choice)
        self._changed = change.changed
        held = sorted(name for name in apt.installed() if DRIVER_PACKAGE.match(name) or name in choice.hold)
        self._apt.mark("hold", held)
        return held

    def _choose(self, change: AptChange) -> tuple[Choice, list[str]]:
        """The first choice that apt can install, and whose name still stands for its branch."""
        reasons = []
        for choice in self._plan.choices:
            names = list(choice.packages)
            version = choice.version or apt.upstream(self._apt.candidate(names[0]))
            numbers = list(map(int, re.findall(r"\d+", version)))
            if numbers[:1] != [choice.branch] or numbers < list(map(int, self._plan.floor.split("."))):
                reasons.append(f"{' '.join(names[:1]) or 'the driver'} is {version or 'not there'}")
                continue
            fabric = self._in_step(choice.fabric, version)
            if choice.fabric and not fabric:
                reasons.append(f"no fabric manager has version {version}")
                continue
            names += fabric[:1] + self._in_step(choice.in_step, version)
            if (objection := change.objection(names)) is None:
                return choice, names
            reasons.append(objection)
        raise TfrigError(
            "driver-unavailable",
            f"apt cannot install a driver that fits: {'; '.join(list(dict.fromkeys(reasons))[:4] + change.troubles)}.",
            "Upgrade the kernel and reboot, check apt's sources, or set tfrig_driver_source to another.",
        )

    def _in_step(self, names: list[str], version: str) -> list[str]:
        """Those that exist in the driver's version, each with it."""
        found = {
            name: each for name in names for each in self._apt.versions(name)[::-1] if apt.upstream(each) == version
        }
        return [f"{name}={each}" for name, each in found.items()]

    def _check_module(self, choice: Choice) -> None:
        """dpkg calls it a success when DKMS had no headers to build with."""
        kernel = boot_kernel()
        if module_on_disk(kernel)[1] is None and shutil.which("dkms", path=commands.SYSTEM_PATH):
            commands.run("dkms", "autoinstall", "-k", kernel)
        version = module_on_disk(kernel)[1]
        if not (version or "").startswith(f"{choice.branch}."):
            message = f"The packages gave kernel {kernel} no module of branch {choice.branch}{build_errors()}."
            fix = "What was installed has been removed. Use a kernel that has headers and that this branch supports."
            raise TfrigError("driver-failed", message, fix)

    def _configure(self) -> None:
        text = "# Written by tfrig: NVIDIA's driver cannot have a card that one of these has taken.\n"
        if self._write(Path("/", BLACKLIST), text + "".join(f"blacklist {name}\n" for name in CONFLICTING_MODULES)):
            status, said = commands.run("update-initramfs", "-u", "-k", "all")
            if status not in (0, commands.NOT_FOUND):
                Path("/", BLACKLIST).unlink()  # So that the next run comes here again.
                message = f"update-initramfs failed: {last_lines(said, 3)}"
                raise TfrigError("driver-failed", message, "Check /boot for room.")
        if any(name.startswith("nvidia-compute-utils") for name in apt.installed()):
            self._write(PERSISTENCE_FILE, PERSISTENCE)
        for service in self._services:
            commands.run("systemctl", "add-wants", "multi-user.target", f"{service}.service", seconds=60)

    def _start(self) -> None:
        """With no other driver in the way, no reboot is needed. The controller probes whether it worked."""
        if not (conflicting_module() or loaded_module(Path("/"))):
            self._changed |= not commands.run("modprobe", "--all", "nvidia", "nvidia-uvm", seconds=120)[0]
        if loaded_module(Path("/")):
            commands.run("systemctl", "daemon-reload", seconds=60)
            for service in self._services:
                if commands.output("systemctl", "is-active", service) != "active":
                    self._changed |= not commands.run("systemctl", "restart", service, seconds=300)[0]

    @property
    def _services(self) -> list[str]:
        return ["nvidia-persistenced", *(["nvidia-fabricmanager"] if self._plan.fabric else [])]

    def _write(self, path: Path, text: str) -> bool:
        if read_text(path) == text.strip():
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text)
        self._changed = True
        return True
