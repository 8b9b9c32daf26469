# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: bundle
short_description: Pack locks and their files for a site with no network
description: One file then serves a controller and hosts that have no network.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  state:
    description: V(gathered) locks and fetches for one host. V(packed), run once, writes what all have gathered.
    type: str
    required: true
    choices: [gathered, packed]
"""

EXAMPLES = r"""
- name: Use both steps through the role
  ansible.builtin.import_role:
    name: tfrig.stack.bundle
"""

RETURN = r"""
path:
  description: The bundle.
  type: str
  returned: when packed
locks:
  description: The names of its locks.
  type: list
  returned: when packed
"""
