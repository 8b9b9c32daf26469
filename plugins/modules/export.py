# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: export
short_description: Write a host's locks in another format
description: The role C(tfrig.stack.export) takes both steps.
options:
  state:
    description: All hosts find their locks first, since the names of the files depend on how many there are.
    type: str
    required: true
    choices: [found, written]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Write a bill of materials
  ansible.builtin.import_role:
    name: tfrig.stack.export
  vars:
    tfrig_export: cyclonedx
"""
