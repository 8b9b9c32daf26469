"""What a project declares of itself: whether it can be installed, and what its packaging asks for."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..catalog.wheel import PACKAGES
from ..project.formats import read_file
from ..project.model import Project
from ..sources.setup_py import strings_given_as


@dataclass(frozen=True)
class Packaging:
    """A project's setup.py, setup.cfg and pyproject.toml, read without running anything."""

    is_installable: bool
    #: A setup.py that gives no name only builds extensions in place.
    has_a_name: bool
    #: What it needs. Both sides of a condition in setup.py are here, and what a call returns is not.
    requires: list[Requirement]
    #: The lines for TensorFlow among those, or else among the strings of its setup.py.
    tensorflow: list[Requirement]

    def allows(self, name: str, version: str) -> bool:
        """Return whether a version of a package is within the ranges that the project gives it, if it gives any."""
        return all(line.specifier.contains(version) for line in self.requires if line.name == name)


def read_packaging(root: Path) -> Packaging:
    """Read the packaging at the top of a project. A file that cannot be read gives nothing."""
    setup_py = _text_of(root / "setup.py")
    is_installable = "setup(" in setup_py or "[build-system]" in _text_of(root / "pyproject.toml")
    texts_of_files = (_text_of(root / name) for name in ("setup.py", "setup.cfg", "pyproject.toml"))
    has_a_name = any(re.search(r"(?i)\bname\b|\*\*", content) for content in texts_of_files)
    texts = strings_given_as("install_requires", setup_py)
    texts += [text for name in ("setup.cfg", "pyproject.toml") for text in lines_in(root / name)]
    requires = requirements_among(texts)
    quoted = requirements_among(re.findall(r"""["'](tensorflow[\w-]*\s*[<>=~][^"'\n]*)["']""", setup_py))
    tensorflow = [line for line in requires if line.name in PACKAGES and line.specifier] or quoted
    return Packaging(is_installable, has_a_name, requires, [line for line in tensorflow if line.name in PACKAGES])


def lines_in(path: Path, with_sections: bool = False) -> list[str]:
    """Return the requirements of a dependency file, or none if it is missing or cannot be read."""
    project = Project()
    with contextlib.suppress(TfrigError):
        read_file(path, project)
    return [line.text for line in project.lines if with_sections or not line.section]


def requirements_among(texts: list[str]) -> list[Requirement]:
    """Return those of the texts that name a package of an index, with their names in the usual spelling."""
    found = []
    for text in texts:
        with contextlib.suppress(InvalidRequirement):
            line = Requirement(text)
            line.name = canonicalize_name(line.name)
            if not line.url:
                found.append(line)
    return found


def _text_of(path: Path) -> str:
    with contextlib.suppress(TfrigError):
        return Project().text_of(path) if path.is_file() else ""
    return ""
