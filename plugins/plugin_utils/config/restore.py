"""Gives an environment of tfrig.yml earlier settings back. Only the values that differ change, and comments stay."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import RequestData
from ...module_utils.common.text import Setting
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from . import values, yaml_edit
from .project_file import ProjectFile
from .records.environment_types import PACKAGE_SEPARATOR
from .records.table import SETTINGS


def with_settings(project: ProjectFile, name: str, wanted: dict[str, Any]) -> ProjectFile:
    """Return the project in which the environment `name` has the `wanted` settings, and the others what they had."""
    current = project.envs[name]
    for key in wanted | current:
        if not _is_same(current.get(key), wanted.get(key)):
            project = _with_value(project, name, key, wanted.get(key))
    return project


def _with_value(project: ProjectFile, name: str, key: str, value: object) -> ProjectFile:
    """Return the project after the smallest edit from which the environment reads `value`."""
    for text in _edits(project, name, key, value):
        changed = replace(project, text=text)
        with contextlib.suppress(TfrigError):
            if _is_same(changed.envs[name].get(key), value):
                return changed
    message = f"tfrig cannot edit {key} as {project.path} has it."
    raise TfrigError("bad-value", message, f"Set it to {value!r} yourself. The earlier generation is live.")


def _edits(project: ProjectFile, name: str, key: str, value: object) -> Iterator[str]:
    """Yield the texts that may give the setting its value: with a list's items changed, without the key, and anew."""
    if project.has_several:
        place = ["envs", name, key]
        written = (project.data["envs"][name] or {}).get(key)
    else:
        place = [key]
        written = project.data.get(key)
    if isinstance(value, list) and isinstance(written, list):
        yield _with_items(project.text, place, written, value)
    without_key = yaml_edit.delete_key(project.text, place)
    yield without_key
    yield yaml_edit.put(without_key if isinstance(written, dict) else project.text, place, value)


def _with_items(text: str, place: list[str], current: list[Any], wanted: list[Any]) -> str:
    """Edit a list item by item. An earlier line for the same package takes the place of the current one."""
    missing = [item for item in wanted if item not in current]
    unwanted = [position for position, item in enumerate(current) if item not in wanted]
    for position in reversed(unwanted):
        package = _package_name(current[position])
        earlier = next((item for item in missing if _package_name(item) == package), None)
        if earlier is None:
            text = yaml_edit.delete(text, place, position, keeps_comment=True)
        else:
            text = yaml_edit.put(text, [*place, position], earlier)
            missing.remove(earlier)
    for item in missing:
        text = yaml_edit.append(text, place, item)
    return text


def _is_same(one: object, other: object) -> bool:
    """Return whether two values mean the same. The order of a list does not count, and all empty values are alike."""
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(str, one)) == sorted(map(str, other))
    return (one or None) == (other or None)


def settings_for(request: RequestData, asked: RequestData, now: dict[str, Any]) -> dict[str, Any]:
    """Work out the settings that gave a lock's `request`, for a generation that has no record of them.

    `now` are today's settings, and `asked` is their request. What may have come from a dependency file is not added.
    """
    settings = dict(now)
    has_file = bool(now.get("requirements"))
    differing = {key for key in request.keys() | asked.keys() if request.get(key) != asked.get(key)}
    for key, record in SETTINGS.items():
        if record.verbatim_in_lock and key in differing:
            settings[key] = "true" if request.get(key) is True else request.get(key)
    if "tensorflow" in differing and ("tensorflow" in now or not has_file):
        settings["tensorflow"] = request.get("tensorflow")
    if "wheel" in differing and not str(request.get("wheel")).endswith(".whl"):
        settings["wheel"] = request.get("wheel")
    if "packages" in differing:
        listed = values.items(Setting("packages"), now.get("packages") or [], PACKAGE_SEPARATOR)
        earlier = _earlier_packages(listed, request.get("packages", []), asked.get("packages", []), has_file)
        settings["packages"] = earlier or None
    return settings


def _earlier_packages(listed: list[Any], locked: list[str], asked: list[str], has_file: bool) -> list[Any]:
    """Return the `listed` packages without the lines that are new since the lock, and with those that have gone."""
    added_names = {_package_name(line) for line in asked if line not in locked}
    kept = [line for line in listed if _package_name(line) not in added_names]
    gone = [line for line in locked if line not in asked]
    if has_file:
        listed_names = {_package_name(line) for line in listed}
        gone = [line for line in gone if _package_name(line) in listed_names]
    return kept + gone


def _package_name(line: object) -> str:
    """Return the normalized name of a requirement, or the whole of any other line."""
    try:
        return canonicalize_name(Requirement(str(line)).name)
    except InvalidRequirement:
        return str(line)
