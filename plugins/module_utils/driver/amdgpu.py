"""AMD's kernel driver on a host: its state, and the steps that give users a working GPU."""

from __future__ import annotations

import grp
import os
import pwd
import re
import stat
from pathlib import Path
from typing import Sequence

from ..apt import dpkg
from ..apt.client import Apt
from ..apt.solver import ObjectionError, Solver, refusal
from ..apt.transaction import dkms_error, transaction
from ..common import commands
from ..common.driver import AmdgpuFacts, AmdgpuPlan, DriverChange, Simulation, VendorRepository
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import remove_unfinished_writes, write_atomically
from ..common.text import Setting, text
from ..hardware import kfd
from .nvidia_facts import boot_kernel, kernel_facts

PACKAGE = re.compile(r"amdgpu-dkms")
RULE_FILE = Path("/etc/udev/rules.d/70-tfrig-amdgpu.rules")
RULE = 'KERNEL=="kfd", GROUP="render", MODE="0660"\nSUBSYSTEM=="drm", KERNEL=="renderD*", GROUP="render", MODE="0660"\n'


def amdgpu_facts(users: Sequence[str]) -> AmdgpuFacts:
    """Return the state of the driver and the access of `users`, or of this user if none is named. It needs no root."""
    packages = dpkg.installed()
    module = _module_file(boot_kernel())
    try:
        users = [pwd.getpwnam(user).pw_name for user in users] or [pwd.getpwuid(os.geteuid()).pw_name]
    except KeyError as error:
        message = text("This host lacks a user of ", Setting("gpu_users"), f" ({error.args[0]}).")
        raise TfrigError("bad-value", message, "Add that user to the host first, or correct the name.") from error
    return AmdgpuFacts(
        **vars(kernel_facts(packages, [Path(module)])),
        loaded=os.path.exists("/sys/module/amdgpu"),
        on_disk=bool(module),
        dkms=packages.get("amdgpu-dkms"),
        users=users,
        denied_users=[user for user in users if kfd.groups_lacked(user)],
    )


def set_up_amdgpu(plan: AmdgpuPlan, apt: Apt, vendor: VendorRepository | None, non_free: bool) -> DriverChange:
    """Install the plan's packages, load the module, and give the plan's users access to the devices."""
    installed = _install(plan, apt, vendor, non_free) if plan.choices else False
    held = _packages_to_hold(plan)
    loaded = False
    if not plan.image and not os.path.exists("/sys/module/amdgpu"):
        loaded = commands.succeeds("modprobe", "amdgpu", seconds=300)
    granted = _grant_access(plan.users)
    return DriverChange(changed=installed or loaded or granted, held=held)


def _module_file(kernel: str) -> str:
    return commands.output("modinfo", "-k", kernel, "-n", "amdgpu")


def _packages_to_hold(plan: AmdgpuPlan) -> list[str]:
    return sorted(filter(PACKAGE.match, dpkg.installed())) if plan.dkms else []


def choose_amdgpu(plan: AmdgpuPlan, apt: Apt, troubles: list[str]) -> Simulation:
    """Return the simulation of the first of the plan's choices that apt can install."""
    solver = Solver(apt, is_driver=lambda name, _version: bool(PACKAGE.match(name)), released=[])
    objections = []
    for names in plan.choices:
        try:
            return solver.solve(names)
        except ObjectionError as objection:
            objections.append(objection)
    raise refusal(objections, troubles, "the amdgpu driver", "Upgrade the kernel and reboot, or check apt's sources.")


def _install(plan: AmdgpuPlan, apt: Apt, vendor: VendorRepository | None, non_free: bool) -> bool:
    """Install the driver's packages in one transaction, and return whether any has changed."""
    with transaction(apt) as change:
        change.sources.add(vendor, non_free, apt.ca_bundle)
        troubles = change.apt.update()
        simulation = choose_amdgpu(plan, change.apt, troubles)
        was_held = dpkg.held()
        change.prepare(simulation)
        change.install(simulation)
        kernel = boot_kernel()
        module = _module_file(kernel)
        is_from_dkms = "/dkms/" in module or "/updates/" in module
        if not module or (plan.dkms and not is_from_dkms):
            message = f"The packages gave kernel {kernel} no amdgpu module{dkms_error()}."
            raise TfrigError("driver-failed", message, "Use a kernel that has headers and that AMD supports.")
        still_held = [name for name in was_held if name not in simulation.remove]
        change.apt.hold_only(still_held + _packages_to_hold(plan))
    return bool(simulation.before)


def _grant_access(users: list[str]) -> bool:
    """Open the devices to a group, and add the users to it. Return whether anything has changed."""
    users = [user for user in users if pwd.getpwnam(user).pw_uid != 0]
    if not users:
        return False
    closed = [device for device in kfd.devices() if _is_root_only(device.stat())]
    if closed or not kfd.devices():
        _run_or_refuse("groupadd", "--system", "--force", "render")
    if closed:
        RULE_FILE.parent.mkdir(parents=True, exist_ok=True)
        remove_unfinished_writes(RULE_FILE)
        write_atomically(RULE_FILE, RULE)
    for device in closed:
        os.chown(device, 0, grp.getgrnam("render").gr_gid)
        device.chmod(0o660)
    joined = False
    for user in users:
        for group in _groups_to_join(user):
            # Unlike usermod, gpasswd also takes users of a directory service.
            _run_or_refuse("gpasswd", "--add", user, group)
            joined = True
    return bool(closed) or joined


def _groups_to_join(user: str) -> list[str]:
    if kfd.devices():
        return kfd.groups_lacked(user)
    # Before the devices exist, users join the group that udev will give them.
    return [] if "render" in commands.output("id", "-nG", user).split() else ["render"]


def _is_root_only(device: os.stat_result) -> bool:
    return not kfd.is_shared(device) and not device.st_mode & stat.S_IWOTH


def _run_or_refuse(*command: str) -> None:
    status, output = commands.run(*command, seconds=60)
    if status:
        message = f"{' '.join(command)} failed: {last_lines(output, 2)}"
        raise TfrigError("driver-failed", message, "Repair that, and run again.")
