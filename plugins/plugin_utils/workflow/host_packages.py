"""The host's own packages that ROCm needs and tfrig cannot supply. They are named, and never installed."""

from dataclasses import replace
from typing import NamedTuple

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.ops.driver import FindMissingPackages
from ..config.waivers import is_waived
from ..resolver.host_constraints import visible_gpus
from .host_result import HostResult, Machine
from .results import HasGeneration, Planned, S
from .session import Session


class Need(NamedTuple):
    """Why ROCm needs a package of the host, and whether it is sure to fail without it."""

    reason: str
    is_certain: bool


def check_host_packages(session: Session, host: HostResult[S]) -> HostResult[S]:
    """Refuse each planned environment for which the host lacks a package, or warn where the need is not certain."""
    if is_waived("preflight", session.settings.skip_checks):
        return host
    return host.advance(session, _check, "refused")


def _check(session: Session, machine: Machine, env: S) -> S:
    plan = env.find(Planned)
    if not plan or plan.stack.accelerator != "rocm" or isinstance(env, HasGeneration):
        return env
    needs = _needs(session, machine, plan)
    missing = list(needs)
    if needs and session.contacts_host:
        missing = session.remote.call(FindMissingPackages(tuple(needs)))
    if not missing:
        return env
    certain = [package for package in missing if needs[package].is_certain]
    if certain and session.contacts_host:
        raise TfrigError.of(_problem(session, plan, "needs", {package: needs[package] for package in certain}))
    warning = _problem(session, plan, "may need", {package: needs[package] for package in missing})
    return replace(env, warnings=(*env.warnings, warning))


def _needs(session: Session, machine: Machine, plan: Planned) -> dict[str, Need]:
    """Return the packages that a plan needs of the host. A key may list alternatives, as Debian's `Depends` does."""
    has_gpu = bool(visible_gpus(plan.stack, plan.needs, machine.hardware))
    needs = dict.fromkeys(plan.needs.packages, Need("AMD's packages depend on it", is_certain=True))
    for rule in session.catalog.rocm.host_packages(plan.stack.components["rocm"]):
        need = Need(rule.reason, is_certain=rule.certain and (has_gpu or not rule.for_the_gpu))
        needs.update(dict.fromkeys(rule.packages.get(machine.hardware.os, ()), need))
    return needs


def _problem(session: Session, plan: Planned, verb: str, missing: dict[str, Need]) -> Problem:
    names = list(dict.fromkeys(alternatives.partition("|")[0].strip() for alternatives in missing))
    reasons = "; ".join(dict.fromkeys(need.reason for need in missing.values()))
    where = "which this host lacks" if session.contacts_host else "from the host"
    message = f"ROCm {plan.stack.components['rocm']} {verb} {', '.join(names)}, {where}: {reasons}."
    return Problem("host-package-missing", message, f"Run on the host: sudo apt-get install {' '.join(names)}")
