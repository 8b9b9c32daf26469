"""A plan made exact, and the names that it may hold. docs/locks.md describes the format."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Any, Dict, Iterable

from .data import Data, field
from .errors import Problem
from .text import Words

LOCK_FORMAT = 1
#: Components that serve the install, and are no part of the environment.
TOOLS = ("installer", "build_tool", "compiler", "cmake")
#: Components, in the order in which they are installed.
ORDER = (*TOOLS, "python", "rocm", "cuda", "cudnn", "nccl", "tensorrt", "nvcc", "mpi", "tf_build", "linked", "tf_wheel")
#: Left out where they are empty.
OPTIONAL = {"runtime": ("bounds", "linked", "op_standard"), "needs": ("gfx", "lacks", "packages")}
OPTIONAL_PARTS = ("optimizations", "builds", "projects", "indexes")
#: The `origin` of a file from one of the user's indexes.
FROM_AN_INDEX = "index"
#: The settings of an environment that differ from their defaults.
RequestData = Dict[str, Any]
#: The components that can come in a file of the user's, and the library that shows it.
LIBRARIES = {"cudnn": "libcudnn", "nccl": "libnccl", "tensorrt": "libnvinfer"}
ENVIRONMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
SHARED_LIBRARY = re.compile(r"/(lib|lib64|lib/x86_64-linux-gnu|tensorrt)/lib[^/]+\.so(\.\d+)*$")


class LockedFile(Data):
    """`file` is its path at its source, `COMMIT/NAME` for `git`. `component` is the role that installs it."""

    name: str
    version: str
    component: str
    source: str
    file: str
    size: int
    sha256: str
    #: For a package of the user's that is not PyPI's: their line, or `index` for one of their indexes.
    origin: str = ""

    @property
    def basename(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def dist_info(self) -> str:
        """The directory of a wheel's metadata."""
        return "-".join(self.basename.split("-")[:2]) + ".dist-info"

    def metadata_in(self, names: Iterable[str]) -> str:
        """Of a wheel's members. Its file's name may spell the version in another way."""
        found = [name for name in names if name.endswith(".dist-info/METADATA") and name.count("/") == 1]
        return found[0] if len(found) == 1 else f"{self.dist_info}/METADATA"

    @property
    def is_python(self) -> bool:
        """A `linked` wheel is only a container of libraries."""
        return (self.source == "pypi" or bool(self.origin) or self.file.endswith(".whl")) and self.component != "linked"

    @property
    def is_source(self) -> bool:
        """A Python package that has no wheel. The host builds one, with the lock's build tools."""
        return self.is_python and not self.file.endswith(".whl")


class Stack(Data):
    tensorflow: str
    package: str
    python: str
    accelerator: str
    components: dict[str, str]


class Needs(Data):
    """What is checked against each host that uses a lock."""

    glibc: str
    cpu_flags: list[str]
    nvidia_driver: str | None
    #: For ROCm: the targets that it was planned for, and the libraries without which it cannot use them.
    gfx: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    #: The host's own packages on which AMD's depend, each as `name` or `name | other`.
    packages: list[str] = field(default_factory=list)


class Runtime(Data):
    #: Sonames that must load from the generation.
    libraries: list[str]
    #: Set by the launcher, unless the user has set them.
    variables: dict[str, str]
    checks: list[str]
    #: On Python packages, for pip in a venv over the environment.
    bounds: list[str] = field(default_factory=list)
    #: What a wheel links beyond the GPU's libraries: each soname, and the name of the file that answers to it.
    linked: dict[str, str] = field(default_factory=dict)
    #: The C++ that a custom op needs, where TensorFlow's own flags do not tell it.
    op_standard: str = ""


class SourceBuild(Data):
    """How the wheel of one source package is built."""

    #: Name -> version, of the lock's build tools.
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


class Lock(Data):
    request: RequestData
    stack: Stack
    needs: Needs
    runtime: Runtime
    warnings: tuple[Problem, ...]
    files: tuple[LockedFile, ...]
    optimizations: tuple[str, ...] = ()
    #: By source package. One that has none is built with all of the lock's build tools at hand.
    builds: dict[str, SourceBuild] = field(default_factory=dict)
    #: Only the lock of a generation or a bundle also has their wheels, among `files`.
    projects: tuple[LockedProject, ...] = ()
    #: A digest of what the project's files said about indexes. It is empty where they named none.
    indexes: str = ""

    def __post_init__(self) -> None:
        # The warnings take the words in which they are stored, so that a lock equals its copy from the disk.
        if not all(isinstance(warning.with_fix, str) for warning in self.warnings):
            worded = tuple(Problem(**warning.worded(Words())) for warning in self.warnings)
            vars(self).update(warnings=worded)

    def to_data(self) -> dict[str, Any]:
        """As a lock file and a generation's lock.json hold it."""
        data = json.loads(json.dumps({"format": LOCK_FORMAT, **vars(self)}, default=vars))
        data = {key: value for key, value in data.items() if value or key not in OPTIONAL_PARTS}
        data["files"] = [{key: value for key, value in file.items() if value != ""} for file in data.pop("files")]
        data["total"] = {"files": len(self.files)}
        for part, keys in OPTIONAL.items():
            data[part] = {key: value for key, value in data[part].items() if value or key not in keys}
        return dict(data)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Lock:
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
        )

    def with_files(self, files: Iterable[LockedFile]) -> Lock:
        """Return this lock with other files, in the order in which they are installed."""
        ordered = sorted(files, key=lambda file: (ORDER.index(file.component), file.name, file.version))
        return replace(self, files=tuple(ordered))

    @property
    def portable(self) -> Lock:
        """This lock as it is committed: without the wheels that were built from the user's directories."""
        origins = {project.origin for project in self.projects}
        return replace(self, files=tuple(file for file in self.files if file.origin not in origins))

    @property
    def named_packages(self) -> set[str]:
        """The Python packages that the user has asked for, as against those that others bring."""
        lines = (*self.request.get("packages", ()), *self.request.get("conda", ()))
        listed = {re.split(r"[^\w.-]", line)[0] for line in lines}
        own = {file.name for file in self.files if file.origin not in ("", FROM_AN_INDEX)}
        return (listed | own) & self.packages.keys()

    def tools_of(self, package: LockedFile) -> list[LockedFile]:
        tools, build = [file for file in self.files if file.component == "build_tool"], self.builds.get(package.name)
        return [file for file in tools if not build or build.tools.get(file.name) == file.version]

    @property
    def wheel(self) -> LockedFile:
        return next(file for file in self.files if file.name == self.stack.package and file.is_python)

    @property
    def packages(self) -> dict[str, str]:
        """The Python packages, by name."""
        return {file.name: file.version for file in self.files if file.is_python and file.component not in TOOLS}
