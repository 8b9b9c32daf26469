#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's entry to the hardware probe."""

from __future__ import annotations

DOCUMENTATION = r"""
module: probe
short_description: Find a host's hardware and its TensorFlow environments
description:
  - This module finds the CPU, the operating system, glibc, the GPUs and the NVIDIA driver in one round trip.
  - It changes nothing and needs no root.
  - It asks C(nvidia-smi) for the GPUs where a driver works, and reads sysfs where none does.
author: tfrig maintainers (@tfrig)
options:
  root:
    description:
      - The directory that holds the environments.
      - The default is C(/opt/tfrig) for root, and C(~/.local/share/tfrig) for any other user.
    type: str
  environments:
    description: The names of the environments to report on.
    type: list
    elements: str
    default: []
  detail:
    description:
      - V(drift) compares the files of each live generation with their manifests, by size and time.
      - V(hashes) also compares their content.
      - V(history) compares nothing, and lists the generations of each environment.
    type: str
    choices: [drift, hashes, history]
    default: drift
"""

EXAMPLES = r"""
- name: Look at the hardware
  tfrig.stack.probe:
  register: probed
"""

RETURN = r"""
hardware:
  description:
    - The hardware, with the keys that C(tfrig_hardware) takes.
    - A GPU's C(arch) is null where only its C(pci_id) is known.
  type: dict
  returned: always
root:
  description: The absolute path of O(root).
  type: str
  returned: always
environments:
  description:
    - The live generation of each environment, with its lock and any damaged files, or null if none is live.
    - With O(detail=history), each environment has the list of its generations.
  type: dict
  returned: always
installed:
  description: The names of all environments in O(root).
  type: list
  returned: always
shared:
  description: Whether O(root) is on NFS or another file system that several hosts can share.
  type: bool
  returned: always
problem:
  description: The reason why O(root) cannot be used, with a C(code), a C(message) and a C(fix). It is null if it can.
  type: dict
  returned: always
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import Problem
from ..module_utils.common.lock import Lock
from ..module_utils.common.text import PerAdapter, Setting, Text, Words
from ..module_utils.ops.base import Host
from ..module_utils.ops.status import Probe


class ModuleWords(Words):
    """The playbooks' words for a problem with ROOT. This module returns its result past the controller's code."""

    def setting(self, part: Setting) -> str:
        return f"tfrig_{part.key}"

    def per_adapter(self, part: PerAdapter) -> Text:
        return part.playbook


def as_data(value: object) -> object:
    """Return one of tfrig's objects as the module's result shows it. It is the `default` of `json.dumps`."""
    if isinstance(value, Lock):
        return value.to_data()
    if isinstance(value, Problem):
        return value.worded(ModuleWords())
    return vars(value)


def main() -> None:
    """Probe this host, and exit with what was found."""
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "str"},
            "environments": {"type": "list", "elements": "str", "default": []},
            "detail": {"type": "str", "choices": ["drift", "hashes", "history"], "default": "drift"},
        },
        supports_check_mode=True,
    )
    detail = module.params["detail"]
    host = Host(root_dir=module.params["root"], check_hashes=detail == "hashes")
    status = Probe(environments=tuple(module.params["environments"]), history=detail == "history").run(host)
    result = {
        "hardware": status.hardware,
        "root": status.root,
        "shared": status.shared,
        "installed": status.installed,
        "problem": status.problem,
        "environments": status.history or status.live,
    }
    module.exit_json(changed=False, **json.loads(json.dumps(result, default=as_data)))


if __name__ == "__main__":
    main()
