#!/usr/bin/python
# Copyright: tfrig maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: host_status
short_description: Probe a host (internal)
extends_documentation_fragment: tfrig.stack.common.operation
options:
  code:
    description: The source of the packages that it needs, as JSON, compressed and in Base64.
    type: str
    required: true
author: tfrig maintainers (@tfrig)
"""
EXAMPLES = "\n# Use the roles.\n"

import sys

# A run with nothing to do is this one module, and to compile Ansible's own library would take a third of its time. So
# it is of the kind into whose text Ansible puts the arguments, and these bring the code.
ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
PACKAGE = "tfrig_host"


class Sources:
    """A finder and a loader. `texts` has each module's source, by its path."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def find_spec(self, name: str, *_: object) -> object:
        is_package = f"{name.replace('.', '/')}/__init__.py" in self._texts
        is_ours = name.partition(".")[0] == PACKAGE
        return type(sys.__spec__)(name, self, is_package=is_package) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: object) -> None:
        path = vars(module)["__name__"].replace(".", "/") + ("/__init__.py" if hasattr(module, "__path__") else ".py")
        exec(compile(self._texts[path], path, "exec"), vars(module))  # noqa: S102


def given() -> dict[str, str]:
    if ARGUMENTS.startswith("<"):  # It is run by hand, or by ansible-test, and takes them as any module does.
        required = {"type": "str", "required": True}
        spec = {"request": {**required, "no_log": True}, "code": required}
        basic = __import__("ansible.module_utils.basic", fromlist=["AnsibleModule"])
        return dict(basic.AnsibleModule(spec, supports_check_mode=True).params)
    del sys.path[: not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))]  # The user's own directory.
    return dict(__import__("json").loads(ARGUMENTS))


def main() -> None:
    if sys.version_info < (3, 8):  # noqa: UP036
        raise SystemExit("tfrig requires Python 3.8 or later.")
    arguments = given()
    binascii, gc, json, zlib = map(__import__, ("binascii", "gc", "json", "zlib"))
    gc.disable()  # It makes many objects and no cycles, and the process ends with its reply.
    texts = json.loads(zlib.decompress(binascii.a2b_base64(arguments["code"])))
    sys.meta_path.insert(0, Sources(texts))  # type: ignore[arg-type]
    __import__(f"{PACKAGE}.ops.status")
    json.dump({"reply": sys.modules[f"{PACKAGE}.ops.base"].serve(arguments["request"])}, sys.stdout)


if __name__ == "__main__":
    main()
