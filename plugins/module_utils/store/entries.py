"""Which store entries a lock consists of, and their names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum

from ..common.components import BASE_COMPONENTS, CUDA_COMPONENTS, GPU_COMPONENTS, PREFIXES, TOOLS
from ..common.file_sources import file_source
from ..common.fs import digest_of
from ..common.lock import CONDA_PACKAGES, Lock, LockedFile, Patch

#: The tools that have entries of their own and that build source packages, such as the compiler.
BUILD_PREFIXES = tuple(component for component in TOOLS if component in PREFIXES)
#: The conda packages whose Python code is compiled to bytecode.
WITH_BYTECODE = ("python", "mpi4py")


class Kind(Enum):
    """The ways in which an entry is made of its files. The values are a part of the entries' names."""

    TOOL = "tool"  # One program, which the standard library can unpack.
    PREFIX = "prefix"  # Conda packages installed together, at their final path.
    PACKAGE = "package"  # One conda package, unpacked.
    ARCHIVE = "archive"  # The Debian packages or the tarball of one component, unpacked together.
    WHEEL = "wheel"


@dataclass(frozen=True)
class Entry:
    """One directory of the store, as the files and tools from which it is made."""

    kind: Kind
    #: The file that gives the entry its name comes first.
    files: tuple[LockedFile, ...]
    #: The Python, as `3.12`, whose bytecode it holds. NVIDIA's wheels hold none, so every Python shares them.
    python: str | None = None
    #: For a source package: the name of the entry that compiles it, if the lock has one.
    compiler: str | None = None
    #: For one that is built in the environment: a digest of what it is built against, and how.
    against: str | None = None
    patches: tuple[Patch, ...] = ()

    @property
    def main(self) -> LockedFile:
        """The file that gives the entry its name, its version and its component."""
        return self.files[0]

    @property
    def name(self) -> str:
        """The name of its directory, which starts with a hash of all that it is made from."""
        inputs = [self.kind.value, self.python, sorted(file.sha256 for file in self.files)]
        inputs += [given for given in (self.compiler, self.against) if given]
        inputs += [patch.after for patch in self.patches]
        return f"{digest_of(inputs)}-{self.main.name}-{self.main.version}"

    @property
    def estimated_size(self) -> int:
        """About how many bytes it takes once it is unpacked."""
        if self.main.component not in CUDA_COMPONENTS:
            growth = 5  # AMD's libraries, and Python code with its bytecode.
        elif self.kind is Kind.WHEEL:
            growth = 2
        else:
            growth = 3
        return growth * sum(file.size for file in self.files)


def entries_of(lock: Lock) -> list[Entry]:
    """Return all entries of a lock. The interpreter's comes first."""
    entries = _prefix_entries(lock)
    compiler = next((entry.name for entry in entries if entry.main.component == "compiler"), None)
    archives: dict[str, list[LockedFile]] = {}
    for file in lock.files:
        if file.component == "build_tool":  # It is a part of the entry of each package that it builds.
            continue
        if file.component == "installer":
            entries.append(Entry(Kind.TOOL, (file,)))
        elif file.is_source:
            entries.append(_source_entry(lock, file, compiler))
        elif file.is_python:
            libraries_only = file.component in GPU_COMPONENTS and "-py3-none-" in file.file
            python = None if libraries_only else lock.stack.python
            patches = lock.patches if file.name == lock.stack.package else ()
            entries.append(Entry(Kind.WHEEL, (file,), python, patches=patches))
        elif not file_source(file.source).is_conda_channel:
            archives.setdefault(file.component, []).append(file)
        elif file.component not in PREFIXES:
            entries.append(Entry(Kind.PACKAGE, (file,)))
    return entries + [Entry(Kind.ARCHIVE, tuple(together)) for together in archives.values()]


def _prefix_entries(lock: Lock) -> list[Entry]:
    conda_packages = [file for file in lock.files if file_source(file.source).is_conda_channel]
    entries = []
    for component, main_packages in PREFIXES.items():
        packages = [file for file in conda_packages if file.component == component]
        if not packages:
            continue
        is_the_users = component == CONDA_PACKAGES
        named_by = lock.runtime.programs or lock.runtime.conda_packages if is_the_users else main_packages
        packages.sort(key=lambda file: file.name not in named_by)
        has_bytecode = not is_the_users and any(file.name in WITH_BYTECODE for file in packages)
        entries.append(Entry(Kind.PREFIX, tuple(packages), lock.stack.python if has_bytecode else None))
    return entries


def _source_entry(lock: Lock, file: LockedFile, compiler: str | None) -> Entry:
    entry = Entry(kind=Kind.WHEEL, files=(file, *lock.tools_of(file)), python=lock.stack.python, compiler=compiler)
    build = lock.builds.get(file.name)
    if not build:
        return entry
    if not build.against:
        return replace(entry, compiler=None)
    in_environment = [other for other in lock.files if other.component not in TOOLS]
    used = [other.sha256 for other in in_environment if other.name in build.against or other.component in build.against]
    return replace(entry, against=digest_of([sorted(used), sorted(build.variables.items())]))


def built_entries(lock: Lock) -> list[Entry]:
    """Return the entries that are built in the environment, in their order. Each build sees the packages before it."""
    found = (entry for entry in entries_of(lock) if entry.against)
    return sorted(found, key=lambda entry: len(lock.builds[entry.main.name].against))


def entries_for(lock: Lock, component: str | None) -> list[Entry]:
    """Return a component's entries and those without which they cannot be installed. With None, return all."""
    entries = entries_of(lock)
    if component is None:
        return entries
    wanted = {component, *BASE_COMPONENTS}
    if component == "tf_wheel":
        if any(entry.against for entry in entries):  # Its build may use any part of the environment.
            return entries
        wanted.update((*BUILD_PREFIXES, CONDA_PACKAGES))
        if lock.runtime.linked:
            wanted.update(("linked", "mpi"))
    if not any(entry.main.component == component for entry in entries):
        return []
    return [entry for entry in entries if entry.main.component in wanted]


def content_id(lock: Lock) -> str:
    """Return a digest of all that a lock puts into a generation, and of the packages that its checks import."""
    data = lock.to_data()
    names = [entry.name for entry in entries_of(lock)]
    editable = [project.editable_at for project in lock.projects if project.editable_at]
    return digest_of([data["stack"], data["runtime"], names, sorted(lock.named_packages), *editable])


def generation_id(lock: Lock, programs: dict[str, str]) -> str:
    """Return a digest of a whole generation. `programs` are tfrig's own part of it, such as the launcher."""
    return digest_of([content_id(lock), programs])
