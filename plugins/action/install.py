"""Puts one component into the host's store."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.install import component_of, missing_entries

ROLES = ("python", "rocm", "cuda", "cudnn", "nccl", "tensorrt", "nvcc", "mpi", "tf_wheel", "mkl_dnn")


class ActionModule(TfrigAction):
    ARGUMENTS = {"component": {"type": "str", "required": True, "choices": ROLES}}  # noqa: RUF012

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        role = arguments["component"]
        run = self.resume(role)
        changed, envs = False, {}
        for env in run.envs.values():
            if env.problems or not (run.standalone or env in run.pending):
                continue
            with env.ending_as("failed"):
                if self._task.check_mode:
                    self.installer.survey(env, component_of(role, env))
                    changed |= bool(missing_entries(env, component_of(role, env)))
                else:
                    envs[env.name] = self.installer.install(env, role)
                    changed |= bool(envs[env.name].pop("installed"))
        return self.pause(changed=changed, envs=envs, **next(iter(envs.values()), {}))
