"""What `tfrig_build` asks of a build."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..base.versions import is_version
from . import values

SWITCHES = ("xla", "mkl", "mpi", "tensorrt", "nccl", "debug")
KEYS = (*SWITCHES, "source", "source_sha256", "bazel", "toolkit", "options")


@dataclass(frozen=True)
class BuildOptions:
    #: Only those that the user has set.
    switches: dict[str, bool] = field(default_factory=dict)
    #: A path on the controller, or a URL.
    source: str = field(default="", repr=False)
    source_sha256: str = ""
    #: A version, or a path on the controller.
    bazel: str = ""
    #: Directories on the builder.
    toolkit: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def to_data(self) -> dict[str, Any]:
        files = {"source": values.file_name(self.source), "bazel": values.file_name(self.bazel)}
        rest = {**files, "source_sha256": self.source_sha256, "toolkit": [*self.toolkit], "options": [*self.options]}
        return {**self.switches, **{key: value for key, value in rest.items() if value}}


def parse_build_options(value: Any) -> BuildOptions:
    given = {key: each for key, each in values.mapping("tfrig_build", value, KEYS).items() if each not in (None, "")}
    source, bazel = (values.text(f"tfrig_build.{key}", given.get(key, "")) for key in ("source", "bazel"))
    options = BuildOptions(
        switches={key: values.flag(f"tfrig_build.{key}", given[key]) for key in SWITCHES if key in given},
        source=source and values.path_or_url("tfrig_build.source", source),
        source_sha256=values.sha256("tfrig_build.source_sha256", given.get("source_sha256", "")),
        bazel=bazel if not bazel or is_version(bazel) else values.path_or_url("tfrig_build.bazel", bazel),
        toolkit=_each("toolkit", given, r"/[^\s,]*", "Give absolute paths on the builder, with no space or comma."),
        options=_each("options", given, r"--\w[^\n]*", "Give options of `bazel build`, such as --copt=-O3."),
    )
    if "://" in options.source and not options.source_sha256:
        raise values.bad_value("tfrig_build.source_sha256", "", "A source that is fetched needs its hash.")
    if "://" in options.bazel:
        raise values.bad_value("tfrig_build.bazel", values.file_name(bazel), "Give a version, or a path.")
    return options


def _each(key: str, given: dict[str, Any], pattern: str, fix: str) -> tuple[str, ...]:
    variable = f"tfrig_build.{key}"
    found = tuple(values.text(variable, item) for item in values.items(variable, given.get(key, []), r"\s+"))
    for item in (item for item in found if not re.fullmatch(pattern, item)):
        raise values.bad_value(variable, item, fix)
    return found
