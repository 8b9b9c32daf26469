"""Which of tfrig's tasks in a user's play will run.

A role such as `tensorrt` adds its component to the request, and may change the release. The roles before it must know
that, or they would lock and install for another one. Tasks behind a dynamic include count once they run.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ansible import context
from ansible.errors import AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase

from ..config import values
from .variables import variables_of

INSTALL = "tfrig.stack.install"
#: An action -> its argument that says which step it is.
STEP_ARGUMENTS = {"tfrig.stack.plan": "goal", INSTALL: "component", "tfrig.stack.generation": "state"}
IDENTITY = ("delegate_to", "become", "become_user", "remote_user")


@dataclass(frozen=True)
class Outline:
    """Steps are named by their argument: `install` for the plan of a whole install, a component, or a state."""

    #: Before and after this task. A component counts only where its role has this task's host and user.
    passed: list[str]
    ahead: list[str]

    @classmethod
    def of(cls, action: ActionBase, host: str) -> Outline:
        current, passed, ahead = action._task, list[str](), None
        own = {task._uuid for task in _with_parents(current)}
        for task in _tasks(current.get_play().compile()):
            if task._uuid in own:
                ahead = list[str]()
            elif task.action in STEP_ARGUMENTS:
                # A component's role that really ran earlier is in the checkpoint, and one that did not was skipped.
                is_known = task.action == INSTALL and ahead is None and not context.CLIARGS.get("start_at_task")
                if not is_known and _will_run(action, task, host):
                    (passed if ahead is None else ahead).append(str(task.args.get(STEP_ARGUMENTS[task.action])))
        return cls([], []) if ahead is None else cls(passed, ahead)

    @property
    def follows_a_plan(self) -> bool:
        return _split(self.passed, False)[1]

    def components(self, after_a_plan: bool) -> set[str]:
        """Those that are asked for. Between the plan of a whole install and its switch, roles only follow that plan."""
        return _split(self.passed, False)[0] | _split(self.ahead, after_a_plan)[0]


def is_selected(task: Task, *tags: str) -> bool:
    """Whether --tags and --skip-tags would let a task with `tags` run in this one's place."""
    play = task.get_play()
    if set(play.only_tags) <= {"all"} and not play.skip_tags:
        return "never" not in task._parent.tags
    other = Task(block=task._parent, role=task._role)
    other.tags = list(tags)
    return bool(other.evaluate_tags(play.only_tags, play.skip_tags, {}))


def _split(steps: list[str], follows: bool) -> tuple[set[str], bool]:
    asked = set()
    for step in steps:
        follows = step == "install" or (follows and step != "live")
        asked |= set() if follows else {step}
    return asked, follows


def _with_parents(task: Task | Block | None) -> Iterator[Task | Block]:
    while task:
        yield task
        task = task._parent


def _tasks(blocks: list[Task | Block]) -> Iterator[Task]:
    for each in blocks:
        yield from _tasks(each.block + each.always) if isinstance(each, Block) else [each]


def _will_run(action: ActionBase, task: Task, host: str) -> bool:
    """False also where that cannot be told yet."""
    play, variables = task.get_play(), variables_of(action, task, host)
    templar = action._templar.copy_with_new_env(available_variables=variables)
    try:
        if not task.evaluate_tags(play.only_tags, play.skip_tags, variables):
            return False
        keywords = IDENTITY if task.action == INSTALL else ()
        if any(_word(templar.template(getattr(task, x))) != _word(getattr(action._task, x)) for x in keywords):
            return False
        if hasattr(templar, "evaluate_conditional"):  # From ansible-core 2.19 on.
            return all(map(templar.evaluate_conditional, task.when))
        return bool(task.evaluate_conditional(templar, variables))
    except AnsibleError:
        return False


def _word(value: object) -> str:
    word = str(value or "false").lower()
    return "true" if word in values.TRUE else "false" if word in values.FALSE else word
