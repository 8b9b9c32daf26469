"""What the setting `build` asks of a build."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.common.text import Setting
from ..base.versions import is_version
from . import values

SWITCHES = ("xla", "mkl", "mpi", "tensorrt", "nccl", "debug")
KEYS = (*SWITCHES, "source", "source_sha256", "bazel", "toolkit", "options")


@dataclass(frozen=True)
class BuildOptions:
    """How the user wants TensorFlow compiled."""

    #: This has only the switches that the user has set.
    switches: dict[str, bool] = field(default_factory=dict)
    #: The archive of the source code is at this path on the controller, or at this URL.
    source: str = field(default="", repr=False)
    source_sha256: str = ""
    #: This is a version of Bazel, or the path of its program on the controller.
    bazel: str = ""
    #: These directories on the builder hold the GPU's toolkit.
    toolkit: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def to_data(self) -> dict[str, Any]:
        """Return the options that are set, as a lock holds them: each file by its name alone."""
        others = {
            "source": values.file_name(self.source),
            "bazel": values.file_name(self.bazel),
            "source_sha256": self.source_sha256,
            "toolkit": list(self.toolkit),
            "options": list(self.options),
        }
        return self.switches | {key: value for key, value in others.items() if value}


def parse_build_options(subject: Setting, value: object) -> BuildOptions:
    """Return the options of a mapping in which a key with no value counts as not set."""
    given = {key: item for key, item in values.mapping(subject, value, KEYS).items() if item not in (None, "")}
    subjects = {key: values.entry_of(subject, key) for key in KEYS}
    options = BuildOptions(
        switches={key: values.flag(subjects[key], given[key]) for key in SWITCHES if key in given},
        source=_source(subjects["source"], given.get("source", "")),
        source_sha256=values.sha256(subjects["source_sha256"], given.get("source_sha256", "")),
        bazel=_bazel(subjects["bazel"], given.get("bazel", "")),
        toolkit=_matching_words(
            subjects["toolkit"],
            given.get("toolkit", []),
            pattern=r"/[^\s,]*",
            fix="Give absolute paths on the builder, with no space or comma.",
        ),
        options=_matching_words(
            subjects["options"],
            given.get("options", []),
            pattern=r"--\w[^\n]*",
            fix="Give options of `bazel build`, such as --copt=-O3.",
        ),
    )
    if "://" in options.source and not options.source_sha256:
        raise values.bad_value(subjects["source_sha256"], "", "A source that is fetched needs its hash.")
    return options


def _source(subject: Setting, value: object) -> str:
    typed = values.string(subject, value)
    return values.path_or_url(subject, typed) if typed else ""


def _bazel(subject: Setting, value: object) -> str:
    typed = values.string(subject, value)
    if not typed or is_version(typed):
        return typed
    place = values.path_or_url(subject, typed)
    if "://" in place:
        raise values.bad_value(subject, values.file_name(typed), "Give a version, or a path.")
    return place


def _matching_words(subject: Setting, value: object, pattern: str, fix: str) -> tuple[str, ...]:
    """Return the items of a list or the words of a string, and refuse any that does not match `pattern`."""
    words = tuple(values.string(subject, item) for item in values.items(subject, value, r"\s+"))
    for word in words:
        if not re.fullmatch(pattern, word):
            raise values.bad_value(subject, word, fix)
    return words
