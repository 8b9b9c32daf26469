"""A container that passes for Ubuntu, and the driver's real workflow aimed at it without Ansible's start-up."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem, TfrigError
from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.driver import InstallDriver
from plugins.plugin_utils.catalog.loader import Catalog
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.workflow import driver, goals, pipeline
from plugins.plugin_utils.workflow.session import Session
from tests.ubuntu import archive

SERVE = """
import os, sys
from module_utils.ops import base, driver, status
open("/module.pid", "w").write(str(os.getpid()))
print(base.serve(sys.stdin.read()))
"""
#: All that a change which was undone must leave as it was.
STATE = r"""
dpkg-query --show --showformat='${Package} ${Version} ${Status}\n' | grep -v ' not-installed$'
apt-mark showauto | sed 's/^/auto /'; dpkg --audit; apt-get -qq check
find /etc/apt /etc/modprobe.d /boot /lib/modules /usr/src /usr/lib/*/libnvidia* /usr/bin/nvidia* /var/lib/nvidia \
    /var/lib/tfrig* /etc/systemd/system \( -type f -exec md5sum {} + -o -type l \) \
    -printf '%p %m %u %l\n' 2>/dev/null | sort
"""


class KilledError(Exception):
    pass


@dataclass
class UbuntuHost:
    box: object
    directory: Path
    url: str
    catalog: Catalog
    before_install: object = None
    is_local = shares_cache = False

    def __getattr__(self, name):
        return getattr(self.box, name)

    def use(self, *areas):
        lines = "".join(f"deb [signed-by=/key.asc] {self.url}/{area} /\n" for area in areas)
        self.shell('printf %s "$1" > /etc/apt/sources.list', lines)

    def start_from(self, *packages, release="24.04", hold=()):
        """Install packages as of old: a kernel has come since, and those versions have left the archive."""
        self.use("earlier")
        self.shell(
            'printf "ID=ubuntu\nVERSION_ID=$1" > /etc/os-release; shift; apt-get -qq update; apt-get -qq install "$@"',
            release,
            "--no-install-recommends",
            "linux-generic",
            *packages,
        )
        if hold:
            self.shell('apt-mark hold "$@"', *hold)
        self.use(*archive.areas(release))
        return self

    def card(self, device, **files):
        for name, value in {"device": f"0x{device}", **files}.items():
            self.shell('echo "$2" > "/sys/bus/pci/devices/0000:00:1e.0/$1"', name, value)

    def call(self, operation):
        if self.before_install and isinstance(operation, InstallDriver):
            self.before_install()
        command = ["docker", "exec", "-i", "--workdir=/code", self.name, "python3", "-c", SERVE]
        result = subprocess.run(command, input=dumps([Host(), operation]), capture_output=True, text=True, check=False)
        if result.returncode == 137:
            raise KilledError
        assert result.returncode == 0, result.stderr
        if isinstance(reply := loads(result.stdout), Problem):
            raise TfrigError.of(reply)
        return reply

    def say(self, step, transfers=""):
        pass

    def run(self, **settings):
        """Do what the role nvidia_driver does. A host that has got its driver waits for a reboot."""
        settings = {"tensorflow": "2.22", "lock_dir": str(self.directory / "locks"), **settings}
        parsed = parse_settings({f"tfrig_{key}": value for key, value in settings.items()}, None, local=False)
        session = Session(
            host="box",
            goal=goals.INSTALL,
            settings=parsed,
            remote=self,
            run_dir=self.directory,
            scratch=self.directory,
            catalog=self.catalog,
        )
        host = pipeline.plan_all(session)
        plan = driver.plan_of(host, "nvidia")
        if plan and plan.has_steps:
            host = driver.install_driver(session, "nvidia", host)[0]
        return host.then(lambda each: driver.check_driver(session, "nvidia", False, each), "failed")

    def installs(self, **settings):
        host = self.run(**settings)
        assert (host.status, host.problems) == ("pending", []), host.problems
        assert self.shell("dpkg --audit; apt-get -qq check; ls -d /var/lib/tfrig* 2>/dev/null || true") == ""
        return self.packages()

    def refuses(self, **settings):
        before = self.state()
        (problem,) = self.run(**settings).problems
        assert (after := self.state()) == before, (problem, set(after) ^ set(before))
        return problem

    def packages(self):
        rows = self.shell(r"dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\n'").splitlines()
        return {row.split()[1]: row.split()[2] for row in rows if row.startswith("installed ")}

    def held(self):
        return set(self.shell("apt-mark showhold").split())

    def state(self):
        return self.shell(STATE).splitlines()
