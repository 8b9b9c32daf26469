"""The g++ on PATH builds a custom op with the command of TensorFlow's guide. It is loaded, and its result checked."""

import os
import shutil
from functools import partial

import custom_op
from runner import Checks, Task, output_of, require


def checks(task: Task) -> Checks:
    """Yield the check `compiler`."""
    yield "compiler", partial(builds_an_op, task)


def builds_an_op(task: Task) -> str:
    """Check that the generation's g++ builds a custom op which gives the right result, and that CMake starts."""
    require(shutil.which("g++") == os.path.join(task["generation"], "bin/g++"), f"g++ is {shutil.which('g++')}")
    with open("op.cc", "w") as source:
        source.write(custom_op.SOURCE)
    output_of(["g++", "-std=c++14", "-shared", "op.cc", "-o", "op.so", "-fPIC", *custom_op.flags(), "-O2", "-w"])
    fault = custom_op.fault_of("./op.so")
    require(not fault, fault)
    cmake = output_of(["cmake", "--version"]).splitlines()[0]
    return f"GCC {output_of(['g++', '-dumpfullversion'])} built a custom op; {cmake}"
