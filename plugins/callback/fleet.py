# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sums up all hosts when a run ends."""

DOCUMENTATION = r"""
name: fleet
type: aggregate
short_description: Sum up a fleet, and write its page
description:
  - It warns where C(latest) means different releases, and writes C(fleet.html) into C(tfrig_report_dir).
  - It shows the results of C(status.yml) and C(plan.yml), in one block for hosts that are alike.
  - It also reports on hosts that a stopped rollout has not reached.
  - The collection's playbooks bring it along. For your own, add C(tfrig.stack.fleet) to C(callbacks_enabled).
author: tfrig maintainers (@tfrig)
"""

import json
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase

from ..module_utils.common.errors import Problem, TfrigError, not_none
from ..module_utils.common.fs import explained_os_errors, read_json, write_atomically
from ..module_utils.common.text import Setting
from ..plugin_utils.adapter.checkpoint import run_directory
from ..plugin_utils.adapter.words import PlaybookWords
from ..plugin_utils.config.rollout import PASSED
from ..plugin_utils.report.blocks import blocks, some_names
from ..plugin_utils.report.fleet import MEMORY, PAGE, Fleet, bare_report, differing_latest, fleet_page, updated_memory
from ..plugin_utils.report.host import REPORT_FORMAT, Report, report_path, write_report

WORDS = PlaybookWords()
TASK_FAILED = Problem("host-failed", "An Ansible task has failed on this host.", "Ansible's output has the cause.")
UNREACHABLE = Problem("unreachable", "The host is unreachable.", "Check that `ansible HOST -m ping` works.")
LEFT_ALONE = Problem(
    "rollout-stopped",
    "This host was left as it is, since every host of an earlier batch has failed.",
    "Repair those hosts, or leave them out with --limit, and run again.",
)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    """Shows, at the end of a playbook, what the hosts have left in the run's directory."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "tfrig.stack.fleet"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_play_start(self, play: Any) -> None:
        Fleet(run_directory()).note_callback()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        fleet = Fleet(run_directory())
        play = fleet.play
        if play is None:
            return
        saved = {host: fleet.report_of(host) for host in play.hosts}
        for hosts, block in blocks(fleet.texts(play.hosts)):
            has_passed = not_none(saved[hosts[0]])["status"] in PASSED
            self._display.display(block, color=None if has_passed else constants.COLOR_ERROR)
        fleet.forget()
        unreported = [host for host in saved if saved[host] is None and not _has_run_well(host, stats)]
        bare_reports = [_report_from_stats(host, stats) for host in unreported]
        reports = [report for report in saved.values() if report] + bare_reports
        warnings = differing_latest(reports)
        for warning in warnings:
            self._display.warning(WORDS.render(warning.with_fix))
        left_alone = [report["host"] for report in bare_reports if report["status"] == "refused"]
        if left_alone:
            self._display.warning(f"The rollout has stopped, and has left {some_names(left_alone)} alone.")
        if not play.report_dir:
            return
        directory = Path(play.report_dir)
        try:
            for report in bare_reports:
                write_report(report, directory)
            _write_page(directory, reports, play.inventory, warnings)
        except TfrigError as error:
            self._display.warning(WORDS.render(error.problem.with_fix))
            return
        if len(play.inventory) > 1:
            self._display.display(f"The fleet's page: {directory / PAGE}")


def _write_page(directory: Path, reports: list[Report], inventory: list[str], warnings: list[Problem]) -> None:
    """Write the fleet's page, from this run's reports and from earlier ones of the inventory's other hosts."""
    hosts_of_run = {report["host"] for report in reports}
    with explained_os_errors(Setting("report_dir")):
        stored = [read_json(report_path(host, directory)) for host in inventory if host not in hosts_of_run]
        earlier = [report for report in stored if isinstance(report, dict) and report.get("format") == REPORT_FORMAT]
        memory = read_json(directory / MEMORY) or {}
        memory |= {report["host"]: updated_memory(memory, report) for report in reports}
        write_atomically(directory / MEMORY, json.dumps(memory))
        page = fleet_page(
            reports=reports + earlier,
            earlier={report["host"] for report in earlier},
            warnings=[warning.worded(WORDS) for warning in warnings],
            memory=memory,
        )
        write_atomically(directory / PAGE, page)


def _has_run_well(host: str, stats: Any) -> bool:
    """Return whether a host has run its tasks without a fault. Roles on their own end so, and leave no report."""
    return host in stats.processed and host not in stats.failures and host not in stats.dark


def _report_from_stats(host: str, stats: Any) -> Report:
    """Return a report for a host that has left none, from what Ansible knows of it."""
    if host in stats.dark:
        return bare_report(host, "unreachable", UNREACHABLE, WORDS)
    if host in stats.failures:
        return bare_report(host, "failed", TASK_FAILED, WORDS)
    return bare_report(host, "refused", LEFT_ALONE, WORDS)
