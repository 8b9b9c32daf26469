"""A ROOT that several nodes share. An environment there follows one lock, or the nodes would undo each other's work."""

from __future__ import annotations

import json

from ..common.data import Data
from ..common.errors import TfrigError
from ..common.fs import read_json, write_atomically
from ..common.lock import Lock
from ..store.entries import content_id
from ..store.gc_roots import GcRoots
from ..store.root import Root


class Claim(Data):
    node: str
    #: The name of its lock file.
    lock: str


def reserve(root: Root, environment: str, lock: Lock, claim: Claim | None = None) -> None:
    """From now on gc spares what the lock needs."""
    root.create()
    with root.guard():
        if claim and check_owner(root, environment, lock, claim):
            record = {**vars(claim), "id": content_id(lock), "tensorflow": lock.stack.tensorflow}
            root.generations(environment).mkdir(parents=True, exist_ok=True)
            write_atomically(root.owner_file(environment), json.dumps(record))
        GcRoots(root).begin(environment, lock)


def check_owner(root: Root, environment: str, lock: Lock, claim: Claim) -> bool:
    """True where the claim's lock is to own the environment."""
    owner = read_json(root.owner_file(environment))
    under_way = any(gc_root.environment == environment and not gc_root.is_expired for gc_root in GcRoots(root).all())
    if not isinstance(owner, dict) or not (under_way or root.link(environment).exists()):
        return True
    if claim.node == owner["node"] or claim.lock == owner["lock"]:
        return True
    if owner["id"] == content_id(lock):
        return False
    raise TfrigError(
        "shared-root-conflict",
        f"This host shares {root.path} with {owner['node']}, and their plans for {environment} differ: that one "
        f"follows {owner['lock']} (TensorFlow {owner['tensorflow']}), and this one {claim.lock}.",
        "Give each plan its own name in tfrig_envs, or give both hosts the same settings and tfrig_hardware. "
        f"If {owner['node']} is gone for good, delete {root.owner_file(environment)}.",
    )
