"""TensorFlow's own C++ through `wheel: build`, as far as that goes with no network but the registries."""

import json
import re
from pathlib import Path

import pytest

from tests.support import real_source
from tests.support.command import Command

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64", "container_environment")]


def test_the_core_compiles_and_real_kernels_give_the_wheels_results(tmp_path, cache_dir, capsys):
    source, options = real_source.archive(tmp_path)
    tfrig = Command(tmp_path, tmp_path / "root", cache_dir)
    builder = tfrig.at(tmp_path / "built")
    build = {"source": str(source), "bazel": "6.5.0", "options": options}
    (builder.directory / "tfrig.yml").write_text(json.dumps({"tensorflow": "2.14", "wheel": "build", "build": build}))
    problem = builder.problem("build", "--set=build_disk=5", "--set=build_jobs=2")
    log = Path(re.search(r"/\S+/log", problem["fix"])[0])
    assert "the build left 0 wheels" in log.read_text(), log.read_text()[-5000:]

    official = tfrig.at(tmp_path / "official")
    official("install", "2.14", "--set=wheel=official")
    script = real_source.FIXTURES / "run_kernels.py"
    ran = official("run", "python", script, log.with_name("out"), variables={"TF_ENABLE_ONEDNN_OPTS": "0"})
    kernels = json.loads(ran.stdout)
    assert len(kernels) == 4 and all(kernel["error"] < 1e-5 for kernel in kernels.values()), kernels
    with capsys.disabled():
        print("", re.findall(r"Build completed.*", log.read_text())[-1], kernels, sep="\n")
