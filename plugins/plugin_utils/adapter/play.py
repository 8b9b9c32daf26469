"""What Ansible tells a task about its play: the roles that the play names, and the tags that are selected."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ansible.playbook.task import Task

ROLE_PREFIX = "tfrig.stack."


@dataclass(frozen=True)
class PlayRoles:
    """Our roles that a play names, in `roles:` or `import_role`, and whose tags are selected.

    They come from Ansible's magic variables, which show no dynamic include and know nothing of `when`.
    """

    #: The role of the current task, or "" for a task that is in none of ours.
    current: str
    #: The roles before and after the current one. Both are empty where the play does not name the current one.
    earlier: tuple[str, ...]
    later: tuple[str, ...]
    #: All of them, also those that are dependencies of the user's roles.
    named: frozenset[str]

    @classmethod
    def of(cls, variables: Mapping[str, Any], is_tag_selected: Callable[[str], bool]) -> PlayRoles:
        """Read the roles from a task's variables. The tasks of each role have its name as their tag."""
        named = frozenset(filter(is_tag_selected, _ours(variables["ansible_role_names"])))
        ordered = _ours(variables["ansible_play_role_names"])
        current = "".join(_ours([variables.get("ansible_role_name", "")]))
        if current not in ordered:
            return cls(current=current, earlier=(), later=(), named=named)
        position = ordered.index(current)
        return cls(
            current=current,
            earlier=tuple(role for role in ordered[:position] if role in named),
            later=tuple(role for role in ordered[position + 1 :] if role in named),
            named=named,
        )


def _ours(names: Sequence[str]) -> list[str]:
    """Return the short names of those roles that belong to this collection."""
    return [str(name).removeprefix(ROLE_PREFIX) for name in names if name.startswith(ROLE_PREFIX)]


def is_selected(task: Task, tags: Sequence[str]) -> bool:
    """Return whether --tags and --skip-tags would let a task with these tags run in the place of this one.

    That task would inherit the tags which the user has put on the role, block or play. Only the task's parent has
    those apart from the task's own, so no public attribute can stand in for it.
    """
    play = task.get_play()
    if set(play.only_tags) <= {"all"} and not play.skip_tags:
        return "never" not in task._parent.tags
    stand_in = Task(block=task._parent, role=task._role)
    stand_in.tags = list(tags)
    return bool(stand_in.evaluate_tags(play.only_tags, play.skip_tags, {}))
