"""What it takes to build the packages of a lock that have no wheel."""

from dataclasses import dataclass
from functools import partial

from ...module_utils.common.lock import Lock, LockedFile, SourceBuild
from ..base.packaging_compat import Requirement, canonicalize_name
from ..base.versions import shortened, within
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..resolver.model import Plan
from ..sources.indexes import OwnIndexes
from ..sources.pypi import PypiWant, Target, pypi_files, resolve_packages
from ..sources.sdist import SourceNeeds, needs_of

#: For a package that names none. Older setuptools asks for wheel only once the build has begun.
USUAL_TOOLS = ["setuptools", "wheel"]
#: What is compiled against one version of these may not load with another, so a build gets the environment's own.
SHARED = ("numpy", "scipy", "torch")
#: Horovod links their libraries.
LINKED = ("mpi", "nccl", "nvcc")


@dataclass(frozen=True)
class SourceBuilds:
    builds: dict[str, SourceBuild]
    tools: list[LockedFile]
    need_compiler: bool


def source_builds(
    plan: Plan, files: list[LockedFile], old: Lock | None, target: Target, indexes: OwnIndexes, catalog: Catalog
) -> SourceBuilds:
    """`files` are the lock's Python packages. Each source package gets tools of its own, since their bounds differ."""
    data, sources, names = catalog.read("compiling"), indexes.sources, {file.name for file in files}
    packages = [file for file in files if file.is_source]
    sources.fetch(packages)
    shared, builds, need_compiler = (names & {*SHARED}) | {plan.stack.package}, {}, False
    solved: dict[str, dict[str, str]] = {}
    for file in packages:
        needs = needs_of(sources.cache.path(file))
        bounds = [bound for line, bound in data["build_bounds"].items() if _is(file, Requirement(line))]
        lines = {line: _name_of(line, plan) for line in (*USUAL_TOOLS, *needs.declared, *needs.undeclared, *bounds)}
        own = sorted(line for line, name in lines.items() if name not in shared)
        want = PypiWant(own, {}, _preferred(file, needs, old, target, catalog), {}, excluded=tuple(shared))
        if repr(want) not in solved:
            solved[repr(want)] = resolve_packages(want, target, sources)
        is_compiled = needs.has_c and file.name not in data["optional_extensions"]
        against = shared.intersection(lines.values())
        if is_compiled or against or {x for x in needs.undeclared if Requirement(x).name != "setuptools"}:
            against |= {plan.stack.package, *({"numpy"} & names)}
        variables = plan.build_variables.get(file.name, {})
        against.update(name for name in LINKED if variables and name in plan.stack.components)
        builds[file.name] = SourceBuild(solved[repr(want)], sorted(against), variables)
        need_compiler |= is_compiled
    sets = {repr(pins): pins for pins in solved.values()}.values()
    adopt = partial(indexes.adopt, target.series)
    tools = (x for pins in sets for x in pypi_files(pins, dict.fromkeys(pins, "build_tool"), target, sources, adopt))
    return SourceBuilds(builds, list(dict.fromkeys(tools)), need_compiler)


def _is(file: LockedFile, line: Requirement) -> bool:
    return file.name == line.name and file.version in line.specifier


def _name_of(line: str, plan: Plan) -> str:
    name = canonicalize_name(Requirement(line).name).removeprefix("oldest-supported-")
    return plan.stack.package if name in PACKAGES else name


def _preferred(
    file: LockedFile, needs: SourceNeeds, old: Lock | None, target: Target, catalog: Catalog
) -> dict[str, str]:
    """Those of the earlier lock, else the last versions before a change that broke the packages of their time."""
    preferred = {
        each["name"]: each["version"]
        for each in catalog.read("compiling")["preferred_tools"]
        if str(needs.day) < each.get("before", "9") and within(shortened(target.python, 2), each.get("pythons", ">=0"))
    }
    return preferred | ({x.name: x.version for x in old.tools_of(file)} if old else {})
