"""From what was seen of a TensorFlow to the causes of its faults, the most important first."""

import shlex
from collections.abc import Iterator

from ...module_utils.common.checks import TIMEOUT
from ...module_utils.common.errors import Problem
from ...module_utils.common.text import Setting, Text, text
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from .evidence import METAPACKAGE_NEEDS, OTHER_PACKAGES, Evidence, Finding, InstalledTensorFlow
from .nvidia import gpu_findings, unseen_gpus
from .rocm import rocm_findings
from .situation import crash_findings, optional_import_findings, path_findings


def diagnose(evidence: Evidence, catalog: Catalog) -> tuple[list[Problem], list[Problem]]:
    """Return the problems and the warnings. A fault that an earlier one explains is left out."""
    broken = _broken_bounds(evidence)
    of_the_path, path_warnings = path_findings(evidence)
    if of_the_path:
        return [*of_the_path], [*path_warnings]
    output = " ".join(evidence.failures.values()).lower()
    # A broken bound is blamed first if the output of a failed check names its package.
    blamed = [finding for name, finding in broken.items() if name in output.replace("_", "-")]
    suspects = [finding for finding in broken.values() if finding not in blamed]
    gpu = [*gpu_findings(evidence, catalog), *rocm_findings(evidence, catalog)]
    if "import" in evidence.failures:
        linked = gpu if "cannot open shared object" in output else []
        optional = list(optional_import_findings(evidence, catalog))
        problems = _why_import_fails(evidence, [*(optional or blamed), *linked], suspects, gpu)
    else:
        problems = _why_it_misbehaves(evidence, blamed or suspects, gpu)
    warnings = [*path_warnings, *(finding for finding in broken.values() if finding not in problems)]
    return [*problems, *crash_findings(evidence, catalog)], [*warnings]


def _why_import_fails(
    evidence: Evidence, blamed: list[Finding], suspects: list[Finding], gpu: list[Finding]
) -> list[Finding]:
    """Return the causes of a failed import, and then what would still keep TensorFlow from the GPU."""
    duplicates = list(_duplicates(evidence))
    causes = [*_processor(evidence), *blamed, *duplicates] or suspects or [_unexplained(evidence, "import")]
    if duplicates:  # Nothing tells which of the builds it would be.
        gpu = [finding for finding in gpu if finding.code != "cpu-only-build"]
    return list(dict.fromkeys([*causes, *gpu]))


def _why_it_misbehaves(evidence: Evidence, broken: list[Finding], gpu: list[Finding]) -> list[Finding]:
    """Return the faults of a TensorFlow that imports. Its packages are at fault only if something else shows."""
    failures = evidence.failures
    problems = list(gpu)
    if gpu or failures:
        problems += _duplicates(evidence)
    if failures:
        problems += broken
    if problems:
        return problems
    if failures:
        return [_unexplained(evidence, next(iter(failures)))]
    return list(unseen_gpus(evidence))


def _unexplained(evidence: Evidence, check: str) -> Finding:
    message = f"TensorFlow {evidence.tf.version} fails at `{check}`, for no cause that tfrig knows."
    fix: Text = "Reinstall it in a new venv."
    if evidence.checks[check].fault == TIMEOUT:
        fix = text("Raise ", Setting("doctor_timeout"), ".")
    return Finding("tensorflow-broken", message, fix, evidence.failures[check])


def _processor(evidence: Evidence) -> Iterator[Finding]:
    """Yield a finding if the import has died of an instruction that the CPU lacks."""
    if "SIGILL" not in evidence.failures["import"]:
        return
    flags = {flag for rule in evidence.tf.rules for flag in rule.cpu_flags} - set(evidence.hardware.cpu_flags)
    message = f"This TensorFlow uses {' and '.join(sorted(flags)).upper() or 'instructions'} that the CPU lacks."
    fix = "In a virtual machine, pass the host's CPU through."
    yield Finding("cpu-flag-missing", message, fix, "Illegal instruction")


def _broken_bounds(evidence: Evidence) -> dict[str, Finding]:
    """Return a finding for each package that breaks a bound of the catalog's, or else one that the wheel declares."""
    tf = evidence.tf
    rules = [rule for rule in tf.rules if rule.beside is None or _is_installed(Requirement(rule.beside), tf)]
    limits = [(bound, rule.reason) for rule in rules for bound in rule.bounds]
    declared = tf.inventory["packages"][tf.package]["needs"]
    limits += [(line, "its own metadata says so") for line in declared if ";" not in line]
    broken: dict[str, Finding] = {}
    for line, reason in limits:
        try:
            bound = Requirement(line)
        except InvalidRequirement:
            continue
        name = canonicalize_name(bound.name)
        version = tf.version_of(name)
        if version and name not in broken and not _is_installed(bound, tf):
            wanted = f"{name}{bound.specifier}"
            message = f"TensorFlow {tf.version} needs {wanted}, and this has {version}: {reason}."
            fix = f"Run: {shlex.join([tf.inventory['executable'], '-m', 'pip', 'install', wanted])}"
            shown_by = next(iter(evidence.failures.values()), f"{name} {version} is installed")
            broken[name] = Finding("package-incompatible", message, fix, shown_by)
    return broken


def _is_installed(requirement: Requirement, tf: InstalledTensorFlow) -> bool:
    """Return whether a package is installed in a version that the requirement allows."""
    version = tf.version_of(requirement.name) or ""
    return bool(version) and requirement.specifier.contains(version, prereleases=True)


def _duplicates(evidence: Evidence) -> Iterator[Finding]:
    """Yield a finding if more than one package holds a TensorFlow."""
    packages = evidence.tf.inventory["packages"]
    found = (name for name in (*PACKAGES, *OTHER_PACKAGES) if name in packages)
    names = [name for name in found if len(packages[name]["needs"]) > METAPACKAGE_NEEDS]
    if len(names) > 1:
        listed = ", ".join(f"{name} {packages[name]['version']}" for name in names)
        message = "Several TensorFlows are installed, and each has overwritten the other's files."
        yield Finding("tensorflow-twice", message, f"Uninstall {' and '.join(names)}, and install one of them.", listed)
