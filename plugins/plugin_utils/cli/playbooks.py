"""Runs a playbook: for the hosts of an inventory, and for this machine's driver."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click
import yaml

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.fs import explained_os_errors
from ..base.collection import COLLECTION
from ..base.journal import OUTER_JOURNAL, Journal
from ..lockfile.text import write_lock
from ..report.host import Report
from ..workflow.results import HostResult, Locked
from . import advice, interrupts
from .job import Job

OF_COMMAND = {command: playbook for playbook, command in advice.PLAYBOOKS.items()} | {"list": "status.yml"}
#: The program itself need not be on PATH. A project's own modules must not hide Ansible's.
START = "import sys; del sys.path[0]; sys.argv[0] = 'ansible-playbook'; from ansible.cli.playbook import main; main()"
#: In the run's directory: the record of what the command and its playbook write to the project.
JOURNAL = "journal"
USERS_CONFIGS = ("ansible.cfg", "~/.ansible.cfg", "/etc/ansible/ansible.cfg")


class Untemplated(yaml.SafeDumper):
    """Users' text is no template."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe" if "{" in data else "tag:yaml.org,2002:str", data)


Untemplated.add_representer(str, Untemplated.represent_str)


def on_the_inventory(job: Job) -> bool:
    """The hosts' `tfrig_project` reads tfrig.yml, so that is saved first, and put back if a host fails."""
    options, variables = job.options, dict(job.variables)
    arguments = [word for inventory in options.inventory for word in ("-i", inventory)]
    flags = {"-b": options.become, "-K": options.ask_become_pass, "-v": options.verbose, "--check": options.dry}
    arguments += [flag for flag, is_set in flags.items() if is_set] + ["--limit", options.limit] * bool(options.limit)
    if job.project and job.project != job.saved and options.command == "plan":
        unsaved = {"tfrig_envs": _envs(job), "tfrig_lock_dir": str(job.settings.lock_dir)}
        variables |= unsaved if any(job.project.envs.values()) else {}
    elif job.project and not (options.command == "gc" and options.everything):
        variables["tfrig_project"] = str(job.directory)
    if options.command == "uninstall" and job.project and not (options.everything or options.env):
        variables["tfrig_only"] = list(job.project.envs)
    output = subprocess.DEVNULL if options.quiet else sys.stderr if options.as_json else None
    journal = Journal(job.run_dir / JOURNAL)
    with interrupts.ignored():
        try:
            if job.is_edit and options.command in ("install", "add", "remove", "lock"):
                with explained_os_errors("tfrig_project"):
                    job.save(journal)
            ended, reports = _run(job, OF_COMMAND.get(options.command, "gpu_box.yml"), arguments, variables, output)
        except BaseException:
            journal.undo()
            raise
        for report in reports if options.as_json else ():
            click.echo(json.dumps(report))
        if ended.returncode:
            _say_problems(job, reports if options.quiet else [])
        if ended.returncode and (job.is_edit or options.command == "update"):
            journal.undo()
            job.console.note(
                "This run's changes to tfrig.yml and the locks are undone. A host that passed has the new environment."
            )
    return not ended.returncode


def install_drivers(job: Job, host: HostResult) -> None:
    """The project is not saved yet, so the playbook gets its settings, and a copy of the locks."""
    locks = job.run_dir / "driver-locks"
    for env in (each for env in host.unfinished if (each := env.find(Locked))):
        write_lock(env.lock.portable, locks / Path(env.path or "").name, "TMPDIR")
    variables = job.variables | {"tfrig_envs": _envs(job), "tfrig_lock_dir": str(locks), "tfrig_update": False}
    variables |= {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    arguments = ["-i", "localhost,", "--tags", "driver", *["-K"] * bool(os.geteuid() and sys.stdin.isatty())]
    job.console.pause()
    ended, reports = _run(job, "gpu_box.yml", arguments, variables, subprocess.PIPE, job.directory)
    for problem in (problem for report in reports for problem in report["problems"]):
        raise TfrigError.of(Problem(problem["code"], problem["message"], problem["fix"]))
    if ended.returncode and not reports:
        message = f"Ansible did not finish the driver's steps: {last_lines(ended.stdout, 3)}"
        raise TfrigError("driver-failed", message, "Run again.")


def _envs(job: Job) -> dict[str, dict[str, Any]]:
    return {name: {k: v for k, v in own.items() if k != "directory"} for name, own in job.settings.envs.items()}


def _run(
    job: Job, playbook: str, arguments: list[str], variables: dict[str, Any], output: Any, cwd: Path | None = None
) -> tuple[subprocess.CompletedProcess[str], list[Report]]:
    """The variables may hold passwords, so they are in a file of the run's own directory."""
    file, reports = job.run_dir / "variables.yml", Path(variables.get("tfrig_report_dir", job.run_dir / "reports"))
    wanted = {"tfrig_report_dir": str(reports)} if job.options.as_json or output else {}
    file.write_text(yaml.dump(variables | wanted, Dumper=Untemplated))
    earlier = {path: path.stat().st_mtime_ns for path in reports.glob("*.json")}
    command = [sys.executable, "-c", START, str(COLLECTION / "playbooks" / playbook), "-e", f"@{file}", *arguments]
    environment = _environment() | {OUTER_JOURNAL: str(job.run_dir / JOURNAL)}
    ansible = subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, text=True)
    with interrupts.passed_on(ansible):
        said = ansible.communicate()[0]
    written = [x for x in sorted(reports.glob("*.json")) if x.stat().st_mtime_ns != earlier.get(x)]
    return subprocess.CompletedProcess(command, ansible.returncode, said), [json.loads(x.read_text()) for x in written]


def _environment() -> dict[str, str]:
    """This tfrig's collection comes before any other copy of it."""
    is_installed = COLLECTION.parts[-3:] == ("ansible_collections", "tfrig", "stack")
    ours = COLLECTION.parents[2] if is_installed else COLLECTION / "collections"
    usual = os.environ.get("ANSIBLE_COLLECTIONS_PATH", "~/.ansible/collections:/usr/share/ansible/collections")
    defaults = {"PYTHONWARNINGS": "ignore:DSA is deprecated"}
    if not any(os.path.exists(os.path.expanduser(path)) for path in USERS_CONFIGS):
        defaults["ANSIBLE_CONFIG"] = str(COLLECTION / "ansible.cfg")
    return {**defaults, **os.environ, "ANSIBLE_COLLECTIONS_PATH": f"{ours}:{usual}"}


def _say_problems(job: Job, reports: list[Report]) -> None:
    for report in reports:
        for problem in (*report["problems"], *(each for env in report["envs"].values() for each in env["problems"])):
            job.console.error(f"{report['host']}: {problem['message']}\n  {problem['fix']}")
