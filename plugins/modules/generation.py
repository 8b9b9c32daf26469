# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: generation
short_description: Assemble, verify or switch to the generation of each environment
description: A generation goes live only after it has passed verification.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  state:
    description:
      - The steps follow in this order.
      - V(verified) with no V(assembled) before it checks the live generations.
    type: str
    required: true
    choices: [assembled, verified, live]
"""

EXAMPLES = r"""
- name: Prove that the live environments work
  tfrig.stack.generation:
    state: verified
"""
