"""Runs a playbook: for the hosts of an inventory, and for this machine's driver."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import click
import yaml

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.text import Setting
from ..base.collection import COLLECTION
from ..base.journal import OUTER_JOURNAL, Journal
from ..lockfile.text import write_lock
from ..report.handover import PROBLEMS_DIRECTORY, load_problems
from ..report.host import Report, problems_in
from ..report.summary import problem_text
from ..workflow.host_result import HostResult
from ..workflow.results import Locked, Stage
from . import interrupts
from .job import Job
from .options import Options
from .record import ProjectUse, Variables

#: Starts ansible-playbook, which need not be on PATH. A project's own modules must not hide Ansible's.
START = "import sys; del sys.path[0]; sys.argv[0] = 'ansible-playbook'; from ansible.cli.playbook import main; main()"
#: The file, in the run's directory, that records what the command and its playbook write to the project.
JOURNAL = "journal"
#: The directory, in the run's, where the playbook leaves each host's problems.
PROBLEMS = "problems"
#: Where Ansible looks for a configuration. If the user has none, the collection's own applies.
USERS_CONFIGS = ("ansible.cfg", "~/.ansible.cfg", "/etc/ansible/ansible.cfg")
#: Where Ansible's standard output goes: a constant of `subprocess`, a stream, or None for our own.
Output = int | TextIO | None


class UntemplatedDumper(yaml.SafeDumper):
    """Marks each string that has a brace, so that Ansible does not take a user's text for a template."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe" if "{" in data else "tag:yaml.org,2002:str", data)


UntemplatedDumper.add_representer(str, UntemplatedDumper.represent_str)


@dataclass(frozen=True)
class PlaybookRun:
    """How a playbook has ended."""

    has_failed: bool
    #: Its standard output, if that was captured.
    output: str
    #: The reports that it has written.
    reports: list[Report]


def run_on_inventory(job: Job) -> bool:
    """Run the command's playbook, and return whether every host has passed.

    The playbook reads tfrig.yml from disk, so an edit is saved first, and is undone if a host fails.
    """
    options = job.options
    variables = _variables_for_hosts(job)
    saves_project = job.is_edit and job.command.project is not ProjectUse.DRAFTS
    journal = Journal(job.run_dir / JOURNAL)
    with interrupts.ignored():
        try:
            if saves_project:
                with explained_os_errors(Setting("project")):
                    job.save(journal)
            run = _run(job, not_none(job.command.playbook), _arguments(options), variables, _output(options))
        except BaseException:
            journal.undo()
            raise
        if options.as_json:
            for report in run.reports:
                click.echo(json.dumps(report))
        if run.has_failed and options.quiet:
            _show_problems(job, run.reports)
        if run.has_failed and (saves_project or "update" in options.given):
            journal.undo()
            passed = (
                "Stage again before you switch." if options.no_switch else "A host that passed has the new environment."
            )
            job.console.note(f"This run's changes to tfrig.yml and the locks are undone. {passed}")
    return not run.has_failed


def install_drivers(job: Job, host: HostResult[Stage]) -> None:
    """Run the driver's steps of the install on this machine, as root.

    The project is not saved yet, so the playbook gets its settings, and a copy of the locks.
    """
    locks = job.run_dir / "driver-locks"
    for env in host.unfinished:
        if locked := env.find(Locked):
            write_lock(locked.lock.portable, locks / Path(locked.path or "").name, "TMPDIR")
    variables = job.variables | {
        "tfrig_envs": _environments(job),
        "tfrig_lock_dir": str(locks),
        "tfrig_update": False,
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
    }
    arguments = ["-i", "localhost,", "--tags", "driver"]
    if os.geteuid() != 0 and sys.stdin.isatty():
        arguments.append("-K")
    job.console.pause()
    run = _run(job, "gpu_box.yml", arguments, variables, subprocess.PIPE, job.directory)
    for report in run.reports:
        if report["problems"]:
            raise TfrigError.of(_problems(job, report)[0])
    if run.has_failed and not run.reports:
        message = f"Ansible did not finish the driver's steps: {last_lines(run.output, 3)}"
        raise TfrigError("driver-failed", message, "Run again.")


def _variables_for_hosts(job: Job) -> Variables:
    variables = dict(job.variables)
    if job.project and job.is_edit and job.command.project is ProjectUse.DRAFTS:
        # The playbook cannot read a project that is never saved, so it gets the settings themselves.
        variables_of_draft = {"tfrig_envs": _environments(job), "tfrig_lock_dir": str(job.settings.lock_dir)}
        if any(job.project.envs.values()):
            variables |= variables_of_draft
    elif job.project:
        variables["tfrig_project"] = str(job.directory)
    if job.command.playbook_variables:
        return job.command.playbook_variables(job, variables)
    return variables


def _environments(job: Job) -> dict[str, Variables]:
    """Return the settings of the project's environments, as `tfrig_envs` takes them."""
    return {
        name: {key: value for key, value in settings.items() if key != "directory"}
        for name, settings in job.settings.envs.items()
    }


def _arguments(options: Options) -> list[str]:
    """Return the options of ansible-playbook that stand for the command's."""
    arguments = []
    for inventory in options.inventory:
        arguments += ["-i", inventory]
    switches = {"-b": options.become, "-K": options.ask_become_pass, "-v": options.verbose, "--check": options.dry}
    arguments += [switch for switch, is_on in switches.items() if is_on]
    if options.limit:
        arguments += ["--limit", options.limit]
    return arguments


def _output(options: Options) -> Output:
    if options.quiet:
        return subprocess.DEVNULL
    return sys.stderr if options.as_json else None


def _run(
    job: Job, playbook: str, arguments: list[str], variables: Variables, output: Output, cwd: Path | None = None
) -> PlaybookRun:
    """Run a playbook to its end. The variables may hold passwords, so they go in a file of the run's own directory."""
    report_dir = Path(variables.get("tfrig_report_dir", job.run_dir / "reports"))
    if output is not None:  # The user does not see Ansible's output, or wants the reports.
        variables = variables | {"tfrig_report_dir": str(report_dir)}
    file = job.run_dir / "variables.yml"
    file.write_text(yaml.dump(variables, Dumper=UntemplatedDumper))
    (job.run_dir / PROBLEMS).mkdir(exist_ok=True)
    earlier = {path: path.stat().st_mtime_ns for path in report_dir.glob("*.json")}
    command = [sys.executable, "-c", START, str(COLLECTION / "playbooks" / playbook), "-e", f"@{file}", *arguments]
    ansible = subprocess.Popen(command, cwd=cwd, env=_process_environment(job), stdout=output, text=True)
    with interrupts.passed_on(ansible):
        captured = ansible.communicate()[0]
    written = [path for path in sorted(report_dir.glob("*.json")) if path.stat().st_mtime_ns != earlier.get(path)]
    return PlaybookRun(
        has_failed=ansible.returncode != 0,
        output=captured or "",
        reports=[json.loads(path.read_text()) for path in written],
    )


def _process_environment(job: Job) -> dict[str, str]:
    """Return the environment variables for Ansible. This tfrig's collection comes before any other copy of it."""
    is_installed = COLLECTION.parts[-3:] == ("ansible_collections", "tfrig", "stack")
    ours = COLLECTION.parents[2] if is_installed else COLLECTION / "collections"
    usual = os.environ.get("ANSIBLE_COLLECTIONS_PATH", "~/.ansible/collections:/usr/share/ansible/collections")
    defaults = {"PYTHONWARNINGS": "ignore:DSA is deprecated"}
    if not any(os.path.exists(os.path.expanduser(path)) for path in USERS_CONFIGS):
        defaults["ANSIBLE_CONFIG"] = str(COLLECTION / "ansible.cfg")
    return {
        **defaults,
        **os.environ,
        "ANSIBLE_COLLECTIONS_PATH": f"{ours}:{usual}",
        OUTER_JOURNAL: str(job.run_dir / JOURNAL),
        PROBLEMS_DIRECTORY: str(job.run_dir / PROBLEMS),
    }


def _problems(job: Job, report: Report) -> list[Problem]:
    """Return the problems in a host's report, with their typed parts where the playbook has handed those over."""
    worded = [Problem(problem["code"], problem["message"], problem["fix"]) for problem in problems_in(report)]
    return load_problems(job.run_dir / PROBLEMS, report["host"]) or worded


def _show_problems(job: Job, reports: list[Report]) -> None:
    for report in reports:
        for problem in _problems(job, report):
            job.console.error(f"{report['host']}: {problem_text(problem, job.console.words)}")
