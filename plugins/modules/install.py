# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: install
short_description: Put one component into a host's store
description: It plans and locks first, unless an earlier task has.
extends_documentation_fragment: tfrig.stack.common
author: tfrig maintainers (@tfrig)
options:
  component:
    description: The component, by the name of its role.
    type: str
    required: true
    choices: [python, rocm, cuda, cudnn, nccl, tensorrt, nvcc, mpi, tf_wheel, mkl_dnn]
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
  description: The component's version in the first environment, or null where that has no use for it.
  type: str
  returned: success
paths:
  description: Its directories in the store.
  type: list
  returned: success
library_paths:
  description: Those of its directories that hold shared libraries.
  type: list
  returned: success
variables:
  description: The environment variables that the launcher sets for this stack, such as C(TF_ENABLE_ONEDNN_OPTS).
  type: dict
  returned: success
envs:
  description: The four keys above for each environment.
  type: dict
  returned: success
"""
