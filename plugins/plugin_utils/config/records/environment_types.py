"""The parsers of the settings of an environment."""

from __future__ import annotations

import contextlib
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ....module_utils.common.components import EXTRAS, LIBRARIES, MPI_LIBRARIES, PINS
from ....module_utils.common.errors import not_none
from ....module_utils.common.text import PerAdapter, Setting, Text, text
from ...base.phrases import PACKAGE_ENTRY
from ...base.versions import is_version, normalized_range
from .. import values
from .common_types import value_type
from .model import Context

if TYPE_CHECKING:
    from ...catalog.loader import Catalog

#: A line that fails ends a command of several lines.
SHELL = ("/bin/sh", "-ec")
ACCELERATORS = ("auto", "cuda", "rocm", "cpu")
#: The values of `wheel` that leave the choice of a file to tfrig.
WHEEL_POLICIES = ("optimized", "official", "build")
#: In one string, a comma or a space before a name separates two requirements, unless it is in the brackets of extras.
PACKAGE_SEPARATOR = r"(?<![;@,\s])(?<!^-[er])[,\s]+(?=[A-Za-z])(?![^\[]*\])"


@value_type("string")
def release(subject: Setting, value: object, context: Context) -> str:
    """Return `latest`, a series such as `2.15`, a release such as `2.15.0`, or a normalized range."""
    known = not_none(context.catalog).releases if isinstance(value, float) else ()
    typed = values.version_text(subject, value, known)
    typed = re.sub(r"^(\d+(\.\d+)?)\.[x*]$", r"\1", typed)
    if typed == "latest" or is_version(re.sub(r"\.post\d+$", "", typed)):
        return typed
    # A prerelease becomes a range, whose refusal then offers its series.
    typed = re.sub(r"^(?=[\d.]+-?(rc|a|b|dev)\d)", "==", typed)
    if re.match(r"[<>=!~]", typed) and "===" not in typed:
        with contextlib.suppress(ValueError):
            return normalized_range(typed)
    fix = 'Use latest, "2.15", "2.15.1" or a range such as ">=2.16,<2.19".'
    raise values.bad_value(subject, value, values.suggestion(typed, ["latest"]) + fix)


@value_type("string", ACCELERATORS)
def accelerator(subject: Setting, value: object, _context: Context) -> str:
    """Return a kind of accelerator. The name of a maker of GPUs stands for its kind."""
    if values.as_word(value) == "gpu":  # The nearest spelling would be cpu.
        raise values.bad_value(subject, value, "Use cuda for NVIDIA GPUs, rocm for AMD's, or auto.")
    return values.choice(subject, value, ACCELERATORS, {"nvidia": "cuda", "amd": "rocm"})


@value_type("string")
def python_series(subject: Setting, value: object, context: Context) -> str:
    """Return `auto`, or a series such as `3.11`, which may be typed as `python3.11` or `cp311`."""
    known = not_none(context.catalog).pythons if isinstance(value, float) else ()
    typed = values.version_text(subject, value, known)
    typed = re.sub(r"^(c?python|py|cp)\s*|\.[x*]$", "", typed)
    typed = re.sub(r"^([23])(\d{1,2})$", r"\1.\2", typed)
    if typed != "auto" and not re.fullmatch(r"[0-9]\.[0-9]{1,2}", typed):
        raise values.bad_value(subject, value, 'Use auto, or a series such as "3.11": the lock pins its patch.')
    return typed


@value_type("list", EXTRAS)
def extra_names(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the names of extras, sorted and each once."""
    names = {values.choice(subject, item, EXTRAS) for item in values.items(subject, value)}
    return tuple(sorted(names))


@value_type("mapping")
def component_pins(subject: Setting, value: object, context: Context) -> dict[str, str]:
    """Return the version of each component that is pinned."""
    pins = {}
    for name, pin in sorted(values.mapping(subject, value, PINS).items()):
        if pin in (None, "", "auto"):
            continue
        entry = values.entry_of(subject, name)
        known = known_versions(name, not_none(context.catalog)) if isinstance(pin, float) else ()
        pins[name] = values.version_text(entry, pin, known)
        if not is_version(pins[name]):
            fix: Text = 'Give a version, such as "12.2".'
            if name == "mpi":
                fix = text(fix, " ", Setting("mpi"), " chooses the library.")
            raise values.bad_value(entry, pin, fix)
    return pins


def known_versions(pin: str, catalog: Catalog) -> list[str]:
    """Return the versions that the catalog has of a component that can be pinned."""
    if pin == "rocm":
        return [each.version for each in catalog.rocm.releases]
    names = MPI_LIBRARIES if pin == "mpi" else (pin,)
    return [build.version for name in names for build in catalog.builds[name]]


@value_type("string")
def wheel_choice(subject: Setting, value: object, context: Context) -> str:
    """Return one of `WHEEL_POLICIES`, a name of the catalog, an absolute path or a URL."""
    typed = values.string(subject, value)
    if values.is_file(typed):
        return values.path_or_url(subject, typed)
    name = typed.lower()
    if name in WHEEL_POLICIES:
        return name
    known = _wheel_names(not_none(context.catalog))
    if name not in known:
        fix = "Use optimized, official, build, a name from docs/releases.md, or a wheel's path or URL."
        raise values.bad_value(subject, value, values.suggestion(name, [*WHEEL_POLICIES, *known]) + fix)
    return name


def _wheel_names(catalog: Catalog) -> list[str]:
    """Return the names of other makers' wheels. A maker's name alone stands for any of its wheels."""
    from ...catalog.wheel import PYPI_MAKERS  # noqa: PLC0415

    names = list(PYPI_MAKERS)
    for wheel in catalog.community:
        names += [wheel.origin, wheel.origin.split("-")[0]]
    return names


@value_type("list")
def package_lines(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return each package as it was typed. A string that has a marker is split only between its lines."""
    if str(value).lower() in ("none", "null", "false"):
        return ()
    has_marker = isinstance(value, str) and ";" in value
    lines = []
    for item in values.items(subject, value, r"\n" if has_marker else PACKAGE_SEPARATOR):
        line = values.string(PACKAGE_ENTRY, item)
        if re.match(r"-(?!e|-editable)|.*\n", line):
            file = PerAdapter(playbook=Setting("requirements"), command="a requirements file")
            fix = text("Write each package as pip takes it, and options in ", file, ".")
            raise values.bad_value(PACKAGE_ENTRY, line, fix)
        lines.append(line)
    return tuple(lines)


@value_type("path or list")
def path_list(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the paths of one file or of a list of them."""
    return () if value is None else tuple(values.paths(subject, value))


@value_type("number")
def tolerance(subject: Setting, value: object, _context: Context) -> float:
    """Return a finite number that is not negative."""
    with contextlib.suppress(ValueError):
        number = float(values.string(subject, value))
        if 0 <= number < math.inf:
            return number
    raise values.bad_value(subject, value, "Give a number such as 0.001.")


@value_type("mapping")
def named_commands(subject: Setting, value: object, _context: Context) -> dict[str, tuple[str, ...]]:
    """Return the words that start each command, by its name. A string is left to the shell."""
    commands: dict[str, tuple[str, ...]] = {}
    for typed, command in values.mapping(subject, value).items():
        name = _section_name(subject, typed)
        entry = values.entry_of(subject, typed)
        if name in commands:
            raise values.bad_value(entry, typed, "Give each command a name of its own.")
        if isinstance(command, list) and command:
            commands[name] = tuple(word if isinstance(word, str) else values.string(entry, word) for word in command)
        elif isinstance(command, str) and command.strip():
            commands[name] = (*SHELL, command)
        else:
            raise values.bad_value(entry, command, "Give it a command, in quotes.")
    return commands


@value_type("mapping")
def component_files(subject: Setting, value: object, _context: Context) -> dict[str, Path]:
    """Return the file that the user supplies for each component that has one."""
    files = {}
    for name, path in sorted(values.mapping(subject, value, LIBRARIES).items()):
        if path:
            files[name] = Path(values.string(values.entry_of(subject, name), path))
    return files


@value_type("list")
def conda_specs(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return each of conda's packages as `NAME` or `NAME VERSIONS`, sorted."""
    typed = [values.string(subject, item) for item in values.items(subject, value, PACKAGE_SEPARATOR)]
    if not typed:
        return ()
    from ..conda_specs import checked_spec  # noqa: PLC0415

    return tuple(sorted({checked_spec(subject, line) for line in typed}))


@value_type("list")
def section_names(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the normalized names of groups or of extras, sorted and each once."""
    return tuple(sorted({_section_name(subject, item) for item in values.items(subject, value)}))


@value_type("mapping")
def package_groups(subject: Setting, value: object, _context: Context) -> dict[str, tuple[str, ...]]:
    """Return the lines of each group, as they were typed."""
    groups = {}
    for name, lines in values.mapping(subject, value).items():
        entry = values.entry_of(subject, name)
        items = values.items(entry, lines or [], PACKAGE_SEPARATOR)
        groups[_section_name(subject, name)] = tuple(values.string(entry, item) for item in items)
    return groups


def _section_name(subject: Setting, value: object) -> str:
    name = values.string(subject, value)
    if not re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,98}[A-Za-z0-9])?", name, re.ASCII):
        raise values.bad_value(subject, value, "Use a name of letters, digits and dashes, such as dev.")
    return re.sub(r"[-_.]+", "-", name).lower()
