"""The types of value that many settings share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from ....module_utils.common.text import Setting
from .. import values
from .model import Context, Parser, ValueType

T = TypeVar("T")


def value_type(name: str, choices: Iterable[str] = ()) -> Callable[[Parser[T]], ValueType[T]]:
    """Return a decorator that makes a type of a parser."""
    return lambda parse: ValueType(name, parse, tuple(choices))


def from_reader(name: str, reader: Callable[[Setting, Any], T]) -> ValueType[T]:
    """Return the type that a reader of `values` parses, with no need of the context."""
    return ValueType(name, lambda subject, value, _context: reader(subject, value))


BOOLEAN: ValueType[bool] = from_reader("boolean", values.flag)
STRING: ValueType[str] = from_reader("string", values.string)
PATH: ValueType[Path] = from_reader("path", values.controller_path)
MAPPING: ValueType[dict[str, Any]] = from_reader("mapping", values.mapping)


def integer(least: int) -> ValueType[int]:
    """Return the type of the whole numbers from `least` on."""
    return from_reader("integer", lambda subject, value: values.count(subject, value, least))


def one_of(*choices: str, aliases: dict[str, str] | None = None) -> ValueType[str]:
    """Return the type of a few words. `aliases` has other words that people type for them."""

    def parse(subject: Setting, value: object, _context: Context) -> str:
        return values.choice(subject, value, choices, aliases)

    return ValueType("string", parse, choices)


def optional(inner: ValueType[T], *words_for_none: str) -> ValueType[T | None]:
    """Return a type that is None where no value is given, or where the value is a word such as `auto`."""

    def parse(subject: Setting, value: object, context: Context) -> T | None:
        if value is None or values.as_word(value) in words_for_none:
            return None
        return inner.parse(subject, value, context)

    name = f"{inner.name} or {words_for_none[0]}" if words_for_none else inner.name
    return ValueType(name, parse, inner.choices)


def or_empty(inner: ValueType[str]) -> ValueType[str]:
    """Return a type that is the empty string where no value is given."""

    def parse(subject: Setting, value: object, context: Context) -> str:
        return "" if value is None else inner.parse(subject, value, context)

    return ValueType(inner.name, parse, inner.choices)
