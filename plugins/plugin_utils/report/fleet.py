"""The reports of all hosts of one run, what only they together can tell, and the page that shows them."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import jinja2

from ...module_utils.common.data import Data, dumps, loads
from ...module_utils.common.errors import Problem
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of, read_json, remove, write_atomically
from ..base.collection import COLLECTION
from ..explain.render import NAMES
from .blocks import NAMES_SHOWN
from .host import REPORT_FORMAT, Report

PAGE, MEMORY = "fleet.html", ".fleet"
#: A host -> an environment -> what was last seen to be `live` and `wanted`.
Memory = dict[str, dict[str, Report]]
#: Those that need someone's attention come first.
STATUSES = ("failed", "refused", "unreachable", "pending", "planned", "ok")


class Play(Data):
    hosts: list[str]
    inventory: list[str]
    report_dir: str | None


class Fleet:
    """`run_dir` lasts for one run of Ansible. Each host notes itself there, from a process of its own."""

    def __init__(self, run_dir: Path) -> None:
        self._directory, self._callback = run_dir / "fleet", run_dir / "callback"

    def note_play(self, play: Play) -> None:
        self._directory.mkdir(exist_ok=True)
        write_atomically(self._directory / "play", dumps(play))

    @property
    def play(self) -> Play | None:
        return loads((self._directory / "play").read_text()) if self.is_noted else None

    @property
    def is_noted(self) -> bool:
        return (self._directory / "play").exists()

    def note(self, report: Report) -> None:
        self._directory.mkdir(exist_ok=True)
        (self._directory / digest_of(report["host"])).write_text(json.dumps(report))

    def note_text(self, host: str, text: str) -> None:
        (self._directory / f"{digest_of(host)}.text").write_text(json.dumps(text))

    def texts(self, hosts: list[str]) -> dict[str, str]:
        return {host: text for host in hosts if (text := read_json(self._directory / f"{digest_of(host)}.text"))}

    def note_callback(self) -> None:
        self._callback.touch()

    @property
    def has_callback(self) -> bool:
        return self._callback.exists()

    def forget(self) -> None:
        """The next playbook of the run starts afresh."""
        remove(self._directory)

    def report_of(self, host: str) -> Report | None:
        return read_json(self._directory / digest_of(host))  # type: ignore[no-any-return]

    def status_of(self, host: str) -> str | None:
        """`stopped` for one that the rollout has left alone."""
        report = self.report_of(host)
        is_stopped = report and any(problem["code"] == "rollout-stopped" for problem in report["problems"])
        return "stopped" if is_stopped else report["status"] if report else None


def bare_report(host: str, status: str, problem: Problem) -> Report:
    """For a host whose run has ended outside tfrig's own tasks, or has never begun."""
    about = {"format": REPORT_FORMAT, "host": host, "status": status, "hardware_class": None}
    return {**about, "problems": [asdict(problem)], "envs": {}}


def differing_latest(reports: list[Report]) -> list[Problem]:
    releases: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for report in reports:
        for name, env in report["envs"].items():
            if env.get("asked") == "latest" and env["tensorflow"] and not env["problems"]:
                releases[name][env["tensorflow"]].append(report["host"])
    return [
        Problem(
            "latest-differs",
            f"latest is {'; '.join(f'{x} on {named(hosts)}' for x, hosts in found.items())} (environment {name}).",
            "For one release on all of them, name it in tfrig_tensorflow.",
        )
        for name, found in releases.items()
        if len(found) > 1
    ]


def named(hosts: list[str]) -> str:
    return first_few(hosts, NAMES_SHOWN)


def remembered(memory: Memory, report: Report) -> dict[str, Report]:
    """`live` and `wanted` of each environment of a host. Most runs see only one of them, or neither."""
    known = dict(memory.get(report["host"], {}))
    for name, env in report["envs"].items():
        known[name] = known.get(name, {}) | {key: env[key] for key in ("live", "wanted") if key in env}
    gone = report.get("cleaned", {}).get("generations", ())
    live = {name: env.get("live", {}).get("generation") for name, env in known.items()}
    return {name: env for name, env in known.items() if f"generation {live[name]} of {name}" not in gone and env}


def fleet_page(reports: list[Report], earlier: set[str], warnings: list[Problem], memory: Memory) -> str:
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
            memory=memory,
            names=NAMES,
        )
    )
