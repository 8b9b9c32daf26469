"""A setting that nearly has the right shape is refused, and its password is in no message."""

import pytest

from plugins.module_utils.common.errors import Problem, TfrigError
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.config.settings import parse_settings

URL = "https://me:hunter2@mirror.example/simple"


@pytest.mark.parametrize(
    "given",
    [
        {"mirrors": {"pypi": [URL, URL]}},
        {"mirrors": f"{{pypi:{URL}}}"},
        {"mirrors": {f"pypi:{URL}": None}},
        {"mirrors": f"{{pypi: {URL}"},
        {"mirrors": {"pypi": {"url": "https://mirror.example", "password": "hunter2"}}},
        {"mirrors": {"pypi": "me:hunter2@mirror.example"}},
        {"mirrors": {"pypi": "https://me:hunter2/x@mirror.example"}},
        {"mirrors": {"pypi": "https://me:hunter2 x@mirror.example"}},
        {"mirrors": {URL: "pypi"}},
        {"proxy": {"http": URL}},
        {"proxy": {"user": "me", "pass": "hunter2"}},
        {"requirements": URL},
        {"requirements": "https://example.org/requirements.txt?token=hunter2"},
        {"packages": ["pkg @ https://example.org/a.tar.gz?token=hunter2"]},
        {"packages": [f"--extra-index-url {URL}"]},
        {"packages": [{"git+https://me": "hunter2@example.org/a"}]},
        {"packages": f"[a, {URL}"},
        {"wheel": [URL]},
        {"wheel": "ftp://me:hunter2@example.org"},
        {"build": {"source": [URL]}},
        {"build_cache": "s3://me:hunter2@bucket"},
        {"envs": f"{{a: {{wheel: {URL}}}"},
        {"bundle": URL},
        {"files": {"cudnn": URL}},
    ],
    ids=str,
)
def test_it_is_refused_without_its_password(given, catalog):
    with pytest.raises(TfrigError) as error:  # noqa: PT012
        settings = parse_settings({f"tfrig_{name}": value for name, value in given.items()}, None, local=True)
        parse_request(settings.envs["default"], catalog)
    assert "hunter2" not in f"{error.value} {error.value.problem}".lower()


@pytest.mark.parametrize(
    "text",
    [
        "Write git+https://HOST/PATH@REVISION.",
        "git+ssh://example.org:22/a.git@v1 has no tag v1. Did you mean v2?",
        "http://127.0.0.1:8080/paper/.git@main",
        "sudo: a password is required",
    ],
)
def test_what_is_no_secret_stays(text):
    assert Problem("code", text, "").message == text
