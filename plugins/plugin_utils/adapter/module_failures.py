"""Explains why Ansible could not run one of our modules, from what Ansible or the host's shell has printed."""

import re
from enum import Enum

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.text import CONTROLLER, Text, text

PING = "Check that `ansible HOST -m ping` works, with the same options."
OWN_PYTHON = "Set ansible_python_interpreter to the host's own Python, such as /usr/bin/python3."


class Cause(Enum):
    """Why a module did not run. Each value is a pattern of the output, and the first that matches counts."""

    NO_SSH = r"Unable to execute ssh command line on a controller"
    NO_SSHPASS = r"must install the sshpass program"
    SUDO = r"sudo: |[Ss]udo password|become password|escalation"
    PYTHON_SHIM = r"pyenv|asdf|mise "
    OLD_PYTHON = r"SyntaxError|minimum of Python|requires Python"
    NO_PYTHON = r"not found|No such file"
    KILLED = r"Killed|status (-9|137)\b"
    DISK_FULL = r"No space left|[Qq]uota exceeded"
    UNKNOWN = r""


FIXES: dict[Cause, Text] = {
    Cause.NO_SSH: text("Install an SSH client on ", CONTROLLER, ", such as the package openssh-client."),
    Cause.NO_SSHPASS: text("Install sshpass on ", CONTROLLER, ", or log in with a key in place of a password."),
    Cause.SUDO: f"Give this user's password for sudo with -K. {PING}",
    Cause.PYTHON_SHIM: f"A version manager's shim is first on this user's PATH, and does not start. {OWN_PYTHON}",
    Cause.OLD_PYTHON: f"The host needs Python 3.8 or later. {OWN_PYTHON}",
    Cause.NO_PYTHON: f"The host needs Python 3.8 or later: install python3 if it has none. {OWN_PYTHON}",
    Cause.KILLED: "The module was killed. `dmesg` tells whether the host ran out of memory.",
    Cause.DISK_FULL: "Free some space in this user's home directory and in /tmp.",
    Cause.UNKNOWN: PING,
}


def cause_of(output: str) -> Cause:
    """Return the cause that the output of a failed module shows."""
    return next(cause for cause in Cause if re.search(cause.value, output))


def excerpt(output: str) -> str:
    """Return the first line of a failed module's output and its last two, which are where a cause is named."""
    lines = [line for line in output.splitlines() if line.strip()]
    if len(lines) > 3:
        lines = [lines[0], *lines[-2:]]
    return last_lines("\n".join(lines))


def module_failed(output: str) -> TfrigError:
    """Return the error for a module that gave no reply."""
    message = f"Ansible could not run tfrig's module on this host: {excerpt(output)}"
    return TfrigError("host-failed", message, FIXES[cause_of(output)])


def unreachable(output: str) -> TfrigError:
    """Return the error for a host to which Ansible could not connect."""
    return TfrigError("unreachable", f"The host is unreachable: {last_lines(output, 2)}", PING)
