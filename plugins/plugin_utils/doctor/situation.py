"""The faults that come from where the user works and from what else is installed, and not from TensorFlow."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ...module_utils.common.code import THEN
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import Catalog
from .evidence import Evidence, Finding, InstalledTensorFlow


def path_findings(evidence: Evidence) -> tuple[list[Finding], list[Finding]]:
    """Return the problems and the warnings of Python's search path. Those problems explain any other failure."""
    inventory = evidence.tf.inventory
    loaded = evidence.answer("loaded")
    shown_by = next(iter(evidence.failures.values()), "")
    problems: list[Finding] = []
    warnings: list[Finding] = []
    for name, path in inventory["shadows"].items():
        is_needed = loaded is None or name in loaded
        message = f"{path} hides the module {name}" + (", which TensorFlow needs." if is_needed else ".")
        fix = "Rename it, and change your imports of it."
        finding = Finding("module-shadowed", message, fix, f"Python looks there first for `import {name}`")
        (problems if is_needed else warnings).append(finding)
    for entry, python in inventory["foreign_paths"].items():
        message = f"PYTHONPATH has {entry}, whose packages are for Python {python}. This is {inventory['python']}."
        fix = "Take it out of PYTHONPATH, or run: unset PYTHONPATH"
        finding = Finding("pythonpath-foreign", message, fix, shown_by or "Python looks there before its own packages")
        (problems if shown_by else warnings).append(finding)
    return problems, warnings


def optional_import_findings(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """Yield a finding if TensorFlow imports once a package that it can do without is hidden."""
    module = evidence.answer("optional")
    if not module:
        return
    tf = evidence.tf
    name = package_with(module, tf, catalog)
    message = (
        f"TensorFlow {tf.version} imports {name} if that is installed, and {name} {tf.version_of(name)} fails here."
    )
    remove = shlex.join([tf.inventory["executable"], "-m", "pip", "uninstall", name])
    fix = f"Take an older {name}, of this TensorFlow's time. If you do not need it, run: {remove}"
    yield Finding("optional-package-broken", message, fix, evidence.failures["import"])


def crash_findings(evidence: Evidence, catalog: Catalog) -> Iterator[Finding]:
    """Yield a finding for each pair of packages that end the process when they are imported in one order."""
    tf = evidence.tf
    for order, ending in evidence.crashes.items():
        first, second = order.split(THEN)
        other = package_with(second if first == "tensorflow" else first, tf, catalog)
        message = f"TensorFlow {tf.version} and {other} {tf.version_of(other)} crash when {first} is imported first."
        fix = f"Take another version of {other} or of TensorFlow."
        if f"{second}{THEN}{first}" not in evidence.crashes:
            fix = f"Import {second} before {first}, which works. Or take another version of one of them."
        yield Finding("packages-crash", message, fix, f"import {first}; import {second}: {ending}")


def package_with(module: str, tf: InstalledTensorFlow, catalog: Catalog) -> str:
    """Return the installed package that most likely holds a module."""
    holders = (name for name in tf.inventory["packages"] if module in catalog.modules.held.get(name, ()))
    return next(holders, str(canonicalize_name(module)))
