"""Makes .venv from the hashed requirements in tools/pins, with the standard library alone."""

from __future__ import annotations

import fcntl
import hashlib
import importlib.util
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PINS = CHECKOUT / "tools/pins"
#: `./run wheelhouse` fills it, so that a copy of the checkout can set itself up with no network.
WHEELHOUSE = CHECKOUT / "wheelhouse"


def ensure_venv(pins: str) -> None:
    """Install the pins `run` or `test` into .venv, unless they are there. The pins `test` include those of `run`."""
    try:
        _ensure_venv(pins)
    except PermissionError:
        owned = VENV if os.path.lexists(VENV) else CHECKOUT
        names = {user.pw_uid: user.pw_name for user in pwd.getpwall()}
        owner = names.get(owned.lstat().st_uid, "another user")
        sys.exit(
            f"{owned} belongs to {owner}, and you cannot set it up. Have them run ./run, or use a clone of your own."
        )


def _ensure_venv(pins: str) -> None:
    with (PINS / "run.txt").open() as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if (VENV / "bin/python").exists() and any(_stamp(name).exists() for name in (pins, "test")):
            return
        if not os.access(VENV if VENV.exists() else CHECKOUT, os.W_OK):
            raise PermissionError
        print(f"Setting up the controller's tools in {VENV} ...", file=sys.stderr)
        if not ((VENV / "bin/python").exists() and _stamp("run").exists()):
            _create_venv()
        with tempfile.TemporaryDirectory() as scratch:
            command = [str(VENV / "bin/python"), *_pip(Path(scratch)), "install", "--quiet", "--no-deps", "--no-user"]
            command.append("--ignore-installed")  # A pip from another venv would take that one's packages for ours.
            command += ["--disable-pip-version-check", "--require-hashes", "-r", str(PINS / f"{pins}.txt")]
            offline = [*command, "--no-index", f"--find-links={WHEELHOUSE.as_uri()}"]
            attempts = [offline, command] if pins == "run" and WHEELHOUSE.is_dir() else [command]
            if not any(subprocess.run(attempt, check=False).returncode == 0 for attempt in attempts):
                sys.exit(
                    "pip could not install the controller's tools. Check the network, or set PIP_INDEX_URL, "
                    "HTTPS_PROXY or PIP_CERT for your site, and run this again."
                )
        _stamp(pins).touch()


def _create_venv() -> None:
    """Make an empty .venv, in place of one that ./run has made before. Exit if the user's own is there."""
    if VENV.is_symlink():  # What it leads to is not ours to clear.
        VENV.unlink()
    elif any(VENV.glob("installed-*")):
        shutil.rmtree(VENV)
    elif any(VENV.glob("*")):
        sys.exit(f"{VENV} was not made by ./run, which needs that name. Move it away, and run this again.")
    VENV.mkdir(exist_ok=True)
    (VENV / "installed-nothing").touch()  # It marks the directory as ours, should pip be interrupted.
    venv.create(VENV, symlinks=True, with_pip=False)


def fill_wheelhouse() -> None:
    """Download the controller's tools, for a controller with this version of Python and this kind of system."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, *_pip(Path(scratch)), "download", "--quiet", "--disable-pip-version-check"]
        command += ["--no-deps", f"--dest={WHEELHOUSE}"]
        for wanted in (["--require-hashes", "-r", str(PINS / "run.txt")], ["-r", str(_pinned_pip(Path(scratch)))]):
            if subprocess.run([*command, *wanted], check=False).returncode:
                sys.exit("pip could not download the controller's tools. Check the network, and run this again.")
    print(f"{WHEELHOUSE} holds the controller's tools for Python {sys.version_info[0]}.{sys.version_info[1]}.")


def _pinned_pip(scratch: Path) -> Path:
    """Write a requirements file that pins only pip, since the offline controller may have none. Return its path."""
    found = re.search(r"^pip==.*\n(?: +--hash.*\n)+", (PINS / "test.txt").read_text(), re.MULTILINE)
    assert found
    (scratch / "pip.txt").write_text(found[0])
    return scratch / "pip.txt"


def _stamp(pins: str) -> Path:
    """Return the file that marks these pins as installed. It depends on the path, which the scripts of .venv hold."""
    digest = hashlib.sha256((PINS / f"{pins}.txt").read_bytes() + os.fsencode(VENV)).hexdigest()
    return VENV / f"installed-{digest[:16]}"


def _pip(scratch: Path) -> list[str]:
    """Return arguments that make the venv's Python run a pip from elsewhere. pip can run from its own wheel."""
    wheels = sorted(Path(os.__file__).parent.glob("ensurepip/_bundled/pip-*.whl"))
    wheels += sorted(Path("/usr/share/python-wheels").glob("pip-*.whl")) + sorted(WHEELHOUSE.glob("pip-*.whl"))
    installed = importlib.util.find_spec("pip")
    if wheels:
        return [f"{wheels[0]}/pip"]
    if installed and installed.origin:
        return [str(Path(installed.origin).parent)]
    return [f"{_pip_from_apt(scratch)}/pip"]


def _pip_from_apt(scratch: Path) -> Path:
    """Have apt download the package of pip, which stock Ubuntu lacks, and return its wheel. This needs no root."""
    for directory in ("lists/partial", "cache"):
        (scratch / directory).mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}/cache"]
    apt += ["-o", "Debug::NoLocking=true", "-o", "APT::Sandbox::User=root", "-o", "Acquire::Languages=none"]
    output = "apt-get is not there."
    if shutil.which("apt-get"):
        # One broken repository fails the update, and the others may still have the package.
        results = [
            subprocess.run([*apt, *verb], cwd=scratch, capture_output=True, text=True, check=False)
            for verb in (["update"], ["download", "python3-pip-whl"])
        ]
        output = "".join(result.stderr for result in results)
    for package in scratch.glob("python3-pip-whl*.deb"):
        subprocess.run(["dpkg-deb", "--extract", str(package), str(scratch)], check=True)
        return next(scratch.glob("usr/share/python-wheels/pip-*.whl"))
    sys.exit(f"{output}\nThis Python has no pip, and apt could not fetch one. Check the network, or install pip.")
