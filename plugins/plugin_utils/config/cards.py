"""GPUs by name, as nvidia-smi, clouds, schedulers and people spell them."""

import re
from typing import NamedTuple

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ..catalog.loader import Catalog
from . import values

LONGEST_NAME = 200
READINGS_SHOWN = 8
#: Words that people join to a number: `rtx4090`, `3080ti`, `7900xtx`, `titanv`.
JOINED = re.compile(
    r"(?<![a-z])(rtx|gtx|gt|rx|pro|vega)(?=a?\d|pro)|titan(?=xp?|v|rtx)|\d(?=ti|super|ada|sxm|pcie|nvl|x\d)|\b\dx(?=[a-z])"
)


class Card(NamedTuple):
    name: str
    vendor: str
    arch: str


def card_named(typed: str, vendor: str | None, catalog: Catalog) -> Card:
    table, variable = catalog.read("cards"), "A name in tfrig_hardware.gpus"
    if len(typed) > LONGEST_NAME:
        raise values.bad_value(variable, f"{typed[:20]}...", f"Give one card's name, of up to {LONGEST_NAME} letters.")
    cards = [
        Card(name, maker, arch)
        for maker, archs in table["cards"].items()
        for arch, names in archs.items()
        for name in names
        if vendor in (None, maker)
    ]
    words = _words(typed)
    words = next((_words(card) for machine, card in table["machines"].items() if _words(machine) <= words), words)
    found = _readings(words, cards)
    if len({card.arch for card in found}) == 1:
        return found[0]
    if found:
        readings = first_few([f"{card.name} ({card.arch})" for card in found], READINGS_SHOWN)
        message = f"{variable}, {typed!r}, can mean {readings}."
        raise TfrigError("ambiguous-gpu", message, "Write the one that you mean, or give its vendor and arch.")
    fix = 'Give its model, such as "RTX 4090", H100 or MI300X, or else its vendor and arch.'
    raise values.bad_value(variable, typed, values.suggestion(typed.upper(), (card.name for card in cards), 0.75) + fix)


def _words(name: str) -> set[str]:
    spaced = JOINED.sub(r"\g<0> ", JOINED.sub(r"\g<0> ", name.lower()))
    return set(re.findall(r"[a-z0-9]+", re.sub(r"\b(mi|[ahlbtvp])[ _-](?=\d+[a-z]?\b)", r"\1", spaced)))


def _readings(words: set[str], cards: list[Card]) -> list[Card]:
    """Those that share the most words, of which those with the very model, and of those the ones named in full."""
    # A laptop's 750M is no 750, while a K40m is a K40.
    stems = words | {re.sub(r"(?<=\d)[a-z]{1,3}$", "", word) for word in words if not re.fullmatch(r"\d+m\w*", word)}
    scores = {}
    for card in cards:
        own = _words(card.name)
        model = {word for word in own if word == "titan" or re.search(r"\d", word)} or own
        if model <= stems:
            scores[card] = (len(own & stems), model <= words, own <= stems)
    return [card for card, score in scores.items() if score == max(scores.values())]
