# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `cluster`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster
short_description: Take one step of the check that hosts can train together
description:
  - Each step must end on all hosts before the next one begins, so the play needs the strategy C(linear).
  - The role C(tfrig.stack.cluster_check) takes all of the steps.
options:
  step:
    description: The step to take. The steps must follow each other in the order of the choices.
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
