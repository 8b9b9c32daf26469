"""Turns the resolver's causes into problems, each with its message and fix."""

from collections.abc import Callable
from typing import Any

from ...module_utils.common.components import TITLES
from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import RequestData
from ...module_utils.common.sections import described
from ...module_utils.common.text import Joined, PerAdapter, Set, Setting, Text, join, parts_of, text
from ..base.packaging_compat import Requirement
from ..base.phrases import AMONG_PACKAGES
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Cause, Discovered, Plan
from ..resolver.resolve import resolve
from .messages import DRIVER_FIXES, EXPLANATIONS
from .suggestions import Option, options_for

#: The parts of a request that only a project's file can give.
FROM_A_FILE = ("constraints", "conda", "prereleases", "pythons", "conditions", "sections")
#: The parts of a request that come from the setting `packages`.
PACKAGE_LINES = ("packages", "git", "own")
#: Maps each field of a request from which a fix can take entries to the key of its setting.
COLLECTIONS = {"versions": "versions", "files": "files", "extras": "with"}
FAMILIES = {"cpp": "its C++ kernels", "mlir": "its element-wise kernels", "nccl": "its built-in NCCL"}
DIFFERENCES_SHOWN = 8
NO_WAY_OUT = "No release that tfrig can install runs on this host. Use another machine."


def code_of(reason: Cause) -> str:
    """Return the problem code under which a cause is reported."""
    return EXPLANATIONS[reason.kind].code


def message(reason: Cause, catalog: Catalog) -> Text:
    """Return the sentence that says what a cause is."""
    shown = {key: _shown(key, value, catalog) for key, value in reason.facts.items()}
    return _filled(EXPLANATIONS[reason.kind].message, shown)


def warning(reason: Cause, catalog: Catalog) -> Problem:
    """Return the warning for a cause that does not stop the plan."""
    explanation = EXPLANATIONS[reason.kind]
    fix = _filled(explanation.advice or explanation.fix, reason.facts)
    return Problem(explanation.code, message(reason, catalog), fix)


def held_back(reason: Cause, chosen: str, catalog: Catalog) -> Problem:
    """Return the warning that `latest` means an older release here, for this reason."""
    because = text(f"latest means {chosen} here. ", message(reason, catalog))
    return Problem("latest-held-back", because, text("Once that has changed, ", Set("update", True), "."))


def refusal(reason: Cause, request: Request, hardware: Hardware, catalog: Catalog, discovered: Discovered) -> Problem:
    """Return the problem for a refused request. Each change of a setting that its fix offers is known to plan."""
    options = options_for(reason, request, hardware, catalog, discovered)
    ways = [_instruction(option, reason, request) for option in options]
    if reason.kind == "driver-missing" and not reason.facts["needed"]:
        ways.insert(0, _driver_instruction(reason, reason.facts["driver"]))
    if reason.kind == "companion-fails":
        ways.append(f"pin a version of {reason.facts['name']} to try it all the same")
    if reason.kind == "horovod-unusable" and "horovod" not in request.wanted:  # It is among the packages.
        ways.append(text(Set("exclude", [*request.exclude, "horovod"]), " if your code can do without it"))
    if reason.kind == "file-unusable":
        ways.insert(0, "download that version")
    own_fix = _filled(EXPLANATIONS[reason.kind].fix, reason.facts)
    if not ways:
        fix = own_fix or NO_WAY_OUT
    elif own_fix:
        fix = text(own_fix, " Or ", join(", or ", ways), ".")
    else:
        fix = _choice_of(ways)
    return Problem(code_of(reason), message(reason, catalog), fix)


def locked_refusal(
    reason: Cause, request: Request, hardware: Hardware, catalog: Catalog, discovered: Discovered
) -> Problem:
    """Return the problem for a lock that this host cannot use. If the request would plan here, the fix renews it."""
    outcome = resolve(request, hardware, catalog, discovered=discovered)
    if not isinstance(outcome, Plan):
        return refusal(reason, request, hardware, catalog, discovered)
    release = outcome.stack.tensorflow
    ways = [text(Set("update", True), f" to lock TensorFlow {release} for this host and all of its class")]
    if reason.kind == "driver-too-old":
        ways.insert(0, _driver_instruction(reason, "a newer driver"))
    return Problem(code_of(reason), text("The lock does not fit. ", message(reason, catalog)), _choice_of(ways))


def setting(name: str, value: object, request: Request) -> Text:
    """Return the instruction to give a setting a value. A release that a dependency file names is overridden."""
    if name != "tensorflow" or name not in request.places:
        return Set(name, value)
    line = "tensorflow" + ("" if value == "latest" else Request(str(value)).releases)
    if request.places[name] == AMONG_PACKAGES:
        return write_line(line)
    others = [override for override in request.overrides if Requirement(override).name not in PACKAGES]
    return Set("overrides", [*others, line])


def write_line(line: str) -> Text:
    """Return the instruction to write a requirement into the setting `packages`."""
    return text(f"write {line}", PerAdapter(playbook=" at ", command=" among "), AMONG_PACKAGES)


def sentence(instruction: Text) -> Text:
    """Return an instruction with a capital and a full stop."""
    first, *rest = parts_of(instruction)
    if isinstance(first, str):  # A `Set` gets its capital when it is worded.
        first = first[0].upper() + first[1:]
    return text(first, *rest, ".")


def settings_to_change(now: RequestData, wanted: RequestData) -> Text:
    """Return the instructions that turn one request of a lock into another."""
    now = _with_lines_merged(now)
    wanted = _with_lines_merged(wanted)
    differing = _differing(now, wanted)
    instructions: list[Text] = [
        text("remove ", Setting(name)) if wanted.get(name) is None else Set(name, wanted[name])
        for name in differing
        if name not in FROM_A_FILE
    ]
    if any(name in FROM_A_FILE for name in differing):
        instructions.append(text("restore ", Setting("requirements")))
    return join(" and ", instructions)


def request_differences(locked: RequestData, now: RequestData) -> Text:
    """Return a list of what has changed since a request was locked."""
    found: list[Text] = []
    locked = _with_sections_as_lines(locked)
    now = _with_sections_as_lines(now)
    for name in _differing(locked, now):
        before = locked.get(name) or []
        after = now.get(name) or []
        if isinstance(locked.get(name) or now.get(name), list):
            found += [f"{line} is new" for line in after if line not in before]
            found += [f"{line} is gone" for line in before if line not in after]
        else:
            title = name if name in FROM_A_FILE else Setting(name)
            found.append(text(title, f" was {before or 'not set'}, and is {after or 'not set'}"))
    if not found:
        return "its Python or TensorFlow no longer meets your markers"
    listed = join(", ", found[:DIFFERENCES_SHOWN])
    rest = len(found) - DIFFERENCES_SHOWN
    return text(listed, f" and {rest} more") if rest > 0 else listed


def _with_sections_as_lines(request: RequestData) -> RequestData:
    """Return a lock's request with one list for its groups and extras, in which each line names its own."""
    sections = request.get("sections", {})
    lines = [f"{line} in {described(key)}" for key in sections for line in sections[key] or ["nothing"]]
    return request | {"sections": lines}


def _with_lines_merged(request: RequestData) -> RequestData:
    """Return a lock's request with all of its package lines under `packages`, as the user has written them."""
    merged = {name: value for name, value in request.items() if name not in PACKAGE_LINES}
    merged["packages"] = [line for name in PACKAGE_LINES for line in request.get(name, [])] or None
    return merged


def _differing(one: RequestData, other: RequestData) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))


def _filled(template: Text, facts: dict[str, Any]) -> Text:
    """Return a template of `messages.py` with the facts in place of its braces."""
    if isinstance(template, str):
        return template.format(**facts)
    if isinstance(template, Joined):
        return text(*(_filled(part, facts) for part in template.parts))
    if isinstance(template, PerAdapter):
        return PerAdapter(_filled(template.playbook, facts), _filled(template.command, facts))
    return template


def _choice_of(ways: list[Text]) -> Text:
    """Return the sentence that offers these instructions, each of which starts with a verb in lower case."""
    if len(ways) > 1:
        return text("Either ", join(", or ", ways), ".")
    return sentence(ways[0])


def _instruction(option: Option, reason: Cause, request: Request) -> Text:
    """Return what the user does in order to take an option."""
    if option.driver:
        return _driver_instruction(reason, f"NVIDIA driver {option.driver} or newer")
    instructions = []
    for name, value in option.changes.items():
        if name in COLLECTIONS:
            gone = " and ".join(sorted(set(getattr(request, name)) - set(value)))
            instructions.append(text(f"remove {gone} from ", Setting(COLLECTIONS[name])))
        else:
            instructions.append(setting(name, value, request))
    return join(" and ", instructions)


def _driver_instruction(reason: Cause, driver: str) -> Text:
    owner = reason.facts["place"]
    if owner in DRIVER_FIXES:
        return DRIVER_FIXES[owner].format(driver=driver)
    if reason.kind == "driver-too-old":
        return text(Set("driver", "upgrade"), f" to get {driver}")
    return f"install {driver}"


def _shown(key: str, value: Any, catalog: Catalog) -> object:
    """Return one fact of a cause as its message shows it."""
    if key == "gpu":
        return _gpu(value, catalog)
    if key == "ptx" and value:
        capability, version = value
        return f", to compile its PTX {version} for {_gpu(capability, catalog)}"
    if key in FACT_FORMS:
        return FACT_FORMS[key](value)
    if isinstance(value, list | tuple):
        return ", ".join(TITLES.get(item, str(item)) for item in value)
    if key in ("version", "built"):
        return shortened(value, 3)
    return value


def _gpu(capability: str, catalog: Catalog) -> str:
    architecture = catalog.architecture(capability)
    kind = f"{architecture.name} GPU" if architecture else "GPU"
    return f"this {kind} (compute capability {capability})"


def _only_target(targets: tuple[str, ...]) -> str:
    return f": the PTX is for sm_{targets[-1].replace('.', '')} alone" if targets else ": there is no PTX"


#: The facts that a message does not show as they are, each with the function that words it.
FACT_FORMS: dict[str, Callable[[Any], str]] = {
    "component": lambda name: TITLES.get(name, name),
    "family": lambda family: FAMILIES[family],
    "flags": lambda flags: " and ".join(flags).upper(),
    "made_for": lambda cuda: f" for CUDA {cuda.strip('=.*')}" if cuda.startswith("==") else "",
    "only": _only_target,
    "trouble": lambda trouble: f" ({trouble})" if trouble else "",
}
