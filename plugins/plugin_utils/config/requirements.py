"""One line of a user's packages: a name on an index, a git repository, or a wheel or project of their own."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ..base.packaging_compat import (
    InvalidRequirement,
    Requirement,
    UndefinedComparison,
    UndefinedEnvironmentName,
    canonicalize_name,
)
from ..project.formats import NAMES
from ..project.model import ENTRY, Line
from . import values

OWN_LINE = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?P<before>\[[\w\s.,-]*\])?\s*@\s*)?(?P<place>.+?)(?P<after>\[[\w\s.,-]*\])?"
    r"(?:\s*;\s*(?P<marker>.+))?"
)
URL_HASH = re.compile(r"[#&](sha256|sha384|sha512)=(\w+)")
ARCHIVES = (".tar.gz", ".zip", ".tgz", ".tar.bz2")
#: An editable line for git is installed like any other, from its commit.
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
        return f"git+{without_login(self.url)}{revision}{subdirectory}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.origin, self.extras, self.marker and f"; {self.marker}")))


def without_login(url: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", url)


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
        message = f"{place} is not the URL of a git repository: {truncate(line)}."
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


@dataclass(frozen=True)
class OwnLine:
    """A wheel by path or URL, or a project's directory."""

    place: str = field(repr=False)
    #: What a lock knows it by: no password, and no path of the controller.
    origin: str
    extras: str = ""
    marker: str = ""
    #: Neither is in a lock's request. Only a directory can be editable, and only a wheel has hashes.
    editable: bool = False
    hashes: tuple[str, ...] = ()

    @property
    def is_local_wheel(self) -> bool:
        return not self.is_directory and "://" not in self.place

    @property
    def is_directory(self) -> bool:
        return not self.origin.endswith(".whl")

    def __str__(self) -> str:
        return " ".join(filter(None, (self.origin, self.extras, self.marker and f"; {self.marker}")))


def parse_own_line(line: Line) -> OwnLine | None:
    found = OWN_LINE.fullmatch(line.text)
    if not (found and (found["name"] or re.search(r"/|^[.~]|\.(whl|zip|tar\.gz)$", found["place"]))):
        return None
    place = (
        unquote(re.sub(r"^file:(//)?", "", found["place"])) if found["place"].startswith("file:") else found["place"]
    )
    extras, name = re.sub(r"\s", "", found["before"] or found["after"] or ""), values.file_name(place)
    if name.endswith(ARCHIVES) or ("://" in place and not re.fullmatch(r"https?://.*\.whl([?#].*)?", place)):
        message = f"{line.place} names a package by a URL or archive that is no wheel: {truncate(line.text)}."
        raise TfrigError("bad-value", message, "Name a wheel, a package of the index, or git+https://HOST/PATH@TAG.")
    if "://" in place:
        in_the_url = (f"{kind}:{digest.lower()}" for kind, digest in URL_HASH.findall(place))
        return OwnLine(place, name, extras, found["marker"] or "", hashes=(*line.hashes, *in_the_url))
    # pip starts a path at the current directory, which for requirements/base.txt is mostly the one above.
    above = [line.directory.parent] if line.directory.name == "requirements" else []
    starts = (line.directory, *above, *([Path.cwd()] if line.place == ENTRY else []))
    for path in (Path(os.path.abspath(start / os.path.expanduser(place))) for start in starts):
        if any(map(os.path.isfile, [path] if path.suffix == ".whl" else [path / "pyproject.toml", path / "setup.py"])):
            origin = path.name if path.suffix == ".whl" or os.path.isabs(place) else os.path.normpath(place)
            editable = line.editable and path.suffix != ".whl"
            return OwnLine(str(path), origin, extras, found["marker"] or "", editable, line.hashes)
    _refuse_a_list(line)
    message = f"{line.place} names {truncate(place)}, which in {line.directory} is no wheel and no project"
    for_conda = " Export from conda with `pip list --format=freeze`." if "@ file:" in line.text else ""
    fix = f"Put it there, or remove the line.{for_conda}"
    raise TfrigError("bad-value", f"{message} with a pyproject.toml or setup.py.", fix)


def parse_requirement(line: Line) -> Requirement:
    _refuse_a_list(line)
    try:
        requirement = Requirement(line.text)
        holds(requirement, "3.12", "x86_64")
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName, RecursionError) as error:
        fix = 'Write each package as pip takes it, such as pandas or "scipy>=1.11,<2".'
        raise values.bad_value(line.place, line.text, fix) from error
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def _refuse_a_list(line: Line) -> None:
    if NAMES.fullmatch(line.text) and (
        line.text.endswith((".txt", ".yml")) or os.path.isfile(line.directory / line.text)
    ):
        fix = "Name it in tfrig_requirements, or after -r in a requirements file."
        raise TfrigError("bad-value", f"{line.place} is {truncate(line.text)}, a file and no package.", fix)


def holds(requirement: Requirement, python: str, arch: str) -> bool:
    """For an environment's Python in its newest patch, whatever the controller is."""
    linux = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": arch}
    linux |= {"implementation_name": "cpython", "platform_python_implementation": "CPython", "python_version": python}
    linux |= dict.fromkeys(("python_full_version", "implementation_version"), f"{python}.99")
    return not requirement.marker or requirement.marker.evaluate(linux | {"platform_release": "0", "extra": ""})


def marker_holds(marker: str, python: str, arch: str) -> bool:
    """Return whether a marker holds for this Python series on Linux. An empty one always does."""
    return not marker or holds(parse_requirement(Line(f"any ; {marker}", "A marker", Path())), python, arch)


def is_open(line: Requirement) -> bool:
    """Whether it has no upper bound."""
    return all(bound.operator in (">", ">=", "!=") for bound in line.specifier)
