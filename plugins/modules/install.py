# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of the action plugin `install`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: install
short_description: Put one component into a host's store
description:
  - This module downloads and unpacks one component of the locked stack, such as Python or cuDNN.
  - It plans and locks first, unless an earlier task has done so. It skips a host whose stack lacks the component.
options:
  component:
    description: The component to install, by the name of its role, such as V(python), V(cudnn) or V(tf_wheel).
    type: str
    required: true
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
"""

EXAMPLES = r"""
- name: Install the cuDNN for TensorFlow 2.15
  tfrig.stack.install:
    component: cudnn
  vars:
    tfrig_tensorflow: "2.15"
"""

RETURN = r"""
version:
  description: The component's version in the first environment. It is null if that environment lacks the component.
  type: str
  returned: success
paths:
  description: The component's directories in the store.
  type: list
  returned: success
library_paths:
  description: The component's directories that hold shared libraries.
  type: list
  returned: success
variables:
  description: The environment variables that the launcher sets for this stack, such as C(TF_ENABLE_ONEDNN_OPTS).
  type: dict
  returned: success
envs:
  description: The RV(version), RV(paths), RV(library_paths) and RV(variables) of each environment, by its name.
  type: dict
  returned: success
"""
