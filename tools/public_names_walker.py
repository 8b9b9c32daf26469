"""Lists the names of the packages in one venv. tools/public_names.py runs it there, on Python 3.6 or later.

    python public_names_walker.py KNOWN OUTPUT PACKAGE...

Both files are JSON. KNOWN has the names that earlier releases had, by module. A deprecated name is often missing from
`dir`, and so each of those is asked for.
"""

import contextlib
import importlib
import json
import os
import pkgutil
import re
import sys
import warnings
from types import ModuleType
from typing import Any, Dict, Iterator, List, Optional

Names = Dict[str, List[str]]

#: The modules of TensorFlow's interface come from these packages.
OF_TENSORFLOW = re.compile(r"tensorflow|keras|tf_keras|tensorboard")
#: The names in these modules are not listed. They are private, generated, or a second copy of other modules.
NOT_ENTERED = re.compile(
    r".*\.(python|raw_ops|src|api|_.*|compat\.v\d\.compat|\w+_pb2)|"
    r"tensorflow\.(core|tools|pywrap_tensorflow|experimental\.numpy|compat\.v2\.\w+|contrib\.\w+\.\w+)"
)
#: Nobody imports these from a library, and some start a program.
NOT_IMPORTED = re.compile(
    r".*\.(_.*|tests?|testing|\w+_test|test_\w+|conftest|setup|backends|sphinxext|distutils|f2py|doc|viewer|src|api|"
    r"\w*(Qt|Tk)\w*|(theano|cntk)_backend)|(numpy|pandas)\.core"
)
DEEPEST = 5
DEEPEST_IN_A_LIBRARY = 3
MISSING = object()


def attribute(module: ModuleType, name: str) -> Any:
    """Return a module's attribute, or MISSING."""
    try:
        return getattr(module, name)
    except Exception:
        return MISSING


def imported(name: str) -> Optional[ModuleType]:
    """Return a module, or None if it does not import."""
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit):
        return None


def public_members(path: str, module: ModuleType, known: Names) -> Dict[str, Any]:
    """Return the values of a module's public names."""
    names = {name for name in (*dir(module), *known.get(path, ())) if not name.startswith("_")}
    members = {name: attribute(module, name) for name in sorted(names)}
    return {name: value for name, value in members.items() if value is not MISSING}


def walk_interface(path: str, module: ModuleType, known: Names, found: Names) -> None:
    """Add the names that attributes lead to from a module of TensorFlow's."""
    members = public_members(path, module, known)
    found[path] = list(members)
    for name, value in members.items():
        inner = f"{path}.{name}"
        is_own = isinstance(value, ModuleType) and OF_TENSORFLOW.match(value.__name__)
        if is_own and inner.count(".") < DEEPEST and not NOT_ENTERED.fullmatch(inner):
            with contextlib.suppress(Exception):  # A module that loads late may not load.
                walk_interface(inner, value, known, found)


def walk_library(path: str, module: ModuleType, known: Names, found: Names) -> None:
    """Add the names of a library's module and of its submodules, without what they import from other packages."""
    top = path.partition(".")[0]
    members = public_members(path, module, known)
    keeps_all = path == top or top == "keras"
    found[path] = [
        name for name, value in members.items() if keeps_all or name in known.get(path, ()) or _is_of(top, value)
    ]
    submodules = {each.name for each in pkgutil.iter_modules(getattr(module, "__path__", None) or [])}
    for name in sorted(submodules):
        inner = f"{path}.{name}"
        submodule = None if NOT_IMPORTED.fullmatch(inner) else imported(inner)
        if submodule and name not in found[path]:
            found[path].append(name)
        if submodule and inner.count(".") < DEEPEST_IN_A_LIBRARY:
            walk_library(inner, submodule, known, found)


def _is_of(package: str, value: Any) -> bool:
    origin = value.__name__ if isinstance(value, ModuleType) else attribute(value, "__module__")
    return not isinstance(origin, str) or origin.startswith(package)


def modules_on_disk() -> Iterator[str]:
    """Yield the dotted path of each of TensorFlow's modules. People import from the private ones too."""
    top = os.path.dirname(importlib.import_module("tensorflow.python").__path__[0])
    for directory, __, files in os.walk(top):
        for file in files:
            if file.endswith(".py") and not file.endswith("_test.py"):
                relative = os.path.relpath(os.path.join(directory, file[: -len(".py")]), top)
                yield "tensorflow." + re.sub(r"/__init__$", "", relative).replace("/", ".")


def main(known_file: str, output: str, packages: List[str]) -> None:
    """Write the names of TensorFlow and of these packages."""
    warnings.simplefilter("ignore")
    with open(known_file) as stream:
        known = json.load(stream)
    tensorflow = importlib.import_module("tensorflow")
    found: Names = {}
    walk_interface("tensorflow", tensorflow, known, found)
    for package in packages:
        walk_library(package, importlib.import_module(package), known, found)
    keras = attribute(attribute(tensorflow, "keras"), "__version__")
    result = {"names": found, "modules": sorted(modules_on_disk()), "keras": keras if isinstance(keras, str) else ""}
    with open(output, "w") as stream:
        json.dump(result, stream)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
