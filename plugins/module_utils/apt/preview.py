"""An apt with copies of the host's sources and lists, for a dry run. It changes nothing, and needs no root."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from .backup import Backup
from .client import Apt
from .sources import AptSources

#: The commands that apt runs around an update. They could change the host.
HOOKS = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success", "Post-Invoke-Stats")


@contextlib.contextmanager
def scratch_apt(apt: Apt) -> Iterator[tuple[Apt, AptSources]]:
    """Yield an apt that works in a temporary directory, and its sources there."""
    with tempfile.TemporaryDirectory() as name, apt.with_certificates() as trusting:
        scratch = Path(name)
        for source, target in (("/etc/apt", "etc"), ("/var/lib/apt/lists", "lists")):
            with contextlib.suppress(OSError):  # What only root may read is left out.
                shutil.copytree(source, scratch / target)
        for directory in ("etc", "lists/partial", "cache/archives/partial", "backup"):
            (scratch / directory).mkdir(parents=True, exist_ok=True)
        settings = {
            "Dir::Etc": scratch / "etc",
            "Dir::State::Lists": scratch / "lists",
            "Dir::Cache": scratch / "cache",
            "Debug::NoLocking": "true",
            "APT::Sandbox::User": "root",
        }
        lines = [f'{key} "{value}";\n' for key, value in settings.items()]
        lines += [f"#clear APT::Update::{hook};\n" for hook in HOOKS]
        configuration = scratch / "apt.conf"
        configuration.write_text("".join(lines))
        own = replace(trusting, locks=(), options=(*trusting.options, f"--config-file={configuration}"))
        yield own, AptSources(Backup(scratch / "backup"), scratch / "etc")
