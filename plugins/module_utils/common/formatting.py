"""Puts lists, sizes and quotations into the form in which messages show them."""

from __future__ import annotations

from typing import Sequence

from .redaction import redact

LONGEST_QUOTE = 120


def first_few(items: Sequence[str], shown: int, total: int = 0) -> str:
    """Return a list such as `a, b and 7 more`. Give `total` for a list that has been cut already."""
    rest = (total or len(items)) - shown
    listed = ", ".join(items[:shown])
    return f"{listed} and {rest} more" if rest > 0 else listed


def human_size(size: float) -> str:
    """Return a number of bytes as people say it, such as `635 MB` or `3.2 GB`."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    if size >= 1e6:
        return f"{size / 1e6:.0f} MB"
    return f"{size / 1e3:.0f} kB"


def last_lines(output: str, count: int = 6) -> str:
    """Return the end of a program's output on one line, for quoting in a message."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return " | ".join(lines[-count:])


def truncate(text: str) -> str:
    """Return enough of a user's text to recognize it. Secrets are removed first, since a cut could disguise one."""
    shown = redact(text[: 40 * LONGEST_QUOTE])
    return shown if len(shown) <= LONGEST_QUOTE else f"{shown[:LONGEST_QUOTE]}..."
