# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `build`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: build
short_description: Build the TensorFlow wheels that a plan lacks (internal)
description:
  - This module builds on the host to which the task is delegated, and puts the wheels into the controller's cache.
  - It may change in any release, so use the role C(tfrig.stack.tf_build).
options:
  checkpoint:
    description:
      - The value C(checkpoint) of the result of the task that made the plan.
      - It is needed where that task ran as another user or on another host.
    type: str
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Use it through its role
  ansible.builtin.import_role:
    name: tfrig.stack.tf_build
"""

RETURN = r"""
report:
  description: The host's report. The key C(built) of each environment holds the C(path) and C(sha256) of its wheel.
  type: dict
  returned: always
"""
