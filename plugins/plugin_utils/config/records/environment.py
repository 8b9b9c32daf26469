"""The settings of one environment. A lock's request has them in this order, so add a new one at the end."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....module_utils.common.components import EXTRAS, LIBRARIES, MPI_LIBRARIES, PINS
from .. import values
from ..build_options import SWITCHES, BuildOptions, parse_build_options
from . import environment_types as types
from .common_types import BOOLEAN, MAPPING, from_reader, integer, one_of, or_empty
from .model import Flag, Group, Scope, setting


def _listed(names: Iterable[str]) -> str:
    """Return names as a description lists them: "`a`, `b` and `c`"."""
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}"


@dataclass(frozen=True)
class EnvironmentSettings:
    """What the user has set for one environment. `Request` adds what the user's dependency files say."""

    tensorflow: str = setting(
        "tensorflow",
        types.release,
        default="latest",
        description='The release of TensorFlow to install. A series such as `"2.15"` gives its best patch for the '
        'host, and `"2.15.0"` gives exactly that release. A range such as `">=2.16,<2.19"` works too. `latest` is the '
        "newest release that the host can run on its accelerator.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
    )
    accelerator: str = setting(
        "accelerator",
        types.accelerator,
        default="auto",
        description="What TensorFlow computes on: `cuda` for NVIDIA's GPUs, `rocm` for AMD's, or `cpu`. `auto` follows "
        "the host's hardware, and never picks `cpu` on a host with a usable kind of GPU. If you ask for `cuda` or "
        "`rocm` on a host without such a GPU, tfrig installs the stack and warns that no GPU was checked.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        flag=Flag(
            ("--accelerator",), "Install for cuda, rocm or cpu. By default this machine's GPUs decide.", metavar="KIND"
        ),
        verbatim_in_lock=True,
    )
    python: str = setting(
        "python",
        types.python_series,
        default="auto",
        description='The series of Python to install, such as `"3.11"`. `auto` takes 3.12, or else the nearest series '
        "for which TensorFlow has a wheel.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        flag=Flag(
            ("--python",),
            "Use this version of Python, such as 3.11. By default tfrig takes one that fits.",
            metavar="VERSION",
        ),
        verbatim_in_lock=True,
    )
    extras: tuple[str, ...] = setting(
        "with",
        types.extra_names,
        default=[],
        description=f"The optional components to install, from {_listed(EXTRAS)}. What the wheel "
        "itself needs is installed without being listed here.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        flag=Flag(
            ("--with",), "Add an optional component, such as jupyter, tensorrt or nccl.", metavar="NAME", multiple=True
        ),
        verbatim_in_lock=True,
    )
    versions: dict[str, str] = setting(
        "versions",
        types.component_pins,
        default={},
        description='Pins the versions of components, as in `{cuda: "12.4", cudnn: "8.9"}`. The keys are '
        f"{_listed(PINS)}. Each pin is checked against the wheel and the host's GPUs.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        verbatim_in_lock=True,
    )
    wheel: str = setting(
        "wheel",
        types.wheel_choice,
        default="optimized",
        description="Which build of TensorFlow to install. `optimized` takes the fastest wheel and settings that fit "
        "the host, `official` takes the stock wheel with stock settings, and `build` compiles one. You can also give a "
        "name from the catalog, such as `nvidia`, or a wheel's URL, or its path on the controller.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        in_repr=False,  # A URL may hold a password.
    )
    wheel_sha256: str = setting(
        "wheel_sha256",
        from_reader("string", values.sha256),
        default="",
        description="The sha256 hash that a wheel which you have named must have. Without this setting, the lock "
        "records the hash of the first download.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
    )
    build: BuildOptions = setting(
        "build",
        from_reader("mapping", parse_build_options),
        default={},
        description=f"How TensorFlow is compiled when `wheel` is `build`. The keys {_listed(SWITCHES)} switch a "
        "feature on or off. `source` and `source_sha256` name an archive of the source code, `bazel` a version or a "
        "path of Bazel, `toolkit` directories on the builder, and `options` more options for `bazel build`.",
        group=Group.BUILDS,
        scope=Scope.ENVIRONMENT,
    )
    packages: tuple[str, ...] = setting(
        "packages",
        types.package_lines,
        default=[],
        description="More Python packages to install, each written as pip takes it. They are resolved together with "
        "TensorFlow, into the same lock.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
    )
    requirements: tuple[str, ...] = setting(
        "requirements",
        types.path_list,
        description="A dependency file on the controller, or a list of them, whose packages join those of `packages`. "
        "tfrig reads a requirements file, `environment.yml`, `pyproject.toml`, `setup.cfg`, `setup.py`, `Pipfile`, "
        "`pylock.toml`, the locks of uv, Poetry and Pipenv, and what `pip list` and `conda list` print. "
        "A relative path in `tfrig.yml` starts at the project. One in a "
        "variable starts at the inventory's directory if the file is there, and else at the current directory.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        flag=Flag(
            ("-r", "--requirements"), "Install the packages of this dependency file.", metavar="FILE", path="file"
        ),
        in_repr=False,
        compare=False,  # A lock has the lines of the files, and not their paths.
    )
    allow_unsupported_gpu: bool = setting(
        "allow_unsupported_gpu",
        BOOLEAN,
        default=False,
        description="Whether to install for a GPU that is newer than the libraries, or on which the release is known "
        "to fail. Verification then decides whether the environment goes live.",
        group=Group.HARDWARE,
        scope=Scope.ENVIRONMENT,
        verbatim_in_lock=True,
    )
    gfx_override: bool = setting(
        "gfx_override",
        BOOLEAN,
        default=False,
        description="Whether to run a Radeon that ROCm does not accept as if it were another GPU of its family. tfrig "
        "then sets `HSA_OVERRIDE_GFX_VERSION` in the environment.",
        group=Group.HARDWARE,
        scope=Scope.ENVIRONMENT,
        verbatim_in_lock=True,
    )
    mpi: str = setting(
        "mpi",
        one_of("auto", *MPI_LIBRARIES, aliases={"open_mpi": "openmpi"}),
        default="auto",
        description="The MPI library to install: `mpich` or `openmpi`. Where the stack needs MPI, `auto` takes MPICH, "
        "except on Python 3.6.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
        verbatim_in_lock=True,
    )
    files: dict[str, Path] = setting(
        "files",
        types.component_files,
        default={},
        description="Files that you have downloaded from NVIDIA, to be used in place of the catalog's. The keys are "
        f"{_listed(LIBRARIES)}, and each value is the path of a tarball or a Debian package on the controller.",
        group=Group.STACK,
        scope=Scope.ENVIRONMENT,
    )
    as_of: str = setting(
        "as_of",
        or_empty(from_reader("date", values.day)),
        description="A date, such as `2019-12-31`. TensorFlow and the Python packages are then the newest that existed "
        "on that day.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        flag=Flag(("--as-of",), "Take the packages as they were on this day, such as 2019-12-31.", metavar="DATE"),
        verbatim_in_lock=True,
    )
    package_indexes: dict[str, Any] = setting(
        "package_indexes",
        MAPPING,
        default={},
        description="Maps the name of a package to the one index from which it may come: a URL, a directory, or "
        "`default` for the usual index. This wins over what your dependency files say.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        in_repr=False,
        compare=False,  # A lock has only a digest of the indexes, since their URLs may be secret.
    )
    conda_packages: tuple[str, ...] = setting(
        "conda_packages",
        types.conda_specs,
        default=[],
        description="Programs and native libraries to install from conda-forge, by its names, as in `[ffmpeg, "
        '"graphviz>=12"]`. Their programs are on the environment\'s `PATH`, and its Python finds their libraries.',
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        verbatim_in_lock=True,
    )
    project_extras: tuple[str, ...] = setting(
        "extras",
        types.section_names,
        default=[],
        description="The extras of the project's own `pyproject.toml`, `setup.cfg`, `setup.py` or lock to install.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        flag=Flag(("--extra",), "Install this extra of the project too.", "NAME", multiple=True, spells_list=True),
        compare=False,  # One lock serves with and without them.
    )
    groups: dict[str, tuple[str, ...]] = setting(
        "groups",
        types.package_groups,
        default={},
        description="Groups of packages that not every host needs, as in `{dev: [pytest, ruff]}`. They join the groups "
        "of your dependency files. A line may also be `-r FILE`. One lock holds them all, and `install_groups` says "
        "which are installed.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        in_repr=False,
        compare=False,  # A lock has their lines under `sections`.
    )
    overrides: tuple[str, ...] = setting(
        "overrides",
        types.package_lines,
        default=[],
        description="Requirements, such as `numpy==1.18.5`, each of which replaces every other requirement on its "
        "package: those of your files, of other packages and of the catalog.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        flag=Flag(
            ("--override",),
            "Replace every other requirement on this package, as in numpy==1.18.5.",
            metavar="LINE",
            multiple=True,
            spells_list=True,
        ),
    )
    exclude: tuple[str, ...] = setting(
        "exclude",
        types.package_lines,
        default=[],
        description="The names of packages to leave out, whoever asks for them. The name of a conda package keeps "
        "tfrig from supplying that one.",
        group=Group.PACKAGES,
        scope=Scope.ENVIRONMENT,
        flag=Flag(("--exclude",), "Leave this package out.", metavar="NAME", multiple=True, spells_list=True),
    )
    code: tuple[str, ...] = setting(
        "code",
        types.path_list,
        description="The source files and notebooks of your project, or their directories, on the controller. The "
        "check `code` resolves their imports and dotted names in each new generation, and runs none of them.",
        group=Group.VERIFICATION,
        scope=Scope.ENVIRONMENT,
        compare=False,
    )
    models: tuple[str, ...] = setting(
        "models",
        types.path_list,
        description="Saved models on the controller: `.h5` and `.keras` files, or the directories of SavedModels. Each "
        "must load in a new generation, and predict what it predicts in the live one. A model can run code when it is "
        "loaded, so list only trusted ones.",
        group=Group.VERIFICATION,
        scope=Scope.ENVIRONMENT,
        compare=False,
    )
    model_tolerance: float = setting(
        "model_tolerance",
        types.tolerance,
        default=0.0001,
        description="How far a model's predictions may differ from those of the live generation, as a share of the "
        "largest value of that output.",
        group=Group.VERIFICATION,
        scope=Scope.ENVIRONMENT,
        compare=False,
    )
    checks: dict[str, tuple[str, ...]] = setting(
        "checks",
        types.named_commands,
        default={},
        description='Your own commands, by name, as in `{smoke: "python -m pytest -q tests/smoke"}`. Each must succeed '
        "in a new generation before that goes live. A string is run by `sh`, and a list of words without a shell.",
        group=Group.VERIFICATION,
        scope=Scope.ENVIRONMENT,
        secret=True,
        compare=False,
    )
    check_timeout: int = setting(
        "check_timeout",
        integer(least=1),
        default=600,
        description="How many seconds each of your `checks` may take.",
        group=Group.VERIFICATION,
        scope=Scope.ENVIRONMENT,
        compare=False,
    )
