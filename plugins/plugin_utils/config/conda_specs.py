"""The entries of the setting `conda_packages`."""

from __future__ import annotations

import re

from ...module_utils.common.text import Setting, text
from ..project.conda_lines import name_and_version
from ..project.conda_names import conda_names
from ..project.model import LONGEST_LINE
from . import values

#: People ask for protoc by these names.
ALIASES = {"protoc": "libprotobuf", "protobuf": "libprotobuf"}
#: tfrig installs these itself, in the versions that TensorFlow needs.
OF_THE_STACK = re.compile(r"python|pip|tensorflow(-.*)?|cudatoolkit(-dev)?|cuda(-.*)?|cudnn|nccl|tensorrt")


def checked_spec(subject: Setting, typed: str) -> str:
    """Return an entry as `NAME` or `NAME VERSIONS`. Refuse one that could not work beside TensorFlow's Python."""
    channel, __, rest = typed.rpartition("::")
    if channel not in ("", "conda-forge") or "/" in rest or len(typed) > LONGEST_LINE:
        raise values.bad_value(subject, typed, "Name a package of conda-forge, with no other channel and no URL.")
    parsed = name_and_version(rest)
    if parsed is None:
        raise values.bad_value(subject, typed, 'Write it as conda takes it, such as ffmpeg or "graphviz>=12".')
    name, versions = parsed
    name = ALIASES.get(name, name)
    if OF_THE_STACK.fullmatch(name):
        settings = text(Setting("tensorflow"), ", ", Setting("python"), " and ", Setting("versions"))
        raise values.bad_value(subject, typed, text("tfrig installs that itself. Choose it with ", settings, "."))
    if name_on_pypi := conda_names().name_on_pypi(name):
        fix = text(
            f"TensorFlow's Python could not import it from there. Put {name_on_pypi} into ", Setting("packages"), "."
        )
        raise values.bad_value(subject, typed, fix)
    return name if versions in ("", "*") else f"{name} {versions}"
