"""The command's words for the typed parts of a message: its options and arguments, and the keys of tfrig.yml."""

import json
import shlex
from typing import Any

from ...module_utils.common.text import Command, Set, Setting, Words, yaml_value
from ..config.records.model import Flag
from ..config.records.table import PROJECT_KEYS, SETTINGS
from .commands import COMMANDS
from .parameters import COMMON, HARDWARE, NO_SWITCH, SettingArgument, SettingOption
from .record import CommandRecord

#: The options that declare hardware. They stand for entries of one setting, so its record cannot name them.
HARDWARE_OPTIONS = {"hardware": "--gpu", "hardware.gpus": "--gpu", "hardware.nvidia_driver": "--driver"}


class CommandWords(Words):
    """Words a message for someone who has run `command`. What is to be typed is quoted for the shell."""

    def __init__(self, command: CommandRecord) -> None:
        self._command = command

    def setting(self, part: Setting) -> str:
        key = part.key
        if key in HARDWARE_OPTIONS:
            return HARDWARE_OPTIONS[key]
        if found := self._argument_for(key):
            command, argument = found
            placeholder = (argument.metavar or "").strip("[].")
            return argument.noun or f"the {placeholder} of `tfrig {command.name}`"
        flag = _flag_of(key)
        if _is_in_the_file(key):
            return f"{key} ({_spelling(flag)})" if flag else f"{key} in tfrig.yml"
        return _spelling(flag) if flag else f"--set {key}"

    def set(self, part: Set) -> str:
        key = part.key
        found = self._argument_for(key)
        if found and part.value:
            return f"run {self.command(Command(found[0].name, {key: part.value}))}"
        option = _as_option(self._command, key, part.value)
        if option and _is_in_the_file(key) and isinstance(part.value, list):
            return f"use {shlex.join(option)}, which sets {key} in tfrig.yml"
        if option is None and _is_in_the_file(key):
            return f"set {key}: {yaml_value(part.value)} in tfrig.yml"
        return f"use {shlex.join(option or _as_pair(key, part.value))}"

    def command(self, part: Command) -> str:
        command = COMMANDS.get(part.name)
        if command is None:
            return f"the playbook tfrig.stack.{part.name}"
        settings = dict(part.settings)
        words = ["tfrig", command.name]
        for argument in _arguments_of(command):
            words += _as_arguments(settings.pop(argument.key, None))
        for key, value in settings.items():
            words += _as_option(command, key, value) or _as_pair(key, value)
        return f"`{shlex.join(words)}`"

    def _argument_for(self, key: str) -> tuple[CommandRecord, SettingArgument] | None:
        """Return a command that takes this setting as an argument, and that argument. The running one comes first."""
        for command in (self._command, *COMMANDS.values()):
            for argument in _arguments_of(command):
                if argument.key == key:
                    return command, argument
        return None


def _arguments_of(command: CommandRecord) -> list[SettingArgument]:
    return [parameter for parameter in command.parameters if isinstance(parameter, SettingArgument)]


def _is_in_the_file(key: str) -> bool:
    """Return whether a setting, or the one of which the key names an entry, belongs in tfrig.yml."""
    return key.partition(".")[0] in (*PROJECT_KEYS, "envs")


def _flag_of(key: str) -> Flag | None:
    flag = SETTINGS[key].flag if key in SETTINGS else None
    return flag if flag and flag.in_messages else None


def _spelling(flag: Flag) -> str:
    return flag.names[0]


def _as_arguments(value: Any) -> list[str]:
    """Return the words that give an argument this value. `true` needs none, since it is the command itself."""
    if value is None or isinstance(value, bool):
        return []
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return [str(value)]


def _as_option(command: CommandRecord, key: str, value: Any) -> list[str] | None:
    """Return the words that give a setting this value through an option of the command, or None if none can."""
    if key in HARDWARE_OPTIONS:
        return _as_hardware_options(command, key, value)
    if (key, value) == ("switch", False) and NO_SWITCH in command.parameters:
        return NO_SWITCH.opts
    flag = _flag_of(key)
    keys = [parameter.key for parameter in (*command.parameters, *COMMON) if isinstance(parameter, SettingOption)]
    if flag is None or key not in keys:
        return None
    if flag.is_switch:
        return [_spelling(flag)] if value is True else None
    if flag.spells_list:
        return [word for item in value for word in (_spelling(flag), str(item))]
    # An option that may be repeated adds to a list, and so cannot give the whole of it.
    if flag.multiple or isinstance(value, list | tuple | dict):
        return None
    return [_spelling(flag), str(value)]


def _as_hardware_options(command: CommandRecord, key: str, value: Any) -> list[str] | None:
    """Return --gpu and --driver for declared hardware, or None if it has more than they can say."""
    if not set(HARDWARE) <= set(command.parameters):
        return None
    entry = key.partition(".")[2]
    declared = {entry: value} if entry else value
    if not declared.keys() <= {"gpus", "nvidia_driver"}:
        return None
    words = []
    if "gpus" in declared:
        names = [gpu.get("name") or gpu["arch"] for gpu in declared["gpus"]]
        for name in names or ["none"]:
            words += ["--gpu", str(name)]
    if "nvidia_driver" in declared:
        words += ["--driver", str(declared["nvidia_driver"])]
    return words


def _as_pair(key: str, value: Any) -> list[str]:
    """Return the words that give a setting this value through --set."""
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return ["--set", f"{key}={written}"]
