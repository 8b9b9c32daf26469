"""Turns the imports that a project does not declare into packages. No name is ever installed on a guess."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ...module_utils.common.code import is_tensorflows
from ...module_utils.common.formatting import first_few
from ..base.packaging_compat import Requirement, canonicalize_name
from ..base.threads import map_side_by_side
from ..base.versions import at_least, next_series
from ..catalog.loader import Catalog
from ..catalog.public_names import Era
from ..codebase.mentions import Mentions
from ..codebase.names import top_of
from ..codebase.reading import Codebase
from .draft import Draft, printable
from .support import ASIDE, Support

#: From this release on, TensorFlow brings the package keras itself.
BRINGS_KERAS = "2.6"
#: Every environment has these.
ALWAYS_THERE = ("tensorflow", "tensorboard", "setuptools", "pkg_resources", "pip", "tensorflow_estimator")
#: Of the packages that the project names and the catalog does not know, this many are looked into.
MOST_LOOKED_UP = 40
NAMES_SHOWN = 12
#: This matches the names of the extras that are not chosen for the code's imports.
NOT_FOR_RUNNING = re.compile(r"dev|test|doc|lint|^all$|gpu|cuda|tpu|torch|jax")


@dataclass
class Import:
    """One top-level module of others, and where the project uses it."""

    files: list[str] = field(default_factory=list)
    #: Whether a file at the heart of the project, with TensorFlow, imports it whenever it is run.
    is_central: bool = False
    #: The same for any file at the heart of the project, with TensorFlow or without.
    is_loaded: bool = False
    #: The dotted name that needs it, where no file imports it.
    needed_by: str = ""

    @property
    def reason(self) -> str:
        files = first_few(self.files, 1)
        return f"for {self.needed_by} in {files}" if self.needed_by else f"imported by {files}"


@dataclass(frozen=True)
class ImportMapper:
    """Adds to a draft what the code imports."""

    codebase: Codebase
    support: Support
    era: Era
    mentions: Mentions
    #: The packages that the project declares, and those that it only names somewhere, each with that place.
    declared: set[str]
    named: dict[str, tuple[Requirement, str]]
    #: Returns the modules that a package's file on the index holds.
    modules_of: Callable[[str], list[str]]
    catalog: Catalog

    def add_to(self, draft: Draft) -> None:
        """Add a package for each import that has a safe one, and a note of the others."""
        facts = self.catalog.code
        known = self.catalog.modules
        imports = {module: found for module, found in self._imports().items() if not self._is_declared(module)}
        if "mpi4py" in self.declared:  # The extra has it, together with an MPI.
            draft.add("with", facts.extras["mpi4py"], "the project asks for mpi4py")
        reasons = {module: reason for reason, modules in facts.not_installable.items() for module in modules}
        holders = self._holders([module for module in imports if module not in (*reasons, *facts.extras, "keras")])
        left_out: dict[str, list[str]] = {}
        for module, found in sorted(imports.items(), key=lambda item: item[0].lower()):
            name = holders.get(module) or known.distribution_of(module)
            if module in reasons:
                left_out.setdefault(reasons[module], []).append(module)
            elif module in facts.extras:
                draft.add("with", facts.extras[module], found.reason)
            elif module == "keras":
                self._add_keras(draft, found)
            elif not name:
                left_out.setdefault("no well-known package has it, and the project names none", []).append(module)
            elif name in facts.heavy and not found.is_central:
                left_out.setdefault("it is large, and the main code does not load it", []).append(module)
            elif name not in (*self.declared, *draft.inferred):
                draft.infer(*self._line_for(name, found.reason))
                if not found.is_loaded:
                    draft.dispensable.append(name)
        self._add_notes(draft, left_out)

    def _add_notes(self, draft: Draft, left_out: dict[str, list[str]]) -> None:
        """Say which modules get no package and why, and which of them the project's instructions take from git."""
        for reason, modules in left_out.items():
            draft.notes.append(printable(f"Not installed, since {reason}: {first_few(modules, NAMES_SHOWN)}."))
        for name, (line, path) in self.mentions.repositories.items():
            if any(name == canonicalize_name(module) for modules in left_out.values() for module in modules):
                draft.notes.append(printable(f"{path} installs {name} from git. To do so too: tfrig add {line}"))

    def best_extra(self, extras: dict[str, set[str]]) -> tuple[str, str] | None:
        """Return the smallest extra that has most of what the main code imports and lacks, and the reason."""
        imports = self._imports()
        central = (module for module, found in imports.items() if found.is_central and not self._is_declared(module))
        lacking = {self.catalog.modules.distribution_of(module) or canonicalize_name(module) for module in central}
        usable = {name: packages for name, packages in extras.items() if not NOT_FOR_RUNNING.search(name)}
        best = max(usable, key=lambda name: (len(usable[name] & lacking), -len(usable[name])), default="")
        found = sorted(usable[best] & lacking) if best else []
        return (best, f"it has {first_few(found, 3)}, which the code imports") if found else None

    def names_in_use(self) -> Iterable[tuple[str, str]]:
        """Yield each file that this era can run, with each dotted name of others that it needs."""
        dead = {path for path, file in self.support.files.items() if not file.eras & self.era.bit}
        if len(dead) == len(self.support.files):
            dead = set()
        alive = [path for path in self.codebase.modules if path not in dead]
        for path in alive:  # It grows meanwhile.
            imported = dead.intersection(self.codebase.modules[path].own_imports)
            dead -= imported
            alive += imported
        return ((path, name) for path, name in self.codebase.third_party() if path not in dead)

    def _imports(self) -> dict[str, Import]:
        facts = self.catalog.code
        special = [module for modules in facts.not_installable.values() for module in modules if "." in module]
        imports: dict[str, Import] = {}
        for path, name in self.names_in_use():
            module = next((each for each in special if name.startswith(each)), None)
            modules = {module or self.catalog.modules.module_of(name) or top_of(name): ""}
            needed = facts.needs.get(name) or facts.needs.get(name.rpartition(".")[0])
            if needed:
                modules[self.catalog.modules.held[needed][0]] = name
            for module, needed_by in modules.items():
                if module in ALWAYS_THERE:
                    continue
                found = imports.setdefault(module, Import(needed_by=needed_by))
                found.needed_by = found.needed_by and needed_by
                if found.files[-1:] != [path]:
                    found.files.append(path)
                    is_loaded = self._is_loaded(path, module)
                    has_tensorflow = path in self.support.files or not self.support.files
                    found.is_loaded |= is_loaded
                    found.is_central |= is_loaded and has_tensorflow
        return imports

    def _is_loaded(self, path: str, module: str) -> bool:
        is_imported = any(top_of(each) == module for each in self.codebase.modules[path].loads)
        return is_imported and not ASIDE.search(path) and path not in self.codebase.on_demand

    def _is_declared(self, module: str) -> bool:
        held = self.catalog.modules.held
        return canonicalize_name(module) in self.declared or any(module in held.get(name, ()) for name in self.declared)

    def _holders(self, modules: list[str]) -> dict[str, str]:
        """Return for each module a package that the project declares or names, and whose file really holds it."""
        if not modules:
            return {}
        known = self.catalog.modules
        has_unknown = any(not known.module_of(module) for module in modules)
        candidates = [*sorted(self.declared), *(self.named if has_unknown else ())]
        unknown = [name for name in dict.fromkeys(candidates) if name not in known.held and not is_tensorflows(name)]
        unknown.sort(key=lambda name: not any(canonicalize_name(module) in name for module in modules))
        # The table has the newest files. An older one may have spelled its module in another way.
        namesakes = [canonicalize_name(module) for module in modules if not known.module_of(module)]
        unknown[:0] = [name for name in namesakes if name in known.held]
        contents = dict(zip(unknown, map_side_by_side(self.modules_of, unknown[:MOST_LOOKED_UP]), strict=False))
        holders: dict[str, str] = {}
        for name in reversed([*sorted(self.declared), *self.named, *contents]):
            holders |= dict.fromkeys(known.held.get(name, ()), name)
            holders |= {
                top_of(held): name for held in contents.get(name, ()) if "." not in held or not known.module_of(held)
            }
        preferred = self.catalog.code.preferred
        return {module: name for module, name in holders.items() if name in self.declared or module not in preferred}

    def _line_for(self, name: str, reason: str) -> tuple[str, str]:
        """Return the line for a package, with the version that the project's instructions give it, and the reason."""
        if name in self.named and self.named[name][0].specifier:
            line, path = self.named[name]
            return f"{name}{line.specifier}", f"{reason}; the version is that of {path}"
        return name, reason

    def _add_keras(self, draft: Draft, found: Import) -> None:
        """Add the package keras, where TensorFlow does not bring it, in the version of the documents or of the era."""
        if at_least(self.era.series, BRINGS_KERAS):
            return
        if "keras" in self.named and self.named["keras"][0].specifier:
            draft.infer(*self._line_for("keras", found.reason))
            return
        ceiling = f"keras<{next_series(self.era.versions['keras'])}"
        said = [each for each in self.mentions.of("keras") if Requirement(ceiling).specifier.contains(each.version)]
        if said:
            version = said[0].version if said[0].version.count(".") > 1 else f"{said[0].version}.*"
            draft.infer(f"keras=={version}", f"{found.reason}; the version is that of {said[0].path}")
        else:
            draft.infer(ceiling, f"{found.reason}; later ones need a later TensorFlow")
