"""Chooses the TensorFlow and the Python of a new project, within what it declares and what this host can run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...module_utils.common.text import Set, text
from ..base.versions import shortened, within
from ..catalog.public_names import Era, Eras, PublicNames
from ..catalog.wheel import PACKAGES
from ..codebase.saved_models import SavedModel
from ..config.request import Request
from ..sources.pypi import names_in
from .declared import Packaging
from .draft import Draft, printable
from .eras import Signs
from .hints import hint_of_model
from .trial import Trial


@dataclass(frozen=True)
class ReleaseChoice:
    """Writes `tensorflow` and `python` into a draft, and `wheel` or `overrides` where the choice needs them."""

    trial: Trial
    draft: Draft
    #: What the project's own files ask for.
    declared: Request
    packaging: Packaging
    signs: Signs
    #: The saved models that the user has named, by their paths.
    models: dict[str, SavedModel]
    #: Tells whether a bot, and not the project's authors, has made the pin of a package.
    is_pinned_by_a_bot: Callable[[str], bool]

    @property
    def _table(self) -> PublicNames:
        return self.trial.catalog.public_names

    def make(self) -> list[Era]:
        """Set TensorFlow and Python. Return the era that is taken, and then the others that can run the code."""
        allowed = self._allowed()
        from_models = self._era_of_the_models(allowed)
        if not self.signs.support.files:
            eras = [from_models[0]] if from_models else self._table.listed(allowed)[-1:]
            reason = from_models[1] if from_models else ""
        else:
            ranked = self.signs.ranked(allowed)
            if from_models and self.signs.is_as_good(from_models[0], ranked[0]):
                ranked.sort(key=lambda era: era != from_models[0])
            eras = [era for era in ranked if self.signs.is_as_good(era, ranked[0])]
            reason = from_models[1] if from_models and eras[0] == from_models[0] else self.signs.reason_for(eras[0])
        if not (self.models or self.signs.support.files):
            return eras
        eras, reason = self._for_this_host(eras, reason)
        self._set_tensorflow(eras[0], reason)
        self._set_python(eras[0])
        return eras

    def _allowed(self) -> Eras:
        """Return the eras that the project declares. A bot's pin that the code cannot run on is overridden."""

        def eras_of(releases: str) -> Eras:
            matching = (release for release in self.trial.catalog.releases if within(release, releases))
            return sum({self._table.era_of(release).bit for release in matching})

        allowed = eras_of(self.declared.releases) or self._table.everywhere
        of_packaging = eras_of(str(self.packaging.tensorflow[0].specifier)) if self.packaging.tensorflow else 0
        allowed = allowed & of_packaging or allowed
        if not self.signs.support.files or "tensorflow" in self.trial.given:
            return allowed
        signs = self.signs
        best = signs.ranked(of_packaging or self._table.everywhere)[0]
        if signs.support.count_for(signs.ranked(allowed)[0]) * 2 >= signs.support.count_for(best):
            return allowed
        line = f"tensorflow=={best.series}.*"
        name = signs.support.telling_name(best, signs.ranked(allowed)[0])
        if self.is_pinned_by_a_bot("tensorflow"):
            self.draft.lists["overrides"] = {line: f"a bot has pinned a TensorFlow that lacks {name}"}
            return best.bit
        lacking = printable(f"The TensorFlow that the project declares lacks {name}. For one that has it, ")
        self.draft.notes.append(text(lacking, Set("overrides", [line]), "."))
        return allowed

    def _era_of_the_models(self, allowed: Eras) -> tuple[Era, str] | None:
        hints = filter(None, (hint_of_model(name, model, self._table) for name, model in self.models.items()))
        return max((hint for hint in hints if hint.era.bit & allowed), key=lambda hint: hint.era.bit, default=None)

    def _for_this_host(self, eras: list[Era], reason: str) -> tuple[list[Era], str]:
        """Leave out the eras that this host cannot run, unless that is all of them."""

        def runs(era: Era, wheel: str = self.declared.wheel) -> bool:
            return bool(self.trial.plan(replace(self.declared, tensorflow=era.series, wheel=wheel, conditions=())))

        def fits_the_project(era: Era) -> bool:
            return bool(
                self.trial.plan(replace(self.declared, tensorflow=era.series, accelerator="cpu", conditions=()))
            )

        if not fits_the_project(eras[0]) and (fitting := list(filter(fits_the_project, eras))):
            reason = f"the nearest to {eras[0].series} that has the project's Python and this host's architecture"
            eras = fitting
        best = eras[0]
        if runs(best):
            return eras, reason
        if not self.signs.support.files:  # A later release reads a model, within its major version.
            eras = [era for era in self._table.eras if era.bit >= best.bit and era.bit & self._allowed()]
        instead = f"this host cannot run {best.series}, which the project is for"
        if running := list(filter(runs, eras)):
            self.draft.notes.append(f"Took TensorFlow {running[0].series}, since {instead}.")
            return running, f"{instead}; this is the nearest with its names"
        of_nvidia = [era for era in eras if "wheel" not in self.trial.given and runs(era, "nvidia")]
        if of_nvidia:
            self.draft.set("wheel", "nvidia", "NVIDIA's build of TensorFlow 1 runs on this host's GPU")
            self.draft.notes.append(f"Took NVIDIA's TensorFlow {of_nvidia[0].series}, since {instead}.")
        return (of_nvidia, instead) if of_nvidia else (eras, reason)

    def _set_tensorflow(self, era: Era, reason: str) -> None:
        """Write the series, unless the project's own lines lead to it anyway."""
        newest = next((each for each in self.trial.catalog.releases if within(each, self.declared.releases)), "")
        is_overridden = not names_in(self.draft.lists.get("overrides", ())).isdisjoint(PACKAGES)
        if newest and shortened(newest, 2) != era.series and not is_overridden and "tensorflow" not in self.trial.given:
            if not reason and self.packaging.tensorflow:
                reason = f"the project's packaging asks for {self.packaging.tensorflow[0]}"
            self.draft.set("tensorflow", era.series, reason)

    def _set_python(self, era: Era) -> None:
        """Write the Python that a Lambda layer needs, or else that which the project's own tools are told to take."""

        def fits(python: str) -> bool:
            request = replace(self.trial.request(self.draft), tensorflow=era.series, python=python)
            return python in self.trial.catalog.pythons and bool(self.trial.plan(request))

        if self.declared.python != "auto":
            return
        for name, model in self.models.items():
            if python := next(filter(fits, model.pythons), None):
                self.draft.set("python", python, f"the Lambda layer of {name} has this Python's bytecode")
                return
            if model.pythons:
                self.draft.notes.append(printable(f"{name} needs Python {model.pythons[0]}, which cannot be had here."))
        said = [
            each for each in self.signs.mentions.of("python") if each.path.endswith(("runtime.txt", ".python-version"))
        ]
        if said and not self.declared.pythons and fits(shortened(said[0].version, 2)):
            self.draft.set("python", shortened(said[0].version, 2), f"{said[0].path} says so")
