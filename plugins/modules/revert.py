#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's entry to a rollback that takes one round trip."""

from __future__ import annotations

DOCUMENTATION = r"""
module: revert
short_description: Probe a host, and switch back where that is plainly safe (internal)
description:
  - The collection's action plugins call this module. Its arguments may change in any release, so use the role rollback.
author: tfrig maintainers (@tfrig)
options:
  root:
    description: The environments' directory.
    type: str
  environments:
    description: Their names.
    type: list
    elements: str
    required: true
  generation:
    description: The generation to go back to, or 0 for the live one's parent.
    type: int
    required: true
  check_hashes:
    description: Compare its files with their manifests by content too.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Roll back through the role, which calls this module
  ansible.builtin.import_role:
    name: tfrig.stack.rollback
"""

RETURN = r"""
reverted:
  description: The environments that were switched. The other keys are those of M(tfrig.stack.probe).
  type: list
  returned: always
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.ops.quick_rollback import revert


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "str"},
            "environments": {"type": "list", "elements": "str", "required": True},
            "generation": {"type": "int", "required": True},
            "check_hashes": {"type": "bool", "default": False},
        }
    )
    os.umask(0o022)
    module.exit_json(**revert(**module.params))


if __name__ == "__main__":
    main()
