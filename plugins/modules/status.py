# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `status`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: status
short_description: Compare what is live on a host with what the settings ask for
description:
  - This module changes nothing.
  - In its report, each environment has the keys C(live) and C(wanted).
options:
  together:
    description:
      - Whether to leave the printing of the result to the callback C(tfrig.stack.fleet).
      - The callback prints one block for all hosts whose results are alike.
    type: bool
    default: false
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: See what is live
  tfrig.stack.status:
  register: tfrig_status_result
"""
