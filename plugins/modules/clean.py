# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `clean`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clean
short_description: Remove old generations, or everything that tfrig has installed
description: This module frees disk space on a host. It never removes a file that tfrig did not install.
options:
  goal:
    description:
      - V(gc) removes the generations and store entries that are not live, recent or in use.
      - V(uninstall) removes the live environments too.
    type: str
    required: true
    choices: [gc, uninstall]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Keep only what is live
  tfrig.stack.clean:
    goal: gc
  vars:
    tfrig_keep: 0
"""
