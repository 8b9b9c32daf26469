"""Prints what a script for sh does to the environment, as commands for fish or csh. It runs on Python 3.6 or later."""

import os
import re
import subprocess
import sys

#: sh sets these by itself.
OWN = ("_", "PWD", "OLDPWD", "SHLVL", "PS1")


def quoted(shell: str, text: str) -> str:
    """Return a text as one word of fish or csh."""
    if shell == "fish":
        return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
    return "'" + re.sub(r"[!\n]", r"\\\g<0>", text).replace("'", "'\\''") + "'"


def changes(script: str) -> "dict[str, str | None]":
    """Return the variables that a script changes when sh sources it. One that it unsets has the value None."""
    listed = subprocess.check_output(["/bin/sh", "-c", '. "$0" && exec /usr/bin/env -0', script])
    after = {}
    for line in listed.split(b"\0")[:-1]:
        name, __, value = os.fsdecode(line).partition("=")
        after[name] = value
    names = sorted(name for name in {*after, *os.environ} if re.fullmatch(r"\w+", name) and name not in OWN)
    return {name: after.get(name) for name in names if after.get(name) != os.environ.get(name)}


def assignments(shell: str, values: "dict[str, str | None]") -> "list[str]":
    """Return the commands that give variables these values. None erases a variable."""
    assign = "set -gx" if shell == "fish" else "setenv"
    erase = "set -e" if shell == "fish" else "unsetenv"
    return [
        f"{erase} {name}" if value is None else f"{assign} {name} {quoted(shell, value)}"
        for name, value in values.items()
    ]


def main(shell: str, name: str, script: str) -> None:
    """Print the commands that apply the script, put `name` into the prompt, and define `deactivate`."""
    changed = changes(script)
    prefix = "" if os.environ.get("VIRTUAL_ENV_DISABLE_PROMPT") else f"({name}) "
    lines = assignments(shell, changed)
    undo = assignments(shell, {variable: os.environ.get(variable) for variable in changed})
    if shell == "fish":
        lines += [
            "functions -c fish_prompt _tfrig_prompt",
            "function _tfrig_return; return $argv[1]; end",
            f"function fish_prompt; set -l was $status; printf '{prefix}'; _tfrig_return $was; _tfrig_prompt; end",
            "function deactivate",
            *undo,
            "functions -e fish_prompt; functions -c _tfrig_prompt fish_prompt",
            "functions -e _tfrig_prompt _tfrig_return deactivate; end",
        ]
    else:
        undo += ["unset _tfrig_prompt _tfrig_undo", "unalias deactivate"]
        lines += [
            "set _tfrig_undo = " + quoted(shell, "; ".join(undo)),
            "if ($?prompt) then",
            "set _tfrig_prompt = $prompt:q",
            f"set prompt = '{prefix}'$prompt:q",
            "set _tfrig_undo = 'set prompt = $_tfrig_prompt:q; '$_tfrig_undo:q",
            "endif",
            "alias deactivate 'eval $_tfrig_undo:q'",
        ]
    sys.stdout.buffer.write(os.fsencode("\n".join(lines) + "\n"))


if __name__ == "__main__":
    main(*sys.argv[1:])
