"""A wheel that is planned from what it holds: the user's own, a community's or one that tfrig has built."""

import json
import re
import zipfile
from dataclasses import replace
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import SUPPLIED
from ...module_utils.common.fs import explained_os_errors, read_json, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Set, Setting, text
from ...module_utils.net.cache import CACHE_DIR
from ..base.packaging_compat import InvalidWheelFilename, parse_wheel_filename
from ..base.versions import agree
from ..catalog.loader import Catalog
from ..catalog.wheel import Wheel
from ..config.request import Request
from ..resolver.model import Discovered
from ..sources.clients import Sources
from ..sources.own_files import local_copy

#: Raise this with each change to the facts that the inspector returns, so that cached ones are not used.
FACTS_VERSION = 2
TENSORFLOW = re.compile(r"(.*\.data/purelib/)?tensorflow(_core)?/__init__\.py")


def with_own_wheel(discovered: Discovered, request: Request, catalog: Catalog, sources: Sources | None) -> Discovered:
    """Add the wheel that a request names by its path or URL, if it does, to what is known of the request."""
    if not request.has_own_wheel:
        return discovered
    path = local_copy(Setting("wheel"), request.wheel, request.wheel_sha256, sources)
    return discovered.with_inspected(read_wheel(path, request.wheel_name, SUPPLIED.name, catalog, sources), request)


def check_unchanged(file: LockedFile, request: Request) -> None:
    """Refuse the user's wheel if it is not the locked one, as when it was built again under the same name."""
    path = Path(request.wheel)
    if not (request.has_own_wheel and path.is_file()):
        return
    found = sha256_of(path)
    if found != file.sha256:
        message = f"{path} has sha256 {found}, and the lock wants {file.sha256}."
        raise TfrigError("hash-mismatch", message, text("If you have replaced it, ", Set("update", True), "."))


def inspected_wheel(described: Wheel, file: LockedFile, catalog: Catalog, sources: Sources) -> Wheel:
    """Return a cached wheel as it is, and from the catalog's description only what a wheel does not tell."""
    wheel = read_wheel(sources.cache.path(file), file.basename, file.source, catalog, sources)
    if wheel.cuda and described.cuda and agree(wheel.cuda.cudnn, described.cuda.cudnn):
        wheel = replace(wheel, cuda=replace(wheel.cuda, cudnn=max(wheel.cuda.cudnn, described.cuda.cudnn, key=len)))
    return replace(
        wheel,
        file=file,
        origin=described.origin,
        cpu_flags=described.cpu_flags,
        waives=described.waives,
        lacks=described.lacks,
    )


def read_wheel(path: Path, name: str, source: str, catalog: Catalog, sources: Sources | None) -> Wheel:
    """Return the wheel of TensorFlow at `path`. The user knows it as `name`, and a lock would give it `source`."""
    digest = sha256_of(path)
    facts = _facts(path, name, digest, sources)
    file_name = _file_name(path, name)
    package, version, __, tags = parse_wheel_filename(file_name)
    platform = min(tag.platform for tag in tags)
    if "linux" not in platform or "musl" in platform or facts["glibc"] is None:
        raise _unusable(name, f"is built for {platform}, and not for Linux with glibc")
    interpreters = sorted({tag.interpreter for tag in tags})
    pythons = [f"{tag[2]}.{tag[3:]}" for tag in interpreters if tag.startswith("cp")] or catalog.pythons
    waives = next((wheel.waives for wheel in catalog.community if wheel.package == package and wheel.local), ())
    file = LockedFile(
        name=package,
        version=str(version),
        component="tf_wheel",
        source=source,
        file=file_name,
        size=path.stat().st_size,
        sha256=digest,
    )
    facts |= {"package": package, "origin": name, "file": file, "waives": waives}
    return Wheel.from_facts(version.base_version, pythons, facts)


def _facts(path: Path, name: str, digest: str, sources: Sources | None) -> dict[str, Any]:
    """Return what the inspector finds in a wheel. Reading gigabytes takes a while, so the answer is cached."""
    record = sources.cache.directory.with_name("wheels") / f"{digest}.{FACTS_VERSION}.json" if sources else None
    cached = read_json(record) if record else None
    if isinstance(cached, dict):
        return cached
    from .inspector import inspect_wheel  # noqa: PLC0415  Few runs need pyelftools, which is slow to import.

    facts = inspect_wheel(path, name)
    if record:
        with explained_os_errors(CACHE_DIR):
            record.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(record, json.dumps(facts))
    return facts


def _file_name(path: Path, name: str) -> str:
    """Return a valid name for a wheel, since installers go by it. If a browser has spoilt it, the metadata gives it."""
    with zipfile.ZipFile(path) as wheel:
        if not any(map(TENSORFLOW.fullmatch, wheel.namelist())):
            raise _unusable(name, "does not hold TensorFlow")
        names = [name]
        for member in wheel.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/WHEEL", member):
                tag = BytesHeaderParser().parsebytes(wheel.read(member)).get("Tag")
                names.append(f"{member.partition('.dist-info')[0]}-{tag}.whl")
    if valid := next(filter(_is_wheel_name, names), None):
        return valid
    raise _unusable(name, "does not say which Python and system it is for")


def _is_wheel_name(name: str) -> bool:
    if not re.fullmatch(r"\w[\w.+!-]*", name, re.ASCII):
        return False
    try:
        parse_wheel_filename(name)
    except InvalidWheelFilename:
        return False
    return True


def _unusable(name: str, fault: str) -> TfrigError:
    fix = text("Give ", Setting("wheel"), " a wheel of TensorFlow for Linux.")
    return TfrigError("wheel-unusable", f"{name} {fault}.", fix)
