"""Each package that the user has named imports: alone, or else after TensorFlow and the other named packages."""

import contextlib
import csv
import glob
import importlib
import os
import re
from functools import partial
from typing import Any, Callable, Dict, Iterator, List, Set, Tuple

import loaded
from runner import IMPORTS, CheckError, NotCheckedError, in_a_child

SECONDS = 180
#: What wheels ship beside their own modules by mistake.
STRAYS = re.compile(
    r"_.*|tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|scripts|tools|setup|conftest|build|bin"
)
MODULE = re.compile(r"((?:[A-Za-z_]\w*/)*)(?:__init__\.py|([A-Za-z_]\w*)\.(?:py|(?:[\w-]+\.)?so))")
MOST_MODULES = 5
#: How packages say that they miss a GPU's driver.
NO_DRIVER = re.compile(
    r"lib(cuda|nvidia-[\w-]+|nvcuvid|nvoptix)\.so|(NVIDIA|CUDA) driver|NVML|cudaErrorInsufficientDriver|/dev/kfd",
    re.IGNORECASE,
)


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    packages = Packages(task)
    return ((f"import-{name}", partial(packages.check, name)) for name in task["only_packages"] or task["packages"])


class Packages:
    def __init__(self, task: Dict[str, Any]) -> None:
        self._task = task
        self._distributions = {name: Distribution(name, task["generation"]) for name in task["packages"]}
        self._alone: Dict[str, Dict[str, str]] = {}

    def check(self, name: str) -> str:
        distribution = self._distributions[name]
        modules = distribution.modules()
        if not modules:
            return "it has no module to import"
        self._alone.pop(name, None)  # The child of this very check must tell which modules it looks for.
        first = self._import_alone(name)
        if first["status"] == "passed":
            if distribution.is_editable:
                IMPORTS.more = None  # Its code changes while the lock does not, so this result must not carry over.
            return ", ".join(modules)
        working = [other for other in self._distributions if self._import_alone(other)["status"] == "passed"]
        others = [module for other in working for module in self._distributions[other].modules()]
        for earlier in filter(None, (others, ["tensorflow", *others])):
            if in_a_child(partial(import_all, modules, earlier), SECONDS)["status"] == "passed":
                IMPORTS.more = None
                return ", ".join(modules) + ", after your other packages"
        if NO_DRIVER.search(first["detail"]) and not self._task["gpu_count"] and not loaded.has_driver():
            raise NotCheckedError(f"it needs a GPU's driver, which this host lacks ({first['detail']})")
        raise CheckError(first["detail"])

    def _import_alone(self, name: str) -> Dict[str, str]:
        if name not in self._alone:
            self._alone[name] = in_a_child(partial(import_all, self._distributions[name].modules(), []), SECONDS)
        return self._alone[name]


def import_all(modules: List[str], earlier: List[str]) -> None:
    for module in earlier:
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    for module in modules:
        importlib.import_module(module)


class Distribution:
    """One of the generation's, as its metadata describes it."""

    def __init__(self, name: str, generation: str) -> None:
        self._name = name
        pattern = os.path.join(glob.escape(generation), "lib/python*/site-packages/*.dist-info")
        found = [path for path in glob.glob(pattern) if normalised(os.path.basename(path).split("-")[0]) == name]
        self._info = found[0] if found else ""
        self._files = [row[0] for row in csv.reader(lines_of(os.path.join(self._info, "RECORD"))) if row]
        self._path_files = [file for file in self._files if file.endswith(".pth")]
        self.is_editable = any(file.startswith("__editable__") for file in self._files) or bool(self._sources())

    def modules(self) -> List[str]:
        """Return its outermost modules. Those that are named like the distribution stand for all."""
        found = self._editable_modules() if self.is_editable else set()
        matches = (MODULE.fullmatch(file) for file in self._files)
        found |= {(match[1] + (match[2] or "")).strip("/").replace("/", ".") for match in matches if match}
        modules = [x for x in found if x and (normalised(x) == self._name or not STRAYS.fullmatch(x.split(".")[0]))]
        depth = min((module.count(".") for module in modules), default=0)
        outermost = sorted(module for module in modules if module.count(".") == depth)
        same = [module for module in outermost if normalised(module) == self._name]
        return same or [module for module in outermost if self._is_alike(module)] or outermost[:MOST_MODULES]

    def _is_alike(self, module: str) -> bool:
        """As `dateutil` is to python-dateutil, and `yaml` to PyYAML."""
        return len(module) > 2 and normalised(module) in self._name

    def _editable_modules(self) -> Set[str]:
        """A directory on the path may hold scripts, which must not be run. So only its packages count."""
        declared = set(lines_of(os.path.join(self._info, "top_level.txt")))
        if declared:
            return declared
        paths = [os.path.join(source, name) for source in self._sources() for name in os.listdir(source)]
        packages = {os.path.basename(path) for path in paths if os.path.exists(os.path.join(path, "__init__.py"))}
        stems = (os.path.splitext(os.path.basename(path))[0] for path in paths if path.endswith(".py"))
        return packages | {stem for stem in stems if normalised(stem) == self._name}

    def _sources(self) -> List[str]:
        lines = (x for file in self._path_files for x in lines_of(os.path.join(os.path.dirname(self._info), file)))
        return [line for line in lines if os.path.isabs(line) and os.path.isdir(line)]


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def lines_of(path: str) -> List[str]:
    with contextlib.suppress(FileNotFoundError), open(path, encoding="utf-8", errors="surrogateescape") as stream:
        return [line for line in stream.read().splitlines() if line]
    return []
