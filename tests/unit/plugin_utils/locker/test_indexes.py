"""A package comes only from where the project says. The public index has a stranger's acme-core 99.0."""

import json
import subprocess
import sys

import pytest
from uv import find_uv_bin

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.locker.conflicts import explain_conflict
from plugins.plugin_utils.locker.user_packages import gather
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.pypi import ConflictError, Target
from tests.support.indexes import Index, wheel_in

PROJECT = '[project]\nname = "paper"\nversion = "1"\ndependencies = ["Acme_Core[plots]", "acme-open"]\n'
CORP = '[[tool.uv.index]]\nname = "corp"\nurl = "CORP"\n'
EXPLICIT = f"{CORP}explicit = true\n[tool.uv.sources]\n"
POETRY_SOURCE = '[[tool.poetry.source]]\nname = "corp"\nurl = "CORP"\npriority = "explicit"\n'
POETRY = "[tool.poetry.dependencies]\n"
PIPFILE = '[[source]]\nname = "pypi"\nurl = "PUBLIC"\n[[source]]\nname = "corp"\nurl = "CORP"\n[packages]\n'
CORE = 'acme-core = {version = "*", extras = ["plots"]'
#: acme-core is the company's, and acme-open the public one although the company's index has an older one.
PINNED = {
    "uv": ("pyproject.toml", f'{PROJECT}{EXPLICIT}acme-core = {{index = "corp"}}'),
    "uv with another spelling": ("pyproject.toml", f'{PROJECT}{EXPLICIT}"ACME.core" = {{index = "corp"}}'),
    "uv with a list": (
        "pyproject.toml",
        f"""{PROJECT}{EXPLICIT}acme-core = [{{url = "http://127.0.0.1:9/acme_core-5-py3-none-any.whl", """
        """marker = "sys_platform == 'darwin'"}, {index = "corp", marker = "sys_platform == 'linux'"}]""",
    ),
    "Poetry": ("pyproject.toml", f'{POETRY}{CORE}, source = "corp"}}\nacme-open = "*"\n{POETRY_SOURCE}'),
    "Poetry 2": ("pyproject.toml", f'{PROJECT}{POETRY}acme-core = {{source = "corp"}}\n{POETRY_SOURCE}'),
    "Pipenv": ("Pipfile", f'{PIPFILE}{CORE}, index = "corp"}}\nacme-open = "*"'),
    "Pipfile.lock": (
        "Pipfile.lock",
        json.dumps(
            {
                "_meta": {"sources": [{"name": "pypi", "url": "PUBLIC"}, {"name": "corp", "url": "CORP"}]},
                "default": {"acme-core": {"index": "corp", "extras": ["plots"]}, "acme-open": {"index": "pypi"}},
            }
        ),
    ),
}
#: The company's index comes first for every name.
FIRST = {
    "--extra-index-url": ("requirements.txt", "--extra-index-url CORP\nacme-core[plots]\nacme-open"),
    "--index-url": ("requirements.txt", "-i CORP\n--extra-index-url PUBLIC\nacme-core[plots]\nacme-open"),
    "uv's index": ("pyproject.toml", PROJECT + CORP),
    "uv's extra-index-url": ("pyproject.toml", f'{PROJECT}[tool.uv]\nextra-index-url = ["CORP"]'),
    "a Pipfile's pypi": ("Pipfile", f'[[source]]\nname = "pypi"\nurl = "CORP"\n[packages]\n{CORE}}}\nacme-open = "*"'),
    "environment.yml": (
        "environment.yml",
        "dependencies:\n- pip: [--extra-index-url CORP, 'acme-core[plots]', acme-open]",
    ),
}


@pytest.fixture(scope="module")
def indexes():
    with Index() as public, Index() as corp:
        for name in ("acme-core", "acme-open", "acme-plots", "acme-inner", "lab-utils"):
            public.publish(name, "99.0")
        public.publish("acme-app", "1.0", ["acme-core"])
        corp.publish("acme-core", "1.0", ['acme-plots; extra == "plots"'])
        corp.publish("acme-open", "1.0")
        corp.publish("acme-plots", "1.0")
        yield public, corp


@pytest.fixture
def resolve(indexes, tmp_path, catalog):
    """Resolves a project's own packages, with no TensorFlow."""
    public, corp = indexes

    def resolved(name, text, **settings):
        (tmp_path / name).write_text(text.replace("CORP", corp.simple).replace("PUBLIC", public.simple))
        given = {"tfrig_cache_dir": str(tmp_path / "cache"), "tfrig_mirrors": {"pypi": public.simple}}
        (tmp_path / "scratch").mkdir(exist_ok=True)
        sources = Sources(parse_settings(given, None, local=True), tmp_path / "scratch")
        request = parse_request({"requirements": str(tmp_path / name), **settings}, catalog)
        user = gather(request, "3.11", parse_hardware(None, {}, catalog), sources, [], {}, refresh=False)
        want = user.alone("3.11")
        target = Target("3.11.9", "x86_64", "2.31")
        try:
            pins = user.resolve(want, target)
        except ConflictError as conflict:
            raise explain_conflict(conflict, user, "3.11") from None
        user.refuse_strangers([name for name in pins if pins[name]], want, target)
        return pins

    return resolved


@pytest.mark.parametrize("tool", PINNED)
def test_a_pinned_package_comes_from_its_index_with_its_extras(tool, resolve):
    assert resolve(*PINNED[tool]) == {"acme-core": "1.0", "acme-open": "99.0", "acme-plots": "99.0"}


@pytest.mark.parametrize("tool", FIRST)
def test_the_first_index_that_has_a_name_serves_it(tool, resolve):
    assert resolve(*FIRST[tool]) == {"acme-core": "1.0", "acme-open": "1.0", "acme-plots": "1.0"}


def test_that_holds_for_what_another_package_needs(resolve):
    assert resolve("requirements.txt", "--extra-index-url CORP\nacme-app")["acme-core"] == "1.0"


def test_a_conflict_names_the_index_and_the_setting_that_chooses_the_other(resolve, indexes):
    text = "--extra-index-url CORP\nacme-open>50\nacme-app"
    with pytest.raises(TfrigError) as error:
        resolve("requirements.txt", text)
    assert f"acme-open comes only from your index at {indexes[1].url[7:]}" in str(error.value)
    assert Set("package_indexes", {"acme-open": "default"}) in parts_of(error.value.problem.fix)
    chosen = {"acme-open": "default", "acme-core": "default"}  # Only acme-app names the second.
    assert resolve("requirements.txt", text, package_indexes=chosen).items() >= dict.fromkeys(chosen, "99.0").items()


@pytest.mark.parametrize("options", ["--no-index\n-f wheels", "-f wheels"])
def test_the_users_own_files_win_over_the_usual_index(options, resolve, tmp_path):
    wheel_in(tmp_path / "wheels", "acme-core", "2.0")
    assert resolve("requirements.txt", f"{options}\nacme-core") == {"acme-core": "2.0"}


@pytest.mark.parametrize(
    "text", ["--no-index\n-f wheels\nacme-inner", "--no-index\n-f wheels\nacme-core", "-i CORP\nacme-inner"]
)
def test_what_the_only_place_lacks_is_not_taken_from_the_usual_index(text, resolve, tmp_path):
    wheel_in(tmp_path / "wheels", "acme-core", "2.0", needs=["acme-inner"])
    with pytest.raises(TfrigError) as error:
        resolve("requirements.txt", text)
    assert Set("package_indexes", {"acme-inner": "default"}) in parts_of(error.value.problem.fix)
    assert error.value.problem.code == "package-not-on-index"


def test_a_pinned_package_that_its_index_lacks_is_a_conflict(resolve):
    text = PROJECT.replace("acme-open", "acme-inner") + EXPLICIT + 'acme-inner = {index = "corp"}'
    with pytest.raises(TfrigError) as error:
        resolve("pyproject.toml", text)
    assert error.value.problem.code == "packages-conflict"
    assert Set("package_indexes", {"acme-inner": "default"}) in parts_of(error.value.problem.fix)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", f'{PROJECT}[tool.uv.sources]\nacme-core = {{index = "other"}}'),
        ("pyproject.toml", f"{PROJECT}[tool.uv.sources]\nacme-core = {{workspace = true}}"),
        ("pyproject.toml", f'{PROJECT}[tool.uv.sources]\nacme-core = {{registry = "corp"}}'),
        ("pyproject.toml", f'{POETRY}{CORE}, source = "other"}}'),
        ("Pipfile", f'{PIPFILE}{CORE}, index = "other"}}'),
        ("requirements.txt", "acme-core==1.0 --hash=md5:00"),
    ],
)
def test_a_source_that_cannot_be_obeyed_is_refused(name, text, resolve):
    with pytest.raises(TfrigError, match=name) as error:
        resolve(name, text)
    assert error.value.problem.code == "bad-value"


def test_a_workspace_member_is_taken_with_its_own_sources(tmp_path, catalog):
    """The root's sources hold for its members, and two members may need each other."""
    members = {"lab-utils": '["acme-core", "lab-io[fast]"]', "lab-io": '["lab-utils"]'}
    for name, needs in members.items():
        (tmp_path / "packages" / name).mkdir(parents=True)
        (tmp_path / f"packages/{name}/pyproject.toml").write_text(f'[project]\nname = "{name}"\ndependencies = {needs}')
    sources = 'acme-core = {index = "corp"}\nlab-utils = {workspace = true}\nlab-io = {workspace = true}\n'
    text = '[project]\nname = "paper"\ndependencies = ["lab_utils[plots]"]\n'
    text += '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
    (tmp_path / "pyproject.toml").write_text(text + EXPLICIT.replace("CORP", "https://example.org") + sources)
    request = parse_request({"requirements": str(tmp_path / "pyproject.toml")}, catalog)
    assert request.to_data() == {"own": ["packages/lab-io [fast]", "packages/lab-utils [plots]"]}
    assert all(line.editable for line in request.own)
    installed = parse_request({"packages": ["-e packages/lab-utils"], "directory": str(tmp_path)}, catalog)
    assert [pin.name for pin in installed.index_pins] == ["acme-core"] and len(installed.own) == 2


def test_a_source_holds_for_a_package_that_only_another_file_names(tmp_path, catalog):
    wheel = wheel_in(tmp_path / "wheels", "lab-utils", "1")
    (tmp_path / "pyproject.toml").write_text(
        f'{PROJECT}[tool.uv.sources]\nlab-utils = {{path = "wheels/{wheel.name}"}}'
    )
    for settings in ({"requirements": str(tmp_path / "pyproject.toml")}, {"packages": ["lab_utils", "-e ."]}):
        request = parse_request({"packages": ["lab_utils"], "directory": str(tmp_path), **settings}, catalog)
        assert wheel.name in request.to_data()["own"]


@pytest.mark.parametrize("name", ["uv.lock", "pylock.toml"])
def test_the_locks_that_uv_writes_keep_each_packages_index(name, resolve, indexes, tmp_path):
    public, corp = indexes
    text = PINNED["uv"][1].replace("CORP", corp.simple).replace("[project]", '[project]\nrequires-python = ">=3.9"')
    (tmp_path / "pyproject.toml").write_text(text)
    command = [find_uv_bin(), "export", "--quiet", "--no-cache", "--no-emit-project", "--output-file=pylock.toml"]
    subprocess.run(
        [*command, f"--default-index={public.simple}", f"--python={sys.executable}"], cwd=tmp_path, check=True
    )
    assert resolve(name, (tmp_path / name).read_text()) == {
        "acme-core": "1.0",
        "acme-open": "99.0",
        "acme-plots": "99.0",
    }


def test_so_does_poetrys_for_a_package_that_only_a_marker_brings(resolve):
    text = """
[[package]]
name = "acme-app"
version = "1.0"
dependencies = {acme-core = {version = "*", markers = "sys_platform == 'linux'"}}
[[package]]
name = "acme-core"
version = "1.0"
source = {type = "legacy", url = "CORP", reference = "corp"}
[metadata]
python-versions = "^3.9"
"""
    assert resolve("poetry.lock", text) == {"acme-app": "1.0", "acme-core": "1.0"}
