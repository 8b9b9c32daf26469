# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The batches of a rollout, for a play's `serial`."""

DOCUMENTATION = r"""
name: batches
short_description: Turn tfrig_canary and tfrig_batch into a play's serial
description:
  - A play's keywords see no variables of the inventory, so this takes those of one host.
author: tfrig maintainers (@tfrig)
options:
  _input:
    description: One host's variables.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the batches
  ansible.builtin.debug:
    msg: "{{ hostvars[inventory_hostname] | tfrig.stack.batches }}"
"""

RETURN = r"""
_value:
  description: The size of the canary, if there is one, and then that of every later batch.
  type: list
"""

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.common.errors import TfrigError
from ..plugin_utils.adapter.variables import plain
from ..plugin_utils.adapter.words import PlaybookWords
from ..plugin_utils.config.rollout import KEYS, parse_rollout


def batches(variables: Mapping[str, Any]) -> list[int | str]:
    """Return the value for a play's `serial`, from one host's variables."""
    given = {key: plain(variables[f"tfrig_{key}"]) for key in KEYS if f"tfrig_{key}" in variables}
    try:
        return parse_rollout({key: value for key, value in given.items() if value not in (None, "")}).serial
    except TfrigError as error:
        raise AnsibleFilterError(PlaybookWords().render(error.problem.with_fix)) from error


class FilterModule:
    """Gives Ansible the filter."""

    def filters(self) -> dict[str, Any]:
        return {"batches": batches}
