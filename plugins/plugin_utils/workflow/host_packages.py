"""The host's own packages that ROCm needs and tfrig cannot supply. They are named, and never installed."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.ops.driver import FindMissingPackages
from ..config.waivers import is_waived
from ..resolver.host_constraints import visible_gpus
from .results import Assembled, Failed, HostResult, Machine, Planned, Stage
from .session import Session


def check_host_packages(session: Session, host: HostResult) -> HostResult:
    is_off = is_waived("preflight", session.settings.skip_checks)
    return host if is_off else host.each(Stage, partial(_check, session), "refused")


def _check(session: Session, machine: Machine, env: Stage) -> Stage:
    plan = env.find(Planned)
    if not plan or plan.stack.accelerator != "rocm" or isinstance(env, Failed) or env.find(Assembled):
        return env
    rocm, has_gpu = plan.stack.components["rocm"], bool(visible_gpus(plan.stack, plan.needs, machine.hardware))
    needs = dict.fromkeys(plan.needs.packages, ("AMD's packages depend on it", True))
    for rule in session.catalog.rocm.host_packages(rocm):
        is_needed = rule.certain and (has_gpu or not rule.for_the_gpu)
        needs.update(dict.fromkeys(rule.packages.get(machine.hardware.os, ()), (rule.reason, is_needed)))
    missing = session.remote.call(FindMissingPackages(tuple(needs))) if needs and session.contacts_host else list(needs)
    if not missing:
        return env
    certain = [need for need in missing if needs[need][1]] if session.contacts_host else []
    missing, is_refused = certain or missing, bool(certain)
    names = list(dict.fromkeys(need.partition("|")[0].strip() for need in missing))
    reasons = "; ".join(dict.fromkeys(needs[need][0] for need in missing))
    lacks = "which this host lacks" if session.contacts_host else "from the host"
    problem = Problem(
        "host-package-missing",
        f"ROCm {rocm} {'needs' if is_refused else 'may need'} {', '.join(names)}, {lacks}: {reasons}.",
        f"Run on the host: sudo apt-get install {' '.join(names)}",
    )
    if is_refused:
        raise TfrigError.of(problem)
    return replace(env, warnings=(*env.warnings, problem))
