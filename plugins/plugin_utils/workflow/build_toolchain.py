"""All that a recipe needs on its builder: a lock of the tools, the source, and Bazel."""

import tarfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import GITHUB
from ...module_utils.common.lock import Lock, LockedFile, Needs, Runtime, Stack
from ...module_utils.common.text import Setting, text
from ...module_utils.store import archives
from ..base.phrases import ON_THE_CONTROLLER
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
    """The lock of a build's tools, and the files that the builder needs beside it."""

    lock: Lock
    source: LockedFile
    #: Bazel's own file. It is None where the lock has Bazel.
    bazel: LockedFile | None
    bazel_version: str


def toolchain_for(
    recipe: Recipe, request: Request, target: Hardware, directory: Path, catalog: Catalog, sources: Sources
) -> Toolchain:
    """Get a recipe's source and Bazel into the controller's cache, and lock its other tools.

    The lock stays in `directory`, so that a build resumes with the same tools.
    """
    asked = request.build
    if asked.source:
        source = cached_copy(Setting("build.source"), asked.source, recipe.source_sha256, sources)
    else:
        source = _from_github("tensorflow", recipe.release, catalog, sources)
    version = asked.bazel or _bazel_version(source, sources) or recipe.bazel
    if not knows_bazel(version, recipe.arch, catalog):
        message = f"The source asks for Bazel {version}, of which the catalog has no hash."
        fix = text("Give ", Setting("build.bazel"), " its path", ON_THE_CONTROLLER, ".")
        raise TfrigError("build-unavailable", message, fix)
    in_conda = version in catalog.github_downloads["bazel"].conda
    path = directory / "toolchain.lock.txt"
    if not path.exists():
        plan = _plan(recipe, {"bazel": version} if in_conda else {}, request, target, catalog)
        lock = Locker(target, catalog, sources).lock(plan, Request(), None, (), refresh=False, with_tensorflow=False)
        write_lock(lock, path, Setting("cache_dir"))
    if "/" in version:
        own = cached_copy(Setting("build.bazel"), version, recipe.bazel, sources)
        return Toolchain(read_lock(path), source, bazel=own, bazel_version=_bazel_version(source, sources) or "")
    bazel = None if in_conda else _from_github("bazel", version, catalog, sources)
    return Toolchain(read_lock(path), source, bazel=bazel, bazel_version=version)


def reference_for(recipe: Recipe, builder: Hardware, catalog: Catalog, sources: Sources) -> Lock | None:
    """Lock the official wheel for the CPU, against which a rehearsal builds an op. Return None for a real build."""
    release = max(recipe.release, FIRST_REFERENCE, key=parts)
    request = Request(tensorflow=release, accelerator="cpu", wheel="official")
    plan = resolve(request, builder, catalog)
    if not (recipe.rehearsal and isinstance(plan, Plan)):
        return None
    return Locker(builder, catalog, sources).lock(plan, request, None, (), refresh=False)


def _plan(recipe: Recipe, bazel: dict[str, str], request: Request, target: Hardware, catalog: Catalog) -> Plan:
    """Return the environment's own plan, less what only its users need. The package `wheel` stands for TensorFlow."""
    has_cuda = "cuda" in recipe.components
    roles = set(recipe.components)
    if has_cuda:
        roles |= {"nvcc", "cudnn", "nccl"}
    extras = tuple(sorted(roles - {"cuda", "cudnn"}))
    wanted = replace(
        request, tensorflow=recipe.release, python=recipe.python, extras=extras, files={}, packages=(), conda=()
    )
    plan = resolve_or_refuse(wanted, target, catalog)
    builds = [replace(build, replaces=None) for build in plan.builds if build.role in roles]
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
    """Fetch a file that the catalog lists on GitHub into the controller's cache."""
    download = catalog.github_downloads[name]
    file = LockedFile(
        name=name,
        version=version,
        component="",
        source=GITHUB.name,
        file=download.at.format(version=version),
        size=0,
        sha256=download.sha256[version],
    )
    cached = sources.cache.path(file)
    if cached.exists():
        file = replace(file, size=cached.stat().st_size)
    else:
        file = replace(file, size=size_of(f"{sources.url(GITHUB.name)}/{file.file}", sources, GITHUB.name))
    sources.fetch([file])
    return file


def _bazel_version(source: LockedFile, sources: Sources) -> str | None:
    """Return the version of Bazel that an archive of TensorFlow's source asks for, if it does."""
    try:
        with tarfile.open(sources.cache.path(source)) as archive:
            for member in archive:
                below_top = member.name.removeprefix("./").partition("/")[2]
                stream = archive.extractfile(member) if below_top == ".bazelversion" else None
                if stream:
                    return stream.readline(50).decode(errors="replace").strip()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise archives.damaged(source.basename, error) from error
    return None
