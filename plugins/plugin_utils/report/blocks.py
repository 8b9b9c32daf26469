"""Hosts that are alike share a block of text. What may differ among them is marked, and is shown as a range."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime

from ...module_utils.common.formatting import first_few, human_size

NAMES_SHOWN = 3
#: Stands for the host's name.
HOST = "\0host\0"
MARK = re.compile(r"\0(number|time|size)=(\d+)\0")
FORMS: dict[str, Callable[[int], str]] = {
    "number": str,
    "time": lambda seconds: datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M"),
    "size": human_size,
}


def varying(kind: str, value: int) -> str:
    return f"\0{kind}={value}\0"


def blocks(texts: dict[str, str]) -> list[tuple[list[str], str]]:
    """From each host's text, each block's hosts and text. The largest comes first, so the exceptions are in sight."""
    alike: dict[str, list[str]] = defaultdict(list)
    for host, text in texts.items():
        alike[MARK.sub(r"\1", text)].append(host)
    return [(hosts, _merged(hosts, texts)) for hosts in sorted(alike.values(), key=len, reverse=True)]


def _merged(hosts: list[str], texts: dict[str, str]) -> str:
    columns = zip(*([int(value) for __, value in MARK.findall(texts[host])] for host in hosts), strict=True)
    text = MARK.sub(lambda found: _range(FORMS[found[1]], next(columns)), texts[hosts[0]])
    text = text.replace(HOST, first_few(hosts, NAMES_SHOWN))
    return f"{text}\n  Hosts: {', '.join(hosts)}" if hosts[NAMES_SHOWN:] else text


def _range(form: Callable[[int], str], values: Iterable[int]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys((form(ordered[0]), form(ordered[-1]))))
