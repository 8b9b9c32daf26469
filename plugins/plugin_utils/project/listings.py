"""What `conda list` and `pip list` print. People save that as requirements.txt, though pip cannot read it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .model import bad_file

#: A line of `conda list --export`: a name, a version and a build.
EXPORTED = re.compile(r"([\w.-]+)=([^=\s]+)=([^=\s]+)")
#: The end of a line of `conda list --explicit`: the file of a package, and perhaps its hash.
EXPLICIT = re.compile(r".*/([\w.-]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(?:#\S*)?")
CONDA_HEADING = re.compile(r"#\s*Name\s+Version\s+Build.*")
PIP_HEADING = re.compile(r"Package\s+Version(\s.*)?")
#: A line of `pip list` before pip 10.
OLD_PIP_LINE = re.compile(r"([\w.-]+) \((\d[^\s,)]*)(?:, (.+))?\)")
#: pip prints these beside its table.
PIP_REMARK = re.compile(r"[- ]+|(\[notice\]|WARNING:|DEPRECATION:|You (are using|should consider)) .*")
#: conda gives this build to what pip has installed.
FROM_PIP = ("pypi_0", "<pip>")


class Listed(NamedTuple):
    """One package of a listing."""

    number: int
    name: str
    version: str
    is_from_conda: bool
    #: The directory of a project that pip had installed as editable.
    location: str = ""


def packages_listed(content: str, file_name: str) -> list[Listed] | None:
    """Return the packages of a listing, or None if the text is none."""
    numbered = [(number, line.strip()) for number, line in enumerate(content.splitlines(), start=1)]
    rows = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    if not rows:
        return None
    if any(line == "@EXPLICIT" for __, line in rows):
        return list(_from_conda([row for row in rows if row[1] != "@EXPLICIT"], EXPLICIT, file_name))
    if EXPORTED.fullmatch(rows[0][1]):
        return list(_from_conda(rows, EXPORTED, file_name))
    if any(CONDA_HEADING.fullmatch(line) for __, line in numbered):
        return list(_from_conda(rows, re.compile(r"(\S+)\s+(\S+)\s+(\S+).*"), file_name))
    rows = [(number, line) for number, line in rows if not PIP_REMARK.fullmatch(line)]
    if rows and PIP_HEADING.fullmatch(rows[0][1]):
        return list(_from_pip(rows[1:], _row_under(rows[0][1]), file_name))
    if rows and OLD_PIP_LINE.fullmatch(rows[0][1]):
        return list(_from_pip(rows, OLD_PIP_LINE, file_name))
    return None


def _row_under(heading: str) -> re.Pattern[str]:
    """Return the pattern for the rows of pip's table. Only a column of locations is taken beside the version."""
    has_locations = "location" in heading.lower()
    return re.compile(r"(\S+)\s+(\d\S*)" + (r"(?:\s+\d\S*)?(?:\s+(.+))?" if has_locations else r"()(?:\s.*)?"))


def _from_conda(rows: list[tuple[int, str]], pattern: re.Pattern[str], file_name: str) -> Iterator[Listed]:
    for number, name, version, build in _parts(rows, pattern, file_name, "conda list"):
        yield Listed(number, name, version, is_from_conda=build not in FROM_PIP)


def _from_pip(rows: list[tuple[int, str]], pattern: re.Pattern[str], file_name: str) -> Iterator[Listed]:
    for number, name, version, location in _parts(rows, pattern, file_name, "pip list"):
        is_editable = location and "site-packages" not in location and "dist-packages" not in location
        yield Listed(number, name, version, is_from_conda=False, location=location if is_editable else "")


def _parts(
    rows: list[tuple[int, str]], pattern: re.Pattern[str], file_name: str, command: str
) -> Iterator[tuple[int, str, str, str]]:
    """Yield the number of each row and the pattern's three groups. A row is never quoted: a URL may hold a token."""
    for number, line in rows:
        found = pattern.fullmatch(line)
        if not found:
            message = f"{file_name} is what `{command}` prints, but line {number} is no package of such a list."
            raise bad_file(message, "Remove that line, or write the list again.")
        yield number, found[1], found[2], found[3]
