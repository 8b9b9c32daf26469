# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: rollback
short_description: Switch an environment back to an earlier generation
description:
  - It takes its settings from the C(tfrig_) variables, which the role C(tfrig.stack.plan) documents.
author: tfrig maintainers (@tfrig)
options: {}
"""

EXAMPLES = r"""
- name: Go back to generation 3
  tfrig.stack.rollback:
  vars:
    tfrig_generation: 3
"""

RETURN = r"""
report:
  description: The host's report.
  type: dict
  returned: always
"""
