"""Gives an environment of tfrig.yml earlier settings back. Only the values that differ change, and comments stay."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import RequestData
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from . import values, yaml_edit
from .packages import SEPARATOR
from .project_file import ProjectFile

#: The settings that a lock's request has just as tfrig.yml can hold them.
PLAIN_KEYS = ("accelerator", "python", "with", "versions", "mpi", "as_of", "allow_unsupported_gpu", "gfx_override")


def with_settings(project: ProjectFile, name: str, wanted: dict[str, Any]) -> ProjectFile:
    """Return the project in which the environment `name` has the `wanted` settings, and the others what they had."""
    now = project.envs[name]
    for key in dict.fromkeys([*wanted, *now]):
        if not _is_same(now.get(key), wanted.get(key)):
            project = _with_value(project, name, key, wanted.get(key))
    return project


def _with_value(project: ProjectFile, name: str, key: str, value: Any) -> ProjectFile:
    """Take the smallest edit that reads back rightly."""
    for text in _edits(project, name, key, value):
        changed = replace(project, text=text)
        with contextlib.suppress(TfrigError):
            if _is_same(changed.envs[name].get(key), value):
                return changed
    message = f"tfrig cannot edit {key} as {project.path} has it."
    raise TfrigError("bad-value", message, f"Set it to {value!r} yourself. The earlier generation is live.")


def _edits(project: ProjectFile, name: str, key: str, value: Any) -> Iterator[str]:
    place = ["envs", name, key] if project.has_several else [key]
    own = (project.data["envs"][name] or {}) if project.has_several else project.data
    if isinstance(value, list) and isinstance(own.get(key), list):
        yield _with_items(project.text, place, own[key], value)
    without = yaml_edit.delete_key(project.text, place)
    yield without
    yield yaml_edit.put(without if isinstance(own.get(key), dict) else project.text, place, value)


def _with_items(text: str, place: list[str], now: list[Any], wanted: list[Any]) -> str:
    missing = [item for item in wanted if item not in now]
    for position in reversed([number for number, item in enumerate(now) if item not in wanted]):
        earlier = next((item for item in missing if _package(item) == _package(now[position])), None)
        if earlier is None:
            text = yaml_edit.delete(text, place, position, keeps_comment=True)
        else:
            text = yaml_edit.put(text, [*place, position], earlier)
            missing.remove(earlier)
    for item in missing:
        text = yaml_edit.append(text, place, item)
    return text


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(str, one)) == sorted(map(str, other))
    return bool((one or None) == (other or None))


def settings_for(request: RequestData, asked: RequestData, now: dict[str, Any]) -> dict[str, Any]:
    """Work out the settings that gave a lock's `request`, for a generation that has no record of them.

    `now` are today's settings, and `asked` is their request. What may have come from a dependency file is not added.
    """
    settings, has_file = dict(now), bool(now.get("requirements"))
    differing = {key for key in request.keys() | asked.keys() if request.get(key) != asked.get(key)}
    for key in differing.intersection(PLAIN_KEYS):
        settings[key] = "true" if request.get(key) is True else request.get(key)
    if "tensorflow" in differing and ("tensorflow" in now or not has_file):
        settings["tensorflow"] = request.get("tensorflow")
    if "wheel" in differing and not str(request.get("wheel")).endswith(".whl"):
        settings["wheel"] = request.get("wheel")
    if "packages" in differing:
        listed = values.items("tfrig_packages", now.get("packages") or [], SEPARATOR)
        new = {_package(line) for line in asked.get("packages", ()) if line not in request.get("packages", ())}
        gone = [line for line in request.get("packages", ()) if line not in asked.get("packages", ())]
        back = [line for line in gone if not has_file or _package(line) in map(_package, listed)]
        settings["packages"] = [*(line for line in listed if _package(line) not in new), *back] or None
    return settings


def _package(line: Any) -> str:
    try:
        return canonicalize_name(Requirement(str(line)).name)
    except InvalidRequirement:
        return str(line)
