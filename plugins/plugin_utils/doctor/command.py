"""Explains the error of a command of the user's, by its output and by what is installed."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from ...module_utils.common.checks import Ran
from ...module_utils.common.code import is_tensorflows
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.text import Command, PerAdapter, Setting, Text, text
from ..base.versions import at_least, violates
from ..catalog.loader import Catalog
from ..catalog.public_names import LIBRARIES
from ..explain.python_errors import missing_names
from ..explain.user_files import KERAS_3
from .evidence import Finding, InstalledTensorFlow

#: This matches the line of a traceback that names the error, together with the rest of its message.
ERROR = re.compile(r"(?ms)^[A-Za-z_][\w.]*(?:Error|Exception)\b.*?(?=^Traceback|^During handling|^The above|\Z)")
LONGEST_ERROR = 700
#: What an error or an ending matches, and then its cause and its fix.
KNOWN: dict[str, tuple[str, str]] = {
    r"Missing parentheses in call|name '(xrange|unicode|basestring|raw_input)' is not|attribute 'iteritems'": (
        "The code is written for Python 2.",
        "Port it to Python 3. TensorFlow 1.15 runs on 3.7, so its calls of TensorFlow can stay.",
    ),
    r"bad marshal data|unknown opcode": (
        "A Lambda layer of the model has the bytecode of another Python.",
        "`tfrig init MODEL` finds the Python that has saved it.",
    ),
    r"ResourceExhaustedError|OOM when allocating|CUDA_ERROR_OUT_OF_MEMORY": (
        "The memory of the device is used up.",
        "Lower the batch size, and see whether another job has the GPU.",
    ),
    r"killed by SIGKILL": ("The system has killed it, most likely for want of memory.", "`dmesg` tells."),
}
#: This matches what Keras 3 says of code and of files that were made for Keras 2.
OF_KERAS_2 = re.compile(
    r"Keras 3|A KerasTensor cannot be used|Unrecognized keyword arguments|Argument\(s\) not recognized|"
    r"Unknown layer: '(TFOpLambda|SlicingOpLambda)|attribute '(fit|predict|evaluate)_generator'|"
    r"must end in `\.(keras|weights\.h5)`|Invalid filepath extension|Could not (locate|deserialize)"
)
NO_LIBRARY = re.compile(r"(lib[\w+.-]+\.so[\d.]*): cannot open shared object")
FINDS_THEM = PerAdapter("", " In your project's directory, `tfrig init` finds the versions that its code needs.")


def command_findings(ran: Ran, tf: InstalledTensorFlow, catalog: Catalog) -> list[Finding]:
    """Return the cause of a command's failure, if its output shows one."""
    error = error_in(ran)
    causes = [*_of_missing_names(error, tf, catalog), *_of_the_words(f"{ran.ending} {error}", tf, catalog)]
    return [Finding("command-failed", f"The command {ran.ending}. {cause}", fix, error) for cause, fix in causes[:1]]


def unexplained(ran: Ran) -> Finding:
    """Return the finding for a command that has failed although the environment has no fault."""
    if ran.has_timed_out:
        return Finding(
            "command-failed",
            f"The command {ran.ending}.",
            text("Raise ", Setting("doctor_timeout"), "."),
            error_in(ran),
        )
    message = f"The command {ran.ending}, for no cause that tfrig knows. TensorFlow itself works here."
    return Finding("command-failed", message, "Look for the cause in your code or your data.", error_in(ran))


def error_in(ran: Ran) -> str:
    """Return the last error of Python's in a command's output, or else its last lines."""
    errors = ERROR.findall(ran.output)
    return " ".join(errors[-1].split())[:LONGEST_ERROR] if errors else last_lines(ran.output, 3)[-LONGEST_ERROR:]


def _of_missing_names(error: str, tf: InstalledTensorFlow, catalog: Catalog) -> Iterator[tuple[str, Text]]:
    table = catalog.public_names
    era = table.era_of(tf.version)
    for name in missing_names(error):
        having = table.listed(table.eras_with(name))
        package = catalog.modules.distribution_of(name) or ""
        if is_tensorflows(name) and having and era not in having:
            nearest = min(having, key=lambda other: abs(table.eras.index(other) - table.eras.index(era)))
            cause = f"TensorFlow {tf.version} has no {name}. That is in {having[0].series} to {having[-1].series}."
            if name.startswith("tensorflow.keras.") and nearest.series == "2.15":
                yield cause, _take_keras_2()
            else:
                yield cause, text("Run ", Command("install", {"tensorflow": nearest.series}), ".", FINDS_THEM)
        elif package in LIBRARIES.values() and tf.version_of(package) and (bound := table.bound_for(name)):
            yield f"{package} {tf.version_of(package)} no longer has {name}.", text(_install(bound, tf), FINDS_THEM)
        elif name == "pkg_resources":
            yield "It needs pkg_resources, which setuptools had until 82.", _install("setuptools<82", tf)
        elif package and not tf.version_of(package) and "No module named" in error:
            yield f"{package}, which has the module {name}, is not installed.", _install(package, tf)
        elif "No module named" in error and "." not in name:
            fix = "If it is your own, run from its directory. Otherwise the project's authors know its package."
            yield f"Neither an installed nor a well-known package has the module {name}.", fix


def _of_the_words(error: str, tf: InstalledTensorFlow, catalog: Catalog) -> Iterator[tuple[str, Text]]:
    if at_least(tf.version, KERAS_3) and not tf.inventory["legacy_keras"] and OF_KERAS_2.search(error):
        yield f"The code or its model is for Keras 2, and TensorFlow {tf.version} has Keras 3.", _take_keras_2()
    for soname in NO_LIBRARY.findall(error):
        if package := catalog.native.libraries.get(soname):
            yield f"This host lacks {soname}.", f"In a project, run: tfrig add --conda {package}"
    for pattern, bound in catalog.code.errors.items():
        name = bound.partition("<")[0]
        if re.search(pattern, error) and violates({name: tf.version_of(name) or ""}, bound):
            yield f"This error comes with {name} {tf.version_of(name)}.", _install(bound, tf)
    yield from (explanation for pattern, explanation in KNOWN.items() if re.search(pattern, error))


def _take_keras_2() -> Text:
    install = Command("install", {"with": ["keras2"]})
    return text("Install tf-keras and export TF_USE_LEGACY_KERAS=1. In a project, ", install, " does both.")


def _install(line: str, tf: InstalledTensorFlow) -> str:
    pip = shlex.join([tf.inventory["executable"], "-m", "pip", "install", line])
    return f"Run: {pip}, or in a project: {shlex.join(['tfrig', 'add', line])}."
