"""How what a host has installed compares with what it should have."""

from __future__ import annotations

from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import first_few
from ...module_utils.store.entries import content_id
from ..config.hardware import Hardware
from ..lockfile.text import Lock
from .results import Env
from .verify import hardware_to_verify


def not_installed(root: str, name: str, installed: list[str]) -> TfrigError:
    others = f", or name one of these in tfrig_only: {', '.join(installed)}" if set(installed) - {name} else ""
    return TfrigError("not-installed", f"{root} has no environment {name}.", f"Run gpu_box.yml to install it{others}.")


def compare_with_live(env: Env, live: dict[str, Any] | None, hardware: Hardware) -> None:
    env.previous = Lock.from_data(live["lock"]) if live and live["lock"] else None
    if live and live["drift"]:
        env.changes.append(f"{described_drift(live)} This run repairs it.")
    elif live and live["record"]["id"] == content_id(env.locked.to_data()):
        env.generation, env.missing = live["generation"], []
        verified = live["record"]["verified"]
        if verified["on"] == hardware_to_verify(env.locked, hardware) and live["published"]:
            env.status, env.checks = "ok", verified["checks"]


def described_drift(live: dict[str, Any]) -> str:
    return f"Generation {live['generation']} differs from its lock: {first_few(live['drift'], 5, live['drift_count'])}."
