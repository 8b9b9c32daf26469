# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the result that a host's last task of tfrig has left in the run's directory."""

DOCUMENTATION = r"""
name: last_result
short_description: How this host's last tfrig task ended (internal)
description: The role C(tfrig.stack.gpu_box) sets C(tfrig_gpu_box_result) from it, whichever of its tasks came last.
author: tfrig maintainers (@tfrig)
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils.common.fs import read_json
from ..plugin_utils.adapter.checkpoint import last_result_path


class LookupModule(LookupBase):  # type: ignore[misc]
    """Gives one result, that of the current host."""

    def run(self, terms: list[str], variables: dict[str, Any], **_options: object) -> list[object]:
        result = read_json(last_result_path(str(variables["inventory_hostname"]))) or {
            "changed": False,
            "switched": False,
        }
        return [{"failed": False, **result}]
