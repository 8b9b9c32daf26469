"""Carries out a plan for the driver, as root. If any of it fails, all of it is undone."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..apt import dpkg
from ..apt.client import Apt
from ..apt.transaction import Transaction, dkms_error, transaction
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
    """Installs, configures and starts NVIDIA's driver as a plan says."""

    def __init__(self, plan: NvidiaPlan, apt: Apt) -> None:
        self._plan = plan
        self._apt = apt
        self._changed = False

    def carry_out(self, vendor: VendorRepository | None, non_free: bool) -> DriverChange:
        """Change the system in one transaction, and start the driver if that needs no reboot."""
        using = jobs() if self._plan.replaces else []
        if using:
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
        """Install the driver's packages and put them on hold. Return the names of those that are held."""
        change.sources.add(vendor, non_free, self._apt.ca_bundle)
        troubles = change.apt.update()
        chooser = Chooser(self._plan, change.apt, change.sources, vendor)
        choice, simulation = chooser.choose(troubles)
        before = dpkg.installed()
        was_held = dpkg.held()
        change.prepare(simulation)
        if self._plan.remove_runfile:
            uninstall_runfile(change)
        change.install(simulation)
        self._check_module(choice)
        self._changed = bool(simulation.before)
        after = dpkg.installed()
        held = sorted(name for name in after if branch_of(name, after[name]) == choice.branch or name in choice.hold)
        released = set(simulation.remove)
        if not choice.version:  # A new driver brings its own holds, in place of the last one's.
            released.update(chooser.released)
            released.update(name for name, version in before.items() if is_driver(name, version))
        change.apt.hold_only(held + [name for name in was_held if name not in released])
        return held

    def _check_module(self, choice: Choice) -> None:
        """Refuse unless the next boot's kernel has the right module. dpkg succeeds even if DKMS has built none."""
        kernel = boot_kernel()
        if choice.fabric and choice.version:  # The driver works already.
            return
        if module_on_disk(kernel).version is None and shutil.which("dkms", path=commands.SYSTEM_PATH):
            commands.run("dkms", "autoinstall", "-k", kernel)
        module = module_on_disk(kernel)
        has_branch = (module.version or "").startswith(f"{choice.branch}.")
        has_flavour = module.is_open is None or choice.is_open is None or module.is_open == choice.is_open
        if not (has_branch and has_flavour):
            message = f"The packages gave kernel {kernel} no module of branch {choice.branch}{dkms_error()}."
            raise TfrigError("driver-failed", message, "Use a kernel that has headers and that this branch supports.")

    def _configure(self, change: Transaction) -> None:
        """Write the settings of the kernel's modules and of the persistence daemon."""
        lines = ["# Written by tfrig: NVIDIA's driver cannot have a card that one of these has taken."]
        lines += [f"blacklist {name}" for name in CONFLICTING_MODULES]
        if self._plan.desktop:
            lines += ["# Wayland needs it.", "options nvidia_drm modeset=1"]
        if self._write(change, Path("/", BLACKLIST), lines):
            change.after_undo(*INITRAMFS)
            status, output = commands.run(*INITRAMFS)
            if status not in (0, commands.NOT_FOUND):
                message = f"update-initramfs failed: {last_lines(output, 3)}"
                raise TfrigError("driver-failed", message, "Check /boot for room.")
        if "nvidia-persistenced" in self._services and any("nvidia-compute-utils" in name for name in dpkg.installed()):
            self._write(change, PERSISTENCE_FILE, PERSISTENCE.splitlines())
        if self._plan.infiniband:
            self._write(change, Path("/etc/modules-load.d/tfrig-nvswitch.conf"), list(INFINIBAND_MODULES))

    def _start(self) -> None:
        """Load the modules unless another driver is in the way, and start the services. A later probe judges it."""
        if self._plan.infiniband:
            commands.run("modprobe", "--all", *INFINIBAND_MODULES, seconds=120)
        if not (conflicting_module() or loaded_module(Path("/"))):
            self._changed |= commands.succeeds("modprobe", "--all", "nvidia", "nvidia-uvm", seconds=120)
        if loaded_module(Path("/")):
            commands.run("systemctl", "daemon-reload", seconds=60)
            for service in self._services:
                if commands.output("systemctl", "is-active", service) != "active":
                    self._changed |= commands.succeeds("systemctl", "restart", service, seconds=300)

    @property
    def _services(self) -> list[str]:
        """The systemd services that the driver needs on this host."""
        if self._plan.fabric:
            return ["nvidia-persistenced", "nvidia-fabricmanager"]
        # Persistence would keep a laptop's GPU awake, and a screen keeps the driver loaded anyway.
        return [] if self._plan.desktop else ["nvidia-persistenced"]

    def _write(self, change: Transaction, path: Path, lines: list[str]) -> bool:
        differed = change.files.write(path, "\n".join([*lines, ""]).encode())
        self._changed |= differed
        return differed
