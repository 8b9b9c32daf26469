"""Requirements as pip takes them: files as people and their tools save them, and lines that name a git repository."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from ...module_utils.common.errors import TfrigError, redact

INCLUDE = re.compile(r"(?:-r\s*|--requirement[\s=]+)(.+)")
#: The lock has hashes of its own, and wheels are preferred in any case.
NEEDLESS = re.compile(r"(^|\s)--(hash[\s=]+\S+|require-hashes|prefer-binary)")
#: What `pip freeze` lists on Debian and Ubuntu, and no index has.
PHANTOM = re.compile(r"pkg[-_]resources==0\.0\.0")
OPTION_FIXES = {
    ("-i", "--index-url"): "Remove it, and set tfrig_mirrors.pypi to that index.",
    ("-c", "--constraint"): "Remove it, and write the bounds on the packages themselves.",
}
#: An editable line is installed like any other: the store is read-only.
GIT_LINE = re.compile(
    r"(?:(?:-e|--editable)[\s=]*)?(?:[\w.-]+\s*(?P<extras>\[[\w\s.,-]*\])?\s*@\s*)?git\+(?P<url>\S+?)"
    r"(?:\s*;\s+(?P<marker>.+))?"
)
SCHEMES = ("https", "http", "ssh", "git", "file")


@dataclass(frozen=True)
class GitLine:
    #: It may hold a password.
    url: str = field(repr=False)
    revision: str = ""
    subdirectory: str = ""
    extras: str = ""
    marker: str = ""

    @property
    def origin(self) -> str:
        """What a lock knows it by."""
        revision = f"@{self.revision}" if self.revision else ""
        subdirectory = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        return f"git+{redact(self.url)}{revision}{subdirectory}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.origin, self.extras, self.marker and f"; {self.marker}")))


def parse_git_line(line: str, place: str) -> GitLine | None:
    found = GIT_LINE.fullmatch(line)
    if not found:
        return None
    try:
        url = urlsplit(found["url"])
    except ValueError:
        url = urlsplit("")
    path, __, revision = unquote(url.path).partition("@")
    options = {key: value[-1] for key, value in parse_qs(url.fragment).items()}
    subdirectory = PurePosixPath(options.get("subdirectory", ""))
    leaves = subdirectory.is_absolute() or ".." in subdirectory.parts
    if url.scheme not in SCHEMES or not path or revision.startswith("-") or url.netloc.startswith("-") or leaves:
        message = f"{place} is not the URL of a git repository: {redact(line)}."
        raise TfrigError("bad-value", message, "Write it as git+https://HOST/PATH@REVISION, or with git+ssh://.")
    egg = re.search(r"\[[\w\s.,-]*\]", options.get("egg", ""))
    extras = found["extras"] or (egg[0] if egg else "")
    return GitLine(
        url=f"{url.scheme}://{url.netloc}{url.path.partition('@')[0]}",
        revision=revision,
        subdirectory="/".join(subdirectory.parts),
        extras=re.sub(r"\s", "", extras),
        marker=found["marker"] or "",
    )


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
