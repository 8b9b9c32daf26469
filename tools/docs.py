"""Writes the generated pages of docs/.

.venv/bin/python -m tools.docs
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from plugins.plugin_utils.base.collection import COLLECTION, load_yaml
from plugins.plugin_utils.config.hardware import DEFAULTS
from tools import support

VARIABLES = """\
# Variables

<!-- Generated from roles/plan/meta/argument_specs.yml by `python -m tools.docs`. -->

Set them in the inventory or in `group_vars`. `-e` works too, but holds for one run only: the next run without it goes
back to the inventory's settings. Quote versions, since YAML reads `2.10` as the number 2.1. A near miss of a
name below, such as a misspelling, is refused. Any other variable that starts with `tfrig_` is yours.

| Variable | Default | Meaning |
| --- | --- | --- |
{rows}
ROOT's path may hold spaces, but none of `:`, `;`, `$`, a quote or a backslash, and up to 180 bytes.

## Declared hardware

Declare hardware to build an image, or to plan a box that is not bought yet. A declared GPU that is not really there
gets no GPU check.

```yaml
tfrig_probe: false
tfrig_hardware:
  os: ubuntu-22.04
  gpus: [{{name: "RTX 4090"}}, {{vendor: nvidia, arch: "8.6"}}]    # by name, or by compute capability
  nvidia_driver: "535.161.08"
```

With `tfrig_probe: false`, a key that is not declared takes its default. `glibc` follows a declared `os`, which may be
spelled as in `Ubuntu 22.04.4 LTS` or `jammy`. For one that tfrig does not know, declare `glibc` too.
`system` is `linux`, `wsl2`, `macos` or `windows`, and `cpu_flags` are spelled as in `/proc/cpuinfo`.

| Key | Default |
| --- | --- |
{defaults}"""


def options(role: str = "plan") -> dict[str, Any]:
    specs = load_yaml((COLLECTION / f"roles/{role}/meta/argument_specs.yml").read_bytes())
    return dict(specs["argument_specs"]["main"]["options"])


def _code(value: Any) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _markdown(text: str) -> str:
    return re.sub(r"C\((.*?)\)", r"`\1`", text)


def pages() -> dict[Path, str]:
    rows = "".join(
        f"| `{name}` | {_code(each['default']) if 'default' in each else ''} | {_markdown(each['description'])} |\n"
        for name, each in options().items()
    )
    defaults = "".join(f"| `{key}` | {_code(value)} |\n" for key, value in DEFAULTS.items())
    return {
        COLLECTION / "docs/variables.md": VARIABLES.format(rows=rows, defaults=defaults),
        support.PAGE: support.page(),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
