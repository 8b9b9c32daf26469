import subprocess
from pathlib import Path

import pytest

from tests.support.playbooks import TRAIN

ASK = f"""{TRAIN}
import ctypes, sys
print(ctypes.CDLL(sys.argv[1]).cudnnGetVersion(), flush=True)
sys.stdin.read()
print(*{{line[line.index("/"):] for line in open("/proc/self/maps") if "/libcud" in line}}, sep="", end="")
"""


@pytest.mark.long
def test_1_15_and_the_newest_run_at_once_and_each_loads_its_own_cuda(playbook, x86_64):
    envs = {"legacy": {"tensorflow": "1.15"}, "main": {"tensorflow": "latest"}}
    report = playbook("gpu_box.yml", accelerator="cuda", envs=envs).succeeded().report["envs"]
    jobs = {}
    for name in envs:
        major, minor, patch = map(int, report[name]["components"]["cudnn"].split("."))
        answer = str(major * (10_000 if major >= 9 else 1000) + minor * 100 + patch)
        command = [Path(report[name]["path"], "bin/python"), "-c", ASK, f"libcudnn.so.{major}"]
        jobs[name] = subprocess.Popen(command, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert jobs[name].stdout.readline().split() == ["trained", report[name]["tensorflow"]]
        assert jobs[name].stdout.readline().strip() == answer
    for name, job in jobs.items():
        libraries = job.communicate()[0].splitlines()
        assert libraries and all(f"/generations/{name}/1/" in path for path in libraries)
    assert report["legacy"]["components"]["cuda"] == "10.0" != report["main"]["components"]["cuda"]
