"""A ROOT that several nodes share. An environment there follows one lock, or the nodes would undo each other's work."""

from __future__ import annotations

import json
import re
from typing import Any

from ..common.data import Data
from ..common.errors import TfrigError
from ..common.fs import read_json, write_atomically
from ..common.lock import Lock
from ..common.text import Setting, text
from ..store.entries import content_id
from ..store.gc_roots import GcRoots
from ..store.root import Root
from .checkouts import suffixed
from .nodes import Node


class Claim(Data):
    """A node's wish to install an environment from one lock file."""

    node: str
    #: The name of the lock file that the node follows.
    lock: str


def reserve(root: Root, environment: str, lock: Lock, claim: Claim | None = None, node: Node | None = None) -> str:
    """Keep gc from what the lock needs, and return the environment's name: for a `node`, that of its class."""
    root.create()
    with root.guard():
        name = environment
        environment = environment_of_class(root, name, claim, node) if claim and node else name
        if claim and check_owner(root, environment, lock, claim):
            record = {**vars(claim), "id": content_id(lock), "tensorflow": lock.stack.tensorflow, "name": name}
            root.generations(environment).mkdir(parents=True, exist_ok=True)
            write_atomically(root.owner_file(environment), json.dumps(record))
        if claim and node:
            node.choose(environment)
        GcRoots(root).begin(environment, lock)
        return environment


def environment_of_class(root: Root, name: str, claim: Claim, node: Node) -> str:
    """Return the environment that the claim's hardware class has under this name.

    The first class has the plain name. If it has only one node, that node keeps the name when its hardware changes.
    """
    own = suffixed(name, _class_in(claim.lock))
    owner = _owner(root, name)
    if root.owner_file(own).exists():
        return own
    if not owner or _class_in(owner["lock"]) == _class_in(claim.lock):
        return name
    return name if owner["node"] == claim.node and node.is_alone_in(name) else own


def name_of(root: Root, environment: str) -> str:
    """Return the name by which the settings and the modules know an environment, without the suffix of its class."""
    owner = read_json(root.owner_file(environment))
    return str(owner.get("name", environment)) if isinstance(owner, dict) else environment


def _class_in(lock_name: str) -> str:
    """Return the hardware class that the name of a lock file holds."""
    return re.sub(r".*\.(?=(x86_64|aarch64)-)|(\.\d+)?\.lock\.txt$", "", lock_name)


def _owner(root: Root, environment: str) -> dict[str, Any] | None:
    """Return the record of who owns an environment, or None if it is not live, staged or being installed."""
    owner = read_json(root.owner_file(environment))
    under_way = any(gc_root.environment == environment and not gc_root.is_expired for gc_root in GcRoots(root).all())
    is_installed = root.link(environment).exists() or root.staged_link(environment).exists()
    return owner if isinstance(owner, dict) and (under_way or is_installed) else None


def check_owner(root: Root, environment: str, lock: Lock, claim: Claim) -> bool:
    """Return whether the claim is to become the environment's owner. Raise if the owner follows another plan."""
    owner = _owner(root, environment)
    if not owner or claim.node == owner["node"]:
        return True
    if owner["id"] == content_id(lock):
        return False
    if claim.lock == owner["lock"]:
        return True
    raise TfrigError(
        "shared-root-conflict",
        f"This host shares {root.path} with {owner['node']}, and their plans for {environment} differ: that one "
        f"follows {owner['lock']} (TensorFlow {owner['tensorflow']}), and this one {claim.lock}.",
        text(
            "Give each plan its own name in ",
            Setting("envs"),
            ", or give both hosts the same settings. ",
            f"If {owner['node']} is gone for good, delete {root.owner_file(environment)}.",
        ),
    )
