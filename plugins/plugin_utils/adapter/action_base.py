"""What the action plugins share: opening a session, resuming a host's run, and turning its result into a task's."""

import json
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
from ...module_utils.common.fs import digest_of, locked, read_json
from ..catalog.loader import shipped_catalog
from ..config.environments import controller_path
from ..config.request import EXTRAS
from ..config.rollout import Rollout
from ..config.settings import Settings
from ..report.blocks import HOST, blocks
from ..report.fleet import Fleet, Play
from ..report.host import host_report, write_report
from ..report.status import status_text
from ..report.summary import summary
from ..workflow import pipeline, transaction
from ..workflow.plan import without_builds
from ..workflow.programs import generation_programs
from ..workflow.results import HostResult
from ..workflow.session import Session
from .checkpoint import Checkpoint, CheckpointFile, last_result_path, run_directory
from .connection import AnsibleRemote, is_local, status_code
from .outline import Outline
from .variables import Variables, plain

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
#: A task's arguments or result, as Ansible has them.
TaskData = dict[str, Any]


class TfrigAction(ActionBase):  # type: ignore[misc]
    """One task. Subclasses give `ARGUMENTS` and `step`."""

    ARGUMENTS: ClassVar[TaskData] = {}

    def step(self, arguments: TaskData) -> TaskData:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: TaskData | None = None) -> TaskData:
        super().run(tmp, task_vars)
        __, arguments = self.validate_argument_spec(self.ARGUMENTS)
        self.variables = Variables(self, task_vars or {})
        self.file = CheckpointFile(arguments.get("checkpoint") or self._own_key())
        self.checkpoint = self.file.load()
        try:
            with tempfile.TemporaryDirectory(dir=run_directory()) as self._scratch:
                result = self.step(arguments)
        except Exception as error:
            problem = error.problem if isinstance(error, TfrigError) else crash("on the controller", error)
            result = self.finish(HostResult(self.variables.host, "plan").stopped(problem))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        path = last_result_path(self.variables.host)
        earlier = {} if arguments.get("goal") == "gpu_box" else read_json(path) or {}
        kept = {key: result[key] for key in ("failed", "msg", "report") if key in result}
        path.write_text(json.dumps({"changed": bool(result.get("changed") or earlier.get("changed")), **kept}))
        return result

    def _own_key(self) -> str:
        become = self._connection.become
        machine = [self._task.get_play()._uuid, self.variables.host, self._task.delegate_to or self.variables.host]
        user = [self._connection.transport, self._get_remote_user(), become and become.get_option("become_user")]
        return ".".join(digest_of(plain(part)) for part in (machine, user))

    @cached_property
    def settings(self) -> Settings:
        return self.variables.settings(is_local(self))

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self, self.variables.host)

    def session(self, goal: str) -> Session:
        remote = AnsibleRemote(self, self.variables, self.settings)
        others = [host for host in self.variables.raw["ansible_play_hosts_all"][:5] if host not in LOCAL_NAMES]
        return Session(
            *(self.variables.host, goal, self.settings, remote, run_directory(), Path(self._scratch)),
            dry=bool(self._task.check_mode),
            holds_locks=goal == "install",
            hosts_of_run=self.variables.raw["ansible_play_hosts_all"],
            is_fleet=len(others) > 1 and not remote.is_local,
            implied=frozenset(self.checkpoint.implied if goal == "install" else ()),
            others_wanting=self.variables.others_wanting,
        )

    def check_rollout(self) -> None:
        """Ansible's `serial` makes the batches. A host goes on if they are as it asks, and earlier ones passed."""
        rollout, host = self.settings.rollout, self.variables.host
        if rollout != Rollout():
            hosts, batch = (plain(self.variables.raw[f"ansible_play_{name}"]) for name in ("hosts_all", "batch"))
            rollout.check_batch(host, hosts, batch)
            if rollout.canary or rollout.max_failures < 100:
                rollout.check(host, hosts, Fleet(run_directory()).status_of)

    def plan_install(self, whole: bool, component: str = "") -> HostResult:
        """Plan afresh, with the components that the play's roles ask for."""
        implied = self._implied(whole, component)
        self.checkpoint = Checkpoint(None, whole, implied, self._inputs(implied), False, self.checkpoint.installed)
        session = self.session("install")
        host, noted = pipeline.prepare(session), self.file.after_driver
        if noted and noted.stop and host.drivers.plans and not host.stop:  # It still waits for its reboot.
            host = replace(host, drivers=noted.drivers, stop=noted.stop, notes=noted.notes)
        return pipeline.find_work(session, host) if whole else without_builds(host)

    def resume(self, component: str = "") -> HostResult:
        """Where the last task left this host and user, or else where a plan puts them."""
        host, whole = self.checkpoint.host, self.checkpoint.whole
        if not host or host.goal != "install":
            return self.plan_install(self.outline.follows_a_plan, component)
        is_current = whole or self.checkpoint.inputs == self._inputs(self._implied(False, component))
        # A task of the user's may have rebooted a host that was waiting for it.
        return host if is_current and host.status != "pending" else self.plan_install(whole, component)

    def _implied(self, whole: bool, component: str) -> tuple[str, ...]:
        asked = {*self.checkpoint.installed, *([] if whole else [component])}
        if any(name.removeprefix("tfrig.stack.") in EXTRAS for name in self.variables.raw["ansible_role_names"]):
            asked |= self.outline.components(whole)
        return tuple(sorted(asked & set(EXTRAS)))

    def _inputs(self, implied: tuple[str, ...]) -> str:
        return digest_of([self.variables.given, implied, bool(self._task.check_mode)])

    def save_locks(self, host: HostResult) -> HostResult:
        """Write the held locks now, for a play in which no verification follows."""

        def saved(host: HostResult) -> HostResult:
            with locked(run_directory() / "commit.busy"):
                transaction.save(self.session("install"), [host])
            return host

        return host if host.dry else host.then(saved)

    def pause(self, host: HostResult, **result: Any) -> TaskData:
        """Leave the rest to the next task, unless it has failed and there is nothing left for one to do."""
        if host.problems and not (self.checkpoint.whole and host.unfinished):
            return self.finish(host, **result)
        self.file.save(replace(self.checkpoint, host=host))
        return {**result, "report": host_report(host)}

    def finish(self, host: HostResult, **result: Any) -> TaskData:
        self.file.save(Checkpoint(installed=self.checkpoint.installed))
        try:
            self._write_report(host)
        except TfrigError as error:
            host = host if host.stop else host.stopped(error.problem, "failed")
        Fleet(run_directory()).note(report := host_report(host))
        self._show(host)
        if not host.problems:
            return {**result, "report": report}
        message = "\n".join(f"{problem.message} {problem.fix}" for problem in host.problems)
        ending = "unreachable" if host.status == "unreachable" else "failed"
        return {**result, ending: True, "msg": message, "report": report}

    def _show(self, host: HostResult) -> None:
        """In a play that only tells, the callback shows hosts that are alike together."""
        fleet = Fleet(run_directory())
        text = status_text(host) if host.goal == "status" else summary(replace(host, name=HOST))
        if self._task.args.get("together") and fleet.has_callback and self.variables.raw["ansible_play_hosts_all"][1:]:
            fleet.note_text(host.name, text)
        else:
            Display().display(blocks({host.name: text})[0][1], color=constants.COLOR_ERROR if host.problems else None)

    def _write_report(self, host: HostResult) -> None:
        given, fleet, raw = self.variables.value("tfrig_report_dir"), Fleet(run_directory()), self.variables.raw
        directory = controller_path("tfrig_report_dir", given) if given else None
        if not fleet.is_noted:
            hosts, inventory = plain(raw["ansible_play_hosts_all"]), plain(raw["groups"]["all"])
            fleet.note_play(Play(hosts, inventory, str(directory) if directory else None))
        if directory:
            write_report(host_report(host), directory)


def _read_ahead() -> None:
    """Ansible loads an action in its main process, and forks that for each host. What every host needs is read once."""
    catalog = shipped_catalog()
    for name in ("companions", "companion_runs", "gpus", "platform", "rules", "tuning", "vendors"):
        catalog.read(name)
    generation_programs()
    status_code()


if not multiprocessing.parent_process():
    _read_ahead()
