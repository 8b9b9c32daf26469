"""This machine, as a host of the workflow. Its operations run in this process."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.ops.base import Host, Operation, serve
from ..config.settings import Settings

Reply = TypeVar("Reply")


class LocalRemote:
    is_local = shares_cache = True

    def __init__(self, settings: Settings, dry: bool, say: Callable[[str], None]) -> None:
        self._host = Host(settings.root, str(settings.cache_dir), settings.check_hashes, dry, settings.venvs)
        self._say = say

    def call(self, operation: Operation[Reply]) -> Reply:
        users = os.umask(0o022)  # It is the host's to set, but not for the project's own files.
        try:
            reply = loads(serve(dumps([self._host, operation])))
        finally:
            os.umask(users)
        if isinstance(reply, Problem):
            raise TfrigError.of(reply)
        return cast(Reply, reply)

    def upload(self, path: Path) -> str:
        return str(path)

    def download(self, path: str, target: Path) -> None:
        shutil.copyfile(path, target)

    def say(self, text: str) -> None:
        self._say(text)
