"""Each environment's settings, from a project and from the variables, with their paths made absolute."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.generation.checkouts import PROJECT_FILE
from . import request, values
from .project_file import ProjectFile

#: A variable's name and its value -> the file.
Locate = Callable[[str, Any], Path]


def read_project(given: dict[str, Any], inventory_dir: str | None) -> ProjectFile | None:
    """`given` has the variables' names without their prefix."""
    if not given.get("project"):
        return None
    typed = Path(_path("tfrig_project", given["project"]))
    file = typed if typed.name == PROJECT_FILE else typed / PROJECT_FILE
    return ProjectFile.read(input_file("tfrig_project", str(file), inventory_dir).parent.resolve())


def environments(
    given: dict[str, Any], inventory_dir: str | None, project: ProjectFile | None
) -> dict[str, dict[str, Any]]:
    """An entry of `tfrig_envs` wins over the other variables, and they win over the project."""
    base = {}
    if project:
        in_project = partial(_in_project, project.directory)
        base = {name: _with_paths(own, in_project, str(project.directory)) for name, own in project.envs.items()}
    shared = {key: given[key] for key in request.KEYS if key in given}
    entries = values.mapping("tfrig_envs", given.get("envs") or {})
    entries = {values.environment_name("A name in tfrig_envs", name): own for name, own in entries.items()}
    found = {}
    for name in {**base, **entries} or ["default"]:
        own = shared | values.mapping(f"tfrig_envs.{name}", entries.get(name) or {}, request.KEYS)
        locate = partial(input_file, inventory_dir=inventory_dir)
        found[name] = base.get(name, {}) | _with_paths(own, locate, inventory_dir)
    return found


def _with_paths(given: dict[str, Any], locate: Locate, directory: str | None) -> dict[str, Any]:
    def placed(variable: str, value: Any) -> Any:
        """For a setting that may be a name, a URL or a path."""
        is_path = isinstance(value, str) and values.is_file(value.strip()) and "://" not in value
        return str(locate(variable, value)) if is_path else value

    found = dict(given)
    if listed := found.get("requirements"):
        paths = [str(locate("tfrig_requirements", path)) for path in values.paths("tfrig_requirements", listed)]
        found["requirements"] = paths if paths[1:] else paths[0]
    if (found.get("packages") or found.get("package_indexes")) and directory:
        found["directory"] = directory
    if wheel := found.get("wheel"):
        found["wheel"] = placed("tfrig_wheel", wheel)
    if build := found.get("build"):
        found["build"] = {
            key: placed(f"tfrig_build.{key}", value) if key in ("source", "bazel") else value
            for key, value in values.mapping("tfrig_build", build).items()
        }
    if files := found.get("files"):
        found["files"] = {
            component: file and str(locate(f"tfrig_files.{component}", file))
            for component, file in values.mapping("tfrig_files", files).items()
        }
    return found


def _in_project(directory: Path, variable: str, value: Any) -> Path:
    return Path(os.path.abspath(directory / os.path.expanduser(_path(variable, value))))


def input_file(variable: str, value: Any, inventory_dir: str | None) -> Path:
    """A relative path starts at the inventory's directory if the file is there, and else at the current one."""
    beside_inventory = Path(inventory_dir or ".", _path(variable, value))
    return beside_inventory.absolute() if os.path.exists(beside_inventory) else controller_path(variable, value)


def controller_path(variable: str, value: Any) -> Path:
    return Path(os.path.abspath(os.path.expanduser(values.text(variable, value))))


def _path(variable: str, value: Any) -> str:
    if "://" in (path := values.text(variable, value)):
        fix = "Download the file, and give its path on the controller."
        raise TfrigError("bad-value", f"{variable} is a URL.", fix)
    return path
