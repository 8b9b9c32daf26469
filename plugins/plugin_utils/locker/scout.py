"""Finds out which releases and Pythons are worth a trial, so that a search need not try them one by one."""

from __future__ import annotations

from ..base.versions import parsed, parts, shortened, within
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.records.environment_types import WHEEL_POLICIES
from ..config.request import Request
from ..sources.pypi import ConflictError, names_in
from .trials import Trials
from .user_packages import UserPackages


class Scout:
    """Asks the index which Pythons the user's packages have files for, and uv which TensorFlow they allow there."""

    def __init__(self, user: UserPackages, request: Request, trials: Trials, catalog: Catalog) -> None:
        self._user = user
        self._releases = request.releases
        self._trials = trials
        series = {shortened(release, 2) for release in catalog.releases if within(release, request.releases)}
        # Another maker's wheel may be for other Pythons than the official one, which is all that uv can be asked about.
        is_official = request.wheel in WHEEL_POLICIES and request.accelerator != "rocm"
        self._asks_uv = len(series) > 1 and is_official and names_in(user.overrides).isdisjoint(PACKAGES)
        self._is_possible: dict[str, bool] = {}
        #: The newest release that the packages allow, once that is known. One Python answers for all.
        self.newest: str | None = None

    def is_too_new(self, release: str) -> bool:
        """Return whether a release or a series is known to be newer than the packages allow."""
        return self.newest is not None and parts(release)[:2] > parts(self.newest)[:2]

    def is_possible(self, python: str) -> bool:
        """Return whether the packages may resolve on this Python, with some release."""
        if python not in self._is_possible:
            self._is_possible[python] = not self._trials.is_ruled_out(self._user, python) and self._resolves_on(python)
        return self._is_possible[python]

    def _resolves_on(self, python: str) -> bool:
        if not self._asks_uv:
            return True
        outcome = self._trials.with_any_tensorflow(self._user, python, self._releases)
        if isinstance(outcome, ConflictError):
            # A package may ask for TensorFlow under a name that has other versions on the index than tfrig gives it.
            return any(name in outcome.account for name in PACKAGES if name != "tensorflow")
        if self.newest is None:
            self.newest = min((outcome[name] for name in PACKAGES if outcome.get(name)), key=parsed)
        return True
