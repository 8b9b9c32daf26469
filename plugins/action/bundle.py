"""Gathers each host's locks and their files on the controller, and then packs them into one file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils.common.errors import known
from ..module_utils.common.fs import write_atomically
from ..module_utils.common.text import human_size
from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.lockfile.bundle import is_current, write_bundle
from ..plugin_utils.lockfile.text import read_lock
from ..plugin_utils.sources.fetch import fill_cache

DEFAULT_NAME = "tfrig-bundle.tar"


class ActionModule(TfrigAction):
    ARGUMENTS = {"state": {"type": "str", "required": True, "choices": ["gathered", "packed"]}}  # noqa: RUF012

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        gathered = self.run_dir / "bundle"
        gathered.mkdir(exist_ok=True)
        return self._gather(gathered) if arguments["state"] == "gathered" else self._pack(gathered)

    def _gather(self, gathered: Path) -> dict[str, Any]:
        run = self.start("bundle")
        for env in run.pending:
            with env.ending_as("failed"):
                if not run.dry:
                    self.remote.say(
                        f"gathering {human_size(sum(file.size for file in env.locked.files))} for {env.name}"
                    )
                    fill_cache(list(env.locked.files), known(env.request), self.sources, self.remote.say)
                write_atomically(gathered / known(env.lock_path).name, env.locked.text())
        return self.finish(changed=any(env.lock_changed for env in run.envs.values()))

    def _pack(self, gathered: Path) -> dict[str, Any]:
        path = self.settings.bundle or Path(DEFAULT_NAME).absolute()
        locks = {each.name: read_lock(each) for each in gathered.glob("[!.]*")}
        changed = not is_current(path, locks)
        if changed and not self._task.check_mode:
            write_bundle(path, locks, self.sources.cache)
        size = sum({file.sha256: file.size for lock in locks.values() for file in lock.files}.values())
        verb = "would hold" if changed and self._task.check_mode else "holds"
        self.tell(f"{path} {verb} {human_size(size)}: {', '.join(sorted(locks))}.")
        self.tell("  To install from it, run gpu_box.yml with tfrig_bundle set to its path.")
        return {"changed": changed, "path": str(path), "locks": sorted(locks)}
