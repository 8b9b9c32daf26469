"""Messages are written for playbooks. Here they get the command's words: its flags, and the keys of tfrig.yml."""

import re
from collections.abc import Callable
from typing import Any

from ..config import request, settings

PLAYBOOKS = {
    **{f"{name}.yml": name for name in ("plan", "lock", "status", "verify", "doctor", "rollback", "gc", "uninstall")},
    "export.yml": "export",
    **{"gpu_box.yml": "install", "build_wheel.yml": "build", "bundle.yml": "bundle", "benchmark.yml": "benchmark"},
}
#: Variables that have a flag.
FLAGS = {
    **{key: f"--{key.replace('_', '-')}" for key in ("python", "accelerator", "as_of", "root", "cache_dir", "keep")},
    **{key: f"--{key.replace('_', '-')}" for key in ("frozen", "force", "check_hashes", "restore_lock", "project")},
    **{"only": "--env", "export_path": "-o", "export_base": "--base"},
}
#: Variables that have other names here.
NAMES = {
    **{"tensorflow": "the TensorFlow version", "update": "`tfrig update`", "generation": "`tfrig rollback NUMBER`"},
    **{
        "hardware": "--gpu",
        "hardware.gpus": "--gpu",
        "hardware.nvidia_driver": "--driver",
        "envs": "envs in tfrig.yml",
    },
    **{"benchmark_script": "the SCRIPT of `tfrig benchmark`", "benchmark_rounds": "--rounds"},
    **{"doctor_python": "the PYTHON of `tfrig doctor`", "lock_dir": "--set lock_dir"},
}
#: Neither a part of a path nor of a quotation.
APART = r"(?<![\w/.'\"-])"
VARIABLE = rf"{APART}tfrig_(?P<key>(?:{'|'.join(sorted(settings.KEYS, key=len, reverse=True))})(?:\.\w+)?)(?![\w/-])"
VALUE = r"""(?P<value>"[^"]*"|\[.*?\](?=[ ,.;]|$)|\{.*?\}(?=[ ,.;]|$)|[\w-]+)"""
Rule = tuple[str, str | Callable[[re.Match[str]], str]]
#: In this order, and before single variables and playbooks are named anew.
PHRASES: tuple[Rule, ...] = (
    (r"(?:[Rr]un (?:once )?with|[Ss]et) tfrig_update: \[(.*?)\]", lambda x: f"{_verb(x, 'run')} {_update(x[1])}"),
    (r"(?:[Rr]un with|[Ss]et) tfrig_update: true", lambda x: f"{_verb(x, 'run')} `tfrig update`"),
    (r"tfrig_update: true", "`tfrig update`"),
    (r"gpu_box\.yml -e tfrig_tensorflow=(\S+)(.*)", lambda x: f"`tfrig install {x[1]}{_as_flags(x[2])}`"),
    (
        r"rollback\.yml again with -e tfrig_only=(\S+) -e tfrig_generation=(\d+) -e tfrig_restore_lock=true",
        r"`tfrig rollback \2 --env \1 --restore-lock`",
    ),
    (r"rollback\.yml with tfrig_generation: (\d+)", r"`tfrig rollback \1`"),
    (r"-e tfrig_only=([\w.-]*\w)", r"--env \1"),
    (r"gpu_box\.yml -K(?: with tfrig_driver: auto)?", "`tfrig install`"),
    (r"Set tfrig_generation to one of", "Run `tfrig rollback` with one of"),
    (r"Set tfrig_doctor_python to", "Give `tfrig doctor`"),
    (r"name one of these in tfrig_only", "name one of these with --env"),
    (r"with --limit or tfrig_only", "with --env"),
    (r"Declare its (compute capability|target): tfrig_hardware: .*\}", r"Declare its name or \1 with --gpu"),
    (r"A name in tfrig_hardware\.gpus", "--gpu"),
    (
        r"its vendor and arch",
        "its architecture, such as 8.6 or gfx90a",
    ),
    (r"[Aa]dd it to tfrig_packages", lambda x: f"{_verb(x, 'add')} it with `tfrig add`"),
    (r"Put its directory in tfrig_packages", "Give `tfrig add` its directory"),
    (r"\bat an entry of tfrig_packages", "among your packages"),
    (r"([Aa])n entry of tfrig_packages", lambda x: "Your package" if x[1] == "A" else "your packages"),
    (r"Set tfrig_export_base to", "Give --base"),
    (r"Give tfrig_requirements", "Give -r"),
    (r"(another|a later) tfrig_tensorflow", r"\1 TensorFlow"),
    (r"(another|TensorFlow or) tfrig_python", r"\1 Python (--python)"),
    (r"Give tfrig_project", "Give --project"),
    (r"Run lock\.yml without tfrig_frozen", "Run `tfrig lock`"),
    (r"Run with -b to install as root, or set", "Set"),
    (r"Run with -K as a user", "Run as a user"),
    (r"Use this Mac as the controller, with a Linux host in the inventory", "Name a Linux host with -i, or use --gpu"),
    (r", or the role tfrig\.stack\.tf_build", ""),
    (r"Name (a larger one|another host) in tfrig_builder", "Build on another host, with -i and --set builder=HOST"),
    (r", name a tfrig_builder,", ","),
    (r"(?<!\S)--check\b", "--dry-run"),
    (r" \(--diff shows all\)| in the inventory(?=[.;]|$)|(\n  )?tfrig never reboots its own controller\.", ""),
    (r"Write it in the inventory, or as JSON after -e", "Write it as YAML"),
    (r"the inventory's directory", "the project's directory"),
    (r"Ansible's local_tmp", "TMPDIR"),
    (r"Upgrade the tfrig\.stack collection", "Upgrade tfrig"),
    (r" on the controller\b", ""),
    (r"\b([Tt])he controller\b", r"\1his machine"),
)


def translated(text: str, command: str) -> str:
    for pattern, replacement in PHRASES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(rf"(?P<verb>\b[Ss]et )?{VARIABLE}(?:: {VALUE})?", lambda found: _setting(found, command), text)
    text = re.sub(r"\b[Ss]et (?P<flag>--set [\w.]*\w)(?P<to> to\b)?", _use_set, text)
    playbooks = rf"{APART}({'|'.join(map(re.escape, PLAYBOOKS))})(?![\w/])"
    return re.sub(playbooks, lambda found: f"`tfrig {PLAYBOOKS[found[1]]}`", text)


def in_report(data: Any, command: str) -> Any:
    if isinstance(data, dict):
        is_problem = "fix" in data
        return {
            key: translated(x, command) if is_problem and key in ("message", "fix") else in_report(x, command)
            for key, x in data.items()
        }
    return [in_report(each, command) for each in data] if isinstance(data, list) else data


def _setting(found: re.Match[str], command: str) -> str:
    key, value, is_in_the_file = (
        found["key"],
        found["value"],
        found["key"].partition(".")[0] in (*request.KEYS, "skip_checks"),
    )
    # After these, a colon only begins the rest of the sentence.
    if value is None or key in ("only", "envs", "requirements"):
        name = NAMES.get(key) or (f"{key} in tfrig.yml" if is_in_the_file else FLAGS.get(key, f"--set {key}"))
        name = f"{key} ({FLAGS[key]})" if is_in_the_file and key in FLAGS else name
        return (found["verb"] or "") + name + (f": {value}" if value else "")
    plain = value.strip('"')
    if key == "tensorflow" and re.fullmatch(r"[\w.]+", plain):
        verb, words = "run", f"`tfrig {'plan' if command == 'plan' else 'install'} {plain}`"
    elif key in FLAGS:
        verb, words = "use", FLAGS[key] + ("" if plain == "true" else f" {plain}")
    elif is_in_the_file:
        verb, words = "set", f"{key}: {value} in tfrig.yml"
    else:
        verb, words = "use", f"--set {key}={plain}"
    return f"{_verb(found, verb)} {words}" if found["verb"] else words


def _use_set(found: re.Match[str]) -> str:
    return f"{_verb(found, 'use')} {found['flag']}{' with' if found['to'] else ''}"


def _verb(found: re.Match[str], verb: str) -> str:
    return verb.capitalize() if found[0][0].isupper() else verb


def _update(names: str) -> str:
    return f"`tfrig update {names.replace(',', '')}`"


def _as_flags(options: str) -> str:
    return re.sub(r"-e tfrig_(\w+)=", lambda x: f"{FLAGS[x[1]]} " if x[1] in FLAGS else f"--set {x[1]}=", options)
