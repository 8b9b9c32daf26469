"""Chooses the series of TensorFlow for a project, and the day of its packages.

The code's names say which series can run it. Among those, the documents and the code's date say which it was run on.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from ..base.versions import parts, shortened
from ..catalog.companions import LAG
from ..catalog.loader import Catalog
from ..catalog.public_names import Era, Eras
from ..codebase.git import History
from ..codebase.mentions import Mentions
from ..codebase.reading import Codebase
from .hints import Hint, exact_hints, limits
from .support import Support

YEAR = timedelta(days=365)
#: A series must run this much more of the code than the expected one, for each year between them and at most.
PENALTY_FOR_A_YEAR = 0.08
LARGEST_PENALTY = 0.3
#: The same for the step between TensorFlow 1 and 2, or between Keras 2 and 3.
PENALTY_FOR_A_BREAK = 0.15
#: A series that runs this much of what the best one runs is as good.
AS_GOOD = 0.9
#: A document is out of date if the code was changed this long after the version that it names.
STALE_AFTER = 3 * YEAR
#: Code of no known date gets the packages of its TensorFlow's time, if that is this old.
OLD_AFTER = 4 * YEAR
LAST_WITH_KERAS_2 = "2.15"
#: Code of which less than this has been changed since Keras 3 came was written for Keras 2.
PORTED = 1 / 3


@dataclass(frozen=True)
class Signs:
    """All that a project's files say of its time."""

    codebase: Codebase
    support: Support
    history: History
    mentions: Mentions
    catalog: Catalog

    @cached_property
    def day(self) -> str:
        """The day of the last commit to the code with TensorFlow, or else to any code. It may be empty."""
        days = (self.history.days.get(path, "") for path in self.support.files)
        return min(max(days, default="") or self.history.day, str(date.today()))

    @property
    def is_living(self) -> bool:
        return self.day > str(date.today() - YEAR)

    @cached_property
    def expected(self) -> Hint:
        """The era that the documents or the date point to, whatever names the code uses."""
        table = self.catalog.public_names
        hints = [hint for hint in exact_hints(self.codebase, self.mentions, table) if not self._is_stale(hint)]
        if hints:
            return max(hints, key=lambda hint: (round(self.support.share[hint.era.series], 1), hint.era.bit))
        if not self.day:
            return self._by_python() or Hint(table.eras[-1], "")
        era = table.eras[-1] if self.is_living else table.era_on(self.day)
        keras_2 = table.era_of(LAST_WITH_KERAS_2)
        if era.bit > keras_2.bit and self._is_for_keras_2(table.eras[table.eras.index(keras_2) + 1]):
            return Hint(keras_2, "most of the code was written before Keras 3")
        return Hint(era, "" if self.is_living else f"the code was last changed on {self.day}")

    def ranked(self, allowed: Eras) -> list[Era]:
        """Return the allowed eras, the best first."""
        table = self.catalog.public_names
        for limit in limits(self.mentions, table):
            if self._best_share(allowed & limit) >= AS_GOOD * self._best_share(allowed) and allowed & limit:
                allowed &= limit
        return sorted(table.listed(allowed), key=self._score, reverse=True)

    def is_as_good(self, era: Era, best: Era) -> bool:
        """Return whether an era has the names of TensorFlow for about as many files as the best."""
        return self.support.count_for(era) >= AS_GOOD * self.support.count_for(best)

    def reason_for(self, era: Era) -> str:
        """Return why the code is for this era."""
        expected = self.expected
        if era == expected.era:
            return expected.reason
        name = self.support.telling_name(era, expected.era)
        if not name:
            return f"the nearest that the project allows to {expected.era.series}"
        total = len(self.support.files)
        count = f"{self.support.count_for(era)} of {total} files have" if total > 1 else "the code has"
        return f"{count} their names here; {expected.era.series} lacks {name}".replace("has their", "has its")

    def day_of_packages(self, era: Era, is_declared: bool) -> tuple[str, str] | None:
        """Return the value of `as_of` for an era with its reason, or None where today's packages are right."""
        releases = [release for release in self.catalog.releases if shortened(release, 2) == era.series]
        first = date.fromisoformat(self.catalog.date_of_series(era.series))
        last = date.fromisoformat(max(map(self.catalog.date_of, releases)))
        # Whoever has declared a release may have stayed with it. Else a later change was not made by running the code.
        end = max(last, first + 2 * LAG) + (YEAR if is_declared or era == self.expected.era else timedelta())
        if self.day and self.support.files and self.is_as_good(self.catalog.public_names.era_on(self.day), era):
            end = max(end, date.fromisoformat(self.day))  # The code could be run with all that was new on that day.
        if self.day and not self.is_living and str(first + LAG) <= self.day <= str(end):
            return self.day, "the day of the last commit to the code"
        if self.day and not self.is_living:
            return min(max(self.day, era.day), str(end)), f"the time of TensorFlow {era.series}"
        if first < date.today() - OLD_AFTER:
            return str(max(last, first + 2 * LAG)), f"the time of TensorFlow {era.series}"
        return None

    def _is_stale(self, hint: Hint) -> bool:
        """Return whether the code has moved on since a document was written."""
        has_an_old_keras = any(parts(each.version) < (2, 3) for each in self.mentions.of("keras"))
        uses_keras = any(name.startswith("keras.") for __, name in self.codebase.third_party())
        if parts(hint.era.series)[0] == 1 and has_an_old_keras and uses_keras:
            return False  # The Keras that is named beside it runs on nothing later.
        is_old = self.day > str(date.fromisoformat(hint.era.day) + STALE_AFTER)
        return is_old and self.support.share_changed_since(str(date.fromisoformat(hint.era.day) + STALE_AFTER)) > PORTED

    def _is_for_keras_2(self, first_with_keras_3: Era) -> bool:
        uses_keras = any("keras" in name for __, name in self.codebase.third_party())
        return uses_keras and self.support.share_changed_since(first_with_keras_3.day) < PORTED

    def _by_python(self) -> Hint | None:
        """Return the last era that has the Python on which the notebooks ran, or that a document names."""
        kernels = Counter(module.source.kernel for module in self.codebase.modules.values() if module.source.kernel)
        said = [(python, "the notebooks ran on") for python, __ in kernels.most_common(1)]
        said += [(shortened(each.version, 2), f"{each.path} names") for each in self.mentions.of("python")]
        for python, source in said:
            for (release, __, __), wheel in sorted(self.catalog.wheels.items(), key=lambda item: parts(item[0][0]))[
                ::-1
            ]:
                if max(python, "3.6", key=parts) in wheel.pythons:
                    return Hint(self.catalog.public_names.era_of(release), f"{source} Python {python}")
        return None

    def _best_share(self, eras: Eras) -> float:
        return max((self.support.share[era.series] for era in self.catalog.public_names.listed(eras)), default=0)

    def _score(self, era: Era) -> tuple[float, float]:
        expected = self.expected.era
        years = abs(date.fromisoformat(era.day) - date.fromisoformat(expected.day)) / YEAR
        penalty = min(PENALTY_FOR_A_YEAR * years, LARGEST_PENALTY)
        penalty += PENALTY_FOR_A_BREAK * (_generation(era) != _generation(expected))
        return round(self.support.share[era.series] - penalty, 3), -years


def _generation(era: Era) -> tuple[int, bool]:
    return parts(era.series)[0], parts(era.series) > parts(LAST_WITH_KERAS_2)
