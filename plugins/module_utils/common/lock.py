"""A plan made exact, and the names that it may hold. docs/locks.md describes the format."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Any, Dict, Iterable

from .components import EXTRAS, INSTALL_ORDER, TOOLS
from .data import Data, field
from .errors import Problem
from .file_sources import file_source
from .text import Words

LOCK_FORMAT = 1
#: The keys that a stored lock leaves out where they are empty: at its top, and in two of its parts.
OPTIONAL_PARTS = ("optimizations", "builds", "projects", "indexes", "sections", "dependencies", "repairs", "patches")
OPTIONAL_KEYS = {
    "runtime": ("bounds", "linked", "op_standard", "programs", "supplied", "xla_flags"),
    "needs": ("gfx", "lacks", "packages"),
}
#: The `origin` of a file from one of the user's indexes.
FROM_AN_INDEX = "index"
#: The component of the programs and libraries that the user's packages get from conda-forge.
CONDA_PACKAGES = "conda"
#: In a lock's `sections`, this stands for all the files of GCC and CMake.
COMPILERS = "tool:compiler"
#: The settings of an environment that differ from their defaults.
RequestData = Dict[str, Any]
ENVIRONMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
SHARED_LIBRARY = re.compile(r"/(lib|lib64|lib/x86_64-linux-gnu|tensorrt)/lib[^/]+\.so(\.\d+)*$")


class LockedFile(Data):
    """One file of a lock: a wheel, a source package, a conda or Debian package, or an archive."""

    name: str
    version: str
    #: The name of a record in components.py.
    component: str
    #: The name of a record in file_sources.py.
    source: str
    #: Its path at its source. For a commit, that is `COMMIT/NAME`.
    file: str
    size: int
    sha256: str
    #: For a package of the user's that is not PyPI's: their line, or `index` for one of their indexes.
    origin: str = ""

    @property
    def basename(self) -> str:
        """The file's name without its directories."""
        return self.file.rpartition("/")[2]

    @property
    def node(self) -> str:
        """Its name in a lock's `dependencies` and `sections`. That of a Python package is the package's own."""
        if self.component == CONDA_PACKAGES:
            return conda_node(self.name)
        if self.component in ("compiler", "cmake"):
            return COMPILERS
        return self.name if self.is_python and self.component not in TOOLS else f"{self.component}:{self.name}"

    @property
    def dist_info(self) -> str:
        """The directory of a wheel's metadata."""
        return "-".join(self.basename.split("-")[:2]) + ".dist-info"

    def metadata_in(self, names: Iterable[str]) -> str:
        """Return which of a wheel's members is its METADATA. The file's name may spell the version in another way."""
        found = [name for name in names if name.endswith(".dist-info/METADATA") and name.count("/") == 1]
        return found[0] if len(found) == 1 else f"{self.dist_info}/METADATA"

    @property
    def is_python(self) -> bool:
        """Whether it is installed as a Python package. A `linked` wheel is not: it only contains libraries."""
        if self.component == "linked":
            return False
        return self.file.endswith(".whl") or bool(self.origin) or file_source(self.source).is_python_index

    @property
    def is_source(self) -> bool:
        """Whether it is a Python package that has no wheel. The host builds one, with the lock's build tools."""
        return self.is_python and not self.file.endswith(".whl")


class Stack(Data):
    """The versions of TensorFlow, of Python and of each component that a plan has chosen."""

    tensorflow: str
    #: The name of TensorFlow's package, such as `tensorflow-cpu`.
    package: str
    python: str
    accelerator: str
    components: dict[str, str]


class Needs(Data):
    """What is checked against each host that uses a lock."""

    glibc: str
    cpu_flags: list[str]
    nvidia_driver: str | None
    #: For ROCm, the targets that it was planned for.
    gfx: list[str] = field(default_factory=list)
    #: The libraries that this ROCm lacks, and without which it cannot use those targets.
    lacks: list[str] = field(default_factory=list)
    #: The host's own packages on which AMD's depend, each as `name` or `name | other`.
    packages: list[str] = field(default_factory=list)


class Runtime(Data):
    """What an environment needs in order to run, and the checks that prove it."""

    #: Sonames that must load from the generation.
    libraries: list[str]
    #: The variables that the launcher sets, unless the user has set them.
    variables: dict[str, str]
    checks: list[str]
    #: The bounds on Python packages that pip keeps to in a venv over the environment.
    bounds: list[str] = field(default_factory=list)
    #: What a wheel links beyond the GPU's libraries: each soname, and the name of the file that answers to it.
    linked: dict[str, str] = field(default_factory=dict)
    #: The C++ that a custom op needs, where TensorFlow's own flags do not tell it.
    op_standard: str = ""
    #: The conda packages whose programs are on PATH.
    programs: list[str] = field(default_factory=list)
    #: Each soname that a Python package needs and does not hold, and the conda package that has it.
    supplied: dict[str, str] = field(default_factory=dict)
    #: The flags that the launcher adds to XLA_FLAGS, unless the user has given them a value.
    xla_flags: list[str] = field(default_factory=list)

    @property
    def conda_packages(self) -> list[str]:
        """The conda packages that were asked for, as against those that these bring."""
        return sorted({*self.programs, *self.supplied.values()})


class SourceBuild(Data):
    """How the wheel of one source package is built."""

    #: The version of each of the lock's build tools that it uses, by name.
    tools: dict[str, str]
    #: The packages and components whose change calls for a new build. With none, the build sees only its tools.
    against: list[str]
    variables: dict[str, str]


class LockedProject(Data):
    """A directory of the user's. A lock holds what it requires, and its source is taken afresh for each install."""

    name: str
    #: Its path, as the user's line has it.
    origin: str
    requires: list[str]
    #: Its absolute path, if it is editable. Only a generation's lock has that.
    editable_at: str = ""


class Repair(Data):
    """A change of tfrig's own choices, without which something that the user has asked for does not work."""

    #: What does not work without it, as the rest of a sentence that starts with "since".
    reason: str
    #: The user's package that needs it, if it is one. The repair goes when that package does.
    culprit: str = ""
    #: Bounds on Python packages, which may be on `tensorflow` too.
    bounds: tuple[str, ...] = ()
    #: The Python packages and the extras that it adds.
    packages: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()

    @property
    def change(self) -> str:
        """What it does, in a few words."""
        return ", ".join([*self.bounds, *self.packages, *self.extras])


class Patch(Data):
    """A change of one file of TensorFlow's wheel, which is made as the wheel enters the store."""

    name: str
    #: The file's path in the wheel.
    file: str
    #: The file's sha256 in the wheel, and in the store.
    before: str
    after: str


class Lock(Data):
    """All that one environment consists of, with the hash of every file."""

    request: RequestData
    stack: Stack
    needs: Needs
    runtime: Runtime
    warnings: tuple[Problem, ...]
    files: tuple[LockedFile, ...]
    optimizations: tuple[str, ...] = ()
    #: How each source package is built, by its name. One that is not here gets all of the lock's build tools.
    builds: dict[str, SourceBuild] = field(default_factory=dict)
    #: The user's directories. Only a generation's or a bundle's lock also has their wheels, among `files`.
    projects: tuple[LockedProject, ...] = ()
    #: A digest of what the project's files said about indexes. It is empty where they named none.
    indexes: str = ""
    #: For each group and extra that it holds, the `node` of each file that only the sections need.
    sections: dict[str, list[str]] = field(default_factory=dict)
    #: What each package needs, by their `node`. A lock of tfrig 0.1 does not say.
    dependencies: dict[str, list[str]] = field(default_factory=dict)
    repairs: tuple[Repair, ...] = ()
    patches: tuple[Patch, ...] = ()

    def __post_init__(self) -> None:
        # The warnings take the words in which they are stored, so that a lock equals its copy from the disk.
        if not all(isinstance(warning.with_fix, str) for warning in self.warnings):
            worded = tuple(Problem(**warning.worded(Words())) for warning in self.warnings)
            vars(self).update(warnings=worded)

    def to_data(self) -> dict[str, Any]:
        """Return the lock as a lock file and a generation's lock.json hold it."""
        data = json.loads(json.dumps({"format": LOCK_FORMAT, **vars(self)}, default=vars))
        data = _without_empty(data, OPTIONAL_PARTS)
        files = data.pop("files")  # They come last, since they are by far the longest part.
        data["files"] = [{key: value for key, value in file.items() if value != ""} for file in files]
        data["total"] = {"files": len(self.files)}
        if "projects" in data:
            data["projects"] = [_without_empty(project, ("editable_at",)) for project in data["projects"]]
        if "repairs" in data:
            data["repairs"] = [_without_empty(repair, tuple(repair)) for repair in data["repairs"]]
        for part, keys in OPTIONAL_KEYS.items():
            data[part] = _without_empty(data[part], keys)
        return dict(data)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Lock:
        """Return the lock that `to_data` was called on, in this release or an earlier one."""
        return cls(
            request=data["request"],
            stack=Stack(**data["stack"]),
            needs=Needs(**data["needs"]),
            runtime=Runtime(**data["runtime"]),
            warnings=tuple(Problem(**warning) for warning in data["warnings"]),
            files=tuple(LockedFile(**file) for file in data["files"]),
            optimizations=tuple(data.get("optimizations", ())),
            builds={name: SourceBuild(**build) for name, build in data.get("builds", {}).items()},
            projects=tuple(LockedProject(**project) for project in data.get("projects", ())),
            indexes=data.get("indexes", ""),
            sections=data.get("sections", {}),
            dependencies=data.get("dependencies", {}),
            repairs=tuple(map(_repair_of, data.get("repairs", ()))),
            patches=tuple(Patch(**patch) for patch in data.get("patches", ())),
        )

    def is_for(self, request: RequestData) -> bool:
        """Return whether it was made for this request. tfrig 0.1 did not read a project's groups and extras."""
        if self.dependencies:
            return self.request == request
        return self.request in (request, {key: value for key, value in request.items() if key != "sections"})

    def selected(self, keys: Iterable[str]) -> Lock:
        """Return the lock of the main dependencies and of these groups and extras, without what only others need."""
        sections = {key: self.sections[key] for key in sorted(keys) if key in self.sections}
        if sections.keys() == self.sections.keys():
            return self
        dropped = set().union(*self.sections.values()).difference(*sections.values())
        builds = {name: build for name, build in self.builds.items() if name not in dropped}
        tools = {tool for build in builds.values() for tool in build.tools.items()}
        files = [file for file in self.files if file.node not in dropped]
        components = self.stack.components
        if COMPILERS in dropped:
            components = {name: version for name, version in components.items() if name not in ("compiler", "cmake")}
        return replace(
            self,
            stack=replace(self.stack, components=components),
            runtime=_without_nodes(self.runtime, dropped),
            files=tuple(file for file in files if file.component != "build_tool" or (file.name, file.version) in tools),
            builds=builds,
            projects=tuple(project for project in self.projects if project.name not in dropped),
            sections=sections,
            dependencies={
                node: [need for need in needs if need not in dropped]
                for node, needs in self.dependencies.items()
                if node not in dropped
            },
        )

    def with_files(self, files: Iterable[LockedFile]) -> Lock:
        """Return this lock with other files, in the order in which they are installed."""
        ordered = sorted(files, key=lambda file: (INSTALL_ORDER.index(file.component), file.name, file.version))
        return replace(self, files=tuple(ordered))

    @property
    def portable(self) -> Lock:
        """The lock as it is committed: without the wheels that were built from the user's directories."""
        origins = {project.origin for project in self.projects}
        files = tuple(file for file in self.files if file.origin not in origins)
        return replace(self, files=files, projects=tuple(replace(each, editable_at="") for each in self.projects))

    @property
    def named_packages(self) -> set[str]:
        """The Python packages that the user has asked for, as against those that others bring."""
        lines = [*self.request.get("packages", ()), *self.request.get("conda", ())]
        lines += [line for key in self.sections for line in self.request.get("sections", {}).get(key, ())]
        listed = {re.split(r"[^\w.-]", line)[0] for line in lines}
        own = {file.name for file in self.files if file.origin not in ("", FROM_AN_INDEX)}
        return (listed | own) & self.packages.keys()

    def tools_of(self, package: LockedFile) -> list[LockedFile]:
        """Return the build tools with which a source package is built."""
        tools = [file for file in self.files if file.component == "build_tool"]
        build = self.builds.get(package.name)
        if not build:
            return tools
        return [file for file in tools if build.tools.get(file.name) == file.version]

    @property
    def wheel(self) -> LockedFile:
        """TensorFlow's own wheel."""
        return next(file for file in self.files if file.name == self.stack.package and file.is_python)

    @property
    def packages(self) -> dict[str, str]:
        """The version of each Python package in the environment, by name."""
        return {file.name: file.version for file in self.files if file.is_python and file.component not in TOOLS}


def conda_node(name: str) -> str:
    """Return the name under which a lock's `dependencies` know a conda package."""
    return f"{CONDA_PACKAGES}:{name}"


def _repair_of(data: dict[str, Any]) -> Repair:
    lists = {key: tuple(data.get(key, ())) for key in ("bounds", "packages", "extras")}
    return Repair(data["reason"], data.get("culprit", ""), **lists)


def _without_nodes(runtime: Runtime, dropped: set[str]) -> Runtime:
    """Return what is left to set up and to check without these packages."""
    return replace(
        runtime,
        checks=[name for name in runtime.checks if name not in dropped or name in EXTRAS],
        programs=[name for name in runtime.programs if conda_node(name) not in dropped],
        supplied={soname: name for soname, name in runtime.supplied.items() if conda_node(name) not in dropped},
    )


def _without_empty(data: dict[str, Any], optional: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value or key not in optional}
