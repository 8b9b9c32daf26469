"""Which lock one environment gets: the file that serves it, the bundle's, or a new one that starts from an old one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock, RequestData, Stack
from ...module_utils.common.sections import described
from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, join, text
from ..base.run_cache import once
from ..base.versions import parts, violates
from ..config.request import Request
from ..explain import render
from ..locker.create import Locker, kept_stack
from ..locker.freshness import Freshness
from ..locker.old_packages import repairs_for_old_packages
from ..locker.repairs import repairs_kept
from ..lockfile.bundle import Bundle, bundled_lock
from ..lockfile.directory import Found, LockDirectory
from ..resolver.host_constraints import accelerator_for, host_refusal, lock_class
from ..resolver.model import NOTHING_DISCOVERED, Discovered, Plan
from ..sources.indexes import OwnIndexes
from ..wheels.custom import inspected_wheel
from .host_result import Machine
from .plan import find_built, resolve_or_refuse
from .prefetch import prefetching
from .results import Built, Locked, Planned, Requested, Unbuilt
from .session import Session

NAMES_SHOWN = 5
IN_THE_INVENTORY = PerAdapter(" in the inventory", "")
IS_FROZEN = text(Setting("frozen"), " is set")


def lock_directory(
    session: Session, machine: Machine, name: str, accelerator: str, asked: RequestData
) -> LockDirectory:
    """Return the lock directory as one environment of this machine's hardware class sees it."""
    hardware_class = lock_class(accelerator, machine.hardware, asked.get("wheel") == "build")
    return LockDirectory(session.settings.lock_dir, name, hardware_class, session.run_dir)


@dataclass(frozen=True)
class LockChoice:
    """The search for one environment's lock. Call `find`, then `usable`, and `create` if that gives none."""

    session: Session
    machine: Machine
    env: Requested
    request: Request
    directory: LockDirectory

    @classmethod
    def of(cls, session: Session, machine: Machine, env: Requested) -> LockChoice:
        """Begin the search, or refuse a host that no lock could serve."""
        request = session.request(env.name)
        hardware = machine.target
        if refusal := host_refusal(request, hardware, session.catalog):
            raise TfrigError.of(render.refusal(refusal.cause, request, hardware, session.catalog, NOTHING_DISCOVERED))
        accelerator = accelerator_for(request, hardware, session.catalog)
        directory = lock_directory(session, machine, env.name, accelerator, request.to_data())
        return cls(session=session, machine=machine, env=env, request=request, directory=directory)

    def find(self) -> Found:
        """Return the file for this request, and whether its lock is current.

        What a role adds to the request gets a lock of its own, and leaves that of the settings alone.
        """
        session = self.session
        without_roles = session.asked(self.env.name).to_data() if session.implied else None

        def is_wanted(other: RequestData) -> bool:
            return other == without_roles or self._is_wanted_elsewhere(other)

        found = self.directory.find(self.request.to_data(), is_wanted, renew=self._updates_all)
        may_resolve = not (session.settings.frozen or session.goal.needs_current_lock or session.sources.bundle)
        if found.lock and not (may_resolve or found.merge) and found.path.exists():
            found = replace(found, fresh=found.lock.is_for(self.request.to_data()))
        if not (found.lock and self._allows(found.lock.stack)):
            return replace(found, fresh=False)
        if not found.fresh or session.sources.bundle:
            return found
        outdated = self._outdated(found.lock)
        return replace(found, fresh=False, outdated=outdated) if outdated else found

    def usable(self, found: Found) -> Locked | None:
        """Return the lock that can be taken as it is, or None where a new one is due and may be made."""
        session = self.session
        bundle = session.sources.bundle
        if bundle:
            self.directory.mark(found.path, "used")
            return self._bundled(bundle, found)
        renews = session.settings.update or session.settings.relock
        if found.fresh and (not renews or self.directory.is_marked(found.path, "renewed")):
            self.directory.mark(found.path, "used")
            is_held = self.directory.is_held(found.path)
            return Locked.after(self.env, not_none(found.lock), str(found.path), written=is_held)
        if session.goal.needs_current_lock:
            fix = text("Run ", Command("lock"), ", and commit the lock.")
            raise self._no_current_lock(found, "This needs a current lock", fix)
        if session.settings.frozen:
            unfrozen = PerAdapter(text(" without ", Setting("frozen")), "")
            fix = text("Run ", Command("lock"), unfrozen, ", and commit the lock.")
            raise self._no_current_lock(found, IS_FROZEN, fix)
        return None

    def kept_stack(self, found: Found) -> Stack | None:
        """Return the versions that a new plan is to keep."""
        sibling = self._sibling(found)
        if sibling and sibling.request == self.request.to_data():
            return replace(not_none(kept_stack(sibling, self.request, self._updated_names)), components={})
        return kept_stack(self._old(found), self.request, self._updated_names)

    def create(self, found: Found, discovered: Discovered, plan: Plan, before: Planned) -> Locked | Unbuilt:
        """Make the lock of a plan, and write or hold it. A wheel that is to be built must be in the cache first."""
        session = self.session
        request = self.request
        hardware = self.machine.target
        env: Planned | Built = before
        if request.wheel == "build":
            built, file = find_built(session, self.machine, before, plan, request)
            if isinstance(built, Unbuilt):
                return built
            env = built
            wheel = inspected_wheel(plan.wheel, not_none(file), session.catalog, session.sources)
            discovered = discovered.with_inspected(wheel, request)
            plan = resolve_or_refuse(request, hardware, session.catalog, plan.stack, discovered)
        old = self._old(found)
        step = f"locking TensorFlow {plan.stack.tensorflow} for {self.directory.hardware_class}"
        session.remote.say(step)
        with (
            prefetching(session, request, hardware, plan, found.lock),
            session.sources.progress.reported(session.remote.say, step),
        ):
            lock = self._best_lock(plan, old, self._sibling(found), discovered)
        self._refuse_a_cut_lock(found, lock)
        lock = lock.portable
        is_on_disk = lock == found.lock and not found.merge and found.path.exists()
        written = not is_on_disk or self.directory.is_held(found.path)
        if not session.dry:
            if written:
                self._write_or_hold(found, lock)
            self.directory.mark(found.path, "renewed")
        self.directory.mark(found.path, "used")
        if lock.stack.tensorflow != plan.stack.tensorflow:  # The lock's own warning says what `latest` means.
            env = replace(env, warnings=())
        warnings = self._unknown_name_warnings(lock, old)
        locked = Locked.after(env, lock, str(found.path), written=written, previous=found.lock, warnings=warnings)
        return replace(locked, changes=news_of_repairs(lock, old))

    def _best_lock(self, plan: Plan, old: Lock | None, sibling: Lock | None, discovered: Discovered) -> Lock:
        """Make the lock, with the earlier repairs if they still resolve, and with those that old packages need."""
        session = self.session
        request = self.request
        locker = Locker(self.machine.target, session.catalog, session.sources)
        refresh = bool(session.settings.update)
        lock_with = partial(locker.lock_best, plan, request, old, sibling, self._updated_names, refresh, discovered)
        earlier = tuple(dict.fromkeys([*repairs_kept(old or sibling, request, self._updated_names), *session.repairs]))
        lock = (earlier and unless_in_conflict(partial(lock_with, earlier))) or lock_with(())
        indexes = OwnIndexes(request, session.sources, self.machine.hardware.arch)
        for repair in repairs_for_old_packages(lock, old, indexes, session.catalog):
            if not violates(lock.packages, repair.bounds[0]):
                continue
            better = unless_in_conflict(partial(lock_with, (*lock.repairs, repair)))
            if better and (old is None or better.stack == lock.stack):  # To add a package moves no TensorFlow.
                lock = better
            else:
                message = f"{repair.reason}, which needs {repair.change}. That does not fit this environment."
                fix = text("If your code gets there, take the versions of its time with ", Setting("as_of"), ".")
                lock = replace(lock, warnings=(*lock.warnings, Problem("package-outdated", message, fix)))
        return lock

    def unused_lock_warnings(self, own: Locked) -> tuple[Problem, ...]:
        """Return a warning if the environment has lock files that no host of the inventory asks for."""

        def unused() -> list[str]:
            others = self.directory.others().items()
            return [path.name for path, lock in others if not self._is_used(path, lock.request, own)]

        names = once(self.session.run_dir, digest_of([own.path, "unused"]), unused)
        if not names:
            return ()
        message = f"No host of this inventory asks for what is in {first_few(names, NAMES_SHOWN)}."
        return (Problem("lock-unused", message, "Delete it, unless another inventory needs it."),)

    @property
    def _updates_all(self) -> bool:
        return self.session.settings.update is True

    @property
    def _updated_names(self) -> tuple[str, ...]:
        update = self.session.settings.update
        return update if isinstance(update, tuple) else ()

    def _allows(self, stack: Stack) -> bool:
        pythons = self.session.catalog.pythons
        return self.request.allows(stack.tensorflow, stack.python, self.machine.hardware.arch, pythons)

    def _is_wanted_elsewhere(self, request: RequestData) -> bool:
        return self.session.is_wanted_elsewhere(self.env.name, self.directory.hardware_class, request)

    def _is_used(self, path: Path, request: RequestData, own: Locked) -> bool:
        """Return whether any host may ask for a lock file. The extras that a role adds show in no inventory."""
        if str(path) == own.path or self.directory.is_marked(path, "used"):
            return True
        variants = (request, _without_extras(request))
        if self.directory.is_own(path):
            is_wanted = any(self._is_wanted_elsewhere(variant) for variant in variants)
            return is_wanted or _without_extras(own.lock.request) == _without_extras(request)
        hosts_wanting = partial(self.session.others_wanting, self.env.name)
        return request == own.lock.request or any(any(hosts_wanting(variant)) for variant in variants)

    def _outdated(self, lock: Lock) -> tuple[Text, ...]:
        """Return why a lock of this very request does not serve it. A plan compares only what needs no network."""
        session = self.session
        if self._updates_all:
            return ()
        if lacking := self._sections_lacking(lock):
            return tuple(f"it does not hold {described(key)}" for key in lacking)
        freshness = Freshness(
            lock.selected(self.request.included), self.request, self.machine.hardware.arch, session.sources
        )
        reasons: list[Text] = list(freshness.changed_files())
        if session.goal.asks_registries:
            reasons += freshness.changed_projects()
            reasons += freshness.misplaced_packages()
            if not reasons:
                reasons += freshness.unmet_hashes()
        # A lock of the older layout, without `projects`, has a copy of each directory among its files.
        directories = {line.origin for line in self.request.own if line.is_directory}
        copied = directories & {file.origin for file in lock.files}
        if copied and session.goal.updates_locks and not session.settings.frozen:
            reasons.append(f"it holds a copy of {min(copied)}")
        return tuple(reasons)

    def _sections_lacking(self, lock: Lock) -> list[str]:
        """Return the chosen groups and extras that a lock does not hold.

        A lock of tfrig 0.1 holds none. It still serves where none was asked for by name.
        """
        session = self.session
        lacking = [key for key in self.request.included if key not in lock.sections]
        is_asked_by_name = session.settings.install_groups or self.request.project_extras
        return lacking if lock.dependencies or is_asked_by_name else []

    def _no_current_lock(self, found: Found, why: Text, fix: Text) -> TfrigError:
        """Return the error for a run that may not resolve. `why` says what forbids that."""
        if found.merge:
            return found.merge
        if found.outdated:
            more = len(found.outdated) - NAMES_SHOWN
            listed = text(join(", ", found.outdated[:NAMES_SHOWN]), f" and {more} more" if more > 0 else "")
            return TfrigError("lock-stale", text(why, f", but {found.path} is stale: ", listed, "."), fix)
        if found.lock and found.path.exists():
            differences = render.request_differences(found.lock.request, self.request.to_data())
            message = text(why, f", but {found.path} was made for another request: ", differences, ".")
            return TfrigError("lock-stale", message, fix)
        return TfrigError("lock-missing", text(why, f", but there is no lock at {found.path}."), fix)

    def _old(self, found: Found) -> Lock | None:
        """Return the lock whose pins a new one keeps."""
        if found.lock and not self._updates_all and self._has_the_same_date(found.lock):
            return found.lock
        return None

    def _sibling(self, found: Found) -> Lock | None:
        """Return the lock from which a new class starts: that of the same request if there is one, else the newest."""
        if found.lock or self._updates_all:
            return None
        locks = filter(self._has_the_same_date, self.directory.others().values())
        asked = self.request.to_data()
        return max(locks, key=lambda lock: (lock.request == asked, parts(lock.stack.tensorflow)), default=None)

    def _has_the_same_date(self, lock: Lock) -> bool:
        """Return whether a lock was made for this request's `as_of`. The pins of another date are no start."""
        return bool(lock.request.get("as_of", "") == self.request.as_of)

    def _unknown_name_warnings(self, lock: Lock, old: Lock | None) -> tuple[Problem, ...]:
        """Return a warning for each name that is to be updated, and that neither the new lock nor the old one has."""
        known = {"tensorflow", *lock.stack.components, *(file.name for file in lock.files)}
        if old:
            known |= {file.name for file in old.files}
        warnings = []
        for name in sorted(set(self._updated_names) - known):
            message = text(Setting("update"), f" names {name}, which is not in this lock.")
            warnings.append(Problem("update-unknown", message, "Check its spelling."))
        return tuple(warnings)

    def _write_or_hold(self, found: Found, lock: Lock) -> None:
        if self.session.holds_locks:
            self.directory.hold(found, lock)
        else:
            self.directory.write(found.path, lock, self.session.journal)

    def _refuse_a_cut_lock(self, found: Found, mended: Lock) -> None:
        """Refuse a lock from which a part was cut out. A merge loses no pin that its own request needs."""
        if not (found.merge and found.merge.lacks_files) or self.session.settings.update:
            return
        (damaged,) = found.merge.sides
        lost = {file.name for file in mended.portable.files} - {file.name for file in damaged.files}
        if damaged.request == mended.request and lost:
            message = f"The lock {found.path} is damaged: it has lost {first_few(sorted(lost), NAMES_SHOWN)}."
            fix = text("Restore it from version control, or ", Set("update", True), " to make a new one.")
            raise TfrigError("lock-damaged", message, fix)

    def _bundled(self, bundle: Bundle, found: Found) -> Locked:
        """Take the bundle's lock, since only its files can be had. It replaces the lock of the same request."""
        session = self.session
        asked = self.request.to_data()
        path = str(found.path)
        if session.settings.update:
            message = text(Setting("update"), " cannot move what a bundle holds.")
            raise TfrigError("bad-value", message, "Set only one of them.")
        lock = bundled_lock(bundle, self.env.name, self.directory.hardware_class, asked)
        if not lock.is_for(asked):
            fix = text("To keep it, ", render.settings_to_change(asked, lock.request), IN_THE_INVENTORY, ".")
            warning = Problem("bundle-settings", "This is the bundle's stack, not that of your settings.", fix)
            return Locked.after(self.env, lock, path, warnings=(warning,))
        if lacking := self._sections_lacking(lock):
            fix = text(
                "Make the bundle again with the same ", Setting("install_groups"), " and ", Setting("extras"), "."
            )
            raise TfrigError("bundle-mismatch", f"{bundle.path} does not hold {described(lacking[0])}.", fix)
        if found.lock and found.fresh and _is_lock_of(found.lock, lock):
            return Locked.after(self.env, lock, path, written=self.directory.is_held(found.path))
        if session.settings.frozen and found.path.exists():
            message = text(IS_FROZEN, f", but {path} differs from the lock in {bundle.path}.")
            raise TfrigError("lock-stale", message, "Make the bundle again from that lock.")
        written = session.goal.updates_locks and not session.settings.frozen
        if written and not session.dry:
            self._write_or_hold(found, lock)
        return Locked.after(self.env, lock, path, written=written, previous=found.lock)


def unless_in_conflict(make: Callable[[], Lock]) -> Lock | None:
    """Return a lock with repairs, or None if those fit neither the request nor the host."""
    try:
        return make()
    except TfrigError as error:
        if error.problem.code in ("unreachable", "registry-unreachable"):
            raise
        return None


def news_of_repairs(lock: Lock, old: Lock | None) -> tuple[str, ...]:
    """Return a sentence for each repair that the earlier lock did not have."""
    new = (repair for repair in lock.repairs if not (old and repair in old.repairs))
    return tuple(f"Took {repair.change}, since {repair.reason}." for repair in new)


def _without_extras(request: RequestData) -> RequestData:
    return {key: value for key, value in request.items() if key != "with"}


def _is_lock_of(committed: Lock, bundled: Lock) -> bool:
    """Return whether a bundle was made from this lock. An older lock still has its own copy of each directory."""
    return replace(committed.selected(bundled.sections), projects=bundled.projects).portable == bundled.portable
