"""The workflow of lock.yml for declared hardware, without Ansible's start-up."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.report.host import host_report
from plugins.plugin_utils.workflow import pipeline
from plugins.plugin_utils.workflow.results import Locked
from plugins.plugin_utils.workflow.session import Session


def lock(directory, cache_dir, text=None, name="requirements.txt", **settings):
    """`text` is that of the project's file."""
    if text is not None:
        (directory / name).write_text(text)
        settings["requirements"] = directory / name
    settings = {"probe": False, "lock_dir": directory / "locks", "cache_dir": cache_dir, **settings}
    given = {f"tfrig_{key}": str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    remote = SimpleNamespace(say=lambda _text: None, is_local=True, shares_cache=True)
    with tempfile.TemporaryDirectory() as scratch:
        session = Session("box", "lock", parse_settings(given, None, local=True), remote, Path(scratch), Path(scratch))
        host = pipeline.lock_all(session)
    report, locked = host_report(host)["envs"]["default"], host.envs[0].find(Locked)
    return SimpleNamespace(
        lock=locked and locked.lock,
        packages=locked and locked.lock.packages,
        stack=(report["tensorflow"], report["python"]),
        warnings={
            code: " ".join(x["message"] for x in report["warnings"] if x["code"] == code)
            for code in {x["code"] for x in report["warnings"]}
        },
        problem=next(iter(host.problems), None),
    )
