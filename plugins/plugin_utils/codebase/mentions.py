"""What a project's README, Dockerfile, CI files and notebooks say of versions, and which packages they install."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import head_of
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from .reading import Codebase

#: These match the documents that are read, the most trusted first. A machine runs the first three kinds.
DOCUMENTS = (
    r"(\.?binder/)?(runtime\.txt|\.python-version|apt\.txt|packages\.txt)",
    r"([^/]+/)?[^/]*dockerfile[^/]*",
    r"\.github/workflows/.*\.ya?ml|\.travis\.yml|\.gitlab-ci\.yml|\.circleci/config\.yml|azure-pipelines\.yml",
    r"(readme|install\w*)(\.\w+)?|(install|setup)\w*\.sh",
    r"[^/]+/(readme|install\w*)(\.\w+)?",
)
MOST_DOCUMENTS = 60
LONGEST_DOCUMENT = 200_000
#: This matches a name and its version in prose or in a command, such as `TensorFlow r1.4 or later`.
VERSION = re.compile(
    r"(?i)(?<![a-z0-9_])(?P<name>tensorflow|tf(?=[ -]?v?[12]\.\d)|keras|python)(?:[-_ ](?:gpu|cpu))?"
    r"(?:\]\([^)\s]{0,200}\))?[ *`'\"(\[|:_-]{0,6}(?:version[ *`'\":\[]{0,4})?(?P<operator>[<>=~]{1,2}|≥)? ?[vr]?"
    r"(?P<version>[0-3]\.(?:\d{1,2}|x)(?:\.\d{1,2})?)(?![\d%])"
    r"(?P<floor>[.x*`)_]{0,3} ?(?:\+|\(?(?:or|and) (?:later|higher|above|newer|greater|up)))?"
)
#: This matches the rest of a row of versions, as in `TensorFlow 2.9, 2.10 and 2.11`.
FURTHER_VERSIONS = re.compile(r"(?:(?:, ?|,? (?:and|or) | ?/ ?)[12]\.\d{1,2}(?:\.\d{1,2})?(?![\d%]))*")
INSTALL = re.compile(
    r"\b(?P<tool>pip3?|apt|apt-get|conda|mamba|brew)\b[^\n&;|]{0,60}?\binstall\b(?P<words>[^\n&;|#`]*)"
)
#: This matches a list of Markdown or reST, with the few lines before it, in which it is said to be of dependencies.
LIST_OF_DEPENDENCIES = re.compile(
    r"(?im)(?:depend|require|prerequisite)[^\n]{0,200}\n(?:[^\n]{0,300}\n){0,3}?(?P<items>(?:[ \t]*[-*+] [^\n]*\n)+)"
)
#: This matches an item that starts with a name, and has no link. A package with one may not be the index's.
LISTED_NAME = re.compile(r"(?im)^[ \t]*[-*+] +[`*]*([a-z][\w.-]*[a-z0-9])(?![^\n]*(?:://|\bgit))")
#: With no operator, people say these for any version of that major one.
VAGUE = (("1.0", ""), ("2.0", ""), ("3.0", ""))
#: These options of pip's are followed by a word that is no package.
WITH_A_VALUE = ("-r", "-c", "-e", "-i", "-f", "-t", "--requirement", "--index-url", "--extra-index-url", "--find-links")


@dataclass(frozen=True)
class Mention:
    """One version that a document gives for `tensorflow`, `keras` or `python`."""

    name: str
    version: str
    #: It is `==`, or `>=` or `<` where the document gives only a limit.
    operator: str
    path: str


@dataclass
class Mentions:
    """All that the documents say, the most trusted first."""

    versions: list[Mention] = field(default_factory=list)
    #: Each Python package that they install from the usual index, with the first document that does.
    packages: dict[str, tuple[Requirement, str]] = field(default_factory=dict)
    #: Each package that they install from git, by its repository's name, with its line and the document.
    repositories: dict[str, tuple[str, str]] = field(default_factory=dict)
    #: Each package of apt, Homebrew or conda that they install, with the first document that does.
    system_packages: dict[str, str] = field(default_factory=dict)
    #: The text of the top README.
    readme: str = ""

    def of(self, name: str, operator: str = "==") -> list[Mention]:
        """Return the versions that are given for one name, either exactly or as one kind of limit."""
        return [each for each in self.versions if (each.name, each.operator) == (name, operator)]

    def add(self, path: str, content: str) -> None:
        """Take in one document."""
        content = re.sub(r"\\\r?\n", " ", content)
        self.versions += _versions_in(path, content)
        if Path(path).name in ("apt.txt", "packages.txt"):
            content = f"apt install {' '.join(content.split())}"
        for command in INSTALL.finditer(content):
            words = [word.strip("'\",") for word in command["words"].split()]
            if command["tool"].startswith("pip"):
                self._add_pip_command(path, words)
            else:
                for word in words:
                    self.system_packages.setdefault(word.partition("=")[0], path)

    def add_lists(self, path: str, content: str) -> None:
        """Take in the names that a README lists as the project's dependencies."""
        for found in LIST_OF_DEPENDENCIES.finditer(content + "\n"):
            for name in LISTED_NAME.findall(found["items"]):
                self.packages.setdefault(canonicalize_name(name), (Requirement(name), path))

    def _add_pip_command(self, path: str, words: list[str]) -> None:
        if any(re.match(r"-i$|--(extra-)?index|-f$|--find-links", word) for word in words):
            return  # On the usual index, these names may be a stranger's.
        for before, word in zip(["", *words], words, strict=False):
            if found := re.fullmatch(r"git\+https://[\w./-]+/([\w.-]+?)(\.git)?(@[\w./-]+)?", word):
                self.repositories.setdefault(canonicalize_name(found[1]), (word, path))
            elif before not in WITH_A_VALUE and not word.endswith((".txt", ".whl")):
                try:
                    line = Requirement(word)
                except InvalidRequirement:
                    continue
                if not line.url:
                    self.packages.setdefault(canonicalize_name(line.name), (line, path))


def read_mentions(codebase: Codebase) -> Mentions:
    """Read the project's documents, and the lines with which its notebooks set themselves up."""
    mentions = Mentions()
    paths = [path for kind in DOCUMENTS for path in codebase.files if re.fullmatch(kind, path, re.IGNORECASE)]
    for path in list(dict.fromkeys(paths))[:MOST_DOCUMENTS]:
        content = _text_of(codebase.root / path)
        mentions.add(path, f"python {content}" if path.endswith(".python-version") else content)
        if not mentions.readme and path.lower().startswith("readme"):
            mentions.readme = content
    for path, module in codebase.modules.items():
        if module.source.setup:
            mentions.add(path, "\n".join(module.source.setup))
    mentions.add_lists("the README", mentions.readme)
    return mentions


def _text_of(path: Path) -> str:
    try:
        content = head_of(path, LONGEST_DOCUMENT) if path.is_file() else b""
    except OSError:
        return ""
    return content.decode(json.detect_encoding(content), errors="replace")


def _versions_in(path: str, content: str) -> Iterator[Mention]:
    for found in VERSION.finditer(content):
        name = found["name"].lower().replace("tf", "tensorflow")
        version = found["version"].lower()
        operator = found["operator"] or ""
        if version == "1.x" and name == "tensorflow":
            yield Mention(name, "2", "<", path)
        elif operator == "<":
            yield Mention(name, version.removesuffix(".x"), "<", path)
        elif found["floor"] or operator.startswith((">", "≥")) or version.endswith("x") or (version, operator) in VAGUE:
            yield Mention(name, version.removesuffix(".x"), ">=", path)
        else:
            row = not_none(FURTHER_VERSIONS.match(content, found.end()))[0]
            for each in (version, *re.findall(r"\d[\d.]*\d", row)):
                yield Mention(name, each, "==", path)
