# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `driver`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: driver
short_description: Take one step of setting up a GPU driver (internal)
description:
  - The roles C(tfrig.stack.nvidia_driver) and C(tfrig.stack.rocm) call this module.
  - Its steps may change in any release, so use those roles.
options:
  step:
    description:
      - V(decide) finds out what the driver needs, and V(install) installs that. Only V(install) needs root.
      - V(check) sees whether the driver works or the host must reboot. V(recheck) follows that reboot.
    type: str
    required: true
    choices: [decide, install, check, recheck]
  vendor:
    description: The maker of the GPUs whose driver is set up.
    type: str
    choices: [nvidia, amd]
    default: nvidia
  checkpoint:
    description:
      - The value C(checkpoint) of the result of the task that made the plan.
      - It is needed where that task ran as another user or on another host.
    type: str
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Use the steps through their role
  ansible.builtin.import_role:
    name: tfrig.stack.nvidia_driver
"""

RETURN = r"""
needed:
  description: Whether the driver needs a change or the host needs a reboot.
  type: bool
  returned: when O(step=decide)
"""
