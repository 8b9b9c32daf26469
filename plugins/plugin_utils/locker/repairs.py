"""Applies a lock's repairs to its request, and says which of them a later lock keeps."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from ...module_utils.common.lock import Lock, Repair
from ..base.packaging_compat import Requirement
from ..base.versions import normalized_range
from ..config.request import Request
from ..sources.pypi import names_in


def repaired(request: Request, repairs: Iterable[Repair]) -> Request:
    """Return the request as it is resolved. A repair only narrows it or adds to it, and so moves no pin."""
    for repair in repairs:
        bounds = [Requirement(bound) for bound in repair.bounds]
        for bound in bounds:
            if bound.name == "tensorflow":
                request = replace(request, tensorflow=normalized_range(f"{request.releases},{bound.specifier}"))
        main = replace(
            request.main,
            packages=(*request.main.packages, *repair.packages),
            constraints=(*request.main.constraints, *(str(bound) for bound in bounds if bound.name != "tensorflow")),
        )
        request = replace(request, main=main, extras=tuple(sorted({*request.extras, *repair.extras}))).including(())
    return request


def repairs_kept(old: Lock | None, request: Request, moving: Collection[str]) -> tuple[Repair, ...]:
    """Return the repairs of an earlier lock whose cause is still there, as far as the request shows.

    An update of a package sets aside the repairs that concern it. If they are still needed, they are found again.
    """
    asked = request.to_data()
    if old is None or any(old.request.get(key) != asked.get(key) for key in ("tensorflow", "python", "wheel")):
        return ()
    sections = [line for lines in request.sections.values() for line in lines.packages]
    named = names_in([*request.packages, *request.conda, *sections])
    removed = old.named_packages - named - {file.name for file in old.files if file.origin}
    return tuple(
        repair
        for repair in old.repairs
        if repair.culprit not in removed and {repair.culprit, *names_in(repair.bounds)}.isdisjoint(moving)
    )
