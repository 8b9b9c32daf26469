"""A task's `tfrig_` variables, as plain data."""

import contextlib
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
from ..config.request import parse_request
from ..config.settings import PREFIX, VARIABLES, Settings, parse_settings, refuse_near_miss


def plain(value: Any) -> Any:
    """Ansible's tagged, lazy and vaulted values as ordinary Python ones."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return json.loads(json.dumps(value))
    if isinstance(value, Sequence) and not isinstance(value, str) and not hasattr(value, "splitlines"):
        return [plain(item) for item in value]
    return str(value).encode(errors="surrogateescape").decode(errors="surrogateescape")


def variables_of(action: ActionBase, task: Any, host: str) -> dict[str, Any]:
    """All that a task of this play would see now."""
    manager = action._task.get_variable_manager()
    return dict(manager.get_vars(play=task.get_play(), host=manager._inventory.get_host(host), task=task))


class Variables:
    def __init__(self, action: ActionBase, variables: dict[str, Any]) -> None:
        self._action, self.raw = action, variables
        self.host: str = plain(variables["inventory_hostname"])
        directory = plain(variables.get("inventory_dir"))
        self._inventory_dir = None if directory in (None, "None") else str(directory)

    def value(self, name: str, variables: dict[str, Any] | None = None) -> Any:
        try:
            return plain(self._action._templar.template((variables or self.raw).get(name)))
        except AnsibleError as error:
            message = f"{name} cannot be worked out: {last_lines(str(error), 1)}"
            raise TfrigError("bad-value", message, "Correct its template.") from error

    @cached_property
    def given(self) -> dict[str, Any]:
        """Those that the user has set. The defaults of our roles would hide those of the user's own roles."""
        task, found = self._action._task, self.raw
        roles = [x for x in (task._role, *(task.get_dep_chain() or ()), *task.get_play().roles) if x]
        ours = [(role, role._default_vars) for role in roles if role.get_name().startswith("tfrig.stack.")]
        if defaults := {name: value for __, own in ours for name, value in own.items()}:
            for role, __ in ours:
                role._default_vars = {}
            others = {name: x for name, x in found.items() if name not in defaults or x != defaults[name]}
            found = variables_of(self._action, task, self.host) | others
            for role, own in ours:
                role._default_vars = own
        return {name: self.value(name, found) for name in sorted(VARIABLES & found.keys())}

    def settings(self, is_local: bool) -> Settings:
        if rest := self.raw.get("_raw_params"):
            message = f"Ansible split a value after -e at a space, and dropped {truncate(str(rest))!r}."
            fix = """Quote it twice, as in -e "tfrig_root='/my disk/tfrig'", or set it in the inventory."""
            raise TfrigError("bad-value", message, fix)
        for name in sorted(x for x in self.raw.keys() - VARIABLES if str(x).lower().startswith(PREFIX)):
            refuse_near_miss(name, self.raw[name], str(self._action._task.action).rpartition(".")[2])
        return parse_settings(self.given, self._inventory_dir, is_local)

    def others_wanting(self, environment: str, request: RequestData) -> Iterator[str]:
        """Many hosts have the same settings, whose files are read once."""
        answers: dict[str, bool] = {}
        for host in (host for host in self.raw["groups"]["all"] if host != self.host):
            # A host with a mistake in its settings reports that itself.
            with contextlib.suppress(TfrigError, AnsibleError):
                theirs = self.raw["hostvars"][host]
                given = {name.removeprefix(PREFIX): plain(theirs[name]) for name in theirs if name in VARIABLES}
                project = read_project(given, self._inventory_dir)
                own = environments(given, self._inventory_dir, project).get(environment)
                if (key := repr(own)) not in answers:
                    answers[key] = own is not None and parse_request(own, shipped_catalog()).to_data() == request
                if answers[key]:
                    yield host
