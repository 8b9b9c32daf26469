"""plan -> lock. A lock is looked for before anything is resolved: in a bundle, else in the lock directory."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import RequestData
from ..base.run_cache import once
from ..explain.companions import known_faults
from ..lockfile.directory import Found, LockDirectory
from ..wheels.custom import check_unchanged
from .host_result import Machine, attempt
from .lock_choice import LockChoice, lock_directory
from .plan import discover, fit_warnings, plan_only, planned, request_notes, resolve_or_refuse
from .results import Failed, Locked, Planned, Requested, Unbuilt
from .session import Session


def plan_and_lock(session: Session, machine: Machine, env: Requested) -> Locked | Unbuilt | Failed:
    """Take the environment's lock if it is current, and else make one."""
    choice = LockChoice.of(session, machine, env)
    if not session.dry:
        session.host_classes(env.name).note(session.host, choice.directory.hardware_class)
    result = choice.usable(choice.find()) or _lock_anew(session, machine, env, choice)
    if not isinstance(result, Locked):
        return result
    is_news = result.written or session.goal.only_locks
    if is_news and session.has_inventory and not session.sources.bundle:
        return replace(result, warnings=(*result.warnings, *choice.unused_lock_warnings(result)))
    return result


def _lock_anew(session: Session, machine: Machine, env: Requested, choice: LockChoice) -> Locked | Unbuilt | Failed:
    if session.holds_locks and not session.dry:
        choice.directory.check_writable()
    with choice.directory.exclusive(writes=not (session.dry or session.holds_locks)):
        found = choice.find()  # Another host of the class may have written it meanwhile.
        if usable := choice.usable(found):
            return usable
        discovered = discover(choice.request, session.catalog, session.sources)
        plan = resolve_or_refuse(choice.request, machine.target, session.catalog, choice.kept_stack(found), discovered)
        return attempt(partial(choice.create, found, discovered, plan), planned(env, plan, session.catalog), "refused")


def read_lock_or_plan(session: Session, machine: Machine, env: Requested) -> Locked | Planned | Failed:
    """Take the environment's lock if it is current, and else only plan. Hosts that are alike share one resolution."""
    choice = LockChoice.of(session, machine, env)
    found = choice.find()
    if usable := choice.usable(found):
        return usable
    request = choice.request
    hardware = machine.target
    kept = choice.kept_stack(found)

    def resolve() -> Planned | Failed:
        session.remote.say(f"planning for {hardware.hardware_class}")
        return plan_only(env, request, hardware, session.catalog, kept, session.sources)

    key = digest_of([request.wheel, request.build.source, repr((request, hardware, kept))])
    result = replace(once(session.run_dir, key, resolve), before=env)
    if not (found.lock and isinstance(result, Planned)):
        return result
    if found.lock.stack.tensorflow != result.stack.tensorflow:
        result = replace(result, changes=(f"The lock has TensorFlow {found.lock.stack.tensorflow} now.",))
    return replace(result, previous=found.lock)


def check_lock(session: Session, machine: Machine, env: Locked) -> Locked:
    """Check one host against the lock of its class. Refuse it if it cannot use the lock, and else add its warnings."""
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
    directory, __ = find_lock_to_restore(session, machine, env)
    with directory.exclusive(writes=not session.dry):
        directory, found = find_lock_to_restore(session, machine, env)  # Another host may have written meanwhile.
        is_there = found.fresh and found.lock and found.lock.selected(env.lock.sections) == env.lock.portable
        if not (is_there or session.dry):
            directory.write(found.path, env.lock, session.journal)
        directory.mark(found.path, "used")  # Another host of the class may go back to another request.
    return env if is_there else replace(env, path=str(found.path), written=True)
