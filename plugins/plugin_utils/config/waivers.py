"""`tfrig_skip_checks`: the checks that a user waives, by name or by a pattern such as `gpu*-xla`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from ..catalog.loader import shipped_catalog
from . import values

#: With the companions, all that the suites of roles/verify/files can give. The last four are there for each GPU, and
#: `import-NAME` for each package of the user's.
NAMES = (
    *("preflight", "import", "session", "fit", "save-load", "autograph", "xla", "keras2", "loader", "tensorrt", "gpus"),
    *("libraries", "cudnn-parts", "ptxas", "libdevice", "nccl", "gpu-nccl", "nvcc", "mkl_dnn", "mpi", "jupyter"),
    *("miopen", "rocblas", "rccl", "xla-tools", "gpu-rccl", "torch", "jax", "compiler", "horovod"),
    *("gpu0-matmul", "gpu0-convolution", "gpu0-batch-norm", "gpu0-xla"),
)


def parse_waivers(value: Any) -> tuple[str, ...]:
    found = set()
    for item in values.items("tfrig_skip_checks", value):
        typed = values.text("tfrig_skip_checks", item).lower()
        names = (*NAMES, *shipped_catalog().companions.names)
        pattern = next((name for name in names if name.replace("_", "-") == typed.replace("_", "-")), typed)
        if pattern.startswith("import-"):
            pattern = re.sub(r"[-_.]+", "-", pattern)
        general = re.sub(r"^import-.+", "import", re.sub(r"^gpu\d+", "gpu0", pattern))
        if not (re.fullmatch(r"[\w*-]{1,120}", pattern) and any(fnmatchcase(name, general) for name in names)):
            fix = f"{values.suggestion(pattern, names)}Name checks as the report does: {', '.join(names)}."
            raise values.bad_value("tfrig_skip_checks", item, fix)
        found.add(pattern)
    return tuple(sorted(found))


def is_waived(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
