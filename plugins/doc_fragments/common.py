# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation that several modules share."""


class ModuleDocFragment:
    """DOCUMENTATION is for the action plugins, and OPERATION for the modules host_* that those call."""

    DOCUMENTATION = r"""
notes:
  - This module takes its settings from the variables whose names start with C(tfrig_).
    The documentation of the role C(tfrig.stack.gpu_box) describes those of an install.
  - The result holds the host's report in C(report). After a failure, C(msg) holds the cause and the fix.
options: {}
"""

    OPERATION = r"""
description: The collection's action plugins call this module. It may change in any release, so use the roles.
options:
  request:
    description: The operation to run and the settings of the host, as JSON.
    type: str
    required: true
"""
