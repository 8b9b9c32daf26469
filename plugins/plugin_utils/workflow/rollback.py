"""Goes back to an earlier generation, and says what it takes to stay there."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.common.text import first_few
from ..config.hardware import Hardware, parse_hardware
from ..config.request import parse_request
from ..explain import render
from ..explain.messages import MESSAGES
from ..lockfile.text import Lock, differences
from ..resolver.host_constraints import unmet_need
from .drift import not_installed
from .install import generation_programs
from .probe import Planner
from .results import Env
from .verify import hardware_to_verify

DIFFERENCES_SHOWN = 12


@dataclass(frozen=True)
class Rollback:
    planner: Planner

    def start(self) -> None:
        run, settings = self.planner.run, self.planner.settings
        if len(settings.envs) > 1 and not settings.only and not run.dry:
            fix = f"Name one, as in -e tfrig_only={next(iter(settings.envs))}. --check lists the generations of all."
            raise TfrigError("bad-value", f"This host has several environments: {', '.join(settings.envs)}.", fix)
        parse_hardware(None, settings.hardware, self.planner.catalog)  # A mistake there must come before any switch.
        at_once = not run.dry and settings.hardware.keys() <= {"gpus"}  # A declared driver or CPU may not fit.
        probed = self.planner.probe("history", revert_to=(settings.generation or 0) if at_once else None)
        for env in run.envs.values():
            with env.ending_as("refused"):
                history = {each["generation"]: each for each in probed["environments"][env.name]}
                if not history:
                    raise not_installed(run.root, env.name, probed["installed"])
                self._roll_back(env, history, known(run.hardware), env.name in probed.get("reverted", ()))

    def _roll_back(self, env: Env, history: dict[int, dict[str, Any]], hardware: Hardware, is_done: bool) -> None:
        run = self.planner.run
        env.history = [_listed(each) for each in history.values()]
        live = next((each for each in history.values() if each["live"]), None)
        target = history[self._target(env, history, live)]
        env.lock, env.previous = Lock.from_data(target["lock"]), Lock.from_data(live["lock"]) if live else None
        env.stack, env.generation = env.lock.stack, target["generation"]
        if not is_done and (reason := unmet_need(env.stack, env.lock.needs, hardware)):
            message = f"Generation {env.generation} does not fit. {render.message(reason, self.planner.catalog)}"
            raise TfrigError(MESSAGES[reason.kind][0], message, "Choose another with tfrig_generation.")
        found = differences(env.previous, env.lock) if env.previous else []
        more = " (--diff shows all)" if found[DIFFERENCES_SHOWN:] else ""
        env.changes += [f"Differences: {first_few(found, DIFFERENCES_SHOWN)}{more}."] if found else []
        env.switched = not target["live"]
        if not run.dry:
            self._switch(env, is_done)
        if target["record"]["verified"]["on"] != hardware_to_verify(env.lock, hardware):
            message = "The GPUs or the driver have changed since this generation was verified."
            env.warnings.append(Problem("verified-elsewhere", message, "Run verify.yml."))
        self._make_it_last(env, env.lock)

    def _target(self, env: Env, history: dict[int, dict[str, Any]], live: dict[str, Any] | None) -> int:
        asked = self.planner.settings.generation
        number = asked or (live["record"]["parent"] if live else max(history))
        if number in history:
            return int(number)
        others = [str(each) for each in history if not history[each]["live"]]
        fix = f"Set tfrig_generation to one of: {', '.join(others)}." if others else "There is no other to go back to."
        message = f"{env.name} has no generation {number}." if number else f"{env.name} is at its first generation."
        raise TfrigError("no-generation", message + (" gc has removed it." if number and not asked else ""), fix)

    def _switch(self, env: Env, is_done: bool) -> None:
        asked = env.generation
        if env.switched and not is_done:
            arguments = {"environment": env.name, "generation": asked, "programs": generation_programs()}
            answer = self.planner.remote.call("rollback", self.planner.run.root, None, **arguments)
            env.generation = answer["generation"]
        if env.generation != asked:
            env.changes.append(f"Generation {asked} was damaged, and this is a copy of it from the store.")
        env.status = "ok"
        env.history = [{**each, "live": each["generation"] == env.generation} for each in env.history]

    def _make_it_last(self, env: Env, lock: Lock) -> None:
        planner, steps = self.planner, []
        try:
            asked = parse_request(planner.settings.envs[env.name], planner.catalog).to_data()
        except TfrigError:
            asked = {}  # A mistake in the settings must not stand in the way of a rollback.
        if asked != lock.request:
            steps.append(f"{render.settings_to_change(asked, lock.request)} in the inventory")
        directory = planner.lock_dir(env, lock.stack.accelerator, lock.request)
        with directory.exclusive(writes=planner.settings.restore_lock and not planner.run.dry):
            found = directory.find(lock.request, lambda other: planner.wanted_elsewhere(env.name, other), renew=True)
            if planner.settings.restore_lock and not (found.fresh and found.lock == lock):
                env.lock_path, env.lock_changed = found.path, True
                if not planner.run.dry:
                    directory.write(found.path, lock)
            elif not (found.fresh and found.lock == lock):
                again = f"-e tfrig_only={env.name} -e tfrig_generation={env.generation} -e tfrig_restore_lock=true"
                file = found.path if found.path.exists() else "the lock"
                steps.append(f"restore {file} from version control, or run rollback.yml again with {again}")
        if steps:
            message = "The next gpu_box.yml follows the settings and the lock, and would undo this."
            env.warnings.append(Problem("rollback-not-lasting", message, f"To make it last, {'; and '.join(steps)}."))


def _listed(generation: dict[str, Any]) -> dict[str, Any]:
    stack = generation["lock"]["stack"]
    return {
        "generation": generation["generation"],
        "live": generation["live"],
        "parent": generation["record"]["parent"],
        "made": datetime.fromtimestamp(generation["made"]).astimezone().isoformat(),
        **{key: stack[key] for key in ("tensorflow", "python", "accelerator")},
    }
