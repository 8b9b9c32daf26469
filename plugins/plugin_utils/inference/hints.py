"""The series of TensorFlow that a project's documents and saved models point to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...module_utils.common.errors import TfrigError
from ..base.versions import parts, shortened
from ..catalog.public_names import Era, Eras, PublicNames
from ..codebase.mentions import Mentions
from ..codebase.reading import Codebase
from ..codebase.saved_models import MODEL_ENDINGS, SavedModel, read_model

#: Of the models that lie in a project, this many are looked at, and this much of each.
MOST_MODELS = 5
SEARCHED = 1_000_000


class Hint(NamedTuple):
    """An era that something points to, and that thing, as a reason."""

    era: Era
    reason: str


def exact_hints(codebase: Codebase, mentions: Mentions, table: PublicNames) -> list[Hint]:
    """Return the hints of the best kind that there is: a version of TensorFlow, else one of Keras, else a model.

    Where the documents name both TensorFlow 1 and 2, the Keras that they name tells which is meant.
    """
    floors = {shortened(each.version, 2) for each in mentions.of("tensorflow", ">=")}
    said = [each for each in mentions.of("tensorflow") if shortened(each.version, 2) not in floors]
    by_series = {era.series: era for era in table.eras}
    of_tensorflow = [
        Hint(by_series.get(shortened(each.version, 2), table.eras[0]), f"{each.path} names TensorFlow {each.version}")
        for each in said
        if shortened(each.version, 2) in by_series or parts(each.version) < parts(table.eras[0].series)
    ]
    of_keras = [
        Hint(era, f"{each.path} names Keras {each.version}")
        for each in mentions.of("keras")
        if (era := era_of_keras(each.version, table))
    ]
    majors = {parts(hint.era.series)[0] for hint in of_keras}
    beside_its_keras = [hint for hint in of_tensorflow if parts(hint.era.series)[0] in majors]
    return beside_its_keras or of_tensorflow or of_keras or list(_of_models(codebase, table))


def limits(mentions: Mentions, table: PublicNames) -> Iterator[Eras]:
    """Yield the eras that each sentence such as "TensorFlow 1.4 or later" allows."""
    for operator in ("<", ">="):
        for each in mentions.of("tensorflow", operator):
            yield table.eras_within(f"tensorflow{operator}{shortened(each.version, 2)}")


def era_of_keras(version: str, table: PublicNames) -> Era | None:
    """Return the era of a version of the package keras: the last of its series that is not newer, or else the first."""
    same = [era for era in table.eras if shortened(era.versions["keras"], 2) == shortened(version, 2)]
    if parts(version) < (2,):
        return table.eras[0]
    return next(
        (era for era in reversed(same) if parts(era.versions["keras"]) <= parts(version)), next(iter(same), None)
    )


def hint_of_model(name: str, model: SavedModel, table: PublicNames) -> Hint | None:
    """Return the newest era whose Keras or TensorFlow has the version that a model records."""
    if model.tensorflow:
        return Hint(table.era_of(model.tensorflow), f"TensorFlow {model.tensorflow} has saved {name}")
    if not model.keras:
        return None
    reason = f"Keras {model.keras} has saved {name}"
    if model.keras.startswith("3"):  # A later Keras 3 reads what an earlier one wrote.
        return Hint(table.eras[-1], reason)
    built_in = [era for era in table.eras if era.versions["tf.keras"] == model.keras]
    era = built_in[-1] if built_in else era_of_keras(model.keras.removesuffix("-tf"), table)
    return Hint(era, reason) if era else None


def _of_models(codebase: Codebase, table: PublicNames) -> Iterator[Hint]:
    for path in [path for path in codebase.files if path.lower().endswith(MODEL_ENDINGS)][:MOST_MODELS]:
        with contextlib.suppress(TfrigError):  # It is data, or a pointer of Git LFS.
            if hint := hint_of_model(path, read_model(Path(codebase.root, path), SEARCHED), table):
                yield hint
