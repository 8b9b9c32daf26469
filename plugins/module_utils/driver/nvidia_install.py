"""Carries out a plan for the driver, as root. If any of it fails, all of it is undone."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..apt import dpkg
from ..apt.client import Apt
from ..apt.transaction import Transaction, build_errors, transaction
from ..common import commands
from ..common.driver import Choice, DriverChange, NvidiaPlan, VendorRepository
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..hardware.probe import loaded_module
from .nvidia_choice import Chooser, is_driver
from .nvidia_facts import (
    BLACKLIST,
    CONFLICTING_MODULES,
    boot_kernel,
    branch_of,
    conflicting_module,
    jobs,
    module_on_disk,
)
from .runfile import uninstall_runfile

#: Ubuntu's unit starts the daemon with persistence off.
PERSISTENCE = "[Service]\nExecStart=\nExecStart=/usr/bin/nvidia-persistenced --user nvidia-persistenced --verbose\n"
PERSISTENCE_FILE = Path("/etc/systemd/system/nvidia-persistenced.service.d/tfrig.conf")
#: Through these the subnet manager reaches the NVSwitches of an HGX B200 or B300.
INFINIBAND_MODULES = ("mlx5_core", "mlx5_ib", "ib_umad")
INITRAMFS = ("update-initramfs", "-u", "-k", "all")


class NvidiaInstaller:
    def __init__(self, plan: NvidiaPlan, apt: Apt) -> None:
        self._plan, self._apt, self._changed = plan, apt, False

    def carry_out(self, vendor: VendorRepository | None, non_free: bool) -> DriverChange:
        if self._plan.replaces and (using := jobs()):
            message = f"The driver is not replaced while jobs use the GPU: {', '.join(using[:5])}."
            raise TfrigError("gpu-busy", message, "Run again when they have ended.")
        with transaction(self._apt) as change:
            held = self._install(change, vendor, non_free) if self._plan.choices else []
            self._configure(change)
        for service in self._services:
            commands.run("systemctl", "add-wants", "multi-user.target", f"{service}.service", seconds=60)
        if not self._plan.image:
            self._start()
        return DriverChange(self._changed, held)

    def _install(self, change: Transaction, vendor: VendorRepository | None, non_free: bool) -> list[str]:
        change.sources.add(vendor, non_free, self._apt.ca_bundle)
        troubles = change.apt.update()
        chooser = Chooser(self._plan, change.apt, change.sources, vendor)
        choice, simulation = chooser.choose(troubles)
        before, was_held = dpkg.installed(), dpkg.held()
        change.prepare(simulation)
        if self._plan.remove_runfile:
            uninstall_runfile(change)
        change.install(simulation)
        self._check_module(choice)
        self._changed, now = bool(simulation.before), dpkg.installed()
        held = sorted(name for name in now if branch_of(name, now[name]) == choice.branch or name in choice.hold)
        # A new driver brings its own holds, in place of the last one's.
        stale = [] if choice.version else [*chooser.released, *(x for x in before if is_driver(x, before[x]))]
        change.apt.hold_only([*held, *(name for name in was_held if name not in (*stale, *simulation.remove))])
        return held

    def _check_module(self, choice: Choice) -> None:
        """dpkg calls it a success when DKMS had no headers to build with."""
        kernel = boot_kernel()
        if choice.fabric and choice.version:  # The driver works already.
            return
        if module_on_disk(kernel).version is None and shutil.which("dkms", path=commands.SYSTEM_PATH):
            commands.run("dkms", "autoinstall", "-k", kernel)
        module = module_on_disk(kernel)
        if not (module.version or "").startswith(f"{choice.branch}.") or {module.is_open, choice.is_open} == {
            True,
            False,
        }:
            message = f"The packages gave kernel {kernel} no module of branch {choice.branch}{build_errors()}."
            raise TfrigError("driver-failed", message, "Use a kernel that has headers and that this branch supports.")

    def _configure(self, change: Transaction) -> None:
        lines = ["# Written by tfrig: NVIDIA's driver cannot have a card that one of these has taken."]
        lines += [f"blacklist {name}" for name in CONFLICTING_MODULES]
        lines += ["# Wayland needs it.", "options nvidia_drm modeset=1"] if self._plan.desktop else []
        if self._write(change, Path("/", BLACKLIST), lines):
            change.after_undo(*INITRAMFS)
            status, said = commands.run(*INITRAMFS)
            if status not in (0, commands.NOT_FOUND):
                message = f"update-initramfs failed: {last_lines(said, 3)}"
                raise TfrigError("driver-failed", message, "Check /boot for room.")
        if "nvidia-persistenced" in self._services and any("nvidia-compute-utils" in x for x in dpkg.installed()):
            self._write(change, PERSISTENCE_FILE, PERSISTENCE.splitlines())
        if self._plan.infiniband:
            self._write(change, Path("/etc/modules-load.d/tfrig-nvswitch.conf"), list(INFINIBAND_MODULES))

    def _start(self) -> None:
        """With no other driver in the way, no reboot is needed. The controller probes whether it worked."""
        if self._plan.infiniband:
            commands.run("modprobe", "--all", *INFINIBAND_MODULES, seconds=120)
        if not (conflicting_module() or loaded_module(Path("/"))):
            self._changed |= not commands.run("modprobe", "--all", "nvidia", "nvidia-uvm", seconds=120)[0]
        if loaded_module(Path("/")):
            commands.run("systemctl", "daemon-reload", seconds=60)
            for service in self._services:
                if commands.output("systemctl", "is-active", service) != "active":
                    self._changed |= not commands.run("systemctl", "restart", service, seconds=300)[0]

    @property
    def _services(self) -> list[str]:
        """Persistence would keep a laptop's GPU awake, and a screen keeps the driver loaded anyway."""
        if self._plan.fabric:
            return ["nvidia-persistenced", "nvidia-fabricmanager"]
        return [] if self._plan.desktop else ["nvidia-persistenced"]

    def _write(self, change: Transaction, path: Path, lines: list[str]) -> bool:
        differed = change.files.write(path, "\n".join([*lines, ""]).encode())
        self._changed |= differed
        return differed
