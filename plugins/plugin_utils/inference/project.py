"""Drafts the settings of a project from its files. None of its code is run, apart from its build backend."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from ...module_utils.common.formatting import first_few
from ...module_utils.common.sections import EXTRA, kind_of, name_of
from ..base.packaging_compat import Requirement
from ..base.versions import at_least, parsed, shortened, within
from ..catalog.public_names import LIBRARIES, Era, PublicNames
from ..catalog.wheel import INTEL_PACKAGE, PACKAGES
from ..codebase.git import is_changed_by_a_bot, read_history
from ..codebase.mentions import read_mentions
from ..codebase.reading import Codebase
from ..codebase.saved_models import is_model, read_model
from ..config.request import Request
from ..sources.pypi import names_in
from .declared import lines_in, read_packaging, requirements_among
from .discovery import LOCKS, dependency_file, files_passed_over
from .draft import Draft, printable
from .eras import Signs
from .imports import BRINGS_KERAS, ImportMapper
from .release_choice import ReleaseChoice
from .settling import ITSELF, Settling
from .support import Support
from .trial import PackageIndex, Trial

FILES_SHOWN = 8
#: Where the project's packages refuse the best series, this many others are tried.
MOST_OTHER_SERIES = 4
#: A list with this many pins is what `pip freeze` has printed, and not what somebody has chosen.
FREEZE = 30


class ProjectReader:
    """Reads the project at a trial's root, or only the `paths` in it. Saved models may be among those."""

    def __init__(self, trial: Trial, paths: Sequence[Path], cache_dir: Path) -> None:
        self._trial = trial
        self._root = trial.root
        self._catalog = trial.catalog
        self._models = {self._relative(path): read_model(path) for path in paths if is_model(path)}
        self._code = [path for path in paths if not is_model(path)]
        if not paths and self._root not in (Path.home(), Path("/")):  # What lies there is not one project.
            self._code = [self._root]
        self._codebase = Codebase(self._root, self._code, self._catalog, cache_dir)
        self._mentions = read_mentions(self._codebase)
        self._packaging = read_packaging(self._root)
        self._draft = Draft()
        #: The files that may list dependencies, and that are not taken.
        self._passed_over: list[str] = []
        #: The lines of a freeze that is not taken whole, each with the file's name.
        self._frozen: dict[str, tuple[Requirement, str]] = {}

    @property
    def _table(self) -> PublicNames:
        return self._catalog.public_names

    def draft(self) -> Draft:
        """Return the settings, each with its reason."""
        self._add_what_is_declared()
        if not (self._codebase.modules or self._models):
            return self._draft
        declared = self._with_a_known_release(self._trial.request(self._draft))
        is_a_freeze = _is_a_freeze(declared) and "requirements" in self._draft.values and not self._is_locked
        if is_a_freeze and not self._trial.resolve(self._draft).stack:
            declared = self._without_the_freeze(declared)
        eras = ReleaseChoice(
            self._trial, self._draft, declared, self._packaging, self._signs, self._models, self._is_pinned_by_a_bot
        ).make()
        mapper = self._mapper(declared, eras[0])
        if extra := mapper.best_extra(_extras_of(declared)):
            self._draft.add("extras", *extra)
            declared = self._trial.request(self._draft)
            mapper = self._mapper(declared, eras[0])
        mapper.add_to(self._draft)
        self._add_the_rest()
        self._choose_day(declared, eras[0])
        draft = self._settled(declared, eras, self._library_bounds(mapper))
        if self._signs.support.files and self._would_get_intels_wheel(draft):
            draft.set("wheel", "official", "Intel's faster build of that time aborts on some layers")
        draft.untried_pins = self._untried_pins(draft)
        return draft

    def _with_a_known_release(self, declared: Request) -> Request:
        """Override a pin of a pre-release, or of a release before the oldest, with the nearest that tfrig installs."""
        releases = self._catalog.releases
        pin = declared.tensorflow.lstrip("=")
        is_known = any(within(release, declared.releases) for release in releases)
        is_one_pin = pin[0].isdigit() and "," not in pin
        if is_known or "tensorflow" in self._trial.given or not is_one_pin:
            return declared
        version = parsed(pin.removesuffix(".*"))
        if version < parsed(releases[-1]) or version.is_prerelease:
            series = shortened(max(version.base_version, releases[-1], key=parsed), 2)
            why = f"tfrig cannot install the pinned TensorFlow {pin}"
            self._draft.add("overrides", f"tensorflow=={series}.*", why)
            self._draft.notes.append(f"Took TensorFlow {series}, since {why}.")
        return self._trial.request(self._draft)

    def _would_get_intels_wheel(self, draft: Draft) -> bool:
        """Return whether a host with no GPU would get Intel's wheel, although nobody has chosen it or its release."""
        request = replace(self._trial.request(draft), accelerator="cpu")
        if "tensorflow" in self._trial.given or request.wheel != "optimized" or "mkl_dnn" in request.wanted:
            return False
        plan = self._trial.plan(request)
        return plan is not None and plan.stack.package == INTEL_PACKAGE

    def _settled(self, declared: Request, eras: list[Era], bounds: dict[str, str]) -> Draft:
        """Return the draft as it resolves. The index is not asked where no choice of ours could be in the way."""
        draft = self._draft
        has_choices = draft.settings.keys() & {"tensorflow", "as_of", "packages", "overrides"}
        may_conflict = declared.has_packages or "as_of" in draft.values or ITSELF in draft.lists.get("packages", ())
        if not (bounds or (may_conflict and (has_choices or self._packaging.requires))):
            return draft
        others = [era.series for era in eras[1:]][:MOST_OTHER_SERIES]
        return Settling(self._trial, self._packaging, others, self._is_pinned_by_a_bot).settled(draft, bounds)

    @property
    def _is_locked(self) -> bool:
        return str(self._draft.get("requirements")).lower() in map(str.lower, LOCKS)

    def _without_the_freeze(self, declared: Request) -> Request:
        """Keep of a list of a whole machine's packages only TensorFlow, and the versions of what the code imports."""
        file = self._draft.values.pop("requirements")[0]
        self._frozen = {line.name: (line, file) for line in requirements_among([*declared.packages, *declared.conda])}
        if declared.tensorflow != "latest":
            self._draft.set("tensorflow", declared.tensorflow, f"{file} has it")
        why = f"{file} lists a whole machine's packages, and cannot be installed."
        self._draft.notes.append(printable(f"{why} Only what the code imports is taken from it."))
        return self._trial.request(self._draft)

    def _add_what_is_declared(self) -> None:
        """Take the project's dependency file, and the project itself if it is a package."""
        draft = self._draft
        found = None if "requirements" in self._trial.given else dependency_file(self._root, self._mentions.readme)
        file = found[0] if found else None
        has_a_package = any(path.endswith("__init__.py") for path in self._codebase.modules)
        is_setup_py = file is not None and file.name == "setup.py"
        if found and file and not (is_setup_py and self._codebase.modules):
            draft.set("requirements", self._relative(file), found[1])
        if file:
            draft.notes.append(printable(f"Taking the packages of {self._relative(file)}."))
        is_a_package = self._codebase.modules and (is_setup_py or (self._packaging.is_installable and has_a_package))
        if is_a_package and not self._packaging.has_a_name:
            for line in self._packaging.requires:
                draft.add("packages", str(line), "setup.py asks for it")
            draft.notes.append("The project itself is not installed or compiled, since its setup.py gives it no name.")
        elif is_a_package and not any(line.place == str(self._root) for line in self._trial.request(draft).own):
            draft.add("packages", ITSELF, "the project itself")
        self._passed_over = files_passed_over(self._root, file)
        unread = [name for name in self._passed_over if name != "setup.py" or "packages" not in draft.lists]
        if unread and "requirements" not in self._trial.given:
            draft.notes.append(printable(f"Not read: {first_few(unread, FILES_SHOWN)}. `tfrig add -r FILE` adds one."))

    @cached_property
    def _signs(self) -> Signs:
        history = read_history(self._root)
        support = Support(self._codebase, history, self._catalog)
        return Signs(self._codebase, support, history, self._mentions, self._catalog)

    @cached_property
    def _index(self) -> PackageIndex:
        return self._trial.index_of(self._draft)

    def _mapper(self, declared: Request, era: Era) -> ImportMapper:
        direct = [*(line.origin for line in declared.git), *(line.origin for line in declared.own)]
        names = names_in([*declared.packages, *declared.conda, *declared.exclude])
        names |= names_in(filter(None, (Path(origin.partition("@")[0]).stem for origin in direct)))
        if ITSELF in self._draft.lists.get("packages", ()) or declared.own:
            names |= {line.name for line in self._packaging.requires}
        named = self._mentions.packages | self._frozen
        for path in (*self._passed_over, "pyproject.toml", "setup.cfg"):
            for line in requirements_among(lines_in(self._root / path, with_sections=True)):
                named.setdefault(line.name, (Requirement(line.name), path))
        signs = self._signs
        day, __ = signs.day_of_packages(era, is_declared=False) or ("", "")
        modules_of = partial(self._index.modules_of, day=declared.as_of or day)
        return ImportMapper(self._codebase, signs.support, era, self._mentions, names, named, modules_of, self._catalog)

    def _add_the_rest(self) -> None:
        """Add the code, the models, and the programs that the project's instructions install."""
        draft = self._draft
        modules = self._codebase.modules
        if modules:
            for place in self._code:
                draft.add("code", self._relative(place), "its imports are checked in each new environment")
        for name, model in self._models.items():
            draft.add("models", name, "it must load in each new environment")
            era = self._table.era_of(draft.get("tensorflow") or self._catalog.releases[0])
            is_standalone = model.keras and model.keras != era.versions["tf.keras"] and "-tf" not in model.keras
            if is_standalone and not at_least(era.series, BRINGS_KERAS) and "keras" not in draft.inferred:
                draft.infer(f"keras=={model.keras}", f"it has saved {name}")
        if modules and all(path.endswith(".ipynb") for path in self._signs.support.files or modules):
            draft.add("with", "jupyter", "the code is in notebooks")
        conda = names_in(self._trial.request(draft).conda)
        for name, path in self._mentions.system_packages.items():
            package = self._catalog.code.system_packages.get(name)
            if package and modules and package not in conda:
                draft.add("conda_packages", package, f"{path} installs {name}")
        faults = [f"{path} {module.source.fault}" for path, module in modules.items() if module.source.fault]
        if faults:
            draft.notes.append(printable(f"Read only in part, or not at all: {first_few(faults, FILES_SHOWN)}."))

    def _choose_day(self, declared: Request, era: Era) -> None:
        """Set the day of the code's packages, and no earlier than that on which all that is declared has existed."""
        draft = self._draft
        signs = self._signs
        if not signs.support.files or self._is_locked or declared.as_of or draft.get("wheel") == "nvidia":
            return
        found = signs.day_of_packages(era, is_declared=declared.tensorflow != "latest")
        if signs.history.is_cut and signs.day:
            draft.notes.append(
                "This clone is shallow, so its code may be older than it seems: `git fetch --unshallow`."
            )
        if found is None:
            return
        request = self._trial.request(draft)
        releases = [
            each
            for each in self._catalog.releases
            if within(each, request.releases) and shortened(each, 2) == era.series
        ]
        lines = [*request.packages, *request.conda, *map(str, self._packaging.requires)]
        days = self._index.first_days(line for line in requirements_among(lines) if line.name not in PACKAGES)
        days |= {f"TensorFlow {release}": self._catalog.date_of(release) for release in releases[-1:]}
        youngest = max(days, key=days.__getitem__)
        draft.set("as_of", *max(found, (days[youngest], f"the first day of {youngest}"), key=lambda pair: pair[0]))

    def _library_bounds(self, mapper: ImportMapper) -> dict[str, str]:
        """Return the bounds with which the libraries still have the code's names, each with its reason."""
        day = self._draft.get("as_of")
        then = self._table.era_on(day) if day else self._table.eras[-1]
        later = self._table.eras[min(self._table.eras.index(then) + 1, len(self._table.eras) - 1)]
        bounds: dict[str, str] = {}
        for path, name in mapper.names_in_use():
            if name.partition(".")[0] in LIBRARIES and not self._table.eras_with(name) & later.bit:
                bounds.setdefault(self._table.bound_for(name), f"{path} uses {name}")
        bounds.pop("", None)
        return bounds

    def _untried_pins(self, draft: Draft) -> tuple[str, ...]:
        """Return the packages that the project's file pins, if a bot has last changed a pin there."""
        if self._is_locked or not self._is_pinned_by_a_bot("=="):
            return ()
        lines = requirements_among(lines_in(self._root / draft.get("requirements")))
        request = self._trial.request(draft)
        left_alone = {*PACKAGES, *names_in([*request.overrides, *self._trial.given.get("packages", ())])}
        return tuple(line.name for line in lines if "==" in str(line.specifier) and line.name not in left_alone)

    def _is_pinned_by_a_bot(self, word: str) -> bool:
        file = self._draft.get("requirements")
        return bool(file) and is_changed_by_a_bot(self._root, file, word)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self._root)


def _is_a_freeze(request: Request) -> bool:
    """Return whether a request is mostly a long row of pins, from the usual index."""
    lines = (*request.packages, *request.conda)
    pins = sum("==" in line for line in lines)
    return pins >= max(FREEZE, 0.9 * len(lines)) and not (request.indexes_digest or request.hashes)


def _extras_of(request: Request) -> dict[str, set[str]]:
    """Return the packages of each extra that the project's file has, unless the user has chosen some."""
    usable = {key: lines for key, lines in request.sections.items() if kind_of(key) == EXTRA and not lines.fault}
    return {} if request.project_extras else {name_of(key): names_in(lines.packages) for key, lines in usable.items()}
