"""Runs at each start of a generation's Python, 3.6 or later, as the module `_tfrig_start`."""

import fcntl
import os
import site
import sys

TYPE_CHECKING = False  # To import typing would slow every start.
if TYPE_CHECKING:
    from typing import Any, Callable

GENERATION = __file__.rpartition("/lib/python")[0]
NATIVE = os.path.join(GENERATION, "native")
if "TFRIG_CERTIFICATES" not in os.environ:  # Only the launcher sets it.
    __import__("_tfrig_embedded").act_as_the_launcher(GENERATION)
#: The launcher has found the host's file of certificates, if it has one.
CERTIFICATES = os.environ.pop("TFRIG_CERTIFICATES", "")


def lock_generation() -> None:
    """Take a shared lock on the generation. gc leaves it alone while any process, of any user, has one."""
    try:  # noqa: SIM105
        fcntl.flock(os.open(os.path.join(GENERATION, ".tfrig/lock.json"), os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        pass  # Some cluster file systems have no locks.


def packages_of(prefix: str) -> str:
    """Return the site-packages of this Python below a prefix."""
    return os.path.join(prefix, "lib/python{}.{}/site-packages".format(*sys.version_info))


def enter(venv: str) -> None:
    """Become the Python of a directory that tfrig-venv made: its packages first, and then the generation's."""
    sys.prefix = venv
    sys.exec_prefix = venv
    sys.executable = os.path.join(venv, "bin/python")
    os.environ["TFRIG_GENERATION"] = GENERATION  # Children stay in it.
    programs = os.path.join(venv, "bin")
    others = [directory for directory in os.environ["PATH"].split(os.pathsep) if directory != programs]
    os.environ["PATH"] = os.pathsep.join([programs, *others])
    _show_jupyter_its_files()
    own = _own_packages(venv)
    locked = packages_of(GENERATION)
    provided = os.path.join(GENERATION, "share/tfrig/provided")
    before = list(sys.path)
    site.addsitedir(own)
    added = [directory for directory in sys.path if directory not in before]
    place = before.index(locked)
    sys.path[:] = [*before[:place], *added, *before[place:], provided]
    # TensorFlow finds its plugins through the first, and pip hides what it names from a build.
    vars(site).update(getsitepackages=lambda *__: [own, locked, provided], addsitepackages=lambda known, *__: known)


def _show_jupyter_its_files() -> None:
    """Add the generation's directories to Jupyter's paths, since Jupyter looks only below the venv's prefix."""
    for name, place in (("JUPYTER_PATH", "share/jupyter"), ("JUPYTER_CONFIG_PATH", "etc/jupyter")):
        ours = [os.path.join(prefix, place) for prefix in (sys.prefix, GENERATION)]
        if os.path.isdir(ours[1]):
            users = [directory for directory in os.getenv(name, "").split(":") if directory]
            os.environ[name] = os.pathsep.join(dict.fromkeys(users + ours))
    own_lab = os.path.join(sys.prefix, "share/jupyter/lab")
    locked_lab = os.path.join(GENERATION, "share/jupyter/lab")
    if os.path.isdir(locked_lab) and not os.path.isdir(own_lab):
        os.environ.setdefault("JUPYTERLAB_DIR", locked_lab)


def _own_packages(venv: str) -> str:
    """Return the venv's site-packages, and link this Python's version to it if that has changed.

    The packages are kept under no version's name, so that they outlive a change of the environment's Python.
    """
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
    """Return the active venv, if it follows this environment and one of the environment's scripts is starting.

    That happens for a script which is newer than the venv, and so has no shim there.
    """
    venv = os.environ.get("VIRTUAL_ENV", GENERATION)
    generations = os.path.dirname(GENERATION)
    link = os.path.join(os.path.dirname(os.path.dirname(generations)), "envs", os.path.basename(generations))
    try:
        with open("/proc/self/cmdline", "rb") as words, open(os.path.join(venv, "pyvenv.cfg"), "rb") as settings:
            script = os.fsdecode(words.read().split(b"\0")[1])
            marker = f"\ntfrig = {link}\n"
            is_ours = os.path.realpath(os.path.dirname(script)) == os.path.realpath(os.path.join(GENERATION, "bin"))
            return venv if is_ours and os.fsencode(marker) in settings.read() else ""
    except OSError:
        return ""


class AfterImport:
    """A finder that changes some modules once they are imported, so that no start has to import them for that."""

    def __init__(self, changes: "dict[str, Callable[[Any], None]]") -> None:
        self._changes = changes

    def find_spec(self, name: str, *_: "Any") -> "Any":
        """Return the usual spec of a module that is to be changed, with a loader that changes it."""
        if name not in self._changes:
            return None
        change = self._changes.pop(name)
        spec = __import__("importlib.util").util.find_spec(name)
        if spec is None or type(spec.loader).__name__ != "SourceFileLoader":  # pip has its own, in a zip file.
            return spec
        execute = spec.loader.exec_module

        def execute_and_change(module: "Any") -> None:
            execute(module)
            change(module)

        spec.loader.exec_module = execute_and_change
        return spec


def trust_the_host(certifi: "Any") -> None:
    """Give requests, httpx and others the host's certificates, as Debian's own certifi does."""
    certifi.where = lambda: CERTIFICATES
    certifi.core.where = certifi.where


def find_native_libraries(util: "Any") -> None:
    """Have `ctypes.util.find_library` look among the conda packages first. On its own it asks only the host."""
    usual = util.find_library

    def find_library(name: str) -> "str | None":
        files = [file for file in os.listdir(NATIVE) if (file + ".").startswith(f"lib{name}.so.")]
        return os.path.join(NATIVE, min(files, key=len)) if files else usual(name)

    util.find_library = find_library


def hide_native_libraries() -> None:
    """Take the conda packages' libraries off the path that children get. This process has read it at its start."""
    others = [each for each in os.environ.pop("LD_LIBRARY_PATH", "").split(":") if not is_native(each)]
    if any(others):
        os.environ["LD_LIBRARY_PATH"] = ":".join(others)


def is_native(directory: str) -> bool:
    """Return whether a directory is the generation's `native`, by whichever path."""
    return directory.endswith("/native") and os.path.realpath(directory) == os.path.realpath(NATIVE)


def open_first(library: str) -> None:
    """Load a library by its real path, if it exists, so that it finds its own libraries beside that path."""
    if os.path.exists(library):
        __import__("ctypes").CDLL(os.path.realpath(library))


lock_generation()
CHANGES: "dict[str, Callable[[Any], None]]" = {"certifi": trust_the_host} if CERTIFICATES else {}
if os.path.isdir(NATIVE):
    hide_native_libraries()
    CHANGES["ctypes.util"] = find_native_libraries
sys.meta_path.insert(0, AfterImport(CHANGES))
open_first(os.path.join(GENERATION, "linked/first"))
if os.environ.get("TFRIG_AT_START"):
    __import__("_tfrig_cores").set_for_these_cores(os.environ)
VENV = os.environ.pop("TFRIG_VENV", "") or ("VIRTUAL_ENV" in os.environ and active_venv())
if VENV and os.path.isdir(os.path.join(VENV, "lib/python3")):
    enter(os.path.realpath(VENV))
elif sys.executable == os.path.join(GENERATION, "libexec/python"):
    sys.executable = os.path.join(GENERATION, "bin/python")  # Children must pass through the launcher too.
