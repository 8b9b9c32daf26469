"""Which lock an environment gets: the one that is there, a bundle's or a new one. For plan.yml, a plan will do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.common.fs import digest_of
from ..base.run_cache import once
from ..catalog.loader import Catalog
from ..catalog.wheel import Wheel
from ..config import values
from ..config.hardware import Hardware
from ..config.request import Request, parse_request
from ..config.settings import Settings
from ..explain import render
from ..locker.create import Locker, kept_stack
from ..lockfile.bundle import Bundle
from ..lockfile.bundle_lookup import bundled_lock
from ..lockfile.directory import Found, LockDirectory
from ..resolver.build_recipe import recipe_for
from ..resolver.host_constraints import accelerator_for, host_refusal, lock_class
from ..resolver.model import Plan, Stack
from ..sources.clients import Sources
from ..sources.local_archive import with_supplied
from ..wheels.build_cache import BuiltWheels, with_hashes
from ..wheels.custom import check_unchanged, inspected_wheel, with_own_wheel
from .plan import plan_only, plan_or_refuse, take_lock
from .results import Env, Remote, Run


@dataclass(frozen=True)
class LockChooser:
    run: Run
    settings: Settings
    catalog: Catalog
    remote: Remote
    sources: Sources
    run_dir: Path
    #: Whether another host of the inventory makes this request of an environment.
    wanted_elsewhere: Callable[[str, dict[str, Any]], bool]

    def lock_dir(self, env: Env, accelerator: str, request: dict[str, Any]) -> LockDirectory:
        name = lock_class(accelerator, known(self.run.hardware), request.get("wheel") == "build")
        return LockDirectory(self.settings.lock_dir, env.name, name, self.run_dir)

    def _asked(self, env: Env) -> Request:
        if env.name not in self.settings.configured and not self.sources.bundle:
            names = self.settings.configured
            raise values.bad_value("tfrig_only", env.name, f"Name an environment of tfrig_envs: {', '.join(names)}.")
        return parse_request(self.settings.envs.get(env.name, {}), self.catalog)

    def settle(self, env: Env, request: Request, hardware: Hardware) -> None:
        if refusal := host_refusal(request, hardware, self.catalog):
            raise TfrigError.of(render.refusal(refusal.cause, request, hardware, self.catalog))
        if self.run.goal == "build":
            request = env.request = with_supplied(replace(request, wheel="build"))
            self._built(env, plan_or_refuse(env, request, hardware, self.catalog, None), request, hardware)
            return
        directory = self.lock_dir(env, accelerator_for(request, hardware, self.catalog), request.to_data())
        found = self._find(directory, env, request)
        if self.sources.bundle:
            found = self._from_bundle(self.sources.bundle, env, request, directory, found)
        elif not self._obeys(directory, found):
            if self.settings.frozen:
                raise _not_frozen(found)
            if self.run.goal == "plan":
                self._plan_only(env, request, hardware, self._kept(found, request))
                if found.lock and env.stack and found.lock.stack.tensorflow != env.stack.tensorflow:
                    env.changes.append(f"The lock has TensorFlow {found.lock.stack.tensorflow} now.")
                return
            with directory.exclusive(writes=not self.run.dry):
                found = self._find(directory, env, request)
                if not self._obeys(directory, found):
                    found = self._relock(env, request, hardware, directory, found)
                if env.to_build:
                    return
                directory.mark(found.path, "used")
        directory.mark(found.path, "used")
        env.lock_path = found.path
        take_lock(env, known(found.lock), request, hardware, self.catalog)
        check_unchanged(env.locked.wheel, request)

    def _plan_only(self, env: Env, request: Request, hardware: Hardware, kept: Stack | None) -> None:
        """Hosts that are alike share one resolution."""

        def resolved() -> Env:
            self.remote.say(f"planning for {hardware.hardware_class}")
            outcome = Env(env.name)
            with outcome.ending_as("refused"):
                plan_only(outcome, with_own_wheel(request, self.catalog, self.sources), hardware, self.catalog, kept)
            return outcome

        key = digest_of([request.wheel, request.build.source, repr((request, hardware, kept))])
        outcome = once(self.run_dir, key, resolved)
        for name in ("status", "stack", "driver_floor", "gfx", "optimizations", "warnings", "problems"):
            setattr(env, name, getattr(outcome, name))

    def _from_bundle(self, bundle: Bundle, env: Env, request: Request, directory: LockDirectory, found: Found) -> Found:
        """The bundle's lock wins, since only its files can be had. It replaces that of the same request."""
        if self.settings.update:
            raise TfrigError("bad-value", "tfrig_update cannot move what a bundle holds.", "Set only one of them.")
        lock = bundled_lock(bundle, env.name, directory.hardware_class, request.to_data())
        if lock.request != request.to_data():
            fix = f"To keep it, {render.settings_to_change(request.to_data(), lock.request)} in the inventory."
            env.warnings.append(
                Problem("bundle-settings", "This is the bundle's stack, not that of your settings.", fix)
            )
        elif lock != found.lock or not found.path.exists():
            if self.settings.frozen and found.path.exists():
                message = f"tfrig_frozen is set, but {found.path} differs from the lock in {bundle.path}."
                raise TfrigError("lock-stale", message, "Make the bundle again from that lock.")
            env.previous, env.lock_changed = found.lock, self.run.goal != "plan" and not self.settings.frozen
            if env.lock_changed and not self.run.dry:
                directory.write(found.path, lock)
        return Found(found.path, lock, fresh=True)

    def _find(self, directory: LockDirectory, env: Env, request: Request) -> Found:
        """What a role adds to the request gets a lock of its own, and leaves that of the settings alone."""
        asked = self._asked(env).to_data() if self.run.implied else None
        return directory.find(
            request.to_data(),
            lambda other: other == asked or self.wanted_elsewhere(env.name, other),
            renew=self.settings.update is True,
        )

    def _obeys(self, directory: LockDirectory, found: Found) -> bool:
        return found.fresh and (not self.settings.update or directory.is_marked(found.path, "renewed"))

    @property
    def _moving(self) -> tuple[str, ...]:
        return self.settings.update if isinstance(self.settings.update, tuple) else ()

    def _kept(self, found: Found, request: Request) -> Stack | None:
        return None if self.settings.update is True else kept_stack(found.lock, request, self._moving)

    def _relock(self, env: Env, request: Request, hardware: Hardware, directory: LockDirectory, found: Found) -> Found:
        request = with_own_wheel(with_supplied(request), self.catalog, self.sources)
        plan = plan_or_refuse(env, request, hardware, self.catalog, self._kept(found, request))
        if request.wheel == "build":
            if not (wheel := self._built(env, plan, request, hardware)):
                return found
            request = request.with_inspected(wheel)
            plan = plan_or_refuse(env, request, hardware, self.catalog, plan.stack)
        old = None if self.settings.update is True else found.lock
        self.remote.say(f"locking TensorFlow {plan.stack.tensorflow} for {directory.hardware_class}")
        locker = Locker(hardware, self.catalog, self.sources)
        lock = locker.lock(plan, request, old, self._moving, refresh=bool(self.settings.update))
        env.previous = found.lock
        env.lock_changed = lock != found.lock or not found.path.exists()
        held = {file.name for each in (lock, old) if each for file in each.files} | lock.stack.components.keys()
        for name in sorted(set(self._moving) - held - {"tensorflow"}):
            message = f"tfrig_update names {name}, which is not in this lock."
            env.warnings.append(Problem("update-unknown", message, "Check its spelling."))
        if not self.run.dry:
            if env.lock_changed:
                directory.write(found.path, lock)
            directory.mark(found.path, "renewed")
        return Found(found.path, lock, fresh=True)

    def _built(self, env: Env, plan: Plan, request: Request, hardware: Hardware) -> Wheel | None:
        """The wheel of this plan from the controller's cache. Where it is not there, the run is told to build it."""
        recipe = with_hashes(recipe_for(plan, request, hardware, self.catalog), request)
        if file := BuiltWheels(self.sources).find(recipe):
            env.built = {"path": str(BuiltWheels(self.sources).directory(recipe) / file.file), "sha256": file.sha256}
            return inspected_wheel(plan.wheel, file, self.catalog, self.sources)
        if self.run.goal not in ("install", "build") or (self.run.standalone and self.run.goal == "install"):
            message = f"TensorFlow {plan.stack.tensorflow} has not been built for this request and hardware."
            raise TfrigError("wheel-not-built", message, "Run build_wheel.yml first, or the role tfrig.stack.tf_build.")
        env.to_build = recipe
        return None


def _not_frozen(found: Found) -> TfrigError:
    fix = "Run lock.yml without tfrig_frozen, and commit the lock."
    if found.lock and found.path.exists():
        return TfrigError("lock-stale", f"tfrig_frozen is set, but {found.path} was made for another request.", fix)
    return TfrigError("lock-missing", f"tfrig_frozen is set, but there is no lock at {found.path}.", fix)
