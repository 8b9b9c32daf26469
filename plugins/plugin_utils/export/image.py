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
from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.formatting import last_lines, truncate
from ...module_utils.common.fs import remove, sha256_of
from ...module_utils.store.manifest import SEALED_AT
from ..sources.clients import Sources

STANDARD_PREFIX = "org.opencontainers.image."
#: This label marks an image that tfrig has made.
OUR_LABEL = "tfrig.lock"
LAYER_TYPE = "application/vnd.oci.image.layer.v1.tar"
CREATED = datetime.fromtimestamp(SEALED_AT, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
ARCHES = {"amd64": "x86_64", "arm64": "aarch64"}
#: An environment leaves these to the base. Each is recognized by a pattern for the name of a file.
NEEDED_FROM_BASE = {"glibc": r"libc\.so\.6", "libstdc++": r"libstdc\+\+\.so\.6", "a shell": r"sh"}
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Base:
    """What a base image offers an environment."""

    arch: str
    glibc: str
    #: These are the keys of `NEEDED_FROM_BASE` that it does not have.
    lacks: list[str]
    #: Whether tfrig has made it, so that it holds an environment already.
    is_ours: bool


class Image:
    """A base image to which layers are added. They are not compressed, so its digest depends on no version of gzip."""

    def __init__(self, directory: Path, base: str, sources: Sources) -> None:
        self._directory = directory
        self._blobs = directory / "blobs"
        self._sources = sources
        directory.mkdir()
        self._skopeo_copy("--dest-decompress", "--format=oci", self._base_archive(base), f"dir:{self._blobs}")
        remove(directory / "base.tar")
        self._manifest = json.loads((self._blobs / "manifest.json").read_bytes())
        self._config = json.loads(self._blob(self._manifest["config"]).read_bytes())
        self._config["config"] = self._config.get("config") or {}
        self._config["history"] = self._config.get("history") or [{} for __ in self._manifest["layers"]]

    def _base_archive(self, base: str) -> str:
        """Put the base at a path of ours, since skopeo would split one at a colon. Return skopeo's name for it."""
        archive = self._directory / "base.tar"
        path = Path(os.path.expanduser(base))
        if path.is_file():
            archive.symlink_to(path.absolute())
        else:
            _docker_save(base, archive)
        names = _names_in(archive)
        if "manifest.json" in names:
            return f"docker-archive:{archive}"
        if "index.json" in names:
            return f"oci-archive:{archive}"
        fix = "Give a whole file of `docker save`, `podman save` or `skopeo copy`, and none of `docker export`."
        raise TfrigError("export-failed", f"{truncate(base)} is not the archive of an image.", fix)

    def survey(self) -> Base:
        """Read the layers of the base, and return what it offers."""
        glibc = "0"
        names = set()
        for layer in self._manifest["layers"]:
            with tarfile.open(self._blob(layer)) as archive:
                for member in archive:
                    name = member.name.rpartition("/")[2]
                    names.add(name)
                    if member.isfile() and re.fullmatch(r"libc(\.so\.6|-[\d.]+\.so)", name):
                        glibc = _glibc_version(not_none(archive.extractfile(member))) or glibc
        lacks = [
            what for what, pattern in NEEDED_FROM_BASE.items() if not any(re.fullmatch(pattern, name) for name in names)
        ]
        arch = self._config["architecture"]
        labels = self._config["config"].get("Labels") or {}
        return Base(arch=ARCHES.get(arch, arch), glibc=glibc, lacks=lacks, is_ours=OUR_LABEL in labels)

    def add(self, title: str, write: Callable[[IO[bytes]], None]) -> None:
        """Add a layer, whose tar archive `write` writes to a stream."""
        with (self._blobs / "new").open("wb") as stream:
            write(stream)
        descriptor = self._keep_new_blob()
        self._manifest["layers"].append({"mediaType": LAYER_TYPE, **descriptor})
        self._config["rootfs"]["diff_ids"].append(descriptor["digest"])
        self._config["history"].append({"created": CREATED, "created_by": f"tfrig: {title}"})

    def write(self, archive: Path, tag: str, labels: dict[str, str], variables: dict[str, str]) -> str:
        """Write the image as an archive that is both OCI's and Docker's, and return its digest."""
        standard = {STANDARD_PREFIX + name: value for name, value in (labels | {"created": CREATED}).items()}
        self._configure(standard | {OUR_LABEL: labels["revision"]}, variables)
        (self._blobs / "new").write_text(json.dumps(self._config | {"created": CREATED}, sort_keys=True))
        config = self._manifest["config"] | self._keep_new_blob()
        manifest = self._manifest | {"config": config, "annotations": standard}
        (self._blobs / "manifest.json").write_text(json.dumps(manifest, sort_keys=True))
        layout = self._directory / "layout"
        self._skopeo_copy(
            "--preserve-digests", "--dest-oci-accept-uncompressed-layers", f"dir:{self._blobs}", f"oci:{layout}:{tag}"
        )
        remove(self._blobs)
        # Docker before 25 reads only this list.
        layers = [_path_in_layout(layer) for layer in manifest["layers"]]
        for_docker = {"Config": _path_in_layout(config), "RepoTags": [tag], "Layers": layers}
        (layout / "manifest.json").write_text(json.dumps([for_docker]))
        digest = str(json.loads((layout / "index.json").read_bytes())["manifests"][0]["digest"])
        _pack(layout, archive)
        return digest

    def _configure(self, labels: dict[str, str], variables: dict[str, str]) -> None:
        """Set how a container starts. The base's variables win over ours, but our PATH comes before its own."""
        config = self._config["config"]
        of_base = {}
        for line in config.get("Env") or ():
            name, __, value = line.partition("=")
            of_base[name] = value
        merged = variables | of_base | {"PATH": f"{variables['PATH']}:{of_base.get('PATH', USUAL_PATH)}"}
        config["Env"] = [f"{name}={value}" for name, value in merged.items()]
        earlier = config.get("Labels") or {}
        config["Labels"] = {name: value for name, value in earlier.items() if not name.startswith(STANDARD_PREFIX)}
        config["Labels"] |= labels
        # With a volume at /tmp, TensorFlow has a place to write on a read-only root.
        config["Volumes"] = (config.get("Volumes") or {}) | {"/tmp": {}}  # noqa: S108
        config["Cmd"] = config.get("Cmd") if config.get("Entrypoint") else ["python"]

    def _blob(self, descriptor: dict[str, Any]) -> Path:
        return self._blobs / str(descriptor["digest"]).partition(":")[2]

    def _keep_new_blob(self) -> dict[str, Any]:
        """Name the file `new` by its digest, and return its descriptor."""
        new = self._blobs / "new"
        descriptor = {"digest": f"sha256:{sha256_of(new)}", "size": new.stat().st_size}
        new.rename(self._blob(descriptor))
        return descriptor

    def _skopeo_copy(self, *arguments: str) -> None:
        skopeo = self._sources.program("skopeo")
        scratch = f"--tmpdir={self._directory}"
        status, output = commands.run(skopeo, "--insecure-policy", scratch, "copy", "--quiet", *arguments)
        if status:
            fix = "Check that TMPDIR has room, and that the base holds one whole image."
            raise TfrigError("export-failed", f"skopeo could not copy the image: {last_lines(output, 2)}", fix)


def _docker_save(image: str, archive: Path) -> None:
    status, output = commands.run("docker", "save", f"--output={archive}", "--", image, variables=dict(os.environ))
    if status:
        message = f"The base {truncate(image)} is no file, and Docker cannot give it: {last_lines(output, 1)}"
        raise TfrigError("export-failed", message, "Run docker pull first, or give the path of an archive.")


def _names_in(path: Path) -> set[str]:
    """Return the names in a tar archive, or none if the file is not a whole one."""
    try:
        with tarfile.open(path) as archive:
            return {os.path.normpath(name) for name in archive.getnames()}
    except (tarfile.TarError, EOFError):
        return set()


def _glibc_version(library: IO[bytes]) -> str | None:
    found = re.search(rb"release version (\d+\.\d+)", library.read())
    return found[1].decode() if found else None


def _path_in_layout(descriptor: dict[str, Any]) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def _pack(layout: Path, archive: Path) -> None:
    """Pack a directory into an archive. Each file is removed once it is packed, which halves the room needed."""
    with tarfile.open(archive, "w", copybufsize=1 << 20) as packed:  # type: ignore[call-overload]
        for path in sorted(layout.rglob("*")):
            member = tarfile.TarInfo(str(path.relative_to(layout)))
            if path.is_dir():  # Apptainer makes no directory that the archive does not list.
                member.type = tarfile.DIRTYPE
                member.mode = 0o755
                packed.addfile(member)
                continue
            member.size = path.stat().st_size
            with path.open("rb") as stream:
                packed.addfile(member, stream)
            path.unlink()
