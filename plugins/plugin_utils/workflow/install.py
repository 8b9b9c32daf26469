"""lock -> store entries -> generation -> switch."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import not_none
from ...module_utils.common.lock import ORDER, TOOLS, Lock
from ...module_utils.generation.ownership import Claim
from ...module_utils.ops.generation import Assemble, Release, Switch
from ...module_utils.ops.install import FetchAndInstall, FindMissing, Install, Installed
from ...module_utils.store.entries import BASE_COMPONENTS, Entry, built_entries, entries_for, entries_of
from ...module_utils.store.schedule import in_order, stage_of
from ...module_utils.store.store import files_in
from ..config.request import Request
from .programs import generation_programs
from .results import Assembled, Installing, Live, Locked, Machine, Named, Stage, Verified
from .session import Session
from .source_builds import install_built
from .transfer import LONGEST_SLICE_SECONDS, Downloads

#: In the order in which they are installed. Each has a role of its name.
COMPONENTS = ("python", "rocm", "cuda", "cudnn", "nccl", "tensorrt", "nvcc", "mpi", "tf_wheel")


class ComponentInstalled(Installing):
    """As `Installing`, and what became of the latest component."""

    changed: bool
    library_paths: list[str]


def component_of(role: str) -> str:
    """MKL-DNN is inside TensorFlow's wheel."""
    return "tf_wheel" if role == "mkl_dnn" else role


def find_missing(
    session: Session, machine: Machine, env: Stage, component: str | None = None, request: Request | None = None
) -> Installing:
    """A damaged bundle, a file that is gone or a disk that is too small is found before anything is installed."""
    locked = env.locked
    claim = Claim(session.host, Path(locked.path).name) if machine.shared and locked.path else None
    missing = session.remote.call(FindMissing(env.name, locked.lock, component, claim))
    sizes = {file.sha256: file.size for file in locked.lock.files}
    downloads = tuple(digest for digest, each in missing.transfers.items() if each.received < sizes[digest])
    result = Installing(locked, missing.entries, missing.transfers, downloads)
    if not session.dry:
        files = Downloads(session, result, request or session.request(env.name))
        files.gather(files.unfinished)
    return result


def install(
    session: Session,
    _machine: Machine,
    env: Installing,
    component: str,
    keep: bool = False,
    request: Request | None = None,
) -> ComponentInstalled:
    """With `keep`, the component is used without a generation, and gc spares it all the same."""
    lock, files = env.locked.lock, Downloads(session, env, request or session.request(env.name))
    needed = entries_for(lock, component)
    names = [entry.name for entry in needed if entry.name in env.missing]
    entries = [entry for entry in needed if entry.name in names and entry.name not in env.early]
    reply = Installed(bool(entries), [], files.transfers)
    if needed and not session.dry:
        files.fetch(files_in(entries))
        if entries:
            session.remote.say(f"installing {files.named([entry.main for entry in entries])}{files.progress}")
        built = [entry for entry in built_entries(lock) if entry in entries]
        plain = tuple(entry.name for entry in entries if entry not in built)
        operation = Install(env.name, lock, component, plain, files.unfinished, files.transfers, files.network, keep)
        reply = session.remote.call(replace(operation, keep=keep and not built))
        for entry in built:
            install_built(session, env.name, lock, entry, generation_programs())
            reply = replace(reply, changed=True)
        if keep and built:
            session.remote.call(replace(operation, entries=(), later=()))
    missing = tuple(name for name in env.missing if name not in names)
    changed, downloads = reply.changed or any(map(env.early.get, names)), tuple(files.downloads)
    return ComponentInstalled(
        env.before, missing, reply.transfers, downloads, changed, reply.library_paths, early=env.early
    )


def install_together(session: Session, _machine: Machine, env: Installing, components: Collection[str]) -> Installing:
    """All of these components at once, which keeps the network and every core busy.

    What the controller must send, or what is built in the environment, is left to `install`.
    """
    lock, files = env.locked.lock, Downloads(session, env, session.request(env.name))
    wanted = {entry for component in components for entry in entries_for(lock, component) if not entry.against}
    entries, finished = in_order(x for x in entries_of(lock) if x in wanted and x.name in env.missing), dict(env.early)
    # The others need these, and a file that is gone stops the run here.
    files.fetch(files_in([entry for entry in entries if entry.main.component in BASE_COMPONENTS]))
    while left := _within_reach([entry for entry in entries if entry.name not in finished], files):
        session.remote.say(f"installing {files.named([entry.main for entry in left])}{files.progress}")
        names, needed = tuple(entry.name for entry in left), tuple(files_in(left))
        operation = FetchAndInstall(
            env.name, lock, names, needed, files.transfers, files.network, LONGEST_SLICE_SECONDS
        )
        reply = session.remote.call(operation)
        files.advanced(reply.transfers, needed)
        finished |= reply.finished
        if all(name in finished for name in names):
            session.remote.say(f"installed {files.named([entry.main for entry in left])}{files.progress}")
    return replace(env, transfers=files.transfers, downloads=tuple(files.downloads), early=finished)


def _within_reach(entries: list[Entry], files: Downloads) -> list[Entry]:
    """None that needs one which is not."""
    far = [entry for entry in entries if not all(map(files.is_within_reach, entry.files))]
    return [x for x in entries if x not in far and all(stage_of(x) <= stage_of(other) for other in far)]


def assemble(session: Session, _machine: Machine, env: Stage) -> Assembled:
    operation = Assemble(env.name, env.locked.lock, generation_programs(), env.locked.replaces_live)
    reply = session.remote.call(operation)
    return Assembled(env.locked, reply.generation, warnings=reply.warnings)


def switch(session: Session, _machine: Machine, env: Verified) -> Live:
    reply = session.remote.call(Switch(env.name, not_none(env.find(Assembled)).generation))
    return Live(env, reply.switched, reply.published, reply.path)


@contextlib.contextmanager
def temporary_generation(
    session: Session, machine: Machine, name: str, lock: Lock, request: Request | None = None
) -> Iterator[Assembled]:
    """One that tfrig itself needs for a while. It never goes live, and is then left to gc."""
    request, own = request or Request(), {file.component for file in lock.files}
    env = find_missing(session, machine, Locked(Named(None, name), lock), request=request)
    for component in (component for component in ORDER if component in own and component not in TOOLS):
        env = install(session, machine, env, component, request=request)
    try:
        yield assemble(session, machine, env)
    finally:
        session.remote.call(Release(name, lock))


def bytes_to_fetch(env: Installing) -> int:
    sizes = {file.sha256: file.size for file in env.locked.lock.files}
    return sum(sizes[digest] - env.transfers[digest].received for digest in env.downloads)
