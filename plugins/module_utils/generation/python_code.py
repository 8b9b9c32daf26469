"""Tells the code of a Python package from the files that many packages ship under the same name."""

from __future__ import annotations

import ast
import re
import warnings
from pathlib import Path

from ..common.fs import sha256_of

#: Top-level names that wheels ship beside their own modules by mistake.
STRAY = re.compile(
    r"__init__|__main__|tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|scripts|tools|setup|conftest|"
    r"build|bin|external"
)
NAMESPACE_CALLS = ("declare_namespace", "extend_path")
NAMESPACE_MODULES = ("__future__", "pkgutil", "pkg_resources")


def top_level_name(path: str) -> str:
    """Return the name by which a path below site-packages is imported, less its submodules."""
    return re.split(r"[./]", path)[0]


def is_module(path: str) -> bool:
    """Return whether a file is Python source or a compiled module, and not a plain shared library."""
    name = path.rpartition("/")[2]
    return name.endswith(".py") or (name.endswith(".so") and not name.startswith("lib"))


def code_of(path: Path) -> str:
    """Return a text that is the same for two modules with the same code, and empty for a stub that has none."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = ast.parse(path.read_bytes()).body if path.suffix == ".py" else None
    except (SyntaxError, ValueError, RecursionError):  # It is for a newer Python than the host's.
        statements = None
    if statements is None:
        return sha256_of(path)
    return "".join(ast.dump(statement) for statement in statements if not _is_inert(statement))


def _is_inert(statement: ast.stmt) -> bool:
    """Return whether a statement is a docstring, declares a namespace package, or runs only in a script."""
    if isinstance(statement, ast.Import):
        return all(alias.name in NAMESPACE_MODULES for alias in statement.names)
    if isinstance(statement, ast.ImportFrom):
        return statement.module in NAMESPACE_MODULES
    if isinstance(statement, ast.Try):
        handling = (each for handler in statement.handlers for each in handler.body)
        return all(map(_is_inert, (*statement.body, *handling, *statement.orelse, *statement.finalbody)))
    if isinstance(statement, ast.If):
        return "'__main__'" in ast.dump(statement.test) and not statement.orelse
    if isinstance(statement, (ast.Expr, ast.Assign)) and isinstance(statement.value, ast.Call):
        function = statement.value.func
        return getattr(function, "attr", getattr(function, "id", "")) in NAMESPACE_CALLS
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, ast.Pass)
