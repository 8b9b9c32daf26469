# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: clean
short_description: Remove old generations, or all that tfrig installed
description: Files that tfrig did not install stay.
extends_documentation_fragment: tfrig.stack.common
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
