# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: build
short_description: Build the wheels that a plan lacks (internal)
description: It runs on the host that it is delegated to. Use the role C(tfrig.stack.tf_build).
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  checkpoint:
    description: From the task that planned, where that ran as another user or on another host.
    type: str
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.import_role:
    name: tfrig.stack.tf_build
"""

RETURN = r"""
report:
  description: The host's report. Each environment has the C(path) and C(sha256) of what was C(built).
  type: dict
  returned: always
"""
