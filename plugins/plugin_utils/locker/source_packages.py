"""What it takes to build the packages of a lock that have no wheel."""

from dataclasses import dataclass
from functools import partial

from ...module_utils.common.lock import CONDA_PACKAGES, Lock, LockedFile, SourceBuild
from ..base.packaging_compat import Requirement, canonicalize_name
from ..base.versions import within
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..resolver.model import Plan
from ..sources.clients import Sources
from ..sources.indexes import OwnIndexes
from ..sources.pypi import Target, pypi_files
from ..sources.resolution import Pins, PypiWant, resolve_packages
from ..sources.sdist import SourceNeeds, headers_included, needs_of
from .user_packages import UserPackages

#: Every build gets these. Older setuptools asks for wheel only once the build has begun.
USUAL_TOOLS = ("setuptools", "wheel")
#: What is compiled against one version of these may not load with another, so a build gets the environment's own.
SHARED = frozenset({"numpy", "scipy", "torch"})
#: Horovod links the libraries of these components.
LINKED = ("mpi", "nccl", "nvcc")


@dataclass(frozen=True)
class SourceBuilds:
    """How each source package of a lock is built, and the files of all their tools."""

    builds: dict[str, SourceBuild]
    tools: list[LockedFile]
    need_compiler: bool


def source_builds(
    plan: Plan, files: list[LockedFile], old: Lock | None, target: Target, user: UserPackages, catalog: Catalog
) -> SourceBuilds:
    """Plan the builds of the source packages among `files`. Each gets tools of its own, since their bounds differ."""
    indexes = user.indexes
    sources = indexes.sources
    packages = [file for file in files if file.is_source]
    sources.fetch(packages)
    shared = {file.name for file in files if file.name in SHARED} | {plan.stack.package}
    builds = {}
    need_compiler = False
    # Most packages ask for the same tools, which are resolved once.
    tools_by_input: dict[str, Pins] = {}
    for file in packages:
        needs = needs_of(sources.cache.path(file))
        names = {line: _package_of(line, plan) for line in _build_requirements(file, needs, catalog)}
        want = PypiWant(
            requirements=sorted(line for line, name in names.items() if name not in shared),
            preferred=_preferred_tools(file, needs, old, target, catalog),
            excluded=tuple(shared),
        )
        if repr(want) not in tools_by_input:
            tools_by_input[repr(want)] = resolve_packages(want, target, sources)
        is_compiled = needs.has_c and file.name not in catalog.compiling.optional_extensions
        need_compiler |= is_compiled
        against = shared.intersection(names.values())
        imports_more = any(Requirement(line).name != "setuptools" for line in needs.undeclared)
        # uv installs a wheel with bad bounds, and no such source package. So that one is built in a step of its own.
        if is_compiled or against or imports_more or needs.has_bad_bounds:
            against |= shared & {plan.stack.package, "numpy"}
        has_conda_packages = user.request.conda_packages or user.conda.from_conda
        if is_compiled and (has_conda_packages or _includes_a_known_header(file, sources, catalog)):  # It may link one.
            against.add(CONDA_PACKAGES)
        variables = plan.build_variables.get(file.name, {})
        if variables:
            against.update(name for name in LINKED if name in plan.stack.components)
        builds[file.name] = SourceBuild(tools_by_input[repr(want)], sorted(against), variables)
    return SourceBuilds(builds, _tool_files(list(tools_by_input.values()), target, indexes), need_compiler)


def _includes_a_known_header(file: LockedFile, sources: Sources, catalog: Catalog) -> bool:
    return not headers_included(sources.cache.path(file)).isdisjoint(catalog.native.headers)


def _build_requirements(file: LockedFile, needs: SourceNeeds, catalog: Catalog) -> list[str]:
    """Return the lines that a package's build needs, with the catalog's bounds on the tools of this version."""
    lines = [*USUAL_TOOLS, *needs.declared, *needs.undeclared]
    for versions, bound in catalog.compiling.build_bounds.items():
        concerned = Requirement(versions)
        if file.name == concerned.name and file.version in concerned.specifier:
            lines.append(bound)
    return lines


def _package_of(line: str, plan: Plan) -> str:
    """Return the package of the environment that a build requirement would mean."""
    name = canonicalize_name(Requirement(line).name).removeprefix("oldest-supported-")
    return plan.stack.package if name in PACKAGES else name


def _preferred_tools(file: LockedFile, needs: SourceNeeds, old: Lock | None, target: Target, catalog: Catalog) -> Pins:
    """Return the earlier lock's tools, and else the last versions before a change that broke packages of that age."""
    preferred = {
        tool.name: tool.version
        for tool in catalog.compiling.preferred_tools
        if str(needs.day) < tool.before and within(target.series, tool.pythons)
    }
    if old:
        preferred |= {tool.name: tool.version for tool in old.tools_of(file)}
    return preferred


def _tool_files(tool_sets: list[Pins], target: Target, indexes: OwnIndexes) -> list[LockedFile]:
    """Return the file of every version of a tool that some build needs, once."""
    adopt = partial(indexes.adopt, target.series)
    files = []
    for position, pins in enumerate(tool_sets):
        if pins not in tool_sets[:position]:
            files += pypi_files(pins, dict.fromkeys(pins, "build_tool"), target, indexes.sources, adopt)
    return list(dict.fromkeys(files))
