"""Each environment's settings, from a project and from the variables, with their paths made absolute."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...module_utils.common.text import Setting
from ...module_utils.generation.checkouts import PROJECT_FILE
from . import values
from .project_file import ProjectFile
from .records.table import ENVIRONMENT_KEYS, SETTINGS

#: The lines of these settings may name paths.
WITH_RELATIVE_PATHS = ("packages", "package_indexes", "groups", "overrides")
#: Takes a setting's name and a path as it was typed, and returns the absolute path.
Locate = Callable[[Setting, Any], Path]


def read_project(given: dict[str, Any], inventory_dir: str | None) -> ProjectFile | None:
    """Read the tfrig.yml that the setting `project` leads to, if it is set. `given` has the settings by their keys."""
    if not given.get("project"):
        return None
    subject = Setting("project")
    typed = Path(values.local_path(subject, given["project"]))
    file = typed if typed.name == PROJECT_FILE else typed / PROJECT_FILE
    return ProjectFile.read(values.input_file(subject, str(file), inventory_dir).parent.resolve())


def environments(
    given: dict[str, Any], inventory_dir: str | None, project: ProjectFile | None
) -> dict[str, dict[str, Any]]:
    """Return the settings of each environment, by its name.

    An entry of the setting `envs` wins over the other variables, and they win over the project.
    """
    from_project = {}
    if project:
        from_project = {name: in_project(settings, project.directory) for name, settings in project.envs.items()}
    shared = {key: given[key] for key in ENVIRONMENT_KEYS if key in given}
    entries: dict[str, Any] = SETTINGS["envs"].read(given)
    beside_inventory = partial(values.input_file, inventory_dir=inventory_dir)
    found = {}
    for name in list(from_project | entries) or ["default"]:
        entry = values.mapping(Setting(f"envs.{name}"), entries.get(name) or {}, ENVIRONMENT_KEYS)
        found[name] = from_project.get(name, {}) | _with_absolute_paths(shared | entry, beside_inventory, inventory_dir)
    return found


def in_project(settings: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Return the settings of an environment in tfrig.yml, with each path from the project's directory."""
    return _with_absolute_paths(settings, partial(_in_project, directory), str(directory))


def _with_absolute_paths(given: dict[str, Any], locate: Locate, directory: str | None) -> dict[str, Any]:
    """Return an environment's settings with each path located.

    A path among the packages is only found when they are parsed. It starts at `directory`, which is added for that.
    """
    settings = dict(given)
    if given.get("requirements"):
        subject = Setting("requirements")
        paths = [str(locate(subject, path)) for path in values.paths(subject, given["requirements"])]
        settings["requirements"] = paths if len(paths) > 1 else paths[0]
    for key in ("code", "models"):
        if given.get(key):
            settings[key] = [str(locate(Setting(key), path)) for path in values.paths(Setting(key), given[key])]
    if directory and any(map(given.get, WITH_RELATIVE_PATHS)):
        settings["directory"] = directory
    if given.get("wheel"):
        settings["wheel"] = _located_if_path(Setting("wheel"), given["wheel"], locate)
    if given.get("build"):
        build = values.mapping(Setting("build"), given["build"])
        for key in ("source", "bazel"):
            if key in build:
                build[key] = _located_if_path(Setting(f"build.{key}"), build[key], locate)
        settings["build"] = build
    if given.get("files"):
        files = values.mapping(Setting("files"), given["files"])
        settings["files"] = {
            component: str(locate(Setting(f"files.{component}"), file)) if file else file
            for component, file in files.items()
        }
    return settings


def _located_if_path(subject: Setting, value: object, locate: Locate) -> object:
    """Locate a value that is a path, and return a name, a version or a URL as it is."""
    is_path = isinstance(value, str) and values.is_file(value.strip()) and "://" not in value
    return str(locate(subject, value)) if is_path else value


def _in_project(directory: Path, subject: Setting, value: object) -> Path:
    path = os.path.expanduser(values.local_path(subject, value))
    return Path(os.path.abspath(directory / path))
