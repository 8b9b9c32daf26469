# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `plan`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: plan
short_description: Probe a host, and plan or lock its environments
description: This module finds the host's hardware, and chooses the version of each component for that hardware.
options:
  goal:
    description:
      - V(plan) says what would be installed. It asks no registry and writes nothing.
      - V(lock) also writes the locks that are missing or stale.
      - V(build) and V(gpu_box) are internal. They begin the roles C(tfrig.stack.tf_build) and C(tfrig.stack.gpu_box).
    type: str
    choices: [plan, lock, build, gpu_box]
    default: plan
  together:
    description:
      - Whether to leave the printing of the result to the callback C(tfrig.stack.fleet).
      - The callback prints one block for all hosts whose results are alike.
    type: bool
    default: false
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Write the locks
  tfrig.stack.plan:
    goal: lock
"""

RETURN = r"""
pending:
  description: Whether the role that this task begins has anything to build or install.
  type: bool
  returned: success
"""
