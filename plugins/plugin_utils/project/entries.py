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


def marker_of(entry: dict[str, Any]) -> str:
    return all_of(entry.get("markers"), *(f"{key} {entry[key]}" for key in PIPFILE_MARKERS if key in entry))


def entry_line(name: str, entry: dict[str, Any]) -> str:
    line = f"{name}[{','.join(entry['extras'])}]" if entry.get("extras") else name
    if "git" in entry:
        revision = next((f"@{entry[key]}" for key in ("ref", "rev", "tag", "branch") if entry.get(key)), "")
        inner = f"#subdirectory={entry['subdirectory']}" if entry.get("subdirectory") else ""
        line += f" @ git+{entry['git'].removeprefix('git+')}{revision}{inner}"
    elif place := entry.get("path") or entry.get("file") or entry.get("url"):
        line += f" @ {place}"
    elif (version := entry.get("version", "*")) != "*":
        line += f"=={version}" if version[0].isdigit() else version
    marker = marker_of(entry)
    return f"{line} ; {marker}" if marker else line
