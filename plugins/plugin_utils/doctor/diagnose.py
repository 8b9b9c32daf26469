"""From what was seen of a TensorFlow to the causes of its faults, the most important first. It is pure."""

import shlex
from collections.abc import Iterator

from ...module_utils.common.errors import Problem
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from .evidence import METAPACKAGE_NEEDS, OTHER_PACKAGES, Evidence, Finding, InstalledTensorFlow
from .nvidia import gpu_findings, unseen_gpus
from .rocm import rocm_findings


def diagnose(evidence: Evidence, catalog: Catalog) -> tuple[list[Problem], list[Problem]]:
    """Problems and warnings. A fault that an earlier one explains is left out."""
    failures, bounds = evidence.failures, list(_broken_bounds(evidence))
    said = " ".join(failures.values()).lower()
    blamed = [finding for name, finding in bounds if name in said.replace("_", "-")]
    others = [finding for __, finding in bounds if finding not in blamed]
    gpu = [*gpu_findings(evidence, catalog), *rocm_findings(evidence, catalog)]
    if "import" in failures:
        linked = gpu if "cannot open shared object" in said else []
        causes = [*_processor(evidence), *blamed, *linked, *_duplicates(evidence)] or others
        if any(_duplicates(evidence)):  # Nothing tells which of them it would be.
            gpu = [finding for finding in gpu if finding.code != "cpu-only-build"]
        problems = list(dict.fromkeys([*(causes or [_unexplained(evidence, "import")]), *gpu]))
    else:
        problems = [
            *gpu,
            *(_duplicates(evidence) if gpu or failures else []),
            *(blamed or (others if failures else [])),
        ]
        problems = problems or [_unexplained(evidence, name) for name in failures][:1] or [*unseen_gpus(evidence)]
    return [*problems], [finding for __, finding in bounds if finding not in problems]


def _unexplained(evidence: Evidence, check: str) -> Finding:
    message = f"TensorFlow {evidence.tf.version} fails at `{check}`, for no cause that tfrig knows."
    hint = (
        "Raise tfrig_doctor_timeout" if "did not finish" in evidence.failures[check] else "Reinstall it in a new venv"
    )
    return Finding("tensorflow-broken", message, f"{hint}.", evidence.failures[check])


def _processor(evidence: Evidence) -> Iterator[Finding]:
    flags = {flag for rule in evidence.tf.rules for flag in rule.cpu_flags} - set(evidence.hardware.cpu_flags)
    if "SIGILL" in evidence.failures["import"]:
        message = f"This TensorFlow uses {' and '.join(sorted(flags)).upper() or 'instructions'} that the CPU lacks."
        yield Finding(
            "cpu-flag-missing", message, "In a virtual machine, pass the host's CPU through.", "Illegal instruction"
        )


def _broken_bounds(evidence: Evidence) -> Iterator[tuple[str, Finding]]:
    """The catalog's bounds, and then those that the wheel declares."""
    tf, seen = evidence.tf, set()
    limits = [(bound, rule.reason) for rule in tf.rules if _holds(rule.beside, tf) for bound in rule.bounds]
    declared = tf.inventory["packages"][tf.package]["needs"]
    limits += [(line, "its own metadata says so") for line in declared if ";" not in line]
    for line, reason in limits:
        try:
            bound = Requirement(line)
        except InvalidRequirement:
            continue
        name, version = canonicalize_name(bound.name), tf.version_of(bound.name)
        if version and name not in seen and not _holds(line, tf):
            seen.add(name)
            wanted = f"{name}{bound.specifier}"
            message = f"TensorFlow {tf.version} needs {wanted}, and this has {version}: {reason}."
            fix = f"Run: {shlex.join([tf.inventory['executable'], '-m', 'pip', 'install', wanted])}"
            said = next(iter(evidence.failures.values()), f"{name} {version} is installed")
            yield name, Finding("package-incompatible", message, fix, said)


def _holds(line: str | None, tf: InstalledTensorFlow) -> bool:
    if line is None:
        return True
    bound = Requirement(line)
    version = tf.version_of(bound.name) or ""
    return bool(version) and bound.specifier.contains(version, prereleases=True)


def _duplicates(evidence: Evidence) -> Iterator[Finding]:
    packages = evidence.tf.inventory["packages"]
    found = (name for name in (*PACKAGES, *OTHER_PACKAGES) if name in packages)
    names = [name for name in found if len(packages[name]["needs"]) > METAPACKAGE_NEEDS]
    if len(names) > 1:
        listed = ", ".join(f"{name} {packages[name]['version']}" for name in names)
        message = "Several TensorFlows are installed, and each has overwritten the other's files."
        yield Finding("tensorflow-twice", message, f"Uninstall {' and '.join(names)}, and install one of them.", listed)
