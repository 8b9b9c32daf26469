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
from ..plugin_utils.adapter.checkpoint import run_directory
from ..plugin_utils.report.blocks import blocks
from ..plugin_utils.report.fleet import (
    MEMORY,
    PAGE,
    Fleet,
    bare_report,
    differing_latest,
    fleet_page,
    named,
    remembered,
)
from ..plugin_utils.report.host import REPORT_FORMAT, Report, report_path, write_report

OUTSIDE = Problem("host-failed", "An Ansible task has failed on this host.", "Ansible's output has the cause.")
AWAY = Problem("unreachable", "The host is unreachable.", "Check that `ansible HOST -m ping` works.")
NOT_REACHED = Problem(
    "rollout-stopped",
    "This host was left as it is, since every host of an earlier batch has failed.",
    "Repair those hosts, or leave them out with --limit, and run again.",
)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "tfrig.stack.fleet"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_play_start(self, play: Any) -> None:
        Fleet(run_directory()).note_callback()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        fleet = Fleet(run_directory())
        if (play := fleet.play) is None:
            return
        reports = {host: fleet.report_of(host) for host in play.hosts}
        for hosts, text in blocks(fleet.texts(play.hosts)):
            is_sound = not_none(reports[hosts[0]])["status"] in ("ok", "planned")
            self._display.display(text, color=None if is_sound else constants.COLOR_ERROR)
        fleet.forget()
        silent = [
            _bare(host, stats) for host, report in reports.items() if report is None and not _is_at_work(host, stats)
        ]
        found = [*filter(None, reports.values()), *silent]
        warnings = differing_latest(found)
        for warning in warnings:
            self._display.warning(f"{warning.message} {warning.fix}")
        if left := [report["host"] for report in silent if report["status"] == "refused"]:
            self._display.warning(f"The rollout has stopped, and has left {named(left)} alone.")
        try:
            if play.report_dir:
                self._write(Path(play.report_dir), found, silent, play.inventory, warnings)
        except TfrigError as error:
            self._display.warning(str(error))

    def _write(
        self, directory: Path, found: list[Report], silent: list[Report], inventory: list[str], warnings: list[Problem]
    ) -> None:
        for report in silent:
            write_report(report, directory)
        now = {report["host"] for report in found}
        with explained_os_errors("tfrig_report_dir"):
            kept = (read_json(report_path(host, directory)) for host in inventory if host not in now)
            earlier = [each for each in kept if isinstance(each, dict) and each.get("format") == REPORT_FORMAT]
            memory = read_json(directory / MEMORY) or {}
            memory |= {report["host"]: remembered(memory, report) for report in found}
            write_atomically(directory / MEMORY, json.dumps(memory))
            page = fleet_page(found + earlier, {each["host"] for each in earlier}, warnings, memory)
            write_atomically(directory / PAGE, page)
        if len(inventory) > 1:
            self._display.display(f"The fleet's page: {directory / PAGE}")


def _is_at_work(host: str, stats: Any) -> bool:
    """Roles on their own, in a user's play, end with no report."""
    return host in stats.processed and host not in stats.failures and host not in stats.dark


def _bare(host: str, stats: Any) -> Report:
    if host in stats.dark:
        return bare_report(host, "unreachable", AWAY)
    return bare_report(host, "failed", OUTSIDE) if host in stats.failures else bare_report(host, "refused", NOT_REACHED)
