"""What the action plugins share: reading variables, and starting, passing on and ending a run."""

from __future__ import annotations

import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.apt.sources import debian_mirror
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.text import last_lines, redact
from ..catalog.loader import shipped_catalog
from ..config.request import EXTRAS, parse_request
from ..config.settings import PREFIX, Settings, environments, is_setting, parse_settings, path
from ..lockfile.bundle import Bundle
from ..report import host as report
from ..report.fleet import Fleet
from ..sources.clients import Sources
from ..workflow.install import Installer
from ..workflow.probe import Planner
from ..workflow.results import Run, RunFile
from .connection import AnsibleRemote, is_local, plain

display = Display()
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")


def run_dir() -> Path:
    """Ansible removes it when it ends."""
    return Path(constants.DEFAULT_LOCAL_TMP, "tfrig")


class TfrigAction(ActionBase):  # type: ignore[misc]
    """One step of a host's run. Subclasses give `ARGUMENTS` and `step`."""

    ARGUMENTS: dict[str, Any] = {}  # noqa: RUF012

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        __, arguments = self.validate_argument_spec(self.ARGUMENTS)
        self.current = Run(plain(self._variables["inventory_hostname"]), "plan")
        self.run_dir = run_dir()
        self.run_dir.mkdir(exist_ok=True)
        self._run_file = RunFile(self.run_dir, self.current.host)
        try:
            with tempfile.TemporaryDirectory(dir=self.run_dir) as self._scratch:
                return self.step(arguments)
        except TfrigError as error:
            self.current.stop("failed" if error.problem.code == "host-failed" else "refused", error.problem)
            return self.finish()
        except AnsibleConnectionFailure as error:
            message = f"The host is unreachable: {last_lines(str(error), 2)}"
            self.current.stop(
                "unreachable", Problem("unreachable", message, "Check that `ansible HOST -m ping` works.")
            )
            self.finish()
            raise
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    # The run

    def planner(self, goal: str, standalone: bool = False, implied: frozenset[str] = frozenset()) -> Planner:
        run = self.current = Run(self.current.host, goal, standalone, self._task.check_mode, implied)
        run.play, run.variables = self._play, digest_of(self._given)
        if goal in ("install", "rollback") and not standalone:
            self._check_rollout()
        return self.planner_of(run)

    def _check_rollout(self) -> None:
        """In a play with no `serial`, the canary is still at work, and nothing waits for it."""
        rollout, fleet = self.settings.rollout, Fleet(self.run_dir)
        if rollout.canary or rollout.max_failures < 100:
            at_work = set(plain(self._variables["ansible_play_batch"]))
            hosts = plain(self._variables["ansible_play_hosts_all"])
            rollout.check(self.current.host, hosts, lambda host: "ok" if host in at_work else fleet.status_of(host))

    def planner_of(self, run: Run) -> Planner:
        return Planner(
            run, self.settings, shipped_catalog(), self.remote, self.sources, self.run_dir, self._wanted_elsewhere
        )

    def start(self, goal: str, standalone: bool = False, implied: frozenset[str] = frozenset()) -> Run:
        self.planner(goal, standalone, implied).start()
        return self.current

    def saved(self) -> Run | None:
        """The run that earlier tasks of this play left. A role on its own plans again if the variables have changed.

        A whole install goes on as it was planned, even if a setting's value changes, as one with the time in it does.
        """
        run = self._run_file.load()
        if run is None or run.play != self._play or (run.standalone and run.variables != digest_of(self._given)):
            return None
        self.current = run
        return run

    def resume(self, role: str = "") -> Run:
        """In a user's playbook, a role such as `tensorrt` asks for its component, for the whole play."""
        run = self.saved()
        if run and not run.standalone:
            return run
        in_the_play = [name.removeprefix("tfrig.stack.") for name in plain(self._variables["ansible_role_names"])]
        implied = frozenset({role, *in_the_play, *(run.implied if run else ())} & set(EXTRAS))
        return run if run and run.implied == implied else self.start("install", True, implied)

    def pause(self, **result: Any) -> dict[str, Any]:
        """Hand the run to the next task, or end it where there is nothing left for one to do."""
        troubled = self.current.status in ("failed", "refused")
        if troubled and (self.current.standalone or not self.current.pending):
            return self.finish(**result)
        self._run_file.save(self.current)
        return result

    def finish(self, **result: Any) -> dict[str, Any]:
        run, fleet = self.current, Fleet(self.run_dir)
        self._run_file.forget()
        try:
            given = self._variable("tfrig_report_dir")
            directory = path("tfrig_report_dir", given) if given else None
            if not fleet.is_noted:
                hosts, inventory = self._variables["ansible_play_hosts_all"], self._variables["groups"]["all"]
                fleet.note_play(plain(hosts), plain(inventory), directory)
            if directory:
                report.write_report(report.host_report(run), directory)
        except TfrigError as error:
            run.stop(run.stopped or "failed", error.problem)
        fleet.note(report.host_report(run))
        problems = [*run.problems, *(problem for env in run.envs.values() for problem in env.problems)]
        self.tell(report.summary(run), bool(problems))
        if problems:
            codes = ", ".join(dict.fromkeys(problem.code for problem in problems))
            return {"failed": True, "msg": f"{run.status} ({codes}): see the cause and the fix above"}
        return {**result, "report": report.host_report(run)}

    def tell(self, text: str, is_error: bool = False) -> None:
        display.display(text, color=constants.COLOR_ERROR if is_error else None)

    # Variables

    def _variable(self, name: str) -> Any:
        try:
            return plain(self._templar.template(self._variables.get(name)))
        except AnsibleError as error:
            message = f"{name} cannot be worked out: {redact(last_lines(str(error), 1))}"
            raise TfrigError("bad-value", message, "Correct its template.") from error

    @cached_property
    def _given(self) -> dict[str, Any]:
        return {plain(name): self._variable(name) for name in self._variables if is_setting(name)}

    @property
    def _play(self) -> str:
        return str(self._task.get_play()._uuid)

    @cached_property
    def settings(self) -> Settings:
        if rest := self._variables.get("_raw_params"):
            raise TfrigError(
                "bad-value",
                f"Ansible split a value after -e at a space, and dropped {redact(str(rest))!r}.",
                """Quote it twice, as in -e "tfrig_root='/my disk/tfrig'", or set it in the inventory.""",
            )
        return parse_settings(self._given, self._inventory_dir, is_local(self))

    @property
    def _inventory_dir(self) -> str | None:
        directory = plain(self._variables.get("inventory_dir"))
        return None if directory in (None, "None") else str(directory)

    @cached_property
    def sources(self) -> Sources:
        """For bundle.yml the bundle is what is to be written."""
        path = self.settings.bundle if self.current.goal in ("plan", "lock", "install") else None
        sources = Sources(self.settings, Path(self._scratch), Bundle(path) if path else None, self._debian_mirror)
        sources.checked, fetch = self.run_dir, self.settings.fetch
        remote = [host for host in self._variables["ansible_play_hosts_all"][:5] if host not in LOCAL_NAMES]
        sources.fetches_for_hosts = fetch == "controller" or (
            fetch == "auto" and len(remote) > 1 and not is_local(self)
        )
        return sources

    def _debian_mirror(self) -> str | None:
        """The host's own mirror or, for a host that is not contacted, the controller's."""
        root = self.current.root
        return self.remote.call("debian_mirror", root)["url"] if root else debian_mirror()

    @cached_property
    def remote(self) -> AnsibleRemote:
        return AnsibleRemote(self, self._variables, self.settings, Path(self._scratch))

    @property
    def installer(self) -> Installer:
        return Installer(self.current, self.remote, self.sources)

    def _wanted_elsewhere(self, environment: str, request: dict[str, Any]) -> bool:
        for host in self._variables["groups"]["all"]:
            if host == self.current.host:
                continue
            try:
                theirs = self._variables["hostvars"][host]
                given = {name[len(PREFIX) :]: plain(theirs[name]) for name in theirs if is_setting(name)}
                envs = environments(given, self._inventory_dir)
                if environment in envs and parse_request(envs[environment], shipped_catalog()).to_data() == request:
                    return True
            except (TfrigError, AnsibleError):
                continue  # That host reports its own mistake.
        return False
