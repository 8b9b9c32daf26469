import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.request import Request, parse_request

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
        ("-i https://me:hunter2@mirror.example", "line 2 .*tfrig_mirrors.pypi"),
        ("-e .", "line 2 has a pip option"),
        ("numpy=1.16", "line 2 cannot be 'numpy=1.16'"),
        ("a @ https://me:hunter2@example.org/a.whl", "line 2 names a package by a URL"),
        ("git+ext::sh -c hunter", "line 2 cannot be"),
        ("git+ftp://me:hunter2@example.org/a.git", "line 2 is not the URL of a git repository"),
        ("git+https://me:hunter2@example.org/a.git@--upload-pack=x", "line 2 is not the URL"),
        ("git+https://example.org/a.git#subdirectory=../b", "line 2 is not the URL"),
        ("-r requirements.txt", "includes itself"),
        ("-r gone.txt", "gone.txt cannot be read"),
    ],
)
def test_a_line_that_cannot_work_is_named(line, said, tmp_path, catalog):
    with pytest.raises(TfrigError, match=said) as error:
        parsed(tmp_path, catalog, f"six\n{line}\n".encode())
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
