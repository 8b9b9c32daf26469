"""The playbooks' words for the typed parts of a message."""

import os

from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, Words, yaml_value
from ..base.collection import COLLECTION
from ..config.records.model import PREFIX

#: The playbooks whose name is not that of their command.
PLAYBOOKS = {"install": "gpu_box", "build": "build_wheel"}


class PlaybookWords(Words):
    """Names a setting by its variable, and a command by its playbook."""

    def setting(self, part: Setting) -> str:
        return PREFIX + part.key

    def set(self, part: Set) -> str:
        return f"set {PREFIX}{part.key}: {yaml_value(part.value)}"

    def command(self, part: Command) -> str:
        playbook = playbook_argument(PLAYBOOKS.get(part.name, part.name))
        variables = [f"{PREFIX}{key}: {yaml_value(value)}" for key, value in part.settings.items()]
        return f"{playbook} with {' and '.join(variables)}" if variables else playbook

    def per_adapter(self, part: PerAdapter) -> Text:
        return part.playbook


def playbook_argument(name: str) -> str:
    """Return how one of our playbooks is named to the program that started this run: ./run or ansible-playbook."""
    is_checkout = (COLLECTION / "run").exists()
    if not is_checkout:
        return f"tfrig.stack.{name}"
    file = f"{name}.yml"
    is_started_by_run = "TFRIG_COMMAND" in os.environ
    if is_started_by_run or (COLLECTION / file).exists():
        return file
    return f"playbooks/{file}"
