#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's entry to the operations on a host's store and generations."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host
short_description: Carry out one operation on a host's store (internal)
description:
  - The collection's action plugins call this module. Its arguments may change in any release, so use the roles.
author: tfrig maintainers (@tfrig)
options:
  operation:
    description: What to do.
    type: str
    required: true
    choices: [survey, fetch, adopt, install, assemble, verify, switch, rollback, collect, uninstall,
              driver_facts, driver, amdgpu_facts, amdgpu, debian_mirror, examine, release, measure, build]
  arguments:
    description: The operation's arguments, as JSON.
    type: str
    required: true
  root:
    description: The directory that holds the store and the environments.
    type: str
    required: true
  cache:
    description: The directory of fetched files, where it is not the one in O(root).
    type: str
  check_hashes:
    description: Compare files with their manifests by content too.
    type: bool
    default: false
  network:
    description: Sources, proxy and certificates, as JSON. It may hold passwords.
    type: str
"""

EXAMPLES = r"""
- name: Install through the roles, which call this module
  ansible.builtin.import_role:
    name: tfrig.stack.cudnn
"""

RETURN = r"""
answer:
  description: The operation's result.
  type: dict
  returned: success
problem:
  description: What stood in the way, as C(code), C(message) and C(fix).
  type: dict
  returned: when the operation could not be done
"""

import json
import os
from dataclasses import asdict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import TfrigError
from ..module_utils.common.fs import explained_os_errors
from ..module_utils.net.client import Network
from ..module_utils.ops.install import DRY_OPERATIONS, OPERATIONS, Operations
from ..module_utils.store.root import Root


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "operation": {"type": "str", "required": True, "choices": list(OPERATIONS)},
            "arguments": {"type": "str", "required": True, "no_log": True},
            "root": {"type": "str", "required": True},
            "cache": {"type": "str"},
            "check_hashes": {"type": "bool", "default": False},
            "network": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    params = module.params
    if module.check_mode and params["operation"] not in DRY_OPERATIONS:
        module.exit_json(skipped=True, msg="This operation would change the host.")
    os.umask(0o022)  # Whoever can reach ROOT can use the environments, and only their owner can change them.
    network = Network(**json.loads(params["network"] or "{}"))
    host = Operations(Root(params["root"]), params["cache"], network, params["check_hashes"], module.check_mode)
    try:
        with explained_os_errors("tfrig_root"):
            answer = getattr(host, params["operation"])(**json.loads(params["arguments"]))
    except TfrigError as error:
        module.exit_json(problem=asdict(error.problem))
    module.exit_json(answer=answer)


if __name__ == "__main__":
    main()
