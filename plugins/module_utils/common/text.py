"""Helpers for the text of messages."""

from __future__ import annotations

import re
from typing import Sequence


def first_few(items: Sequence[str], shown: int, total: int = 0) -> str:
    """`a, b and 7 more`. `total` is for a list that has been cut already."""
    rest = (total or len(items)) - shown
    return ", ".join(items[:shown]) + (f" and {rest} more" if rest > 0 else "")


def human_size(size: float) -> str:
    """Bytes as people say them: `635 MB`, `3.2 GB`."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def last_lines(output: str, count: int = 6) -> str:
    """The end of a program's output on one line, for quoting in a message."""
    return " | ".join([line.strip() for line in output.splitlines() if line.strip()][-count:])


def redact(text: str) -> str:
    """`text` without the user names, passwords and conda tokens of its URLs."""
    return re.sub(r"(://[^/\s]+)/t/[^/\s]+/", r"\1/t/***/", re.sub(r"://[^/\s]*@", "://", text))
