"""A wheel that is planned from what it holds: the user's own, a community's or one that tfrig has built."""

import json
import re
import zipfile
from dataclasses import replace
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import explained_os_errors, read_json, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ..base.packaging_compat import InvalidWheelFilename, parse_wheel_filename
from ..base.versions import agree
from ..catalog.loader import Catalog
from ..catalog.wheel import Wheel
from ..config.request import Request
from ..sources.clients import Sources
from ..sources.own_files import local_copy

#: Raised with each change to what the inspector tells, so that what it told before is not used.
FACTS_VERSION = 2
TENSORFLOW = re.compile(r"(.*\.data/purelib/)?tensorflow(_core)?/__init__\.py")


def with_own_wheel(request: Request, catalog: Catalog, sources: Sources | None) -> Request:
    if not request.has_own_wheel:
        return request
    path = local_copy("tfrig_wheel", request.wheel, request.wheel_sha256, sources)
    return request.with_inspected(read_wheel(path, request.wheel_name, "file", catalog, sources))


def check_unchanged(file: LockedFile, request: Request) -> None:
    """A wheel that was built again under the same name must not pass for the locked one."""
    path = Path(request.wheel)
    if request.has_own_wheel and path.is_file() and (found := sha256_of(path)) != file.sha256:
        message = f"{path} has sha256 {found}, and the lock wants {file.sha256}."
        raise TfrigError("hash-mismatch", message, "If you have replaced it, run with tfrig_update: true.")


def inspected_wheel(described: Wheel, file: LockedFile, catalog: Catalog, sources: Sources) -> Wheel:
    """The wheel's own facts, and of its description what a wheel does not tell."""
    wheel = read_wheel(sources.cache.path(file), file.basename, file.source, catalog, sources)
    if wheel.cuda and described.cuda and agree(wheel.cuda.cudnn, described.cuda.cudnn):
        wheel = replace(wheel, cuda=replace(wheel.cuda, cudnn=max(wheel.cuda.cudnn, described.cuda.cudnn, key=len)))
    known = {name: getattr(described, name) for name in ("origin", "cpu_flags", "waives", "lacks")}
    return replace(wheel, file=file, **known)


def read_wheel(path: Path, name: str, source: str, catalog: Catalog, sources: Sources | None) -> Wheel:
    digest = sha256_of(path)
    facts = _facts(path, name, digest, sources)
    file_name = _file_name(path, name)
    package, version, __, tags = parse_wheel_filename(file_name)
    platform = sorted(tag.platform for tag in tags)[0]
    if "linux" not in platform or "musl" in platform or facts["glibc"] is None:
        raise _unusable(name, f"is built for {platform}, and not for Linux with glibc")
    interpreters = sorted({tag.interpreter for tag in tags})
    pythons = [f"{each[2]}.{each[3:]}" for each in interpreters if each.startswith("cp")] or catalog.pythons
    waives = [wheel.waives for wheel in catalog.community if wheel.package == package and wheel.local]
    file = LockedFile(package, str(version), "tf_wheel", source, file_name, path.stat().st_size, digest)
    facts |= {"package": package, "origin": name, "file": file}
    return Wheel.from_facts(version.base_version, pythons, facts | {"waives": waives[0] if waives else ()})


def _facts(path: Path, name: str, digest: str, sources: Sources | None) -> dict[str, Any]:
    """Reading gigabytes takes a while, so the answer is kept."""
    memo = sources.cache.directory.with_name("wheels") / f"{digest}.{FACTS_VERSION}.json" if sources else None
    if memo and isinstance(known := read_json(memo), dict):
        return known
    from .inspector import inspect_wheel  # noqa: PLC0415  Few runs need pyelftools, which is slow to import.

    facts = inspect_wheel(path, name)
    if memo:
        with explained_os_errors("tfrig_cache_dir"):
            memo.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(memo, json.dumps(facts))
    return facts


def _file_name(path: Path, name: str) -> str:
    """Installers go by a wheel's name. One that a browser has renamed is made again from the metadata."""
    with zipfile.ZipFile(path) as wheel:
        if not any(map(TENSORFLOW.fullmatch, wheel.namelist())):
            raise _unusable(name, "does not hold TensorFlow")
        names = [name]
        for member in (each for each in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/WHEEL", each)):
            tag = BytesHeaderParser().parsebytes(wheel.read(member)).get("Tag")
            names.append(f"{member.partition('.dist-info')[0]}-{tag}.whl")
    for each in (each for each in names if re.fullmatch(r"\w[\w.+!-]*", each, re.ASCII)):
        try:
            parse_wheel_filename(each)
        except InvalidWheelFilename:
            continue
        return each
    raise _unusable(name, "does not say which Python and system it is for")


def _unusable(name: str, fault: str) -> TfrigError:
    return TfrigError("wheel-unusable", f"{name} {fault}.", "Give tfrig_wheel a wheel of TensorFlow for Linux.")
