# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The resolver, for users' own playbooks."""

DOCUMENTATION = r"""
name: plan
short_description: Work out the TensorFlow stack for a request and some hardware
description:
  - Gives the versions that tfrig would install, or the reason why it would refuse.
  - It contacts no host and no registry, and reads no lock.
author: tfrig maintainers (@tfrig)
positional: hardware
options:
  _input:
    description:
      - The settings of one environment, without the C(tfrig_) prefix, as in C(tfrig_envs).
      - A string stands for its C(tensorflow).
    type: raw
    required: true
  hardware:
    description:
      - The keys of C(tfrig_hardware); those left out take their defaults.
      - The C(hardware) that M(tfrig.stack.probe) returns works too.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Show the cuDNN that TensorFlow 2.15 gets on an RTX 3080
  ansible.builtin.debug:
    msg: "{{ ('2.15' | tfrig.stack.plan({'gpus': [{'vendor': 'nvidia', 'arch': '8.6'}]})).components.cudnn }}"
"""

RETURN = r"""
_value:
  description:
    - One environment of the report, with C(status) (C(planned) or C(refused)), C(tensorflow), C(python),
      C(accelerator), C(components), C(warnings) and C(problems).
  type: dict
"""

from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.common.errors import TfrigError
from ..plugin_utils.adapter.variables import plain
from ..plugin_utils.adapter.words import PlaybookWords
from ..plugin_utils.catalog.loader import shipped_catalog
from ..plugin_utils.config import request, values
from ..plugin_utils.config.hardware import parse_hardware
from ..plugin_utils.config.records.table import ENVIRONMENT_KEYS
from ..plugin_utils.driver.nvidia_plan import with_best_driver
from ..plugin_utils.report.host import Report, env_report
from ..plugin_utils.workflow.plan import plan_only
from ..plugin_utils.workflow.results import Named


def plan(settings: Any, hardware: Any = None) -> Report:
    """Return the report of one environment with these settings, on this hardware."""
    catalog = shipped_catalog()
    words = PlaybookWords()
    settings = plain(settings)
    if not isinstance(settings, dict):
        settings = {"tensorflow": settings}
    hardware = plain(hardware or {})
    try:
        wanted = request.parse_request(values.mapping("The request", settings, ENVIRONMENT_KEYS), catalog)
        is_from_the_probe = "driver_trouble" in hardware
        host = parse_hardware(hardware, {}, catalog) if is_from_the_probe else parse_hardware(None, hardware, catalog)
    except TfrigError as error:
        raise AnsibleFilterError(words.render(error.problem.with_fix)) from error
    host = with_best_driver(host, "auto", "auto", None, catalog)
    return env_report(plan_only(Named(None, "default"), wanted, host, catalog), words)


class FilterModule:
    """Gives Ansible the filter."""

    def filters(self) -> dict[str, Any]:
        return {"plan": plan}
