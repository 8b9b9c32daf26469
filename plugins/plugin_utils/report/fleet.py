"""The reports of all hosts of one run, and what only they together can tell."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from ...module_utils.common.data import Data, dumps, loads
from ...module_utils.common.errors import Problem
from ...module_utils.common.fs import digest_of, read_json, remove, write_atomically
from ...module_utils.common.text import first_few
from .host import REPORT_FORMAT, Report

NAMES_SHOWN = 3


@dataclass(frozen=True)
class Play(Data):
    hosts: list[str]
    inventory: list[str]
    report_dir: str | None


class Fleet:
    """`run_dir` lasts for one run of Ansible. Each host notes itself there, from a process of its own."""

    def __init__(self, run_dir: Path) -> None:
        self._directory = run_dir / "fleet"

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
