"""The one place where the resolver's causes become sentences."""

import json
from typing import Any

from ...module_utils.common.errors import Problem
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import RequestData
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Cause, Plan
from ..resolver.resolve import resolve
from .messages import DRIVER_FIXES, FAMILIES, FIXES, MESSAGES, OWN_FIX
from .suggestions import Option, options_for

NAMES = {"cuda": "CUDA", "cudnn": "cuDNN", "nccl": "NCCL", "nvshmem": "NVSHMEM", "tensorrt": "TensorRT"}
NAMES |= {"mkl_dnn": "MKL-DNN", "mpi": "MPI", "mpich": "MPICH", "openmpi": "Open MPI", "nvcc": "nvcc", "rocm": "ROCm"}
NAMES |= {"compiler": "GCC", "horovod": "Horovod"}
#: Parts of a request that no variable sets.
FROM_A_FILE = ("constraints", "conda", "prereleases", "pythons", "conditions")


def warning(reason: Cause, catalog: Catalog) -> Problem:
    code, fix = (text.format(**reason.facts) for text in (MESSAGES[reason.kind][0], FIXES[reason.kind]))
    return Problem(code, message(reason, catalog), fix)


def held_back(reason: Cause, chosen: str, catalog: Catalog) -> Problem:
    text = f"latest means {chosen} here. {message(reason, catalog)}"
    return Problem("latest-held-back", text, "Once that has changed, run with tfrig_update: true.")


def refusal(reason: Cause, request: Request, hardware: Hardware, catalog: Catalog) -> Problem:
    phrases = [_phrase(option, reason, request) for option in options_for(reason, request, hardware, catalog)]
    if reason.kind == "driver-missing" and not reason.facts["needed"]:
        phrases.insert(0, _driver_phrase(reason, reason.facts["driver"]))
    if reason.kind == "companion-fails":
        phrases.append(f"pin a version of {reason.facts['name']} to try it all the same")
    if reason.kind == "file-unusable":
        phrases.insert(0, "download that version")
    fixes = [FIXES[reason.kind].format(**reason.facts)] if reason.kind.startswith(OWN_FIX) else []
    if phrases:
        sentence = ("either " if len(phrases) > 1 and not fixes else "") + ", or ".join(phrases)
        fixes.append(f"Or {sentence}." if fixes else _sentence(f"{sentence}."))
    fix = " ".join(fixes) or "No release that tfrig can install runs on this host. Use another machine."
    return Problem(MESSAGES[reason.kind][0], message(reason, catalog), fix)


def locked_refusal(reason: Cause, request: Request, hardware: Hardware, catalog: Catalog) -> Problem:
    """A lock that this host cannot use. Where the same request would plan here, renewing the lock is a way out."""
    outcome = resolve(request, hardware, catalog)
    if not isinstance(outcome, Plan):
        return refusal(reason, request, hardware, catalog)
    fix = f"set tfrig_update: true to lock TensorFlow {outcome.stack.tensorflow} for this host and all of its class."
    if reason.kind == "driver-too-old":
        fix = f"either {_driver_phrase(reason, 'a newer driver')}, or {fix}"
    return Problem(MESSAGES[reason.kind][0], f"The lock does not fit. {message(reason, catalog)}", _sentence(fix))


def message(reason: Cause, catalog: Catalog) -> str:
    return MESSAGES[reason.kind][1].format(**{key: _shown(key, value, catalog) for key, value in reason.facts.items()})


def settings_to_change(now: RequestData, wanted: RequestData) -> str:
    """From one request of a lock to another, in the user's own variables."""
    now, wanted = (
        {**data, "packages": [x for key in ("packages", "git", "own") for x in data.get(key, [])] or None}
        for data in (now, wanted)
    )
    differing = sorted(x for x in now.keys() | wanted.keys() if now.get(x) != wanted.get(x) and x not in ("git", "own"))
    phrases = [
        f"remove tfrig_{name}" if wanted.get(name) is None else f"set tfrig_{name}: {json.dumps(wanted[name])}"
        for name in differing
        if name not in FROM_A_FILE
    ]
    return " and ".join(phrases + ["restore tfrig_requirements"] * any(name in FROM_A_FILE for name in differing))


def request_differences(locked: RequestData, now: RequestData) -> str:
    found = []
    for name in sorted(name for name in locked.keys() | now.keys() if locked.get(name) != now.get(name)):
        before, after = locked.get(name), now.get(name)
        if isinstance(before or after, list):
            found += [f"{line} is new" for line in after or () if line not in (before or ())]
            found += [f"{line} is gone" for line in before or () if line not in (after or ())]
        else:
            title = f"tfrig_{name}" if name not in FROM_A_FILE else name
            found.append(f"{title} was {before or 'not set'}, and is {after or 'not set'}")
    return first_few(found, 8) or "its Python or TensorFlow no longer meets your markers"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _shown(key: str, value: Any, catalog: Catalog) -> Any:
    if key == "gpu":
        architecture = catalog.architecture(value)
        return f"this {architecture.name + ' ' if architecture else ''}GPU (compute capability {value})"
    if key == "ptx":
        return value and f", to compile its PTX {value[1]} for {_shown('gpu', value[0], catalog)}"
    if key == "only":
        return f": the PTX is for sm_{value[-1].replace('.', '')} alone" if value else ": there is no PTX"
    if key == "family":
        return FAMILIES[value]
    if key == "trouble":
        return f" ({value})" if value else ""
    if key == "made_for":
        return f" for CUDA {value.strip('=.*')}" if value.startswith("==") else ""
    if key == "flags":
        return " and ".join(value).upper()
    if isinstance(value, list | tuple):
        return ", ".join(NAMES.get(item, str(item)) for item in value)
    if key in ("version", "built"):
        return shortened(value, 3)
    return NAMES.get(value, value) if key == "component" else value


def _phrase(option: Option, reason: Cause, request: Request) -> str:
    if option.driver:
        return _driver_phrase(reason, f"NVIDIA driver {option.driver} or newer")
    phrases = []
    for name, value in option.changes.items():
        if name in ("versions", "files", "extras"):
            gone = " and ".join(sorted(set(getattr(request, name)) - set(value)))
            phrases.append(f"remove {gone} from tfrig_{'with' if name == 'extras' else name}")
        else:
            phrases.append(setting(name, value, request))
    return " and ".join(phrases)


def setting(name: str, value: Any, request: Request) -> str:
    """A release that a line of the user's has named is changed there."""
    if name == "tensorflow" and name in request.places:
        line = "tensorflow" + ("" if value == "latest" else Request(value).releases)
        return f"write {line} at {request.places[name]}"
    return f"set tfrig_{name}: {value if str(value).isalpha() and value is not True else json.dumps(value)}"


def _driver_phrase(reason: Cause, driver: str) -> str:
    usual = "set tfrig_driver: upgrade to get {driver}" if reason.kind == "driver-too-old" else "install {driver}"
    return DRIVER_FIXES.get(reason.facts["place"], usual).format(driver=driver)
