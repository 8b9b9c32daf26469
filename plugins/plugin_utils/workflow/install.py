"""The steps that fill a host's cache and store, and that make and switch generations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...module_utils.common.errors import known
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import first_few, human_size
from ...module_utils.net.cache import Transfer, transfers_from_data, transfers_to_data
from ...module_utils.net.client import Network
from ...module_utils.store.entries import GPU_COMPONENTS, Entry, Kind, entries_for
from ...module_utils.store.store import files_in
from ..base.collection import COLLECTION
from ..lockfile.text import ORDER, TOOLS
from ..sources.clients import Sources
from ..sources.fetch import fill_cache, is_sent
from .results import Env, Remote, Run
from .upload import chunks

#: The fetcher reports back after this long: soon at first, then less often, since each call reconnects.
FIRST_SLICE_SECONDS, LONGEST_SLICE_SECONDS = 3.0, 10.0
NAMES_SHOWN = 3
ALONGSIDE = 2


@dataclass(frozen=True)
class Installer:
    run: Run
    remote: Remote
    sources: Sources

    def survey(self, env: Env, component: str | None) -> None:
        """Learn what the store lacks, and refuse where it will not fit. A role on its own asks for its own part."""
        if env.missing is None or self.run.standalone:
            claim = {"node": self.run.host, "lock": env.lock_path.name} if self.run.shared and env.lock_path else None
            answer = self.remote.call(
                "survey",
                self.run.root,
                environment=env.name,
                lock=env.locked.to_data(),
                component=component,
                claim=claim,
            )
            env.missing = answer["missing"]
            files = sorted(files_in(missing_entries(env)), key=lambda file: (ORDER.index(file.component), -file.size))
            env.transfers = {file: Transfer(received=answer["received"][file.sha256]) for file in files}
            env.downloads = [file for file in files if env.transfers[file].received < file.size]
            if not self.run.dry:  # A damaged bundle, or a file that is gone, is found before anything is installed.
                self._bring(env, [file for file in env.downloads if is_sent(file, self.sources)])

    def _bring(self, env: Env, files: list[LockedFile]) -> None:
        fill_cache(files, known(env.request), self.sources, self.remote.say)

    def send(self, transfers: dict[LockedFile, Transfer], progress: Callable[[], str]) -> None:
        """From the controller's cache, which has them."""
        received = {file: transfer.received for file, transfer in transfers.items()}
        for chunk in [] if self.remote.shares_cache else chunks(received):
            self.remote.say(progress())
            self.remote.send(self.run.root, chunk)
            for file, __, end in chunk:
                transfers[file].received, transfers[file].done = end, end == file.size

    def _network(self, env: Env) -> Network:
        """Cached files are only checked, which needs no URL."""
        fetched = (file for file in env.downloads if not env.transfers[file].done and not is_sent(file, self.sources))
        return self.sources.network({file.source for file in fetched})

    def _fetch(self, env: Env, files: list[LockedFile]) -> None:
        """Bring `files` into the cache, and check them."""
        seconds = FIRST_SLICE_SECONDS
        while now := {file: each for file, each in env.transfers.items() if file in files and not each.done}:
            if sent := {
                file: each for file, each in now.items() if is_sent(file, self.sources) and each.received < file.size
            }:
                self._bring(env, list(sent))
                self.send(
                    sent,
                    lambda: f"sending {_named([x for x in files if not env.transfers[x].done], env)}; {_progress(env)}",
                )
            if downloads := [file for file in now if file in env.downloads and file not in sent]:
                self.remote.say(f"fetching {_named(downloads, env)}; {_progress(env)}")
            if all(transfer.done for transfer in now.values()):
                return
            later = {file: each for file, each in _unfinished(env).items() if file not in now and not each.url}
            answer = self.remote.call(
                "fetch",
                self.run.root,
                self._network(env),
                now=transfers_to_data(now),
                later=transfers_to_data(later),
                seconds=seconds,
            )
            env.transfers.update(transfers_from_data(answer["transfers"]))
            # A cached file that failed its check has to be fetched after all.
            env.downloads += [f for f in now if env.transfers[f].received < f.size and f not in env.downloads]
            seconds = min(2 * seconds, LONGEST_SLICE_SECONDS)

    def install(self, env: Env, role: str) -> dict[str, Any]:
        """Put one role's component into the store. Gives its version and where it is."""
        component = component_of(role, env)
        self.survey(env, component)
        entries = missing_entries(env, component)
        self._fetch(env, files_in(entries))
        if len(entries) == 1 and not self.run.standalone:  # One file is unpacked by one core. Let the others work too.
            others = (x for x in missing_entries(env) if x not in entries and x.main.component in GPU_COMPONENTS)
            ready = (x for x in others if x.kind is Kind.WHEEL and env.transfers[x.main].done)
            entries += sorted(ready, key=lambda x: -x.estimated_size)[:ALONGSIDE]
        answer: dict[str, Any] = {"installed": [], "paths": [], "library_paths": []}
        if entries:
            progress = f"; {_progress(env)}" if env.downloads else ""
            self.remote.say(f"installing {_named([entry.main for entry in entries], env)}{progress}")
        if entries or self.run.standalone:
            answer = self.remote.call(
                "install",
                self.run.root,
                self._network(env),
                environment=env.name,
                lock=env.locked.to_data(),
                component=component,
                missing=[entry.name for entry in entries],
                later=transfers_to_data(_unfinished(env)),
                keep=self.run.standalone,
            )
            env.transfers.update(transfers_from_data(answer.pop("transfers")))
        env.missing = [name for name in env.missing or [] if name not in {entry.name for entry in entries}]
        stack = env.locked.stack
        versions = {"python": stack.python, "tf_wheel": stack.tensorflow, **stack.components}
        return {"version": versions.get(role), "variables": env.locked.runtime.variables, **answer}

    def provide(self, env: Env) -> None:
        """A generation that tfrig itself needs for a while. It never goes live."""
        self.survey(env, None)
        for component in dict.fromkeys(x.component for x in env.locked.files if x.component not in TOOLS):
            self.install(env, component)
        self.assemble(env)

    def release(self, env: Env) -> None:
        """Leave that generation to gc."""
        self.remote.call("release", self.run.root, environment=env.name, lock=env.locked.to_data())

    def assemble(self, env: Env) -> bool:
        if env.generation is not None:
            return False
        arguments = {"environment": env.name, "lock": env.locked.to_data(), "programs": generation_programs()}
        answer = self.remote.call("assemble", self.run.root, None, **arguments)
        env.generation = answer["generation"]
        return True

    def switch(self, env: Env) -> bool:
        answer = self.remote.call("switch", self.run.root, environment=env.name, generation=env.generation)
        env.status, env.switched = "ok", bool(answer["switched"])
        return bool(answer["changed"])


def generation_programs() -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in COLLECTION.glob("roles/activate/files/*.py")}


def component_of(role: str, env: Env) -> str:
    """MKL-DNN comes inside TensorFlow's wheel."""
    return "tf_wheel" if role == "mkl_dnn" and role in env.locked.stack.components else role


def missing_entries(env: Env, component: str | None = None) -> list[Entry]:
    return [entry for entry in entries_for(env.locked.to_data(), component) if entry.name in (env.missing or ())]


def bytes_to_fetch(env: Env) -> int:
    return sum(file.size - env.transfers[file].received for file in env.downloads)


def _unfinished(env: Env) -> dict[LockedFile, Transfer]:
    return {file: transfer for file, transfer in env.transfers.items() if not transfer.done}


def _named(files: list[LockedFile], env: Env) -> str:
    """The largest few, each with how far it is."""
    names = []
    for file in sorted(files, key=lambda file: -file.size)[:NAMES_SHOWN]:
        transfer = env.transfers[file]
        share = f" ({100 * transfer.received // file.size}%)" if transfer.received and not transfer.done else ""
        names.append(f"{file.name} {file.version}{share}")
    return first_few(names, NAMES_SHOWN, len(files))


def _progress(env: Env) -> str:
    total = sum(file.size for file in env.downloads)
    received = total - bytes_to_fetch(env)
    return f"fetched {human_size(received)} of {human_size(total)} ({100 * received // total}%)"
