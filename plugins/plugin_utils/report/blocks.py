"""Lets hosts that are alike share one block of text. The numbers that differ among them are shown as ranges."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal

from ...module_utils.common.data import Data
from ...module_utils.common.formatting import first_few, human_size

NAMES_SHOWN = 3
Unit = Literal["number", "time", "size"]
FORMATS: dict[Unit, Callable[[int], str]] = {
    "number": str,
    "time": lambda seconds: datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M"),
    "size": human_size,
}


class HostName(Data):
    """The place of the host's name in a text."""


class Quantity(Data):
    """A value that may differ among hosts that share a block."""

    unit: Unit
    value: int


Part = str | HostName | Quantity
Line = list[Part]


class HostText(Data):
    """What is shown of one host. It is worded already, and crosses from the host's process to the callback as JSON."""

    parts: tuple[Part, ...]

    @classmethod
    def of_lines(cls, lines: Iterable[Line]) -> "HostText":
        """Return the text that is made of these lines."""
        parts: list[Part] = []
        for line in lines:
            parts += ["\n", *line]
        return cls(tuple(parts[1:]))

    @property
    def shape(self) -> tuple[Part, ...]:
        """The parts without their values. Texts of one shape share a block."""
        return tuple(Quantity(part.unit, 0) if isinstance(part, Quantity) else part for part in self.parts)

    def for_host(self, name: str) -> str:
        """Return the text as it is shown for one host alone."""
        return _merge([name], [self])


def blocks(texts: dict[str, HostText]) -> list[tuple[list[str], str]]:
    """Return the hosts and the text of each block. The largest comes first, so that the exceptions stay in sight."""
    alike: dict[tuple[Part, ...], list[str]] = defaultdict(list)
    for host, text in texts.items():
        alike[text.shape].append(host)
    groups = sorted(alike.values(), key=len, reverse=True)
    return [(hosts, _merge(hosts, [texts[host] for host in hosts])) for hosts in groups]


def some_names(hosts: list[str]) -> str:
    """Return the first few names of these hosts, and how many more there are."""
    return first_few(hosts, NAMES_SHOWN)


def _merge(hosts: list[str], texts: list[HostText]) -> str:
    """Return one string for texts of one shape."""
    merged = ""
    for column in zip(*(text.parts for text in texts), strict=True):
        first = column[0]
        if isinstance(first, HostName):
            merged += some_names(hosts)
        elif isinstance(first, Quantity):
            merged += _range(first.unit, [part.value for part in column if isinstance(part, Quantity)])
        else:
            merged += first
    if len(hosts) > NAMES_SHOWN:
        merged += f"\n  Hosts: {', '.join(hosts)}"
    return merged


def _range(unit: Unit, values: list[int]) -> str:
    lowest = FORMATS[unit](min(values))
    highest = FORMATS[unit](max(values))
    return lowest if lowest == highest else f"{lowest} to {highest}"
