from pathlib import Path

import click
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.cli.edits import Editor, new_project
from plugins.plugin_utils.config.project_file import ProjectFile

BLOCK = """\
# Ours.
---
tensorflow: 2.10   # as in the paper
packages:
    # Data.
    - pandas       # tables
    - 'scipy<1.12'

# The rest.
python: "3.10"
"""
LINES = "packages: [\n  pandas,  # tables\n  scipy  # sums\n]\n"
ENVS = "packages: [six]\nenvs:\n  old: {tensorflow: '1.15'}\n  new:\n    python: '3.11'  # why\n  bare:\n# End.\n"


def edited(text, action, *arguments, environment=""):
    editor = Editor(ProjectFile(Path.cwd(), text), environment)
    getattr(editor, action)(*arguments)
    return editor.project.text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "action", "old", "new"),
    [
        (BLOCK, ("add", "tqdm"), "1.12'\n", "1.12'\n    - tqdm\n"),
        (BLOCK, ("add", "Pandas>=2,<3"), "pandas", '"Pandas>=2,<3"'),
        (BLOCK, ("add", "SciPy"), "", ""),
        (BLOCK, ("remove", "pandas"), "    - pandas       # tables\n", ""),
        (BLOCK, ("remove", "SciPy"), "    - 'scipy<1.12'\n", ""),
        (BLOCK, ("set", "tensorflow", "2.15"), "2.10 ", '"2.15" '),
        (BLOCK, ("set", "tensorflow", "2.10"), "", ""),
        (BLOCK, ("set", "with", ["jupyter,mpi"]), '"3.10"\n', '"3.10"\nwith: [jupyter, mpi]\n'),
        (BLOCK, ("set", "versions", {"cuda": "11.2"}), '"3.10"\n', '"3.10"\nversions: {cuda: "11.2"}\n'),
        (LINES, ("add", "tqdm"), "scipy  # sums\n", "scipy,  # sums\n  tqdm\n"),
        (LINES, ("remove", "pandas"), "  pandas,  # tables\n", ""),
        ("packages: [a, b]  # c\n", ("remove", "a"), "a, ", ""),
        ("packages: [a, b]  # c\n", ("remove", "b"), ", b", ""),
        ("packages:  # c\n- a\n# d\n", ("remove", "a"), ":  # c\n- a", ": []  # c"),
        ("packages:  # c\nname: x\n", ("add", "a"), ":  #", ": [a]  #"),
        ("packages: a b  # c\n", ("add", "no"), "a b", '[a, b, "no"]'),
        ("with: [jupyter]\n", ("remove", "jupyter"), "jupyter", ""),
        ("# Only this.\n", ("add", "a"), "\n", "\npackages: [a]\n"),
        ("{name: x}\n", ("add", "a"), "x", "x, packages: [a]"),
    ],
)
def test_an_edit_changes_nothing_else(text, action, old, new, newline):
    assert edited(text.replace("\n", newline), *action) == text.replace(old, new, 1).replace("\n", newline)


@pytest.mark.parametrize(
    ("environment", "old", "new"),
    [
        ("old", "'1.15'", "'1.15', packages: [six, a]"),
        ("new", "why\n", "why\n    packages: [six, a]\n"),
        ("bare", "bare:", "bare: {packages: [six, a]}"),
    ],
)
def test_one_of_several_environments_gets_a_list_of_its_own(environment, old, new):
    assert edited(ENVS, "add", "a", environment=environment) == ENVS.replace(old, new)
    with pytest.raises(click.UsageError, match="old, new, bare"):
        edited(ENVS, "add", "a")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from([BLOCK, LINES, "", "name: x", "packages:\n- pandas", "packages: [pandas,]"]),
    st.lists(st.sampled_from(["a", "b[x,y]>=1", "c ; os_name == 'posix'", "null", "d @ git+https://h/é#e: {{ 1 }}"])),
)
def test_what_is_added_is_read_back_and_can_be_removed(text, lines):
    editor, lines = Editor(ProjectFile(Path.cwd(), text), ""), list(dict.fromkeys(lines))
    before = (yaml.safe_load(text) or {}).get("packages", [])
    for line in lines:
        editor.add(line)
    assert (yaml.safe_load(editor.project.text) or {}).get("packages", []) == before + lines
    for line in lines:
        editor.remove(line)
    assert (yaml.safe_load(editor.project.text) or {}).get("packages", []) == before
    assert editor.project.text.count("#") == text.count("#")


def test_paths_are_written_from_the_project(tmp_path, monkeypatch):
    (tmp_path / "src/lib").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "src")
    editor = Editor(ProjectFile(tmp_path, ""), "")
    for path in ("./lib", "..", str(tmp_path / "src/lib")):
        editor.add(path)
    editor.set("requirements", "dev.txt")
    assert editor.project.data == {"packages": ["./src/lib", "."], "requirements": "src/dev.txt"}


def test_what_cannot_be_done_says_what_can(tmp_path):
    (tmp_path / "r.txt").write_text("six\nNumPy<2")
    editor = Editor(ProjectFile(tmp_path, "packages: [pandas]\nrequirements: r.txt"), "")
    with pytest.raises(TfrigError, match="Did you mean pandas"):
        editor.remove("panda")
    with pytest.raises(TfrigError, match=r"Remove it from r\.txt line 2"):
        editor.remove("numpy")
    with pytest.raises(TfrigError, match="TOKEN") as caught:
        editor.add("git+https://me:hunter2@example.org/x")
    assert "hunter2" not in str(caught.value)
    editor.add("git+https://me:${TOKEN}@example.org/x")


@pytest.mark.parametrize(("directory", "name"), [("Thèse 2024", "These-2024"), ("论文", "project"), ("2.10", "2.10")])
def test_a_new_project_is_named_for_its_directory(directory, name):
    assert list(new_project(Path("/", directory), "").envs) == [name]


@pytest.mark.parametrize(
    ("listed", "added", "merged"),
    [
        ("pandas<2", "pandas[excel]", "pandas[excel]<2"),
        ("pandas[aws]<2", "pandas[excel]", "pandas[aws,excel]<2"),
        ("pandas[aws]<2", "pandas>=2", "pandas[aws]>=2"),
        ("pandas<2; python_version < '3.11'", "pandas[excel]", 'pandas[excel]<2; python_version < "3.11"'),
        ("acme @ git+https://example.org/a@v1", "acme[fast]", "acme[fast] @ git+https://example.org/a@v1"),
        ("-e .[plots]", ".[fast]", "-e .[fast,plots]"),
    ],
)
def test_add_merges_into_the_line_that_is_there(listed, added, merged):
    assert yaml.safe_load(edited(yaml.dump({"packages": [listed]}), "add", added)) == {"packages": [merged]}


def test_add_does_not_guess_among_lines_with_different_markers():
    text = yaml.dump({"packages": ["a<2; python_version < '3.9'", "a>=2; python_version >= '3.9'"]})
    with pytest.raises(TfrigError, match="2 lines for a"):
        edited(text, "add", "a[fast]")


def test_an_added_file_joins_the_projects():
    assert edited("requirements: base.txt  # c\n", "add_file", "dev.txt") == "requirements: [base.txt, dev.txt]  # c\n"
    assert edited("requirements: base.txt\n", "add_file", "./base.txt") == "requirements: base.txt\n"


@pytest.mark.parametrize(
    "url",
    [
        "http://hunter2@example.org/x.whl",
        "https://me:hunter2@example.org/x.whl",
        "https://hunter2:@example.org/x.whl",
        "https://example.org/x.whl?token=hunter2",
        "https://example.org/x.whl?hunter2",
        "https://example.org/t/hunter2/x.whl",
        "https://example.org/exported-one/x.whl",
        "x @ git+https://hunter2@example.org/x.git@v1",
    ],
)
@pytest.mark.parametrize("action", [("add",), ("set", "wheel")])
def test_no_secret_is_written(url, action, monkeypatch):
    monkeypatch.setenv("INDEX_TOKEN", "exported-one")
    with pytest.raises(TfrigError, match="meant to be committed") as error:
        edited("name: a\n", *action, url)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url",
    [
        "https://${TOKEN}@example.org/x.whl",
        "https://me:${TOKEN}@example.org:8443/x.whl?key=${KEY}&raw=true#sha256=00",
        "git+ssh://git@example.org/x.git@v1",
        "git+https://example.org:8443/x.git@v1",
    ],
)
def test_a_url_with_no_secret_is_written(url):
    assert yaml.safe_load(edited("name: a\n", "add", url))["packages"] == [url]


@pytest.mark.parametrize(
    ("text", "action", "expected"),
    [
        ("# Ours.\n", ("add", "pytest", ("groups", "dev")), "# Ours.\ngroups: {dev: [pytest]}\n"),
        ("groups:\n  dev: [a]  # why\n", ("add", "b", ("groups", "dev")), "groups:\n  dev: [a, b]  # why\n"),
        ("groups:\n  dev: [a]\n", ("add", "b", ("groups", "docs")), "groups:\n  dev: [a]\n  docs: [b]\n"),
        ("groups: {dev: [a, b]}\n", ("remove", "A"), "groups: {dev: [b]}\n"),
        ("conda_packages: [ffmpeg]\n", ("add", "ffmpeg=6", ("conda_packages",)), "conda_packages: [ffmpeg=6]\n"),
        ("conda_packages: [ffmpeg=6]\n", ("add", "ffmpeg", ("conda_packages",)), "conda_packages: [ffmpeg=6]\n"),
        (
            "packages: [a]\nconda_packages: [a=1]\n",
            ("remove", "a", ("conda_packages",)),
            "packages: [a]\nconda_packages: []\n",
        ),
        ("overrides: [a==1, b==1]\n", ("set", "overrides", ["a==2"]), "overrides: [a==2, b==1]\n"),
    ],
)
def test_groups_conda_packages_and_overrides_are_edited_in_place(text, action, expected):
    assert edited(text, *action) == expected
