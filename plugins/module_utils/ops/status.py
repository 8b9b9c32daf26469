"""What the probe tells the controller about a host and its environments."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..common.errors import TfrigError
from ..common.fs import explained_os_errors
from ..generation import integrations
from ..generation.environment import Environment, installed
from ..hardware.probe import probe
from ..store.root import Root
from ..store.store import Store

DETAILS = ("drift", "hashes", "history")


def look(root: str | None, environments: list[str], detail: str) -> dict[str, Any]:
    place = Root(root)
    store = Store(place, check_hashes=detail == "hashes")
    found: dict[str, Any] = {"environments": {}, "installed": [], "problem": None}
    try:
        with explained_os_errors("tfrig_root"):
            place.check()
            found["installed"] = [each.name for each in installed(place)] if place.is_ours else []
            for name in environments:
                state = _history(place, name) if detail == "history" else _live_state(place, store, name)
                found["environments"][name] = state
    except TfrigError as error:
        found["problem"] = asdict(error.problem)
    return {"hardware": probe(), "root": str(place.path), "shared": place.is_shared(), **found}


def _live_state(root: Root, store: Store, environment: str) -> dict[str, Any] | None:
    """What `ROOT/envs/NAME` is now, or None where it is not installed."""
    live = Environment(root, environment).live()
    if live is None:
        return None
    drift = live.drift(store)
    return {
        "generation": live.number,
        "record": live.record,
        "lock": live.lock,
        "published": integrations.is_published(root.link(environment)),
        "drift": drift[:20],
        "drift_count": len(drift),
    }


def _history(root: Root, environment: str) -> list[dict[str, Any]]:
    """The generations that are or have been live, oldest first. `made` is in seconds since 1970."""
    owner = Environment(root, environment)
    live = owner.live()
    return [
        {
            "generation": each.number,
            "live": bool(live and live.number == each.number),
            "made": int(each.lock_file.stat().st_mtime),
            "record": record,
            "lock": lock,
        }
        for each in owner.generations()
        if (record := each.record) and record["was_live"] and (lock := each.lock)
    ]
