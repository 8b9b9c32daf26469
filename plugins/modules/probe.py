#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's entry to the hardware probe."""

from __future__ import annotations

DOCUMENTATION = r"""
module: probe
short_description: Find a host's hardware and its TensorFlow environments
description:
  - Reads the CPU, the OS, glibc, the GPUs and the NVIDIA driver in one round trip.
  - It changes nothing and needs no root.
  - GPUs come from C(nvidia-smi) where a driver works, and from sysfs where none does.
author: tfrig maintainers (@tfrig)
options:
  root:
    description: The environments' directory. By default C(/opt/tfrig) for root, else C(~/.local/share/tfrig).
    type: str
  environments:
    description: Names of environments whose live generation is reported.
    type: list
    elements: str
    default: []
  detail:
    description:
      - C(drift) compares the live generation's files by size and time, and C(hashes) by content too.
      - C(history) lists each environment's generations instead.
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
  description: The keys of C(tfrig_hardware). A GPU's C(arch) is null where only its C(pci_id) is known.
  type: dict
  returned: always
root:
  description: The absolute path of O(root).
  type: str
  returned: always
environments:
  description: For each name, the live generation with its lock and any damaged files, or null.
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
  description: Why O(root) cannot be used, as C(code), C(message) and C(fix), or null.
  type: dict
  returned: always
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.lock import Lock
from ..module_utils.ops.base import Host
from ..module_utils.ops.status import Probe


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "str"},
            "environments": {"type": "list", "elements": "str", "default": []},
            "detail": {"type": "str", "choices": ["drift", "hashes", "history"], "default": "drift"},
        },
        supports_check_mode=True,
    )
    names, detail = tuple(module.params["environments"]), module.params["detail"]
    status = Probe(names, detail == "history").run(Host(module.params["root"], check_hashes=detail == "hashes"))
    found = {key: getattr(status, key) for key in ("hardware", "root", "shared", "installed", "problem")}
    found["environments"] = status.history or status.live
    text = json.dumps(found, default=lambda each: each.to_data() if isinstance(each, Lock) else vars(each))
    module.exit_json(changed=False, **json.loads(text))


if __name__ == "__main__":
    main()
