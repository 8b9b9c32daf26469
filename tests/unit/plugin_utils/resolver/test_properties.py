"""Every plan obeys the catalog, and every fix plans. The rules come from the raw files, not the resolver."""

import pytest
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from plugins.module_utils.common.components import EXTRAS, PINS
from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.base.collection import load_yaml
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.records.environment_types import known_versions
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.explain import render
from plugins.plugin_utils.explain.suggestions import options_for
from plugins.plugin_utils.resolver.host_constraints import host_warnings
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED, Plan
from plugins.plugin_utils.resolver.resolve import resolve

CATALOG = shipped_catalog()
RAW = {
    name: load_yaml((CATALOG.directory / f"{name}.yml").read_bytes())
    for name in ("wheels", "rules", "cuda", "libraries", "gpus", "rocm")
}
SERIES = sorted({".".join(release.split(".")[:2]) for release in CATALOG.releases})
CAPABILITIES = [row["capability"] for row in RAW["gpus"]["nvidia"]]
KEYS = {"extras": "with", "versions": "versions", "files": "files"}
DRIVERS = [None, "390.157", "418.226.00", "450.80.02", "470.256.02", "525.60.13", "535.161.08", "570.26", "580.95.05"]


def mostly(usual, others):
    return st.one_of(st.just(usual), st.just(usual), st.just(usual), others)


def pins(name):
    versions = known_versions(name, CATALOG)
    return st.sampled_from(sorted({*versions, *(".".join(each.split(".")[:2]) for each in versions), "7", "12.7"}))


requests = st.builds(
    Request,
    tensorflow=st.sampled_from(["latest", ">=2.12,<2.17", "<2.16", "2.99"])
    | st.sampled_from([*SERIES, *CATALOG.releases]),
    accelerator=mostly("auto", st.sampled_from(["cuda", "cuda", "cpu", "rocm"])),
    python=mostly("auto", st.sampled_from([*CATALOG.pythons, "2.7"])),
    extras=st.sets(st.sampled_from(EXTRAS), max_size=3).map(sorted).map(tuple),
    versions=mostly({}, st.fixed_dictionaries({}, optional={name: pins(name) for name in PINS})),
    allow_unsupported_gpu=mostly(False, st.just(True)),
)
hosts = st.fixed_dictionaries(
    {
        "system": st.sampled_from(["linux"] * 20 + ["wsl2", "macos", "windows"]),
        "arch": st.sampled_from(["x86_64"] * 15 + ["aarch64", "ppc64le"]),
        "glibc": mostly("2.35", st.sampled_from(["2.17", "2.23", "2.27", "2.31", "2.43"])),
        "cpu_flags": mostly(["avx", "avx2"], st.sampled_from([["avx"], ["sse4_2"]])),
        "gpus": st.lists(st.sampled_from([*CAPABILITIES, "8.7", "13.0"]).map(lambda arch: {"arch": arch}), max_size=2),
        "nvidia_driver": mostly("580.95.05", st.sampled_from(DRIVERS)),
    }
).map(lambda declared: parse_hardware(None, declared, CATALOG))


# Most of the rules concern GPUs, and most of the above is refused before it reaches them.
gpu_requests = st.builds(
    Request,
    tensorflow=st.sampled_from(SERIES),
    extras=mostly((), st.sampled_from(EXTRAS).map(lambda name: (name,))),
    versions=st.just({}) | st.sampled_from(PINS).flatmap(lambda name: st.fixed_dictionaries({name: pins(name)})),
    allow_unsupported_gpu=st.booleans(),
)
gpu_hosts = st.fixed_dictionaries(
    {
        "gpus": st.lists(st.sampled_from(CAPABILITIES).map(lambda arch: {"arch": arch}), min_size=1, max_size=3),
        "nvidia_driver": mostly(None, st.sampled_from(DRIVERS)),
    }
).map(lambda declared: parse_hardware(None, declared, CATALOG))
rocm_requests = st.builds(
    Request,
    tensorflow=st.sampled_from(["latest", "2.14.0.600", *(series for series in SERIES if series[0] == "2")]),
    accelerator=mostly("rocm", st.just("cpu")),
    versions=mostly({}, st.fixed_dictionaries({"rocm": pins("rocm")})),
    gfx_override=st.booleans(),
)
rocm_hosts = st.fixed_dictionaries(
    {
        "os": st.sampled_from(list(RAW["rocm"]["suites"])),
        "gpus": st.lists(
            st.sampled_from(list(RAW["rocm"]["pci"])).map(lambda x: {"vendor": "amd", "arch": x}), max_size=2
        ),
    }
).map(lambda declared: parse_hardware(None, declared, CATALOG))
situations = st.tuples(requests, hosts) | st.tuples(gpu_requests, gpu_hosts) | st.tuples(rocm_requests, rocm_hosts)


def for_situations(quick, thorough):
    """A test of a few seeded situations, and a long one of many random ones."""

    def decorate(check):
        @pytest.mark.parametrize("count", [quick, pytest.param(thorough, marks=pytest.mark.long)])
        def test(count):
            chosen = settings(max_examples=count, derandomize=count == quick, deadline=None)
            settings(chosen, suppress_health_check=[HealthCheck.too_slow])(given(situations)(check))()

        return test

    return decorate


def holds(version, bounds):
    return Version(version) in SpecifierSet(bounds)


def family(version):
    return Version(version).release[:2]


@for_situations(200, 3000)
def test_every_plan_obeys_the_catalog(situation):
    request, hardware = situation
    plan = resolve(request, hardware, CATALOG)
    if not isinstance(plan, Plan):
        return event("refused")
    stack = plan.stack
    event(stack.accelerator)
    if stack.accelerator == "rocm":
        return check_rocm(plan, request, hardware)
    (wheel,) = [
        entry
        for entry in RAW["wheels"]
        if (entry["package"], entry["arch"]) == (stack.package, hardware.arch) and stack.tensorflow in entry["versions"]
    ]
    rules = [rule for rule in RAW["rules"] if holds(stack.tensorflow, rule["releases"])]
    rules = [rule for rule in rules if rule.get("extra") in (None, *request.extras)]
    gpus = [gpu.arch for gpu in hardware.nvidia_gpus if Version(gpu.arch) >= Version("3")]
    assert hardware.system in ("linux", "wsl2")
    assert holds(stack.tensorflow, request.releases)
    assert stack.python in wheel["versions"][stack.tensorflow] and request.python in ("auto", stack.python)
    assert Version(wheel["glibc"]) <= Version(hardware.glibc)
    assert stack.accelerator == {"auto": "cuda" if gpus else "cpu"}.get(request.accelerator, request.accelerator)
    assert ("cuda" in wheel) == (stack.accelerator == "cuda")
    if "mkl_dnn" in request.extras:
        assert stack.package == "intel-tensorflow" or plan.runtime.variables["TF_ENABLE_ONEDNN_OPTS"] == "1"
    assert all(holds(stack.python, build.pythons) for build in plan.builds)
    assert "save-load" in plan.runtime.checks and {"session", "fit"} & set(plan.runtime.checks)
    for rule in rules:
        assert set(rule.get("lacks", [])).isdisjoint(plan.runtime.checks)
        assert hardware.arch != "x86_64" or set(rule.get("cpu_flags", [])) <= set(hardware.cpu_flags)
        assert holds(stack.python, rule.get("pythons", ">=0"))
        assert set(rule.get("bounds", [])) <= {*plan.bounds, *(b for each in plan.conditional for b in each.bounds)}
        assert set(rule.get("requires", [])) <= set(plan.requirements)
        if "keras2" in rule and "keras2" in request.extras:
            assert any(line.startswith(rule["keras2"]) for line in plan.requirements)
    if stack.accelerator == "cuda":
        check_libraries(plan, request, wheel, rules)
        for gpu in gpus:
            check_gpu(plan, request, wheel["cuda"], rules, gpu, hardware.nvidia_driver)
        if hardware.nvidia_driver:
            assert Version(hardware.nvidia_driver) >= Version(toolkit(stack.components["cuda"])["runs_on"])
    for reason in [*plan.warnings, *host_warnings(request, stack, plan.needs, hardware)]:
        assert render.warning(reason, CATALOG).fix


def check_rocm(plan, request, hardware):
    (release,) = [each for each in RAW["rocm"]["releases"] if each["version"] == plan.stack.components["rocm"]]
    assert hardware.os in release["systems"] and family(plan.wheel.rocm.version) == family(release["version"])
    assert f"{release['version']}.".startswith(f"{request.versions.get('rocm', release['version'])}.")
    override = plan.runtime.variables.get("HSA_OVERRIDE_GFX_VERSION", "").replace(".", "")
    for gpu in hardware.amd_gpus:
        target = f"gfx{override}" if override else gpu.arch
        assert target == gpu.arch or (request.gfx_override and target[:5] == gpu.arch[:5])
        assert target in release["targets"] and target in plan.wheel.rocm.targets
        assert plan.wheel.version != "2.14.0.600" or target not in ("gfx1030", "gfx1100")


def toolkit(version):
    return next(each for each in RAW["cuda"] if each["version"] == version)


def check_libraries(plan, request, wheel, rules):
    chosen, facts = plan.stack.components, wheel["cuda"]
    for name, pin in request.versions.items():
        assert name == "rocm" or f"{chosen[name]}.".startswith(f"{pin}.")
    compiled = next((rule["cudnn"] for rule in rules if "cudnn" in rule), facts["cudnn"])
    if "nvcc" in request.extras:
        assert chosen["nvcc"] == chosen["cuda"] and "gcc" in chosen
    tensorrt = [("tensorrt", facts.get("tensorrt", "4.0"))] if "tensorrt" in request.wanted else []
    for name, built in (("cuda", facts["version"]), ("cudnn", compiled), *tensorrt):
        assert family(chosen[name])[0] == family(built)[0] and family(chosen[name]) >= family(built)
    supplied = {"libcuda.so.1", "libnvidia-ml.so.1", *toolkit(chosen["cuda"])["provides"]}
    for build in plan.builds:
        assert holds(chosen["cuda"], build.cuda)
        supplied.add("libgomp.so.1" if build.component == "libgomp" else "")
        supplied.add(f"lib{build.component.replace('nvshmem', 'nvshmem_host')}.so.{family(build.version)[0]}")
    lost = {each.facts["soname"] for each in plan.warnings if each.kind == "profiler-mismatch"}
    assert {*facts["opens"], *wheel["links"]} - supplied == lost and all("cupti" in soname for soname in lost)
    for fault in RAW["libraries"]["faults"]:
        assert "gpus" in fault or not holds(chosen.get(fault["component"], "0"), fault["versions"])


def check_gpu(plan, request, facts, rules, gpu, driver):
    chosen, warned = plan.stack.components, {(each.kind, each.facts.get("gpu")) for each in plan.warnings}
    for name, kernels in facts["kernels"].items():
        if any(family(code)[0] == family(gpu)[0] and family(code) <= family(gpu) for code in kernels["machine_code"]):
            continue
        targets = [code.rstrip("a") if plan.patches else code for code in kernels["ptx"]]
        if any(code == f"{gpu}a" if "a" in code else family(code) <= family(gpu) for code in targets):
            assert warned & {("gpu-through-ptx", gpu), ("gpu-partly-through-ptx", gpu)}
            reads = [each["ptx"] for each in RAW["cuda"] if not driver or Version(driver) >= Version(each["driver"])]
            assert Version(kernels["ptx_version"]) <= Version(reads[-1])
        elif name == "nccl":
            assert ("gpu-without-nccl", gpu) in warned
        else:
            assert request.allow_unsupported_gpu and ("gpu-partial-code", gpu) in warned
    for rule in (rule for rule in rules if holds(gpu, rule.get("gpus", "<0"))):
        assert ("xla-limited" if "xla_flags" in rule else "gpu-fault", gpu) in warned
        assert "xla_flags" in rule or request.allow_unsupported_gpu
        assert set(rule.get("xla_flags", [])) <= set(plan.runtime.xla_flags)
    for fault in RAW["libraries"]["faults"]:
        version = chosen.get(fault["component"], "0")
        assert not (holds(gpu, fault.get("gpus", ">=0")) and holds(version, fault["versions"]))
    row = next((row for row in RAW["gpus"]["nvidia"] if row["capability"] == {"8.7": "8.6"}.get(gpu, gpu)), None)
    if not row or not all(holds(chosen[name], row[name]) for name in row.keys() & chosen.keys() - {"nccl"}):
        assert request.allow_unsupported_gpu and warned & {("gpu-too-new", gpu), ("gpu-unproven", gpu)}
    assert not (row and driver) or family(driver)[0] >= row["driver"]


@for_situations(26, 400)
def test_every_fix_that_a_refusal_offers_plans(situation):
    request, hardware = situation
    outcome = resolve(request, hardware, CATALOG)
    if isinstance(outcome, Plan):
        return event("planned")
    problem = render.refusal(outcome.cause, request, hardware, CATALOG, NOTHING_DISCOVERED)
    event(problem.code)
    options = options_for(outcome.cause, request, hardware, CATALOG, NOTHING_DISCOVERED)
    for option in options:
        assert isinstance(resolve(*option.applied(request, hardware), CATALOG), Plan)
    # A host that can run anything at all is told how.
    assert bool(options) == isinstance(resolve(Request(accelerator="cpu"), hardware, CATALOG), Plan)
    # The fix names every change that was tried, and no other setting but the driver.
    changes = [change for option in options for change in option.changes.items()]
    tried = [Set(name, value) if isinstance(value, str | bool) else Setting(KEYS[name]) for name, value in changes]
    named = [part for part in parts_of(problem.fix) if isinstance(part, Set | Setting) and part.key != "driver"]
    assert named == tried
