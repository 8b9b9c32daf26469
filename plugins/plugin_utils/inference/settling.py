"""Changes a draft until it resolves. What was inferred gives way first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from ...module_utils.common.errors import not_none
from ..base.packaging_compat import Requirement
from ..base.versions import shortened
from .declared import Packaging
from .draft import Draft, printable
from .eras import YEAR
from .trial import Trial, Tried

#: The line with which a project installs itself.
ITSELF = "-e ."
#: This many inferred packages may be given up for a conflict, before all are.
MOST_GIVEN_UP = 8
#: The packages that the main code does not load are given up if the search with them takes longer.
SECONDS_FOR_EVERYTHING = 60


@dataclass(frozen=True)
class Settling:
    """The search for a draft that resolves."""

    trial: Trial
    packaging: Packaging
    #: The other series that can run the code, the best first.
    other_series: list[str]
    #: Tells whether a bot, and not the project's authors, has made the pin of a package.
    is_pinned_by_a_bot: Callable[[str], bool]

    def settled(self, draft: Draft, bounds: dict[str, str]) -> Draft:
        """Return the nearest draft that resolves, with the `bounds` that fit. If none does, the lock says why."""
        tried = self.trial.resolve(draft, SECONDS_FOR_EVERYTHING if draft.dispensable else 0)
        if draft.dispensable and tried == Tried():  # The time is up.
            draft = _without_dispensable(draft, "they take long to resolve")
            tried = self.trial.resolve(draft)
        if not tried.stack:
            found = self._with_what_fits(draft, tried)
            if found is None:
                return draft
            draft, tried = found
        draft, tried = self._without_ballast(draft, tried)
        for bound, reason in bounds.items():
            draft = self._with_bound(draft, tried, bound, reason)
        return draft

    def _without_ballast(self, draft: Draft, tried: Tried) -> tuple[Draft, Tried]:
        """Give up the packages that the code imports only on demand, if they bring a large one such as PyTorch."""
        heavy = set(self.trial.catalog.code.heavy) & not_none(tried.pins).keys()
        if not (heavy and draft.dispensable):
            return draft, tried
        lean = _without_dispensable(draft, "they bring a large package")
        outcome = self.trial.resolve(lean)
        return (lean, outcome) if outcome.pins and heavy - outcome.pins.keys() else (draft, tried)

    def _with_what_fits(self, draft: Draft, first: Tried) -> tuple[Draft, Tried] | None:
        """Make what is declared resolve, and then add as many of the inferred packages as fit."""
        declared = draft.copy()
        for name in draft.inferred:
            declared.give_up(name)
        found = self._declared(declared, self.trial.resolve(declared) if draft.inferred else first)
        if found is None:
            return None
        whole = found[0].copy()
        for line in draft.inferred.values():
            whole.infer(line, draft.lists["packages"][line])
        is_as_before = whole.settings == draft.settings
        tried = first if is_as_before else self.trial.resolve(whole)
        for __ in range(MOST_GIVEN_UP):
            if tried.stack or not self._loosen(whole, tried):
                break
            tried = self.trial.resolve(whole)
        if tried.stack:
            return whole, tried
        found[0].notes.append(f"Not installed, since they do not fit the rest: {', '.join(draft.inferred)}.")
        return found

    @staticmethod
    def _loosen(draft: Draft, tried: Tried) -> bool:
        """Unpin an inferred package that a conflict names, or else give it up. Return whether there was one."""
        words = re.findall(r"[a-z0-9][a-z0-9-]*", tried.account.lower())
        blamed = [word for word in reversed(words) if word in draft.inferred]
        if not blamed:
            return False
        name = next((name for name in blamed if draft.inferred[name] != name), blamed[0])
        had_a_version = draft.inferred[name] != name
        reason = draft.give_up(name)
        if had_a_version:
            draft.infer(name, reason.partition(";")[0])
        else:
            draft.notes.append(f"Not installed, since no version of it fits the rest: {name}.")
        return True

    def _declared(self, draft: Draft, tried: Tried) -> tuple[Draft, Tried] | None:
        """Return the nearest draft in which the project's own lines resolve."""
        if tried.problem and ITSELF in draft.lists.get("packages", ()):
            draft = self._without_itself(draft, tried)
            tried = self.trial.resolve(draft)
        if tried.stack:
            return draft, tried
        for other in self._other_drafts(draft, tried):
            outcome = self.trial.resolve(other)
            if outcome.stack:
                return other, outcome
        return None

    def _other_drafts(self, draft: Draft, tried: Tried) -> Iterator[Draft]:
        """Yield drafts with a later date, with overrides, with another TensorFlow, and without the project itself."""
        later = list(_later(draft))
        yield from later
        if overridden := self._with_overrides(draft, tried):
            yield overridden
            yield from _later(overridden)
        undated = later[-1] if later else draft
        if "tensorflow" in draft.values:
            for series in self.other_series:
                other = undated.copy()
                other.set("tensorflow", series, "the nearest with the code's names that the project's packages allow")
                yield other
        if later and (overridden := self._with_overrides(undated, self.trial.resolve(undated))):
            yield overridden
        if ITSELF in draft.lists.get("packages", ()) and "requirements" in draft.values:
            yield self._without_itself(draft, tried)

    def _with_overrides(self, draft: Draft, tried: Tried) -> Draft | None:
        """Override the pins that cannot hold, if the project has ranges of its own or a bot has made them."""
        if not (self.packaging.requires or self.is_pinned_by_a_bot("==")):
            return None
        overrides = [line for line in tried.overrides() if line not in draft.lists.get("overrides", ())]
        pins = [line.partition("==")[::2] for line in overrides]
        if not (pins and all(self.packaging.allows(name, version) for name, version in pins)):
            return None
        changed = draft.copy()
        why = "the project's own packaging allows this" if self.packaging.requires else "a bot has changed them"
        for line in overrides:
            changed.add("overrides", line, f"the project's pins cannot all hold, and {why}")
        changed.notes.append(f"The project's pins cannot all hold. Took {', '.join(overrides)}, since {why}.")
        return changed

    def _without_itself(self, draft: Draft, tried: Tried) -> Draft:
        """Return the draft with the requirements of the project's packaging in place of the project."""
        changed = draft.copy()
        del changed.lists["packages"][ITSELF]
        if "requirements" not in draft.values:
            for line in self.packaging.requires:
                changed.add("packages", str(line), "the project's packaging asks for it")
        changed.notes.append(printable(f"The project itself is not installed. {tried.account[:400]}"))
        return changed

    def _with_bound(self, draft: Draft, tried: Tried, bound: str, reason: str) -> Draft:
        """Return the draft with a bound that the code needs, if that resolves with the same TensorFlow."""
        line = Requirement(bound)
        version = not_none(tried.pins).get(line.name)
        if version and line.specifier.contains(version):
            return draft
        changed = draft.copy()
        if line.name in changed.inferred:
            changed.give_up(line.name)
        changed.infer(bound, reason)
        stack = self.trial.resolve(changed).stack
        if stack and shortened(stack.tensorflow, 2) == shortened(not_none(tried.stack).tensorflow, 2):
            return changed
        return draft


def _without_dispensable(draft: Draft, reason: str) -> Draft:
    """Return the draft without the inferred packages that the main code does not load, and with a note of them."""
    lean = draft.copy()
    names = [name for name in draft.dispensable if name in draft.inferred]
    for name in names:
        lean.give_up(name)
    lean.dispensable.clear()
    lean.notes.append(f"Not installed, since the main code does not load them, and {reason}: {', '.join(names)}.")
    return lean


def _later(draft: Draft) -> Iterator[Draft]:
    """Yield the draft with a date a year later, and then with none."""
    if not draft.get("as_of"):
        return
    day = date.fromisoformat(draft.get("as_of")) + YEAR
    if day < date.today():
        later = draft.copy()
        later.set("as_of", str(day), "a year after the code's time, when its packages resolve")
        yield later
    undated = draft.copy()
    del undated.values["as_of"]
    yield undated
