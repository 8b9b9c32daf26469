"""One HTML file that shows a whole fleet, and needs nothing else."""

from __future__ import annotations

from collections import Counter, defaultdict
from datetime import datetime

import jinja2

from ...module_utils.common.errors import Problem
from ..base.collection import COLLECTION
from ..explain.render import NAMES
from .host import Report

PAGE = "fleet.html"
#: Those that need someone's attention come first.
STATUSES = ("failed", "refused", "unreachable", "pending", "planned", "ok")


def fleet_page(reports: list[Report], earlier: set[str], warnings: list[Problem]) -> str:
    """The hosts in `earlier` were not part of this run."""
    classes: dict[str, list[Report]] = defaultdict(list)
    problems: dict[tuple[str, str], list[str]] = defaultdict(list)
    for report in sorted(reports, key=lambda report: STATUSES.index(report["status"])):
        own = [*report["problems"], *(each for env in report["envs"].values() for each in env["problems"])]
        own += [report["waiting"]] if "waiting" in report else []
        for text in dict.fromkeys((problem["message"], problem["fix"]) for problem in own):
            problems[text].append(report["host"])
        classes[report["hardware_class"] or "hardware unknown"].append({**report, "all_problems": own})
    counts = Counter(report["status"] for report in reports)
    template = (COLLECTION / "roles/plan/templates/fleet.html.j2").read_text("utf-8")
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        .from_string(template)
        .render(
            made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
            total=len(reports),
            counts={status: counts[status] for status in STATUSES if counts[status]},
            warnings=warnings,
            problems=sorted(problems.items(), key=lambda item: -len(item[1])),
            classes=sorted(classes.items()),
            earlier=earlier,
            names=NAMES,
        )
    )
