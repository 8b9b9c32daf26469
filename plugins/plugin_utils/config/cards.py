"""GPUs by name, as nvidia-smi, clouds, schedulers and people spell them."""

import re

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.text import PerAdapter, Setting, text
from ..catalog.gpus import Card
from ..catalog.loader import Catalog
from . import values

LONGEST_NAME = 200
READINGS_SHOWN = 8
#: An error calls the name of a declared GPU by these words.
NAME_SUBJECT = PerAdapter(playbook=text("A name in ", Setting("hardware.gpus")), command="--gpu")
#: A user can declare this in place of a name.
INSTEAD_OF_A_NAME = PerAdapter(playbook="its vendor and arch", command="its architecture, such as 8.6 or gfx90a")
#: People join these words to a number or to another word: `rtx4090`, `3080ti`, `7900xtx`, `titanv`.
JOINED = re.compile(
    r"(?<![a-z])(rtx|gtx|gt|rx|pro|vega)(?=a?\d|pro)|titan(?=xp?|v|rtx)|\d(?=ti|super|ada|sxm|pcie|nvl|x\d)|\b\dx(?=[a-z])"
)
#: People put a space or a dash into these models: `MI 300X`, `A-100`.
SPLIT = re.compile(r"\b(mi|g[bh]|[ahlbtvp])[ _-](?=\d+[a-z]?\b)")


def card_named(typed: str, vendor: str | None, catalog: Catalog) -> Card:
    """Return the card that a name means, or that a cloud's type of machine has. Refuse an unknown or unclear name."""
    if len(typed) > LONGEST_NAME:
        fix = f"Give one card's name, of up to {LONGEST_NAME} letters."
        raise values.bad_value(NAME_SUBJECT, f"{typed[:20]}...", fix)
    cards = [card for card in catalog.cards if vendor in (None, card.vendor)]
    found = _best_matches(_words_of_card(typed, catalog), cards)
    if len({card.arch for card in found}) == 1:
        return found[0]
    if found:
        readings = first_few([f"{card.name} ({card.arch})" for card in found], READINGS_SHOWN)
        message = text(NAME_SUBJECT, f", {typed!r}, can mean {readings}.")
        raise TfrigError(
            "ambiguous-gpu", message, text("Write the one that you mean, or give ", INSTEAD_OF_A_NAME, ".")
        )
    near = values.suggestion(typed.upper(), [card.name for card in cards], cutoff=0.75)
    advice = text(near, 'Give its model, such as "RTX 4090", H100 or MI300X, or else ', INSTEAD_OF_A_NAME, ".")
    raise values.bad_value(NAME_SUBJECT, typed, advice)


def comes_with_arm(typed: str, catalog: Catalog) -> bool:
    """Return whether a name is that of a card, or of a type of machine, that is only sold with an Arm CPU."""
    words = _words(typed) | _words_of_card(typed, catalog)
    return any(_words(name) <= words for name in catalog.with_arm)


def _words_of_card(typed: str, catalog: Catalog) -> set[str]:
    """Return the words of a name, or those of its card if it names a type of machine."""
    words = _words(typed)
    for machine, card in catalog.machines.items():
        if _words(machine) <= words:
            return _words(card)
    return words


def _words(name: str) -> set[str]:
    spaced = JOINED.sub(r"\g<0> ", name.lower())
    spaced = JOINED.sub(r"\g<0> ", spaced)  # A word can match only once the one before it is set apart.
    return set(re.findall(r"[a-z0-9]+", SPLIT.sub(r"\1", spaced)))


def _best_matches(words: set[str], cards: list[Card]) -> list[Card]:
    """Return the cards that share the most words. Ties go to those of the very model, then to those named in full."""
    # A laptop's 750M is no 750, while a K40m is a K40.
    suffixed = [word for word in words if not re.fullmatch(r"\d+m\w*", word)]
    stems = words | {re.sub(r"(?<=\d)[a-z]{1,3}$", "", word) for word in suffixed}
    scores = {}
    for card in cards:
        card_words = _words(card.name)
        model = {word for word in card_words if word == "titan" or re.search(r"\d", word)} or card_words
        if model <= stems:
            scores[card] = (len(card_words & stems), model <= words, card_words <= stems)
    best = max(scores.values(), default=None)
    return [card for card, score in scores.items() if score == best]
