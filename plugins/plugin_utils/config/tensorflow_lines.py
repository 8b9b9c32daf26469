"""What the user's lines say about TensorFlow. They bound its version, and a maker's package asks for its kind."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.sections import DEV, EXTRA, GROUP, described, kind_of, section
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import Requirement
from ..base.versions import normalized_range, within
from ..catalog.loader import Catalog
from ..catalog.wheel import ROCM_PACKAGE
from .packages import MAIN, Packages
from .requirements import requirement_applies

ARCHES = ("x86_64", "aarch64")


@dataclass(frozen=True)
class TensorFlowLines:
    """The result of all lines for TensorFlow, in the main dependencies and in the groups and extras."""

    #: The setting `tensorflow`, within their bounds.
    tensorflow: str
    #: The lines that hold only for some Pythons or architectures.
    conditions: tuple[str, ...]
    #: The lines that count.
    lines: list[Requirement]
    #: The groups that ask for another TensorFlow, each with the error for those who choose it.
    faults: dict[str, Problem]


def read_tensorflow_lines(
    packages: Packages, tensorflow: str, chosen_extras: Sequence[str], pythons: list[str], catalog: Catalog
) -> TensorFlowLines:
    """Narrow the setting `tensorflow` by the lines that may apply to one of these Pythons.

    The main dependencies and the chosen extras always count. Each group counts if it agrees with them, since one lock
    serves with and without it. Only where none of those has a bound does that of another extra hold.
    """
    targets = [(python, arch) for python in pythons for arch in ARCHES]

    def lines_of(key: str) -> list[Requirement]:
        return _lines_in(packages, key, targets, catalog)

    chosen = [section(EXTRA, name) for name in chosen_extras if section(EXTRA, name) in packages.sections]
    lines = [line for key in (MAIN, *chosen) for line in lines_of(key)]
    faults = {}
    groups = [key for key in packages.sections if kind_of(key) == GROUP]
    for key in sorted(groups, key=lambda key: (key != section(GROUP, DEV), -_rank(lines_of(key), "latest", catalog))):
        if not lines_of(key) or _rank(_bounds_only([*lines, *lines_of(key)], targets), tensorflow, catalog):
            lines += lines_of(key)
        else:
            faults[key] = _other_tensorflow(key, lines_of(key))
    if not any(line.specifier for line in lines):
        extras = [lines_of(key) for key in packages.sections if kind_of(key) == EXTRA and key not in chosen]
        lines += _of_the_best_extra(extras, tensorflow, targets, catalog, packages)
    certain = [line for line in lines if all(requirement_applies(line, *target) for target in targets)]
    conditions = tuple(sorted({str(line) for line in lines if line not in certain}))
    binding = lines if ask_for_one_version(conditions) else certain
    return TensorFlowLines(_narrowed(tensorflow, binding, catalog), conditions, lines, faults)


def _lines_in(packages: Packages, key: str, targets: list[tuple[str, str]], catalog: Catalog) -> list[Requirement]:
    """Return one section's lines that may apply. Those for another system's TensorFlow serve where none has a bound."""
    named = packages.sections[key].named
    lines = [line for line in named.get("tensorflow", []) if any(requirement_applies(line, *each) for each in targets)]
    if any(line.specifier for line in lines):
        return lines
    for other in named.get("other tensorflow", [])[:1]:
        line = _for_linux(other, catalog)
        packages.places.setdefault(str(line), packages.places[str(other)])
        lines.append(line)
    return lines


def _for_linux(line: Requirement, catalog: Catalog) -> Requirement:
    """Return the line for the release that another build was made from, or else for its series, or else for any."""
    other = not_none(catalog.package_names.other_tensorflow(line.name))
    bounds = str(line.specifier)
    pinned_series = re.match(r"===?(\d+\.\d+)", bounds)
    series = other.series or (pinned_series[1] if pinned_series else "")
    candidates = [f"=={series}.*"] if series else []
    if not other.series and not (other.is_nightly and series):
        candidates.insert(0, bounds)
    fitting = (each for each in candidates if any(within(release, each) for release in catalog.releases))
    return Requirement("tensorflow" + next(fitting, ""))


def _of_the_best_extra(
    extras: list[list[Requirement]],
    tensorflow: str,
    targets: list[tuple[str, str]],
    catalog: Catalog,
    packages: Packages,
) -> list[Requirement]:
    """Return the bounds of the extra that allows the newest release. Which package it names does not count."""
    ranked = [(_rank(_bounds_only(lines, targets), tensorflow, catalog), lines) for lines in extras if lines]
    rank, best = max(ranked, key=lambda pair: pair[0], default=(0, []))
    if not rank:
        return []
    plain = []
    for line in best:
        bound = Requirement(f"tensorflow{line.specifier}" + (f"; {line.marker}" if line.marker else ""))
        packages.places.setdefault(str(bound), packages.places[str(line)])
        plain.append(bound)
    return plain


def _bounds_only(lines: list[Requirement], targets: list[tuple[str, str]]) -> list[Requirement]:
    """Return the lines that apply everywhere. The others cannot be compared until Python is chosen."""
    return [line for line in lines if all(requirement_applies(line, *target) for target in targets)]


def _rank(lines: list[Requirement], tensorflow: str, catalog: Catalog) -> int:
    """Return 0 if the lines and the setting allow no release together, and else a number that grows with the newest."""
    bounds = ",".join([as_range(tensorflow), *(str(line.specifier) for line in lines if line.specifier)])
    allowed = (position for position, release in enumerate(catalog.releases) if within(release, bounds))
    return len(catalog.releases) - next(allowed, len(catalog.releases))


def _other_tensorflow(key: str, lines: list[Requirement]) -> Problem:
    message = f"In this project, {described(key)} asks for {' and '.join(map(str, lines))}, and the rest for another."
    return Problem("packages-conflict", message, text("Choose one release for all with ", Setting("overrides"), "."))


def as_range(tensorflow: str) -> str:
    """Return a value of the setting `tensorflow` as a range."""
    if tensorflow == "latest":
        return ">=0"
    if not tensorflow[0].isdigit():
        return tensorflow
    is_series = tensorflow.count(".") < 2
    return f"=={tensorflow}.*" if is_series else f"=={tensorflow}"


def _narrowed(tensorflow: str, lines: list[Requirement], catalog: Catalog) -> str:
    """Return the setting `tensorflow` within the bounds of lines such as `tensorflow-gpu==1.14`.

    The package and its libraries stay tfrig's choice.
    """
    bounds = [str(line.specifier) for line in lines if line.specifier]
    if not bounds:
        return tensorflow
    if any(_names_one_amd_wheel(line) for line in lines):
        return bounds[0].removeprefix("==")
    if tensorflow == "latest":
        return normalized_range(",".join(bounds))
    narrowed = normalized_range(",".join([as_range(tensorflow), *bounds]))
    if not any(within(release, narrowed) for release in catalog.releases):
        asked = " and ".join(map(str, lines))
        message = text(Setting("tensorflow"), f" is {tensorflow}, but your packages ask for {asked}.")
        raise TfrigError("bad-value", message, "Remove one of them.")
    return narrowed


def _names_one_amd_wheel(line: Requirement) -> bool:
    return line.name == ROCM_PACKAGE and bool(re.fullmatch(r"==\d+(\.\d+){3}", str(line.specifier)))


def ask_for_one_version(conditions: Sequence[str]) -> bool:
    """Return whether the lines all have the same bounds, and one of them applies on x86-64."""
    lines = [Requirement(line) for line in conditions]
    pythons = [f"3.{minor}" for minor in range(6, 20)]
    is_usual = any(requirement_applies(line, python, "x86_64") for line in lines for python in pythons)
    return is_usual and len({line.specifier for line in lines}) == 1
