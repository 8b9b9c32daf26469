"""A lock's packages as trees: from the user's lines down, or from one package up to them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...module_utils.common.components import TOOLS
from ...module_utils.common.lock import CONDA_PACKAGES, FROM_AN_INDEX, Lock, conda_node
from ...module_utils.common.sections import described
from ..base.packaging_compat import canonicalize_name
from ..catalog.wheel import PACKAGES


@dataclass
class Branch:
    """One package of a tree."""

    name: str
    version: str
    is_conda: bool
    #: Why it is in the lock, where no other package is the reason.
    reasons: list[str]
    branches: list[Branch] = field(default_factory=list)
    #: Whether its branches are left out, since they stand above.
    is_repeated: bool = False


class Graph:
    """The Python packages and the conda packages of one lock. Each is known by its `node`."""

    def __init__(self, lock: Lock) -> None:
        self._lock = lock
        packages = [file for file in lock.files if file.is_python and file.component not in TOOLS]
        packages += [file for file in lock.files if file.component == CONDA_PACKAGES]
        self._versions = {file.node: file.version for file in packages} | {
            each.name: each.origin for each in lock.projects
        }
        self._needed_by: dict[str, list[str]] = {}
        for node, needs in lock.dependencies.items():
            for need in needs:
                self._needed_by.setdefault(need, []).append(node)
        self._reasons = self._all_reasons()

    @property
    def names(self) -> list[str]:
        """The name of each package, as a user would type it."""
        return [node.rpartition(":")[2] for node in self._versions]

    def tree(self, depth: int) -> list[Branch]:
        """Return a tree for each package that is there for its own sake. What conda's packages need is left out."""
        needs = {node: each for node, each in self._lock.dependencies.items() if ":" not in node}
        roots = sorted(self._reasons, key=lambda node: (node != self._lock.stack.package, ":" in node, node))
        seen: set[str] = set()
        return [self._branch(node, needs, depth, seen) for node in roots]

    def why(self, name: str) -> list[Branch]:
        """Return a tree of what needs the Python package of this name, and one for the conda package."""
        normalized = canonicalize_name(name)
        nodes = [self._lock.stack.package if normalized in PACKAGES else normalized, conda_node(name.lower())]
        return [self._branch(node, self._needed_by, 0, set()) for node in nodes if node in self._versions]

    def _branch(self, node: str, edges: dict[str, list[str]], depth: int, seen: set[str]) -> Branch:
        branch = Branch(node.rpartition(":")[2], self._versions[node], ":" in node, self._reasons.get(node, []))
        others = [other for other in edges.get(node, ()) if other in self._versions]
        if others and depth != 1:
            branch.is_repeated = node in seen
            seen.add(node)
            if not branch.is_repeated:
                branch.branches = [self._branch(other, edges, depth - 1, seen) for other in others]
        return branch

    def _all_reasons(self) -> dict[str, list[str]]:
        reasons: dict[str, list[str]] = {self._lock.stack.package: ["TensorFlow"]}
        for node, reason in self._named():
            if node in self._versions and reason not in reasons.setdefault(node, []):
                reasons[node].append(reason)
        for node in self._versions.keys() - self._needed_by.keys() - reasons.keys():
            reasons[node] = ["yours" if ":" in node else "added by tfrig"]
        return reasons

    def _named(self) -> Iterator[tuple[str, str]]:
        """Yield each package that a line of the user's names, and where that line stands."""
        request = self._lock.request
        by_origin = {file.origin: file.name for file in self._lock.files if file.origin not in ("", FROM_AN_INDEX)}
        by_origin |= {project.origin: project.name for project in self._lock.projects}
        places = {"yours": [line for key in ("packages", "conda", "git", "own") for line in request.get(key, ())]}
        places |= {described(key): request["sections"][key] for key in self._lock.sections}
        for place, lines in places.items():
            for line in lines:
                yield by_origin.get(line.split()[0]) or re.split(r"[^\w.-]", line)[0], place
        for spec in (*request.get("conda_packages", ()), *request.get("conda", ())):
            yield conda_node(re.split(r"[^\w.+-]", spec)[0]), "yours"
