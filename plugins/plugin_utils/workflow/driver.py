"""Takes a host from its plan for a driver to a working GPU, or to the reboot that it waits for.

A host is asked about its drivers only where the probe leaves a doubt. `vendor` is `nvidia` or `amd`.
"""

import base64
import json
import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from ...module_utils.apt.client import Apt
from ...module_utils.common.driver import AmdgpuPlan, KernelFacts, NvidiaPlan, Simulation, VendorRepository
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.fs import read_text
from ...module_utils.common.redaction import redact
from ...module_utils.ops.driver import InstallDriver, PreviewDriver, ReadAmdgpuFacts, ReadNvidiaFacts, UndoInterrupted
from ...module_utils.ops.status import Probe
from ..base.versions import parts
from ..config.hardware import parse_hardware
from ..driver import amdgpu_plan, nvidia_plan
from ..driver.amdgpu_plan import plan_amdgpu
from ..driver.nvidia_plan import plan_driver, with_best_driver
from ..sources.apt import AptRepository
from .preflight import preflight_all
from .results import Drivers, Failed, HostResult, Planned
from .session import Session

SECRET = re.compile(r"""(\w*(?:pass|secret|token)\w*["']?\s*[=:]\s*)("[^"]*"|'[^']*'|[^\s,}]+)""", re.IGNORECASE)
#: After these problems the host is as it was.
REFUSALS = ("root-needed", "dpkg-broken", "gpu-busy", "driver-would-remove")


def assume_best_driver(session: Session, host: HostResult) -> HostResult:
    machine, settings = not_none(host.machine), session.settings
    hardware = machine.hardware
    asks = machine.root and nvidia_plan.is_managed(hardware, settings.driver) and not hardware.nvidia_driver
    facts = session.remote.call(ReadNvidiaFacts()) if asks else None
    installed = facts.libraries if facts and not facts.interrupted else None
    target = with_best_driver(hardware, settings.driver, settings.driver_source, installed, session.catalog)
    return replace(host, machine=replace(machine, target=target), drivers=Drivers(nvidia_facts=facts))


def plan_drivers(session: Session, host: HostResult) -> HostResult:
    return _plan(session, "amd", _plan(session, "nvidia", host)) if session.contacts_host else host


def plan_of(host: HostResult, vendor: str) -> NvidiaPlan | AmdgpuPlan | None:
    return None if host.stop else host.drivers.amdgpu if vendor == "amd" else host.drivers.nvidia


def facts_of(host: HostResult, vendor: str) -> KernelFacts | None:
    return host.drivers.amdgpu_facts if vendor == "amd" else host.drivers.nvidia_facts


def install_driver(session: Session, vendor: str, host: HostResult) -> tuple[HostResult, bool]:
    """The one step that needs root. Also gives whether anything has changed."""
    try:
        if not_none(facts_of(host, vendor)).interrupted:
            session.remote.call(UndoInterrupted(_apt(session)))
            host = _plan_again(session, vendor, host)
        if not ((first := plan_of(host, vendor)) and first.has_steps):
            return host, True
        host, changed = _carry_out(session, host, first)
        if isinstance(first, AmdgpuPlan) and first.choices and not first.dkms:
            again = _plan_again(session, vendor, host)  # The kernel's own driver has now shown whether it will do.
            if (second := again.drivers.amdgpu) and second.has_steps and second != first:
                host, more = _carry_out(session, again, second)
                changed |= more
    except TfrigError as error:
        return host.stopped(error.problem, "refused" if error.problem.code in REFUSALS else "failed"), False
    return host, changed


def preview_drivers(session: Session, host: HostResult, *vendors: str) -> tuple[HostResult, list[Simulation]]:
    """What apt would do. What it could not do stops the host, as in a real run."""
    plans = [plan for vendor in vendors if (plan := plan_of(host, vendor)) and plan.choices]
    try:
        return host, [session.remote.call(PreviewDriver(_request(session, host, plan))) for plan in plans]
    except TfrigError as error:
        return host.stopped(error.problem), []


def check_driver(session: Session, vendor: str, rebooted: bool, host: HostResult) -> HostResult:
    """If the host goes on with a plan left, it is to be rebooted now."""
    host = _plan_again(session, vendor, host)
    host = replace(
        host, drivers=replace(host.drivers, nvidia_checked=host.drivers.nvidia_checked or vendor == "nvidia")
    )
    if (plan := plan_of(host, vendor)) is None:
        return preflight_all(session, host)
    if plan.has_steps or rebooted:
        message = f"The driver does not work {'after the reboot' if rebooted else 'yet'}. {plan.reason}."
        return host.stopped(Problem("driver-failed", message, "`sudo dmesg` and `journalctl -b` say why."), "failed")
    # Containers share the controller's boot, and so does a connection to the controller's own IP address.
    own_boot = read_text(Path("/proc/sys/kernel/random/boot_id"))
    is_controller = session.remote.is_local or not_none(facts_of(host, vendor)).boot_id == own_boot
    if session.settings.reboot and not is_controller:
        return host
    consent = (
        "tfrig never reboots its own controller." if is_controller else "With tfrig_reboot: true, tfrig does both."
    )
    fix = f"Reboot the host (sudo reboot), and then run: {_same_command()}\n  {consent}"
    return host.stopped(Problem("reboot-needed", f"{plan.reason}. It needs a reboot.", fix), "pending")


def _plan(session: Session, vendor: str, host: HostResult) -> HostResult:
    settings, catalog, hardware, drivers = (
        session.settings,
        session.catalog,
        not_none(host.machine).hardware,
        host.drivers,
    )
    envs = [planned for env in host.envs if not isinstance(env, Failed) and (planned := env.find(Planned))]
    if vendor == "nvidia":
        floor = max((env.needs.nvidia_driver or "0" for env in envs), key=parts, default="0")
        if floor == "0" or not nvidia_plan.needs_attention(hardware, floor, settings.driver):
            return replace(host, drivers=replace(drivers, nvidia=None))
        facts = drivers.nvidia_facts or session.remote.call(ReadNvidiaFacts())
        plan = plan_driver(hardware, floor, settings.driver, settings.driver_source, facts, catalog)
        return replace(host, drivers=replace(drivers, nvidia=plan, nvidia_facts=facts))
    gpus = [gpu for gpu in hardware.amd_gpus if any(gpu.arch in env.needs.gfx for env in envs)]
    if not amdgpu_plan.needs_attention(gpus, hardware, settings.driver, settings.gpu_users):
        return replace(host, drivers=replace(drivers, amdgpu=None))
    rocm = max((env.stack.components["rocm"] for env in envs if env.needs.gfx), key=parts)
    # While a step runs as root, the user who was meant before it stays so.
    users = settings.gpu_users or tuple(drivers.amdgpu_facts.users if drivers.amdgpu_facts else ())
    found = session.remote.call(ReadAmdgpuFacts(users))
    amdgpu = plan_amdgpu(gpus, hardware, rocm, settings.driver, found, catalog)
    return replace(host, drivers=replace(drivers, amdgpu=amdgpu, amdgpu_facts=found))


def _plan_again(session: Session, vendor: str, host: HostResult) -> HostResult:
    hardware = parse_hardware(session.remote.call(Probe()).hardware, session.settings.hardware, session.catalog)
    host = replace(host, machine=replace(not_none(host.machine), hardware=hardware))
    return _plan(session, vendor, replace(host, drivers=replace(host.drivers, nvidia_facts=None)))


def _apt(session: Session) -> Apt:
    return Apt(session.settings.apt_timeout, session.settings.proxy, session.sources.certificates)


def _request(session: Session, host: HostResult, plan: NvidiaPlan | AmdgpuPlan) -> InstallDriver:
    system = not_none(host.machine).hardware.os
    vendor = _repository(session, plan, system) if plan.choices else None
    return InstallDriver(plan, _apt(session), vendor, system.startswith("debian"))


def _carry_out(session: Session, host: HostResult, plan: NvidiaPlan | AmdgpuPlan) -> tuple[HostResult, bool]:
    session.remote.say(plan.reason)
    reply, notes = session.remote.call(_request(session, host, plan)), []
    if kernels := [name for name in reply.held if name.startswith("linux-image")]:
        notes.append(f"{', '.join(kernels)} is held with the driver, so that no kernel comes without a module.")
    if isinstance(plan, AmdgpuPlan) and (users := not_none(host.drivers.amdgpu_facts).denied_users):
        notes.append(f"{', '.join(users)} may use the GPU from the next login on.")
    drivers = replace(host.drivers, held=(*host.drivers.held, *reply.held))
    return replace(host, drivers=drivers, notes=(*host.notes, *notes)), reply.changed


def _repository(session: Session, plan: NvidiaPlan | AmdgpuPlan, system: str) -> VendorRepository | None:
    catalog = session.catalog
    if isinstance(plan, AmdgpuPlan) and plan.dkms:
        found = replace(
            catalog.repositories["amd"], path=f"amdgpu/{plan.dkms}/ubuntu", suite=catalog.rocm.suites[system]
        )
    elif isinstance(plan, NvidiaPlan) and plan.source == "nvidia":
        found = catalog.repositories[catalog.read("drivers")["repositories"][system]]
    else:
        return None
    checked = AptRepository(found, session.sources)
    key = base64.b64encode(checked.trusted_key()).decode()
    return VendorRepository(
        found.source, checked.url, key, found.fingerprints, found.suite or "/", found.area or "", checked.login
    )


def _same_command() -> str:
    """The user's own, without passwords."""
    words = json.loads(os.environ.get("TFRIG_COMMAND", "[]")) or [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    return shlex.join(SECRET.sub(r"\1...", redact(word)) for word in words)
