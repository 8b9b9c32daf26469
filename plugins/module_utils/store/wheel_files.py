"""What the store reads in a wheel, and what it mends there before uv unpacks it."""

from __future__ import annotations

import base64
import re
import shutil
import zipfile
from pathlib import Path

from ..common.components import GPU_COMPONENTS
from ..common.file_sources import file_source
from ..common.fs import sha256_of
from ..common.lock import LockedFile
from . import archives

RECORD_ROW = re.compile(r"([^,]+),sha256=([\w-]{43}),(\d+)", re.ASCII)
OFFICIAL_WHEELS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")


def recorded_hashes(file: LockedFile, unpacked: Path) -> dict[str, tuple[int, str]]:
    """Return the size and sha256 of each unpacked file by the wheel's own RECORD, which the lock's hash covers.

    Only TensorFlow's and NVIDIA's wheels are trusted, which hold nearly all of the bytes. Others are often patched by
    hand. So were the first releases of TensorFlow, which shows in their metadata. For all those, return nothing.
    """
    is_official = file.component in GPU_COMPONENTS or file.name in OFFICIAL_WHEELS
    if not (is_official and file_source(file.source).is_python_index):
        return {}
    recorded = {}
    for record in unpacked.glob("site-packages/*.dist-info/RECORD"):
        for line in record.read_text(encoding="utf-8").splitlines():
            if row := RECORD_ROW.fullmatch(line):
                name, digest, size = row.groups()
                recorded[f"site-packages/{name}"] = (int(size), base64.urlsafe_b64decode(f"{digest}=").hex())
    for name, (__, sha256) in recorded.items():
        if ".dist-info/" in name and (unpacked / name).is_file() and sha256_of(unpacked / name) != sha256:
            return {}
    return recorded


def prepare(link: Path, file: LockedFile) -> None:
    """Refuse a wheel that is damaged or unsafe. If it has a second set of metadata, replace `link` by a copy without.

    Intel's older wheels are the official ones with such a second set, for which uv would refuse them.
    """
    try:
        with zipfile.ZipFile(link) as wheel:
            names = wheel.namelist()
            outside = next(filter(archives.leads_outside, names), None)
            if outside:
                raise archives.unsafe(file.basename, outside)
            dist_infos = {name.partition("/")[0] for name in names if re.match(r"[^/]+\.dist-info/", name)}
            if len(dist_infos) == 2 and file.dist_info in dist_infos:
                (other,) = dist_infos - {file.dist_info}
                link.unlink()
                _copy_without(wheel, link, dropped=other, kept=file.dist_info)
    except zipfile.BadZipFile as error:
        raise archives.damaged(file.basename, error) from error


def _copy_without(wheel: zipfile.ZipFile, target: Path, dropped: str, kept: str) -> None:
    """Copy a wheel without one of its `.dist-info` directories. That package's `.data` goes to the one that is kept."""
    old_data = dropped.replace(".dist-info", ".data/")
    new_data = kept.replace(".dist-info", ".data/")
    with zipfile.ZipFile(target, "w") as copy:
        for member in wheel.infolist():
            if member.filename.startswith(dropped):
                continue
            stored = archives.as_stored(member, re.sub(f"^{re.escape(old_data)}", new_data, member.filename))
            with wheel.open(member) as content, copy.open(stored, "w") as stream:
                if member.filename == f"{kept}/RECORD":
                    stream.write(re.sub(rb"(?m)^" + re.escape(old_data.encode()), new_data.encode(), content.read()))
                else:
                    shutil.copyfileobj(content, stream, 1 << 20)
