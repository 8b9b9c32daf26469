# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `doctor`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: doctor
short_description: Find out why a TensorFlow does not work
description:
  - This module examines a TensorFlow on the host, which need not be one that tfrig has installed.
  - It changes nothing. The task fails if it finds a problem.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Examine a venv
  tfrig.stack.doctor:
  vars:
    tfrig_doctor_python: ~/venv/bin/python
"""
