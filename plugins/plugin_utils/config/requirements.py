"""One line of a user's packages: a name on an index, a git repository, or a wheel or project of their own."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import (
    InvalidRequirement,
    Requirement,
    UndefinedComparison,
    UndefinedEnvironmentName,
    canonicalize_name,
)
from ..base.phrases import AMONG_PACKAGES
from ..project.formats import NAMES
from ..project.model import Line, without_file_scheme
from . import values

OWN_LINE = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?P<before>\[[\w\s.,-]*\])?\s*@\s*)?(?P<place>.+?)(?P<after>\[[\w\s.,-]*\])?"
    r"(?:\s*;\s*(?P<marker>.+))?"
)
LOOKS_LIKE_A_PATH = re.compile(r"/|^[.~]|\.(whl|zip|tar\.gz)$")
WHEEL_URL = re.compile(r"https?://.*\.whl([?#].*)?")
URL_HASH = re.compile(r"[#&](sha256|sha384|sha512)=(\w+)")
ARCHIVES = (".tar.gz", ".zip", ".tgz", ".tar.bz2")
#: An editable line for git is installed like any other, from its commit.
GIT_LINE = re.compile(
    r"(?:(?:-e|--editable)[\s=]*)?(?:[\w.-]+\s*(?P<extras>\[[\w\s.,-]*\])?\s*@\s*)?git\+(?P<url>\S+?)"
    r"(?:\s*;\s+(?P<marker>.+))?"
)
GIT_SCHEMES = ("https", "http", "ssh", "git", "file")


@dataclass(frozen=True)
class GitLine:
    """A package in a git repository."""

    #: The URL may hold a password.
    url: str = field(repr=False)
    revision: str = ""
    subdirectory: str = ""
    extras: str = ""
    marker: str = ""

    @property
    def origin(self) -> str:
        """The name by which a lock knows the package: its URL with no login, and its revision and subdirectory."""
        revision = f"@{self.revision}" if self.revision else ""
        subdirectory = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        return f"git+{without_login(self.url)}{revision}{subdirectory}"

    def __str__(self) -> str:
        return _as_in_a_lock(self.origin, self.extras, self.marker)


@dataclass(frozen=True)
class OwnLine:
    """A wheel by path or URL, or a project's directory."""

    place: str = field(repr=False)
    #: A lock knows the package by this name, which has no password and no path of the controller.
    origin: str
    extras: str = ""
    marker: str = ""
    #: Neither of these two is in a lock's request. Only a directory can be editable, and only a wheel has hashes.
    editable: bool = False
    hashes: tuple[str, ...] = ()

    @property
    def is_local_wheel(self) -> bool:
        return not self.is_directory and "://" not in self.place

    @property
    def is_directory(self) -> bool:
        return not self.origin.endswith(".whl")

    def __str__(self) -> str:
        return _as_in_a_lock(self.origin, self.extras, self.marker)


def _as_in_a_lock(origin: str, extras: str, marker: str) -> str:
    condition = f"; {marker}" if marker else ""
    return " ".join(part for part in (origin, extras, condition) if part)


def without_login(url: str) -> str:
    """Return a URL without its user and password."""
    return re.sub(r"://[^/\s]*@", "://", url)


def parse_git_line(line: Line) -> GitLine | None:
    """Return the repository that a line names, or None if the line has no `git+` URL."""
    found = GIT_LINE.fullmatch(line.text)
    if not found:
        return None
    try:
        url = urlsplit(found["url"])
    except ValueError:
        url = urlsplit("")
    path, __, revision = unquote(url.path).partition("@")
    options = {key: given[-1] for key, given in parse_qs(url.fragment).items()}
    subdirectory = PurePosixPath(options.get("subdirectory", ""))
    if not path or not _is_safe_for_git(url, revision, subdirectory):
        message = text(line.subject, f" is not the URL of a git repository: {truncate(line.text)}.")
        raise TfrigError("bad-value", message, "Write it as git+https://HOST/PATH@REVISION, or with git+ssh://.")
    extras = found["extras"] or _extras_of_egg(options.get("egg", ""))
    return GitLine(
        url=f"{url.scheme}://{url.netloc}{url.path.partition('@')[0]}",
        revision=revision,
        subdirectory="/".join(subdirectory.parts),
        extras=re.sub(r"\s", "", extras),
        marker=found["marker"] or "",
    )


def _is_safe_for_git(url: SplitResult, revision: str, subdirectory: PurePosixPath) -> bool:
    """Return whether git would take no part for an option, and the subdirectory stays inside the repository."""
    has_option = revision.startswith("-") or url.netloc.startswith("-")
    leaves_repository = subdirectory.is_absolute() or ".." in subdirectory.parts
    return url.scheme in GIT_SCHEMES and not has_option and not leaves_repository


def _extras_of_egg(egg: str) -> str:
    found = re.search(r"\[[\w\s.,-]*\]", egg)
    return found[0] if found else ""


def parse_own_line(line: Line) -> OwnLine | None:
    """Return the wheel or the directory that a line names, or None if the line names a package of an index."""
    found = OWN_LINE.fullmatch(line.text)
    if not found or not (found["name"] or LOOKS_LIKE_A_PATH.search(found["place"])):
        return None
    place = without_file_scheme(found["place"])
    extras = re.sub(r"\s", "", found["before"] or found["after"] or "")
    marker = found["marker"] or ""
    name = values.file_name(place)
    if name.endswith(ARCHIVES) or ("://" in place and not WHEEL_URL.fullmatch(place)):
        message = text(line.subject, f" names a package by a URL or archive that is no wheel: {truncate(line.text)}.")
        raise TfrigError("bad-value", message, "Name a wheel, a package of the index, or git+https://HOST/PATH@TAG.")
    if "://" in place:
        hashes = line.hashes + tuple(f"{kind}:{digest.lower()}" for kind, digest in URL_HASH.findall(place))
        return OwnLine(place=place, origin=name, extras=extras, marker=marker, hashes=hashes)
    path = _find_wheel_or_project(place, line)
    is_wheel = path.suffix == ".whl"
    return OwnLine(
        place=str(path),
        origin=path.name if is_wheel or os.path.isabs(place) else os.path.normpath(place),
        extras=extras,
        marker=marker,
        editable=line.editable and not is_wheel,
        hashes=line.hashes,
    )


def _find_wheel_or_project(place: str, line: Line) -> Path:
    """Return the absolute path of what a line names, or refuse the line."""
    starts = [line.directory]
    # pip starts a path at the current directory, which for requirements/base.txt is mostly the one above.
    if line.directory.name == "requirements":
        starts.append(line.directory.parent)
    if line.place == AMONG_PACKAGES:
        starts.append(Path.cwd())
    for start in starts:
        path = Path(os.path.abspath(start / os.path.expanduser(place)))
        expected = [path] if path.suffix == ".whl" else [path / "pyproject.toml", path / "setup.py"]
        if any(os.path.isfile(file) for file in expected):
            return path
    _refuse_dependency_file(line)
    message = text(
        line.subject,
        f" names {truncate(place)}, which in {line.directory} is no wheel and no project",
        " with a pyproject.toml or setup.py.",
    )
    fix = "Put it there, or remove the line."
    if "@ file:" in line.text:
        fix += " Export from conda with `pip list --format=freeze`."
    raise TfrigError("bad-value", message, fix)


def parse_requirement(line: Line) -> Requirement:
    """Return a line as a requirement with a normalized name. Refuse one whose marker cannot be evaluated."""
    _refuse_dependency_file(line)
    try:
        requirement = Requirement(line.text)
        requirement_applies(requirement, "3.12", "x86_64")
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName, RecursionError) as error:
        fix = 'Write each package as pip takes it, such as pandas or "scipy>=1.11,<2".'
        raise values.bad_value(line.subject, line.text, fix) from error
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def _refuse_dependency_file(line: Line) -> None:
    """Refuse a line that is the name of a file such as requirements.txt, which would pass for a package's name."""
    if not NAMES.fullmatch(line.text):
        return
    if line.text.endswith((".txt", ".yml")) or os.path.isfile(line.directory / line.text):
        message = text(line.subject, f" is {truncate(line.text)}, a file and no package.")
        fix = text("Name it in ", Setting("requirements"), ", or after -r in a requirements file.")
        raise TfrigError("bad-value", message, fix)


def requirement_applies(requirement: Requirement, python: str, arch: str, extra: str = "") -> bool:
    """Return whether a requirement's marker is true on Linux, for the newest patch of a series of CPython."""
    if not requirement.marker:
        return True
    newest_patch = f"{python}.99"
    environment = {
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_release": "0",
        "platform_machine": arch,
        "os_name": "posix",
        "implementation_name": "cpython",
        "implementation_version": newest_patch,
        "platform_python_implementation": "CPython",
        "python_version": python,
        "python_full_version": newest_patch,
        "extra": extra,
    }
    return requirement.marker.evaluate(environment)


def marker_applies(marker: str, python: str, arch: str) -> bool:
    """Return whether a marker is true for this Python series on Linux. An empty one always is."""
    if not marker:
        return True
    requirement = parse_requirement(Line(f"any ; {marker}", "A marker", Path()))
    return requirement_applies(requirement, python, arch)


def has_no_upper_bound(requirement: Requirement) -> bool:
    """Return whether a requirement allows versions that are as new as one likes."""
    return all(bound.operator in (">", ">=", "!=") for bound in requirement.specifier)
