"""Takes a host from its plan for a driver to a working GPU, or to the reboot that it waits for.

A host is asked about its drivers only where the probe leaves a doubt.
"""

import base64
import json
import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ...module_utils.apt.client import Apt
from ...module_utils.common.driver import AmdgpuPlan, KernelFacts, NvidiaPlan, Simulation, VendorRepository
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.fs import read_text
from ...module_utils.common.redaction import redact
from ...module_utils.common.text import PerAdapter, Set, Text, text
from ...module_utils.ops.driver import InstallDriver, PreviewDriver, ReadAmdgpuFacts, ReadNvidiaFacts, UndoInterrupted
from ...module_utils.ops.status import Probe
from ..base.versions import parts
from ..config.hardware import parse_hardware
from ..driver import amdgpu_plan, nvidia_plan
from ..driver.amdgpu_plan import plan_amdgpu
from ..driver.nvidia_plan import plan_driver, with_best_driver
from ..sources.apt import AptRepository
from .host_result import Drivers, HostResult
from .preflight import preflight_all
from .results import Failed, Planned, S, Stage
from .session import Session

Vendor = Literal["nvidia", "amd"]
DriverPlan = NvidiaPlan | AmdgpuPlan

SECRET = re.compile(r"""(\w*(?:pass|secret|token)\w*["']?\s*[=:]\s*)("[^"]*"|'[^']*'|[^\s,}]+)""", re.IGNORECASE)
#: After these problems the host is as it was.
REFUSALS = ("root-needed", "dpkg-broken", "gpu-busy", "driver-would-remove")


def assume_best_driver(session: Session, host: HostResult[S]) -> HostResult[S]:
    """Set the hardware that environments are planned for: the host's, with the best driver that the settings allow."""
    machine = host.probed
    settings = session.settings
    hardware = machine.hardware
    may_be_installed = machine.root and nvidia_plan.is_managed(hardware, settings.driver) and not hardware.nvidia_driver
    facts = session.remote.call(ReadNvidiaFacts()) if may_be_installed else None
    installed = facts.libraries if facts and not facts.interrupted else None
    target = with_best_driver(hardware, settings.driver, settings.driver_source, installed, session.catalog)
    return replace(host, machine=replace(machine, target=target), drivers=Drivers(nvidia_facts=facts))


def plan_drivers(session: Session, host: HostResult[S]) -> HostResult[S]:
    """Plan what each vendor's driver needs for the environments that have a plan."""
    if not session.contacts_host:
        return host
    return _plan_amd(session, _plan_nvidia(session, host))


def plan_of(host: HostResult[Stage], vendor: Vendor) -> DriverPlan | None:
    """Return what a vendor's driver still needs. Return None if it needs nothing, or the host has stopped."""
    if host.stop:
        return None
    return host.drivers.amdgpu if vendor == "amd" else host.drivers.nvidia


def facts_of(host: HostResult[Stage], vendor: Vendor) -> KernelFacts | None:
    """Return the facts from which a vendor's driver was planned, if the host had to be asked."""
    return host.drivers.amdgpu_facts if vendor == "amd" else host.drivers.nvidia_facts


def install_driver(session: Session, vendor: Vendor, host: HostResult[S]) -> tuple[HostResult[S], bool]:
    """Carry out a driver's plan, which is the one step that needs root. Also return whether anything has changed."""
    try:
        if not_none(facts_of(host, vendor)).interrupted:
            session.remote.call(UndoInterrupted(_apt(session)))
            host = _plan_again(session, vendor, host)
        first = plan_of(host, vendor)
        if not (first and first.has_steps):
            return host, True
        host, changed = _carry_out(session, host, first)
        if isinstance(first, AmdgpuPlan) and first.choices and not first.dkms:
            again = _plan_again(session, vendor, host)  # The kernel's own driver has now shown whether it will do.
            second = again.drivers.amdgpu
            if second and second.has_steps and second != first:
                host, changed_again = _carry_out(session, again, second)
                changed |= changed_again
    except TfrigError as error:
        return host.stopped(error.problem, "refused" if error.problem.code in REFUSALS else "failed"), False
    return host, changed


def preview_drivers(session: Session, host: HostResult[S], *vendors: Vendor) -> tuple[HostResult[S], list[Simulation]]:
    """Ask apt what it would do for these vendors' plans. What it could not do stops the host, as in a real run."""
    simulations = []
    try:
        for vendor in vendors:
            plan = plan_of(host, vendor)
            if plan and plan.choices:
                simulations.append(session.remote.call(PreviewDriver(_operation(session, host, plan))))
    except TfrigError as error:
        return host.stopped(error.problem), []
    return host, simulations


def check_driver(session: Session, vendor: Vendor, rebooted: bool, host: HostResult[S]) -> HostResult[S]:
    """Find out whether a driver works by now. A host that goes on with a plan left is to be rebooted by the caller."""
    host = _plan_again(session, vendor, host)
    if vendor == "nvidia":
        host = replace(host, drivers=replace(host.drivers, nvidia_checked=True))
    plan = plan_of(host, vendor)
    if plan is None:
        return preflight_all(session, host)
    if plan.has_steps or rebooted:
        message = text(f"The driver does not work {'after the reboot' if rebooted else 'yet'}. ", plan.reason, ".")
        return host.stopped(Problem("driver-failed", message, "`sudo dmesg` and `journalctl -b` say why."), "failed")
    # Containers share the controller's boot, and so does a connection to the controller's own IP address.
    own_boot = read_text(Path("/proc/sys/kernel/random/boot_id"))
    is_controller = session.remote.is_local or not_none(facts_of(host, vendor)).boot_id == own_boot
    if session.settings.reboot and not is_controller:
        return host
    return host.stopped(_reboot_needed(plan, is_controller), "pending")


def _reboot_needed(plan: DriverPlan, is_controller: bool) -> Problem:
    alternative: Text
    if is_controller:
        alternative = PerAdapter("\n  tfrig never reboots its own controller.", "")
    else:
        alternative = text("\n  Or ", Set("reboot", True), ", and tfrig does both.")
    fix = text(f"Reboot the host (sudo reboot), and then run: {_same_command()}", alternative)
    return Problem("reboot-needed", text(plan.reason, ". It needs a reboot."), fix)


def _environment_plans(host: HostResult[Stage]) -> list[Planned]:
    """Return the plan of each environment that has one and has not failed."""
    plans = (env.find(Planned) for env in host.envs if not isinstance(env, Failed))
    return [plan for plan in plans if plan]


def _plan_nvidia(session: Session, host: HostResult[S]) -> HostResult[S]:
    settings = session.settings
    hardware = host.probed.hardware
    floor = max((env.needs.nvidia_driver or "0" for env in _environment_plans(host)), key=parts, default="0")
    if floor == "0" or not nvidia_plan.needs_attention(hardware, floor, settings.driver):
        return replace(host, drivers=replace(host.drivers, nvidia=None))
    facts = host.drivers.nvidia_facts or session.remote.call(ReadNvidiaFacts())
    plan = plan_driver(hardware, floor, settings.driver, settings.driver_source, facts, session.catalog)
    return replace(host, drivers=replace(host.drivers, nvidia=plan, nvidia_facts=facts))


def _plan_amd(session: Session, host: HostResult[S]) -> HostResult[S]:
    settings = session.settings
    hardware = host.probed.hardware
    envs = _environment_plans(host)
    gpus = [gpu for gpu in hardware.amd_gpus if any(gpu.arch in env.needs.gfx for env in envs)]
    if not amdgpu_plan.needs_attention(gpus, hardware, settings.driver, settings.gpu_users):
        return replace(host, drivers=replace(host.drivers, amdgpu=None))
    rocm = max((env.stack.components["rocm"] for env in envs if env.needs.gfx), key=parts)
    # While a step runs as root, the user who was meant before it stays so.
    earlier_users = host.drivers.amdgpu_facts.users if host.drivers.amdgpu_facts else ()
    facts = session.remote.call(ReadAmdgpuFacts(settings.gpu_users or tuple(earlier_users)))
    plan = plan_amdgpu(gpus, hardware, rocm, settings.driver, facts, session.catalog)
    return replace(host, drivers=replace(host.drivers, amdgpu=plan, amdgpu_facts=facts))


def _plan_again(session: Session, vendor: Vendor, host: HostResult[S]) -> HostResult[S]:
    """Probe the host anew, and plan one vendor's driver from what it is now."""
    hardware = parse_hardware(session.remote.call(Probe()).hardware, session.settings.hardware, session.catalog)
    host = replace(
        host, machine=replace(host.probed, hardware=hardware), drivers=replace(host.drivers, nvidia_facts=None)
    )
    return _plan_amd(session, host) if vendor == "amd" else _plan_nvidia(session, host)


def _apt(session: Session) -> Apt:
    return Apt(session.settings.apt_timeout, session.settings.proxy, session.sources.certificates)


def _operation(session: Session, host: HostResult[Stage], plan: DriverPlan) -> InstallDriver:
    system = host.probed.hardware.os
    repository = _repository(session, plan, system) if plan.choices else None
    return InstallDriver(plan=plan, apt=_apt(session), vendor=repository, non_free=system.startswith("debian"))


def _carry_out(session: Session, host: HostResult[S], plan: DriverPlan) -> tuple[HostResult[S], bool]:
    """Run a plan's steps on the host, and note what the user must know of them. Also return whether any has changed."""
    session.remote.say(plan.reason)
    reply = session.remote.call(_operation(session, host, plan))
    notes = []
    if kernels := [name for name in reply.held if name.startswith("linux-image")]:
        notes.append(f"{', '.join(kernels)} is held with the driver, so that no kernel comes without a module.")
    users = not_none(host.drivers.amdgpu_facts).denied_users if isinstance(plan, AmdgpuPlan) else ()
    if users:
        notes.append(f"{', '.join(users)} may use the GPU from the next login on.")
    drivers = replace(host.drivers, held=(*host.drivers.held, *reply.held))
    return replace(host, drivers=drivers, notes=(*host.notes, *notes)), reply.changed


def _repository(session: Session, plan: DriverPlan, system: str) -> VendorRepository | None:
    """Return the vendor's apt repository with its checked key, or None for a plan of the system's own packages."""
    catalog = session.catalog
    if isinstance(plan, AmdgpuPlan) and plan.dkms:
        path = f"amdgpu/{plan.dkms}/ubuntu"
        repository = replace(catalog.repositories["amd"], path=path, suite=catalog.rocm.suites[system])
    elif isinstance(plan, NvidiaPlan) and plan.source == "nvidia":
        repository = catalog.repositories[catalog.drivers.repositories[system]]
    else:
        return None
    client = AptRepository(repository, session.sources)
    key = base64.b64encode(client.trusted_key()).decode()
    return VendorRepository(
        name=repository.source,
        url=client.url,
        key=key,
        fingerprints=repository.fingerprints,
        suite=repository.suite or "/",
        area=repository.area or "",
        login=client.login,
    )


def _same_command() -> str:
    """Return the command line that the user has typed, without passwords."""
    words = json.loads(os.environ.get("TFRIG_COMMAND", "[]")) or [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    return shlex.join(SECRET.sub(r"\1...", redact(word)) for word in words)
