"""Finds the imports of one piece of Python, and the dotted names that it reaches through them.

A name is written `MODULE:ATTRIBUTE.ATTRIBUTE`: Python must import what stands before the colon, and then finds the rest
there. So `from a.b import c` gives `a.b:c`, and `import a` with `a.b.c()` gives `a` and `a:b.c`. A keyword of a call
is written `a:b.c(keyword=)`.
"""

# The classes of `ast` have no subclasses, and to compare a type is faster than isinstance.
# pylint: disable=unidiomatic-typecheck
from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from ...module_utils.common.errors import not_none

#: This matches a condition on a version, a platform or a backend. What depends on one need not exist everywhere.
GUARD = re.compile(
    rb"(?i)version|hasattr|type_checking|\bpy[23]|tf_?v?[12]\b|platform|os\.name|backend|colab|sys\.modules|find_spec|"
    rb"available|installed|is_tf|is_keras|^\s*if\s+(false|0)\s*:"
)
#: A handler for one of these catches a failed import, or a missing attribute.
CATCHING = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "Exception", "BaseException"}
PYTHON_2_BUILTINS = {"xrange", "raw_input", "unicode", "basestring", "execfile", "unichr", "long", "reduce", "cmp"}
#: This stands among the calls for `x.shape[0].value`, which only works with the shapes of TensorFlow 1.
DIMENSION_VALUE = "shape[].value"
#: These fields of a node hold nothing of interest.
NOT_NODES = {"ctx", "op", "ops", "type_comment", "type_ignores", "arg", "conversion", "is_async", "simple", "kwd_attrs"}


class Use(NamedTuple):
    """One place where the code reads or sets `root.attributes`."""

    root: str
    attributes: tuple[str, ...]
    is_optional: bool = False
    is_assigned: bool = False
    #: For a call, one keyword that it gives.
    keyword: str = ""


class Imported(NamedTuple):
    """What an import statement has given a variable."""

    name: str
    is_optional: bool


class Scope:
    """The variables of a module, a class or a function, and the uses of variables in it."""

    def __init__(self, outer: Scope | None, is_class: bool = False) -> None:
        self.is_class: bool = is_class
        self.outer: Scope | None = outer.outer if outer and outer.is_class else outer
        self.is_lazy: bool = outer is not None and (outer.is_lazy or not is_class)
        #: All that is ever put into each variable. None stands for any value that is no import and no dotted name.
        self.values: dict[str, set[Imported | Use | None]] = {}
        self.uses: set[Use] = set()
        self.calls: set[Use] = set()

    def bind(self, variable: str, value: Imported | Use | None = None) -> None:
        self.values.setdefault(variable, set()).add(value)

    def owner_of(self, variable: str) -> Scope | None:
        """Return the innermost scope, from this one outwards, that has the variable."""
        scope: Scope | None = self
        while scope and variable not in scope.values:
            scope = scope.outer
        return scope

    def meanings(self, use: Use, depth: int = 0) -> list[Imported]:
        """Return the names that a use may stand for. A variable that also holds other things gives none."""
        owner = self.owner_of(use.root)
        if owner is None or None in owner.values[use.root] or depth > 3:
            return []
        starts: list[Imported] = []
        for value in owner.values[use.root]:
            found = owner.meanings(value, depth + 1) if isinstance(value, Use) else [not_none(value)]
            if not found:
                return []
            starts += found
        is_unsure = len({start.name for start in starts}) > 1 or use.is_optional
        return [Imported(joined(start.name, use.attributes), start.is_optional or is_unsure) for start in starts]


def joined(name: str, attributes: Iterable[str]) -> str:
    """Return a name with further attributes."""
    rest = ".".join(attributes)
    if not rest:
        return name
    return f"{name}.{rest}" if ":" in name else f"{name}:{rest}"


def top_of(name: str) -> str:
    """Return the outermost module of a name. It is empty for a relative import."""
    return name.partition(":")[0].partition(".")[0]


class NameFinder:
    """Collects the names of one module, which may come in several pieces. It also notes the `watched` calls."""

    def __init__(self, watched: Collection[str]) -> None:
        self._watched = watched
        self._module = Scope(None)
        self._scopes = [self._module]
        self._lines: list[bytes] = []
        self._piece = 0
        self._has_star = False
        #: Each import with its place, and whether it stands in a function.
        self._imports: list[tuple[tuple[int, int, int], Imported, bool]] = []
        self.calls: set[str] = set()
        #: The oldest Python that has the syntax, where that is later than 3.6.
        self.python = ""
        self._handlers: dict[type, Callable[[Any, Scope, bool], Iterable[ast.AST]]] = {
            ast.Import: self._import,
            ast.ImportFrom: self._import_from,
            ast.Assign: self._assign,
            ast.Call: self._call,
            ast.If: self._condition,
            ast.IfExp: self._condition,
            ast.Try: self._try,
            ast.With: self._with,
            ast.FunctionDef: self._function,
            ast.AsyncFunctionDef: self._function,
            ast.Lambda: self._function,
            ast.ClassDef: self._class,
            ast.AnnAssign: lambda node, _scope, _optional: filter(None, (node.target, node.value)),
            ast.NamedExpr: lambda node, _scope, _optional: self._needing("3.8", node),
            ast.Match: lambda node, _scope, _optional: self._needing("3.10", node),
        }

    def add(self, tree: ast.Module, source: bytes) -> None:
        """Take in a file, or one cell of a notebook."""
        self._lines = source.splitlines()
        self._piece += 1
        self._walk(tree.body, self._module, False)

    @property
    def imports(self) -> list[str]:
        """What the module imports whenever it is run, in order."""
        found = (each.name for __, each, is_lazy in sorted(self._imports) if not (each.is_optional or is_lazy))
        return list(dict.fromkeys(found))

    def names(self) -> tuple[set[str], set[str], set[str]]:
        """Return the names that the module needs, those that it can do without, and those that it sets itself."""
        found = {each for _place, each, _is_lazy in self._imports}
        assigned: set[str] = set()
        for scope in self._scopes:
            for use in scope.uses:
                if use.is_assigned:
                    assigned.update(each.name for each in scope.meanings(use))
                elif use.attributes:
                    found.update(scope.meanings(use))
                elif not (self._has_star or scope.owner_of(use.root)):
                    found.add(Imported(f"builtins:{use.root}", use.is_optional))
        needed = {each.name for each in found if not each.is_optional}
        return needed, {each.name for each in found} - needed, assigned

    @property
    def keywords(self) -> set[str]:
        """The keywords with which the module calls what it has imported, wherever it cannot do without."""
        calls = ((called, call) for scope in self._scopes for call in scope.calls for called in scope.meanings(call))
        return {f"{called.name}({call.keyword}=)" for called, call in calls if not called.is_optional}

    def _walk(self, nodes: Iterable[Any], scope: Scope, is_optional: bool) -> None:
        """Go through these nodes and all below them. Most of the time of reading a project is spent here."""
        waiting = list(nodes)
        while waiting:
            node = waiting.pop()
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is not ast.Load:
                    scope.bind(node.id)
                elif node.id in PYTHON_2_BUILTINS:
                    scope.uses.add(Use(node.id, (), is_optional))
            elif kind is ast.Attribute:
                waiting += self._attribute(node, scope, is_optional)
            elif kind in self._handlers:
                waiting += self._handlers[kind](node, scope, is_optional)
            elif kind is not ast.Constant:
                waiting += _children(node)

    def _attribute(self, node: ast.Attribute, scope: Scope, is_optional: bool) -> list[ast.AST]:
        if node.attr in self._watched and not is_optional:
            self.calls.add(node.attr)
        if node.attr == "value" and _is_a_dimension(node.value) and not is_optional:
            self.calls.add(DIMENSION_VALUE)
        root, attributes = _chain(node)
        if not isinstance(root, ast.Name):
            return [root]
        if root.id != "self":
            scope.uses.add(Use(root.id, attributes, is_optional, type(node.ctx) is ast.Store))
        return []

    def _call(self, node: ast.Call, scope: Scope, is_optional: bool) -> list[ast.AST]:
        if not node.keywords:
            return [node.func, *node.args]
        function = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        root, attributes = _chain(node.func)
        for keyword in node.keywords:
            if keyword.arg and isinstance(root, ast.Name) and root.id != "self":
                scope.calls.add(Use(root.id, attributes, is_optional, keyword=keyword.arg))
            call = f"{function}({keyword.arg}=)"
            if call in self._watched and not is_optional:
                self.calls.add(call)
        return [node.func, *node.args, *(keyword.value for keyword in node.keywords)]

    def _import(self, node: ast.Import, scope: Scope, is_optional: bool) -> list[ast.AST]:
        for alias in node.names:
            self._note_import(alias, Imported(alias.name, is_optional), scope)
            top = top_of(alias.name)
            scope.bind(alias.asname or top, Imported(alias.name if alias.asname else top, is_optional))
        return []

    def _import_from(self, node: ast.ImportFrom, scope: Scope, is_optional: bool) -> list[ast.AST]:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            self._has_star |= alias.name == "*"
            imported = Imported(module if alias.name == "*" else f"{module}:{alias.name}", is_optional)
            self._note_import(alias, imported, scope)
            scope.bind(alias.asname or alias.name, imported)
        return []

    def _note_import(self, node: ast.alias | ast.Try, imported: Imported, scope: Scope) -> None:
        self._imports.append(((self._piece, node.lineno, node.col_offset), imported, scope.is_lazy))

    def _assign(self, node: ast.Assign, scope: Scope, is_optional: bool) -> list[ast.AST]:
        """Note a second name for a dotted one, as in `slim = tf.contrib.slim`."""
        target = node.targets[0]
        if type(node.value) is ast.Attribute and type(target) is ast.Name and len(node.targets) == 1:
            root, attributes = _chain(node.value)
            if isinstance(root, ast.Name):
                scope.bind(target.id, Use(root.id, attributes, is_optional))
                return [node.value]
        return [*node.targets, node.value]

    def _condition(self, node: ast.If | ast.IfExp, scope: Scope, is_optional: bool) -> list[ast.AST]:
        lines = self._lines[node.test.lineno - 1 : node.test.end_lineno]
        if is_optional or not any(map(GUARD.search, lines)):
            return _children(node)
        self._walk(_children(node), scope, True)
        return []

    def _try(self, node: ast.Try, scope: Scope, is_optional: bool) -> list[ast.AST]:
        for handler in node.handlers:
            if handler.name:
                scope.bind(handler.name)
        if not any(map(_goes_on_without, node.handlers)):
            return _children(node)
        if module := _imported_either_way(node):
            self._note_import(node, Imported(module, is_optional), scope)
        self._walk([*node.body, *node.handlers, *node.orelse], scope, True)
        return list(node.finalbody)

    def _with(self, node: ast.With, scope: Scope, _is_optional: bool) -> list[ast.AST]:
        if b"suppress(" not in self._lines[node.lineno - 1]:
            return _children(node)
        self._walk(node.body, scope, True)
        return list(node.items)

    def _function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope, is_optional: bool) -> list[ast.AST]:
        """Take a function in a scope of its own. Its annotations need not exist, and are left out."""
        inner = Scope(scope)
        self._scopes.append(inner)
        arguments = node.args
        for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, arguments.vararg):
            if argument:
                inner.bind(argument.arg)
        if arguments.kwarg:
            inner.bind(arguments.kwarg.arg)
        outside: list[ast.AST] = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
        if isinstance(node, ast.Lambda):
            self._walk([node.body], inner, is_optional)
            return outside
        scope.bind(node.name)
        self._walk(node.body, inner, is_optional)
        return [*outside, *node.decorator_list]

    def _class(self, node: ast.ClassDef, scope: Scope, is_optional: bool) -> list[ast.AST]:
        scope.bind(node.name)
        inner = Scope(scope, is_class=True)
        self._scopes.append(inner)
        self._walk(node.body, inner, is_optional)
        return [*node.bases, *node.keywords, *node.decorator_list]

    def _needing(self, python: str, node: ast.AST) -> list[ast.AST]:
        if self.python != "3.10":
            self.python = python
        return _children(node)


def _children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for field in node._fields:
        if field not in NOT_NODES:
            value = getattr(node, field)
            if type(value) is list:
                found += [item for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST):
                found.append(value)
    return found


def _chain(node: ast.expr) -> tuple[ast.expr, tuple[str, ...]]:
    """Return what a row of attributes starts at, and those attributes."""
    attributes = []
    while type(node) is ast.Attribute:
        attributes.append(node.attr)
        node = node.value
    return node, tuple(reversed(attributes))


def _is_a_dimension(node: ast.expr) -> bool:
    """Return whether an expression is an item of `x.shape` or of `x.get_shape()`."""
    if not isinstance(node, ast.Subscript):
        return False
    shape = node.value.func if isinstance(node.value, ast.Call) else node.value
    return isinstance(shape, ast.Attribute) and shape.attr in ("shape", "get_shape")


def _imported_either_way(node: ast.Try) -> str:
    """Return the module that a `try` and each of its handlers start by importing, as for a name that has moved."""
    paths = []
    for first in (node.body[0], *(handler.body[0] for handler in node.handlers)):
        if isinstance(first, ast.Import):
            paths.append(first.names[0].name.split("."))
        elif isinstance(first, ast.ImportFrom) and first.module and not first.level:
            paths.append(first.module.split("."))
        else:
            return ""
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))
    return ".".join(parts[0] for parts in shared)


def _goes_on_without(handler: ast.ExceptHandler) -> bool:
    """Return whether a handler lets the program go on without what is missing. One that only complains does not."""
    caught = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)} if handler.type else CATCHING
    last = handler.body[-1]
    exits = isinstance(last, ast.Expr) and re.match(r"(sys\.)?(exit|quit)\(", ast.unparse(last))
    return not caught.isdisjoint(CATCHING) and not (exits or isinstance(last, ast.Raise))
