"""conda's environment.yml."""

from pathlib import Path
from typing import Any

import yaml

from ..base.collection import is_plain_yaml
from .conda_lines import add_conda_line
from .model import DEEPEST, NO_EFFECT, Line, Project, bad_file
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
            add_conda_line(Line(entry.value, _place(entry, path), path.parent), project)
            continue
        for __, pip_lines in entry.value:
            for item in pip_lines.value:
                pip.line(item.value, _place(item, path), path.parent)
    if "variables" in sections:
        project.note(NO_EFFECT, f"variables ({path.name})")


def _place(node: yaml.Node, path: Path) -> str:
    return f"{path.name} line {node.start_mark.line + 1}"
