"""All the settings of one host, parsed from its variables."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils.common.components import PINS
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Set, Setting, Text, text
from ..base.versions import is_version
from .environments import environments, read_project
from .project_file import ProjectFile
from .records.commands import ClusterSettings, CommandSettings, ExportSettings
from .records.model import PREFIX, Context, read_fields
from .records.run import RunSettings
from .records.table import SETTINGS
from .rollout import Rollout, parse_rollout

#: An unknown name is refused if it is at least this much like the name of a setting, on a scale from 0 to 1.
NEAR_MISS = 0.82


@dataclass(frozen=True, kw_only=True)
class Settings(CommandSettings, RunSettings):
    """The settings of one run on one host. Its base classes declare most of them."""

    #: The names of all the environments that have settings, whether or not `only` leaves them out of this run.
    configured: tuple[str, ...]
    project: ProjectFile | None = field(repr=False)
    #: The venv of each environment, for a project that is on the host itself.
    venvs: dict[str, str]
    rollout: Rollout
    cluster: ClusterSettings
    export: ExportSettings

    @property
    def keeps_downloads(self) -> bool:
        """Whether an install keeps even the files of the registries. A host that takes a bundle cannot reach those."""
        return bool(self.keep_cache or self.bundle or self.shared_root)


def parse_settings(
    variables: dict[str, Any], inventory_dir: str | None, local: bool, project: ProjectFile | None = None
) -> Settings:
    """Return the settings that a host's variables give. An empty variable counts as one that is not set.

    `local` says that the host is the controller. `project` may be one that has not been saved.
    """
    given = {name.removeprefix(PREFIX): value for name, value in variables.items() if value not in (None, "")}
    project = project or read_project(given, inventory_dir)
    envs = environments(given, inventory_dir, project)
    context = Context(inventory_dir=inventory_dir, project_dir=project.directory if project else None, is_local=local)
    settings = Settings(
        **read_fields(Settings, given, context),
        configured=tuple(envs),
        project=project,
        venvs=project.venvs if project and local else {},
        rollout=parse_rollout(given),
        cluster=ClusterSettings(**read_fields(ClusterSettings, given)),
        export=ExportSettings(**read_fields(ExportSettings, given)),
    )
    if settings.frozen and (settings.update or settings.relock):
        message = text(
            Setting("frozen"), " forbids what ", Setting("update" if settings.update else "relock"), " asks for."
        )
        raise TfrigError("bad-value", message, "Set only one of them.")
    if settings.only:
        envs = {name: envs.get(name, {}) for name in settings.only}
    waivers = set(settings.skip_checks)
    if project:
        waivers.update(project.waivers)
    return replace(settings, envs=envs, skip_checks=tuple(sorted(waivers)))


def refuse_near_miss(name: str, value: object, action: str = "") -> None:
    """Refuse a variable that has our prefix and is none of ours, if it looks like a slip. Any other is the user's own.

    `action` is the name of the action plugin that is running.
    """
    if _is_registered_result(name, value):
        return
    keys = [key for key, record in SETTINGS.items() if record.action in ("", action)]
    short = name.lower().removeprefix(PREFIX)
    stem = re.sub(r"_?version$|_", "", short)
    meant = [key for key in keys if sorted(key.replace("_", "")) == sorted(stem)]
    meant += difflib.get_close_matches(short, keys, n=1, cutoff=NEAR_MISS)
    hint: Text
    if stem in PINS and is_version(str(value)):
        hint = text("To pin it, ", Set("versions", {stem: "..."}), ".")
    elif meant:
        hint = text("Did you mean ", Setting(meant[0]), "?")
    else:
        return
    fix = text(hint, " If it is your own, give it a name that is less like that of a setting.")
    raise TfrigError("unknown-variable", f"{name} is not a variable of tfrig.", fix)


def _is_registered_result(name: str, value: object) -> bool:
    if name.endswith("_result"):
        return True
    return isinstance(value, Mapping) and ("changed" in value or "skipped" in value)
