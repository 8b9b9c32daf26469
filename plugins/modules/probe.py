#!/usr/bin/python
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
    description: The environments' folder. By default C(/opt/tfrig) for root, else C(~/.local/share/tfrig).
    type: str
  environments:
    description: Names of environments whose live generation is reported.
    type: list
    elements: str
    default: []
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
problem:
  description: Why O(root) cannot be used, as C(code), C(message) and C(fix), or null.
  type: dict
  returned: always
"""

from dataclasses import asdict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.files import explained_os_errors
from ..module_utils.live import live_state
from ..module_utils.probe import probe
from ..module_utils.problems import TfrigError
from ..module_utils.root import Root


def main() -> None:
    module = AnsibleModule(
        argument_spec={"root": {"type": "str"}, "environments": {"type": "list", "elements": "str", "default": []}},
        supports_check_mode=True,
    )
    root = Root(module.params["root"])
    environments, problem = {}, None
    try:
        with explained_os_errors("tfrig_root"):
            root.check()
            environments = {name: live_state(root, name) for name in module.params["environments"]}
    except TfrigError as error:
        problem = asdict(error.problem)
    module.exit_json(changed=False, hardware=probe(), root=str(root.path), environments=environments, problem=problem)


if __name__ == "__main__":
    main()
