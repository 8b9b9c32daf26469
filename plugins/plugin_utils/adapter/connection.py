"""A host, reached through Ansible's connection and the modules host_*."""

import base64
import contextlib
import json
import sys
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.apt.transaction import needs_root
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.text import Text
from ...module_utils.ops.base import Host, Operation
from ...module_utils.ops.generation import Assemble, Switch
from ...module_utils.ops.status import Status
from ..base.collection import COLLECTION
from ..config.settings import Settings
from ..workflow.local import run_in_this_process
from .module_failures import Cause, cause_of, excerpt, module_failed, unreachable
from .variables import Variables, plain
from .words import PlaybookWords

Reply = TypeVar("Reply")
#: The packages of module_utils that the module host_status needs.
STATUS_PACKAGES = ("common", "hardware", "store", "generation", "ops")
WINDOWS_CONNECTIONS = ("winrm", "psrp")
#: The host's shell expands this. Most versions of Ansible miss the prompt of sudo-rs, which is Ubuntu 26.04's sudo.
CLASSIC_SUDO = "$(command -v sudo.ws || echo sudo)"


def is_local(action: ActionBase) -> bool:
    """Return whether a task runs on the controller itself."""
    return str(action._connection.transport).rpartition(".")[2] == "local"


class AnsibleRemote:
    """The workflow's `Remote` for one task. It uses the methods that Ansible gives to every action plugin."""

    def __init__(self, action: ActionBase, variables: Variables, settings: Settings, installs_driver: bool) -> None:
        self._action = action
        self._variables = variables
        self._installs_driver = installs_driver
        self._connection = action._connection
        self.is_local = is_local(action)
        become = self._connection.become
        is_usual_sudo = become and become.name == "sudo" and become.get_option("become_exe") in (None, "sudo")
        # Mitogen starts sudo without a shell, and reads its prompt itself.
        if is_usual_sudo and "mitogen" not in type(self._connection).__module__:
            become.set_option("become_exe", CLASSIC_SUDO)
        # The controller's cache serves a local install, unless that would leave another user's files in it.
        self.shares_cache = self.is_local and not become
        self._host = Host(
            root_dir=settings.root,
            shared_cache=str(settings.cache_dir) if self.shares_cache else None,
            keeps_downloads=settings.keeps_downloads,
            check_hashes=settings.check_hashes,
            dry=bool(action._task.check_mode),
            venvs=settings.venvs,
            name=plain(action._task.delegate_to or variables.host),
        )

    def call(self, operation: Operation[Reply]) -> Reply:
        """Run an operation in one round trip, and return its reply. A problem on the host is raised here."""
        if self._is_windows():
            return cast(Reply, Status({"system": "windows"}))  # Every run ends with its probe there.
        # The module host_NAME serves the operations of ops/NAME.py.
        name = type(operation).__module__.rpartition(".")[2]
        if (name == "install" or isinstance(operation, Assemble | Switch)) and self._needs_no_module():
            return run_in_this_process(self._host, operation)
        arguments = {"request": dumps([self._host, operation])}
        if name == "status":
            arguments["code"] = status_sources()
        with self._explained_errors():
            result = self._action._execute_module(f"tfrig.stack.host_{name}", arguments, task_vars=self._variables.raw)
        if "reply" not in result:
            raise self._failure(_output_of(result))
        reply = loads(result["reply"])
        if isinstance(reply, Problem):
            raise TfrigError.of(reply)
        return cast(Reply, reply)

    def upload(self, path: Path) -> str:
        """Copy a file into the task's temporary directory on the host, and return the copy's path."""
        shell = self._connection._shell
        with self._explained_errors():
            directory = shell.tmpdir or self._action._make_tmp_path()
            copy = str(shell.join_path(directory, path.name))
            self._action._transfer_file(str(path), copy)
            if self._connection.become:
                self._action._fixup_perms2((directory, copy), execute=True)
        return copy

    def download(self, path: str, target: Path) -> None:
        """Copy a file from the host to the controller."""
        with self._explained_errors():
            self._connection.fetch_file(path, str(target))

    def say(self, step: Text, transfers: str = "") -> None:
        """Print a line of progress. It goes to standard error, since piped standard output is held until the end."""
        line = f"{self._variables.host}: {PlaybookWords().render(step)}"
        if transfers:
            line += f"; {transfers}"
        Display().display(line, stderr=True)

    def _needs_no_module(self) -> bool:
        """Return whether a module would run as this very process does: with its user, its Python and its variables.

        The many steps that fill the store then save half a second each. None of them depends on its directory.
        """
        task = self._action._task
        if not self.shares_cache or task.delegate_to or any(task.environment or ()):
            return False
        return bool(self._variables.value("ansible_python_interpreter") == sys.executable)

    def _is_windows(self) -> bool:
        has_windows_shell = getattr(self._connection._shell, "_IS_WINDOWS", False)
        return has_windows_shell or str(self._connection.transport).endswith(WINDOWS_CONNECTIONS)

    @contextlib.contextmanager
    def _explained_errors(self) -> Iterator[None]:
        """Turn Ansible's errors into ours."""
        try:
            yield
        except AnsibleConnectionFailure as error:
            raise unreachable(str(error)) from error
        except AnsibleError as error:
            raise self._failure(str(error)) from error

    def _failure(self, output: str) -> TfrigError:
        # The user has not asked for sudo in the driver's task, and so must hear why it was used.
        if self._installs_driver and cause_of(output) is Cause.SUDO:
            return needs_root(f"becoming root failed ({excerpt(output)})")
        return module_failed(output)


def _output_of(result: Mapping[str, object]) -> str:
    """Return what a module that gave no reply has printed, or else Ansible's message, with the exit status."""
    printed = " ".join(str(result.get(key) or "") for key in ("module_stdout", "module_stderr")).strip()
    output = printed or str(result.get("msg"))
    if result.get("rc"):
        output += f" (exit status {result['rc']})"
    return output


@cache
def status_sources() -> str:
    """Return the argument `code` of the module host_status, which holds the source files of `STATUS_PACKAGES`."""
    top = COLLECTION / "plugins/module_utils"
    paths = [top / "__init__.py"]
    for package in STATUS_PACKAGES:
        paths += top.glob(f"{package}/*.py")
    sources = {f"tfrig_host/{path.relative_to(top)}": path.read_text("utf-8") for path in paths}
    return base64.b64encode(zlib.compress(json.dumps(sources).encode(), 1)).decode()
