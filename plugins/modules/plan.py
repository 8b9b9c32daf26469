# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: plan
short_description: Probe a host, and plan or lock its environments
description: The first step of every install.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  together:
    description: Leave the result to the callback C(tfrig.stack.fleet), which shows hosts that are alike together.
    type: bool
    default: false
  goal:
    description:
      - V(plan) asks no registry and writes nothing. V(lock) also writes the locks.
      - V(install) also finds what the host lacks, for the steps that follow.
      - V(build) and V(gpu_box) are for the roles C(tfrig.stack.tf_build) and C(tfrig.stack.gpu_box).
    type: str
    choices: [plan, lock, install, build, gpu_box]
    default: plan
"""

EXAMPLES = r"""
- name: Write the locks
  tfrig.stack.plan:
    goal: lock
"""

RETURN = r"""
pending:
  description: Whether there is anything to install.
  type: bool
  returned: success
"""
