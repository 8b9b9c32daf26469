"""A project's source files together: what each takes from other packages, and which of the others it imports."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...module_utils.common.code import THEN, CodeFile, CodeNeeds, dotted, is_tensorflows
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of, read_text, write_atomically
from ...module_utils.common.text import Setting, text
from ..base.stamps import file_stamp
from ..catalog.loader import Catalog
from .files import SOURCE_ENDINGS, project_files
from .names import DIMENSION_VALUE, top_of
from .own_modules import STANDARD, OwnModules
from .sources import Source, read_source

#: The names of the standard library are checked too, apart from these, which differ by system or start a program.
UNCHECKED = {
    *("sys", "os", "signal", "socket", "ctypes", "subprocess", "msvcrt", "winreg", "winsound", "__future__"),
    *("__main__", "antigravity", "this", "idlelib", "turtledemo", "test"),
}
#: These files belong to the project's packaging and its manual, which run in environments of their own.
TOOLING = ("setup.py", "versioneer.py", "ez_setup.py", "noxfile.py", "docs/conf.py", "doc/conf.py", "source/conf.py")
#: Each order of imports costs an `import tensorflow`, so only this many are tried, the most frequent first.
MOST_ORDERS = 12
#: The items of a shape have a `value` only where they are of this class, which TensorFlow 2 has dropped.
OLD_DIMENSION = "tensorflow:Dimension"


@dataclass(frozen=True)
class Module:
    """One source file, with its imports sorted into the project's own and the others."""

    source: Source
    #: The names that it needs of other packages and of the standard library.
    names: tuple[str, ...]
    #: What it imports whenever it is run, in order: the paths of the project's own files, and the others' names.
    loads: tuple[str, ...]
    #: The project's own files that it imports anywhere.
    own: frozenset[str]
    uses_tensorflow: bool
    #: The project's own files that it imports, and can do without.
    optional: frozenset[str]

    @property
    def own_imports(self) -> list[str]:
        """The project's own files that it imports whenever it is run."""
        return [each for each in self.loads if each in self.own]


class Codebase:
    """The source files at some paths below `root`, and the project's other files that they import.

    With a `cache_dir`, a file is parsed again only when it has changed.
    """

    def __init__(self, root: Path, paths: Iterable[Path], catalog: Catalog, cache_dir: Path | None = None) -> None:
        self.root = root
        self._catalog = catalog
        self._cache_dir = cache_dir
        named = [os.path.relpath(path, root) for path in paths]
        #: Every file of the project that can tell something, by its path from `root`.
        self.files = _with_named(root, named) if named else []
        self.own_modules = OwnModules(self.files, lambda module: bool(catalog.modules.module_of(module)))
        prefixes = tuple("" if path == "." else f"{path}/" for path in named)
        chosen = [path for path in self.files if path.startswith(prefixes) and not _is_tooling(path)]
        self._chosen = [path for path in dict.fromkeys([*chosen, *named]) if path.endswith(SOURCE_ENDINGS)]

    @cached_property
    def modules(self) -> dict[str, Module]:
        """The files by their paths, in order."""
        modules: dict[str, Module] = {}
        with _SourceCache(self.root, self._catalog, self._cache_dir) as sources:
            waiting = list(self._chosen)
            while waiting:
                path = waiting.pop()
                if path not in modules and os.path.lexists(self.root / path):  # git also lists a deleted file.
                    modules[path] = self._module(path, sources.read(path))
                    waiting += modules[path].own
        return dict(sorted(modules.items()))

    def _module(self, path: str, source: Source) -> Module:
        own = {name: self.own_modules.files_for(name, path) for name in (*source.needed, *source.optional)}
        loads = []
        for name in source.imports:
            files = own[name]
            loads += [name] if files is None else [file for file in files if file.endswith(".py") and file != path]
        return Module(
            source=source,
            names=tuple(name for name in source.needed if own[name] is None and top_of(name) not in UNCHECKED),
            loads=tuple(dict.fromkeys(loads)),
            own=frozenset(file for name in source.needed for file in own[name] or () if file.endswith(".py")),
            uses_tensorflow=any(is_tensorflows(name) and own[name] is None for name in source.needed),
            optional=frozenset(file for name in source.optional for file in own[name] or ()),
        )

    @cached_property
    def on_demand(self) -> set[str]:
        """The files that others import only in a function or under a condition, as the code of one backend is."""
        modules = self.modules.values()
        imported = {path for module in modules for path in (*module.own, *module.optional)}
        return imported - {path for module in modules for path in module.loads}

    @cached_property
    def assigned(self) -> set[str]:
        """The dotted names that the project sets itself, and so does not need."""
        return {dotted(name) for module in self.modules.values() for name in module.source.assigned}

    def needed_by(self, module: Module) -> list[str]:
        """Return the names that a file needs, without those that the project sets itself."""
        names = list(module.names)
        if DIMENSION_VALUE in module.source.calls and module.uses_tensorflow and not self._keeps_old_shapes:
            names = list(dict.fromkeys([*names, OLD_DIMENSION]))
        if not self.assigned:
            return names
        return [name for name in names if self.assigned.isdisjoint(_beginnings(dotted(name)))]

    def names_any(self, *functions: str) -> bool:
        """Return whether some file names one of these functions of another package."""
        names = (name for module in self.modules.values() for name in (*module.names, *module.source.optional))
        return any(name.endswith(functions) for name in names)

    @cached_property
    def _keeps_old_shapes(self) -> bool:
        return self.names_any("disable_v2_tensorshape", "disable_v2_behavior")

    def third_party(self) -> Iterator[tuple[str, str]]:
        """Yield the path of a file and a dotted name that it needs, for each that is not the standard library's."""
        for path, module in self.modules.items():
            yield from ((path, dotted(name)) for name in self.needed_by(module) if top_of(name) not in STANDARD)

    def needs(self) -> CodeNeeds:
        """Return what the check `code` is to resolve."""
        orders = self._orders()
        frequent = Counter(orders.values()).most_common(MOST_ORDERS)
        positions = {order: position for position, (order, __) in enumerate(frequent)}
        files = {}
        for path, module in self.modules.items():
            names = self.needed_by(module)
            own = [positions.setdefault(name, len(positions)) for name in names]
            loaded = set(map(top_of, module.loads))
            late = tuple(positions[name] for name in names if top_of(name) not in loaded)
            keywords = [positions.setdefault(name, len(positions)) for name in _keywords_of(module, set(names))]
            own += keywords
            late += tuple(keywords)
            if orders.get(path) in positions:
                own.append(positions[orders[path]])
            imports = tuple(each for each in module.own_imports if each in self.modules)
            files[path] = CodeFile(tuple(own), late, imports, module.source.fault, module.uses_tensorflow)
        return CodeNeeds(tuple(positions), files)

    def _orders(self) -> dict[str, str]:
        """Return the order in which each program loads the large native packages, if it loads several.

        A file that another imports is no program: whoever imports it decides what is loaded before.
        """
        native = set(self._catalog.code.native)
        loaded: dict[str, list[str]] = {}

        def visit(path: str) -> Iterator[str]:
            """Find what a file loads. Yield each own file that must be visited first, since these go deep."""
            loaded[path] = []
            for each in self.modules[path].loads:
                if each in self.modules and each not in loaded:
                    yield each
                if each in self.modules[path].own:
                    new = loaded.get(each, [])
                else:
                    new = list(native & {"tensorflow" if is_tensorflows(each) else top_of(each)})
                loaded[path] = list(dict.fromkeys([*loaded[path], *new]))

        imported = {each for module in self.modules.values() for each in module.own_imports}
        programs = [path for path in self.modules if path not in imported]
        for program in programs:
            visits = [visit(program)]
            while visits:
                if first := next(visits[-1], None):
                    visits.append(visit(first))
                else:
                    visits.pop()
        return {path: THEN.join(loaded[path]) for path in programs if len(loaded[path]) > 1}


class _SourceCache:
    """Reads the source files below `root`, and remembers the results for the next run."""

    def __init__(self, root: Path, catalog: Catalog, cache_dir: Path | None) -> None:
        self._root = root
        self._watched = set(catalog.code.keras_calls)
        readers = [file_stamp(str(Path(__file__).with_name(name))) for name in ("names.py", "sources.py")]
        self._version = digest_of([readers, sorted(self._watched), sys.version])
        self._record = cache_dir and cache_dir / "code" / f"{digest_of(str(root))}.json"
        self._before: dict[str, list[object]] = {}
        self._now: dict[str, list[object]] = {}

    def __enter__(self) -> _SourceCache:
        gc.disable()  # Syntax trees have no cycles, and to search them for any takes as long as to make them.
        with contextlib.suppress(ValueError, TypeError, LookupError):
            self._before = loads(read_text(self._record))[self._version] if self._record else {}
        return self

    def __exit__(self, *_exception: object) -> None:
        gc.enable()
        if self._record and self._now != self._before:
            with contextlib.suppress(OSError):
                self._record.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._record, dumps({self._version: self._now}), durable=False)

    def read(self, path: str) -> Source:
        """Return what the file at this path from `root` uses."""
        stamp = file_stamp(os.path.join(self._root, path))
        last_stamp, source = self._before.get(path, (None, None))
        if last_stamp != stamp or not isinstance(source, Source):
            source = read_source(self._root / path, self._watched)
        self._now[path] = [stamp, source]
        return source


def _keywords_of(module: Module, needed: set[str]) -> list[str]:
    """Return the keywords that a file gives to those of its `needed` names that are not the standard library's."""
    keywords = module.source.keywords
    return [name for name in keywords if name.partition("(")[0] in needed and top_of(name) not in STANDARD]


def _with_named(root: Path, named: list[str]) -> list[str]:
    """Return the project's files. What the user names counts, even if git ignores it."""
    for path in named:
        if not os.path.lexists(root / path):
            fix = text("Correct ", Setting("code"), ", whose paths start at the project.")
            raise TfrigError("bad-value", f"There is no {root / path}.", fix)
    files = set(project_files(root))
    for path in named:
        if not (root / path).is_dir():
            files.add(path)
        elif path != "." and not any(file.startswith(f"{path}/") for file in files):
            files.update(f"{path}/{inner}" for inner in project_files(root / path))
    return sorted(files)


def _is_tooling(path: str) -> bool:
    return any(path == ending or path.endswith(f"/{ending}") for ending in TOOLING)


def _beginnings(name: str) -> Iterator[str]:
    """Yield `a.b.c`, `a.b` and `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]
