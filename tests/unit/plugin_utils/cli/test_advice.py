import ast
import re

import pytest

from plugins.plugin_utils.cli.advice import PLAYBOOKS, in_report, translated
from plugins.plugin_utils.config.settings import VARIABLES
from tests.support.playbooks import CHECKOUT


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ('Either set tfrig_tensorflow: "2.14", or set', "Either run `tfrig install 2.14`, or set"),
        ('Set tfrig_python: "3.10" and set tfrig_accelerator: cpu.', "Use --python 3.10 and use --accelerator cpu."),
        ("set tfrig_driver: upgrade to get it", "use --set driver=upgrade to get it"),
        ("or set tfrig_wheel: build.", "or set wheel: build in tfrig.yml."),
        ('set tfrig_packages: ["a[b]", "c"] in the inventory.', 'set packages: ["a[b]", "c"] in tfrig.yml.'),
        ("Run once with tfrig_update: [a, b], and commit.", "Run `tfrig update a b`, and commit."),
        ("Stop those processes, or set tfrig_force: true.", "Stop those processes, or use --force."),
        ("or set tfrig_mirrors.pypi, tfrig_proxy or", "or use --set mirrors.pypi, --set proxy or"),
        ("Set tfrig_ca_bundle to a PEM file.", "Use --set ca_bundle with a PEM file."),
        ("Check the network, or set tfrig_mirrors.", "Check the network, or use --set mirrors."),
        ("Write numpy==2.5.5 at an entry of tfrig_packages.", "Write numpy==2.5.5 among your packages."),
        ("or set tfrig_root to a larger disk.", "or set --root to a larger disk."),
        ("Run gpu_box.yml with tfrig_check_hashes: true to", "Run `tfrig install` with --check-hashes to"),
        (
            "run: gpu_box.yml -e tfrig_tensorflow=2.9 -e tfrig_driver=upgrade",
            "run: `tfrig install 2.9 --set driver=upgrade`",
        ),
        ("choose another tfrig_tensorflow or tfrig_python.", "choose another TensorFlow or Python (--python)."),
        ("/home/tfrig_root/lock.yml has 'tfrig_python' and tfrig_mine", None),
    ],
)
def test_advice_names_flags_commands_and_tfrig_yml(written, said):
    assert translated(written, "install") == (said or written)


def sentences():
    """Every text of the source that could be shown, with a word for each value that is filled in."""
    for path in CHECKOUT.glob("plugins/*_utils/*/*.py"):
        if path.parent.name in ("adapter", "cli") or path.stem in ("rollout", "fleet", "settings", "cluster"):
            continue
        tree = ast.parse(path.read_text())
        nodes = list(ast.walk(tree))
        apart = {id(x.value) for x in nodes if isinstance(x, ast.Expr)}
        apart |= {id(part) for x in nodes if isinstance(x, ast.JoinedStr) for part in x.values}
        for node in (x for x in nodes if isinstance(x, ast.Constant | ast.JoinedStr) and id(x) not in apart):
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(x.value) if isinstance(x, ast.Constant) else "x" for x in parts)
            if " " in text and not text.startswith(("-e ", "# ")):
                yield text


def test_no_message_keeps_a_word_of_ansibles():
    names = "|".join(map(re.escape, (*VARIABLES, *PLAYBOOKS)))
    ansibles = re.compile(rf"(?<!\w)({names})\b|Ansible|controller|(?<!\S)(-K|with -b|--check|--diff|--limit)(?![\w-])")
    found = [said for text in sentences() if ansibles.search(said := translated(text, "install"))]
    assert found == []
    assert sum(bool(ansibles.search(text)) for text in sentences()) > 100


def test_a_new_name_doubles_no_article_and_no_verb():
    doubled = re.compile(r"\b((an?|another|later|the) the|[Ss]et --set)\b")
    assert [said for text in sentences() if doubled.search(said := translated(text, "install"))] == []


def test_a_report_changes_only_in_its_problems():
    report = {"lock": "gc.yml", "envs": {"a": {"problems": [{"code": "gc.yml", "message": "", "fix": "Run gc.yml."}]}}}
    changed = in_report(report, "gc")
    assert changed["envs"]["a"]["problems"] == [{"code": "gc.yml", "message": "", "fix": "Run `tfrig gc`."}]
    assert changed["lock"] == "gc.yml"
