"""The action plugin `switch`. plugins/modules/switch.py has its documentation."""

from typing import ClassVar

from ..module_utils.common.data import dumps, loads
from ..module_utils.common.fs import read_text, write_atomically
from ..plugin_utils.adapter.action_base import WORDS, TaskData, TfrigAction
from ..plugin_utils.adapter.checkpoint import run_directory
from ..plugin_utils.adapter.variables import plain
from ..plugin_utils.report.host import host_report
from ..plugin_utils.workflow import goals, switch
from ..plugin_utils.workflow.results import Observed

#: The file, in the run's directory, that lists the hosts of the play which has confirmed them.
HOSTS = "hosts-to-switch"


class ActionModule(TfrigAction):
    """Confirms a host's staged generations, or makes them live once every host's are confirmed."""

    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": ["confirmed", "live"]}}

    def step(self, arguments: TaskData) -> TaskData:
        return self._confirm() if arguments["state"] == "confirmed" else self._switch()

    def _confirm(self) -> TaskData:
        hosts = plain(self.variables.raw["ansible_play_hosts_all"])
        write_atomically(run_directory() / HOSTS, dumps(hosts), durable=False)
        session = self.session(goals.SWITCH)
        host = switch.confirm_staged(session)
        switch.leave_for_the_fleet(session, host)
        return self.finish(host, changed=False) if host.problems else {"report": host_report(host, WORDS)}

    def _switch(self) -> TaskData:
        session = self.session(goals.SWITCH)
        host = switch.resume_with_the_fleet(session, loads(read_text(run_directory() / HOSTS) or "[]"))
        if not host.stop:
            self.check_rollout()
        done = switch.switch_staged(session, host)
        would_switch = any(observed and observed.staged for observed in (env.find(Observed) for env in host.active))
        return self.finish(done, changed=would_switch if self.is_dry else done.has_switched)
