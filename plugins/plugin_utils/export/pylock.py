"""A lock's Python packages as a pylock.toml. Its URLs are those of today's index or mirror, with no secret."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...module_utils.common.components import BASE_COMPONENTS, TOOLS
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.common.redaction import redact
from ...module_utils.common.text import Setting, text
from ...module_utils.net.client import Client
from ...module_utils.net.download import locate
from ...module_utils.net.fetcher import CONNECTIONS
from ..base.collection import importing
from ..config.request import Request
from ..config.secrets import unusual_parts
from ..sources.clients import Sources
from ..sources.fetch import fill_cache

HEADER = "# The Python packages of a tfrig lock. [tool.tfrig] lists what this format cannot hold.\n"
FILE_NAME = re.compile(r"pylock(\.[^.]+)?\.toml")
NAMES_SHOWN = 10


def check_destination(path: Path, content: str) -> None:
    """Refuse a name that installers would not read, and a file whose present `content` tfrig has not written."""
    if not FILE_NAME.fullmatch(path.name):
        message = f"Installers would not read {path.name}."
        raise TfrigError("bad-value", message, "Name it pylock.toml, or pylock.NAME.toml with no dot in NAME.")
    if content and 'created-by = "tfrig"' not in content:
        fix = text("Move it away, or give ", Setting("export_path"), " another path.")
        raise TfrigError("export-failed", f"{path} is there, and tfrig did not write it.", fix)


def pylock_text(lock: Lock, request: Request, sources: Sources, directory: Path) -> tuple[str, tuple[Problem, ...]]:
    """Return the text of a pylock.toml for `directory`, and warnings. A file with no public URL is copied beside it."""
    with importing("tomli-w"):
        import tomli_w  # noqa: PLC0415

    files = [file for file in lock.files if file.is_python and file.component not in TOOLS]
    files.sort(key=lambda file: file.name)
    urls = _urls([file for file in files if file_source(file.source).has_mirror], sources)
    private = [file for file, url in urls.items() if _may_hold_a_token(url, sources.mirrors.get(file.source, ""))]
    copied = private + [file for file in files if file not in urls and not file_source(file.source).is_commit]
    fill_cache(copied, request, sources)
    places = {file: {"url": redact(url)} for file, url in urls.items()}
    places |= {file: {"path": _copy_beside(file, sources, directory)} for file in copied}
    lost = _not_held(lock)
    data = {
        "lock-version": "1.0",
        "created-by": "tfrig",
        "requires-python": f"=={lock.stack.python}.*",
        "environments": [f"sys_platform == 'linux' and platform_machine == '{_arch(lock)}'"],
        "packages": [_package(file, places.get(file, {}), request) for file in files],
        "tool": {"tfrig": {"not-held": lost}},
    }
    message = f"A Python lock cannot hold {'; '.join(lost)}."
    warnings = [Problem("export-partial", message, "For all of it, install the lock itself, or export oci.")]
    if private:
        warnings.append(_copied_warning(len(private)))
    warnings += _validate(data)
    return HEADER + tomli_w.dumps(data), tuple(warnings)


def _copied_warning(count: int) -> Problem:
    message = f"The path of your mirror may hold a token, so {count} files are in wheels/ in place of their URLs."
    return Problem("export-copied", message, "For URLs, export with no mirror, or with one whose token is its login.")


def _validate(data: dict[str, Any]) -> list[Problem]:
    """Return a warning if the data breaks the specification, as the name of an old source archive can.

    It is no error, since some installers are more lenient than `packaging`.
    """
    with importing("packaging 26 or later"):
        from packaging.pylock import Pylock, PylockValidationError  # noqa: PLC0415

    try:
        Pylock.from_dict(data)
    except PylockValidationError as error:
        message = f"An installer may refuse this pylock.toml, since it breaks the specification: {error}."
        return [Problem("export-invalid", message, "If yours does, take another version of that package.")]
    return []


def _urls(files: list[LockedFile], sources: Sources) -> dict[LockedFile, str]:
    """Look up the URL of each file at its source, several at a time."""
    network = sources.network({file.source for file in files})
    clients = {source: Client(network, source) for source in network.sources}
    with ThreadPoolExecutor(2 * CONNECTIONS) as pool:
        urls = pool.map(lambda file: locate(clients[file.source], file), files)
        return dict(zip(files, urls, strict=True))


def _may_hold_a_token(url: str, mirror: str) -> bool:
    return any(part in url for part in unusual_parts(mirror))


def _arch(lock: Lock) -> str:
    """Return the architecture of a lock, which the directory of its conda packages shows."""
    return "aarch64" if any(file.file.startswith("linux-aarch64/") for file in lock.files) else "x86_64"


def _copy_beside(file: LockedFile, sources: Sources, directory: Path) -> str:
    """Copy a file from the cache into `wheels` below `directory`, and return its path from there."""
    copy = directory / "wheels" / file.basename
    copy.parent.mkdir(exist_ok=True)
    partial = copy.with_name(f".{copy.name}.part")
    shutil.copyfile(sources.cache.path(file), partial)
    partial.replace(copy)
    return os.path.relpath(copy, directory)


def _package(file: LockedFile, place: dict[str, str], request: Request) -> dict[str, Any]:
    """Return a file's entry of `packages`. `place` has its `url` or its `path`."""
    if file_source(file.source).is_commit:
        return {"name": file.name, "vcs": _vcs(file, request)}
    described = {"name": file.basename, **place, "size": file.size, "hashes": {"sha256": file.sha256}}
    if file.is_source:
        return {"name": file.name, "version": file.version, "sdist": described}
    return {"name": file.name, "version": file.version, "wheels": [described]}


def _vcs(file: LockedFile, request: Request) -> dict[str, str]:
    """Return the table of a package's repository. Its URL has no login, but for the `git@` of SSH."""
    line = next(line for line in request.git if line.origin == file.origin)
    url = re.sub(r"(?<=://)(?!git@)[^/\s]*@", "", line.url)
    table = {"type": "git", "url": url, "commit-id": file.file.partition("/")[0]}
    if line.subdirectory:
        table["subdirectory"] = line.subdirectory
    return table


def _not_held(lock: Lock) -> list[str]:
    """Return the parts of a lock for which a pylock.toml has no place, in words."""
    interpreter = next(file for file in lock.files if file.node == "python:python")
    lost = [f"Python {interpreter.version} itself"]
    components = {file.component for file in lock.files if not file.is_python} - set(BASE_COMPONENTS)
    if components:
        named = [f"{name} {lock.stack.components.get(name, '')}".strip() for name in sorted(components)]
        lost.append(f"what is no wheel ({', '.join(named)})")
    lost += [f"the patch {patch.name}, without which the GPU cannot run TensorFlow" for patch in lock.patches]
    if lock.needs.nvidia_driver:
        lost.append(f"the need for NVIDIA driver {lock.needs.nvidia_driver}")
    variables = [name for name in sorted(lock.runtime.variables) if not name.startswith("TFRIG_")]
    if lock.stack.accelerator != "cpu" or lock.runtime.linked:
        variables.append("LD_LIBRARY_PATH")
    if lock.runtime.xla_flags:
        variables.append("XLA_FLAGS")
    if variables:
        lost.append(f"the launcher's variables ({', '.join(variables)})")
    built = [file.name for file in lock.files if file.is_source and file.component not in TOOLS]
    if built:
        lost.append(f"the locked build tools of {first_few(built, NAMES_SHOWN)}")
    return [*lost, "the verification"]
