"""conda's environment.yml. Its Python packages come from PyPI, and its CUDA is ours to choose."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import text
from ..base.collection import importing, is_plain_yaml
from ..base.packaging_compat import InvalidSpecifier, SpecifierSet
from .conda_names import conda_names
from .model import DEEPEST, LONGEST_LINE, NO_EFFECT, Line, Project, PythonRange, bad_file
from .pip_file import PipReader


def read_environment(path: Path, project: Project) -> None:
    """Add the conda packages of an environment.yml to the project, and the lines below its `pip:`."""
    content = project.text_of(path)
    if not is_plain_yaml(content, DEEPEST):
        raise bad_file(f"{path} has YAML aliases, or is nested more than {DEEPEST} deep.")
    top: Any = yaml.compose(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    sections = {key.value: value for key, value in top.value} if isinstance(top, yaml.MappingNode) else {}
    if not isinstance(sections.get("dependencies"), yaml.SequenceNode):
        raise bad_file(f"{path} has no list of dependencies.", "Add one, as conda env export writes it.")
    pip = PipReader(project)
    for entry in sections["dependencies"].value:
        if not isinstance(entry, yaml.MappingNode):
            _add_package(Line(entry.value, _place(entry, path), path.parent), project)
            continue
        for __, pip_lines in entry.value:
            for item in pip_lines.value:
                pip.line(item.value, _place(item, path), path.parent)
    if "variables" in sections:
        project.note(NO_EFFECT, f"variables ({path.name})")


def _place(node: yaml.Node, path: Path) -> str:
    return f"{path.name} line {node.start_mark.line + 1}"


def _add_package(line: Line, project: Project) -> None:
    """Add one of conda's lines as one of pip's, or note why it is left out."""
    name, version = _name_and_version(line)
    for reason, pattern in conda_names().left_out.items():
        if re.fullmatch(pattern, name):
            project.note(f"These conda packages are left out, since {reason}", name)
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
            project.note("These conda packages have another name on PyPI", f"{name} as {name_on_pypi}")
        project.add(replace(line, text=name_on_pypi + bounds))
    else:
        project.add(replace(line, text=name + bounds, kind="conda"))


def _name_and_version(line: Line) -> tuple[str, str]:
    with importing("py-rattler"):
        from rattler import MatchSpec  # noqa: PLC0415

    try:
        spec = MatchSpec(line.text[:LONGEST_LINE])
        return spec.name.normalized, spec.version or ""
    except Exception as error:  # rattler's errors share no base class.
        fix = "Write it as conda takes it, such as numpy=1.18, or move it below pip:."
        raise bad_file(text(line.subject, f" cannot be {truncate(line.text)!r}."), fix) from error


def _pip_bounds(version: str) -> str | None:
    """Return conda's bounds as pip's, or None if pip has no such form. conda's `1.18.*` has no operator."""
    if version == "*":
        return ""
    try:
        return str(SpecifierSet(re.sub(r"(^|,)(?=\d)", r"\1==", version)))
    except InvalidSpecifier:
        return None
