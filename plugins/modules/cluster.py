# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: cluster
short_description: Take one step of a cluster's check
description: The role C(tfrig.stack.cluster_check) takes them all, in this order.
options:
  step:
    description: The step.
    type: str
    required: true
    choices: [join, connect, train, await_training, mpi, await_mpi, leave]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Prove that the play's hosts can train together
  ansible.builtin.import_role:
    name: tfrig.stack.cluster_check
"""
