"""Builds on the builder that the scenario has used. Each test can run alone after `molecule converge`."""

import re
import socket
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest
import testinfra

from tests.support.workspace import source_archive
from tools import debian

ROOT = "/home/tester/.local/share/tfrig"
BUILT_WITH = (
    "import ctypes, tensorflow as tf; ctypes.CDLL(tf.__file__.replace('__init__.py', 'marker.so')).built_with()"
)
NGINX = """
server {{ listen 127.0.0.1:{port}; root /srv/cache; client_max_body_size 0; dav_methods PUT; create_full_put_path on;
auth_basic cache; auth_basic_user_file /srv/users; }}
"""


@pytest.fixture(scope="module")
def builder():
    return testinfra.get_host("docker://root@tfrig-builder")


@pytest.fixture
def build(playbook):
    return partial(playbook, "build_wheel.yml", "--limit=tfrig-first")


def log_of(builder, outcome):
    directory = Path(outcome.succeeded().env["built"]["path"]).parent.name
    return builder.file(f"{ROOT}/cache/builds/{directory}/log").content_string


@pytest.mark.parametrize("name", ["tfrig-first", "tfrig-second"])
def test_each_host_runs_what_the_builders_compiler_made_for_its_cpu(name):
    host = testinfra.get_host(f"docker://tester@{name}")
    flags = " avx2" if " avx2" in host.file("/proc/cpuinfo").content_string else ""
    assert host.check_output("env -i %s -c %s", f"{ROOT}/envs/default/bin/python", BUILT_WITH) == f"clang 18{flags}"
    assert not host.file(f"{ROOT}/cache/builds").exists


def test_it_was_built_once_and_a_renewed_lock_builds_nothing(builder, playbook):
    logs = builder.check_output(f"stat -c '%n %y' {ROOT}/cache/builds/*/log")
    assert len(logs.splitlines()) == 1 and not builder.file(f"{ROOT}/envs").exists
    assert "building" not in playbook("gpu_box.yml", update=True).succeeded().output
    assert builder.check_output(f"stat -c '%n %y' {ROOT}/cache/builds/*/log") == logs


def test_a_failed_build_shows_its_first_error_and_leaves_the_live_environment(builder, playbook, tmp_path):
    outcome = playbook("gpu_box.yml", build={"source": source_archive(tmp_path / "broken.tar", marker=b"int broken(")})
    problems = [report["envs"]["default"]["problems"][0] for report in outcome.reports.values()]
    assert (
        outcome.status
        and problems[0] == problems[1]
        and re.search(r"marker\.cc:1:\d+: error: ", problems[0]["message"])
    )
    assert builder.file(re.search(r"/\S+/log", problems[0]["fix"])[0]).contains("marker.cc")
    assert outcome.output.count("gathering the source") == 1
    assert playbook("verify.yml", "--limit=tfrig-first").succeeded().env["generation"] == 1


def test_a_build_outlives_its_connection_and_fills_a_remote_cache(builder, build, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    builder.check_output("apt-get update -qq && apt-get install -qq nginx-light procps; rm /etc/nginx/sites-enabled/*")
    builder.check_output("install -d -o www-data /srv/cache; echo 'me:{PLAIN}0tter' > /srv/users")
    builder.check_output("echo %s > /etc/nginx/conf.d/cache.conf; nginx", NGINX.format(port=port))
    source = source_archive(tmp_path / "small.tar")
    options = {"source": source, "options": ["--action_env=PAUSE=20"]}
    settings = {"build": options, "build_cache": f"http://me:0tter@127.0.0.1:{port}"}

    def cut_the_connection():
        while builder.run("pgrep -xf 'sleep 20'").rc:
            time.sleep(0.5)
        cut_the_connection.processes = builder.check_output("ps -eo args")
        subprocess.run(["pkill", "-9", "-f", f"ansible-playbook .*{tmp_path}"], check=True)

    threading.Thread(target=cut_the_connection, daemon=True).start()
    assert build(**settings).status == -9
    resumed = build(**settings)
    assert "gathering the source" not in resumed.output and "actions that are known so far" in resumed.output
    assert "0tter" not in log_of(builder, resumed) + resumed.output + cut_the_connection.processes
    Path(resumed.env["built"]["path"]).with_name("wheel.json").unlink()
    assert "2 remote cache hit" in log_of(builder, build(**settings))


def test_the_era_before_2_17_with_a_script_that_packs(builder, build, tmp_path):
    source = source_archive(tmp_path / "older.tar", release="2.14.1")
    outcome = build(tensorflow="2.14", build={"source": source, "debug": False})
    assert "== packing the wheel" in log_of(builder, outcome) and "tensorflow-2.14.1-" in outcome.env["built"]["path"]


def test_the_real_configure_asks_nothing(builder, build, tmp_path):
    """Debian's source of TensorFlow 2.14.1. Bazel takes our options, and then needs what it may not fetch."""
    options = {"source": debian.tensorflow_source(tmp_path), "bazel": "6.5.0"}
    options["options"] = ["--experimental_repository_disable_download"]
    problem = build(tensorflow="2.14.1", build=options).problem()
    log = builder.file(re.search(r"/\S+/log", problem["fix"])[0]).content_string
    configuring, _, building = log.partition("== starting Bazel")
    assert "Configuration finished" in configuring and not re.search(r"Please specify|Do you|Would you", configuring)
    assert "download is disabled" in building


def test_gc_removes_the_tools_and_with_the_cache_what_failed_builds_have_left(builder, playbook):
    playbook("gc.yml", "-i", "tfrig-builder,", "--limit=tfrig-builder", keep_cache=False).succeeded()
    assert int(builder.check_output(f"du -sm {ROOT}").split()[0]) < 5
