"""What an index says of one package's versions: their wheels, their Pythons and their dates. Nothing is built."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

from ..base.packaging_compat import InvalidSpecifier, SpecifierSet, Tag, Version, tags
from ..base.versions import parsed
from .pypi import Target

SOURCE_ENDINGS = (".tar.gz", ".tar.bz2", ".tgz", ".zip")


@dataclass(frozen=True)
class Offer:
    """A file that an index lists."""

    file: str
    #: Its path, or its URL with the index's password.
    place: str = field(repr=False)
    #: It is None where the index does not publish it.
    sha256: str | None = None
    #: The Pythons that it is for, and the day of its upload. Each is empty where the index does not publish it.
    pythons: str = ""
    day: str = ""
    is_yanked: bool = False


@dataclass
class Release:
    """The files of one version."""

    version: Version
    tags: set[Tag] = field(default_factory=set)
    source: Offer | None = None
    #: One of its wheels, for Linux if it has any.
    wheel: Offer | None = None
    pythons: str = ""
    #: The day of its first file.
    day: str = ""
    is_yanked: bool = False

    @property
    def readable(self) -> Offer | None:
        """The file that best shows what this version holds."""
        return self.wheel or self.source

    def has_wheel_for(self, target: Target) -> bool:
        return not self.tags.isdisjoint(_tags_of(target))

    def is_for(self, target: Target) -> bool:
        """Return whether it allows this Python. uv would overlook an upper bound."""
        try:
            return SpecifierSet(self.pythons).contains(target.python)
        except InvalidSpecifier:
            return True


class Releases:
    """The versions of one package that were there on the day `as_of`, if one is given."""

    def __init__(self, offers: Iterable[Offer], as_of: str = "") -> None:
        by_version: dict[Version, Release] = {}
        for offer in offers:
            if as_of and offer.day > as_of:
                continue
            with suppress(ValueError):
                _add(offer, by_version)
        #: The newest comes first.
        self.all = sorted(by_version.values(), key=lambda release: release.version, reverse=True)

    @property
    def newest(self) -> Release | None:
        """The newest version that is neither withdrawn nor a pre-release, or else the newest of all."""
        final = [release for release in self.all if not (release.version.is_prerelease or release.is_yanked)]
        return next(iter(final or self.all), None)

    @property
    def is_pure(self) -> bool:
        """Whether it has no compiled wheel, so that its source most likely needs no compiler."""
        return all(tag.platform == "any" for release in self.all for tag in release.tags)

    @property
    def is_for_other_systems(self) -> bool:
        """Whether all of its files are wheels for Windows or macOS."""
        platforms = {tag.platform for release in self.all for tag in release.tags}
        has_source = any(release.source for release in self.all)
        return bool(platforms) and not has_source and all(each.startswith(("win", "macosx")) for each in platforms)

    def usable(self, bounds: SpecifierSet, target: Target) -> list[Release]:
        """Return the versions within the bounds that have a wheel for the target or a source package, newest first."""
        is_pinned = any(bound.operator in ("==", "===") and "*" not in bound.version for bound in bounds)
        candidates = [
            release
            for release in self.all
            if (is_pinned or not release.is_yanked) and (release.source or release.has_wheel_for(target))
        ]
        allowed = set(bounds.filter(release.version for release in candidates))
        within = [release for release in candidates if release.version in allowed]
        # A pin is taken on any Python, as uv takes it.
        return within if is_pinned else [release for release in within if release.is_for(target)]

    def oldest_recent(self, span: timedelta) -> Version | None:
        """Return the oldest version that came out within `span` before the newest. Without dates there is none."""
        dated = [each for each in self.all if each.day and not (each.version.is_prerelease or each.is_yanked)]
        if not dated:
            return None
        earliest = str(date.fromisoformat(dated[0].day) - span)
        return min(release.version for release in dated if release.day >= earliest)


def _add(offer: Offer, by_version: dict[Version, Release]) -> None:
    """Add a file to its release. Raise ValueError for one that is neither a wheel nor a source package."""
    is_wheel = offer.file.endswith(".whl")
    if is_wheel:
        _name, version, *_build, python, abi, platform = offer.file.removesuffix(".whl").split("-")
    else:
        (ending,) = [ending for ending in SOURCE_ENDINGS if offer.file.endswith(ending)]
        version = offer.file.removesuffix(ending).rpartition("-")[2]
    release = by_version.get(parsed(version))
    if release is None:
        release = Release(parsed(version), pythons=offer.pythons, day=offer.day, is_yanked=offer.is_yanked)
        by_version[release.version] = release
    release.day = min(release.day, offer.day)
    if is_wheel:
        release.tags |= _parsed_tags(f"{python}-{abi}-{platform}")
        if release.wheel is None or "manylinux" in platform:
            release.wheel = offer
    else:
        release.source = offer


@cache
def _parsed_tags(written: str) -> frozenset[Tag]:
    return tags.parse_tag(written)


@cache
def _tags_of(target: Target) -> frozenset[Tag]:
    return frozenset(target.tags(unportable=True))
