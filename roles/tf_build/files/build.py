"""Rehearses, and then unpacks, configures, compiles and packs TensorFlow, in the directory of one build.

Its job comes on standard input. It runs on the Python of the build's tools, 3.6 or later. Run again, it
goes on from where it stopped.
"""

import contextlib
import glob
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from typing import Any, Dict, Iterator, List

import rehearsal

HERE = os.getcwd()
SOURCE, OUT, PROGRAMS, REHEARSAL = (os.path.join(HERE, name) for name in ("source", "out", "bin", "rehearsal"))
OUTPUTS = os.path.join(HERE, "outputs")
#: For conda-forge's Bazel, whose own launcher would write to the store.
CONDA_SETTINGS = (
    'export JAVA_HOME={prefix}/lib/jvm LD_LIBRARY_PATH={prefix}/lib"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
)
#: With --batch, its options would show in the process list, a cache's password among them.
BAZEL = """#!/bin/sh
{settings}
exec {program} --output_user_root={outputs} --bazelrc={rc} --max_idle_secs=60 "$@"
"""
#: Bazel takes its unpacked files for damaged unless their time lies years ahead.
YEARS_AHEAD = 10 * 365 * 86400


class Build:
    def __init__(self, job: Dict[str, Any]) -> None:
        self.job, self.prefix = job, os.path.join(job["tools"], "opt/tf_build")
        self.release = tuple(map(int, job["release"].split(".")[:2]))
        cc = self.placed(job["cc"])
        path = [
            PROGRAMS,
            os.environ["PATH"].split(":")[0],
            os.path.join(self.prefix, "bin"),
            os.environ["PATH"],
            os.defpath,
        ]
        self.variables = {
            **os.environ,
            "HOME": HERE,
            "USER": "tfrig",
            "LANG": "C.UTF-8",
            "PATH": ":".join(path),
            "CC": cc,
        }
        self.variables["CXX"] = cc + "++" if cc.endswith("clang") else cc[: -len("cc")] + "++"
        self.variables.update({name: self.placed(answer) for name, answer in job["answers"].items()})
        self.variables.update(dict.fromkeys(("http_proxy", "https_proxy"), job["proxy"]) if job["proxy"] else {})

    def placed(self, text: str) -> str:
        return text.replace("@TOOLS@", self.job["tools"]).replace("@OUT@", OUT)

    def run(self, step: str, command: List[str], directory: str = SOURCE) -> None:
        print(f"== {step}")
        status = subprocess.call(command, cwd=directory, env=self.variables, stdin=subprocess.DEVNULL)
        if status:
            sys.exit(f"== failed: {step} ended with status {status}")

    def rehearse(self) -> None:
        """Nothing comes from a cache, and Bazel 7 must not look for modules."""
        if self.job["rehearsal"] and not os.path.exists("rehearsed"):
            print("== rehearsing")
            rehearsal.write_workspace(REHEARSAL, self.job, self.variables, self.placed)
            self.edit(REHEARSAL)
            options = ["--noenable_bzlmod"] if self.job["bazel"][:2] in ("7.", "8.") else []
            with self.bazel_in(REHEARSAL, with_cache=False):
                self.run("the rehearsal", ["bazel", "build", "--show_result=20", *options, "//:all"], REHEARSAL)
            write("rehearsed", "", 0o644)

    def edit(self, directory: str) -> None:
        """A source that has the line already, or lacks the file, stays as it is."""
        for edit in self.job["edits"]:
            path = os.path.join(directory, edit["file"])
            with contextlib.suppress(FileNotFoundError), open(path, encoding="utf-8") as stream:
                text = stream.read()
                if edit["add"] not in text:
                    write(path, text.replace(edit["after"], f"{edit['after']}\n        {edit['add']}"), 0o644)

    def unpack(self) -> None:
        if not os.path.isdir(SOURCE):
            shutil.rmtree("unpacking", ignore_errors=True)
            archive = os.path.join(self.job["files"], self.job["source"])
            self.run("unpacking the source", [sys.executable, "-m", "tarfile", "--extract", archive, "unpacking"], HERE)
            scripts = glob.glob("unpacking/configure") or glob.glob("unpacking/*/configure")
            if not scripts:
                sys.exit("== failed: the source has no script named configure")
            self.edit(os.path.dirname(scripts[0]))
            os.rename(os.path.dirname(scripts[0]), SOURCE)

    @contextlib.contextmanager
    def bazel_in(self, workspace: str, with_cache: bool) -> Iterator[None]:
        """Its options are in a file, since the URL of a cache may hold a password."""
        options = self.machine_options() + (self.cache_options() if with_cache else [])
        write("bazelrc", "".join(f"build {option}\n" for option in options), 0o600)
        try:
            yield
        finally:
            subprocess.call(["bazel", "shutdown"], cwd=workspace, env=self.variables, stderr=subprocess.DEVNULL)

    def set_up_bazel(self) -> None:
        job, program, settings = self.job, os.path.join(self.prefix, "bin/bazel-real"), ""
        os.makedirs(PROGRAMS, exist_ok=True)
        if job["own_bazel"]:
            program = shutil.copyfile(
                os.path.join(job["files"], job["own_bazel"]), os.path.join(PROGRAMS, "bazel-real")
            )
            os.chmod(program, 0o700)
        else:
            settings = CONDA_SETTINGS.format(prefix=shlex.quote(self.prefix))
            self.copy_condas_helpers()
        places = {
            "program": program,
            "outputs": os.path.join(OUTPUTS, "share/bazel"),
            "rc": os.path.join(HERE, "bazelrc"),
        }
        write(
            os.path.join(PROGRAMS, "bazel"),
            BAZEL.format(settings=settings, **{k: shlex.quote(v) for k, v in places.items()}),
            0o755,
        )

    def copy_condas_helpers(self) -> None:
        """Those that Bazel would unpack do not find its libraries in an action that has no environment. These do."""
        theirs, ours = (os.path.join(prefix, "share/bazel/install") for prefix in (self.prefix, OUTPUTS))
        if os.path.isdir(theirs) and not os.path.islink(os.path.join(OUTPUTS, "lib")):
            shutil.rmtree(ours, ignore_errors=True)
            for directory, __, names in os.walk(shutil.copytree(theirs, ours)):
                for name in names:
                    os.utime(os.path.join(directory, name), (time.time() + YEARS_AHEAD,) * 2)
            os.symlink(os.path.realpath(os.path.join(self.prefix, "lib")), os.path.join(OUTPUTS, "lib"))

    def machine_options(self) -> List[str]:
        job, release = self.job, self.release
        options = ["--noannounce_rc", "--verbose_failures", "--curses=no", "--color=no", f"--jobs={job['jobs']}"]
        options += [f"--local_ram_resources={job['megabytes']}"] if release >= (1, 14) else []
        for name in ("PATH", "LD_LIBRARY_PATH", "CC"):
            options += [f"--action_env={name}", *([f"--host_action_env={name}"] if release >= (2, 5) else [])]
        return options

    def cache_options(self) -> List[str]:
        cache = self.job["cache"] or self.job["own_cache"]
        if not cache.startswith("/"):
            return [f"--remote{'_http' if self.release < (1, 14) else ''}_cache={cache}"]
        return [f"--disk_cache={cache}"] if self.release >= (1, 9) else []

    def compile(self) -> str:
        job = self.job
        shutil.rmtree(OUT, ignore_errors=True)
        os.mkdir(OUT)
        self.run("configuring", ["bash", "./configure"])
        self.run("starting Bazel", ["bazel", "build", *map(self.placed, job["options"]), job["target"]])
        if job["packager"]:
            self.run("packing the wheel", [self.placed(word) for word in job["packager"]])
        wheels = glob.glob(os.path.join(SOURCE, self.placed(job["wheels_in"]), "*.whl"))
        if len(wheels) != 1:
            sys.exit(f"== failed: the build left {len(wheels)} wheels in {job['wheels_in']}")
        return os.path.realpath(wheels[0])


def write(path: str, text: str, mode: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8") as stream:
        stream.write(text)


if __name__ == "__main__":
    build = Build(json.load(sys.stdin))
    build.set_up_bazel()
    build.rehearse()
    build.unpack()
    with build.bazel_in(SOURCE, with_cache=True):
        write("result.json", json.dumps({"wheel": build.compile()}), 0o644)
