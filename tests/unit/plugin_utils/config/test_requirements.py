import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, Setting, Words, parts_of
from plugins.plugin_utils.base.phrases import PACKAGE_ENTRY
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request, parse_request
from plugins.plugin_utils.report.host import env_report
from plugins.plugin_utils.workflow.plan import plan_only
from plugins.plugin_utils.workflow.results import Named
from tests.support.releases import NEWEST

TEXT = """\
# Müller's experiment
tensorflow-gpu==1.14  # as in the paper
tensorflow>=2 ; sys_platform == "darwin"
pkg-resources==0.0.0

SciPy == 1.2.1 \\
    --hash=sha256:aa \\
    --hash=sha256:bb
-r "more/base.txt"
"""


def parsed(directory, catalog, content, **settings):
    (directory / "more").mkdir(exist_ok=True)
    (directory / "more/base.txt").write_text("tqdm")
    (directory / "requirements.txt").write_bytes(content)
    return parse_request({"requirements": str(directory / "requirements.txt"), **settings}, catalog)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_as_people_save_it(encoding, ending, tmp_path, catalog):
    request = parsed(tmp_path, catalog, TEXT.replace("\n", ending).encode(encoding), packages=["six"])
    assert request == Request("==1.14", packages=("scipy==1.2.1", "six", "tqdm"))


def test_its_own_tensorflow_narrows_the_setting(tmp_path, catalog):
    assert parsed(tmp_path, catalog, b"tensorflow<2.15.1", tensorflow="2.15").tensorflow == "<2.15.1,==2.15.*"
    assert parsed(tmp_path, catalog, b"tensorflow[and-cuda]").tensorflow == "latest"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--indx https://me:hunter2@mirror.example", "line 2 has an option that pip does not take"),
        ("-e .", "line 2 names ., which in .* is no wheel and no project"),
        ("-r https://me:hunter2@example.org/a.txt", "line 2 includes a file by its URL"),
        ("a==${NO_SUCH_VARIABLE}", "line 2 needs the variable NO_SUCH_VARIABLE"),
        ("a ; " + "(" * 900 + "os_name == 'x'" + ")" * 900, "line 2 cannot be"),
        ("a @ https://example.org/a.tar.gz?token=hunter2", "line 2 names a package by a URL"),
        ("numpy=1.16", "line 2 cannot be 'numpy=1.16'"),
        ("git+ext::sh -c hunter", "line 2 cannot be"),
        ("git+ftp://me:hunter2@example.org/a.git", "line 2 is not the URL of a git repository"),
        ("git+https://me:hunter2@example.org/a.git@--upload-pack=x", "line 2 is not the URL"),
        ("git+https://example.org/a.git#subdirectory=../b", "line 2 is not the URL"),
        ("-r requirements.txt", "includes itself"),
        ("-r gone.txt", "gone.txt in .* cannot be read.*remove requirements.txt line 2"),
    ],
)
def test_a_line_that_cannot_work_is_named(line, said, tmp_path, catalog):
    with pytest.raises(TfrigError, match=said) as error:
        parsed(tmp_path, catalog, f"six\n{line}\n".encode())
    assert error.value.problem.code == "bad-value"
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("line", "locked_as"),
    [
        ("git+https://me:hunter2@example.org/a.git", "git+https://example.org/a.git"),
        ("-e git+https://example.org/a.git@v1#egg=a[b]  # editable", "git+https://example.org/a.git@v1 [b]"),
        ("a[b, c] @ git+ssh://git@example.org/a.git@fix/it", "git+ssh://example.org/a.git@fix/it [b,c]"),
        (
            "a@git+https://example.org/a#egg=a&subdirectory=py ; python_version < '3.9'",
            "git+https://example.org/a#subdirectory=py ; python_version < '3.9'",
        ),
    ],
)
def test_git_lines_as_pip_takes_them(line, locked_as, tmp_path, catalog):
    request = parsed(tmp_path, catalog, line.encode())
    assert request.to_data() == {"git": [locked_as]} and "hunter2" not in repr(request)


def test_intels_package_asks_for_mkl_dnn(tmp_path, catalog):
    assert parsed(tmp_path, catalog, b"intel-tensorflow==1.15.2") == Request("==1.15.2", extras=("mkl_dnn",))


def stack_for(directory, catalog, content, arch="x86_64", **settings):
    request = parsed(directory, catalog, content.encode(), **settings)
    hardware = parse_hardware(None, {"arch": arch}, catalog)
    report = env_report(plan_only(Named(None, "default"), request, hardware, catalog), Words())
    return (
        report["tensorflow"],
        report["python"],
        " ".join(x["message"] + x["fix"] for x in report["warnings"] + report["problems"]),
    )


POETRY = ' ; python_version >= "3.9" and python_version < "3.11"\n'
SPLIT = 'tensorflow==2.10.1; python_version < "3.11"\ntensorflow==2.15.1; python_version >= "3.11"\n'
ARM = 'tensorflow==2.15.1; platform_machine == "aarch64"'


@pytest.mark.parametrize(
    ("content", "settings", "release", "python", "said"),
    [
        (f"tensorflow==2.12.0{POETRY}pandas{POETRY}", {}, "2.12.0", "3.10", ""),
        (f"tensorflow==2.12.0{POETRY}pandas{POETRY}", {"python": "3.12"}, NEWEST, "3.12", "pandas"),
        (SPLIT, {"python": "3.10"}, "2.10.1", "3.10", "not for Python 3.10"),
        (SPLIT, {}, "2.15.1", "3.11", "tensorflow==2.10.1"),
        (ARM, {"arch": "aarch64"}, "2.15.1", "3.11", ""),
        (ARM, {}, NEWEST, "3.12", "x86_64 Linux: tensorflow==2.15.1"),
        ("tensorflow==2.3.0rc0", {}, None, None, str(Set("overrides", ["tensorflow==2.3.*"]))[1:]),
        ("tensorflow==0.12", {}, None, None, str(Set("overrides", ["tensorflow==1.1.*"]))[1:]),
        ("", {"tensorflow": "2.3.0rc0"}, None, None, str(Set("tensorflow", "2.3"))[1:]),
        ("", {"as_of": "2019-12-31"}, "2.0.0", "3.7", ""),
        ("", {"as_of": "2019-12-31", "tensorflow": "2.15"}, None, None, str(Set("as_of", "2023-11-14"))[1:]),
        ("", {"tensorflow": "TF2.15", "python": "py310"}, "2.15.1", "3.10", ""),
        ("", {"tensorflow": "tensorflow-2.15", "python": "3.9.x"}, "2.15.1", "3.9", ""),
    ],
)
def test_the_stack_that_lines_ask_for(content, settings, release, python, said, tmp_path, catalog):
    found = stack_for(tmp_path, catalog, content, **settings)
    assert found[:2] == (release, python) and said in found[2] and bool(said) == bool(found[2])


def test_a_line_for_tensorflow_with_a_marker_leaves_a_released_lock_fresh(tmp_path, catalog):
    assert parsed(tmp_path, catalog, f"tensorflow==2.12.0{POETRY}".encode()).to_data() == {"tensorflow": "==2.12.0"}


def test_an_odd_marker_is_no_crash(tmp_path, catalog):
    try:
        outcome = stack_for(tmp_path, catalog, 'tensorflow==2.15.1; os_name ~= "x"')[0]
    except TfrigError as error:
        outcome = error.problem.code
    assert outcome in (NEWEST, "bad-value")  # Whether it is refused depends on the version of packaging.


def test_a_file_among_the_packages_is_used_or_sent_to_its_variable(tmp_path, catalog):
    (tmp_path / "x-1.0-py3-none-any.whl").touch()
    request = parse_request({"packages": "x-1.0-py3-none-any.whl", "directory": str(tmp_path)}, catalog)
    assert request.to_data() == {"own": ["x-1.0-py3-none-any.whl"]}
    assert parse_request({"packages": "none"}, catalog) == Request()
    with pytest.raises(TfrigError) as error:
        parse_request({"packages": "requirements.txt"}, catalog)
    assert parts_of(error.value.problem.message)[0] == PACKAGE_ENTRY
    assert Setting("requirements") in parts_of(error.value.problem.fix)
