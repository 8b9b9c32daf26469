"""Reads a pip requirements file, as people and their tools save it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import redact
from .vcs_requirement import GIT_LINE

INCLUDE = re.compile(r"(?:-r\s*|--requirement[\s=]+)(.+)")
#: The lock has hashes of its own, and wheels are preferred in any case.
NEEDLESS = re.compile(r"(^|\s)--(hash[\s=]+\S+|require-hashes|prefer-binary)")
#: What `pip freeze` lists on Debian and Ubuntu, and no index has.
PHANTOM = re.compile(r"pkg[-_]resources==0\.0\.0")
OPTION_FIXES = {
    ("-i", "--index-url"): "Remove it, and set tfrig_mirrors.pypi to that index.",
    ("-c", "--constraint"): "Remove it, and write the bounds on the packages themselves.",
}


def requirement_lines(path: Path, including: tuple[Path, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each requirement with its place, such as `requirements.txt line 3`, through any `-r` lines."""
    if path.resolve() in including:
        raise TfrigError("bad-value", f"{path} includes itself.", "Remove the -r line that leads back to it.")
    pending = ""
    for number, line in enumerate([*_text(path).splitlines(), ""], start=1):
        line = pending + re.sub(r"(^|\s)#.*", "", line).strip()
        pending = line[:-1] + " " if line.endswith("\\") else ""
        line, place = NEEDLESS.sub("", line).strip(), f"{path} line {number}"
        if pending or not line or PHANTOM.fullmatch(line):
            continue
        if included := INCLUDE.fullmatch(line):
            yield from requirement_lines(path.parent / included[1].strip("\"'"), (*including, path.resolve()))
        elif line.startswith("-") and not GIT_LINE.fullmatch(line):
            fix = next((fix for options, fix in OPTION_FIXES.items() if line.startswith(options)), "Remove that line.")
            raise TfrigError("bad-value", f"{place} has a pip option that a lock cannot hold: {redact(line)}.", fix)
        else:
            yield line, place


def _text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        fix = "Give tfrig_requirements a path on the controller: absolute, or from the inventory's directory."
        raise TfrigError("bad-value", f"The requirements file {path} cannot be read: {error.strerror}.", fix) from error
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16. Any other odd byte can only be in a comment.
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
