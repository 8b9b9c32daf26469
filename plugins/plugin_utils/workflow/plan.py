"""Gives an environment its plan or its lock, with their warnings, or raises the refusal in words."""

from __future__ import annotations

from ...module_utils.common.errors import TfrigError
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..explain import render
from ..lockfile.text import Lock
from ..resolver.host_constraints import host_warnings, unmet_need
from ..resolver.model import Plan, Refusal, Stack
from ..resolver.resolve import resolve
from ..sources.local_archive import with_supplied
from .results import Env


def plan_or_refuse(env: Env, request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None) -> Plan:
    outcome = resolve(request, hardware, catalog, kept)
    if isinstance(outcome, Refusal):
        raise TfrigError.of(render.refusal(outcome.cause, request, hardware, catalog))
    env.stack, env.driver_floor, env.gfx = outcome.stack, outcome.needs.nvidia_driver, outcome.needs.gfx
    env.optimizations = outcome.optimizations
    if outcome.held_back:
        env.warnings.append(render.held_back(outcome.held_back, outcome.stack.tensorflow, catalog))
    return outcome


def plan_only(env: Env, request: Request, hardware: Hardware, catalog: Catalog, kept: Stack | None = None) -> None:
    plan = plan_or_refuse(env, with_supplied(request), hardware, catalog, kept)
    causes = [*plan.warnings, *host_warnings(request, plan.stack, plan.needs, hardware)]
    env.warnings += [render.warning(reason, catalog) for reason in causes]


def take_lock(env: Env, lock: Lock, request: Request, hardware: Hardware, catalog: Catalog) -> None:
    stack, needs = lock.stack, lock.needs
    env.lock, env.stack, env.optimizations = lock, stack, lock.optimizations
    env.driver_floor, env.gfx = needs.nvidia_driver, needs.gfx
    if reason := unmet_need(stack, needs, hardware):
        raise TfrigError.of(render.locked_refusal(reason, request, hardware, catalog))
    env.warnings += [render.warning(each, catalog) for each in host_warnings(request, stack, needs, hardware)]
    env.warnings += lock.warnings
