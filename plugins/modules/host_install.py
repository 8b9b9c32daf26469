#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the operations of module_utils/ops/install.py on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_install
short_description: Fill a host's cache and store (internal)
extends_documentation_fragment: tfrig.stack.common.operation
author: tfrig maintainers (@tfrig)
"""
EXAMPLES = "\n# Use the roles.\n"

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.ops import install
from ..module_utils.ops.base import ARGUMENTS, serve

if __name__ == "__main__":
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    module.exit_json(reply=serve(module.params["request"], install))
