"""Which releases need no help from tfrig on a host's GPUs, for a user whose own has failed there."""

from ...module_utils.common.text import Set, Text, text
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Plan
from ..resolver.resolve import resolve

#: A plan with one of these warnings takes a release beyond the GPUs and the libraries for which it was published.
ADAPTATIONS = ("wheel-patched", "profiler-mismatch")


def series_as_published(hardware: Hardware, catalog: Catalog) -> list[str]:
    """Return the series that plan for these GPUs with no patch and with libraries of their own names, newest first."""
    found = []
    for series in dict.fromkeys(shortened(release, 2) for release in catalog.releases):
        plan = resolve(Request(series, "cuda"), hardware, catalog)
        if isinstance(plan, Plan) and not any(warning.kind in ADAPTATIONS for warning in plan.warnings):
            found.append(series)
    return found


def known_to_run(failed: str, hardware: Hardware, catalog: Catalog) -> Text:
    """Return the sentence that names the other releases for these GPUs, or nothing if there is none."""
    others = [series for series in series_as_published(hardware, catalog) if series != shortened(failed, 2)]
    if not others:
        return ""
    listed = f"These releases are known to run on such a GPU: {', '.join(others)}. For the newest, "
    return text(listed, Set("tensorflow", others[0]), ".")
