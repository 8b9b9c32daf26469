"""What a project's code needs of an environment, and the verdict once it is known which names do not resolve."""

from __future__ import annotations

from typing import Any, Collection

from .data import Data, field
from .formatting import first_few
from .fs import digest_of

#: TensorFlow's own names start with one of these.
TENSORFLOWS_MODULES = ("tensorflow", "keras", "tf_keras")
#: The name of an order of imports is its modules, with this between them.
THEN = " then "
#: The detail of the check names this many files, and this many of what each lacks.
FILES_SHOWN = 8
LACKS_SHOWN = 4


def dotted(name: str) -> str:
    """Return a name that is written `MODULE:ATTRIBUTES` as people write it."""
    return name.replace(":", ".")


def is_tensorflows(name: str) -> bool:
    """Return whether a name, written as `MODULE:ATTRIBUTES` or with dots, is one of TensorFlow's or Keras's."""
    return dotted(name).partition(".")[0] in TENSORFLOWS_MODULES


class CodeFile(Data):
    """What one source file needs."""

    #: The positions, in `CodeNeeds.names`, of the names that it uses, and of the order in which it loads packages.
    names: tuple[int, ...]
    #: The positions of keywords, and of the modules that it imports only in a function. They do not break its import.
    late: tuple[int, ...] = ()
    #: The paths of the project's own files that it imports whenever it is run.
    imports: tuple[str, ...] = ()
    #: Why it cannot run in any environment, or was not read.
    fault: str = ""
    uses_tensorflow: bool = False


class CodeNeeds(Data):
    """The names that a project takes from others. The controller has read the code, and only this reaches a host."""

    #: Each is `MODULE`, `MODULE:ATTRIBUTES` with or without `(KEYWORD=)`, or an order: `tensorflow then triton`.
    names: tuple[str, ...] = ()
    files: dict[str, CodeFile] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """A digest that changes whenever the verdict could."""
        return digest_of([self.names, {path: vars(file) for path, file in self.files.items()}])

    @property
    def uses_tensorflow(self) -> bool:
        return any(file.uses_tensorflow for file in self.files.values())

    def lacks(self, unresolved: Collection[str]) -> dict[str, list[str]]:
        """Return what each file lacks that does not resolve whole. That may be an own file that lacks something."""
        lacks = {}
        importers: dict[str, list[str]] = {}
        for path, file in self.files.items():
            names = (self.names[position] for position in file.names)
            missing = [name for name in names if name in unresolved]
            if missing or file.fault:
                lacks[path] = missing
            for imported in file.imports:
                importers.setdefault(imported, []).append(path)
        broken = [path for path in lacks if self._breaks_import(self.files[path], unresolved)]
        seen = set(broken)
        for path in broken:  # It grows meanwhile.
            for importer in importers.get(path, ()):
                if importer not in seen:
                    seen.add(importer)
                    lacks.setdefault(importer, [path])
                    broken.append(importer)
        return lacks

    def with_their_imports(self, paths: list[str]) -> list[str]:
        """Return these paths, and those of the own files that they import whenever they are run, directly or not."""
        found = list(paths)
        seen = set(found)
        for path in found:  # It grows meanwhile.
            new = [imported for imported in self.files[path].imports if imported not in seen]
            seen.update(new)
            found += new
        return found

    def _breaks_import(self, file: CodeFile, unresolved: Collection[str]) -> bool:
        return bool(file.fault) or any(self.names[position] in unresolved for position in {*file.names} - {*file.late})


class CodeVerdict:
    """What follows from the names that do not resolve. `unresolved` says of each which part is missing."""

    def __init__(self, needs: CodeNeeds, unresolved: dict[str, dict[str, Any]]) -> None:
        self._needs = needs
        self._unresolved = unresolved
        self._lacks = needs.lacks(unresolved)
        self._users = [path for path, file in needs.files.items() if file.uses_tensorflow]

    @property
    def has_a_whole_file(self) -> bool:
        """Whether all that some file with TensorFlow needs is there."""
        return any(path not in self._lacks for path in self._users)

    @property
    def fatal(self) -> list[str]:
        """The names that fail the check, whatever was live before.

        Those are TensorFlow's own, if they resolve in no file that uses them. An order that ends the process is one
        too, unless some file can still run.
        """
        own = {path: [name for name in self._lacks.get(path, ()) if self._is_tensorflows(name)] for path in self._users}
        if all(own.values()):
            return list(dict.fromkeys(name for names in own.values() for name in names))
        return [] if self.has_a_whole_file else [name for name in self._unresolved if THEN in name]

    @property
    def broken(self) -> list[str]:
        """The names without which a file with TensorFlow cannot start, and for which a repair is worth a try.

        Those are the ones whose package raises an error, or all of them if most such files lack something.
        """
        is_widespread = 2 * sum(path in self._lacks for path in self._users) > len(self._users)
        files = (self._needs.files[path] for path in self._needs.with_their_imports(self._users))
        needed = {self._needs.names[position] for file in files for position in {*file.names} - {*file.late}}
        return [
            name for name, failure in self._unresolved.items() if (failure["error"] or is_widespread) and name in needed
        ]

    def _is_tensorflows(self, name: str) -> bool:
        """Return whether a name of TensorFlow's is missing. A keyword does not count: its call may never run."""
        return name in self._unresolved and THEN not in name and "(" not in name and is_tensorflows(name)

    @property
    def files(self) -> dict[str, list[str]]:
        """What each file lacks that does not resolve whole, as people would write it."""
        found = {}
        for path, names in self._lacks.items():
            fault = self._needs.files[path].fault
            missing = [self._unresolved[name]["missing"] if name in self._unresolved else name for name in names]
            found[path] = list(dict.fromkeys([fault, *missing] if fault else missing))
        return found

    @property
    def summary(self) -> str:
        """The count of the files that resolve, and the others with what they lack."""
        total = len(self._needs.files)
        count = f"{total - len(self._lacks)} of {total} {'file resolves' if total == 1 else 'files resolve'}"
        sentences = []
        for path, lacks in list(self.files.items())[:FILES_SHOWN]:
            fault = self._needs.files[path].fault
            if fault:
                sentences.append(f"{path} {fault}")
            else:
                first = self._lacks[path][0]
                verb = "lacks" if first in self._unresolved and THEN not in first else "imports"
                sentences.append(f"{path} {verb} {first_few(lacks, LACKS_SHOWN)}")
        if len(self._lacks) > FILES_SHOWN:
            sentences.append(f"the report has {len(self._lacks) - FILES_SHOWN} more")
        return "; ".join([count, *sentences])
