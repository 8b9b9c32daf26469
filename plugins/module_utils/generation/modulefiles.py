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

LIVE, MARK = "live", "Written by tfrig."
#: It is given ROOT, the name and the version. It prints the generation, the link, and the words for what it holds.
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
#: A word of those, or none -> a command, its variable, and a path in the generation.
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
    """Those of one name. On a shared ROOT they serve the environments of all classes."""

    def __init__(self, root: Root, name: str) -> None:
        self.name, self._root, self._directory = name, root, root.path / "modules/tfrig" / name

    def has(self, version: str) -> bool:
        return not self._lacking(version)

    def _lacking(self, version: str) -> dict[Path, str]:
        """A file that a site has made its own stays."""
        wanted = {Path(os.path.normpath(self._directory / name)): text for name, text in self._files(version).items()}
        found = {path: read_text(path) or MARK for path in wanted}
        return {path: text for path, text in wanted.items() if MARK in found[path] and found[path] != text.strip()}

    def write(self, version: str) -> None:
        try:
            self._remove_single_files()
            for path, text in self._lacking(version).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, os.fsencode(text))
        except (FileExistsError, IsADirectoryError, PermissionError) as error:
            message = f"The modulefiles in {self._directory} cannot be made: {error.strerror}."
            raise TfrigError("folder-unusable", message, "Move away what is there, or let this user write.") from error

    def keep_only(self, versions: set[str] | None) -> None:
        """None where the name has no environment left."""
        wanted = set() if versions is None else {name for each in (LIVE, *versions) for name in self._files(each)}
        for name in {*self._files(LIVE), *os.listdir(self._directory)} - wanted if self._directory.is_dir() else ():
            if MARK in read_text(self._directory / name):
                remove(self._directory / name)
        if versions is None:
            self._remove_single_files()
            with contextlib.suppress(OSError):
                self._directory.rmdir()

    @property
    def single_files(self) -> list[Path]:
        """An older ROOT has two links to files in the live generation, in place of the directory."""
        links = (self._directory, self._directory.with_name(f"{self.name}.lua"))
        return [link for link in links if f"/envs/{self.name}/share/tfrig/modulefile" in read_link(link)]

    def _remove_single_files(self) -> None:
        for link in self.single_files:
            remove(link)

    @property
    def _root_path(self) -> str:
        """An earlier path of ROOT will do, where a link has been left."""
        found = re.search(r'^local root = "(.*)"$', read_text(self._directory / f"{LIVE}.lua"), re.MULTILINE)
        return found[1] if found and os.path.realpath(found[1]) == str(self._root.path) else str(self._root.path)

    def _files(self, version: str) -> dict[str, str]:
        """Those of one version, and those that all need."""
        live, root = f"tfrig/{self.name}/{LIVE}", self._root_path
        files = {".find": FIND, ".modulerc.lua": f'-- {MARK}\nmodule_version("{live}", "default")\n'}
        for each in (LIVE, version):
            facts = {"root": root, "name": self.name, "version": each}.items()
            lua = "".join(f"local {key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in facts)
            tcl = "".join(f"set {key} {_word(value)}\n" for key, value in facts)
            files.update({f"{each}.lua": f"-- {MARK}\n{lua}{LUA}", each: f"#%Module1.0\n# {MARK}\n{tcl}{TCL}"})
        # Environment Modules takes tfrig/default for the last name below tfrig, unless a .modulerc says otherwise.
        # Below a space, Lmod would stop at that file. There, the last name is one that Lmod does not see.
        if self.name == "default" and " " in root:
            files["../zz-default#"] = files[LIVE]
        elif self.name == "default":
            files["../.modulerc"] = f"#%Module1.0\n# {MARK}\nmodule-alias tfrig/default {live}\n"
        return files


def _word(text: str) -> str:
    return re.sub(r"([\s\[\]{}])", r"\\\1", text)


def bindings_dir(root: Root, environment: str) -> Path:
    return root.path / "releases" / environment


def bindings(root: Root, environment: str) -> dict[str, int]:
    """A version -> the number of its generation."""
    pattern, links = re.compile(r"\.\./\.\./generations/.+/(\d+)"), bindings_dir(root, environment).glob("[!.]*")
    return {link.name: int(found[1]) for link in links if (found := pattern.fullmatch(read_link(link)))}


def bind(root: Root, environment: str, version: str, generation: int) -> None:
    link_atomically(bindings_dir(root, environment) / version, f"../../generations/{environment}/{generation}")
