"""Finds the names of NumPy, SciPy and the like that an old package uses and that later versions have removed.

Such a package still imports, and fails at its first call. Its metadata has no upper bound, since none was needed then.
"""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from datetime import date, timedelta

from ...module_utils.common.code import dotted
from ...module_utils.common.lock import Lock, LockedFile, Repair
from ..base.versions import violates
from ..catalog.loader import Catalog
from ..catalog.public_names import LIBRARIES
from ..codebase.sources import LARGEST_SOURCE, source_of
from ..sources.indexes import OwnIndexes

#: A package whose locked version is younger than this is trusted to declare its bounds.
OLD_AFTER = timedelta(days=730)
#: These bound the time that is spent on one lock.
LARGEST_WHEEL = 30_000_000
MOST_PACKAGES = 10
MOST_FILES = 400
#: The package's users run none of these files.
NOT_RUN = re.compile(r"(^|/)(tests?|testing|examples?|benchmarks?|docs?|_?vendor\w*|externals?)/|test_|_test\.py")


def repairs_for_old_packages(lock: Lock, old: Lock | None, indexes: OwnIndexes, catalog: Catalog) -> Iterator[Repair]:
    """Yield a repair for each library that has lost a name which one of the user's new packages uses."""
    if "as_of" in lock.request:
        return
    names = lock.named_packages - set(catalog.companions.names) - {*LIBRARIES.values(), lock.stack.package}
    names -= old.packages.keys() if old else set()
    users = {name for name in names if not set(LIBRARIES.values()).isdisjoint(lock.dependencies.get(name, ()))}
    wheels = [file for file in lock.files if file.name in users and _is_small_and_pure(file)]
    for wheel in wheels[:MOST_PACKAGES]:
        releases = indexes.releases(wheel.name, lock.stack.python).all
        day = next((release.day for release in releases if str(release.version) == wheel.version), "")
        if day and day < str(date.today() - OLD_AFTER):
            indexes.sources.fetch([wheel])
            yield from _repairs_for(wheel, _names_in(wheel, indexes), day, lock, catalog)


def _is_small_and_pure(file: LockedFile) -> bool:
    return file.file.endswith("-none-any.whl") and file.size <= LARGEST_WHEEL and not file.origin


def _names_in(wheel: LockedFile, indexes: OwnIndexes) -> set[str]:
    with zipfile.ZipFile(indexes.sources.cache.path(wheel)) as archive:
        files = [each for each in archive.infolist() if each.filename.endswith(".py")]
        files = [each for each in files if each.file_size <= LARGEST_SOURCE and not NOT_RUN.search(each.filename)]
        sources = [source_of([archive.read(each)]) for each in files[:MOST_FILES]]
    needed = {dotted(name) for source in sources for name in source.needed}
    return needed - {dotted(name) for source in sources for name in source.assigned}


def _repairs_for(wheel: LockedFile, names: set[str], day: str, lock: Lock, catalog: Catalog) -> Iterator[Repair]:
    """Yield the repairs for the names that were there on the day of the wheel. Any other was dead code even then."""
    table = catalog.public_names
    then = table.era_on(day)
    bounds: dict[str, str] = {}
    for name in sorted(names):
        if name.partition(".")[0] in LIBRARIES and table.eras_with(name) & then.bit:
            bounds.setdefault(table.bound_for(name), name)
    for bound, name in bounds.items():
        if bound and violates(lock.packages, bound):
            yield Repair(f"{wheel.name} {wheel.version} uses {name}", wheel.name, bounds=(bound,))
