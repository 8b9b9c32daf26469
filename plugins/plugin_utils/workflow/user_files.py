"""The user's code, saved models and commands, as the checks need them. They are read on the controller."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...module_utils.common.code import CodeNeeds
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.suites import COMMAND_PREFIX, MODEL_PREFIX
from ...module_utils.common.text import Setting, text
from ..base.run_cache import once
from ..base.stamps import file_stamp, files_below
from ..codebase.reading import Codebase
from ..codebase.saved_models import read_model
from ..config.records.table import SETTINGS
from .session import Session


@dataclass(frozen=True)
class UserFiles:
    """What the settings `code`, `models` and `checks` of one environment lead to."""

    code: CodeNeeds | None = None
    #: The path of each model, by the name of its check.
    models: dict[str, Path] = field(default_factory=dict)
    model_tolerance: float = 0
    #: The words of each command, by the name of its check.
    commands: dict[str, list[str]] = field(default_factory=dict, repr=False)
    seconds: int = 0

    @property
    def digest(self) -> str:
        """A digest that changes whenever the result of their checks could. It is empty where there are none."""
        if not (self.code or self.models or self.commands):
            return ""
        stamps = {name: list(map(file_stamp, _files_of(path))) for name, path in self.models.items()}
        return digest_of([self.code and self.code.digest, stamps, self.commands])


def read_user_files(session: Session, name: str) -> UserFiles:
    """Read the code of an environment, and find its models. The hosts of one run share the reading."""
    settings = {key: value for key, value in session.settings.envs.get(name, {}).items() if value not in (None, "", [])}
    paths = [Path(path) for path in SETTINGS["code"].read(settings)]
    models = _by_check([Path(path) for path in SETTINGS["models"].read(settings)])
    files = UserFiles(
        models=models,
        model_tolerance=SETTINGS["model_tolerance"].read(settings),
        commands={COMMAND_PREFIX + key: list(words) for key, words in SETTINGS["checks"].read(settings).items()},
        seconds=SETTINGS["check_timeout"].read(settings),
    )
    if not paths:
        return files
    project = session.settings.project
    root = project.directory if project else _common_directory(paths)

    def read() -> CodeNeeds:
        return Codebase(root, paths, session.catalog, session.settings.cache_dir).needs()

    return replace(files, code=once(session.run_dir, digest_of(["code", str(root), *map(str, paths)]), read))


def models_on_host(session: Session, models: dict[str, Path]) -> dict[str, str]:
    """Return where the host has each model. Another machine gets a copy, which lasts for this task."""
    if session.remote.is_local:
        return {name: str(path) for name, path in models.items()}
    copies = {}
    for name, path in models.items():
        file = Path(shutil.make_archive(str(session.scratch / name), "tar", path)) if path.is_dir() else path
        copies[name] = session.remote.upload(file)
    return copies


def _by_check(paths: list[Path]) -> dict[str, Path]:
    """Return the models by the names of their checks. Refuse a file that is no model, and two of one name."""
    models: dict[str, Path] = {}
    for typed in paths:
        read_model(typed, searched=1000)
        path = typed.parent if typed.name == "saved_model.pb" else typed
        stem = path.name if path.is_dir() else path.stem
        name = MODEL_PREFIX + re.sub(r"[\W_]+", "-", stem, flags=re.ASCII).lower()
        if models.setdefault(name, path) != path:
            message = f"The models {models[name]} and {path} would both have the check {name}."
            raise TfrigError("bad-value", message, text("Rename one, or list only one in ", Setting("models"), "."))
    return models


def _files_of(model: Path) -> list[str]:
    return sorted(files_below(str(model))) if model.is_dir() else [str(model)]


def _common_directory(paths: list[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
