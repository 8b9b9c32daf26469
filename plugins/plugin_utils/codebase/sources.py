"""Reads one source file or notebook. One that Python cannot parse still gives what its lines show."""

from __future__ import annotations

import ast
import contextlib
import json
import re
import textwrap
import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.data import Data
from ...module_utils.common.formatting import human_size
from .names import NameFinder

#: Code that people write stays far below this. The tree of a file takes 200 times its size.
LARGEST_SOURCE = 1_000_000
#: A notebook also holds its outputs.
LARGEST_NOTEBOOK = 30_000_000
#: This matches what Python 3 says of the syntax of Python 2.
OF_PYTHON_2 = re.compile(r"Missing parentheses in call|exception types must be parenthesized|leading zeros|use of tabs")
IMPORT_LINE = re.compile(
    rb"(?m)^([ \t]*)(from[ \t]+[\w.]+[ \t]+import[ \t]*\([\w\s,]*\)|(?:from|import)[ \t][\w., \t*]+)"
)
DOTTED_NAME = re.compile(rb"(?<![\w.\"'/])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*){1,9}")
#: This matches a line for IPython. Its groups are the indent, and the variable that takes the result.
MAGIC = re.compile(r"(?m)^([ \t]*)(?:([\w, ]+=)[ \t]*)?(?:[!?]|%[A-Za-z%])(?:.*\\\n)*.*$|^[\w.]+\?\??$")
#: A cell that starts with any other `%%` is not Python.
PYTHON_CELL = re.compile(r"\s*(?!%%)\S|\s*%%(time|timeit|capture|prun)\b")
SETUP_LINE = re.compile(r"(?m)^.*(?:\b(?:pip3?|apt|apt-get|conda|mamba)\b.*\binstall\b|%tensorflow_version).*$")


class Source(Data):
    """What one file uses. names.py says how a name is written."""

    #: The names that it needs, and those that it can do without.
    needed: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    #: The names that it sets itself, as in `np.float = float`.
    assigned: tuple[str, ...] = ()
    #: What it imports whenever it is run, in order.
    imports: tuple[str, ...] = ()
    #: The calls of the catalog's `keras_calls` that it makes, and `DIMENSION_VALUE` if it reads that.
    calls: tuple[str, ...] = ()
    #: The keywords that it gives to what it has imported.
    keywords: tuple[str, ...] = ()
    #: The oldest Python that has its syntax, where that is later than 3.6.
    python: str = ""
    #: Why it cannot run or was not read, as the rest of a sentence about the file.
    fault: str = ""
    #: For a notebook, its lines that install something, and the Python that it last ran on.
    setup: tuple[str, ...] = ()
    kernel: str = ""


def read_source(path: Path, watched: Collection[str]) -> Source:
    """Return what a file uses. A fault of the file is a part of the result."""
    is_notebook = path.suffix == ".ipynb"
    limit = LARGEST_NOTEBOOK if is_notebook else LARGEST_SOURCE
    try:
        if not path.is_file():
            return Source(fault="is a broken link, or no plain file")
        if path.stat().st_size > limit:
            return Source(fault=f"is larger than {human_size(limit)}, and was not read")
        content = path.read_bytes()
    except OSError as error:
        return Source(fault=f"cannot be read ({error.strerror})")
    return _notebook(content, watched) if is_notebook else source_of([content], watched)


def source_of(pieces: list[bytes], watched: Collection[str] = ()) -> Source:
    """Return what the pieces of one module use."""
    finder = NameFinder(watched)
    fault = ""
    for number, piece in enumerate(pieces, 1):
        try:
            finder.add(_parsed(piece), piece)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            fault = fault or _fault(error, f"cell {number}" if len(pieces) > 1 else "")
            for line in _legible_parts(piece):
                with contextlib.suppress(SyntaxError):
                    finder.add(_parsed(line), line)
    needed, optional, assigned = finder.names()
    return Source(
        needed=tuple(sorted(needed)),
        optional=tuple(sorted(optional)),
        assigned=tuple(sorted(assigned)),
        imports=tuple(finder.imports),
        calls=tuple(sorted(finder.calls)),
        keywords=tuple(sorted(finder.keywords)),
        python=finder.python,
        fault=fault,
    )


def _parsed(source: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source)


def _fault(error: Exception, cell: str) -> str:
    """Say what is wrong with a file's syntax. Its text is not quoted, since it may hold a secret."""
    if not isinstance(error, SyntaxError):
        return "is not text" if isinstance(error, ValueError) else "is nested too deep to be read"
    place = f" ({cell or f'line {error.lineno}'})" if cell or error.lineno else ""
    if OF_PYTHON_2.search(error.msg):
        return f"is Python 2{place}"
    return f"is not UTF-8{place}" if re.search("utf-8|null bytes", error.msg) else f"has a syntax error{place}"


def _legible_parts(source: bytes) -> Iterator[bytes]:
    """Yield the import statements and the dotted names of a file, each as a little module.

    An import that is indented may stand under a condition, and so is put under one.
    """
    code = re.sub(rb"(?m)#.*$", b"", source)
    for indent, statement in IMPORT_LINE.findall(code):
        yield b"if False: " + statement if indent else statement
    yield from sorted(set(DOTTED_NAME.findall(IMPORT_LINE.sub(b"", code))))


def _notebook(content: bytes, watched: Collection[str]) -> Source:
    try:
        notebook = json.loads(content)
        sheets = notebook.get("worksheets") or [notebook]  # Format 3 has worksheets, and calls the source `input`.
        code_cells = [cell for sheet in sheets for cell in sheet["cells"] if cell["cell_type"] == "code"]
        cells = ["".join(cell.get("source", cell.get("input", ""))) for cell in code_cells]
        language = notebook.get("metadata", {}).get("language_info", {})
        is_python = language.get("name", "python") == "python"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Source(fault="is no valid notebook")
    if not is_python:
        return Source()
    if sum(map(len, cells)) > LARGEST_SOURCE:
        return Source(fault=f"has more than {human_size(LARGEST_SOURCE)} of code, and was not read")
    source = source_of([_plain_python(cell).encode(errors="replace") for cell in cells], watched)
    setup = tuple(line for cell in cells if "install" in cell or "%tensor" in cell for line in SETUP_LINE.findall(cell))
    kernel = re.match(r"\d\.\d+", str(language.get("version", "")))
    return replace(source, setup=setup, kernel=kernel[0] if kernel else "")


def _plain_python(cell: str) -> str:
    """Return a cell without what only IPython understands."""
    if not PYTHON_CELL.match(cell):
        return ""
    without_magics = MAGIC.sub(lambda found: f"{found[1] or ''}{found[2] or ''}None", cell)
    return textwrap.dedent(re.sub(r"(?m)^(pip|cd|ls|pwd|conda)\b(?! *[=.(,\[]).*$", "", without_magics))
