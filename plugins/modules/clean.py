# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clean
short_description: Remove old generations, or all that tfrig installed
description:
  - It takes its settings from the C(tfrig_) variables, which the role C(tfrig.stack.plan) documents.
author: tfrig maintainers (@tfrig)
options:
  goal:
    description: V(gc) keeps what is live, recent or in use.
    type: str
    required: true
    choices: [gc, uninstall]
"""

EXAMPLES = r"""
- name: Keep only what is live
  tfrig.stack.clean:
    goal: gc
  vars:
    tfrig_keep: 0
"""

RETURN = r"""
report:
  description: The host's report.
  type: dict
  returned: always
"""
