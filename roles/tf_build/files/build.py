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
SOURCE = os.path.join(HERE, "source")
OUT = os.path.join(HERE, "out")
PROGRAMS = os.path.join(HERE, "bin")
REHEARSAL = os.path.join(HERE, "rehearsal")
OUTPUTS = os.path.join(HERE, "outputs")
#: These stand in for the launcher of conda-forge's Bazel, which would write to the store.
CONDA_SETTINGS = (
    'export JAVA_HOME={prefix}/lib/jvm LD_LIBRARY_PATH={prefix}/lib"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
)
#: The script `bazel`. With --batch, its options would show in the process list, a cache's password among them.
BAZEL = """#!/bin/sh
{settings}
exec {program} --output_user_root={outputs} --bazelrc={rc} --max_idle_secs=60 "$@"
"""
#: Bazel takes its unpacked files for damaged unless their time lies years ahead.
YEARS_AHEAD = 10 * 365 * 86400


class Build:
    """The steps of one build, and the environment in which their commands run."""

    def __init__(self, job: Dict[str, Any]) -> None:
        self.job = job
        self.prefix = os.path.join(job["tools"], "opt/tf_build")
        self.release = tuple(map(int, job["release"].split(".")[:2]))
        cc = self.expand(job["cc"])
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
        self.variables.update({name: self.expand(answer) for name, answer in job["answers"].items()})
        if job["proxy"]:
            self.variables.update(http_proxy=job["proxy"], https_proxy=job["proxy"])

    def expand(self, text: str) -> str:
        """Return a text of the job with the real paths in place of @TOOLS@ and @OUT@."""
        return text.replace("@TOOLS@", self.job["tools"]).replace("@OUT@", OUT)

    def run(self, step: str, command: List[str], directory: str = SOURCE) -> None:
        """Announce a step in the log and run its command. End the build if that fails."""
        print(f"== {step}")
        status = subprocess.call(command, cwd=directory, env=self.variables, stdin=subprocess.DEVNULL)
        if status:
            sys.exit(f"== failed: {step} ended with status {status}")

    def rehearse(self) -> None:
        """Build a small workspace with the same tools and no cache, unless that has passed before."""
        if self.job["rehearsal"] and not os.path.exists("rehearsed"):
            print("== rehearsing")
            rehearsal.write_workspace(REHEARSAL, self.job, self.variables, self.expand)
            self.edit(REHEARSAL)
            # Bazel 7 and 8 must not look for modules.
            options = ["--noenable_bzlmod"] if self.job["bazel"][:2] in ("7.", "8.") else []
            with self.bazel_in(REHEARSAL, with_cache=False):
                self.run("the rehearsal", ["bazel", "build", "--show_result=20", *options, "//:all"], REHEARSAL)
            write("rehearsed", "", 0o644)

    def edit(self, directory: str) -> None:
        """Add the job's lines to files of a workspace. One that has the line, or lacks the file, stays as it is."""
        for edit in self.job["edits"]:
            path = os.path.join(directory, edit["file"])
            with contextlib.suppress(FileNotFoundError), open(path, encoding="utf-8") as stream:
                text = stream.read()
                if edit["add"] not in text:
                    write(path, text.replace(edit["after"], f"{edit['after']}\n        {edit['add']}"), 0o644)

    def unpack(self) -> None:
        """Unpack and edit TensorFlow's source, unless it is there. It appears with one rename."""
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
        """Give Bazel its options, and stop its server at the end. A file holds them: a URL may have a password."""
        options = self.machine_options()
        if with_cache:
            options += self.cache_options()
        write("bazelrc", "".join(f"build {option}\n" for option in options), 0o600)
        try:
            yield
        finally:
            subprocess.call(["bazel", "shutdown"], cwd=workspace, env=self.variables, stderr=subprocess.DEVNULL)

    def set_up_bazel(self) -> None:
        """Write the script `bazel`, which starts the job's own Bazel or else conda-forge's."""
        job = self.job
        os.makedirs(PROGRAMS, exist_ok=True)
        if job["own_bazel"]:
            program = os.path.join(PROGRAMS, "bazel-real")
            settings = ""
            shutil.copyfile(os.path.join(job["files"], job["own_bazel"]), program)
            os.chmod(program, 0o700)
        else:
            program = os.path.join(self.prefix, "bin/bazel-real")
            settings = CONDA_SETTINGS.format(prefix=shlex.quote(self.prefix))
            self.copy_condas_helpers()
        script = BAZEL.format(
            settings=settings,
            program=shlex.quote(program),
            outputs=shlex.quote(os.path.join(OUTPUTS, "share/bazel")),
            rc=shlex.quote(os.path.join(HERE, "bazelrc")),
        )
        write(os.path.join(PROGRAMS, "bazel"), script, 0o755)

    def copy_condas_helpers(self) -> None:
        """Give Bazel conda-forge's copies of its helper programs.

        Those that Bazel would unpack do not find its libraries in an action that has no environment.
        """
        theirs = os.path.join(self.prefix, "share/bazel/install")
        ours = os.path.join(OUTPUTS, "share/bazel/install")
        if os.path.isdir(theirs) and not os.path.islink(os.path.join(OUTPUTS, "lib")):
            shutil.rmtree(ours, ignore_errors=True)
            shutil.copytree(theirs, ours)
            future = time.time() + YEARS_AHEAD
            for directory, __, names in os.walk(ours):
                for name in names:
                    os.utime(os.path.join(directory, name), (future, future))
            os.symlink(os.path.realpath(os.path.join(self.prefix, "lib")), os.path.join(OUTPUTS, "lib"))

    def machine_options(self) -> List[str]:
        """Return the options that fit Bazel to this machine and its tools, as this release's Bazel spells them."""
        job = self.job
        options = ["--noannounce_rc", "--verbose_failures", "--curses=no", "--color=no", f"--jobs={job['jobs']}"]
        if self.release >= (1, 14):
            options.append(f"--local_ram_resources={job['megabytes']}")
        for name in ("PATH", "LD_LIBRARY_PATH", "CC"):
            options.append(f"--action_env={name}")
            if self.release >= (2, 5):
                options.append(f"--host_action_env={name}")
        return options

    def cache_options(self) -> List[str]:
        """Return the option for the job's remote cache or directory, if this release's Bazel has one."""
        cache = self.job["cache"] or self.job["own_cache"]
        if not cache.startswith("/"):
            option = "--remote_http_cache" if self.release < (1, 14) else "--remote_cache"
            return [f"{option}={cache}"]
        return [f"--disk_cache={cache}"] if self.release >= (1, 9) else []

    def compile(self) -> str:
        """Configure, compile and pack TensorFlow, and return the path of the wheel."""
        job = self.job
        shutil.rmtree(OUT, ignore_errors=True)
        os.mkdir(OUT)
        self.run("configuring", ["bash", "./configure"])
        self.run("starting Bazel", ["bazel", "build", *map(self.expand, job["options"]), job["target"]])
        if job["packager"]:
            self.run("packing the wheel", [self.expand(word) for word in job["packager"]])
        wheels = glob.glob(os.path.join(SOURCE, self.expand(job["wheels_in"]), "*.whl"))
        if len(wheels) != 1:
            sys.exit(f"== failed: the build left {len(wheels)} wheels in {job['wheels_in']}")
        return os.path.realpath(wheels[0])


def write(path: str, text: str, mode: int) -> None:
    """Write a file that has this mode from its creation on, so that no other user can read a secret in it."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8") as stream:
        stream.write(text)


if __name__ == "__main__":
    build = Build(json.load(sys.stdin))
    build.set_up_bazel()
    build.rehearse()
    build.unpack()
    with build.bazel_in(SOURCE, with_cache=True):
        write("result.json", json.dumps({"wheel": build.compile()}), 0o644)
