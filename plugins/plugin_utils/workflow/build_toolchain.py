"""All that a recipe needs on its builder: a lock of the tools, the source, and Bazel."""

import tarfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import Lock, LockedFile, Needs, Runtime, Stack
from ...module_utils.store import archives
from ..base.versions import parts
from ..catalog.loader import Build, Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..locker.create import Locker
from ..lockfile.text import read_lock, write_lock
from ..resolver.build_recipe import Recipe, knows_bazel
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.own_files import cached_copy
from ..sources.pypi import size_of
from .plan import resolve_or_refuse

#: Older wheels were compiled by GCC 4.8, with which no op of a later compiler is sure to agree.
FIRST_REFERENCE = "1.15.5"


@dataclass(frozen=True)
class Toolchain:
    lock: Lock
    source: LockedFile
    #: None where the lock has it.
    bazel: LockedFile | None
    bazel_version: str


def toolchain_for(
    recipe: Recipe, request: Request, target: Hardware, directory: Path, catalog: Catalog, sources: Sources
) -> Toolchain:
    """The files are in the controller's cache. The lock stays in `directory`, so a build resumes with its tools."""
    asked = request.build
    if asked.source:
        source = cached_copy("tfrig_build.source", asked.source, recipe.source_sha256, sources)
    else:
        source = _from_github("tensorflow", recipe.release, catalog, sources)
    version = asked.bazel or _bazel_version(sources.cache.path(source), source.basename) or recipe.bazel
    if not knows_bazel(version, recipe.arch, catalog):
        message = f"The source asks for Bazel {version}, of which the catalog has no hash."
        raise TfrigError("build-unavailable", message, "Give tfrig_build.bazel its path on the controller.")
    in_conda = version in catalog.read("sources")["bazel"]["conda"]
    path = directory / "toolchain.lock.txt"
    if not path.exists():
        plan = _plan(recipe, {"bazel": version} if in_conda else {}, request, target, catalog)
        lock = Locker(target, catalog, sources).lock(plan, Request(), None, (), False, with_tensorflow=False)
        write_lock(lock, path, "tfrig_cache_dir")
    if "/" in version:
        own = cached_copy("tfrig_build.bazel", version, recipe.bazel, sources)
        return Toolchain(
            read_lock(path), source, own, _bazel_version(sources.cache.path(source), source.basename) or ""
        )
    bazel = None if in_conda else _from_github("bazel", version, catalog, sources)
    return Toolchain(read_lock(path), source, bazel, version)


def reference_for(recipe: Recipe, builder: Hardware, catalog: Catalog, sources: Sources) -> Lock | None:
    """The official wheel for the CPU, on whose headers and library the rehearsal builds an op."""
    release = max(recipe.release, FIRST_REFERENCE, key=parts)
    request = Request(release, "cpu", wheel="official")
    plan = resolve(request, builder, catalog)
    if not (recipe.rehearsal and isinstance(plan, Plan)):
        return None
    return Locker(builder, catalog, sources).lock(plan, request, None, (), False)


def _plan(recipe: Recipe, bazel: dict[str, str], request: Request, target: Hardware, catalog: Catalog) -> Plan:
    """The environment's own plan, less what only its users need. `wheel` stands where TensorFlow would."""
    has_cuda = "cuda" in recipe.components
    roles = {*recipe.components, *(("nvcc", "cudnn", "nccl") if has_cuda else ())}
    extras = tuple(sorted(roles - {"cuda", "cudnn"}))
    wanted = replace(request, tensorflow=recipe.release, python=recipe.python, extras=extras, files={})
    plan = resolve_or_refuse(replace(wanted, packages=(), conda=()), target, catalog)
    builds = [replace(x, replaces=None) for x in plan.builds if x.role in roles]
    components = {name: plan.stack.components[name] for build in builds for name in (build.component, build.role)}
    return replace(
        plan,
        stack=Stack(recipe.release, "wheel", recipe.python, "cuda" if "nvcc" in roles else "cpu", components),
        needs=Needs("2.17", [], None),
        runtime=Runtime(plan.runtime.libraries if has_cuda else [], {}, []),
        builds=(*builds, Build("tf_build", recipe.release, "conda", recipe.tools | bazel)),
        requirements=recipe.packages,
        warnings=(),
        build_variables={},
    )


def _from_github(name: str, version: str, catalog: Catalog, sources: Sources) -> LockedFile:
    known = catalog.read("sources")[name]
    file = LockedFile(name, version, "", "github", known["at"].format(version=version), 0, known["sha256"][version])
    cached = sources.cache.path(file)
    size = (
        cached.stat().st_size if cached.exists() else size_of(f"{sources.url('github')}/{file.file}", sources, "github")
    )
    sources.fetch([replace(file, size=size)])
    return replace(file, size=size)


def _bazel_version(path: Path, name: str) -> str | None:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.removeprefix("./").partition("/")[2] == ".bazelversion" and (
                    stream := archive.extractfile(member)
                ):
                    return stream.readline(50).decode(errors="replace").strip()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise archives.damaged(name, error) from error
    return None
