"""The controller as a host of the workflow. Its operations run in this process."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.text import Text
from ...module_utils.ops.base import Host, Operation, serve
from ...module_utils.store.root import ROOT_SETTING
from ..config.settings import Settings

Reply = TypeVar("Reply")


def local_host(settings: Settings) -> Host:
    """Return what the operations on this machine follow. Its cache is the controller's."""
    return Host(
        root_dir=settings.root,
        shared_cache=str(settings.cache_dir),
        keeps_downloads=settings.keeps_downloads,
        check_hashes=settings.check_hashes,
        venvs=settings.venvs,
    )


def run_in_this_process(host: Host, operation: Operation[Reply]) -> Reply:
    """Run an operation on the controller, as a host's module would, and return its reply."""
    users_umask = os.umask(0o022)  # An operation sets its own, which must not apply to the project's files.
    try:
        reply: Reply | Problem = loads(serve(dumps([host, operation])))
    finally:
        os.umask(users_umask)
    if isinstance(reply, Problem):
        raise TfrigError.of(reply)
    return reply


class LocalRemote:
    """The `Remote` of this machine. `root_named_by` is what its errors tell the user to change for another ROOT."""

    is_local = True
    shares_cache = True

    def __init__(
        self, settings: Settings, dry: bool, say: Callable[[Text, str], None], root_named_by: Text = ROOT_SETTING
    ) -> None:
        self._host = replace(local_host(settings), dry=dry, root_named_by=root_named_by)
        self._say = say

    def call(self, operation: Operation[Reply]) -> Reply:
        return run_in_this_process(self._host, operation)

    def upload(self, path: Path) -> str:
        return str(path)

    def download(self, path: str, target: Path) -> None:
        shutil.copyfile(path, target)

    def say(self, step: Text, transfers: str = "") -> None:
        self._say(step, transfers)
