"""What the command adds to the workflow's install: the project's venv, consent to a driver, and the bar's downloads."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import explained_os_errors, read_text
from ...module_utils.common.sections import GROUP, kind_of, name_of
from ...module_utils.common.text import Setting, join, text
from ...module_utils.ops.projects import FindStaged
from ..base.stamps import STAMPS, content_stamp
from ..config.project_file import ProjectFile
from ..config.request import Request
from ..lockfile.directory import SUFFIX, locks_of
from ..report.details import warning_line
from ..report.stages import advance_warnings
from ..workflow import goals, project, transaction
from ..workflow.driver import check_driver
from ..workflow.host_result import HostResult, Machine
from ..workflow.programs import sources_of_programs
from ..workflow.results import Installing, Live, Prepared, Stage, Staged, Verified
from ..workflow.session import Session
from ..workflow.switch import STAGE, confirm_staged, switch_staged
from . import interrupts, playbooks, venv
from .download_counter import DownloadCounter
from .job import Job

CHANGED_FILES_SHOWN = 5


class Installation:
    """One install of a project on this machine."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._session = job.session(goals.INSTALL)
        settings = self._session.settings
        for name in settings.envs:
            _check_place_of_venv(Path(settings.venvs[name]))
        # The stamps are taken before the install, so that a file that is saved during it counts as changed.
        self._stamps = {name: _stamps_of_inputs(self._session, name) for name in settings.envs}

    def run(self) -> HostResult[Stage]:
        """Install, and record in each venv what it was installed from."""
        hooks = replace(self._job.hooks(), install_drivers=self._install_drivers, before_downloads=self._watch)
        with self._session.sources.connecting_early() if hooks.save_project else contextlib.nullcontext():
            host = transaction.install_all(self._session, hooks)
        return host.advance(self._session, self._record)

    def run_before_a_program(self) -> HostResult[Stage]:
        """Install for `tfrig run`. That ends no staging, and undoes no rollback unless a requirement has changed."""
        options = self._job.options
        session = self._session
        if any(session.remote.call(FindStaged(name)).is_waiting for name in self._stamps):
            if not venv.is_usable(options):
                fix = "Run `tfrig switch` first, or `tfrig run --staged`."
                raise TfrigError("not-installed", "This project has a staged generation, and none that is live.", fix)
            self._session = replace(session, settings=replace(session.settings, switch=False))
        elif venv.is_usable(options) and all(project.rollback_lasts(session, name) for name in self._stamps):
            stamps = next(iter(self._stamps.values()))
            venv.renew_record(options, stamps | self._stamp_of_project())
            return HostResult(self._session.host, self._session.goal)
        return self.run()

    def _watch(self, host: HostResult[Stage]) -> None:
        """Give the warnings that come before an install, and have the bar count the files that it downloads."""
        for env in host.unfinished:
            for warning in advance_warnings(env):
                self._job.console.note(warning_line(warning), "yellow")
        installing = [env for env in host.envs if isinstance(env, Installing)]
        self._job.console.downloaded = DownloadCounter(self._session.settings, installing)

    def _install_drivers(self, host: HostResult[Prepared]) -> HostResult[Prepared]:
        """Install the planned drivers, with the user's consent. This step needs root, so the playbook does it."""
        if host.stop or not host.drivers.plans:
            return host
        reasons = join(" ", [text(plan.reason, ".") for plan in host.drivers.plans if plan.has_steps])
        if reasons:
            if not self._job.console.confirm(text(reasons, " It needs sudo. Go on?")):
                fix = "Run it on a terminal and agree, or with --yes. --accelerator cpu needs no driver."
                return host.stopped(Problem("driver-needed", text(reasons, " That needs your consent."), fix))
            try:
                playbooks.install_drivers(self._job, host)
            except TfrigError as error:
                return host.stopped(error.problem, "failed")
            host = transaction.prepare_and_build(self._session)
        drivers = host.drivers
        if drivers.nvidia:
            host = host.then(partial(check_driver, self._session, "nvidia", False), "failed")
        if drivers.amdgpu:
            host = host.then(partial(check_driver, self._session, "amd", False), "failed")
        return host

    def _record(self, session: Session, machine: Machine, env: Verified | Staged | Live) -> Stage:
        """Record in the venv what it was installed or staged from, and warn of a file that was saved meanwhile."""
        if isinstance(env, Verified) or not Path(session.settings.venvs[env.name], "pyvenv.cfg").exists():
            return env
        own_lock = not_none(env.locked.path)
        compiled = [each.editable_at for each in env.lock.projects if each.name in env.lock.builds]
        stamps = {
            (kind, path): stamp
            for (kind, path), stamp in self._stamps[env.name].items()
            if (path == own_lock or not path.endswith(SUFFIX)) and (kind != "compiled" or path in compiled)
        }
        if env.locked.written:
            stamps["content", own_lock] = content_stamp(own_lock)
        stamps |= self._stamp_of_project()
        with explained_os_errors(Setting("project")):
            venv.write_record(
                venv=Path(session.settings.venvs[env.name]),
                environment=env.name,
                root=session.settings.root or "",
                link=env.path if isinstance(env, Live) else machine.path_of(env.name),
                stamps=stamps,
                groups=sorted({*session.default_groups, *session.settings.install_groups}),
            )
        changed = [
            Path(path).name
            for (kind, path), stamp in stamps.items()
            if kind == "content" and content_stamp(path) != stamp
        ]
        if not changed:
            return env
        names = first_few(changed, CHANGED_FILES_SHOWN)
        message = f"{names} was changed during this install, which has not taken that change."
        warning = Problem("changed-meanwhile", message, "Run `tfrig install` again.")
        return replace(env, warnings=(*env.warnings, warning))

    def _stamp_of_project(self) -> venv.Stamps:
        """Return the stamp of tfrig.yml, or one that no file has if it says something else than what was installed."""
        installed = not_none(self._job.project)
        path = str(installed.path)
        stamp = content_stamp(path)
        with contextlib.suppress(TfrigError):
            if ProjectFile.read(self._job.directory).data == installed.data:
                return {("content", path): stamp}
        return {("content", path): "changed"}


def staged_generation(job: Job) -> str:
    """Return the directory of the staged generation of the one environment that `tfrig run` works on."""
    session = job.session(goals.STATUS)
    (name,) = session.settings.envs
    if directory := session.remote.call(FindStaged(name)).directory:
        return directory
    raise TfrigError("not-staged", f"{name} has no staged generation.", text("Run ", STAGE, " first."))


def switch_project(job: Job) -> HostResult[Stage]:
    """Make the staged generations live. The next `tfrig run` then compares the project's files with them once."""
    session = job.session(goals.SWITCH)
    for place in session.settings.venvs.values():
        _check_place_of_venv(Path(place))

    def record(session: Session, _machine: Machine, env: Staged | Live) -> Staged | Live:
        if isinstance(env, Live) and env.switched and env.name in session.settings.venvs:
            with explained_os_errors(Setting("project")):
                venv.write_record(
                    venv=Path(session.settings.venvs[env.name]),
                    environment=env.name,
                    root=session.settings.root or "",
                    link=env.path,
                    stamps={("content", str(not_none(job.project).path)): "changed"},
                    groups=[name_of(key) for key in env.lock.sections if kind_of(key) == GROUP],
                )
        return env

    confirmed = confirm_staged(session)
    with interrupts.ignored():
        return switch_staged(session, confirmed).advance(session, record)


def _check_place_of_venv(place: Path) -> None:
    """Refuse a place that holds something of the user's, or from which a venv could not be used."""
    is_taken = place.exists() and (not place.is_dir() or any(place.iterdir()))
    if is_taken and "\ntfrig = " not in read_text(place / "pyvenv.cfg"):
        raise TfrigError("name-taken", f"{place} exists, and tfrig did not make it.", "Move it away, or delete it.")
    if ":" in str(place):
        message = f"{place.parent} has a colon in its path, which PATH cannot hold."
        raise TfrigError("venv-unusable", message, "Rename that directory.")


def _stamps_of_inputs(session: Session, name: str) -> venv.Stamps:
    """Return the stamps of all the files that `tfrig run` watches for an environment, apart from tfrig.yml."""
    try:
        request = session.request(name)
    except TfrigError:  # The install says why.
        return {}
    watched = [("content", path) for path in (*locks_of(session.settings.lock_dir, name), *sources_of_programs())]
    watched += _local_sources(request)
    stamps = {(kind, str(path)): STAMPS[kind](str(path)) for kind, path in watched}
    return stamps | {("content", str(path)): digest for path, digest in request.files_read.items()}


def _local_sources(request: Request) -> list[tuple[str, Path]]:
    """Return the files and directories on this machine that a request names, each with the kind of its stamp."""
    sources = [("file", path) for path in request.files.values()]
    if request.has_own_wheel and "://" not in request.wheel:
        sources.append(("file", Path(request.wheel)))
    for line in request.own:
        if "://" in line.place:
            continue
        if line.editable:
            sources += [("metadata", Path(line.place)), ("compiled", Path(line.place))]
        else:
            sources.append(("tree" if line.is_directory else "file", Path(line.place)))
    indexes = [*request.indexes, *(pin.index for pin in request.index_pins)]
    return sources + [("tree", Path(index.place)) for index in indexes if index.is_local]
