# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `bundle`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: bundle
short_description: Pack locks and their files for a site with no network
description:
  - This module writes one file that holds the hosts' locks and every file that those locks name.
  - A controller and hosts that have no network can install from that file.
options:
  state:
    description:
      - V(gathered) locks the environments of one host, and downloads their files to the controller.
      - V(packed) writes the bundle from what all hosts have gathered. Run it once.
    type: str
    required: true
    choices: [gathered, packed]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Use both steps through the role
  ansible.builtin.import_role:
    name: tfrig.stack.bundle
"""

RETURN = r"""
path:
  description: The path of the bundle on the controller.
  type: str
  returned: when O(state=packed)
locks:
  description: The names of the locks that the bundle holds.
  type: list
  returned: when O(state=packed)
"""
