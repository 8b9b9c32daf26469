"""Frozen dataclasses as JSON, for what passes to a host, back, or from one task to the next."""

from __future__ import annotations

import dataclasses
import json
from enum import Enum
from typing import TYPE_CHECKING, Any

#: The key under which an encoded object has the name of its class.
TYPE_KEY = "@"
#: Every subclass of `Data` and `DataEnum` that has been imported, by its name.
_classes: dict[str, Any] = {}


if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_options):
        """Stand in for a decorator that only mypy needs, since hosts have only the standard library."""
        return lambda cls: cls


def field(**options: Any) -> Any:
    """Call `dataclasses.field`, which the pylint of `ansible-test sanity` refuses in a class with no decorator."""
    return dataclasses.field(**options)  # pylint: disable=invalid-field-call


def _register(cls: type) -> None:
    if _classes.setdefault(cls.__name__, cls) is not cls:
        raise TypeError(f"two classes are named {cls.__name__}")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Data:
    """The base of frozen dataclasses that can be sent as JSON. A subclass may be generic.

    A field holds JSON's own types, other `Data` or a `DataEnum`. It comes back as a tuple if its annotation starts
    with `tuple[`. A tuple anywhere else comes back as a list.
    """

    def __init_subclass__(cls, frozen: bool = True) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(frozen=frozen)(cls)
        _register(cls)


class DataEnum(Enum):
    """The base of enums that can be sent as JSON."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if issubclass(cls, (str, int)):
            raise TypeError(f"JSON would take a member of {cls.__name__} for its value")
        _register(cls)


def encode(value: Any) -> object:
    """Return a `Data` or a `DataEnum` as a dictionary that names its class. It is the `default` of `json.dumps`."""
    encoded = {TYPE_KEY: type(value).__name__}
    if isinstance(value, DataEnum):
        encoded["name"] = value.name
    else:
        for member in dataclasses.fields(value):
            encoded[member.name] = getattr(value, member.name)
    return encoded


def decode(encoded: dict[str, Any]) -> object:
    """Return the object that `encode` made this dictionary of. It is the `object_hook` of `json.loads`."""
    if TYPE_KEY not in encoded:
        return encoded
    cls = _classes[encoded.pop(TYPE_KEY)]
    if issubclass(cls, DataEnum):
        return cls[encoded["name"]]
    for member in dataclasses.fields(cls):
        # The annotation is read as text, since Python 3.8 cannot evaluate it.
        if str(member.type).startswith("tuple[") and isinstance(encoded[member.name], list):
            encoded[member.name] = tuple(encoded[member.name])
    return cls(**encoded)


def dumps(value: object) -> str:
    """Return a value as JSON, with the class of each `Data` and `DataEnum` in it."""
    return json.dumps(value, default=encode)


def loads(text: str) -> Any:
    """Return the value that `dumps` was given. The modules of its classes must have been imported."""
    return json.loads(text, object_hook=decode)
