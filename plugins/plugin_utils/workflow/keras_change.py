"""Says beforehand that a plan takes an environment from Keras 2 to Keras 3."""

from dataclasses import replace
from typing import TypeVar

from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.text import Set, Setting, text
from ..base.versions import at_least
from ..explain.user_files import KERAS_3, has_keras_3
from .host_result import Machine
from .results import Locked, Observed, Planned
from .session import Session

P = TypeVar("P", bound=Planned | Locked)


def warn_of_keras_3(session: Session, _machine: Machine, env: P) -> P:
    """Add a warning if the live generation has Keras 2, or else the earlier lock does, and the new one will not."""
    observed = env.find(Observed)
    before = (observed.lock if observed else None) or env.previous
    if before is None or has_keras_3(before):
        return env
    release = not_none(env.find(Planned)).stack.tensorflow
    if isinstance(env, Locked):
        gets_keras_3 = has_keras_3(env.lock)
    else:
        gets_keras_3 = at_least(release, KERAS_3) and "keras2" not in session.request(env.name).wanted
    if not gets_keras_3:
        return env
    message = (
        f"With TensorFlow {release}, tf.keras changes from Keras 2 to Keras 3. That does not load the SavedModels of "
        "Keras 2, and lacks some of its names."
    )
    fix = text(
        "To stay with Keras 2, ",
        Set("with", ["keras2"]),
        ". To have your models tried first, list them in ",
        Setting("models"),
        ".",
    )
    return replace(env, warnings=(*env.warnings, Problem("keras-changes", message, fix)))
