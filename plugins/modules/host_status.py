#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the operations of module_utils/ops/status.py on a host, without Ansible's library.

A run with nothing to do consists of this one module, and compiling Ansible's library would take a third of its time.
So this is a module of the JSONARGS kind. Ansible writes the arguments into its text and ships no module_utils with it,
and the argument `code` brings tfrig's own.
"""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_status
short_description: Probe a host (internal)
extends_documentation_fragment: tfrig.stack.common.operation
options:
  code:
    description: The source files that the operation needs, as a JSON mapping that is compressed and encoded in Base64.
    type: str
    required: true
author: tfrig maintainers (@tfrig)
"""
EXAMPLES = "\n# Use the roles.\n"

import sys

#: Ansible replaces the marker with the module's arguments. It stays where ansible-test or a developer runs this file.
ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
HAS_ARGUMENTS = not ARGUMENTS.startswith("<")

# Python puts the user's own directory first on the path, where a json.py would hide the standard library's.
if HAS_ARGUMENTS and not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    del sys.path[0]

import binascii
import gc
import json
import zlib
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

#: The name under which tfrig's module_utils are imported.
PACKAGE = "tfrig_host"


class SourceImporter:
    """Finds and loads the modules of PACKAGE, from a mapping of their paths to their source text."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_search: object) -> ModuleSpec | None:
        if name.partition(".")[0] != PACKAGE:
            return None
        is_package = name.replace(".", "/") + "/__init__.py" in self._sources
        # The base class that the type asks for is in importlib.abc, which is slow to import.
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """Let Python create the module in its usual way."""

    def exec_module(self, module: ModuleType) -> None:
        is_package = hasattr(module, "__path__")
        path = module.__name__.replace(".", "/") + ("/__init__.py" if is_package else ".py")
        exec(compile(self._sources[path], path, "exec"), vars(module))  # noqa: S102


def read_arguments() -> dict[str, str]:
    """Return the arguments that Ansible has written into this file, or else take them as any module does."""
    if HAS_ARGUMENTS:
        return dict(json.loads(ARGUMENTS))
    # With an import statement, Ansible would take this for an ordinary module, and ship its library.
    basic = import_module("ansible.module_utils.basic")
    spec = {
        "request": {"type": "str", "required": True, "no_log": True},
        "code": {"type": "str", "required": True},
    }
    return dict(basic.AnsibleModule(spec, supports_check_mode=True).params)


def main() -> None:
    """Run the operation that the arguments hold, and print its reply."""
    if sys.version_info < (3, 8):  # noqa: UP036
        raise SystemExit("tfrig requires Python 3.8 or later.")
    arguments = read_arguments()
    gc.disable()  # The operation makes many objects and no cycles, and the process ends with its reply.
    sources = json.loads(zlib.decompress(binascii.a2b_base64(arguments["code"])))
    sys.meta_path.insert(0, SourceImporter(sources))
    import_module(f"{PACKAGE}.ops.status")  # This defines the operations that a request can name.
    reply = import_module(f"{PACKAGE}.ops.base").serve(arguments["request"])
    json.dump({"reply": reply}, sys.stdout)


if __name__ == "__main__":
    main()
