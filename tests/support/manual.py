"""The manual's examples, so that tests run the very text that users copy."""

import re

from tests.support.playbooks import CHECKOUT


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def example(page, language):
    (text,) = examples(page, language)
    return text
