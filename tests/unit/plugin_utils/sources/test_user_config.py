import os

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.sources.user_config import read_user_config
from tests.support.repositories import write

ONE = "https://one.example/simple"
TWO = "https://two.example/simple"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in os.environ:
        if name.startswith(("PIP_", "UV_", "CONDA", "MAMBA_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "files",
    [
        {".config/pip/pip.conf": f"[global]\nindex-url = {ONE}"},
        {".config/pip/pip.conf": f'[global]\rindex-url = "{ONE}"  # ours\r'},
        {".pip/pip.conf": f"\ufeff[global]\r\nindex-url = {TWO}\r\n[install]\r\nindex_url: {ONE}\r\n"},
        {
            ".config/uv/uv.toml": f'[[index]]\nurl = "{ONE}"\ndefault = true',
            ".pip/pip.conf": f"[global]\nindex-url={TWO}",
        },
        {".config/uv/uv.toml": f'index-url = "{TWO}"\n[pip]\nindex-url = "{ONE}"'},
        {".config/uv/uv.toml": f'index-url = "{TWO}"', "project/uv.toml": f'index-url = "{ONE}"'},
    ],
)
def test_the_index_is_that_of_the_nearest_file(home, files):
    write(home, files)
    assert read_user_config(home / "project").index == ONE


def test_a_variable_wins_and_a_named_index_gets_its_login(home, monkeypatch):
    write(home, {".config/uv/uv.toml": f'index-url = "{TWO}"\n[[index]]\nname = "my-corp"\nurl = "{TWO}"'})
    monkeypatch.setenv("PIP_INDEX_URL", ONE)
    monkeypatch.setenv("UV_INDEX_MY_CORP_USERNAME", "ci")
    monkeypatch.setenv("UV_INDEX_MY_CORP_PASSWORD", "p@ss/word")
    config = read_user_config(None)
    assert config.index == ONE
    assert [index.place for index in config.extra_indexes] == ["https://ci:p%40ss%2Fword@two.example/simple"]


@pytest.mark.parametrize(
    ("text", "channel"),
    [
        ("channel_alias: https://one.example/conda/", "https://one.example/conda/conda-forge"),
        ("custom_channels: {conda-forge: https://one.example}", "https://one.example/conda-forge"),
        (
            "channels: [https://one.example/api/conda-forge-remote, defaults]",
            "https://one.example/api/conda-forge-remote",
        ),
        ("mirrored_channels: {conda-forge: [https://one.example/cf]}", "https://one.example/cf"),
        ("channels: [conda-forge, https://one.example/bioconda]", ""),
        ("# nothing", ""),
    ],
)
def test_the_channel_is_that_of_condarc(home, text, channel):
    write(home, {".condarc": text})
    assert read_user_config(None).channel == channel


@pytest.mark.parametrize("name", [".pip/pip.conf", ".config/uv/uv.toml", ".condarc"])
def test_a_malformed_file_is_named_and_not_quoted(home, name):
    write(home, {name: "index-url = https://me:hunter22@one.example"})
    with pytest.raises(TfrigError) as caught:
        read_user_config(None)
    assert name in caught.value.problem.message and "hunter22" not in caught.value.problem.message
