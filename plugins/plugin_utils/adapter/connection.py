"""A host, reached through Ansible's connection and the modules host_*."""

import base64
import contextlib
import json
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import last_lines
from ...module_utils.ops.base import Host, Operation
from ...module_utils.ops.status import Status
from ..base.collection import COLLECTION
from ..config.settings import Settings
from .variables import Variables, plain

Reply = TypeVar("Reply")
STATUS_PACKAGES = ("common", "hardware", "store", "generation", "ops")
WINDOWS_CONNECTIONS = ("winrm", "psrp")
PING = "Check that `ansible HOST -m ping` works, with the same options."
OWN_PYTHON = "Set ansible_python_interpreter to the host's own Python, such as /usr/bin/python3."
#: For the host's shell. Most versions of Ansible miss the prompt of sudo-rs, which is Ubuntu 26.04's sudo.
CLASSIC_SUDO = "$(command -v sudo.ws || echo sudo)"
#: What Ansible or the shell has said -> the fix. The first that matches counts.
CAUSES = {
    r"sudo: |[Ss]udo password|become password|escalation": f"Give this user's password for sudo with -K. {PING}",
    r"pyenv|asdf|mise ": f"A version manager's shim is first on this user's PATH, and does not start. {OWN_PYTHON}",
    r"SyntaxError|minimum of Python|requires Python": f"The host needs Python 3.8 or later. {OWN_PYTHON}",
    r"not found|No such file": f"The host needs Python 3.8 or later: install python3 if it has none. {OWN_PYTHON}",
    r"Killed|status (-9|137)\b": "The module was killed. `dmesg` tells whether the host ran out of memory.",
    r"No space left|[Qq]uota exceeded": "Free some space in this user's home directory and in /tmp.",
}


def is_local(action: ActionBase) -> bool:
    return str(action._connection.transport).rpartition(".")[2] == "local"


class AnsibleRemote:
    def __init__(self, action: ActionBase, variables: Variables, settings: Settings) -> None:
        self._action, self._variables, self._connection = action, variables, action._connection
        self.is_local = is_local(action)
        become = self._connection.become
        if become and become.name == "sudo" and become.get_option("become_exe") in (None, "sudo"):
            become.set_option("become_exe", CLASSIC_SUDO)
        # The controller's cache serves a local install, unless that would leave another user's files in it.
        self.shares_cache = self.is_local and not self._connection.become
        cache = str(settings.cache_dir) if self.shares_cache else None
        is_dry, name = bool(action._task.check_mode), action._task.delegate_to or variables.host
        self._host = Host(settings.root, cache, settings.check_hashes, is_dry, settings.venvs, plain(name))

    def call(self, operation: Operation[Reply]) -> Reply:
        windows = getattr(self._connection._shell, "_IS_WINDOWS", False)
        if windows or str(self._connection.transport).endswith(WINDOWS_CONNECTIONS):
            return cast(Reply, Status({"system": "windows"}))  # Every run ends with its probe there.
        module = f"tfrig.stack.host_{type(operation).__module__.rpartition('.')[2]}"
        with _explained():
            arguments = {"request": dumps([self._host, operation])}
            arguments |= {"code": status_code()} if module.endswith("_status") else {}
            result = self._action._execute_module(module, arguments, task_vars=self._variables.raw)
        if "reply" not in result:
            said = " ".join(str(result.get(key) or "") for key in ("module_stdout", "module_stderr")).strip()
            status = f" (exit status {result['rc']})" if result.get("rc") else ""
            raise _module_failed(f"{said or result.get('msg')}{status}")
        reply = loads(result["reply"])
        if isinstance(reply, Problem):
            raise TfrigError.of(reply)
        return cast(Reply, reply)

    def upload(self, path: Path) -> str:
        shell = self._connection._shell
        with _explained():
            directory = shell.tmpdir or self._action._make_tmp_path()
            copy = str(shell.join_path(directory, path.name))
            self._action._transfer_file(str(path), copy)
            if self._connection.become:
                self._action._fixup_perms2((directory, copy), execute=True)
        return copy

    def download(self, path: str, target: Path) -> None:
        with _explained():
            self._connection.fetch_file(path, str(target))

    def say(self, text: str) -> None:
        Display().display(
            f"{self._variables.host}: {text}", stderr=True
        )  # Piped standard output is held until the end.


@cache
def status_code() -> str:
    """What the module host_status is given to run."""
    top = COLLECTION / "plugins/module_utils"
    paths = [top / "__init__.py", *(path for name in STATUS_PACKAGES for path in top.glob(f"{name}/*.py"))]
    texts = {f"tfrig_host/{path.relative_to(top)}": path.read_text("utf-8") for path in paths}
    return base64.b64encode(zlib.compress(json.dumps(texts).encode(), 1)).decode()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except AnsibleConnectionFailure as error:
        raise TfrigError("unreachable", f"The host is unreachable: {last_lines(str(error), 2)}", PING) from error
    except AnsibleError as error:
        raise _module_failed(str(error)) from error


def _module_failed(said: str) -> TfrigError:
    fix = next((fix for pattern, fix in CAUSES.items() if re.search(pattern, said)), PING)
    lines = [line for line in said.splitlines() if line.strip()]
    shown = last_lines("\n".join([*lines[:1], *lines[1:][-2:]]))
    return TfrigError("host-failed", f"Ansible could not run tfrig's module on this host: {shown}", fix)
