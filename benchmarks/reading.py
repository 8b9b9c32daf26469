"""How fast `tfrig init` reads a large project, and what the check `code` adds to an install."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path

from benchmarks.sampling import sampling_memory
from benchmarks.timing import RELEASE, in_turns, output, seconds, show, tfrig

FILES = 2000
SCRIPT = "import numpy as np\nimport tensorflow as tf\nprint(tf.keras.layers.Dense(np.int64(1)))\n"


def reading(work: Path, _rounds: int) -> None:
    """Time `init` on source files of Keras and TensorFlow, beside `compileall`. Half of them show how it grows."""
    output(tfrig(work, "install", RELEASE, "--gpu=none"))
    (packages,) = (work / "root/envs/project").glob("lib/python*/site-packages")
    real = [
        path for top in ("keras/src", "tensorflow/python") for path in sorted((packages / top).resolve().rglob("*.py"))
    ]
    real = [path for path in real if path.stat().st_size and not path.name.startswith("gen_")][:FILES]
    for count in (FILES // 2, FILES):
        project = work / f"files-{count}"
        for number, path in enumerate(real[:: FILES // count]):
            copy = project / f"part{number // 50}" / f"module{number}.py"
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        theirs = partial(seconds, ["python", "-m", "compileall", "-qq", "-f", str(project)])
        in_turns(f"tfrig init of {count} files", 3, partial(_init, work, project), theirs)
    peaks: list[float] = []
    with sampling_memory(peaks):
        _init(work, project)
    print(f"Its memory: {peaks[0]:.0f} MB")
    _check_of_the_code(work)


def _init(work: Path, project: Path) -> float:
    (project / "tfrig.yml").unlink(missing_ok=True)
    shutil.rmtree(work / "cache/code", ignore_errors=True)
    return seconds(tfrig(work, "init", project=project.name))


def _check_of_the_code(work: Path) -> None:
    """Time what a project with code takes longer to verify than one without, beside one import of TensorFlow."""
    project = work / "project"
    (project / "train.py").write_text(SCRIPT)
    plain = (project / "tfrig.yml").read_text()
    added = []
    imports = []
    for __ in range(5):
        (project / "tfrig.yml").write_text(plain)
        without = seconds(tfrig(work, "verify", "--gpu=none"))
        (project / "tfrig.yml").write_text(f"{plain}code: [.]\n")
        added.append(seconds(tfrig(work, "verify", "--gpu=none")) - without)
        imports.append(seconds([str(project / ".venv/bin/python"), "-c", "import tensorflow"]))
    show("What the check code adds", added, imports, "s")
