"""Turns a table that describes one package, as uv, Poetry and Pipenv write it, into pip's line."""

from __future__ import annotations

from typing import Any

PIPFILE_MARKERS = (
    "os_name",
    "sys_platform",
    "platform_machine",
    "platform_system",
    "platform_python_implementation",
    "python_version",
    "python_full_version",
    "implementation_name",
)


def all_of(*markers: str | None) -> str:
    """Return a marker that holds where each of the given ones does."""
    return " and ".join(f"({marker})" for marker in markers if marker)


def entry_line(name: str, entry: dict[str, Any]) -> str:
    """Return pip's line for a package, with the extras, the version or place, and the markers of its table."""
    extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    line = name + extras + _version_or_place(entry)
    pipfile_markers = [f"{key} {entry[key]}" for key in PIPFILE_MARKERS if key in entry]
    marker = all_of(entry.get("markers"), *pipfile_markers)
    return f"{line} ; {marker}" if marker else line


def _version_or_place(entry: dict[str, Any]) -> str:
    if "git" in entry:
        revision = next((f"@{entry[key]}" for key in ("ref", "rev", "tag", "branch") if entry.get(key)), "")
        subdirectory = f"#subdirectory={entry['subdirectory']}" if entry.get("subdirectory") else ""
        return f" @ git+{entry['git'].removeprefix('git+')}{revision}{subdirectory}"
    place = entry.get("path") or entry.get("file") or entry.get("url")
    if place:
        return f" @ {place}"
    version: str = entry.get("version", "*")
    if version == "*":
        return ""
    return f"=={version}" if version[0].isdigit() else version
