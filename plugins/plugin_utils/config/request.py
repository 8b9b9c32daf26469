"""What the user asks of one environment, by its settings and by its dependency files."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import RequestData
from ...module_utils.common.sections import EXTRA, section
from ...module_utils.common.text import Setting, Text, join, text
from ..base.packaging_compat import Requirement
from ..base.versions import within
from ..catalog.loader import Catalog
from ..catalog.wheel import INTEL_PACKAGE, ROCM_PACKAGE
from ..project.model import Index, IndexPin
from . import values
from .packages import MAIN, Packages, parse_packages
from .records.environment import EnvironmentSettings
from .records.environment_types import WHEEL_POLICIES
from .records.model import Context, read_fields, records_of
from .records.table import SETTINGS
from .requirements import GitLine, OwnLine, requirement_applies, without_login
from .sections import Section
from .tensorflow_lines import as_range, ask_for_one_version, read_tensorflow_lines


@dataclass(frozen=True)
class Request(EnvironmentSettings):
    """An environment's settings, together with what its packages and dependency files say.

    `packages` has the normalized lines from both that name a package of an index, apart from TensorFlow. A lock's
    request has each field that is compared.
    """

    git: tuple[GitLine, ...] = ()
    own: tuple[OwnLine, ...] = ()
    constraints: tuple[str, ...] = ()
    #: These packages have conda's names. Those that are Python packages come from PyPI.
    conda: tuple[str, ...] = ()
    prereleases: bool = False
    #: A project's file allows this range of Pythons, from which `auto` chooses.
    pythons: str = ""
    #: These are the user's lines for TensorFlow that hold only for some Pythons or architectures.
    conditions: tuple[str, ...] = ()
    #: The project's groups and extras, by their keys.
    sections: dict[str, Section] = field(default_factory=dict)
    #: `packages`, `git`, `own` and `constraints` have the lines of `main` and of these sections. A lock's request has
    #: them apart, so that it is the same whichever are included.
    included: tuple[str, ...] = field(default=(), compare=False)
    main: Section = field(default=Section(), compare=False, repr=False)
    #: A lock has only a digest of these three, since their URLs may be secret.
    indexes: tuple[Index, ...] = field(default=(), compare=False)
    index_pins: tuple[IndexPin, ...] = field(default=(), compare=False)
    no_index: bool = field(default=False, compare=False)
    #: These have, for each line of the user's, the hashes that its file may have and where the line stands.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)
    places: dict[str, Text] = field(default_factory=dict, compare=False, repr=False)
    #: These warnings say what tfrig has not taken from a dependency file as it stands.
    notes: tuple[Problem, ...] = field(default=(), compare=False, repr=False)
    #: This has the sha256 of each dependency file, and of each file that one includes, as it was read.
    files_read: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def wanted(self) -> set[str]:
        """The components that the user asks for. A pin, a file or the choice of a library asks for its own."""
        wanted = {*self.extras, *self.versions, *self.files}
        if self.mpi != "auto":
            wanted.add("mpi")
        return wanted

    def including(self, keys: Iterable[str]) -> Request:
        """Return the request with the lines of these groups and extras too. Refuse one that has a fault."""
        included = tuple(sorted({*self.included, *keys}))
        for key in included:
            if fault := self.sections[key].fault:
                raise TfrigError.of(fault)
        lines = Section.of_all([self.main, *(self.sections[key] for key in included)])
        return replace(self, included=included)._with_lines(lines)

    def only(self, keys: Iterable[str]) -> Request:
        """Return the request with the lines of these groups and extras, and of no other."""
        return replace(self, included=()).including(keys)

    def as_copies(self) -> Request:
        """Return the request with no directory editable."""
        sections = {key: lines.as_copies() for key, lines in self.sections.items()}
        return replace(self, main=self.main.as_copies(), sections=sections).including(())

    def _with_lines(self, lines: Section) -> Request:
        return replace(self, packages=lines.packages, git=lines.git, own=lines.own, constraints=lines.constraints)

    @property
    def has_packages(self) -> bool:
        return any((self.packages, self.git, self.own, self.constraints, self.conda, self.overrides))

    @property
    def indexes_digest(self) -> str:
        """A digest of all that is said about indexes, which is the same in every checkout and with any login."""
        if not (self.indexes or self.index_pins or self.no_index):
            return ""
        indexes = [_portable_index(index) for index in self.indexes]
        pins = [[pin.name, pin.marker, _portable_index(pin.index)] for pin in self.index_pins]
        return digest_of([indexes, pins, self.no_index])

    @property
    def has_own_wheel(self) -> bool:
        """Whether `wheel` is a path or a URL."""
        return "/" in self.wheel

    @property
    def wheel_name(self) -> str:
        """The value of `wheel`, without the directory of a path or the rest of a URL."""
        return values.file_name(self.wheel)

    @property
    def releases(self) -> str:
        """The value of `tensorflow` as a range."""
        return as_range(self.tensorflow)

    def allows(self, release: str, python: str, arch: str, pythons: list[str]) -> bool:
        """Return whether the dependency files allow this release of TensorFlow on this series of Python.

        With `auto`, a Python to which none of the `conditions` applies is refused if one of `pythons` has any.
        """
        lines = [Requirement(line) for line in self.conditions]
        applying = [line for line in lines if requirement_applies(line, python, arch)]
        if self.python == "auto":
            if not applying and any(requirement_applies(line, other, arch) for line in lines for other in pythons):
                return False
            if not _has_patch_within(python, self.pythons):
                return False
        return all(within(release, str(line.specifier)) for line in applying)

    def to_data(self) -> RequestData:
        """Return the request as a lock holds it. Defaults are left out, so that a new setting makes no lock stale."""
        default = Request()
        records = records_of(Request)
        stored = self._with_lines(self.main) if self.included else self
        data: RequestData = {}
        for name in _names_in_a_lock():
            value = getattr(stored, name)
            if value == getattr(default, name):
                continue
            key = records[name].key if name in records else name
            data[key] = [str(item) for item in value] if isinstance(value, tuple) else value
        if ask_for_one_version(self.conditions):  # Then `tensorflow` says it.
            del data["conditions"]
        if self.sections:
            data["sections"] = {key: lines.to_data() for key, lines in self.sections.items()}
        if self.has_own_wheel:
            data["wheel"] = self.wheel_name
        if "build" in data:
            data["build"] = self.build.to_data()
        if self.files:
            data["files"] = {component: plain_name(path) for component, path in self.files.items()}
        return data


def _names_in_a_lock() -> list[str]:
    """Return the fields of a request in the order of a lock's text, in which `git` stands before `files`."""
    names = [each.name for each in fields(Request) if each.compare and each.name != "git"]
    names.insert(names.index("files"), "git")
    return names


def _portable_index(index: Index) -> list[object]:
    place = "local" if index.is_local else without_login(index.place).rstrip("/")
    return [place, index.kind, index.is_flat]


def plain_name(path: Path) -> str:
    """Return a file's name with only the characters that a lock can hold."""
    return re.sub(r"^\W|[^\w.+~-]", "_", path.name, flags=re.ASCII)


def parse_request(settings: dict[str, Any], catalog: Catalog) -> Request:
    """Parse the settings of one environment, and read its dependency files. An empty value counts as not set."""
    given = {key: value for key, value in settings.items() if value not in (None, "", [], {})}
    context = Context(catalog=catalog)
    if SETTINGS["wheel"].read(given, context) in WHEEL_POLICIES:
        given.pop("wheel_sha256", None)  # An environment may inherit the hash of another one's wheel.
    asked = Request(**read_fields(Request, given, context))
    packages = parse_packages(given)
    pythons = catalog.pythons if asked.python == "auto" else [asked.python]
    said = read_tensorflow_lines(packages, asked.tensorflow, asked.project_extras, pythons, catalog)
    faults = said.faults | packages.faults
    main = packages.main.frozen()
    request = replace(
        asked,
        tensorflow=said.tensorflow,
        conditions=said.conditions,
        main=main,
        sections={key: lines.frozen(faults.get(key)) for key, lines in packages.sections.items() if key != MAIN},
        overrides=packages.main.of_kind("override"),
        exclude=packages.main.of_kind("exclude"),
        conda=packages.main.of_kind("conda"),
        prereleases=packages.prereleases,
        pythons=packages.pythons,
        indexes=packages.indexes,
        index_pins=packages.index_pins,
        no_index=packages.no_index,
        hashes=packages.hashes,
        places=packages.places,
        notes=packages.notes + _python_notes(asked.python, packages),
        files_read=packages.files,
    )
    chosen = [section(EXTRA, name) for name in asked.project_extras]
    request = request.including(key for key in chosen if key in request.sections)
    return _with_kind_of_tensorflow(request, said.lines, has_accelerator="accelerator" in given)


def _with_kind_of_tensorflow(request: Request, lines: list[Requirement], has_accelerator: bool) -> Request:
    """Note where the user's lines bound TensorFlow. A line for Intel's or AMD's package asks for what that is for."""
    pinned_at = [request.places[str(line)] for line in lines if line.specifier]
    if pinned_at:
        request = replace(request, places=request.places | {"tensorflow": join(" and ", dict.fromkeys(pinned_at))})
    names = {line.name for line in lines}
    if INTEL_PACKAGE in names:
        request = replace(request, extras=tuple(sorted({*request.extras, "mkl_dnn"})))
    if ROCM_PACKAGE in names and not has_accelerator:
        request = replace(request, accelerator="rocm")
    return request


def _python_notes(python: str, packages: Packages) -> tuple[Problem, ...]:
    """Return a warning if the setting `python` is outside the range that a dependency file allows."""
    if python == "auto" or _has_patch_within(python, packages.pythons):
        return ()
    overruled = text(f"Python {packages.pythons} of ", packages.places["python"])
    message = text(Setting("python"), f" is {python}, and wins over ", overruled, ".")
    return (Problem("requirements-note", message, text("Remove ", Setting("python"), " to follow the file.")),)


def _has_patch_within(series: str, bounds: str) -> bool:
    return any(within(f"{series}.{patch}", bounds) for patch in range(30))
