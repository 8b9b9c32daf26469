# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `generation`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: generation
short_description: Assemble, verify or switch to the new generation of each environment
description:
  - A generation is one assembled copy of an environment. It goes live only after it has passed verification.
  - The role C(tfrig.stack.activate) takes all three steps.
options:
  state:
    description:
      - V(assembled) makes a generation from the components that are in the store.
      - V(verified) runs the checks in that generation. If none has been assembled, it checks the live generation.
      - V(live) writes the new locks, and switches to the verified generation.
    type: str
    required: true
    choices: [assembled, verified, live]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Prove that the live environments work
  tfrig.stack.generation:
    state: verified
"""
