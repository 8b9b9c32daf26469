"""The documentation of the action plugin of this name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: fetch
short_description: Fill a host's cache with the files that its store lacks
description:
  - It takes its settings from the C(tfrig_) variables, which the role C(tfrig.stack.plan) documents.
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Fetch now, and install later
  tfrig.stack.fetch:
"""
