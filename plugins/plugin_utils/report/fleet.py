"""The reports of all hosts of one run, what only they together can tell, and the page that shows them."""

import json
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import jinja2

from ...module_utils.common.components import TITLES
from ...module_utils.common.data import Data, dumps, loads
from ...module_utils.common.errors import Problem
from ...module_utils.common.fs import digest_of, read_json, read_text, remove, write_atomically
from ...module_utils.common.text import Setting, Words, text
from ...module_utils.ops.cleaner import generation_title
from ..base.collection import COLLECTION
from .blocks import HostText, some_names
from .host import REPORT_FORMAT, Report, problems_in

PAGE = "fleet.html"
#: The file, beside the page, that keeps the `Memory` from one run to the next.
MEMORY = ".fleet"
#: For each host and each of its environments, what was last seen to be `live` and `wanted`.
Memory = dict[str, dict[str, Report]]
#: The statuses, and the states that `status` finds, in the order of the page. The most urgent come first.
STATUSES = ("failed", "refused", "unreachable", "pending", "missing", "outdated", "restart", "planned", "staged", "ok")


class Play(Data):
    """What the callback needs to know of the play, and cannot ask Ansible."""

    hosts: list[str]
    inventory: list[str]
    report_dir: str | None


class Fleet:
    """What the hosts of one run leave for the callback, each from a process of its own.

    `run_dir` lasts for one run of Ansible.
    """

    def __init__(self, run_dir: Path) -> None:
        self._directory = run_dir / "fleet"
        self._play_file = self._directory / "play"
        self._callback_file = run_dir / "callback"

    def note_play(self, play: Play) -> None:
        """Save the play's hosts and its directory for reports."""
        self._directory.mkdir(exist_ok=True)
        write_atomically(self._play_file, dumps(play))

    @property
    def play(self) -> Play | None:
        """The play that was saved, or None if no task of tfrig has ended a host's run."""
        return loads(self._play_file.read_text()) if self.is_noted else None

    @property
    def is_noted(self) -> bool:
        """Whether some host has saved the play."""
        return self._play_file.exists()

    def note(self, report: Report) -> None:
        """Save a host's report."""
        self._directory.mkdir(exist_ok=True)
        self._report_file(report["host"]).write_text(json.dumps(report))

    def note_text(self, host: str, host_text: HostText) -> None:
        """Save a host's text, which the callback shows together with those that are alike."""
        self._text_file(host).write_text(dumps(host_text))

    def texts(self, hosts: list[str]) -> dict[str, HostText]:
        """Return the text of each of these hosts that has something to say."""
        texts = {}
        for host in hosts:
            saved = read_text(self._text_file(host))
            host_text = loads(saved) if saved else None
            if host_text and host_text.parts:
                texts[host] = host_text
        return texts

    def note_callback(self) -> None:
        """Let the tasks know that the callback is enabled."""
        self._callback_file.touch()

    @property
    def has_callback(self) -> bool:
        """Whether the callback is enabled in this run."""
        return self._callback_file.exists()

    def forget(self) -> None:
        """Remove what the hosts have saved, so that the next playbook of the run starts afresh."""
        remove(self._directory)

    def report_of(self, host: str) -> Report | None:
        """Return the report that a host has saved, if it has."""
        report: Report | None = read_json(self._report_file(host))
        return report

    def status_of(self, host: str) -> str | None:
        """Return the status in a host's report, or `stopped` for a host that the rollout has left alone."""
        report = self.report_of(host)
        if not report:
            return None
        if any(problem["code"] == "rollout-stopped" for problem in report["problems"]):
            return "stopped"
        return str(report["status"])

    def _report_file(self, host: str) -> Path:
        return self._directory / digest_of(host)

    def _text_file(self, host: str) -> Path:
        return self._directory / f"{digest_of(host)}.text"


def bare_report(host: str, status: str, problem: Problem, words: Words) -> Report:
    """Return the report of a host whose run has ended outside tfrig's own tasks, or has never begun."""
    return {
        "format": REPORT_FORMAT,
        "host": host,
        "status": status,
        "hardware_class": None,
        "problems": [problem.worded(words)],
        "envs": {},
    }


def differing_latest(reports: list[Report]) -> list[Problem]:
    """Return a warning for each environment in which `latest` means different releases on different hosts."""
    hosts_by_release: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for report in reports:
        for name, env in report["envs"].items():
            if env.get("asked") == "latest" and env["tensorflow"] and not env["problems"]:
                hosts_by_release[name][env["tensorflow"]].append(report["host"])
    warnings = []
    for name, releases in hosts_by_release.items():
        if len(releases) > 1:
            meanings = "; ".join(f"{release} on {some_names(hosts)}" for release, hosts in releases.items())
            fix = text("For one release on all of them, name it in ", Setting("tensorflow"), ".")
            warnings.append(Problem("latest-differs", f"latest is {meanings} (environment {name}).", fix))
    return warnings


def updated_memory(memory: Memory, report: Report) -> dict[str, Report]:
    """Return what is `live` and `wanted` in each environment of a host. Most runs see one of the two, or neither."""
    envs = dict(memory.get(report["host"], {}))
    for name, env in report["envs"].items():
        seen = {key: env[key] for key in ("live", "staged", "wanted") if key in env}
        envs[name] = envs.get(name, {}) | seen
    removed = report.get("cleaned", {}).get("generations", ())
    kept = {}
    for name, env in envs.items():
        live = env.get("live", {}).get("generation")
        if env and generation_title(live, name) not in removed:
            kept[name] = env
    return kept


def _with_its_state(report: Report) -> Report:
    """Return a report in which the state that `status` has found stands for each status."""
    envs = {name: env | {"status": env.get("state", env["status"])} for name, env in report["envs"].items()}
    return report | {"status": report.get("state", report["status"]), "envs": envs}


def fleet_page(reports: list[Report], earlier: set[str], warnings: list[dict[str, str]], memory: Memory) -> str:
    """Return the fleet's page as HTML. The hosts in `earlier` were not part of this run."""
    reports = list(map(_with_its_state, reports))
    classes: dict[str, list[Report]] = defaultdict(list)
    hosts_by_problem: dict[tuple[str, str], list[str]] = defaultdict(list)
    for report in sorted(reports, key=lambda report: STATUSES.index(report["status"])):
        problems = problems_in(report)
        if "waiting" in report:
            problems.append(report["waiting"])
        for message_and_fix in dict.fromkeys((problem["message"], problem["fix"]) for problem in problems):
            hosts_by_problem[message_and_fix].append(report["host"])
        classes[report["hardware_class"] or "hardware unknown"].append({**report, "all_problems": problems})
    counts = Counter(report["status"] for report in reports)
    source = (COLLECTION / "roles/plan/templates/fleet.html.j2").read_text("utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        total=len(reports),
        counts={status: counts[status] for status in STATUSES if counts[status]},
        warnings=warnings,
        problems=sorted(hosts_by_problem.items(), key=lambda item: -len(item[1])),
        classes=sorted(classes.items()),
        earlier=earlier,
        memory=memory,
        names=TITLES,
    )
