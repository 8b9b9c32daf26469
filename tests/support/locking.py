"""The workflow of lock.yml for declared hardware, without Ansible's start-up."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

from plugins.module_utils.common.text import Words
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.report.host import host_report
from plugins.plugin_utils.workflow import goals, pipeline
from plugins.plugin_utils.workflow.results import Locked
from plugins.plugin_utils.workflow.session import Session


def lock(directory, cache_dir, text=None, name="requirements.txt", **settings):
    """Lock a project whose file `name` has this text, and return the lock, its warnings and any problem."""
    if text is not None:
        (directory / name).write_text(text)
        settings["requirements"] = directory / name
    settings = {"probe": False, "lock_dir": directory / "locks", "cache_dir": cache_dir, **settings}
    given = {f"tfrig_{key}": str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    remote = SimpleNamespace(say=lambda *_: None, is_local=True, shares_cache=True)
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(
            host="box",
            goal=goals.LOCK,
            settings=parse_settings(given, None, local=True),
            remote=remote,
            run_dir=Path(scratch),
            scratch=Path(scratch),
        )
        host = pipeline.lock_all(session)
    report = host_report(host, Words())["envs"]["default"]
    locked = host.envs[0].find(Locked)
    messages = {}
    for warning in report["warnings"]:
        messages.setdefault(warning["code"], []).append(warning["message"])
    return SimpleNamespace(
        lock=locked and locked.lock,
        packages=locked and locked.lock.packages,
        stack=(report["tensorflow"], report["python"]),
        warnings={code: " ".join(texts) for code, texts in messages.items()},
        problem=next(iter(host.problems), None),
    )
