"""The programs and libraries of conda-forge that the user has named, or that the user's packages need."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import CONDA_PACKAGES, LockedFile, conda_node
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import Requirement
from ..config import values
from ..config.hardware import Hardware
from ..sources.clients import Sources
from ..sources.conda import CondaSolution, UnsolvableError, names_on_channel, solve_prefix
from ..sources.resolution import Graph
from .native_needs import NativeNeed
from .user_packages import UserPackages

PROTOC = "libprotobuf"
#: A process has one copy of each of these. It is that of Python's prefix, if that has one.
ONE_PER_PROCESS = ("libstdcxx", "libgcc")
NAMES_SHOWN = 20


@dataclass(frozen=True)
class CondaPrefix:
    """What conda-forge adds to a lock."""

    files: list[LockedFile] = field(default_factory=list)
    #: These two are the fields of `Runtime`.
    programs: list[str] = field(default_factory=list)
    supplied: dict[str, str] = field(default_factory=dict)
    #: The nodes of the packages that the user has named.
    named: list[str] = field(default_factory=list)
    #: What the Python packages need of these, and these of each other.
    dependencies: Graph = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)


def refuse_unknown_names(user: UserPackages) -> None:
    """Refuse an entry of the setting `conda_packages` that conda-forge lacks."""
    wanted = _of_the_setting(user)
    if not wanted:
        return
    known = names_on_channel(user.hardware, user.indexes.sources)
    for name in wanted.keys() - set(known):
        message = text(Setting("conda_packages"), f" names {name}, which conda-forge does not have for {user.arch}.")
        raise TfrigError("conda-package-unknown", message, f"{values.suggestion(name, known)}Correct it, or remove it.")


def conda_prefix(user: UserPackages, needs: list[NativeNeed], files: list[LockedFile]) -> CondaPrefix:
    """Solve the user's conda packages together with what their Python packages need. `files` are the lock's others."""
    from_file = {name: versions for name, versions in user.conda.from_conda.items() if name not in user.excluded}
    has_condas_protobuf = any(Requirement(line).name == "protobuf" for line in user.conda.from_pypi)
    if has_condas_protobuf and PROTOC not in user.excluded:  # conda's own package has brought protoc.
        from_file[PROTOC] = ""
    named = from_file | _of_the_setting(user)
    if not named and not needs:
        return CondaPrefix()
    sources = user.indexes.sources
    sources.progress.step = "asking conda-forge for programs and libraries"
    specs = {need.package: "" for need in needs} | named
    protobuf = next((file.version for file in files if file.node == "protobuf"), "")
    if specs.get(PROTOC) == "" and protobuf:
        specs[PROTOC] = f"<={protobuf}"  # The code that protoc writes needs a runtime that is at least as new.
    solver = _Solver(user, files)
    solution = solver.solve(specs, required=_of_the_setting(user), loose=from_file)
    needs = [need for need in needs if need.package in solution.needs]
    named_and_there = [name for name in named if name in solution.needs]
    dependencies = {conda_node(name): list(map(conda_node, others)) for name, others in solution.needs.items()}
    for need in needs:
        dependencies.setdefault(need.needed_by, []).append(conda_node(need.package))
    return CondaPrefix(
        files=solution.files,
        programs=sorted({*named_and_there, *(need.package for need in needs if not need.soname)}),
        supplied={need.soname: need.package for need in sorted(needs, key=lambda need: need.soname) if need.soname},
        named=list(map(conda_node, named_and_there)),
        dependencies=dependencies,
        warnings=solver.warnings,
    )


def _of_the_setting(user: UserPackages) -> dict[str, str]:
    """Return the versions of each package of the setting `conda_packages`, by its name."""
    return {spec.partition(" ")[0]: spec.partition(" ")[2] for spec in user.request.conda_packages}


class _Solver:
    """Solves one prefix, and gives up what the user has not insisted on until it does."""

    def __init__(self, user: UserPackages, files: list[LockedFile]) -> None:
        self._hardware: Hardware = user.hardware
        self._sources: Sources = user.indexes.sources
        of_python = [file for file in files if file.component == "python" and file.name in ONE_PER_PROCESS]
        self._constraints = [f"{file.name} <={file.version}" for file in of_python]
        self._preferred = [*of_python, *(file for file in user.kept if file.component == CONDA_PACKAGES)]
        self.warnings: list[Problem] = []

    def solve(self, specs: dict[str, str], required: dict[str, str], loose: dict[str, str]) -> CondaSolution:
        """Return the solution of the specs, of which the `required` ones always hold.

        If need be, the versions of the `loose` ones are dropped, and then whole packages that stand in the way.
        """
        specs = dict(specs)
        unpinned: list[str] = []
        left_out: list[str] = []
        while True:
            try:
                solution = self._solve(specs)
                break
            except UnsolvableError as error:
                optional = [name for name in specs if name not in required]
                blamed = [name for name in optional if _is_named(name, error.account)]
                pinned = [name for name in blamed if loose.get(name) and specs[name]]
                if pinned:
                    specs |= dict.fromkeys(pinned, "")
                    unpinned += pinned
                elif self._constraints and any(_is_named(name, error.account) for name in ONE_PER_PROCESS):
                    self._constraints = []
                elif blamed:
                    del specs[blamed[-1]]
                    left_out.append(blamed[-1])
                else:
                    fix = text("Correct or loosen ", Setting("conda_packages"), ".")
                    raise UnsolvableError(error.account, fix) from None
        self._warn(solution, [name for name in unpinned if name not in left_out], left_out)
        return solution

    def _solve(self, specs: dict[str, str]) -> CondaSolution:
        lines = [f"{name} {versions}".strip() for name, versions in sorted(specs.items())]
        return solve_prefix(CONDA_PACKAGES, lines, self._constraints, self._preferred, self._hardware, self._sources)

    def _warn(self, solution: CondaSolution, unpinned: list[str], left_out: list[str]) -> None:
        setting = Setting("conda_packages")
        if unpinned:
            taken = [f"{file.name} {file.version}" for file in solution.files if file.name in unpinned]
            message = (
                f"conda-forge cannot give your file's versions, so these are taken: {first_few(taken, NAMES_SHOWN)}."
            )
            self.warnings.append(Problem("requirements-note", message, text("To choose others, use ", setting, ".")))
        if left_out:
            message = f"conda-forge cannot supply these beside the rest: {first_few(left_out, NAMES_SHOWN)}."
            fix = text("Install them on the host, or add one to ", setting, " to see why.")
            self.warnings.append(Problem("conda-left-out", message, fix))


def _is_named(name: str, account: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", account))
