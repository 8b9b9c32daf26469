"""The setting `skip_checks`: the checks that a user waives, by name or by a pattern such as `gpu*-xla`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from ...module_utils.common.suites import PREFIXES, check_names
from ...module_utils.common.text import Setting
from ..catalog.loader import shipped_catalog
from . import values

SUBJECT = Setting("skip_checks")


def parse_waivers(value: object) -> tuple[str, ...]:
    """Return the patterns, sorted and spelled as a report spells its checks. Refuse one that matches no check."""
    return tuple(sorted({_pattern(item) for item in values.items(SUBJECT, value)}))


def _pattern(item: object) -> str:
    typed = values.string(SUBJECT, item).lower()
    names = (*check_names(), *shipped_catalog().companions.names)
    pattern = next((name for name in names if name.replace("_", "-") == typed.replace("_", "-")), typed)
    if pattern.startswith(PREFIXES):
        pattern = re.sub(r"[-_.]+", "-", pattern)
    # `names` has the checks of the first GPU for those of each, and `import` for the check of each package.
    general = re.sub(r"^gpu\d+", "gpu0", pattern)
    general = re.sub(rf"^({'|'.join(PREFIXES)}).+", "import", general)
    if not re.fullmatch(r"[\w*-]{1,120}", pattern) or not any(fnmatchcase(name, general) for name in names):
        fix = f"{values.suggestion(pattern, names)}Name checks as the report does: {', '.join(names)}."
        raise values.bad_value(SUBJECT, item, fix)
    return pattern


def is_waived(name: str, patterns: Iterable[str]) -> bool:
    """Return whether the name of a check matches one of the patterns."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)
