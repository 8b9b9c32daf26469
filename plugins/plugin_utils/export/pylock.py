"""A lock's Python packages as a pylock.toml. Its URLs are those of today's index or mirror, with no secret."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import TOOLS, Lock, LockedFile
from ...module_utils.common.redaction import redact
from ...module_utils.net.cache import CONNECTIONS, locate
from ...module_utils.net.client import Client
from ..base.collection import needed
from ..config.request import Request
from ..config.secrets import unusual_parts
from ..sources.clients import Sources
from ..sources.fetch import ON_THE_CONTROLLER, fill_cache

HEADER = "# The Python packages of a tfrig lock. [tool.tfrig] lists what this format cannot hold.\n"
FILE_NAME = re.compile(r"pylock(\.[^.]+)?\.toml")


def check_destination(path: Path, text: str) -> None:
    if not FILE_NAME.fullmatch(path.name):
        message = f"Installers would not read {path.name}."
        raise TfrigError("bad-value", message, "Name it pylock.toml, or pylock.NAME.toml with no dot in NAME.")
    if text and 'created-by = "tfrig"' not in text:
        message = f"{path} is there, and tfrig did not write it."
        raise TfrigError("export-failed", message, "Move it away, or set tfrig_export_path.")


def pylock_text(lock: Lock, request: Request, sources: Sources, directory: Path) -> tuple[str, tuple[Problem, ...]]:
    files = sorted((x for x in lock.files if x.is_python and x.component not in TOOLS), key=lambda file: file.name)
    urls = _urls([file for file in files if file.source not in ON_THE_CONTROLLER], sources)
    private = [file for file, url in urls.items() if _may_hold_a_token(url, sources.mirrors.get(file.source, ""))]
    copied = [*private, *(file for file in files if file.source in ON_THE_CONTROLLER and file.source != "git")]
    fill_cache(copied, request, sources)
    places = {file: {"url": redact(url)} for file, url in urls.items()}
    places |= {file: {"path": _beside(file, sources, directory)} for file in copied}
    packages = [_package(file, places.get(file, {}), request) for file in files]
    lost = _not_held(lock)
    data = {
        **{"lock-version": "1.0", "created-by": "tfrig", "requires-python": f"=={lock.stack.python}.*"},
        **{"environments": [f"sys_platform == 'linux' and platform_machine == '{_arch(lock)}'"], "packages": packages},
        "tool": {"tfrig": {"not-held": lost}},
    }
    message = f"A Python lock cannot hold {'; '.join(lost)}."
    warnings = [Problem("export-partial", message, "For all of it, install the lock itself, or export oci.")]
    if private:
        message = (
            f"The path of your mirror may hold a token, so {len(private)} files are in wheels/ in place of their URLs."
        )
        fix = "For URLs, export with no mirror, or with one whose token is its login."
        warnings.append(Problem("export-copied", message, fix))
    return HEADER + needed("tomli_w", "tomli-w").dumps(data), tuple(warnings)


def _urls(files: list[LockedFile], sources: Sources) -> dict[LockedFile, str]:
    network = sources.network({file.source for file in files})
    clients = {source: Client(network, source) for source in network.sources}
    with ThreadPoolExecutor(2 * CONNECTIONS) as pool:
        return dict(zip(files, pool.map(lambda file: locate(clients[file.source], file), files), strict=True))


def _may_hold_a_token(url: str, mirror: str) -> bool:
    return any(part in url for part in unusual_parts(mirror))


def _arch(lock: Lock) -> str:
    return "aarch64" if any(file.file.startswith("linux-aarch64/") for file in lock.files) else "x86_64"


def _beside(file: LockedFile, sources: Sources, directory: Path) -> str:
    """A file that has no public URL is copied to where the pylock.toml is."""
    copy = directory / "wheels" / file.basename
    copy.parent.mkdir(exist_ok=True)
    part = Path(shutil.copyfile(sources.cache.path(file), copy.with_name(f".{copy.name}.part")))
    return os.path.relpath(part.replace(copy), directory)


def _package(file: LockedFile, place: dict[str, str], request: Request) -> dict[str, Any]:
    if file.source == "git":
        line = next(line for line in request.git if line.origin == file.origin)
        inside = {"subdirectory": line.subdirectory} if line.subdirectory else {}
        url, commit = re.sub(r"(?<=://)(?!git@)[^/\s]*@", "", line.url), file.file.partition("/")[0]
        return {"name": file.name, "vcs": {"type": "git", "url": url, "commit-id": commit, **inside}}
    described = {"name": file.basename, **place, "size": file.size, "hashes": {"sha256": file.sha256}}
    return {
        "name": file.name,
        "version": file.version,
        **({"sdist": described} if file.is_source else {"wheels": [described]}),
    }


def _not_held(lock: Lock) -> list[str]:
    stack, interpreter = lock.stack, next(file for file in lock.files if file.name == "python")
    others = {x.component for x in lock.files if not x.is_python} - {"installer", "python"}
    named = [f"{name} {stack.components.get(name, '')}".strip() for name in sorted(others)]
    variables = [name for name in sorted(lock.runtime.variables) if not name.startswith("TFRIG_")]
    variables += ["LD_LIBRARY_PATH"] * (stack.accelerator != "cpu" or bool(lock.runtime.linked))
    built = [file.name for file in lock.files if file.is_source and file.component not in TOOLS]
    lost = {
        f"Python {interpreter.version} itself": True,
        f"what is no wheel ({', '.join(named)})": bool(named),
        f"the need for NVIDIA driver {lock.needs.nvidia_driver}": bool(lock.needs.nvidia_driver),
        f"the launcher's variables ({', '.join(variables)})": bool(variables),
        f"the locked build tools of {first_few(built, 10)}": bool(built),
        "the verification": True,
    }
    return [what for what, applies in lost.items() if applies]
