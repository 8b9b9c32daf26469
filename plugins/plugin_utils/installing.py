"""The steps that fill a host's cache and store, and that make and switch generations."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass
from typing import Any

from ..module_utils.cache import Transfer
from ..module_utils.entries import Entry, entries_for
from ..module_utils.locked_file import LockedFile
from ..module_utils.problems import human_size
from ..module_utils.store import files_in
from .run import Env, Remote, Run
from .sources import Sources

#: The fetcher reports back after this long: soon at first, then less often, since each call reconnects.
FIRST_SLICE_SECONDS, LONGEST_SLICE_SECONDS = 3.0, 10.0


@dataclass(frozen=True)
class Installer:
    run: Run
    remote: Remote
    sources: Sources

    def survey(self, env: Env, component: str | None) -> None:
        """Learn what the store lacks, and refuse where it will not fit. A role on its own asks for its own part."""
        assert env.lock
        if env.missing is None or self.run.standalone:
            answer = self.remote.call("survey", self.run.root, lock=env.lock.to_data(), component=component)
            env.missing, env.unfetched = answer["missing"], answer["received"]

    def fetch(self, env: Env, component: str | None) -> bool:
        """Bring into the cache the files of the missing entries. True if any had to be downloaded."""
        self.survey(env, component)
        files = [file for file in files_in(missing_entries(env, component)) if file.sha256 in env.unfetched]
        transfers = {file: Transfer(received=env.unfetched[file.sha256]) for file in files}
        # Cached files are only checked, which needs no address. One that fails the check is fetched in the next slice.
        wanted = absent = [file for file in files if transfers[file].received < file.size]
        if wanted:
            self.remote.say(f"fetching {_count(wanted)}, {human_size(bytes_to_fetch(env))}")
        started, before, seconds = time.monotonic(), _received(transfers), FIRST_SLICE_SECONDS
        while waiting := [file for file in files if not transfers[file].done]:
            answer = self.remote.call(
                "fetch",
                self.run.root,
                self.sources.network({file.source for file in wanted}),
                files=[file.to_data() for file in waiting],
                transfers=[asdict(transfers[file]) for file in waiting],
                seconds=seconds,
            )
            transfers.update({file: Transfer(**each) for file, each in zip(waiting, answer["transfers"], strict=True)})
            if shown := {file: transfers[file] for file in files if transfers[file].url or file in absent}:
                self.remote.say(_progress(shown, (_received(transfers) - before) / (time.monotonic() - started)))
            wanted = [file for file in waiting if not transfers[file].done]
            seconds = min(2 * seconds, LONGEST_SLICE_SECONDS)
        env.unfetched = {
            sha256: size for sha256, size in env.unfetched.items() if sha256 not in {f.sha256 for f in files}
        }
        return any(transfer.url for transfer in transfers.values())

    def install(self, env: Env, component: str) -> dict[str, Any]:
        """Put one component into the store. Gives its version and where it is."""
        assert env.lock
        self.fetch(env, component)
        entries = missing_entries(env, component)
        answer: dict[str, Any] = {"installed": [], "paths": [], "library_paths": []}
        if entries:
            self.remote.say(f"installing {_count(files_in(entries))} for {component}")
        if entries or self.run.standalone:
            answer = self.remote.call(
                "install",
                self.run.root,
                lock=env.lock.to_data(),
                component=component,
                missing=[entry.name for entry in entries],
                keep=f"{env.name}.{component}" if self.run.standalone else None,
            )
        env.missing = [name for name in env.missing or [] if name not in {entry.name for entry in entries}]
        stack = env.lock.stack
        versions = {"python": stack.python, "tf_wheel": stack.tensorflow, **stack.components}
        return {"version": versions.get(component), **answer}

    def assemble(self, env: Env) -> bool:
        assert env.lock
        if env.generation is not None:
            return False
        answer = self.remote.call("assemble", self.run.root, environment=env.name, lock=env.lock.to_data())
        env.generation = answer["generation"]
        return True

    def switch(self, env: Env) -> bool:
        answer = self.remote.call("switch", self.run.root, environment=env.name, generation=env.generation)
        env.status, env.switched = "ok", bool(answer["switched"])
        return env.switched


def missing_entries(env: Env, component: str | None = None) -> list[Entry]:
    assert env.lock
    return [entry for entry in entries_for(env.lock.to_data(), component) if entry.name in (env.missing or ())]


def bytes_to_fetch(env: Env) -> int:
    files = files_in(missing_entries(env))
    return sum(file.size - env.unfetched[file.sha256] for file in files if file.sha256 in env.unfetched)


def _count(files: list[LockedFile]) -> str:
    return files[0].basename if len(files) == 1 else f"{len(files)} files"


def _received(transfers: dict[LockedFile, Transfer]) -> int:
    return sum(transfer.received for transfer in transfers.values())


def _progress(transfers: dict[LockedFile, Transfer], rate: float) -> str:
    received, total = _received(transfers), sum(file.size for file in transfers)
    line = f"fetched {human_size(received)} of {human_size(total)} ({100 * received // total}%, {human_size(rate)}/s)"
    moving = [file for file, transfer in transfers.items() if transfer.received and not transfer.done]
    names = [f"{file.name} {100 * transfers[file].received // file.size}%" for file in moving]
    return f"{line}: {', '.join(names)}" if names else line
