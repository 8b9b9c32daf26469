"""Reads the arguments of a setup.py without running it."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator


def strings_given_as(keyword: str, source: str) -> list[str]:
    """Return each string that may end up in a keyword argument, directly or through variables.

    Both sides of a condition count, so the result may have more than any one run would give.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source.lstrip("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return []
    values: dict[str, list[ast.expr]] = {}
    for name, value in _assignments(tree):
        values.setdefault(name, []).append(value)
    strings = []
    reached = [f"={keyword}"]
    while reached:
        for part in (part for value in values.pop(reached.pop(0), ()) for part in _parts(value)):
            if isinstance(part, ast.Name):
                reached.append(part.id)
            elif isinstance(part, ast.Constant) and isinstance(part.value, str):
                strings += [line.strip() for line in part.value.splitlines()]
    return list(dict.fromkeys(strings))


def _assignments(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yield each value that is put into a variable, with its name. An argument or a key has `=` before its name."""
    for node in ast.walk(tree):
        match node:
            case ast.keyword(arg=str(name), value=value):
                yield f"={name}", value
            case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(name)))], value=value):
                yield f"={name}", value
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                yield from ((f"={key.value!s}", value) for key, value in pairs if isinstance(key, ast.Constant))
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                yield name, value
            case ast.AugAssign(target=ast.Name(id=name), value=value):
                yield name, value
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend"), args=[value]):
                yield name, value


def _parts(value: ast.expr) -> Iterator[ast.expr]:
    """Yield the operands of which a list is put together. What a call returns is not known, so a call has none."""
    match value:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            for item in items:
                yield from _parts(item)
        case ast.BinOp(op=ast.Add(), left=left, right=right) | ast.IfExp(body=left, orelse=right):
            yield from _parts(left)
            yield from _parts(right)
        case ast.Starred(value=inner):
            yield from _parts(inner)
        case _:
            yield value
