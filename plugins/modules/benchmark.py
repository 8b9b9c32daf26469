# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `benchmark`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark
short_description: Measure each live environment beside the official wheel
description:
  - This module runs the same workloads with the live environment and with the official wheel of its release, in turns.
  - It prints the ratio of their times for each workload. In check mode it is skipped.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Measure, in three rounds
  tfrig.stack.benchmark:
  vars:
    tfrig_benchmark_rounds: 3
"""

RETURN = r"""
report:
  description: The host's report. The key C(benchmark) of each environment holds the measurements.
  type: dict
  returned: unless skipped
"""
