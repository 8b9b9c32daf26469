"""`tfrig_skip_checks`: the checks that a user waives, by name or by a pattern such as `gpu*-xla`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from . import values

#: All that the suites of roles/verify/files can give. The last four are there for each GPU.
NAMES = (
    *("preflight", "import", "session", "fit", "save-load", "autograph", "xla", "keras2", "loader", "tensorrt", "gpus"),
    *("libraries", "cudnn-parts", "ptxas", "libdevice", "nccl", "gpu-nccl", "nvcc", "mkl_dnn", "mpi", "jupyter"),
    *("miopen", "rocblas", "rccl", "xla-tools", "gpu-rccl", "torch", "jax"),
    *("gpu0-matmul", "gpu0-convolution", "gpu0-batch-norm", "gpu0-xla"),
)


def parse_waivers(value: Any) -> tuple[str, ...]:
    found = set()
    for item in values.items("tfrig_skip_checks", value):
        typed = values.text("tfrig_skip_checks", item).lower()
        pattern = next((name for name in NAMES if name.replace("_", "-") == typed.replace("_", "-")), typed)
        general = re.sub(r"^gpu\d+", "gpu0", pattern)
        if not (re.fullmatch(r"[\w*-]{1,40}", pattern) and any(fnmatchcase(name, general) for name in NAMES)):
            fix = f"{values.suggestion(pattern, NAMES)}Name checks as the report does: {', '.join(NAMES)}."
            raise values.bad_value("tfrig_skip_checks", item, fix)
        found.add(pattern)
    return tuple(sorted(found))


def is_waived(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
