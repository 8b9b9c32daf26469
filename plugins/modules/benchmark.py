# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark
short_description: Measure each environment beside the official wheel
description: It trains and reads data with both, in turns, and prints the ratios.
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
  description: The host's report. Each environment has its C(benchmark).
  type: dict
  returned: always
"""
