# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: driver
short_description: One step of setting up a GPU driver (internal)
description: Its steps may change in any release, so use the roles C(tfrig.stack.nvidia_driver) and C(tfrig.stack.rocm).
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  step:
    description: The steps follow in this order, with a reboot before the last. Only V(install) needs root.
    type: str
    required: true
    choices: [decide, install, check, recheck]
  vendor:
    description: Whose driver the steps concern.
    type: str
    choices: [nvidia, amd]
    default: nvidia
  checkpoint:
    description: From the task that planned, where that ran as another user or on another host.
    type: str
"""

EXAMPLES = r"""
- name: Use the steps through their role
  ansible.builtin.import_role:
    name: tfrig.stack.nvidia_driver
"""

RETURN = r"""
needed:
  description: Whether the driver needs a change or a reboot.
  type: bool
  returned: from V(decide)
"""
