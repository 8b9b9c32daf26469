"""The playbooks' words for the typed parts of a message."""

from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, Words, yaml_value
from ..config.settings import PREFIX

#: The playbooks whose name is not that of their command.
PLAYBOOKS = {"install": "gpu_box.yml", "build": "build_wheel.yml"}


class PlaybookWords(Words):
    """Names a setting by its variable, and a command by its playbook."""

    def setting(self, part: Setting) -> str:
        return PREFIX + part.key

    def set(self, part: Set) -> str:
        return f"set {PREFIX}{part.key}: {yaml_value(part.value)}"

    def command(self, part: Command) -> str:
        playbook = PLAYBOOKS.get(part.name, f"{part.name}.yml")
        variables = [f"{PREFIX}{key}: {yaml_value(value)}" for key, value in part.settings.items()]
        return f"{playbook} with {' and '.join(variables)}" if variables else playbook

    def per_adapter(self, part: PerAdapter) -> Text:
        return part.playbook
