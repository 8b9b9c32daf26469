# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: status
short_description: Tell what is live beside what is wanted
description: It changes nothing. Each environment of the report has C(live) and C(wanted).
options:
  together:
    description: Leave the result to the callback C(tfrig.stack.fleet), which shows hosts that are alike together.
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
