"""A task's `tfrig_` variables, as plain data."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import last_lines, truncate
from ...module_utils.common.lock import RequestData
from ..catalog.loader import shipped_catalog
from ..config.environments import environments, read_project
from ..config.records.model import PREFIX
from ..config.records.table import VARIABLES
from ..config.request import parse_request
from ..config.settings import Settings, parse_settings, refuse_near_miss


def plain(value: Any) -> Any:
    """Return one of Ansible's tagged, lazy or vaulted values as an ordinary Python value."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return json.loads(json.dumps(value))
    is_string = hasattr(value, "splitlines")  # A vaulted string is a Sequence too, and need not be a `str`.
    if isinstance(value, Sequence) and not is_string:
        return [plain(item) for item in value]
    return str(value).encode(errors="surrogateescape").decode(errors="surrogateescape")


class Variables:
    """The variables of one task. `raw` has them as Ansible gave them, with their templates."""

    def __init__(self, action: ActionBase, variables: dict[str, Any]) -> None:
        self._action = action
        self.raw = variables
        self.host: str = plain(variables["inventory_hostname"])
        directory = plain(variables.get("inventory_dir"))
        self._inventory_dir = None if directory in (None, "None") else str(directory)

    def value(self, name: str) -> Any:
        """Return a variable with its templates filled in, or None if it is not set."""
        try:
            return plain(self._action._templar.template(self.raw.get(name)))
        except AnsibleError as error:
            message = f"{name} cannot be worked out: {last_lines(str(error), 1)}"
            raise TfrigError("bad-value", message, "Correct its template.") from error

    @cached_property
    def given(self) -> dict[str, Any]:
        """The values of those variables of ours that the user has set."""
        return {name: self.value(name) for name in sorted(VARIABLES & self.raw.keys())}

    def settings(self, is_local: bool) -> Settings:
        """Return the settings. A value that Ansible has split, or a name that is nearly one of ours, is refused."""
        if dropped := self.raw.get("_raw_params"):
            message = f"Ansible split a value after -e at a space, and dropped {truncate(str(dropped))!r}."
            fix = """Quote it twice, as in -e "tfrig_root='/my disk/tfrig'", or set it in the inventory."""
            raise TfrigError("bad-value", message, fix)
        action_name = str(self._action._task.action).rpartition(".")[2]
        unknown = [name for name in self.raw.keys() - VARIABLES if str(name).lower().startswith(PREFIX)]
        for name in sorted(unknown):
            refuse_near_miss(name, self.raw[name], action_name)
        return parse_settings(self.given, self._inventory_dir, is_local)

    def others_wanting(self, environment: str, request: RequestData) -> Iterator[str]:
        """Yield the other hosts of the inventory whose settings make this request of an environment."""
        # Many hosts have the same settings, whose files are read once.
        answers: dict[str, bool] = {}
        for host in self.raw["groups"]["all"]:
            if host == self.host:
                continue
            try:
                settings = self._environment_of(host, environment)
                key = repr(settings)
                if key not in answers:
                    answers[key] = _makes_request(settings, request)
            except (TfrigError, AnsibleError):
                continue  # A host with a mistake in its settings reports that itself.
            if answers[key]:
                yield host

    def _environment_of(self, host: str, environment: str) -> dict[str, Any] | None:
        """Return another host's settings for an environment, or None if it has no environment of that name."""
        variables = self.raw["hostvars"][host]
        given = {name.removeprefix(PREFIX): plain(variables[name]) for name in variables if name in VARIABLES}
        project = read_project(given, self._inventory_dir)
        return environments(given, self._inventory_dir, project).get(environment)


def _makes_request(settings: dict[str, Any] | None, request: RequestData) -> bool:
    return settings is not None and parse_request(settings, shipped_catalog()).to_data() == request
