# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    OPERATION = r"""
description: The collection's action plugins call this module. It may change in any release, so use the roles.
options:
  request:
    description: One operation, as JSON.
    type: str
    required: true
"""
