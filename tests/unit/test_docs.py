import re

from plugins.plugin_utils.config.settings import KEYS
from tests.support.playbooks import CHECKOUT
from tools import docs


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in docs.pages().items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run: .venv/bin/python -m tools.docs"


def test_every_variable_is_documented():
    assert set(docs.options()) == {f"tfrig_{key}" for key in KEYS}


def test_pages_link_to_files_and_name_variables_that_exist():
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        text = page.read_text()
        assert [link for link in re.findall(r"]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
        assert {name for name in re.findall(r"tfrig_\w+", text) if not name.endswith("_result")} <= set(docs.options())


def test_links_lead_to_headings_that_exist():
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        for target, anchor in re.findall(r"]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page


def test_every_playbook_can_be_named_through_the_checkouts_collection():
    linked = CHECKOUT / "playbooks/collections/ansible_collections/tfrig/stack/playbooks"
    assert {path.resolve() for path in linked.glob("*.yml")} == set(CHECKOUT.glob("playbooks/*.yml"))
