"""One record for each suite of checks. Every list of suites or of checks is derived from these.

A suite is one script, which runs in a process of its own. A check needs a new suite if it can abort that process,
hang it or needs its output. The descriptions, and the values of the enums, are shown in the manual.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import Collection, NamedTuple, Sequence

from .text import Setting, Text, text

#: The check of a package that the user has named is called this, and then the package's name.
IMPORT_PREFIX = "import-"
#: The same for a package of conda-forge that was asked for.
CONDA_PREFIX = "conda-"
#: The same for a saved model of the user's.
MODEL_PREFIX = "model-"
#: The same for a command of the user's.
COMMAND_PREFIX = "check-"
PREFIXES = (IMPORT_PREFIX, CONDA_PREFIX, MODEL_PREFIX, COMMAND_PREFIX)
#: The name of the check of the user's code, and of its suite.
CODE = "code"
#: The name of the suite of the user's models.
MODELS = "saved_models"
#: A check that runs on each GPU has this prefix in its record. In a result, the GPU's number stands for the N.
EACH_GPU = "gpuN-"


class When(Enum):
    """The condition under which a suite runs. Suites start in the order of these."""

    CUDA_GPU = "For `cuda`, on a host with a GPU"
    ALWAYS = "Always"
    LOCKED = "If the lock lists it"
    FRAMEWORKS = "If PyTorch or JAX is installed"
    COMPANIONS = "If the lock lists the check of a companion"
    CONDA = "If the lock has programs or libraries of conda-forge"
    PACKAGES = "If you have named packages"
    CODE = "If `code` is set"
    MODELS = "If `models` is set"
    PACKAGES_AND_GPU = "If one of your packages did not import, on a host with a GPU or its driver"
    COMMANDS = "If `checks` is set, once all other checks have passed"
    ON_REQUEST = "Only for another command"


class Gpus(Enum):
    """What a suite's process may do with the GPUs."""

    #: It must neither take a GPU's memory from the checks that need it, nor fail because another job has it.
    HIDDEN = "The GPUs are hidden"
    VISIBLE = "The GPUs are visible"
    #: A GPU in exclusive mode takes one process at a time.
    IN_TURN = "It takes its turn on the GPUs"


class Advice(Enum):
    """Advice that the controller works out from the lock, the hardware and what the failed check has printed."""

    DRIVER = "Repair the driver, as its error code suggests"
    GPU = "Check that this user can use the GPU, and that it is free"
    COMPANION = "Take a version of the companion that passes with this TensorFlow"
    PACKAGE = "Add what the package misses, or take another version"
    CODE = "Take a TensorFlow, or packages, that have what the code lacks"
    MODEL = "Take the TensorFlow, the Keras and the Python that saved the model"
    COMMAND = "Mend what the command's output names"
    GENERAL = "Try without your own packages, or with another TensorFlow"


class CheckSpec(NamedTuple):
    """One check of a suite."""

    #: The name in a report.
    name: str
    #: One sentence, which says what is true if the check passes.
    description: str
    #: What to do when it fails. Words of its own are shown as they are.
    advice: Advice | Text = Advice.GENERAL
    #: Whether it takes memory on a GPU, so that another job there can make it fail.
    uses_gpu: bool = False
    #: Whether it runs in every new generation, even where the other results of its suite carry over.
    always_runs: bool = False
    #: The Python package that it checks, if it runs wherever that package is installed.
    package: str = ""
    #: What a summary lists as not checked if the host cannot run it. It may hold `{package}` and `{detail}`.
    if_skipped: str = ""


class Suite(NamedTuple):
    """One script of checks, and how it is run."""

    name: str
    when: When
    gpus: Gpus
    checks: tuple[CheckSpec, ...] = ()
    #: Whether its results depend only on the modules that its own process imports, and so hold for a later generation
    #: with the same modules. That is not so if it starts another Python, whose imports would not be seen.
    carries_over: bool = False
    #: Whether its checks are skipped where TensorFlow cannot be imported until the host has a driver.
    needs_tensorflow: bool = False
    #: The role whose files hold the script. It is empty for the user's own commands, which need none.
    role: str = "verify"

    @property
    def script(self) -> str:
        """The path of its script below roles/."""
        return f"{self.role}/files/check_{self.name}.py"


def _on_gpu(name: str, description: str) -> CheckSpec:
    """Return a check that runs only on a GPU."""
    return CheckSpec(name, description, advice=Advice.GPU, uses_gpu=True)


SUITES = (
    Suite(
        "preflight",
        when=When.CUDA_GPU,
        gpus=Gpus.IN_TURN,
        checks=(
            CheckSpec("preflight", "The driver runs a tiny kernel on each GPU.", advice=Advice.DRIVER, uses_gpu=True),
        ),
    ),
    Suite(
        "tensorflow",
        when=When.ALWAYS,
        gpus=Gpus.IN_TURN,
        carries_over=True,
        checks=(
            CheckSpec(
                "import",
                "TensorFlow imports from the generation, in the locked version.",
                always_runs=True,
                if_skipped="TensorFlow itself, which cannot be imported until this host has a driver",
            ),
            CheckSpec("session", "In TensorFlow 1, a convnet lowers its loss in a session.", uses_gpu=True),
            CheckSpec("fit", "From 1.4, a Keras convnet lowers its loss.", uses_gpu=True),
            CheckSpec(
                "save-load",
                "A model predicts the same after each format of its release: checkpoint, `.h5`, SavedModel, `.keras`.",
                uses_gpu=True,
            ),
            CheckSpec("autograph", "From 1.14, a converted loop gives the right answer.", uses_gpu=True),
            CheckSpec("xla", "From 1.14, a compiled training step agrees with the plain one.", uses_gpu=True),
            CheckSpec("keras2", "With the extra `keras2`, from 2.16, `tf.keras` is Keras 2."),
            CheckSpec(
                "loader",
                "From 1.14, TensorFlow's own loader finds the generation's GPU libraries, and not the host's copies.",
                uses_gpu=True,
            ),
            CheckSpec("tensorrt", "TensorFlow opens the generation's TensorRT, in the locked version.", uses_gpu=True),
            CheckSpec(
                "gpus",
                "TensorFlow sees every visible GPU that the probe found.",
                advice=Advice.GPU,
                uses_gpu=True,
                always_runs=True,
            ),
            _on_gpu("gpuN-matmul", "A product of matrices on that GPU agrees with the CPU's to 0.01."),
            _on_gpu("gpuN-convolution", "A convolution on that GPU agrees with the CPU's to 0.01."),
            _on_gpu("gpuN-batch-norm", "For `rocm`, a batch normalization that MIOpen compiles agrees with the CPU's."),
            _on_gpu("gpuN-xla", "A compiled training step on that GPU agrees with the CPU's to 0.01."),
        ),
    ),
    Suite(
        "libraries",
        when=When.LOCKED,
        gpus=Gpus.VISIBLE,
        carries_over=True,
        checks=(
            CheckSpec("libraries", "Every GPU library of the wheel, but the driver's, loads from the generation."),
            CheckSpec("cudnn-parts", "cuDNN loads its late-loaded parts, and reports the locked version and CUDA."),
            CheckSpec("ptxas", "From 1.13, XLA finds the generation's ptxas, which compiles for each GPU."),
            CheckSpec("libdevice", "From 1.13, XLA's directory holds the generation's libdevice."),
        ),
    ),
    Suite(
        "nccl",
        when=When.LOCKED,
        gpus=Gpus.IN_TURN,
        carries_over=True,
        checks=(
            CheckSpec("nccl", "NCCL reports the locked version."),
            _on_gpu("gpu-nccl", "With two GPUs or more, each ends NCCL's all-reduce with the right sum."),
        ),
    ),
    Suite(
        "nvcc",
        when=When.LOCKED,
        gpus=Gpus.IN_TURN,
        carries_over=True,
        checks=(
            CheckSpec(
                "nvcc",
                "nvcc compiles a kernel with the locked CUDA's headers, which loads, and runs if there is a GPU.",
                uses_gpu=True,
            ),
        ),
    ),
    Suite(
        "mkl_dnn",
        when=When.LOCKED,
        gpus=Gpus.HIDDEN,
        carries_over=True,
        checks=(CheckSpec("mkl_dnn", "MKL-DNN's own trace shows that its kernel computed a convolution."),),
    ),
    Suite(
        "mpi",
        when=When.LOCKED,
        gpus=Gpus.HIDDEN,
        checks=(CheckSpec("mpi", "Two ranks agree on an all-reduce under the environment's `mpirun`."),),
    ),
    Suite(
        "jupyter",
        when=When.LOCKED,
        gpus=Gpus.HIDDEN,
        checks=(CheckSpec("jupyter", "JupyterLab starts, and a kernel runs a cell."),),
    ),
    Suite(
        "rocm",
        when=When.LOCKED,
        gpus=Gpus.IN_TURN,
        carries_over=True,
        checks=(
            CheckSpec(
                "miopen",
                "MIOpen loads from the generation, and has its function for convolutions.",
                if_skipped="{detail}",
            ),
            CheckSpec("rocblas", "rocBLAS loads from the generation, and has its function for products of matrices."),
            CheckSpec("rccl", "RCCL loads from the generation, and has its function for an all-reduce."),
            CheckSpec("xla-tools", "`ROCM_PATH` holds the generation's device libraries, and a linker that runs."),
            _on_gpu("gpu-rccl", "With two GPUs or more, each ends RCCL's all-reduce with the right sum."),
        ),
    ),
    Suite(
        "frameworks",
        when=When.FRAMEWORKS,
        gpus=Gpus.IN_TURN,
        carries_over=True,
        checks=(
            CheckSpec("torch", "PyTorch multiplies matrices in TensorFlow's process.", uses_gpu=True, package="torch"),
            CheckSpec("jax", "JAX multiplies matrices in TensorFlow's process.", uses_gpu=True, package="jaxlib"),
        ),
    ),
    Suite(
        "compiler",
        when=When.LOCKED,
        gpus=Gpus.HIDDEN,
        needs_tensorflow=True,
        checks=(CheckSpec("compiler", "The environment's `g++` builds a custom op, which gives the right result."),),
    ),
    Suite(
        "horovod",
        when=When.LOCKED,
        gpus=Gpus.IN_TURN,
        needs_tensorflow=True,
        checks=(
            CheckSpec(
                "horovod",
                "Under `horovodrun`, two ranks with different data end with equal weights, through NCCL on two GPUs.",
                uses_gpu=True,
            ),
        ),
    ),
    Suite(
        "companions",
        when=When.COMPANIONS,
        gpus=Gpus.HIDDEN,
        needs_tensorflow=True,
        carries_over=True,
        checks=(CheckSpec("COMPANION", "That companion does a small job on the CPU.", advice=Advice.COMPANION),),
    ),
    Suite(
        "conda",
        when=When.CONDA,
        gpus=Gpus.HIDDEN,
        checks=(
            CheckSpec(
                "conda-NAME",
                "Python loads the needed libraries of that conda package, and its programs find all of theirs. "
                "A well-known program also does a small job.",
                advice=text(
                    "Name another version of it in ",
                    Setting("conda_packages"),
                    ", or leave it out with ",
                    Setting("exclude"),
                    ".",
                ),
            ),
        ),
    ),
    Suite(
        "packages",
        when=When.PACKAGES,
        gpus=Gpus.HIDDEN,
        carries_over=True,
        checks=(
            CheckSpec(
                "import-NAME",
                "That package of yours imports.",
                advice=Advice.PACKAGE,
                if_skipped="{package}, since {detail}",
            ),
        ),
    ),
    Suite(
        CODE,
        when=When.CODE,
        gpus=Gpus.HIDDEN,
        needs_tensorflow=True,
        checks=(
            CheckSpec(
                CODE,
                "What your code takes from other packages resolves, and large ones load in the orders that it uses.",
                advice=Advice.CODE,
            ),
        ),
    ),
    Suite(
        MODELS,
        when=When.MODELS,
        gpus=Gpus.HIDDEN,
        needs_tensorflow=True,
        checks=(
            CheckSpec(
                "model-NAME",
                "That saved model loads, and predicts on made-up input what it predicts in the live generation.",
                advice=Advice.MODEL,
            ),
        ),
    ),
    Suite(
        "commands",
        when=When.COMMANDS,
        gpus=Gpus.VISIBLE,
        checks=(CheckSpec("check-NAME", "That command of yours succeeds in time.", advice=Advice.COMMAND),),
        role="",
    ),
    Suite("packages_with_gpus", when=When.PACKAGES_AND_GPU, gpus=Gpus.VISIBLE),
    Suite("inventory", when=When.ON_REQUEST, gpus=Gpus.VISIBLE, role="doctor"),
    Suite("installation", when=When.ON_REQUEST, gpus=Gpus.IN_TURN, role="doctor"),
    Suite("speed", when=When.ON_REQUEST, gpus=Gpus.VISIBLE, role="benchmark"),
)

#: Every check, by the name in its record.
CHECKS = {check.name: check for suite in SUITES for check in suite.checks}
#: The module, and so the check, of each package that loads GPU libraries of its own into TensorFlow's process.
FRAMEWORKS = {check.package: check.name for check in CHECKS.values() if check.package}
NEEDING_TENSORFLOW = tuple(suite.name for suite in SUITES if suite.needs_tensorflow)
#: The suites that import the packages which the user has named.
PACKAGE_SUITES = tuple(suite.name for suite in SUITES if suite.when in (When.PACKAGES, When.PACKAGES_AND_GPU))
#: The suite that tries again the packages which did not import while the GPUs were hidden. It runs after all others.
RETRY_SUITE = next(suite.name for suite in SUITES if suite.when is When.PACKAGES_AND_GPU)


def suites_with(gpus: Gpus) -> list[str]:
    """Return the names of the suites that have this access to the GPUs."""
    return [suite.name for suite in SUITES if suite.gpus is gpus]


def suites_to_run(conditions: Collection[When], locked_checks: Sequence[str]) -> tuple[str, ...]:
    """Return the names of a verification's suites, in the order in which they start.

    `conditions` are those that the lock and the host meet. `When.ALWAYS` and `When.LOCKED` need not be among them.
    """
    names: list[str] = []
    for when in When:
        candidates = [suite.name for suite in SUITES if suite.when is when]
        if when is When.LOCKED:
            names += [name for name in locked_checks if name in candidates]
        elif when is When.ALWAYS or when in conditions:
            names += candidates
    return tuple(names)


def check_names() -> tuple[str, ...]:
    """Return the name of every check but those that the user or the catalog names. The checks of GPU 0 come last."""
    named_by_user = (When.COMPANIONS, When.CONDA, When.PACKAGES, When.MODELS, When.COMMANDS)
    names = [check.name for suite in SUITES if suite.when not in named_by_user for check in suite.checks]
    once = [name for name in names if not name.startswith(EACH_GPU)]
    on_first_gpu = [name.replace(EACH_GPU, "gpu0-") for name in names if name.startswith(EACH_GPU)]
    return (*once, *on_first_gpu)


def spec_of(name: str) -> CheckSpec | None:
    """Return the record of the check that a result names.

    Return None for a companion's check, and for the result of a suite whose process ended between two checks.
    """
    for prefix in PREFIXES:
        if name.startswith(prefix):
            return CHECKS[f"{prefix}NAME"]
    return CHECKS.get(re.sub(r"^gpu\d+-", EACH_GPU, name))


def advice_for(name: str) -> Advice | Text:
    """Return what to advise when the result with this name has failed. Only the catalog knows the companions."""
    spec = spec_of(name)
    return spec.advice if spec else Advice.GENERAL


def is_of_the_project(name: str) -> bool:
    """Return whether the result with this name is of the user's code, models or commands."""
    return name in (CODE, MODELS) or name.startswith((MODEL_PREFIX, COMMAND_PREFIX))


def uses_gpu(name: str) -> bool:
    """Return whether another job on a GPU can make the result with this name fail."""
    spec = spec_of(name)
    return spec.uses_gpu if spec else name in suites_with(Gpus.IN_TURN)
