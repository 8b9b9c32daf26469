"""A generation as the layers of an image, from what changes least to what changes most. Their bytes never vary."""

import io
import json
import os
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TypeVar

from ...module_utils.common.components import GPU_COMPONENTS
from ...module_utils.common.errors import not_none
from ...module_utils.common.lock import Lock
from ...module_utils.generation.assemble import HEADERS
from ...module_utils.store.entries import Entry, Kind, entries_of
from ...module_utils.store.manifest import SEALED_AT, Manifest, walk
from ..base.packaging_compat import Requirement

T = TypeVar("T")
ROOT = "/opt/tfrig"
#: Each of these components has one layer, in this order, below those of the Python packages.
COMPONENT_LAYERS = (*GPU_COMPONENTS, "nvcc", "python", "compiler", "cmake", "mpi", "linked", "conda")
#: A package this large has a layer of its own, while there is room: Docker allows about 120, the base's included.
LARGE = 1_000_000
MOST_OWN_LAYERS = 60
BUFFER_SIZE = 1 << 20
#: An image is not meant to be changed, so it has no files that match this, unless the user has asked for pip.
INSTALLERS = re.compile(r"bin/(pip[\d.]*|tfrig-venv)$|lib/python[\d.]+/(ensurepip/|site-packages/pip(/|-\d))")


class NewFile(NamedTuple):
    """A file that the image has with other bytes than the store, or that only the image has."""

    content: bytes
    mode: int


#: A member of a layer is a file of the store, a new file, or the target of a link.
Content = Path | NewFile | str


@dataclass
class Layer:
    """One layer of an image."""

    title: str
    #: Each key is a path in ROOT.
    files: dict[str, Content] = field(default_factory=dict)

    def write(self, stream: IO[bytes]) -> None:
        """Write the layer as a tar archive, with its members sorted and with one time for all."""
        files = {f"{ROOT[1:]}/{name}": content for name, content in self.files.items()}
        directories = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."}
        with tarfile.open(fileobj=stream, mode="w|", bufsize=BUFFER_SIZE, copybufsize=BUFFER_SIZE) as archive:  # type: ignore[call-overload]
            for name in sorted(directories | files.keys()):
                _add_member(archive, name, files.get(name))


def _add_member(archive: tarfile.TarFile, name: str, content: Content | None) -> None:
    """Add a file or a link, or a directory where there is no content."""
    member = tarfile.TarInfo(name)
    member.mtime = SEALED_AT
    member.mode = 0o755
    if isinstance(content, Path):
        status = content.stat()
        member.size = status.st_size
        member.mode = status.st_mode & 0o777
        with content.open("rb") as source:
            archive.addfile(member, source)
    elif isinstance(content, NewFile):
        member.size = len(content.content)
        member.mode = content.mode
        archive.addfile(member, io.BytesIO(content.content))
    elif content:
        member.type = tarfile.SYMTYPE
        member.linkname = content
        archive.addfile(member)
    else:
        member.type = tarfile.DIRTYPE
        archive.addfile(member)


def layers_of(generation: Path, lock: Lock, own: dict[str, bytes]) -> Iterator[Layer]:
    """Yield the layers that hold a generation, to which `own` adds further files.

    Of the store, only the conda prefixes that the generation links to come along.
    """
    root = generation.parents[2]
    inside = str(generation.relative_to(root))
    manifest = not_none(Manifest.read(generation))
    has_pip = any(Requirement(line).name == "pip" for line in lock.request.get("packages", ()))
    kept = manifest
    if not has_pip:
        kept = Manifest(files=_without_installers(manifest.files), links=_without_installers(manifest.links))
    entries = entries_of(lock)
    titles = _titles(entries, lock)
    layers = {title: Layer(title) for title in titles.values()}

    for entry in entries:
        directory = root / "store" / entry.name
        is_used = entry is entries[0] or str(directory) in manifest.links.values()
        if entry.kind is Kind.PREFIX and is_used:
            files = _without_installers(_relocated(directory, not_none(Manifest.read(directory)), root))
            layers[titles[entry]].files |= {f"store/{entry.name}/{name}": file for name, file in files.items()}

    not_from_the_store = Manifest(links=dict(kept.links))
    for entry in entries:
        directory = root / "store" / entry.name
        for name, target in kept.links.items():
            if target == str(directory / HEADERS):  # The image has the files themselves there.
                del not_from_the_store.links[name]
                headers = {f"{inside}/{name}/{file}": Path(item.path) for file, item in walk(target)}
                layers[titles[entry]].files |= headers

    title_of_inode = _titles_by_inode(entries, titles, root)
    for name, listed in kept.files.items():
        title = title_of_inode.get((generation / name).stat().st_ino)
        if title:
            layers[title].files[f"{inside}/{name}"] = generation / name
        else:
            not_from_the_store.files[name] = listed

    last = _last_layer(generation, not_from_the_store, lock, own)
    yield from (layer for layer in layers.values() if layer.files)
    yield last


def _last_layer(generation: Path, manifest: Manifest, lock: Lock, own: dict[str, bytes]) -> Layer:
    """Return the layer of what assembly has written, with the generation's records and the environment's link."""
    root = generation.parents[2]
    inside = generation.relative_to(root)
    files = _relocated(generation, manifest, root)
    links = {name: target for name, target in files.items() if isinstance(target, str)}  # A check looks for them.
    records = {".tfrig/lock.json": _as_json(lock.to_data()), ".tfrig/manifest.json": _as_json({"links": links})}
    for name, content in (own | records).items():
        files[name] = NewFile(content, mode=0o555 if name.startswith("bin/") else 0o444)
    layer = Layer("the launcher and the checks", {f"{inside}/{name}": file for name, file in files.items()})
    layer.files[f"envs/{generation.parent.name}"] = f"../{inside}"
    return layer


def _as_json(record: object) -> bytes:
    return json.dumps(record, indent=1, sort_keys=True).encode()


def _without_installers(by_path: dict[str, T]) -> dict[str, T]:
    return {path: item for path, item in by_path.items() if not INSTALLERS.match(path)}


def _titles(entries: list[Entry], lock: Lock) -> dict[Entry, str]:
    """Return the title of each entry's layer, in the order of the layers."""
    titles = {entry: name for name in COMPONENT_LAYERS for entry in entries if entry.main.component == name}
    packages = [entry for entry in entries if entry not in titles and entry.main.component != "installer"]
    packages.sort(key=lambda entry: (entry.main != lock.wheel, -entry.main.size, entry.main.name))
    large = [entry for entry in packages if entry.main.size >= LARGE][:MOST_OWN_LAYERS]
    titles |= {entry: f"{entry.main.name} {entry.main.version}" for entry in large}
    return titles | {entry: "small packages" for entry in entries if entry not in titles}


def _titles_by_inode(entries: list[Entry], titles: dict[Entry, str], root: Path) -> dict[int, str]:
    """Return the title of the layer for each file of the store to which a generation may have a hard link."""
    found = {}
    for entry in entries:
        if entry.kind is Kind.PREFIX:
            continue
        directory = root / "store" / entry.name
        for name in (Manifest.read(directory) or Manifest()).files:
            found[(directory / name).stat().st_ino] = titles[entry]
    return found


def _relocated(directory: Path, manifest: Manifest, root: Path) -> dict[str, Content]:
    """Return a manifest's files and links with the image's ROOT in place of `root`.

    The bytecode of a source that changes is left out.
    """
    found: dict[str, Content] = {name: target.replace(str(root), ROOT) for name, target in manifest.links.items()}
    old_root = os.fsencode(root)
    changed = set()
    for name, (__, __, mode) in manifest.files.items():
        content = (directory / name).read_bytes()
        if old_root in content:
            found[name] = NewFile(_with_image_root(content, old_root), mode)
            changed.add(name)
        else:
            found[name] = directory / name
    return {name: content for name, content in found.items() if not _is_bytecode_of(name, changed)}


def _is_bytecode_of(name: str, sources: set[str]) -> bool:
    return name.endswith(".pyc") and re.sub(r"__pycache__/([^.]+).*", r"\1.py", name) in sources


def _with_image_root(content: bytes, old_root: bytes) -> bytes:
    """Replace ROOT in a file. A string in a binary keeps its length, as it does when conda puts a path there."""
    if b"\0" not in content:
        return content.replace(old_root, ROOT.encode())

    def padded(string: re.Match[bytes]) -> bytes:
        return string[0].replace(old_root, ROOT.encode()).ljust(len(string[0]), b"\0")

    return re.sub(re.escape(old_root) + rb"[^\0]*", padded, content)
