"""Runs at each start of a generation's Python, 3.6 or later, as the module `_tfrig_start`."""

import fcntl
import os
import site
import sys

GENERATION = sys.prefix


def hold_generation() -> None:
    """gc leaves a generation alone while any process, of any user, has this lock."""
    try:  # noqa: SIM105
        fcntl.flock(os.open(os.path.join(GENERATION, ".tfrig/lock.json"), os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        pass  # Some cluster file systems have no locks.


def packages_of(prefix: str) -> str:
    return os.path.join(prefix, "lib/python{}.{}/site-packages".format(*sys.version_info))


def enter(venv: str) -> None:
    """Become the Python of a directory that tfrig-venv made: its packages first, and then the generation's."""
    sys.prefix = sys.exec_prefix = venv
    sys.executable = os.path.join(venv, "bin/python")
    os.environ["TFRIG_GENERATION"] = GENERATION  # Children stay in it.
    programs = os.path.join(venv, "bin")
    others = [directory for directory in os.environ["PATH"].split(os.pathsep) if directory != programs]
    os.environ["PATH"] = os.pathsep.join([programs, *others])
    _show_jupyter_its_files()
    own, below = _own_packages(venv), [packages_of(GENERATION), os.path.join(GENERATION, "share/tfrig/provided")]
    before = list(sys.path)
    site.addsitedir(own)
    added, place = [directory for directory in sys.path if directory not in before], before.index(below[0])
    sys.path[:] = [*before[:place], *added, *before[place:], below[1]]
    # TensorFlow finds its plugins through the first, and pip hides what it names from a build.
    vars(site).update(getsitepackages=lambda *__: [own, *below], addsitepackages=lambda known, *__: known)


def _show_jupyter_its_files() -> None:
    """It looks below `sys.prefix`, which is the venv now."""
    for name, place in (("JUPYTER_PATH", "share/jupyter"), ("JUPYTER_CONFIG_PATH", "etc/jupyter")):
        ours = [os.path.join(prefix, place) for prefix in (sys.prefix, GENERATION)]
        if os.path.isdir(ours[1]):
            os.environ[name] = os.pathsep.join(dict.fromkeys(filter(None, [*os.getenv(name, "").split(":"), *ours])))
    own, below = (os.path.join(prefix, "share/jupyter/lab") for prefix in (sys.prefix, GENERATION))
    if os.path.isdir(below) and not os.path.isdir(own):
        os.environ.setdefault("JUPYTERLAB_DIR", below)


def _own_packages(venv: str) -> str:
    """They are kept under no version's name, so that they outlive a change of the environment's Python."""
    own = packages_of(venv)
    if os.path.isdir(own):
        return own
    message = "tfrig: the Python under {} is now {}.{}. Give pip --force-reinstall for its compiled packages.\n"
    sys.stderr.write(message.format(venv, *sys.version_info))
    try:
        os.symlink("python3", os.path.dirname(own))
    except OSError:
        return os.path.join(venv, "lib/python3/site-packages")
    return own


def active_venv() -> str:
    """For one of the environment's scripts that is newer than the active venv, which has no shim for it."""
    venv, generations = os.environ.get("VIRTUAL_ENV", GENERATION), os.path.dirname(GENERATION)
    link = os.path.join(os.path.dirname(os.path.dirname(generations)), "envs", os.path.basename(generations))
    try:
        with open("/proc/self/cmdline", "rb") as words, open(os.path.join(venv, "pyvenv.cfg"), "rb") as settings:
            script, follows = os.fsdecode(words.read().split(b"\0")[1]), f"\ntfrig = {link}\n"
            is_ours = os.path.realpath(os.path.dirname(script)) == os.path.realpath(os.path.join(GENERATION, "bin"))
            return venv if is_ours and os.fsencode(follows) in settings.read() else ""
    except OSError:
        return ""


def open_first(library: str) -> None:
    if os.path.exists(library):
        __import__("ctypes").CDLL(os.path.realpath(library))


hold_generation()
open_first(os.path.join(GENERATION, "linked/first"))
if os.environ.get("TFRIG_AT_START"):
    __import__("_tfrig_cores").set_for_these_cores(os.environ)
VENV = os.environ.pop("TFRIG_VENV", "") or ("VIRTUAL_ENV" in os.environ and active_venv())
if VENV and os.path.isdir(os.path.join(VENV, "lib/python3")):
    enter(os.path.realpath(VENV))
elif sys.executable == os.path.join(GENERATION, "libexec/python"):
    sys.executable = os.path.join(GENERATION, "bin/python")  # Children must pass through the launcher too.
