"""Frozen dataclasses as JSON, for what passes to a host, back, or from one task to the next."""

from __future__ import annotations

import dataclasses
import json
from typing import TYPE_CHECKING, Any, ClassVar

TYPE_KEY = "@"


if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # Hosts have only the standard library.

    def dataclass_transform(**_options):
        return lambda cls: cls


def field(**options: Any) -> Any:
    """That of `dataclasses`, which the pylint of `ansible-test sanity` refuses in a class with no decorator."""
    return dataclasses.field(**options)  # pylint: disable=invalid-field-call


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Data:
    """A subclass is a frozen dataclass that can be sent. Its fields hold JSON's own types, tuples and other `Data`."""

    types: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, frozen: bool = True) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(frozen=frozen)(cls)
        if Data.types.setdefault(cls.__name__, cls) is not cls:
            raise TypeError(f"two classes are named {cls.__name__}")


def encode(value: Any) -> object:
    return {TYPE_KEY: type(value).__name__, **{x.name: getattr(value, x.name) for x in dataclasses.fields(value)}}


def decode(found: dict[str, Any]) -> object:
    """Annotations are read as text, since Python 3.8 cannot evaluate them."""
    if TYPE_KEY not in found:
        return found
    kind = Data.types[found.pop(TYPE_KEY)]
    tuples = {x.name: tuple(found[x.name]) for x in dataclasses.fields(kind) if str(x.type).startswith("tuple[")}
    return kind(**{**found, **tuples})


def dumps(value: object) -> str:
    return json.dumps(value, default=encode)


def loads(text: str) -> Any:
    return json.loads(text, object_hook=decode)
