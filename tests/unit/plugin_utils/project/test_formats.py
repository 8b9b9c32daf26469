"""One project, as each tool writes it down."""

import json

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.project.model import LARGEST

HASH = "ab" * 32
FILES = {
    "pyproject.toml": """
[project]
name = "paper"
requires-python = ">=3.9,<3.11"
dependencies = ["tensorflow[and-cuda]==2.12.0", "Pandas==2.0.3"]
[project.optional-dependencies]
dev = ["pytest"]
""",
    "poetry/pyproject.toml": """
[tool.poetry.dependencies]
python = ">=3.9,<3.11"
tensorflow = "2.12.0"
pandas = {version = "2.0.3"}
plots = {version = "^1", optional = true}
[tool.poetry.group.dev.dependencies]
pytest = "*"
""",
    "setup.cfg": """
[options]
python_requires = >=3.9, <3.11
install_requires =
    tensorflow==2.12.0  # 100% needed
    pandas==2.0.3
[options.extras_require]
dev = pytest
""",
    "Pipfile": """
[[source]]
name = "pypi"
url = "https://index.example/simple"
[packages]
pandas = "==2.0.3"
[dev-packages]
tensorflow = {version = "==2.12.0"}
pytest = "*"
[requires]
python_version = "3.10"
""",
    "Pipfile.lock": json.dumps(
        {
            "_meta": {"requires": {"python_version": "3.10"}},
            "default": {
                "tensorflow": {"version": "==2.12.0"},
                "pandas": {"version": "==2.0.3", "hashes": [f"sha256:{HASH}"]},
            },
            "develop": {"pytest": {"version": "==8.0"}},
        }
    ),
    "environment.yml": """
name: paper
channels: [conda-forge]
dependencies:
  - python=3.10
  - cudatoolkit=11.8  # as on the cluster
  - conda-forge::tensorflow-gpu=2.12.0=cuda118_0
  - pip
  - pip:
      - pandas==2.0.3
""",
    "poetry.lock": """
[[package]]
name = "tensorflow"
version = "2.12.0"
category = "main"
dependencies = {tensorflow-intel-only = {version = "*", markers = "platform_system == \\"Windows\\""}}
[[package]]
name = "tensorflow-intel-only"
version = "1"
category = "main"
[[package]]
name = "pandas"
version = "2.0.3"
category = "main"
[[package]]
name = "pytest"
version = "8.0"
category = "dev"
[metadata]
python-versions = "~3.10"
""",
    "pylock.linux.toml": f"""
lock-version = "1.0"
created-by = "tests"
requires-python = "==3.10.*"
[[packages]]
name = "tensorflow"
version = "2.12.0"
wheels = [{{path = "tensorflow-2.12.0-py3-none-any.whl", hashes = {{sha256 = "{HASH}"}}}}]
[[packages]]
name = "pandas"
version = "2.0.3"
wheels = [{{path = "pandas-2.0.3-py3-none-any.whl", hashes = {{sha256 = "{HASH}"}}}}]
[[packages]]
name = "pytest"
version = "8.0"
marker = "'dev' in dependency_groups"
wheels = [{{path = "pytest-8.0-py3-none-any.whl", hashes = {{sha256 = "{HASH}"}}}}]
""",
}


@pytest.fixture
def read(tmp_path, catalog):
    def request(name, content, **settings):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return parse_request({"requirements": str(tmp_path / name), **settings}, catalog)

    return request


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_request_and_keeps_what_is_for_development_apart(name, encoding, ending, read, catalog):
    request = read(name, FILES[name].replace("\n", ending).encode(encoding))
    assert (request.tensorflow, request.packages) == ("==2.12.0", ("pandas==2.0.3",))
    assert next(x for x in catalog.pythons if request.allows("2.12.0", x, "x86_64", catalog.pythons)) == "3.10"
    if name == "environment.yml":
        assert "cudatoolkit" in request.notes[0].message
    else:
        (key,) = (key for key in request.sections if key.endswith(":dev"))
        assert [line.partition("==")[0] for line in request.including([key]).packages] == ["pandas", "pytest"]


@pytest.mark.parametrize("name", [*FILES, "uv.lock"])
@pytest.mark.parametrize(
    "content", ["", "a = [https://me:hunter2@example.org", "- a\n- b", "a = " + "[" * 5000, "[" * 5000]
)
def test_a_file_of_another_shape_is_refused(name, content, read):
    with pytest.raises(TfrigError) as error:
        read(name, content)
    assert (
        name.rpartition("/")[2] in str(error.value)
        and "hunter2" not in str(error.value)
        and len(str(error.value)) < 500
    )


def test_condas_names_and_versions(read):
    lines = ["python>=3.7", "pytorch=1.4", "numpy=1.18", "scipy 1.4|1.5", "imagemagick", "mkl_fft=1.0", "_libgcc_mutex"]
    request = read("environment.yml", json.dumps({"dependencies": lines}))
    assert (request.packages, request.conda) == (("torch==1.4.*",), ("imagemagick", "numpy==1.18.*", "scipy"))
    said = " ".join(note.message for note in request.notes)
    assert all(each in said for each in ("pytorch as torch", "scipy 1.4|1.5", "mkl_fft, _libgcc_mutex"))


def test_condas_names_come_from_the_published_mapping_and_from_our_own(read):
    names = ["matplotlib-base", "python-graphviz", "redis-py", "opencv", "pytables", "psycopg2"]
    request = read("environment.yml", json.dumps({"dependencies": names}))
    assert request.packages == ("graphviz", "matplotlib", "opencv-python-headless", "redis", "tables")
    assert request.conda == ("psycopg2",)


def test_a_file_is_named_as_it_is_spelled(read):
    with pytest.raises(TfrigError) as error:
        read("export.yml", "dependencies: ['>=1 --check']")
    assert error.value.problem.message.startswith("export.yml line 1 cannot be '>=1 --check'")


def test_poetrys_own_ranges_and_sources(read):
    lines = ['python = "^3.8"', 'a = "^1.2"', 'b = {git = "https://example.org/b.git", tag = "v1"}']
    lines.append('c = [{version = "1", python = "<3.9"}, {version = "2", python = ">=3.9"}]')
    data = read("pyproject.toml", "\n".join(["[tool.poetry.dependencies]", *lines])).to_data()
    assert data["packages"] == ["a<2.0,>=1.2", 'c==1; python_version < "3.9"', 'c==2; python_version >= "3.9"']
    assert (data["git"], data["pythons"]) == (["git+https://example.org/b.git@v1"], "<4.0,>=3.8")


def test_pips_options(read, tmp_path, monkeypatch):
    monkeypatch.setenv("WANTED", "1.16")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "my bounds.txt").write_text("numpy<2")
    lines = ["-c ../my bounds.txt", "-e .[plots]", "-fwheels", "--extra-index-url=https://${TOKEN}@a.example --pre"]
    lines += ["--trusted-host a.example", f"six==${{WANTED}} --hash=sha256:{HASH}"]
    request = read("requirements/base.txt", "\n".join(lines))
    assert request.to_data() == {
        "packages": ["six==1.16"],
        "own": [". [plots]"],
        "constraints": ["numpy<2"],
        "prereleases": True,
    }
    assert [index.kind for index in request.indexes] == ["links", "extra"] and request.hashes == {
        "six==1.16": (f"sha256:{HASH}",)
    }
    assert "--trusted-host (base.txt line 5)" in request.notes[0].message


def test_the_setting_wins_over_the_files_python(read):
    request = read("Pipfile", FILES["Pipfile"], python="3.9")
    assert request.python == "3.9"
    assert request.notes[-1].code == "requirements-note"
    assert Setting("python") in parts_of(request.notes[-1].fix)
    assert "==3.10.*" in str(request.notes[-1].message)


def test_files_that_each_include_the_next_twice_are_read_once(read, tmp_path):
    for number in range(1, 28):
        (tmp_path / f"{number}.txt").write_text(f"-r {number + 1}.txt\n" * 2)
    (tmp_path / "28.txt").write_text("six")
    assert read("0.txt", "-r 1.txt").packages == ("six",)


def test_what_is_past_a_limit_is_refused_in_a_few_words(read, tmp_path, catalog):
    for number in range(1, 1200):
        (tmp_path / f"{number}.txt").write_text(f"-r {number + 1}.txt")
    cases = {
        "includes deep": "-r 1.txt",
        "not a text file": b"\x7fELF" + bytes(range(256)) * 20_000,
        "characters": "a \\\n" * 300_000,
    }
    cases |= {"10000 requirements": "a\n" * 10_001, "20 MB": b"#" * (LARGEST + 1)}
    for said, content in cases.items():
        with pytest.raises(TfrigError, match=said) as error:
            read("0.txt", content)
        assert len(str(error.value)) < 400
    with pytest.raises(TfrigError, match="20 MB"):
        parse_request({"requirements": "/dev/zero"}, catalog)


@pytest.mark.parametrize("content", ["", "name: thesis\n", "dependencies:\n"])
def test_an_environment_file_with_no_dependencies_says_so(content, read):
    with pytest.raises(TfrigError, match="has no list of dependencies"):
        read("environment.yml", content)
