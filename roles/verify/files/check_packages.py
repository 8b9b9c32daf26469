"""Each package that the user has named imports. One that does not is a warning: it may need a screen or a service."""

import csv
import glob
import importlib
import os
import re
from functools import partial
from typing import Any, Callable, Dict, Iterator, List, Tuple

from runner import NotCheckedError, in_a_child

SECONDS = 180
#: What wheels ship beside their own modules by mistake.
STRAYS = re.compile(r"_.*|tests?|testing|docs?|examples?|benchmarks?|scripts|tools|setup|conftest|build|bin")
MODULE = re.compile(r"((?:[A-Za-z_]\w*/)*)(?:__init__\.py|([A-Za-z_]\w*)\.(?:py|(?:[\w-]+\.)?so))")


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    return ((f"import-{name}", partial(imports, name, task)) for name in task["packages"])


def modules_of(name: str, generation: str) -> List[str]:
    """The outermost ones. If one has the package's own name, it stands for all."""
    found = set()
    for record in glob.glob(os.path.join(glob.escape(generation), "lib/python*/site-packages/*.dist-info/RECORD")):
        if re.sub(r"[-_.]+", "-", os.path.basename(os.path.dirname(record)).split("-")[0]).lower() == name:
            with open(record, encoding="utf-8", newline="") as stream:
                matches = (MODULE.fullmatch(row[0]) for row in csv.reader(stream) if row)
                found |= {(x[1] + (x[2] or "")).strip("/").replace("/", ".") for x in matches if x}
    modules = [module for module in found if not STRAYS.fullmatch(module.split(".")[0])]
    depth = min((module.count(".") for module in modules), default=0)
    outermost = sorted(module for module in modules if module.count(".") == depth)
    return [module for module in outermost if re.sub(r"[_.]", "-", module.lower()) == name] or outermost[:5]


def imports(name: str, task: Dict[str, Any]) -> str:
    modules = modules_of(name, task["generation"])
    if not modules:
        raise NotCheckedError("it has no module")
    result = in_a_child(partial(import_all, modules), SECONDS)
    if result["status"] != "passed":
        raise NotCheckedError(task["unimportable"] + result["detail"])
    return ", ".join(modules)


def import_all(modules: List[str]) -> None:
    for module in modules:
        importlib.import_module(module)
