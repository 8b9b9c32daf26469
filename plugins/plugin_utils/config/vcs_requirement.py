"""Requirements that name a git repository, as pip writes them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import redact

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
        raise TfrigError(
            "bad-value",
            f"{place} is not the URL of a git repository: {redact(line)}.",
            "Write it as git+https://HOST/PATH@REVISION, or with git+ssh://.",
        )
    egg = re.search(r"\[[\w\s.,-]*\]", options.get("egg", ""))
    extras = found["extras"] or (egg[0] if egg else "")
    return GitLine(
        url=f"{url.scheme}://{url.netloc}{url.path.partition('@')[0]}",
        revision=revision,
        subdirectory="/".join(subdirectory.parts),
        extras=re.sub(r"\s", "", extras),
        marker=found["marker"] or "",
    )
