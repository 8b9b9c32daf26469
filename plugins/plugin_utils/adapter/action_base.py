"""What the action plugins share: opening a session, and turning a host's result into a task's."""

import multiprocessing
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.common.errors import TfrigError, crash
from ...module_utils.common.fs import digest_of
from ...module_utils.common.text import Setting
from ..catalog.loader import shipped_catalog
from ..config.rollout import Rollout
from ..config.settings import Settings
from ..config.values import controller_path
from ..report.fleet import Fleet, Play
from ..report.handover import save_problems
from ..report.host import host_report, write_report
from ..report.status import status_text
from ..report.summary import summary_text
from ..sources.prefetcher import Prefetcher
from ..workflow import goals
from ..workflow.host_result import HostResult
from ..workflow.programs import generation_programs
from ..workflow.results import Stage
from ..workflow.session import Session
from .checkpoint import Checkpoint, CheckpointFile, run_directory, save_last_result
from .connection import AnsibleRemote, is_local, status_sources
from .play import PlayRoles, is_selected
from .variables import Variables, plain
from .words import PlaybookWords

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
WORDS = PlaybookWords()
#: A task's arguments or result, as Ansible has them.
TaskData = dict[str, Any]


class TfrigAction(ActionBase):  # type: ignore[misc]
    """The base of the action plugins. A subclass gives `ARGUMENTS` and `step`, which ends with `pause` or `finish`."""

    #: The argument spec of the task.
    ARGUMENTS: ClassVar[TaskData] = {}

    def step(self, arguments: TaskData) -> TaskData:
        """Do the task's work, and return its result."""
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: TaskData | None = None) -> TaskData:
        """Call `step`. An exception becomes a failed result with a report, and shows no traceback."""
        super().run(tmp, task_vars)
        __, self._arguments = self.validate_argument_spec(self.ARGUMENTS)
        self.variables = Variables(self, task_vars or {})
        self.checkpoint_file = CheckpointFile(self._arguments.get("checkpoint") or self._checkpoint_key())
        self.checkpoint = self.checkpoint_file.load()
        try:
            with tempfile.TemporaryDirectory(dir=run_directory()) as self._scratch:
                result = self.step(self._arguments)
        except Exception as error:
            problem = error.problem if isinstance(error, TfrigError) else crash("on the controller", error)
            result = self.finish(HostResult[Stage](self.variables.host, goals.PLAN).stopped(problem))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        save_last_result(self.variables.host, result)
        return result

    @property
    def is_dry(self) -> bool:
        """Whether the task runs in check mode."""
        return bool(self._task.check_mode)

    @property
    def shows_diff(self) -> bool:
        """Whether the task runs in diff mode."""
        return bool(self._task.diff)

    @property
    def target(self) -> str:
        """The host on which the task runs, which differs from the play's host under `delegate_to`."""
        return str(plain(self._task.delegate_to or self.variables.host))

    @cached_property
    def settings(self) -> Settings:
        """The settings that this task's variables give."""
        return self.variables.settings(is_local(self))

    @cached_property
    def play_roles(self) -> PlayRoles:
        """The roles of ours that the play names and that the tags select."""
        return PlayRoles.of(self.variables.raw, self.is_selected)

    @cached_property
    def prefetcher(self) -> Prefetcher:
        """The prefetcher that all sessions of this task share."""
        return Prefetcher()

    def is_selected(self, *tags: str) -> bool:
        """Return whether --tags and --skip-tags would let a task with these tags run in this task's place."""
        return is_selected(self._task, tags)

    def session(self, goal: goals.Goal, installs_driver: bool = False) -> Session:
        """Return a session for this task's host. `installs_driver` marks the task that becomes root for the driver."""
        remote = AnsibleRemote(self, self.variables, self.settings, installs_driver)
        hosts = self.variables.raw["ansible_play_hosts_all"]
        # The first few hosts show whether there are two remote ones, and a fleet may have thousands.
        first_hosts = self.variables.raw["groups"]["all"][: len(LOCAL_NAMES) + 2]
        remote_hosts = [host for host in first_hosts if host not in LOCAL_NAMES]
        return Session(
            host=self.variables.host,
            goal=goal,
            settings=self.settings,
            remote=remote,
            run_dir=run_directory(),
            scratch=Path(self._scratch),
            dry=self.is_dry,
            holds_locks=goal.installs,
            hosts_of_run=hosts,
            inventory_sources=tuple(plain(self.variables.raw.get("ansible_inventory_sources", []))),
            is_fleet=len(remote_hosts) > 1 and not remote.is_local,
            implied=frozenset(self.checkpoint.extras if goal.installs else ()),
            others_wanting=self.variables.others_wanting,
            prefetcher=self.prefetcher,
        )

    def check_rollout(self) -> None:
        """Stop this host unless the play's batches are those that it asks for, and the earlier ones have passed."""
        rollout = self.settings.rollout
        if rollout == Rollout():
            return
        host = self.variables.host
        hosts = plain(self.variables.raw["ansible_play_hosts_all"])
        rollout.check_batch(host, hosts, plain(self.variables.raw["ansible_play_batch"]))
        if rollout.canary or rollout.max_failures < 100:
            rollout.check(host, hosts, Fleet(run_directory()).status_of)

    def pause(self, host: HostResult[Stage], **result: object) -> TaskData:
        """Save the host for the next task, and return the result. A failed host with no work left is finished."""
        has_work_left = self.checkpoint.is_whole_job and host.unfinished
        if host.problems and not has_work_left:
            return self.finish(host, **result)
        self.checkpoint_file.save(replace(self.checkpoint, host=host))
        return {**result, "report": host_report(host, WORDS)}

    def finish(self, host: HostResult[Stage], **result: object) -> TaskData:
        """End the host's run: write its report, show its summary, and return the result, which fails on a problem."""
        self.checkpoint_file.save(Checkpoint(installed_roles=self.checkpoint.installed_roles))
        try:
            self._write_report(host)
        except TfrigError as error:
            if not host.stop:
                host = host.stopped(error.problem, "failed")
        report = host_report(host, WORDS)
        Fleet(run_directory()).note(report)
        save_problems(host.name, host.problems)
        self._show(host)
        result["switched"] = host.has_switched
        if not host.problems:
            return {**result, "report": report}
        message = "\n".join(WORDS.render(problem.with_fix) for problem in host.problems)
        ending = "unreachable" if host.status == "unreachable" else "failed"
        return {**result, ending: True, "msg": message, "report": report}

    def _checkpoint_key(self) -> str:
        """Return the key of this task's checkpoint. Each play, host and user has its own."""
        become = self._connection.become
        become_user = become.get_option("become_user") if become else None
        machine = [self._task.get_play()._uuid, self.variables.host, self.target]
        user = [self._connection.transport, self._get_remote_user(), become_user]
        return f"{digest_of(plain(machine))}.{digest_of(plain(user))}"

    def _show(self, host: HostResult[Stage]) -> None:
        """Print the host's summary, or leave it to the callback, which prints hosts that are alike together."""
        fleet = Fleet(run_directory())
        summary = status_text(host, WORDS) if host.goal == goals.STATUS else summary_text(host, WORDS)
        has_other_hosts = len(self.variables.raw["ansible_play_hosts_all"]) > 1
        if self._arguments.get("together") and fleet.has_callback and has_other_hosts:
            fleet.note_text(host.name, summary)
        else:
            Display().display(summary.for_host(host.name), color=constants.COLOR_ERROR if host.problems else None)

    def _write_report(self, host: HostResult[Stage]) -> None:
        """Write the host's report, if the user wants one, and tell the callback where the reports are."""
        # The variable is read by itself, since a mistake in another setting must reach the report too.
        given = self.variables.value("tfrig_report_dir")
        directory = controller_path(Setting("report_dir"), given) if given else None
        fleet = Fleet(run_directory())
        if not fleet.is_noted:
            play = Play(
                hosts=plain(self.variables.raw["ansible_play_hosts_all"]),
                inventory=plain(self.variables.raw["groups"]["all"]),
                report_dir=str(directory) if directory else None,
            )
            fleet.note_play(play)
        if directory:
            write_report(host_report(host, WORDS), directory)


# Ansible loads an action in its main process, and forks that for each host. What every host needs is read here, once.
if not multiprocessing.parent_process():
    shipped_catalog().preload()
    generation_programs()
    status_sources()
