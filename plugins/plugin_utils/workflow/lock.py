"""plan -> lock. A lock is looked for before anything is resolved: in a bundle, else in the lock directory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock, RequestData, Stack
from ..base.run_cache import once
from ..base.versions import parts
from ..config.request import Request
from ..explain import render
from ..explain.companions import known_faults
from ..locker.create import Locker, kept_stack
from ..locker.freshness import Freshness
from ..lockfile.bundle import Bundle, bundled_lock
from ..lockfile.directory import Found, LockDirectory
from ..resolver.host_constraints import accelerator_for, host_refusal, lock_class
from ..resolver.model import Plan
from ..sources.local_archive import with_supplied
from ..wheels.custom import check_unchanged, inspected_wheel, with_own_wheel
from .plan import find_built, fit_warnings, plan_only, planned, request_notes, resolve_or_refuse
from .results import Locked, Machine, Planned, Requested, Stage, attempt
from .session import Session


def plan_and_lock(session: Session, machine: Machine, env: Requested) -> Stage:
    choice = LockChoice.of(session, machine, env)
    if not session.dry:
        session.host_classes(env.name).note(session.host, choice.directory.hardware_class)
    result = choice.usable(choice.find()) or _lock_anew(session, machine, env, choice)
    is_news = isinstance(result, Locked) and (result.written or session.goal == "lock") and not session.sources.bundle
    is_news &= session.has_inventory
    return replace(result, warnings=(*result.warnings, *choice.unused(result.locked))) if is_news else result


def _lock_anew(session: Session, machine: Machine, env: Requested, choice: LockChoice) -> Stage:
    if session.holds_locks and not session.dry:
        choice.directory.check_writable()
    with choice.directory.exclusive(writes=not (session.dry or session.holds_locks)):
        found = choice.find()  # Another host of the class may have written it meanwhile.
        if usable := choice.usable(found):
            return usable
        request = with_own_wheel(with_supplied(choice.request), session.catalog, session.sources)
        plan = resolve_or_refuse(request, machine.target, session.catalog, choice.kept(found))
        return attempt(partial(choice.create, found, request, plan), planned(env, plan, session.catalog), "refused")


def read_lock_or_plan(session: Session, machine: Machine, env: Requested) -> Stage:
    """Hosts that are alike share one resolution."""
    choice = LockChoice.of(session, machine, env)
    found, request, hardware = choice.find(), choice.request, machine.target
    if usable := choice.usable(found):
        return usable

    def resolved() -> Stage:
        session.remote.say(f"planning for {hardware.hardware_class}")
        return plan_only(env, request, hardware, session.catalog, choice.kept(found), session.sources)

    key = digest_of([request.wheel, request.build.source, repr((request, hardware, choice.kept(found)))])
    result = replace(once(session.run_dir, key, resolved), before=env)
    if found.lock and isinstance(result, Planned) and found.lock.stack.tensorflow != result.stack.tensorflow:
        return replace(result, changes=(f"The lock has TensorFlow {found.lock.stack.tensorflow} now.",))
    return result


def check_lock(session: Session, machine: Machine, env: Locked) -> Locked:
    """A lock serves a class, so each host is checked against it."""
    request = session.request(env.name)
    warnings = (
        *request_notes(request, env.lock.stack, machine.target),
        *fit_warnings(env.lock, request, machine.target, session.catalog),
        *known_faults(env.lock, session.catalog),
    )
    check_unchanged(env.lock.wheel, request)
    return replace(env, warnings=(*env.warnings, *warnings))


def find_lock_to_restore(session: Session, machine: Machine, env: Locked) -> tuple[LockDirectory, Found]:
    """Return the file that an earlier generation's lock replaces. Only hosts outside this run keep theirs."""
    lock = env.lock
    directory = lock_directory(session, machine, env.name, lock.stack.accelerator, lock.request)

    def is_wanted_elsewhere(request: RequestData) -> bool:
        others = (host for host in session.others_wanting(env.name, request) if host not in session.hosts_of_run)
        return any(session.host_classes(env.name).may_be(host, directory.hardware_class) for host in others)

    return directory, directory.find(lock.request, is_wanted_elsewhere, renew=True)


def restore_lock(session: Session, machine: Machine, env: Locked) -> Locked:
    """Write the lock of the generation to which a rollback has led, unless it is there."""
    with find_lock_to_restore(session, machine, env)[0].exclusive(writes=not session.dry):
        directory, found = find_lock_to_restore(session, machine, env)
        is_there = found.fresh and found.lock == env.lock.portable
        if not (is_there or session.dry):
            directory.write(found.path, env.lock, session.journal)
        directory.mark(found.path, "used")  # Another host of the class may go back to another request.
    return env if is_there else replace(env, path=str(found.path), written=True)


def lock_directory(
    session: Session, machine: Machine, name: str, accelerator: str, asked: RequestData
) -> LockDirectory:
    hardware_class = lock_class(accelerator, machine.hardware, asked.get("wheel") == "build")
    return LockDirectory(session.settings.lock_dir, name, hardware_class, session.run_dir)


@dataclass(frozen=True)
class LockChoice:
    """Which lock one environment gets."""

    session: Session
    machine: Machine
    env: Requested
    request: Request
    directory: LockDirectory

    @classmethod
    def of(cls, session: Session, machine: Machine, env: Requested) -> LockChoice:
        request, hardware, catalog = session.request(env.name), machine.target, session.catalog
        if refusal := host_refusal(request, hardware, catalog):
            raise TfrigError.of(render.refusal(refusal.cause, request, hardware, catalog))
        accelerator = accelerator_for(request, hardware, catalog)
        directory = lock_directory(session, machine, env.name, accelerator, request.to_data())
        return cls(session, machine, env, request, directory)

    def find(self) -> Found:
        """What a role adds to the request gets a lock of its own, and leaves that of the settings alone."""
        session, name = self.session, self.env.name
        asked = session.asked(name).to_data() if session.implied else None
        found = self.directory.find(
            self.request.to_data(),
            lambda other: other == asked or session.is_wanted_elsewhere(name, self.directory.hardware_class, other),
            renew=session.settings.update is True,
        )
        stack, arch = found.lock and found.lock.stack, self.machine.hardware.arch
        is_allowed = stack and self.request.allows(stack.tensorflow, stack.python, arch, session.catalog.pythons)
        if not is_allowed:
            return replace(found, fresh=False)
        outdated = self._outdated(not_none(found.lock)) if found.fresh and not session.sources.bundle else ()
        return replace(found, fresh=False, outdated=outdated) if outdated else found

    def _outdated(self, lock: Lock) -> tuple[str, ...]:
        """Return why a lock of this very request does not serve it. A plan compares only what needs no network."""
        session = self.session
        if session.settings.update is True:
            return ()
        freshness = Freshness(lock, self.request, self.machine.hardware.arch, session.sources)
        reasons = list(freshness.changed_files())
        if session.goal != "plan":
            reasons += [*freshness.changed_projects(), *freshness.misplaced_packages()]
        if session.goal != "plan" and not reasons:
            reasons += freshness.unmet_hashes()
        copied = {line.origin for line in self.request.own if line.is_directory} & {x.origin for x in lock.files}
        if copied and session.goal in ("lock", "install") and not session.settings.frozen:
            reasons.append(f"it holds a copy of {min(copied)}")  # As locks did before they had `projects`.
        return tuple(reasons)

    def sibling(self, found: Found) -> Lock | None:
        """For a new class, the lock from which it starts: of the same request if there is one, and else the newest."""
        if found.lock or self.session.settings.update is True:
            return None
        locks, asked = filter(self._has_the_date, self.directory.others().values()), self.request.to_data()
        return max(locks, key=lambda lock: (lock.request == asked, parts(lock.stack.tensorflow)), default=None)

    def unused(self, own: Locked) -> tuple[Problem, ...]:
        """What a role adds to `with` shows in no inventory."""
        session, name, directory = self.session, self.env.name, self.directory

        def is_used(path: Path, request: RequestData) -> bool:
            if str(path) == own.path or directory.is_marked(path, "used"):
                return True
            plain = {key: value for key, value in request.items() if key != "with"}
            if directory.is_own(path):
                wanted = partial(session.is_wanted_elsewhere, name, directory.hardware_class)
                return wanted(request) or wanted(plain) or {**own.lock.request, "with": 0} == {**request, "with": 0}
            return request == own.lock.request or any(any(session.others_wanting(name, x)) for x in (request, plain))

        def names() -> list[str]:
            return [path.name for path, lock in directory.others().items() if not is_used(path, lock.request)]

        found = once(session.run_dir, digest_of([own.path, "unused"]), names)
        message = f"No host of this inventory asks for what is in {first_few(found, 5)}."
        return (Problem("lock-unused", message, "Delete it, unless another inventory needs it."),) if found else ()

    def _has_the_date(self, lock: Lock) -> bool:
        """The pins of another date are no start."""
        return bool(lock.request.get("as_of", "") == self.request.as_of)

    def _old(self, found: Found) -> Lock | None:
        return (
            found.lock
            if found.lock and self.session.settings.update is not True and self._has_the_date(found.lock)
            else None
        )

    def usable(self, found: Found) -> Locked | None:
        """None where a new lock is due."""
        settings, bundle = self.session.settings, self.session.sources.bundle
        if bundle or (found.fresh and (not settings.update or self.directory.is_marked(found.path, "renewed"))):
            self.directory.mark(found.path, "used")
            if bundle:
                return self._bundled(bundle, found)
            return Locked.after(self.env, not_none(found.lock), str(found.path), self.directory.is_held(found.path))
        why, fix = "tfrig_frozen is set", "Run lock.yml without tfrig_frozen, and commit the lock."
        if self.session.goal == "export":
            why, fix = "An export needs a current lock", "Run lock.yml, and commit the lock."
        elif not settings.frozen:
            return None
        if found.merge:
            raise found.merge
        if found.outdated:
            raise TfrigError("lock-stale", f"{why}, but {found.path} is stale: {first_few(found.outdated, 5)}.", fix)
        if found.lock and found.path.exists():
            differences = render.request_differences(found.lock.request, self.request.to_data())
            raise TfrigError("lock-stale", f"{why}, but {found.path} was made for another request: {differences}.", fix)
        raise TfrigError("lock-missing", f"{why}, but there is no lock at {found.path}.", fix)

    def kept(self, found: Found) -> Stack | None:
        if (sibling := self.sibling(found)) and sibling.request == self.request.to_data():
            return replace(not_none(kept_stack(sibling, self.request, self._moving)), components={})
        return kept_stack(self._old(found), self.request, self._moving)

    def create(self, found: Found, request: Request, plan: Plan, before: Planned) -> Stage:
        session, hardware, update = self.session, self.machine.target, self.session.settings.update
        env: Stage = before
        if request.wheel == "build":
            env, file = find_built(session, self.machine, before, plan, request)
            if file is None:
                return env
            request = request.with_inspected(inspected_wheel(plan.wheel, file, session.catalog, session.sources))
            plan = resolve_or_refuse(request, hardware, session.catalog, plan.stack)
        old, locker = self._old(found), Locker(hardware, session.catalog, session.sources)
        session.remote.say(f"locking TensorFlow {plan.stack.tensorflow} for {self.directory.hardware_class}")
        lock = locker.lock_best(plan, request, old, self.sibling(found), self._moving, bool(update))
        self._refuse_a_cut_lock(found, lock)
        lock = lock.portable
        written = (
            lock != found.lock or bool(found.merge) or not found.path.exists() or self.directory.is_held(found.path)
        )
        if not session.dry:
            if written:
                self._keep(found, lock)
            self.directory.mark(found.path, "renewed")
        self.directory.mark(found.path, "used")
        held = {file.name for each in (lock, old) if each for file in each.files} | lock.stack.components.keys()
        unknown = tuple(
            Problem("update-unknown", f"tfrig_update names {name}, which is not in this lock.", "Check its spelling.")
            for name in sorted(set(self._moving) - held - {"tensorflow"})
        )
        if lock.stack.tensorflow != plan.stack.tensorflow:  # The lock's own warning says what `latest` means.
            env = replace(env, warnings=())
        return Locked.after(env, lock, str(found.path), written, found.lock, warnings=unknown)

    def _keep(self, found: Found, lock: Lock) -> None:
        if self.session.holds_locks:
            self.directory.hold(found, lock)
        else:
            self.directory.write(found.path, lock, self.session.journal)

    def _refuse_a_cut_lock(self, found: Found, mended: Lock) -> None:
        """A merge loses no pin that its own request needs. If one is missing, a part of the file was cut out."""
        if found.merge and found.merge.lacks_files and not self.session.settings.update:
            (damaged,) = found.merge.sides
            lost = {file.name for file in mended.portable.files} - {file.name for file in damaged.files}
            if damaged.request == mended.request and lost:
                message = f"The lock {found.path} is damaged: it has lost {first_few(sorted(lost), 5)}."
                fix = "Restore it from version control, or make a new one with tfrig_update: true."
                raise TfrigError("lock-damaged", message, fix)

    @property
    def _moving(self) -> tuple[str, ...]:
        return self.session.settings.update if isinstance(self.session.settings.update, tuple) else ()

    def _bundled(self, bundle: Bundle, found: Found) -> Locked:
        """The bundle's lock wins, since only its files can be had. It replaces that of the same request."""
        session, asked, path = self.session, self.request.to_data(), str(found.path)
        if session.settings.update:
            raise TfrigError("bad-value", "tfrig_update cannot move what a bundle holds.", "Set only one of them.")
        lock = bundled_lock(bundle, self.env.name, self.directory.hardware_class, asked)
        if lock.request != asked:
            fix = f"To keep it, {render.settings_to_change(asked, lock.request)} in the inventory."
            warning = Problem("bundle-settings", "This is the bundle's stack, not that of your settings.", fix)
            return Locked.after(self.env, lock, path, warnings=(warning,))
        if found.lock and found.fresh and _is_lock_of(found.lock, lock):
            return Locked.after(self.env, lock, path, self.directory.is_held(found.path))
        if session.settings.frozen and found.path.exists():
            message = f"tfrig_frozen is set, but {path} differs from the lock in {bundle.path}."
            raise TfrigError("lock-stale", message, "Make the bundle again from that lock.")
        written = session.goal not in ("plan", "export") and not session.settings.frozen
        if written and not session.dry:
            self._keep(found, lock)
        return Locked.after(self.env, lock, path, written, found.lock)


def _is_lock_of(committed: Lock, bundled: Lock) -> bool:
    """Return whether a bundle was made from this lock. An older lock still has its own copy of each directory."""
    return replace(committed, projects=bundled.projects).portable == bundled.portable
