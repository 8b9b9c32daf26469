"""The manual agrees with the source. `mkdocs build --strict`, among the linters, checks the links between its pages."""

import ast
import re

from plugins.plugin_utils.cli.commands import COMMANDS
from plugins.plugin_utils.config.records.table import VARIABLES
from tests.support.playbooks import CHECKOUT
from tools import docs

#: The page for contributors is left out, since its examples add a command and a setting.
PAGES = (CHECKOUT / "README.md", *(page for page in CHECKOUT.glob("docs/*.md") if page.stem != "contributing"))
SOURCE = tuple(CHECKOUT.glob("plugins/**/*.py"))
#: The first argument of these is a problem's code.
TAKE_A_CODE = ("Problem", "TfrigError", "Finding", "super().__init__", "self._distrusted")


def gives_a_code(node):
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) == "code"
    return isinstance(node, ast.keyword) and node.arg == "code"


def expressions_for_a_code(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and node.args and ast.unparse(node.func) in TAKE_A_CODE:
            yield node.args[0]
        elif gives_a_code(node):
            yield node.value


def codes_of(expression):
    if isinstance(expression, ast.IfExp):
        return codes_of(expression.body) | codes_of(expression.orelse)
    return {expression.value} if isinstance(expression, ast.Constant) and isinstance(expression.value, str) else set()


def test_the_generated_files_are_current():
    stale = [path for path, text in docs.files().items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run: .venv/bin/python -m tools.docs"


def test_the_manual_has_every_problem_code_of_the_source_and_no_other():
    in_the_source = set()
    for path in SOURCE:
        for expression in expressions_for_a_code(ast.parse(path.read_text())):
            in_the_source |= codes_of(expression)
    documented = [code for codes in docs.problem_codes().values() for code in codes]
    assert sorted(documented) == sorted(in_the_source)


def test_pages_name_only_variables_that_exist():
    named = {name for page in PAGES for name in re.findall(r"tfrig_\w+", page.read_text())}
    assert {name for name in named if not name.endswith("_result")} <= VARIABLES


def test_pages_name_only_commands_that_exist():
    named = {name for page in PAGES for name in re.findall(r"(?:`|\$ )tfrig ([a-z]+)", page.read_text())}
    assert named == set(COMMANDS)


def test_the_readme_and_the_source_point_to_pages_that_exist():
    named = {name for path in (PAGES[0], *SOURCE) for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named and [name for name in named if not (CHECKOUT / name).exists()] == []
