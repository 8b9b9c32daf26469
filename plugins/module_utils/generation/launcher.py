"""The scripts through which a generation is used: `bin/python`, and `bin/activate` for each shell."""

from __future__ import annotations

import re
from pathlib import Path
from shlex import quote

from ..common.lock import Lock
from ..hardware.site import DRIVER_DIRECTORIES

#: The real interpreter. Python finds the generation's pyvenv.cfg one directory above it.
HIDDEN_PYTHON = "libexec/python"
#: This directory is laid out like a CUDA toolkit: bin/ptxas, lib64/ and nvvm/libdevice/.
CUDA_DIR = "cuda"
#: The driver's libraries under their unversioned names. It is apart from lib64, where a linker would take them.
DRIVER_NAMES_DIR = "cuda/driver"
ROCM_DIR = "rocm"
#: What a wheel links beyond the GPU's libraries.
LINKED_DIR = "linked"
#: The libraries of the user's conda packages. Only Python's own process finds them, and no program that it starts.
NATIVE_DIR = "native"
PKG_CONFIG_DIR = "lib/pkgconfig"
#: The g++ that nvcc uses. It is not on PATH, where it would hide the host's own compiler.
HOST_COMPILER = "libexec/nvcc/g++"
#: MPI's and NVIDIA's libraries need a newer libstdc++ or glibc than the old ones that our GCC links against.
TRUST_LIBRARIES = '[ "$*" = -v ] || set -- "$@" -Wl,--allow-shlib-undefined'
#: Where the probe found the driver's libraries at the last verification. It is a record, so no manifest lists it.
DRIVER_PATH = ".tfrig/driver-path"
LONGEST_SHEBANG = 127

WRAPPER = """\
#!/bin/sh
{settings}
{child_venv}exec {python} "$@"
"""

#: conda's OpenSSL knows only its own certificates. This gives it the host's, which have those of the user's company.
CERTIFICATES = """\
for _tfrig_path in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem ""; do
    [ ! -s "$_tfrig_path" ] || break
done
[ -z "$_tfrig_path" ] || export SSL_CERT_FILE="${SSL_CERT_FILE-$_tfrig_path}\""""
#: Before Python 3.8, `python -m venv` links the new venv's Python to this script. It must then start under that name.
CHILD_VENV = """\
if [ -f "${{0%/*}}/../pyvenv.cfg" ] && ! [ "${{0%/*}}" -ef {programs} ]; then
    exec /bin/bash -c 'exec -a "$0" "$@"' "$0" {python} "$@"
fi
"""

#: The driver's libraries come last. Only the shell's own commands run, so that a start costs no other process.
DRIVER = """\
_tfrig_path=; [ ! -r {record} ] || IFS= read -r _tfrig_path < {record} || :
for _tfrig_path in "$_tfrig_path" {usual}; do
    [ -e "${{_tfrig_path%%:*}}/libcuda.so.1" ] || continue
    case ":$LD_LIBRARY_PATH:" in *:"$_tfrig_path":*) break ;; esac
    export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$_tfrig_path"
    break
done
unset _tfrig_path
case ":$LD_LIBRARY_PATH:" in *:{names}:*) ;; *) export LD_LIBRARY_PATH="$LD_LIBRARY_PATH":{names} ;; esac"""

ACTIVATE = """\
# Source this file to use the environment in a shell. `deactivate` undoes it.
case "$(command -v deactivate 2>/dev/null)" in deactivate) deactivate ;; esac

for _tfrig_name in {names}; do
    eval "_tfrig_had_$_tfrig_name=\\${{$_tfrig_name+yes}} _tfrig_old_$_tfrig_name=\\${{$_tfrig_name-}}"
done

deactivate() {{
    for _tfrig_name in {names}; do
        if eval "[ -n \\"\\$_tfrig_had_$_tfrig_name\\" ]"; then
            eval "$_tfrig_name=\\$_tfrig_old_$_tfrig_name"
        else
            unset "$_tfrig_name"
        fi
        unset "_tfrig_had_$_tfrig_name" "_tfrig_old_$_tfrig_name"
    done
    [ -z "${{PYTHONHOME-}}" ] || export PYTHONHOME
    [ -z "${{_tfrig_checkhash-}}" ] || shopt -u checkhash
    unset _tfrig_name _tfrig_checkhash
    unset -f deactivate
    hash -r 2>/dev/null || true
}}

{settings}
export VIRTUAL_ENV={generation}
# Without it, bash would remember this generation's programs after gc has removed them.
if [ -n "${{BASH_VERSION-}}" ] && ! shopt -q checkhash; then shopt -s checkhash; _tfrig_checkhash=yes; fi
[ -n "${{VIRTUAL_ENV_DISABLE_PROMPT-}}" ] || PS1={prompt}"${{PS1-}}"
unset _tfrig_name
hash -r 2>/dev/null || true
"""

#: The program asks sh what `activate` does, and says that in the shell's own words. A venv sets `_tfrig_script`.
TRANSLATOR = "libexec/translate.py"
ACTIVATE_IN = {
    "fish": """\
# Source this file to use the environment in fish. `deactivate` undoes it.
functions -q deactivate; and deactivate
set -q _tfrig_script; or set -l _tfrig_script {script}
{translate} fish {name} $_tfrig_script | source
set -e _tfrig_script
""",
    "csh": """\
# Source this file to use the environment in csh. `deactivate` undoes it.
if ("`alias deactivate`" != "") eval deactivate
if (! $?_tfrig_script) set _tfrig_script = {script}
set _tfrig_file = "`mktemp`"
{translate} csh {name} $_tfrig_script:q >! $_tfrig_file:q
source $_tfrig_file:q
\\rm -f $_tfrig_file:q
unset _tfrig_script _tfrig_file
""",
}


def wrapper(generation: Path, lock: Lock) -> str:
    """Return the text of bin/python. It names the generation, not the link to it, so a process stays in it."""
    paths = {"python": quote(str(generation / HIDDEN_PYTHON)), "programs": quote(str(generation / "bin"))}
    child_venv = CHILD_VENV.format(**paths) if lock.stack.python in ("3.6", "3.7") else ""
    # The start-up hook takes TFRIG_CERTIFICATES and the last directory of libraries out of the environment again.
    lines = [_settings(generation, lock), CERTIFICATES, 'export TFRIG_CERTIFICATES="$_tfrig_path"']
    if lock.runtime.conda_packages:
        native = quote(str(generation / NATIVE_DIR))
        lines.append(f'export LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}"{native}')
    settings = "\n".join(lines)
    # In any other locale, Python 3.6 could not name its own files.
    if lock.stack.python == "3.6" and not str(generation).isascii():
        settings += "\nexport LC_ALL=C.UTF-8"
    return WRAPPER.format(settings=settings, child_venv=child_venv, **paths)


def program(generation: Path, lock: Lock, real: str, *arguments: str, first: str = "") -> str:
    """Return a script that starts the generation's program `real` with the same settings, after the lines `first`."""
    command = " ".join(map(quote, [str(generation / real), *arguments]))
    return WRAPPER.format(settings=f"{_settings(generation, lock)}\n{first}".strip(), child_venv="", python=command)


def module(generation: Path, name: str) -> str:
    """Return a script that runs a Python module with the generation's Python."""
    return f'#!/bin/sh\nexec {quote(str(generation / "bin/python"))} -m {name} "$@"\n'


def activate(generation: Path, link: Path, lock: Lock) -> str:
    """Return the text of bin/activate, for sh, bash and zsh.

    gc cannot see an idle shell. If it removes the generation, that shell goes on with the live one, through `link`.
    """
    for_compilers = _first_in("PKG_CONFIG_PATH", str(generation / PKG_CONFIG_DIR))
    settings = "\n".join([_first_in("PATH", str(link / "bin")), _settings(generation, lock), for_compilers])
    names = sorted({*re.findall(r"export (\w+)=", settings), "PYTHONHOME", "VIRTUAL_ENV", "PS1"})
    return ACTIVATE.format(
        names=" ".join(names), settings=settings, generation=quote(str(generation)), prompt=quote(f"({link.name}) ")
    )


def activate_in(shell: str, generation: Path, link: Path) -> str:
    """Return the text of the activate script for fish or csh."""
    python = _quoted_for(shell, generation / HIDDEN_PYTHON)
    translator = _quoted_for(shell, generation / TRANSLATOR)
    script = _quoted_for(shell, generation / "bin/activate")
    return ACTIVATE_IN[shell].format(translate=f"{python} -IS {translator}", name=link.name, script=script)


def _quoted_for(shell: str, path: Path) -> str:
    """Quote a path for fish or csh. ROOT's path holds no quote and no backslash, so only csh's history needs care."""
    quoted = f"'{path}'"
    return quoted.replace("!", "\\!") if shell == "csh" else quoted


def shebang(generation: Path) -> bytes:
    """Return the start of a Python script. The kernel takes neither a space nor a long path there, so sh steps in."""
    python = str(generation / "bin/python")
    if " " not in python and len(python.encode()) + 2 <= LONGEST_SHEBANG:
        return f"#!{python}\n".encode()
    return f"#!/bin/sh\n'''exec' {quote(python)} \"$0\" \"$@\"\n' '''\n".encode()


def _settings(generation: Path, lock: Lock) -> str:
    """Return shell lines that put our directories first and keep the user's own. A second run changes nothing."""
    lines = ["unset PYTHONHOME"]
    programs = [generation / "bin"]
    accelerator = lock.stack.accelerator
    libraries = [str(generation / name) for name in library_dirs(lock)]
    if libraries:
        lines.append(_first_in("LD_LIBRARY_PATH", ":".join(libraries)))
    if accelerator == "cuda":
        programs.append(generation / CUDA_DIR / "bin")
        lines += _cuda_settings(generation, lock.runtime.xla_flags)
    if accelerator == "rocm":
        lines.append(f"export ROCM_PATH={quote(str(generation / ROCM_DIR))}")
    defaults = dict(lock.runtime.variables)
    if "nvcc" in lock.stack.components:
        lines.append(f"export CUDA_HOME={quote(str(generation / CUDA_DIR))}")
        defaults["CUDAHOSTCXX"] = str(generation / HOST_COMPILER)
    if "mpi" in lock.stack.components:
        defaults["MPI4PY_LIBMPI"] = str(generation / "opt/mpi/lib/libmpi.so")
    lines.append(_first_in("PATH", ":".join(map(str, programs))))
    for name, value in sorted(defaults.items()):
        lines.append(f'[ -n "${{{name}+set}}" ] || export {name}={quote(value)}')
    return "\n".join(lines)


def library_dirs(lock: Lock) -> list[str]:
    """Return the directories of the generation that go first on LD_LIBRARY_PATH."""
    directories = []
    if lock.stack.accelerator == "cuda":
        directories.append(f"{CUDA_DIR}/lib64")
    if lock.stack.accelerator == "rocm":
        directories.append(f"{ROCM_DIR}/lib")
    if lock.runtime.linked:
        directories.append(LINKED_DIR)
    return directories


def _cuda_settings(generation: Path, xla_flags: list[str]) -> list[str]:
    """Return the shell lines that find the driver's libraries, and that send XLA to the generation's CUDA."""
    driver = DRIVER.format(
        record=quote(str(generation / DRIVER_PATH)),
        usual=" ".join(DRIVER_DIRECTORIES),
        names=quote(str(generation / DRIVER_NAMES_DIR)),
    )
    defaults = [_xla_flag(flag, unless=f"*{quote(flag.partition('=')[0])}*") for flag in xla_flags]
    # XLA takes the last of a repeated flag.
    our_cuda = f'--xla_gpu_cuda_data_dir="{generation / CUDA_DIR}"'
    return [driver, *defaults, _xla_flag(our_cuda, unless=f"*{quote(our_cuda)}")]


def _xla_flag(flag: str, unless: str) -> str:
    """Return a shell line that appends to XLA_FLAGS, unless that matches a pattern or is the name of a file."""
    append = f'export XLA_FLAGS="${{XLA_FLAGS:+$XLA_FLAGS }}"{quote(flag)}'
    return f'case "${{XLA_FLAGS-}}" in {unless} | [/.]*) ;; *) {append} ;; esac'


def last_in(variable: str, directory: str) -> str:
    """Return a shell line that appends a directory to a variable such as PATH."""
    return f'export {variable}="${variable}":{quote(directory)}'


def _first_in(variable: str, directories: str) -> str:
    """Return a shell line that puts directories first in a variable such as PATH, unless they are first already."""
    ours = quote(directories)
    return (
        f'case "${{{variable}-}}:" in {ours}:*) ;; *) export {variable}={ours}"${{{variable}:+:${variable}}}" ;; esac'
    )
