"""An image while it is put together. skopeo reads the base in any form, and checks and writes the result."""

import json
import os
import re
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, Any

from ...module_utils.common import commands
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import last_lines, truncate
from ...module_utils.common.fs import remove, sha256_of
from ...module_utils.store.manifest import SEALED_AT
from ..sources.clients import Sources

STANDARD, OURS = "org.opencontainers.image.", "tfrig.lock"
LAYER = "application/vnd.oci.image.layer.v1.tar"
CREATED = datetime.fromtimestamp(SEALED_AT, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
ARCHES = {"amd64": "x86_64", "arm64": "aarch64"}
#: What an environment leaves to the base.
NEEDED = {"glibc": r"libc\.so\.6", "libstdc++": r"libstdc\+\+\.so\.6", "a shell": r"sh"}
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Base:
    arch: str
    glibc: str
    lacks: list[str]
    is_ours: bool


class Image:
    """Its layers are not compressed, so its digest depends on no version of gzip."""

    def __init__(self, directory: Path, base: str, sources: Sources) -> None:
        self._directory, self._blobs, self._sources = directory, directory / "blobs", sources
        directory.mkdir()
        self._skopeo("--dest-decompress", "--format=oci", self._base(base), f"dir:{self._blobs}")
        remove(directory / "base.tar")
        self._manifest = json.loads((self._blobs / "manifest.json").read_bytes())
        self._config = json.loads(self._blob(self._manifest["config"]).read_bytes())
        self._config["config"] = self._config.get("config") or {}
        self._config["history"] = self._config.get("history") or [{} for __ in self._manifest["layers"]]

    def _base(self, base: str) -> str:
        """skopeo would split a path at a colon."""
        link, path = self._directory / "base.tar", Path(os.path.expanduser(base))
        if path.is_file():
            link.symlink_to(path.absolute())
        else:
            status, said = commands.run("docker", "save", f"--output={link}", "--", base, variables=dict(os.environ))
            if status:
                message = f"The base {truncate(base)} is no file, and Docker cannot give it: {last_lines(said, 1)}"
                raise TfrigError("export-failed", message, "Run docker pull first, or give the path of an archive.")
        try:
            with tarfile.open(link) as archive:
                names = set(map(os.path.normpath, archive.getnames()))
        except (tarfile.TarError, EOFError):
            names = set()
        if not names & {"manifest.json", "index.json"}:
            fix = "Give a whole file of `docker save`, `podman save` or `skopeo copy`, and none of `docker export`."
            raise TfrigError("export-failed", f"{truncate(base)} is not the archive of an image.", fix)
        return f"{'docker' if 'manifest.json' in names else 'oci'}-archive:{link}"

    def survey(self) -> Base:
        glibc, names = "0", set()
        for layer in self._manifest["layers"]:
            with tarfile.open(self._blob(layer)) as archive:
                for member in archive:
                    names.add(name := member.name.rpartition("/")[2])
                    if member.isfile() and re.fullmatch(r"libc(\.so\.6|-[\d.]+\.so)", name):
                        found = re.search(rb"release version (\d+\.\d+)", archive.extractfile(member).read())  # type: ignore[union-attr]
                        glibc = found[1].decode() if found else glibc
        lacks = [what for what, pattern in NEEDED.items() if not any(re.fullmatch(pattern, name) for name in names)]
        arch, labels = self._config["architecture"], self._config["config"].get("Labels") or {}
        return Base(ARCHES.get(arch, arch), glibc, lacks, OURS in labels)

    def add(self, title: str, write: Callable[[IO[bytes]], None]) -> None:
        with (self._blobs / "new").open("wb") as stream:
            write(stream)
        described = self._keep()
        self._manifest["layers"].append({"mediaType": LAYER, **described})
        self._config["rootfs"]["diff_ids"].append(described["digest"])
        self._config["history"].append({"created": CREATED, "created_by": f"tfrig: {title}"})

    def write(self, archive: Path, tag: str, labels: dict[str, str], variables: dict[str, str]) -> str:
        """Gives the digest. With a volume at /tmp, TensorFlow has a place to write on a read-only root."""
        own = self._config["config"]
        earlier = dict(line.partition("=")[::2] for line in own.get("Env") or ())
        variables = {**variables, **earlier, "PATH": f"{variables['PATH']}:{earlier.get('PATH', USUAL_PATH)}"}
        standard = {STANDARD + name: value for name, value in {**labels, "created": CREATED}.items()}
        others = {name: x for name, x in (own.get("Labels") or {}).items() if not name.startswith(STANDARD)}
        own["Env"], own["Labels"] = (
            list(map("=".join, variables.items())),
            others | standard | {OURS: labels["revision"]},
        )
        own["Volumes"] = {**(own.get("Volumes") or {}), "/tmp": {}}  # noqa: S108
        own["Cmd"] = own.get("Cmd") if own.get("Entrypoint") else ["python"]
        (self._blobs / "new").write_text(json.dumps({**self._config, "created": CREATED}, sort_keys=True))
        manifest = {**self._manifest, "config": {**self._manifest["config"], **self._keep()}, "annotations": standard}
        (self._blobs / "manifest.json").write_text(json.dumps(manifest, sort_keys=True))
        layout = self._directory / "layout"
        self._skopeo(
            "--preserve-digests", "--dest-oci-accept-uncompressed-layers", f"dir:{self._blobs}", f"oci:{layout}:{tag}"
        )
        remove(self._blobs)
        # Docker before 25 reads only this list.
        config, *layers = ("blobs/" + x["digest"].replace(":", "/") for x in (manifest["config"], *manifest["layers"]))
        (layout / "manifest.json").write_text(json.dumps([{"Config": config, "RepoTags": [tag], "Layers": layers}]))
        digest = str(json.loads((layout / "index.json").read_bytes())["manifests"][0]["digest"])
        _pack(layout, archive)
        return digest

    def _blob(self, described: dict[str, Any]) -> Path:
        return self._blobs / str(described["digest"]).partition(":")[2]

    def _keep(self) -> dict[str, Any]:
        new = self._blobs / "new"
        described = {"digest": f"sha256:{sha256_of(new)}", "size": new.stat().st_size}
        new.rename(self._blob(described))
        return described

    def _skopeo(self, *arguments: str) -> None:
        command = [
            self._sources.program("skopeo"),
            "--insecure-policy",
            f"--tmpdir={self._directory}",
            "copy",
            "--quiet",
        ]
        status, said = commands.run(*command, *arguments)
        if status:
            fix = "Check that TMPDIR has room, and that the base holds one whole image."
            raise TfrigError("export-failed", f"skopeo could not copy the image: {last_lines(said, 2)}", fix)


def _pack(layout: Path, archive: Path) -> None:
    """Each file goes as it is packed, which halves the room that this needs."""
    with tarfile.open(archive, "w", copybufsize=1 << 20) as packed:  # type: ignore[call-overload]
        for path in sorted(layout.rglob("*")):
            member = tarfile.TarInfo(str(path.relative_to(layout)))
            if path.is_dir():  # Apptainer makes no directory that the archive does not list.
                member.type, member.mode = tarfile.DIRTYPE, 0o755
                packed.addfile(member)
                continue
            member.size = path.stat().st_size
            with path.open("rb") as stream:
                packed.addfile(member, stream)
            path.unlink()
