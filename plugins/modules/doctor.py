# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: doctor
short_description: Find out why a TensorFlow does not work
description:
  - It takes its settings from the C(tfrig_) variables, which the role C(tfrig.stack.plan) documents.
author: tfrig maintainers (@tfrig)
options: {}
"""

EXAMPLES = r"""
- name: Examine a venv
  tfrig.stack.doctor:
  vars:
    tfrig_doctor_python: ~/venv/bin/python
"""

RETURN = r"""
report:
  description: The host's report.
  type: dict
  returned: always
"""
