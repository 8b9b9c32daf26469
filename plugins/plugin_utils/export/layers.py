"""A generation as the layers of an image, from what changes least to what changes most. Their bytes never vary."""

import io
import json
import os
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from ...module_utils.common.errors import not_none
from ...module_utils.common.lock import Lock
from ...module_utils.store.entries import GPU_COMPONENTS, Entry, Kind, entries_of
from ...module_utils.store.manifest import SEALED_AT, Manifest
from ..base.packaging_compat import Requirement

ROOT = "/opt/tfrig"
#: A package this large has a layer of its own, while there is room: Docker allows about 120, the base's included.
LARGE, MOST_OWN_LAYERS = 1_000_000, 60
INSTALLERS = re.compile(r"bin/(pip[\d.]*|tfrig-venv)$|lib/python[\d.]+/(ensurepip/|site-packages/pip(/|-\d))")
#: A file of the store, the bytes of one that had to change, or the target of a link.
Content = Path | tuple[bytes, int] | str


@dataclass
class Layer:
    title: str
    #: By their path in ROOT.
    files: dict[str, Content] = field(default_factory=dict)

    def write(self, stream: IO[bytes]) -> None:
        files = {f"{ROOT[1:]}/{name}": content for name, content in self.files.items()}
        directories = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."}
        with tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 20, copybufsize=1 << 20) as archive:  # type: ignore[call-overload]
            for name in sorted(directories | files.keys()):
                member, content = tarfile.TarInfo(name), files.get(name)
                member.mtime, member.mode = SEALED_AT, 0o755
                if isinstance(content, Path):
                    member.size, member.mode = content.stat().st_size, content.stat().st_mode & 0o777
                    with content.open("rb") as source:
                        archive.addfile(member, source)
                elif isinstance(content, tuple):
                    member.size, member.mode = len(content[0]), content[1]
                    archive.addfile(member, io.BytesIO(content[0]))
                else:
                    member.type, member.linkname = (tarfile.SYMTYPE, content) if content else (tarfile.DIRTYPE, "")
                    archive.addfile(member)


def layers_of(generation: Path, lock: Lock, own: dict[str, bytes]) -> Iterator[Layer]:
    """`own` are further files for the generation. Of the store, only the conda prefixes that it links to come along."""
    root, inside = generation.parents[2], str(generation.relative_to(generation.parents[2]))
    has_pip = any(Requirement(line).name == "pip" for line in lock.request.get("packages", ()))
    entries, listed = entries_of(lock), not_none(Manifest.read(generation))
    titles, layers = _titles(entries, lock), defaultdict[str, dict[str, Content]](dict)
    owners: dict[int, str] = {}
    for entry in entries:
        directory = root / "store" / entry.name
        if entry.kind is not Kind.PREFIX:
            files = (Manifest.read(directory) or Manifest()).files
            owners |= {(directory / name).stat().st_ino: titles[entry] for name in files}
        elif entry is entries[0] or str(directory) in listed.links.values():
            moved = _moved(directory, not_none(Manifest.read(directory)), root)
            layers[titles[entry]] |= {f"store/{entry.name}/{x}": moved[x] for x in moved if not INSTALLERS.match(x)}
    rest = Manifest(links=listed.links)
    for name in (name for name in listed.files if has_pip or not INSTALLERS.match(name)):
        if title := owners.get((generation / name).stat().st_ino):
            layers[title][f"{inside}/{name}"] = generation / name
        else:
            rest.files[name] = listed.files[name]
    last = {x: content for x, content in _moved(generation, rest, root).items() if has_pip or not INSTALLERS.match(x)}
    links = {name: target for name, target in last.items() if isinstance(target, str)}  # A check looks for them.
    records = {"lock": lock.to_data(), "manifest": {"links": links}}
    own = own | {f".tfrig/{name}.json": json.dumps(x, indent=1, sort_keys=True).encode() for name, x in records.items()}
    last |= {name: (content, 0o555 if name.startswith("bin/") else 0o444) for name, content in own.items()}
    yield from (Layer(title, layers[title]) for title in dict.fromkeys(titles.values()) if layers[title])
    link: dict[str, Content] = {f"envs/{generation.parent.name}": f"../{inside}"}
    yield Layer("the launcher and the checks", {f"{inside}/{name}": x for name, x in last.items()} | link)


def _titles(entries: list[Entry], lock: Lock) -> dict[Entry, str]:
    """In the order of the layers."""
    groups = (*GPU_COMPONENTS, "nvcc", "python", "compiler", "cmake", "mpi", "linked")
    titles = {entry: group for group in groups for entry in entries if entry.main.component == group}
    packages = [entry for entry in entries if entry not in titles]
    packages.sort(key=lambda entry: (entry.main != lock.wheel, -entry.main.size, entry.main.name))
    packages = [entry for entry in packages if entry.main.component != "installer"]
    large = [entry for entry in packages if entry.main.size >= LARGE][:MOST_OWN_LAYERS]
    titles |= {entry: f"{entry.main.name} {entry.main.version}" for entry in large}
    return titles | {entry: "small packages" for entry in entries if entry not in titles}


def _moved(directory: Path, listed: Manifest, root: Path) -> dict[str, Content]:
    """As they would be in the image's ROOT. The bytecode of a source that changes is left out."""
    found: dict[str, Content] = {name: target.replace(str(root), ROOT) for name, target in listed.links.items()}
    old, stale = os.fsencode(root), set()
    for name, (__, __, mode) in listed.files.items():
        content = (directory / name).read_bytes()
        found[name] = (_replaced(content, old), mode) if old in content else directory / name
        stale |= {name} if old in content else set()
    return {
        x: found[x]
        for x in found
        if not (x.endswith(".pyc") and re.sub(r"__pycache__/([^.]+).*", r"\1.py", x) in stale)
    }


def _replaced(content: bytes, old: bytes) -> bytes:
    """A string in a binary keeps its room, as it does when conda puts a path there."""
    if b"\0" not in content:
        return content.replace(old, ROOT.encode())
    return re.sub(
        re.escape(old) + rb"[^\0]*", lambda x: x[0].replace(old, ROOT.encode()).ljust(len(x[0]), b"\0"), content
    )
