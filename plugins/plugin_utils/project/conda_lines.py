"""One package as conda names it. Its Python packages come from PyPI, and its CUDA is ours to choose."""

from __future__ import annotations

import re
from dataclasses import replace

from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import text
from ..base.collection import importing
from ..base.packaging_compat import InvalidSpecifier, SpecifierSet
from .conda_names import conda_names, reason_among
from .model import LONGEST_LINE, RENAMED, Line, Project, PythonRange, bad_file

LEFT_OUT_SINCE = "These conda packages are left out, since"


def add_conda_line(line: Line, project: Project) -> None:
    """Add one of conda's lines as one of pip's, or note why it is left out."""
    parsed = name_and_version(line.text)
    if parsed is None:
        fix = "Write it as conda takes it, such as numpy=1.18, or move it below pip:."
        raise bad_file(text(line.subject, f" cannot be {truncate(line.text)!r}."), fix)
    name, version = parsed
    if reason := reason_among(conda_names().left_out, name):
        project.note(f"{LEFT_OUT_SINCE} {reason}", name)
        return
    bounds = _pip_bounds(version)
    if bounds is None:
        project.note("These conda versions have no form for pip, so any version is taken", line.text)
        bounds = ""
    name_on_pypi = conda_names().on_pypi.get(name)
    if name == "python":
        project.pythons = PythonRange(bounds, line.place) if bounds else None
    elif name_on_pypi:
        if name_on_pypi != name:
            project.note(RENAMED, f"{name} as {name_on_pypi}")
        project.add(replace(line, text=name_on_pypi + bounds))
    else:
        project.add(replace(line, text=name + bounds, kind="conda"))


def name_and_version(typed: str) -> tuple[str, str] | None:
    """Return the name and the versions in one of conda's lines, without its build, or None if it is not one."""
    with importing("py-rattler"):
        from rattler import MatchSpec  # noqa: PLC0415
    try:
        spec = MatchSpec(typed[:LONGEST_LINE])
        return spec.name.normalized, spec.version or ""
    except Exception:  # rattler's errors share no base class.
        return None


def _pip_bounds(version: str) -> str | None:
    """Return conda's bounds as pip's, or None if pip has no such form. conda's `1.18.*` has no operator."""
    if version == "*":
        return ""
    try:
        return str(SpecifierSet(re.sub(r"(^|,)(?=\d)", r"\1==", version)))
    except InvalidSpecifier:
        return None
