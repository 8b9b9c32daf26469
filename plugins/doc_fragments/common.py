# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    OPERATION = r"""
description: The collection's action plugins call this module. It may change in any release, so use the roles.
options:
  request:
    description: One operation, as JSON.
    type: str
    required: true
"""

    DOCUMENTATION = r"""
notes:
  - It takes its settings from the C(tfrig_) variables, which the role C(tfrig.stack.plan) documents.
  - Its result has the host's C(report) and, after a failure, the cause and the fix in C(msg).
options: {}
"""
