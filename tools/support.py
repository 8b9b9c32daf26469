"""The support table: what the catalog plans for each release, and what the matrix has proven."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import yaml

from plugins.module_utils.common.components import TITLES
from plugins.module_utils.common.fs import digest_of
from plugins.module_utils.common.text import Words
from plugins.plugin_utils.base.collection import COLLECTION, load_yaml
from plugins.plugin_utils.base.versions import parts, shortened
from plugins.plugin_utils.catalog.companions import Run
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.catalog.wheel import PYPI_MAKERS
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.explain import render
from plugins.plugin_utils.report.host import components
from plugins.plugin_utils.resolver.gpu_constraints import ptx_to_compile
from plugins.plugin_utils.resolver.model import Cause, Plan, Refusal
from plugins.plugin_utils.resolver.resolve import resolve

RESULTS = COLLECTION / "tests/matrix.yml"
PAGE = COLLECTION / "docs/releases.md"
ACCELERATORS = ("cpu", "cuda")
INTRODUCTION = """\
# Supported releases

<!-- Generated from the catalog and tests/matrix.yml by `python -m tools.docs`. -->

Each row is the newest patch of a series on x86-64, with the versions that tfrig picks when nothing is pinned. The GPU
can move them. *Proven* means that `./run matrix` installed it in a clean Debian 12 container, from the real
packages, and that it passed [verification](verification.md).
1.13 has Debian's real driver library beside it. A proof lapses when the release's plan changes, and not when tfrig's
own code or [the table of companions](#companions) does.

Where only [NVIDIA's repositories](components.md#nvidias-repositories) have the CUDA, `./run matrix --vendor` proves it
on a machine that reaches them. See [what is not tested](tested.md).

| TensorFlow | Pythons (`auto` in bold) | `cpu` | `cuda` | CUDA | cuDNN | NCCL | Oldest driver |
| --- | --- | --- | --- | --- | --- | --- | --- |
"""
GRID = """
## GPU generations

What each series does on each compute capability, by the code in its wheel and its libraries. No GPU has run any cell.

| Cell | Meaning |
| --- | --- |
| native | Every family of kernels has machine code. |
| PTX, 520 | The driver compiles some kernels, and must be of that branch or newer. |
| + CUDA 11.8 | The plan takes [newer libraries](gpus.md#old-releases-on-new-gpus) than it would without that GPU. |
| + patch | tfrig [patches the wheel](gpus.md#old-releases-on-new-gpus). |
| unproven | CUDA or cuDNN predates the GPU, and has PTX that may be enough. Set `allow_unsupported_gpu` to try it. |
| no: C++ | That family of kernels has no code for the GPU. |
| no: CUDA, no: XLA | That library or compiler does not support the GPU. |

"""
COMPANIONS = """
## Companions

The newest version of each [companion](projects.md#companions) that passed its check on an x86-64 CPU
([method](catalog.md#how-companions-are-run)). *K* marks one that needs Keras 2, *F* the full `tensorflow` wheel,
and *D* an older or an undeclared dependency. A dash means that none passed. A series that is not here has not been run.

"""
ROCM = """
## ROCm

All are planned, and none is proven on a GPU. [The page on ROCm](rocm.md) says what has run.

| ROCm | From | `tensorflow-rocm` | Systems | GPUs |
| --- | --- | --- | --- | --- |
"""
NAMED = """
## Named wheels

[`tfrig_wheel`](wheels.md#a-named-wheel) takes these names. Those that have not been fetched follow their makers' pages.

| Name | TensorFlow | Python | CUDA | cuDNN | GPU machine code | Fetched in a test |
| --- | --- | --- | --- | --- | --- | --- |
"""


@dataclass(frozen=True)
class Cell:
    """The plan for one series on one accelerator, with nothing pinned."""

    series: str
    accelerator: str
    outcome: Plan | Refusal

    @property
    def key(self) -> str:
        return f"{self.series} {self.accelerator}"

    @property
    def provable(self) -> bool:
        return isinstance(self.outcome, Plan)

    @property
    def needs_vendor(self) -> bool:
        """Whether the plan needs packages that only NVIDIA's repositories have."""
        return isinstance(self.outcome, Plan) and any(build.source == "apt" for build in self.outcome.builds)

    @property
    def links_driver(self) -> bool:
        return isinstance(self.outcome, Plan) and "libcuda.so.1" in self.outcome.wheel.links

    @property
    def fingerprint(self) -> str:
        """A digest of what the plan installs. A proof lapses when it changes."""
        assert isinstance(self.outcome, Plan)
        plan = self.outcome
        packages = [build.packages for build in plan.builds]
        return digest_of([asdict(plan.stack), packages, plan.requirements, sorted(plan.bounds)])

    def is_proven(self, results: dict[str, Any]) -> bool:
        """Return whether the matrix has passed with this very plan."""
        return self.provable and results.get(self.key, {}).get("plan") == self.fingerprint


def cells() -> list[Cell]:
    """Return a cell for each series and accelerator, the newest series first."""
    catalog = shipped_catalog()
    hardware = parse_hardware(None, {}, catalog)
    return [
        Cell(series, accelerator, resolve(Request(series, accelerator), hardware, catalog))
        for series in dict.fromkeys(shortened(release, 2) for release in catalog.releases)
        for accelerator in ACCELERATORS
    ]


def read_results() -> dict[str, Any]:
    """Return what tests/matrix.yml records, by the key of each cell."""
    return dict(load_yaml(RESULTS.read_bytes())) if RESULTS.exists() else {}


def results_text(results: dict[str, Any]) -> str:
    """Return the content of tests/matrix.yml for these results."""
    ordered = dict(sorted(results.items(), key=lambda item: (parts(item[0].split()[0]), item[0])))
    header = "---\n# Written by `./run matrix`: the plans that passed, and their checks.\n"
    return header + yaml.safe_dump(ordered, sort_keys=False, default_flow_style=None, width=120)


def page() -> str:
    """Return the content of docs/releases.md."""
    results = read_results()
    all_cells = cells()
    rows = [_row(cpu, cuda, results) for cpu, cuda in zip(all_cells[::2], all_cells[1::2], strict=True) if cpu.provable]
    return (
        INTRODUCTION
        + _table(rows)
        + GRID
        + _table(_grid_rows())
        + COMPANIONS
        + _table(_companion_rows())
        + ROCM
        + _table(_rocm_rows())
        + NAMED
        + _table(_named_rows())
    )


def _table(rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _grid_rows() -> Iterator[list[str]]:
    """Yield the table of what each series does on each generation of GPU."""
    catalog = shipped_catalog()
    all_series = [cell.series for cell in cells() if cell.accelerator == "cuda" and cell.provable]
    gpus = [gpu for gpu in catalog.architectures if gpu.capability != "2.0"]
    outcomes = {gpu.capability: [_on_gpu(series, gpu.capability) for series in all_series] for gpu in gpus}
    headings = []
    columns = []
    # Neighbours of one generation share a column where every release treats them alike.
    for (name, column), group in itertools.groupby(gpus, lambda gpu: (gpu.name, outcomes[gpu.capability])):
        headings.append(f"{name} {', '.join(gpu.capability for gpu in group)}")
        columns.append(column)
    yield ["TensorFlow", *headings]
    yield ["---"] * (len(columns) + 1)
    for row in zip(all_series, *columns, strict=True):
        yield list(row)


def _on_gpu(series: str, capability: str) -> str:
    catalog = shipped_catalog()
    outcome = resolve(Request(series, "cuda"), parse_hardware(None, {"gpus": [{"arch": capability}]}, catalog), catalog)
    if isinstance(outcome, Refusal):
        return _refused_on_gpu(outcome.cause)
    assert outcome.wheel.cuda and outcome.needs.nvidia_driver
    is_native = not ptx_to_compile(outcome.wheel.cuda, capability, catalog)
    cell = "native" if is_native else f"PTX, {shortened(outcome.needs.nvidia_driver, 1)}"
    usual = resolve(Request(series, "cuda"), parse_hardware(None, {}, catalog), catalog)
    cuda = outcome.stack.components["cuda"]
    if isinstance(usual, Plan) and parts(cuda) > parts(usual.stack.components["cuda"]):
        cell += f" + CUDA {cuda}"
    return f"{cell} + patch" if outcome.patches else cell


def _refused_on_gpu(reason: Cause) -> str:
    if reason.kind == "gpu-unproven":
        return "unproven"
    if reason.kind == "gpu-fault":
        return "no: XLA"
    if reason.kind == "gpu-without-code":
        return "no: C++"
    if reason.kind == "gpu-partial-code":
        return "no: element-wise"
    return f"no: {TITLES[reason.facts['component']]}"


def _companion_rows() -> Iterator[list[str]]:
    table = shipped_catalog().companions
    yield ["TensorFlow", *(name.removeprefix("tensorflow-") for name in table.names)]
    yield ["---"] * (len(table.names) + 1)
    for series in reversed(table.series):
        yield [series, *(_companion(table.run(name, series)) for name in table.names)]


def _companion(run: Run | None) -> str:
    if run is None:
        return "not run"
    needs = {"K": run.keras2, "F": run.full_wheel, "D": run.bounds or run.requires}
    marks = "".join(mark for mark, is_needed in needs.items() if is_needed)
    return (run.version or "-") + (f" *{marks}*" if marks else "")


def _named_rows() -> Iterator[list[str]]:
    catalog = shipped_catalog()
    for name, package in PYPI_MAKERS.items():
        versions = [release for release in catalog.releases if (release, "x86_64", package) in catalog.wheels]
        yield [f"`{name}`", f"{versions[-1]} to {versions[0]}", "", "", "", "", "yes"]
    for wheel in sorted(catalog.community, key=lambda wheel: wheel.origin.partition("-")[0], reverse=True):
        cuda = wheel.cuda
        stack = [cuda.version, cuda.cudnn, ", ".join(cuda.built_for)] if cuda else [""] * 3
        yield [f"`{wheel.origin}`", wheel.version, *wheel.pythons, *stack, "no"]


def _rocm_rows() -> Iterator[list[str]]:
    rocm = shipped_catalog().rocm
    for release in reversed(rocm.releases):
        wheels = [wheel for wheel in rocm.wheels if release in rocm.releases_for(wheel)]
        built = {
            target for wheel in wheels if wheel.rocm for target in set(wheel.rocm.targets) - set(wheel.rocm.ignores)
        }
        targets = [target for target in release.targets if target in built]
        lists = [[wheel.version for wheel in wheels], release.systems, targets]
        yield [release.version, "Debian" if release.form == "debian" else "AMD", *map(", ".join, lists)]


def _row(cpu: Cell, cuda: Cell, results: dict[str, Any]) -> list[str]:
    """Return the row of one series in the first table."""
    assert isinstance(cpu.outcome, Plan)
    catalog = shipped_catalog()
    official = resolve(Request(cpu.series, "cpu", wheel="official"), parse_hardware(None, {}, catalog), catalog)
    assert isinstance(official, Plan)
    pythons = [f"**{python}**" if python == official.stack.python else python for python in official.wheel.pythons]
    intels = "" if cpu.outcome.wheel.is_official else f", as Intel's {cpu.outcome.stack.tensorflow}"
    row = [official.stack.tensorflow, ", ".join(pythons), _status(cpu, results) + intels, _status(cuda, results)]
    if not isinstance(cuda.outcome, Plan):
        return row + [""] * 4
    versions = components(cuda.outcome.stack)
    row += [versions["cuda"], versions["cudnn"], versions["nccl"], cuda.outcome.needs.nvidia_driver or ""]
    return row


def _status(cell: Cell, results: dict[str, Any]) -> str:
    if isinstance(cell.outcome, Refusal):
        return f"refused: {Words().render(render.message(cell.outcome.cause, shipped_catalog()))}"
    if cell.is_proven(results):
        return "proven"
    return "planned: only NVIDIA serves its CUDA" if cell.needs_vendor else "planned, not yet run"
