"""Names that the controller checks, and that hosts rely on."""

from __future__ import annotations

import re

#: The components that can come in a file of the user's, and the library that shows it.
LIBRARIES = {"cudnn": "libcudnn", "nccl": "libnccl", "tensorrt": "libnvinfer"}
ENVIRONMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
SHARED_LIBRARY = re.compile(r"/(lib|lib64|lib/x86_64-linux-gnu|tensorrt)/lib[^/]+\.so(\.\d+)*$")
