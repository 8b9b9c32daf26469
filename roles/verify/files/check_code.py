"""Finds which of the names that the user's code takes from other packages do not resolve. None of that code is here.

A name is `MODULE`, `MODULE:ATTRIBUTE.ATTRIBUTE`, or an order of imports such as `tensorflow then triton`. One that
ends in `(KEYWORD=)` resolves unless that function is known to refuse the keyword.
"""

import importlib
import inspect
import json
import os
import re
import signal
import warnings
from functools import partial
from types import ModuleType
from typing import Any, Dict, List, Optional

from runner import Checks, Task, described, frames_of, run_in_child

#: What is `missing`, in the words of a summary, the `error`, and the `frames` through which that has passed.
Failure = Dict[str, Any]

THEN = " then "
#: The time limit for one name.
SECONDS = 180


def checks(task: Task) -> Checks:
    """Yield the check `code`, whose answer has the failure of each name that does not resolve."""
    yield "code", lambda: {"unresolved": unresolved(task["names"])}


def unresolved(names: List[str]) -> Dict[str, Failure]:
    """Try each order in a process of its own. The first of those goes on to the names, which saves an import."""
    orders = [name for name in names if THEN in name]
    others = sorted((name for name in names if THEN not in name), key=lambda name: top_of(name) != "tensorflow")
    failures = resolve_in_children([*orders[:1], *others])
    broken = {top_of(name) for name, failure in failures.items() if "ends" in failure and THEN not in name}
    for order in orders[1:]:
        failures.update(resolve_in_children([order]))
    # An order adds nothing to a package that crashes on its own.
    return {name: each for name, each in failures.items() if THEN not in name or broken.isdisjoint(name.split(THEN))}


def resolve_in_children(names: List[str]) -> Dict[str, Failure]:
    """Resolve names in as few processes as can be. One that ends its process is tried again as the first of another."""
    failures = {}
    while names:
        path = os.path.abspath("resolved.jsonl")
        ending = run_in_child(partial(resolve_all, names, path), SECONDS)["detail"]
        with open(path) as stream:
            results = [json.loads(line) for line in stream]
        failures.update({name: failure for name, failure in zip(names, results) if failure})
        names = names[len(results) :]
        if names and not results:
            first = names[0]
            module = first.partition(":")[0]
            lost = [name for name in names if name == first or re.match(re.escape(module) + r"($|[:.])", name)]
            failure = {"missing": f"{module} ({ending})", "error": ending, "frames": [], "ends": True}
            failures.update(dict.fromkeys(lost, failure))
            names = [name for name in names if name not in failures]
    return failures


def resolve_all(names: List[str], path: str) -> None:
    """Write a line for each name as soon as it has been tried: its failure, or null."""
    warnings.simplefilter("ignore")
    resolver = Resolver()
    with open(path, "w", buffering=1) as stream:
        for name in names:
            signal.alarm(SECONDS)
            if THEN in name:
                resolver.load_in_order(name)
            stream.write(json.dumps(None if THEN in name else resolver.resolve(name)) + "\n")


class Resolver:
    """Imports modules and looks up their attributes. A module that has failed is not imported again."""

    def __init__(self) -> None:
        self._failed: Dict[str, Failure] = {}

    def load_in_order(self, order: str) -> None:
        """Import the packages of an order. Only the end of the process counts: each has a name of its own."""
        for module in order.split(THEN):
            self._import(module)

    def resolve(self, name: str) -> Optional[Failure]:
        """Return the failure of a name, or None. It is followed only through modules, as objects may be anything."""
        if "(" in name:
            return self._resolve_keyword(name)
        path, __, attributes = name.partition(":")
        failure = self._import(path)
        if failure:
            return failure
        found = importlib.import_module(path)
        for attribute in filter(None, attributes.split(".")):
            if not isinstance(found, ModuleType):
                break
            path = f"{path}.{attribute}"
            try:
                found = getattr(found, attribute)
            except Exception as error:
                if not isinstance(error, AttributeError):
                    return failure_of(path, error)
                failure = self._import(path)  # It may be a submodule.
                if failure:
                    return failure if failure["error"] else {**failure, "missing": path}
                found = importlib.import_module(path)
        return None

    def _resolve_keyword(self, name: str) -> Optional[Failure]:
        """Return the failure of a keyword. A function that is missing has a name of its own."""
        function, __, keyword = name[: -len("=)")].partition("(")
        module, __, attributes = function.partition(":")
        if self.resolve(function):
            return None
        found: Any = importlib.import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute, None) if isinstance(found, ModuleType) else None
        return {"missing": name.replace(":", "."), "error": "", "frames": []} if refuses(found, keyword) else None

    def _import(self, module: str) -> Optional[Failure]:
        """Import a module after those above it, and return the failure of the first that fails."""
        parts = module.split(".")
        for path in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
            if path not in self._failed:
                try:
                    importlib.import_module(path)
                except (Exception, SystemExit) as error:
                    self._failed[path] = failure_of(path, error)
            if path in self._failed:
                return self._failed[path]
        return None


def refuses(called: Any, keyword: str) -> bool:
    """Return whether a plain function or class is sure to refuse a keyword. A wrapper may take any."""
    if inspect.isclass(called) and type(called).__call__ is type.__call__ and vars(object)["__new__"] is called.__new__:
        called = called.__init__
    if not inspect.isfunction(called) or called.__code__.co_flags & inspect.CO_VARKEYWORDS:
        return False
    code = called.__code__
    return keyword not in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def failure_of(name: str, error: BaseException) -> Failure:
    """Return the failure of a dotted name. If it is there and is broken, its words have the error too."""
    if isinstance(error, ModuleNotFoundError) and (error.name or "").rpartition(".")[2] == name.rpartition(".")[2]:
        return {"missing": name, "error": "", "frames": []}
    return {"missing": f"{name} ({described(error)[:200]})", "error": described(error), "frames": frames_of(error)}


def top_of(name: str) -> str:
    """Return the outermost module of a name."""
    return re.split(r"[:.]", name)[0]
