"""Costs that must stay flat: the lock of many environments, and the status of a host with many generations."""

import json
import shutil
from functools import partial
from pathlib import Path

from benchmarks.timing import RELEASE, in_turns, output, seconds, tfrig
from plugins.module_utils.common.errors import not_none
from plugins.module_utils.generation.environment import installed_environments
from plugins.module_utils.store.root import Root
from plugins.plugin_utils.workflow.programs import generation_programs

ENVIRONMENTS = 20
GENERATIONS = 100
REQUEST = {"tensorflow": RELEASE, "packages": ["pandas", "tqdm"]}


def environments(work: Path, _rounds: int) -> None:
    """Time the lock of many environments with the same request beside that of one, each with an empty cache."""

    def lock(count: int) -> float:
        shutil.rmtree(work, ignore_errors=True)
        (work / "project").mkdir(parents=True)
        envs = {f"team{number}": REQUEST for number in range(count)}
        (work / "project/tfrig.yml").write_text(json.dumps({"envs": envs}))
        return seconds(tfrig(work, "lock", "--gpu=none"))

    in_turns(f"Lock of {ENVIRONMENTS} environments beside one", 5, partial(lock, ENVIRONMENTS), partial(lock, 1))


def generations(work: Path, _rounds: int) -> None:
    """Time `status` with many generations, of which gc would remove all but three, beside `status` with one."""
    for name in ("one", "many"):
        output(tfrig(work / name, "install", RELEASE, "--gpu=none"))
    (environment,) = installed_environments(Root(str(work / "many/root")))
    first = not_none(environment.live())
    for __ in range(GENERATIONS - 1):  # Each is assembled as a repair would, and takes the first one's verification.
        generation = environment.assemble(not_none(first.lock), generation_programs(), replaces_live=True)
        environment.record_verification(generation, not_none(first.record)["verified"])
        environment.switch(generation)
    many = partial(seconds, tfrig(work / "many", "status"))
    one = partial(seconds, tfrig(work / "one", "status"))
    in_turns(f"Status with {GENERATIONS} generations beside one", 10, many, one)
