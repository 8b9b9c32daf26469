"""A host, reached through Ansible's connection and tfrig's two modules."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import last_lines, redact
from ...module_utils.net.cache import Cache
from ...module_utils.net.client import Network
from ..config.settings import Settings
from ..workflow.upload import Piece, pack

WINDOWS_CONNECTIONS = ("winrm", "psrp")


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
    return "".join(list(str(value)))


def is_local(action: ActionBase) -> bool:
    return str(action._connection.transport).rpartition(".")[2] == "local"


class AnsibleRemote:
    def __init__(self, action: ActionBase, variables: dict[str, Any], settings: Settings, scratch: Path) -> None:
        self._action, self._variables, self._settings, self._scratch = action, variables, settings, scratch
        self._connection = action._connection
        # The controller's cache serves a local install, unless that would leave another user's files in it.
        self.shares_cache = is_local(action) and not self._connection.become

    def probe(
        self, root: str | None, environments: list[str], detail: str, revert_to: int | None = None
    ) -> dict[str, Any]:
        windows = getattr(self._connection._shell, "_IS_WINDOWS", False)
        if windows or str(self._connection.transport).endswith(WINDOWS_CONNECTIONS):
            return {"hardware": {"system": "windows"}}
        place = {"root": root, "environments": environments}
        if revert_to is None:
            return self._module("probe", {**place, "detail": detail})
        return self._module("revert", {**place, "generation": revert_to, "check_hashes": self._settings.check_hashes})

    def call(self, operation: str, root: str, network: Network | None = None, **arguments: Any) -> dict[str, Any]:
        result = self._module(
            "host",
            {
                "operation": operation,
                "arguments": json.dumps(arguments),
                "root": root,
                "cache": str(self._settings.cache_dir) if self.shares_cache else None,
                "check_hashes": self._settings.check_hashes,
                "network": network and json.dumps(asdict(network)),
            },
        )
        if "problem" in result:
            raise TfrigError(**result["problem"])
        return dict(result["answer"])

    def send(self, root: str, chunk: list[Piece]) -> None:
        shell, packed = self._connection._shell, self._scratch / "chunk"
        directory = shell.tmpdir or self._action._make_tmp_path()
        copy = shell.join_path(directory, f"{chunk[0].file.sha256}.{chunk[0].start}")
        pack(chunk, Cache(self._settings.cache_dir), packed)
        self._action._transfer_file(str(packed), copy)
        if self._connection.become:
            self._action._fixup_perms2((directory, copy), execute=True)
        self.call("adopt", root, pieces=[[asdict(file), start, end] for file, start, end in chunk], path=copy)

    def receive(self, path: str, target: Path) -> None:
        self._connection.fetch_file(path, str(target))

    def say(self, text: str) -> None:
        # Piped standard output is held until the end.
        Display().display(f"{self._variables['inventory_hostname']}: {text}", stderr=True)

    def _module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self._action._execute_module(f"tfrig.stack.{name}", arguments, task_vars=self._variables)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            result = {"failed": True, "msg": str(error)}
        if result.get("failed"):
            said = " ".join(str(result.get(key, "")) for key in ("module_stdout", "module_stderr")).strip()
            said = redact(last_lines(said or str(result["msg"]), 3))
            is_sudo = self._connection.become and re.search(r"sudo|password|escalation", said)
            hint = "Give this user's password for sudo with -K" if is_sudo else "The host needs Python 3.8 or later"
            raise TfrigError(
                "host-failed",
                f"Ansible could not run tfrig's module on this host: {said}",
                f"{hint}. Check that `ansible HOST -m ping` works, with the same options.",
            )
        keys = ("hardware", "root", "shared", "installed", "environments", "reverted", "problem", "answer")
        return {key: plain(result[key]) for key in keys if key in result}
