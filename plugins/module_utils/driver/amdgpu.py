"""AMD's kernel driver on a host: its state, and the steps that give users a working GPU."""

from __future__ import annotations

import grp
import os
import pwd
import re
from pathlib import Path
from typing import Sequence

from ..apt import dpkg
from ..apt.client import Apt
from ..apt.solver import ObjectionError, Solver, refusal
from ..apt.transaction import build_errors, transaction
from ..common import commands
from ..common.driver import AmdgpuFacts, AmdgpuPlan, DriverChange, Simulation, VendorRepository
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import write_atomically
from ..hardware import kfd
from .nvidia_facts import boot_kernel, kernel_facts

PACKAGE = re.compile(r"amdgpu-dkms")
RULE_FILE = Path("/etc/udev/rules.d/70-tfrig-amdgpu.rules")
RULE = 'KERNEL=="kfd", GROUP="render", MODE="0660"\nSUBSYSTEM=="drm", KERNEL=="renderD*", GROUP="render", MODE="0660"\n'


def amdgpu_facts(users: Sequence[str]) -> AmdgpuFacts:
    """It changes nothing, and needs no root. With no `users`, this user is meant."""
    packages, module = dpkg.installed(), _module(boot_kernel())
    try:
        users = [pwd.getpwnam(user).pw_name for user in users] or [pwd.getpwuid(os.geteuid()).pw_name]
    except KeyError as error:
        message = f"This host lacks a user of tfrig_gpu_users ({error.args[0]})."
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
    changed, held = bool(plan.choices) and _install(plan, apt, vendor, non_free), _held(plan)
    if not plan.image and not os.path.exists("/sys/module/amdgpu"):
        changed |= not commands.run("modprobe", "amdgpu", seconds=300)[0]
    return DriverChange(_grant_access(plan.users) or changed, held)


def _module(kernel: str) -> str:
    return commands.output("modinfo", "-k", kernel, "-n", "amdgpu")


def _held(plan: AmdgpuPlan) -> list[str]:
    return sorted(filter(PACKAGE.match, dpkg.installed())) if plan.dkms else []


def choose_amdgpu(plan: AmdgpuPlan, apt: Apt, troubles: list[str]) -> Simulation:
    solver, objections = Solver(apt, lambda name, __: bool(PACKAGE.match(name)), []), []
    for names in plan.choices:
        try:
            return solver.solve(names)
        except ObjectionError as objection:
            objections.append(objection)
    raise refusal(objections, troubles, "the amdgpu driver", "Upgrade the kernel and reboot, or check apt's sources.")


def _install(plan: AmdgpuPlan, apt: Apt, vendor: VendorRepository | None, non_free: bool) -> bool:
    with transaction(apt) as change:
        change.sources.add(vendor, non_free, apt.ca_bundle)
        simulation, was_held = choose_amdgpu(plan, change.apt, change.apt.update()), dpkg.held()
        change.prepare(simulation)
        change.install(simulation)
        kernel = boot_kernel()
        if not re.search(r"/dkms/|/updates/" if plan.dkms else ".", _module(kernel)):
            message = f"The packages gave kernel {kernel} no amdgpu module{build_errors()}."
            raise TfrigError("driver-failed", message, "Use a kernel that has headers and that AMD supports.")
        change.apt.hold_only([*(name for name in was_held if name not in simulation.remove), *_held(plan)])
    return bool(simulation.before)


def _grant_access(users: list[str]) -> bool:
    """Before the devices exist, users join the group that udev will give them."""
    users = [user for user in users if pwd.getpwnam(user).pw_uid]
    closed = [device for device in kfd.devices() if _is_root_only(device.stat())] if users else []
    if users and (closed or not kfd.devices()):
        _must("groupadd", "--system", "--force", "render")
    if closed:
        RULE_FILE.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(RULE_FILE, RULE)
    for device in closed:
        os.chown(device, 0, grp.getgrnam("render").gr_gid)
        device.chmod(0o660)
    joined = False
    for user in users:
        groups = (
            kfd.groups_lacked(user) if kfd.devices() else {"render"} - set(commands.output("id", "-nG", user).split())
        )
        for group in groups:
            _must("gpasswd", "--add", user, group)  # Unlike usermod, it also takes users of a directory service.
            joined = True
    return bool(closed) or joined


def _is_root_only(device: os.stat_result) -> bool:
    return not kfd.is_shared(device) and not device.st_mode & 0o002


def _must(*command: str) -> None:
    status, said = commands.run(*command, seconds=60)
    if status:
        message = f"{' '.join(command)} failed: {last_lines(said, 2)}"
        raise TfrigError("driver-failed", message, "Repair that, and run again.")
