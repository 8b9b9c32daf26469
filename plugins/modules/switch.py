# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `switch`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: switch
short_description: Make the staged generations of a fleet live, or none of them
description:
  - An install with C(tfrig_switch) set to false stages its generations. This module makes them live, in two steps.
  - The first step must have run on every host before the second starts on any, so only the second may have C(serial).
  - The playbook C(tfrig.stack.switch) takes both steps.
options:
  state:
    description:
      - V(confirmed) compares each staged generation with its manifests, and runs your own checks in it again.
      - V(live) switches, unless a host of the play that confirmed has failed that step.
    type: str
    required: true
    choices: [confirmed, live]
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Confirm what is staged
  tfrig.stack.switch:
    state: confirmed

- name: Make it live
  tfrig.stack.switch:
    state: live
  register: tfrig_switch_result
"""
