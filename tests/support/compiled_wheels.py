"""Wheels with TensorFlow's name and a small library, which the tests compile."""

import subprocess
import tempfile
from pathlib import Path

from tests.support.programs import needs
from tests.support.small_stack import wheel

PACKAGE = """
import ctypes, os
core = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "core.so"))
"""


def compiled_wheel(directory, name="tensorflow-2.1.0-cp37-cp37m-linux_x86_64.whl", links=(), options=(), machine=None):
    """`links` maps each soname to a function of it, or to `function@VERSION`. `core.call_FUNCTION` calls that."""
    with tempfile.TemporaryDirectory() as scratch:

        def compile_it(source, output, *more):
            Path(scratch, "source.c").write_text(source)
            subprocess.run([needs("cc"), "-shared", "-fPIC", "source.c", "-o", output, *more], cwd=scratch, check=True)

        source = '#include <stdio.h>\nint greet(void) { return puts(""); }\n'
        for soname, symbol in dict(links).items():
            function, _, version = symbol.partition("@")
            Path(scratch, "versions").write_text(f"{version} {{ global: {function}; }};")
            compile_it(f"int {function}() {{ return -1; }}", soname, f"-Wl,-soname,{soname},--version-script=versions")
            source += f"int {function}(); int call_{function}(void *a, void *b) {{ return {function}(a, b); }}\n"
        compile_it(source, "core.so", *(f"./{soname}" for soname in dict(links)), *options)
        code = bytearray(Path(scratch, "core.so").read_bytes())
    code[18] = machine or code[18]
    files = {"tensorflow/__init__.py": PACKAGE, "tensorflow/core.so": bytes(code)}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_bytes(wheel(*name.split("-")[:2], files, ["six", "nvidia-dali-nvtf-plugin==1.0"]))
    return directory / name
