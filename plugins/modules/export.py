# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `export`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: export
short_description: Write a host's locks in another format
description:
  - This module writes each lock as a bill of materials, a C(pylock.toml) or a container image.
  - The role C(tfrig.stack.export) takes both of its steps.
options:
  state:
    description:
      - V(found) finds the locks of one host, and V(written) writes them in the format that C(tfrig_export) names.
      - All hosts must find their locks first, since the names of the files depend on how many locks there are.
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
