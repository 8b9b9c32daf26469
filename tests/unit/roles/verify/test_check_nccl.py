"""The all-reduce check, on a fake for NCCL and the CUDA runtime that works in ordinary memory."""

import subprocess
import sys

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.common.lock import Stack
from plugins.module_utils.generation.checks import run_checks
from plugins.plugin_utils.base.collection import role_programs
from tests.support.programs import needs

FAKE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static float *buffers[8]; static size_t ranks, length;
int cudaSetDevice(int gpu) { return 0; }
int cudaMalloc(void **place, size_t size) { return !(*place = malloc(size)); }
int cudaMemcpy(void *to, void *from, size_t size, int kind) { return !memcpy(to, from, size); }
int ncclGetVersion(int *version) { *version = 21605; return 0; }
int ncclCommInitAll(long *ranks, int count, int *gpus) {
    while (count--) ranks[count] = count + 1;
    if (getenv("NCCL_NET") && getenv("NCCL_DEBUG"))
        printf("box:1:1 [0] net.cc:5 NCCL WARN Error: network IB not found.\\n");
    return getenv("NCCL_NET") ? 5 : 0;
}
int ncclGroupStart(void) { return 0; }
int ncclAllReduce(float *from, float *to, size_t count, int type, int operation, long rank, void *stream) {
    buffers[rank - 1] = to; length = count; ranks++;
    return type != 7 || operation != 0;
}
int ncclGroupEnd(void) {
    for (size_t i = 0; i < length; i++) {
        float sum = 0;
        for (size_t rank = 0; rank < ranks; rank++) sum += buffers[rank][i];
        for (size_t rank = 0; rank < ranks - LEFT_OUT; rank++) buffers[rank][i] = sum;
    }
    return 0;
}
"""


def checked(tmp_path, left_out=0, locked="2.16.5", gpu_count=3):
    for name in ("libnccl.so.2", "libcudart.so.12"):
        command = [needs("cc"), "-shared", "-fPIC", f"-DLEFT_OUT={left_out}", "-xc", "-", "-o", tmp_path / name]
        subprocess.run(command, input=FAKE, text=True, check=True)
    (tmp_path / "bin").mkdir(exist_ok=True)
    (tmp_path / "bin/python").write_text(f"#!/bin/sh\nLD_LIBRARY_PATH='{tmp_path}' exec '{sys.executable}' \"$@\"")
    (tmp_path / "bin/python").chmod(0o755)
    stack = Stack("2.18.0", "tensorflow", "3.12", "cuda", {"nccl": locked})
    task = CheckTask(("nccl",), 60, stack=stack, gpu_count=gpu_count, libraries=("libcudart.so.12",))
    programs = role_programs("verify/files/*.py")
    return run_checks(tmp_path, programs, task)


@pytest.mark.parametrize(
    ("left_out", "locked", "expected"), [(0, "2.16.5", ["passed", "passed"]), (1, "2.18.3", ["failed", "failed"])]
)
def test_it_compares_the_version_and_every_gpus_sum(left_out, locked, expected, tmp_path):
    assert [result.status for result in checked(tmp_path, left_out, locked)] == expected


def test_it_needs_two_gpus_and_quotes_nccls_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("NCCL_NET", "IB")
    assert [(result.name, result.status) for result in checked(tmp_path, gpu_count=1)] == [("nccl", "passed")]
    assert checked(tmp_path, gpu_count=2)[1].detail.endswith("status 5. NCCL warns: Error: network IB not found.")
