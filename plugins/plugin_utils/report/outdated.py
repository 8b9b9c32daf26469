"""The table of `tfrig outdated`."""

from ..locker.holds import Hold
from ..workflow.outdated import Behind

HEADINGS = ("Package", "Locked", "Update", "Newest", "Held back by")


def table(packages: tuple[Behind, ...]) -> list[str]:
    """Return the lines of the table, with its columns aligned."""
    rows = [HEADINGS, *map(_row, packages)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _row(package: Behind) -> tuple[str, str, str, str, str]:
    update = "-" if package.update == package.locked else package.update or "goes"
    return package.name, package.locked, update, package.newest, "; ".join(map(_described, package.held_by))


def _described(hold: Hold) -> str:
    return f"{hold.by}: {hold.bound}"
