# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `rollback`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: rollback
short_description: Switch an environment back to an earlier generation
description:
  - This module makes an earlier generation live again, with one atomic switch. It downloads nothing.
  - Without C(tfrig_generation), it goes back to the generation from which the live one was made.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Go back to generation 3
  tfrig.stack.rollback:
  vars:
    tfrig_generation: 3
"""
