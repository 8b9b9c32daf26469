"""What the user's own directories say about TensorFlow and Python. Only a build tells, so no plan has seen it."""

from __future__ import annotations

from dataclasses import replace

from ..base.packaging_compat import Requirement, canonicalize_name
from ..base.versions import normalized_range, within
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.requirements import requirement_applies
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.directories import BuiltProject
from ..sources.pypi import names_in
from .user_packages import UserPackages


def within_own_projects(
    plan: Plan, user: UserPackages, hardware: Hardware, catalog: Catalog
) -> tuple[Plan, UserPackages]:
    """Return the plan and the request within each directory's bounds, as far as the user's settings leave room."""
    request = user.request
    for package in user.local:
        built = package.built
        if built is None:
            continue
        narrowed = request
        if built.pythons and request.python == "auto":
            narrowed = replace(narrowed, pythons=",".join(filter(None, (request.pythons, built.pythons))))
        bounds = _tensorflow_of(built, package.extras, plan.stack.python, hardware.arch, catalog)
        if bounds and names_in(user.overrides).isdisjoint(PACKAGES):
            narrowed = replace(narrowed, tensorflow=normalized_range(f"{request.releases},{bounds}"))
        outcome = resolve(narrowed, hardware, catalog, plan.stack, user.discovered) if narrowed != request else None
        if isinstance(outcome, Plan):
            request = narrowed
            plan = outcome
    return plan, replace(user, request=request)


def _tensorflow_of(built: BuiltProject, extras: set[str], python: str, arch: str, catalog: Catalog) -> str:
    """Return a project's bounds on TensorFlow. If only other extras have any, take those that allow the newest."""
    lines = [line for line in map(Requirement, built.requires) if canonicalize_name(line.name) in PACKAGES]

    def bounds_with(extra: str) -> set[str]:
        return {str(line.specifier) for line in lines if requirement_applies(line, python, arch, extra)}

    chosen = {bounds for extra in ("", *extras) for bounds in bounds_with(extra)}
    if any(chosen):
        return ",".join(sorted(filter(None, chosen)))
    of_extras = [
        ",".join(sorted(filter(None, bounds_with(extra)))) for extra in built.extras if bounds_with(extra) - chosen
    ]
    newest_first = (bounds for release in catalog.releases for bounds in of_extras if within(release, bounds))
    return next(newest_first, "")
