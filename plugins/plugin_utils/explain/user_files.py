"""What to do when the user's code lacks names, or one of their models or commands fails."""

from __future__ import annotations

import re
from pathlib import Path

from ...module_utils.common.checks import OTHER_PREDICTIONS, TIMEOUT, Check
from ...module_utils.common.code import THEN, dotted, is_tensorflows
from ...module_utils.common.errors import Problem
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, PerAdapter, Set, Setting, Text, join, text
from ..base.versions import at_least, violates
from ..catalog.loader import Catalog
from ..catalog.public_names import Era
from ..codebase.saved_models import read_model
from .render import write_line

#: From this release on, `tf.keras` is Keras 3.
KERAS_3 = "2.16"
PACKAGES_SHOWN = 6


def known_error_fix(failed: list[Check], lock: Lock, catalog: Catalog) -> Text:
    """Return the override that mends an error of the catalog's, or nothing. A repair cannot make it against a pin."""
    output = " ".join(check.detail for check in failed)
    for error, bound in catalog.code.errors.items():
        if re.search(error, output) and violates(lock.packages, bound):
            return text(f"This error is known to go away with {bound}. Add that to ", Setting("overrides"), ".")
    return ""


def code_fix(check: Check, lock: Lock, catalog: Catalog) -> Text:
    """Return the ways to give the code what it lacks, and last the waiver."""
    waiver = text("To go on without that, ", Set("skip_checks", [check.name]), ".")
    return join(" ", [*_remedies(list(check.unresolved), lock, catalog), waiver])


def no_whole_file(check: Check, lock: Lock, catalog: Catalog) -> Problem:
    """Return the warning for an environment in which each file with TensorFlow lacks something."""
    message = "No file that uses TensorFlow has all that it needs, so your code may not run."
    add = PerAdapter(text("Add what they lack to ", Setting("packages"), "."), text(Command("add"), " adds a package."))
    return Problem("code-unresolved", message, join(" ", _remedies(list(check.unresolved), lock, catalog) or [add]))


def newest_era_with(names: list[str], lock: Lock, catalog: Catalog) -> Era | None:
    """Return the newest series that has all of these names of TensorFlow's, unless the lock's own has them."""
    table = catalog.public_names
    eras = table.everywhere
    for name in filter(is_tensorflows, names):
        eras &= table.eras_with(name) or table.everywhere
    if not eras or eras & table.era_of(lock.stack.tensorflow).bit:
        return None
    return table.listed(eras)[-1]


def keras2_has(names: list[str], lock: Lock, catalog: Catalog) -> bool:
    """Return whether the lock has Keras 3, and the extra keras2 would give it some of these names."""
    table = catalog.public_names
    last = table.era_of("2.15").bit
    return has_keras_3(lock) and any(
        name.startswith("tensorflow.keras.") and table.eras_with(name) & last for name in names
    )


def has_keras_3(lock: Lock) -> bool:
    """Return whether `tf.keras` is Keras 3 in a lock's environment."""
    return at_least(lock.stack.tensorflow, KERAS_3) and "keras2" not in lock.runtime.checks


def _remedies(unresolved: list[str], lock: Lock, catalog: Catalog) -> list[Text]:
    """Return a sentence for each kind of thing that is known to give the code one of these names."""
    orders = [name for name in unresolved if THEN in name]
    names = [dotted(name) for name in unresolved if THEN not in name]
    sentences: list[Text] = []
    if keras2_has(names, lock, catalog):
        sentences.append(text("For the names of Keras 2, ", Set("with", ["keras2"]), "."))
    if era := newest_era_with(names, lock, catalog):
        newest = f"TensorFlow {era.series} is the newest that has those names: "
        sentences.append(text(newest, Set("tensorflow", era.series), ", and take any other pin of it away."))
    bounds = {catalog.public_names.bound_for(name) for name in names if not is_tensorflows(name)}
    for bound in sorted(bound for bound in bounds if bound and violates(lock.packages, bound)):
        sentences.append(text("For what its later versions lack, ", write_line(bound), "."))
    holders = {catalog.modules.distribution_of(name) for name in names if not is_tensorflows(name)}
    if absent := sorted(name for name in holders if name and name not in lock.packages):
        sentences.append(f"These packages have what is missing: {first_few(absent, PACKAGES_SHOWN)}.")
    for order in orders[:1]:
        packages = " and ".join(order.split(THEN))
        sentences.append(f"Import {packages} in another order, or take another version of one of them.")
    return sentences


def model_fix(check: Check, path: Path, lock: Lock, live: Lock | None) -> Text:
    """Return the settings with which a model would load or predict as before, and last the waiver."""
    model = read_model(path)
    sentences: list[Text] = []
    is_of_keras_2 = model.keras.startswith("2") or (path / "keras_metadata.pb").exists()
    if is_of_keras_2 and has_keras_3(lock):
        sentences.append(text("Keras 2 has saved it, so ", Set("with", ["keras2"]), "."))
    if model.pythons and lock.stack.python not in model.pythons:
        sentences.append(
            text("Its Lambda layer needs the Python that saved it: ", Set("python", model.pythons[0]), ".")
        )
    if live and live.stack.tensorflow != lock.stack.tensorflow:
        sentences.append(text("To keep the live release, ", Set("tensorflow", live.stack.tensorflow), "."))
    if check.fault == OTHER_PREDICTIONS:
        return join(" ", [*sentences, text("If that difference does no harm, raise ", Setting("model_tolerance"), ".")])
    if not sentences:
        sentences.append(f"`tfrig init {path.name}`, in a new directory, finds the versions that have saved it.")
    waiver = text("If only your own code can load it, ", Set("skip_checks", [check.name]), ".")
    return join(" ", [*sentences, waiver])


def command_fix(failed: list[Check], seconds: int) -> Text:
    """Return what to do about commands of the user's that have failed."""
    if all(check.fault == TIMEOUT for check in failed):
        return text("If it only needs longer, ", Set("check_timeout", 2 * seconds), ".")
    waiver = Set("skip_checks", [check.name for check in failed])
    return text(
        "Mend that, and run again. A check has only the locked packages and programs. To go on without it, ",
        waiver,
        ".",
    )
