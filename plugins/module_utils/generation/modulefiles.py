"""The modules tfrig/NAME/VERSION, in Lua for Lmod and in Tcl for Environment Modules.

A modulefile names no generation. As it is loaded, it finds the environment of its node's class, and there follows a
link: ROOT/envs/NAME for the version `live`, and ROOT/releases/NAME/VERSION for a release of TensorFlow.
It keeps what it has found in TFRIG_MODULE, since a switch or gc may come before the unload. The link is on PATH behind
the generation: gc cannot see an idle shell, which so goes on if its generation is removed.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path

from ..common.errors import TfrigError
from ..common.fs import link_atomically, read_link, read_text, remove, write_atomically
from ..store.root import Root
from .launcher import CUDA_DIR, ROCM_DIR

LIVE = "live"
#: A file that lacks these words is a site's own, and is left alone.
MARK = "Written by tfrig."
#: This script is given ROOT, the name and the version. It prints the generation, the link, and a word for each part.
FIND = f"""\
# {MARK}
if ! own=$(readlink "$1/nodes/$2/$(uname -n)"); then
    own=$2
    [ ! -e "$1/nodes/$2/.mixed" ] || echo "tfrig: gpu_box.yml has not run on this node, so $2 may not fit it." >&2
fi
[ "$3" = {LIVE} ] && link=$1/envs/$own || link=$1/releases/$own/$3
[ -e "$link/bin/python" ] || exit 0
printf %s "$(readlink -f "$link"):$link:"
[ ! -e "$link/{CUDA_DIR}/lib64" ] || printf cuda,
[ ! -e "$link/{CUDA_DIR}/bin/nvcc" ] || printf nvcc,
[ ! -e "$link/{ROCM_DIR}/lib" ] || printf rocm,
"""
#: Each has the word that FIND must print for it to apply, if any, a command, a variable, and a path in the generation.
SETTINGS = (
    ("cuda", "prepend_path", "LD_LIBRARY_PATH", f"{CUDA_DIR}/lib64"),
    ("cuda", "prepend_path", "PATH", f"{CUDA_DIR}/bin"),
    ("nvcc", "setenv", "CUDA_HOME", CUDA_DIR),
    ("rocm", "prepend_path", "LD_LIBRARY_PATH", f"{ROCM_DIR}/lib"),
    ("rocm", "setenv", "ROCM_PATH", ROCM_DIR),
    ("", "prepend_path", "PATH", "bin"),
)
LUA = """\
whatis("TensorFlow (" .. version .. ") of the environment " .. name)
conflict("tfrig")
local found = mode() == "unload" and os.getenv("TFRIG_MODULE") or ""
if mode() == "load" or mode() == "show" then
    found = capture(string.format("/bin/sh '%s/modules/tfrig/%s/.find' '%s' %s %s", root, name, root, name, version))
end
local generation, link, words = found:match("([^:]+):([^:]+):(.*)")
if not generation then
    if mode() == "load" then LmodError(myModuleFullName() .. " is not installed for this node's hardware.") end
    return
end
setenv("TFRIG_MODULE", found)
prepend_path("PATH", link .. "/bin")
""" + "".join(
    f'if words:find("{word}") then {command}("{variable}", generation .. "/{path}") end\n'
    for word, command, variable, path in SETTINGS
)
TCL = """\
module-whatis "TensorFlow ($version) of the environment $name"
conflict tfrig
set found ""
if {[module-info mode remove] && [info exists env(TFRIG_MODULE)]} {
    set found $env(TFRIG_MODULE)
} elseif {[module-info mode load] || [module-info mode display]} {
    set found [exec /bin/sh $root/modules/tfrig/$name/.find $root $name $version 2>@stderr]
}
if {$found eq ""} {
    if {[module-info mode load]} { error "[module-info name] is not installed for this node's hardware." }
    return
}
lassign [split $found :] generation link words
setenv TFRIG_MODULE $found
prepend-path PATH $link/bin
""" + "".join(
    f"if {{[string match *{word}* $words]}} {{ {command.replace('_', '-')} {variable} $generation/{path} }}\n"
    for word, command, variable, path in SETTINGS
)


class Modulefiles:
    """The modulefiles of one name. On a shared ROOT they serve the environments of all hardware classes."""

    def __init__(self, root: Root, name: str) -> None:
        self.name = name
        self._root = root
        self._directory = root.path / "modules/tfrig" / name

    def has(self, version: str) -> bool:
        """Return whether the files for this release of TensorFlow are there, and up to date."""
        return not self._outdated(version)

    def _outdated(self, version: str) -> dict[Path, str]:
        """Return the text for each file that is missing or differs. A file that a site has made its own stays."""
        wanted = {Path(os.path.normpath(self._directory / name)): text for name, text in self._files(version).items()}
        found = {path: read_text(path) or MARK for path in wanted}
        return {path: text for path, text in wanted.items() if MARK in found[path] and found[path] != text.strip()}

    def write(self, version: str) -> None:
        """Write the files for this release of TensorFlow, and those that all releases share."""
        try:
            self._remove_single_files()
            for path, text in self._outdated(version).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, os.fsencode(text))
        except (FileExistsError, IsADirectoryError, PermissionError) as error:
            message = f"The modulefiles in {self._directory} cannot be made: {error.strerror}."
            raise TfrigError("folder-unusable", message, "Move away what is there, or let this user write.") from error

    def keep_only(self, versions: set[str] | None) -> None:
        """Remove the files of all other releases. With None, for a name that has no environment left, remove all."""
        kept_versions = [] if versions is None else [LIVE, *versions]
        wanted = {name for version in kept_versions for name in self._files(version)}
        present = {*self._files(LIVE), *os.listdir(self._directory)} if self._directory.is_dir() else set()
        for name in present - wanted:
            if MARK in read_text(self._directory / name):
                remove(self._directory / name)
        if versions is None:
            self._remove_single_files()
            with contextlib.suppress(OSError):
                self._directory.rmdir()

    @property
    def single_files(self) -> list[Path]:
        """The two links into the live generation that an older ROOT has in place of the directory."""
        links = (self._directory, self._directory.with_name(f"{self.name}.lua"))
        return [link for link in links if f"/envs/{self.name}/share/tfrig/modulefile" in read_link(link)]

    def _remove_single_files(self) -> None:
        for link in self.single_files:
            remove(link)

    @property
    def _root_path(self) -> str:
        """The path of ROOT that the files name. An earlier path is kept for as long as it still leads to ROOT."""
        found = re.search(r'^local root = "(.*)"$', read_text(self._directory / f"{LIVE}.lua"), re.MULTILINE)
        return found[1] if found and os.path.realpath(found[1]) == str(self._root.path) else str(self._root.path)

    def _files(self, version: str) -> dict[str, str]:
        """Return the text of this version's files and of the shared ones, by their path from the name's directory."""
        live = f"tfrig/{self.name}/{LIVE}"
        root = self._root_path
        files = {".find": FIND, ".modulerc.lua": f'-- {MARK}\nmodule_version("{live}", "default")\n'}
        for each in (LIVE, version):
            facts = {"root": root, "name": self.name, "version": each}.items()
            lua = "".join(f"local {key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in facts)
            tcl = "".join(f"set {key} {_tcl_word(value)}\n" for key, value in facts)
            files[f"{each}.lua"] = f"-- {MARK}\n{lua}{LUA}"
            files[each] = f"#%Module1.0\n# {MARK}\n{tcl}{TCL}"
        # Environment Modules takes tfrig/default for the last name below tfrig, unless a .modulerc says otherwise.
        # Below a space, Lmod would stop at that file. There, the last name is one that Lmod does not see.
        if self.name == "default" and " " in root:
            files["../zz-default#"] = files[LIVE]
        elif self.name == "default":
            files["../.modulerc"] = f"#%Module1.0\n# {MARK}\nmodule-alias tfrig/default {live}\n"
        return files


def _tcl_word(text: str) -> str:
    """Escape a text so that Tcl reads it as one word."""
    return re.sub(r"([\s\[\]{}])", r"\\\1", text)


def bindings_dir(root: Root, environment: str) -> Path:
    """Return the directory that has a link for each release of TensorFlow, to the generation that its module loads."""
    return root.path / "releases" / environment


def bindings(root: Root, environment: str) -> dict[str, int]:
    """Return the number of the generation that each release's module loads."""
    numbers = {}
    for link in bindings_dir(root, environment).glob("[!.]*"):
        found = re.fullmatch(r"\.\./\.\./generations/.+/(\d+)", read_link(link))
        if found:
            numbers[link.name] = int(found[1])
    return numbers


def bind(root: Root, environment: str, version: str, generation: int) -> None:
    """Make the module of this release of TensorFlow load this generation."""
    link_atomically(bindings_dir(root, environment) / version, f"../../generations/{environment}/{generation}")
