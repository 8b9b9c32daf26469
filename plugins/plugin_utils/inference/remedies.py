"""The changes of tfrig's own choices that might mend a fault, the likeliest and the smallest first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from ...module_utils.common.code import is_tensorflows
from ...module_utils.common.lock import Lock, Repair
from ..base.packaging_compat import canonicalize_name
from ..base.versions import next_series, parsed, shortened, violates
from ..catalog.companions import LAG
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..explain.user_files import has_keras_3, newest_era_with
from ..sources.indexes import OwnIndexes
from .faults import Fault

#: Of the packages that an error points to, this many are taken back, one at a time.
MOST_SUSPECTS = 2


class Remedies:
    """Proposes repairs for a lock whose checks have failed. `live` is the lock of the generation that is in use."""

    def __init__(self, lock: Lock, live: Lock | None, indexes: OwnIndexes, catalog: Catalog) -> None:
        self._lock = lock
        self._packages = lock.packages | {"tensorflow": lock.stack.tensorflow}
        self._live = live
        self._indexes = indexes
        self._catalog = catalog

    def for_faults(self, faults: list[Fault]) -> Iterator[Repair]:
        """Yield the repairs of the first faults that have any. Each changes something in the lock."""
        names = [name for fault in faults for name in fault.missing]
        for fault in _one_for_each_cause(faults):
            nothing = Repair(fault.reason, fault.package)
            for repair in self._for_fault(fault, names, nothing):
                bounds = tuple(bound for bound in repair.bounds if violates(self._packages, bound))
                if bounds or repair.packages or repair.extras:
                    yield replace(repair, bounds=bounds)

    def _for_fault(self, fault: Fault, all_missing: list[str], nothing: Repair) -> Iterator[Repair]:
        def with_bounds(bounds: Iterable[str]) -> Repair:
            return replace(nothing, bounds=tuple(filter(None, bounds)))

        yield with_bounds(bound for error, bound in self._catalog.code.errors.items() if re.search(error, fault.error))
        about_keras = "keras" in fault.frames or "keras" in f"{fault.error} {fault.name}".lower()
        if has_keras_3(self._lock) and about_keras and not fault.name.startswith("keras"):
            yield replace(nothing, extras=("keras2",))
        yield replace(nothing, packages=self._absent_packages(fault))
        table = self._catalog.public_names
        yield with_bounds(table.bound_for(name) for name in fault.missing if not is_tensorflows(name))
        suspects = self._suspects(fault)
        yield with_bounds(self._as_live(name) for name in suspects or fault.order)
        era = newest_era_with(all_missing, self._lock, self._catalog)
        if era and any(map(is_tensorflows, fault.missing)):
            yield with_bounds([f"tensorflow<{next_series(era.series)}"])
        if fault.error:
            yield from map(with_bounds, self._by_date(fault, suspects))
        elif not is_tensorflows(fault.name):
            yield from map(with_bounds, self._before_the_removal(fault.name))

    def _before_the_removal(self, name: str) -> Iterator[list[str]]:
        """Yield bounds for a package that lacks a name: its version of TensorFlow's time, and its last major one."""
        distribution = self._distribution_of(name.partition(".")[0])
        if distribution and "." in name and "(" not in name:
            yield [self._as_on(distribution, self._catalog.date_of_series(self._lock.stack.tensorflow))]
            if major := parsed(self._packages[distribution]).major:
                yield [f"{distribution}<{major}"]

    def _by_date(self, fault: Fault, suspects: list[str]) -> Iterator[list[str]]:
        """Yield sets of bounds that take packages back to a time at which they have worked together."""
        lock = self._lock
        tensorflows_day = self._catalog.date_of_series(lock.stack.tensorflow)
        culprit = fault.package or self._distribution_of(fault.name.partition(".")[0])
        own_day = self._day_of(culprit) if culprit in lock.packages and culprit not in PACKAGES else ""
        others = [name for name in suspects if name not in (culprit, "tensorflow")][:MOST_SUSPECTS]
        for name in others:
            yield [self._as_on(name, own_day or tensorflows_day)]
        if own_day > tensorflows_day:  # It may be too new for this TensorFlow.
            yield [self._as_on(culprit, tensorflows_day)]
        for name in map(self._distribution_of, fault.order):
            if name not in ("", "tensorflow"):
                yield [f"{name}<{shortened(self._packages[name], 2)}"]
        if own_day:
            needs = [
                name for name in lock.dependencies.get(culprit, ()) if name not in PACKAGES and name in lock.packages
            ]
            of_its_time = [self._as_on(name, own_day) for name in needs]
            yield of_its_time
            yield [
                *of_its_time,
                f"tensorflow<{next_series(self._catalog.public_names.era_on(_soon_after(own_day)).series)}",
            ]
        if "tensorflow" in (*suspects, *fault.order) or "keras" in suspects:
            yield [
                "tensorflow<2.16"
                if has_keras_3(lock) and not fault.order
                else f"tensorflow<{shortened(lock.stack.tensorflow, 2)}"
            ]

    def _absent_packages(self, fault: Fault) -> tuple[str, ...]:
        """Return the well-known distributions that an installed package imports without declaring them."""
        modules = re.findall(r"No module named '([\w.]+)'", fault.error)
        modules += re.findall(r"ImportError: .*(?:requires|install) [`']?(\w+)", fault.error)
        holders = (self._catalog.modules.distribution_of(module) for module in modules if not is_tensorflows(module))
        unwanted = {*self._packages, *self._lock.request.get("exclude", ()), *self._catalog.code.heavy}
        return tuple(dict.fromkeys(name for name in holders if name and name not in unwanted))

    def _suspects(self, fault: Fault) -> list[str]:
        """Return the lock's packages that an error points to: by a missing name, by its traceback, or by its words."""
        tops = [name.partition(".")[0] for name in fault.missing]
        tops += ["google.protobuf" if module == "google" else module for module in fault.frames]
        words = re.findall(r"[A-Za-z][\w-]{3,}", re.sub(r"/\S+", "", fault.error))
        named = [name for name in map(canonicalize_name, words) if name in self._packages]
        return list(dict.fromkeys([*filter(None, map(self._distribution_of, tops)), *named]))

    def _distribution_of(self, module: str) -> str:
        """Return the lock's package that most likely has a module, or an empty string."""
        namesake = canonicalize_name(module)
        held = self._catalog.modules.held
        holders = (name for name in self._packages if module in held.get(name, ()))
        return namesake if namesake in self._packages else next(holders, "")

    def _as_live(self, name: str) -> str:
        """Return the bound that keeps a package at the live generation's version, if it had one."""
        versions = self._live.packages | {"tensorflow": self._live.stack.tensorflow} if self._live else {}
        return f"{name}<={parsed(versions[name]).public}" if name in versions else ""

    def _day_of(self, name: str) -> str:
        """Return the day on which the locked version of a package came out, if the index tells."""
        releases = self._indexes.releases(name, self._lock.stack.python).all
        return next((each.day for each in releases if each.version == parsed(self._packages[name])), "")

    def _as_on(self, name: str, day: str) -> str:
        """Return the bound that keeps a package at its series of soon after a day, if it had one by then."""
        releases = self._indexes.releases(name, self._lock.stack.python).all
        then = (each for each in releases if "" < each.day <= _soon_after(day) and not each.version.is_prerelease)
        return next((f"{name}<{next_series(str(each.version))}" for each in then), "")


def _soon_after(day: str) -> str:
    return str(date.fromisoformat(day) + LAG)


def _one_for_each_cause(faults: list[Fault]) -> list[Fault]:
    """Return the faults without those that have an earlier one's error. A package's own comes before the code's."""
    first: dict[str, Fault] = {}
    for fault in sorted(faults, key=lambda fault: bool(fault.name)):
        first.setdefault(fault.error or ".".join(fault.name.split(".")[:2]), fault)
    return list(first.values())
