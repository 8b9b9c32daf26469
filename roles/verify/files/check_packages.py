"""Each package that the user has named imports: alone, or else after TensorFlow and the other named packages."""

import contextlib
import csv
import glob
import importlib
import os
import re
from functools import partial
from typing import Dict, List, Set

import loaded
from runner import IMPORTS, CheckError, Checks, NotCheckedError, Outcome, Task, run_in_child

SECONDS = 180
#: What wheels ship beside their own modules by mistake.
STRAYS = re.compile(
    r"_.*|tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|scripts|tools|setup|conftest|build|bin"
)
#: Matches the file of a package or a module, with its directory and its own name as the groups.
MODULE = re.compile(r"((?:[A-Za-z_]\w*/)*)(?:__init__\.py|([A-Za-z_]\w*)\.(?:py|(?:[\w-]+\.)?so))")
MOST_MODULES = 5
#: How packages say that they miss a GPU's driver.
NO_DRIVER = re.compile(
    r"lib(cuda|nvidia-[\w-]+|nvcuvid|nvoptix)\.so|(NVIDIA|CUDA) driver|NVML|cudaErrorInsufficientDriver|/dev/kfd",
    re.IGNORECASE,
)


def checks(task: Task) -> Checks:
    """Yield `import-NAME` for each package that is to be checked."""
    packages = Packages(task)
    for name in task["only_packages"] or task["packages"]:
        yield f"import-{name}", partial(packages.check, name)


class Packages:
    """Imports the user's packages in child processes, and remembers which of them import alone."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._distributions = {name: Distribution(name, task["generation"]) for name in task["packages"]}
        self._alone: Dict[str, Outcome] = {}

    def check(self, name: str) -> str:
        """Check that a package imports alone, or after the other packages, or after TensorFlow and those."""
        distribution = self._distributions[name]
        modules = distribution.modules()
        if not modules:
            return "it has no module to import"
        self._alone.pop(name, None)  # The child of this very check must tell which modules it looks for.
        first = self._import_alone(name)
        if first["status"] == "passed":
            if distribution.is_editable:
                IMPORTS.give_up()  # Its code changes while the lock does not, so this result must not carry over.
            return ", ".join(modules)
        working = [other for other in self._distributions if self._import_alone(other)["status"] == "passed"]
        others = [module for other in working for module in self._distributions[other].modules()]
        for earlier in (others, ["tensorflow", *others]):
            if earlier and run_in_child(partial(import_all, modules, earlier), SECONDS)["status"] == "passed":
                IMPORTS.give_up()
                return ", ".join(modules) + ", after your other packages"
        if NO_DRIVER.search(first["detail"]) and not self._task["gpu_count"] and not loaded.has_driver():
            raise NotCheckedError(f"it needs a GPU's driver, which this host lacks ({first['detail']})")
        raise CheckError(first["detail"], frames=first.get("frames", ()))

    def _import_alone(self, name: str) -> Outcome:
        if name not in self._alone:
            self._alone[name] = run_in_child(partial(import_all, self._distributions[name].modules(), []), SECONDS)
        return self._alone[name]


def import_all(modules: List[str], earlier: List[str]) -> None:
    """Import `modules`, after those of `earlier` that can be imported."""
    for module in earlier:
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    for module in modules:
        importlib.import_module(module)


class Distribution:
    """A package of the generation, as its metadata describes it."""

    def __init__(self, name: str, generation: str) -> None:
        self._name = name
        pattern = os.path.join(glob.escape(generation), "lib/python*/site-packages/*.dist-info")
        found = [path for path in glob.glob(pattern) if normalised(os.path.basename(path).split("-")[0]) == name]
        self._info = found[0] if found else ""
        self._files = [row[0] for row in csv.reader(lines_of(os.path.join(self._info, "RECORD"))) if row]
        self._path_files = [file for file in self._files if file.endswith(".pth")]
        has_finder = os.path.exists(os.path.join(os.path.dirname(self._info), f"__editable__.{name}.pth"))
        has_own_finder = any(file.startswith("__editable__") for file in self._files)
        self.is_editable = has_finder or has_own_finder or bool(self._sources())

    def modules(self) -> List[str]:
        """Return its outermost modules. Those that are named like the distribution stand for all."""
        found = self._editable_modules() if self.is_editable else set()
        found.update(map(module_of, self._files))
        modules = [module for module in found if module and not self._is_stray(module)]
        depth = min((module.count(".") for module in modules), default=0)
        outermost = sorted(module for module in modules if module.count(".") == depth)
        same = [module for module in outermost if normalised(module) == self._name]
        return same or [module for module in outermost if self._is_alike(module)] or outermost[:MOST_MODULES]

    def _is_stray(self, module: str) -> bool:
        return normalised(module) != self._name and bool(STRAYS.fullmatch(module.split(".", maxsplit=1)[0]))

    def _is_alike(self, module: str) -> bool:
        """Return whether a module's name is part of the distribution's, as `yaml` is of PyYAML."""
        return len(module) > 2 and normalised(module) in self._name

    def _editable_modules(self) -> Set[str]:
        """Return an editable project's modules. Its directory may hold scripts, which must not be run."""
        declared = set(lines_of(os.path.join(self._info, "top_level.txt")))
        if declared:
            return declared
        paths = [os.path.join(source, name) for source in self._sources() for name in os.listdir(source)]
        packages = {os.path.basename(path) for path in paths if os.path.exists(os.path.join(path, "__init__.py"))}
        stems = (os.path.splitext(os.path.basename(path))[0] for path in paths if path.endswith(".py"))
        return packages | {stem for stem in stems if normalised(stem) == self._name}

    def _sources(self) -> List[str]:
        """Return the directories that its .pth files put on Python's path."""
        site_packages = os.path.dirname(self._info)
        lines = (line for file in self._path_files for line in lines_of(os.path.join(site_packages, file)))
        return [line for line in lines if os.path.isabs(line) and os.path.isdir(line)]


def module_of(file: str) -> str:
    """Return the dotted name of the module in this file of a wheel, or an empty text if it holds none."""
    match = MODULE.fullmatch(file)
    if not match:
        return ""
    path = match[1] + (match[2] or "")
    return path.strip("/").replace("/", ".")


def normalised(name: str) -> str:
    """Return a name as package indexes compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def lines_of(path: str) -> List[str]:
    """Return the lines of a file that are not empty. A missing file has none."""
    with contextlib.suppress(FileNotFoundError), open(path, encoding="utf-8", errors="surrogateescape") as stream:
        return [line for line in stream.read().splitlines() if line]
    return []
