"""conda's environment.yml. Its Python packages come from PyPI, and its CUDA is ours to choose."""

import re
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.formatting import truncate
from ..base.collection import is_plain_yaml, needed
from ..base.packaging_compat import InvalidSpecifier, SpecifierSet
from ..catalog.loader import Catalog
from .model import DEEPEST, LONGEST_LINE, Line, Project, refused
from .pip_file import PipReader


def read_environment(path: Path, project: Project, catalog: Catalog) -> None:
    text = project.text_of(path)
    if not is_plain_yaml(text, DEEPEST):
        raise refused(f"{path} has YAML aliases, or is nested more than {DEEPEST} deep.")
    top: Any = yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    sections = {key.value: value for key, value in top.value} if isinstance(top, yaml.MappingNode) else {}
    if not isinstance(sections.get("dependencies"), yaml.SequenceNode):
        raise refused(f"{path} has no list of dependencies.", "Add one, as conda env export writes it.")
    pip = PipReader(project)
    for entry in sections["dependencies"].value:
        if isinstance(entry, yaml.MappingNode):
            for item in (item for __, items in entry.value for item in items.value):
                pip.line(item.value, f"{path.name} line {item.start_mark.line + 1}", path.parent)
        else:
            _package(Line(entry.value, f"{path.name} line {entry.start_mark.line + 1}", path.parent), project, catalog)
    if "variables" in sections:
        project.note("These parts have no effect here", f"variables ({path.name})")


def _package(line: Line, project: Project, catalog: Catalog) -> None:
    rattler, names = needed("rattler", "py-rattler"), catalog.read("conda_names")
    try:
        spec = rattler.MatchSpec(line.text[:LONGEST_LINE])
        name, version = spec.name.normalized, spec.version or ""
    except Exception as error:  # rattler's errors share no base class.
        fix = "Write it as conda takes it, such as numpy=1.18, or move it below pip:."
        raise refused(f"{line.place} cannot be {truncate(line.text)!r}.", fix) from error
    if reason := next((reason for reason, pattern in names["left_out"].items() if re.fullmatch(pattern, name)), None):
        project.note(f"These conda packages are left out, since {reason}", name)
        return
    bounds = _bounds(version)
    if bounds is None:
        project.note("These conda versions have no form for pip, so any version is taken", line.text)
    if name == "python":
        project.pythons = (bounds, line.place) if bounds else None
    elif renamed := names["on_pypi"].get(name):
        project.note("These conda packages have another name on PyPI", *[f"{name} as {renamed}"] * (name != renamed))
        project.add(Line(renamed + (bounds or ""), line.place, line.directory))
    else:
        project.add(Line(name + (bounds or ""), line.place, line.directory, "conda"))


def _bounds(version: str) -> str | None:
    """conda's `1.18.*` has no operator."""
    try:
        return str(SpecifierSet(re.sub(r"(^|,)(?=\d)", r"\1==", "" if version == "*" else version)))
    except InvalidSpecifier:
        return None
