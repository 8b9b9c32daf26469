"""A rollback in the round trip of the probe, where there is nothing for the controller to decide."""

from __future__ import annotations

import contextlib
from typing import Any

from ..common.errors import TfrigError
from ..common.fs import digest_of
from ..generation.environment import Environment
from ..store.root import Root
from ..store.store import Store
from .status import look


def revert(root: str | None, environments: list[str], generation: int, check_hashes: bool) -> dict[str, Any]:
    """The history as it was, and in `reverted` those that went back to `generation`, or with 0 to their parent.

    That takes an intact generation which has passed verification on this very hardware and driver. Any other, and
    any fault, is left to the controller, which can explain it.
    """
    found, place = look(root, environments, "history"), Root(root)
    store, reverted = Store(place, check_hashes), []
    for name, history in found["environments"].items():
        number = generation or next((each["record"]["parent"] for each in history if each["live"]), None)
        for target in (each for each in history if each["generation"] == number and not each["live"]):
            if target["record"]["verified"].get("probed") == digest_of(found["hardware"]):
                owner = Environment(place, name, store)
                earlier = owner.generation(target["generation"])
                with contextlib.suppress(TfrigError, OSError), place.guard():
                    reverted += [name] if not earlier.drift(store) and owner.switch(earlier) else []
    return {**found, "reverted": reverted}
