"""What a run tells people: the summary, and the lines of --diff."""

import shlex

from ...module_utils.common.checks import WAIVED
from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.formatting import human_size
from ...module_utils.common.lock import Lock, Stack
from ..catalog.loader import shipped_catalog
from ..config.request import MPI_LIBRARIES
from ..doctor.evidence import Finding
from ..explain.render import NAMES
from ..lockfile.text import versions_in
from ..resolver.model import BUILT_IN
from ..workflow.benchmark import Measured
from ..workflow.cluster import Clustered
from ..workflow.doctor import Examined
from ..workflow.export import Exported
from ..workflow.install import bytes_to_fetch
from ..workflow.results import Assembled, Built, Failed, HostResult, Installing, Live, Locked, Stage, Unbuilt, Verified
from ..workflow.rollback import RolledBack
from . import chart
from .host import Report, components, host_report, stack_of

LAST_DIGITS = "Results may differ from the official wheel's in their last digits. tfrig_wheel: official gives that."
FOR_SLOWER_MODELS = "For those, set tfrig_wheel: official. benchmark.yml can time your own script on both."


def summary(host: HostResult) -> str:
    plans = (f"{host.name}: {line}" for line in driver_lines(host))
    lines = problem_lines(host.name, host.stop.problem) if host.stop else list(plans)
    for env, report in zip(host.envs, host_report(host)["envs"].values(), strict=True):
        title = host.name if [each.name for each in host.envs] == ["default"] else f"{host.name} ({env.name})"
        if isinstance(env, Failed):
            lines += [line for problem in env.problems for line in problem_lines(title, problem)]
        elif (stack := stack_of(env)) and report["status"] in ("ok", "planned"):
            lines.append(f"{title}: {described(stack)} {state(host, env)}.")
            lines += [f"  {line}" for line in details(host, env, report)]
        for each in report.get("generations", ()):
            made, live = each["made"][:16].replace("T", " "), " (live)" if each["live"] else ""
            versions = f"TensorFlow {each['tensorflow']}, Python {each['python']}, {each['accelerator']}"
            lines.append(f"  Generation {each['generation']}: {made}, {versions}{live}")
    lines += [f"  {note}" if number else f"{host.name}: {note}" for number, note in enumerate(host.notes)]
    return "\n".join(lines)


def driver_lines(host: HostResult) -> list[str]:
    return [f"{plan.reason}.{'' if plan.has_steps else ' It needs a reboot.'}" for plan in host.drivers.plans]


def diff(name: str, before: Lock | None, after: Lock) -> dict[str, str]:
    """One line for each package."""

    def listing(lock: Lock | None) -> str:
        return "".join(f"{package} {version}\n" for package, version in versions_in(lock).items()) if lock else ""

    return {"before_header": name, "before": listing(before), "after_header": name, "after": listing(after)}


def problem_lines(title: str, problem: Problem) -> list[str]:
    evidence = [f"  Evidence: {problem.evidence}"] if isinstance(problem, Finding) else []
    return [f"{title}: {problem.message}", *evidence, f"  {problem.fix}"]


def described(stack: Stack) -> str:
    names = NAMES | {"mpi": NAMES[next((name for name in MPI_LIBRARIES if name in stack.components), "mpi")]}
    parts = [f"Python {stack.python}", *(["CPU"] if stack.accelerator == "cpu" else [])]
    parts += [f"{names[name]} {version}" for name, version in components(stack).items() if version != BUILT_IN]
    parts += [NAMES["mkl_dnn"]] if "mkl_dnn" in stack.components else []
    return f"TensorFlow {stack.tensorflow} ({', '.join(parts)})"


def state(host: HostResult, env: Stage) -> str:
    verified = env.find(Verified)
    names = [check.name for check in verified.checks if check.detail == WAIVED] if verified else []
    waived = f" with checks waived ({', '.join(names)})" if names else ""
    broken = [x.name.removeprefix("import-") for x in verified.checks if x.status == "failed"] if verified else []
    match env:
        case Live() if broken:
            how = f", as generation {not_none(env.find(Assembled)).generation}" if env.switched else " already"
            return f"is installed{waived}{how}, but these still do not import: {', '.join(broken)}"
        case Examined():
            return f"in {env.python} has no problem"
        case Unbuilt() | Built():
            return f"is built: {env.path}" if isinstance(env, Built) else "would be built"
        case Measured():
            return "is measured"
        case Exported():
            return f"{'is' if env.digest else 'would be'} exported to {env.path}"
        case Clustered():
            return f"trains across {len(env.hosts)} hosts"
        case RolledBack():
            verb = "is live already" if not env.switched else "would be live again" if env.dry else "is live again"
            return f"{verb}, as generation {env.generation}"
        case Live(switched=True):
            return f"is installed{waived or ' and verified'}, as generation {not_none(env.find(Assembled)).generation}"
        case Live():
            return ("passed verification" if not_none(verified).now else "is installed already") + waived
        case Assembled():
            return "would be verified again"
        case Installing():
            return f"would be installed, with {human_size(bytes_to_fetch(env))} to download"
        case Locked():
            return "would be locked" if host.dry and env.written else "is locked"
    return "is the plan"


def details(host: HostResult, env: Stage, report: Report) -> list[str]:
    if isinstance(env, Measured):
        return [*chart.text(env.comparison), *_verdict(env)]
    if isinstance(env, Exported):
        return [f"Image: {env.image}", f"Digest: {env.digest}"] * bool(env.image) + _warning_lines(report)
    if isinstance(env, Clustered):
        lines = [
            f"{x['name']}{'' if x['status'] == 'passed' else ', skipped'}: {x['detail']}." for x in report["checks"]
        ]
        return lines + _warning_lines(report)
    lines, verified = list(report["changes"]), env.find(Verified)
    passed = [check for check in report["checks"] if check["status"] == "passed"]
    if run := [check["name"] for check in passed if "carried_from" not in check]:
        lines.append(f"Checked{' earlier' if verified and not verified.now else ''}: {_listed(run)}.")
    if carried := [check["name"] for check in passed if "carried_from" in check]:
        lines.append(f"Carried over, since nothing that they use has changed: {_listed(carried)}.")
    skipped = {check["name"]: check["detail"] for check in report["checks"] if check["status"] == "skipped"}
    skipped = {name: detail for name, detail in skipped.items() if detail != WAIVED}
    if "import" in skipped:
        lines.append("Not checked: TensorFlow itself, which cannot be imported until this host has a driver.")
    for name, reason in skipped.items():
        if name.startswith("import-"):
            lines.append(f"Not checked: {name.removeprefix('import-')}, since {reason}.")
    if "miopen" in skipped:
        lines.append(f"Not checked: {skipped['miopen']}.")
    if host.goal != "rollback" and (env.status == "planned" or (isinstance(env, Live) and env.switched)):
        lines += [f"Licence: {each['name']}, {each['url']}" for each in report["licences"]]
        lines += [f"Optimized: {reason}." for reason in report["optimizations"]]
        rules = (rule for rule in shipped_catalog().tunings if rule.slower and rule.reason in report["optimizations"])
        lines += [f"Slower than the official wheel: {rule.slower}. {FOR_SLOWER_MODELS}" for rule in rules]
        lines += [LAST_DIGITS] if report["optimizations"] and "mkl_dnn" in report["components"] else []
    lines += _warning_lines(report)
    if report["lock"] and (env.locked.written or host.goal != "install"):
        lines.append(f"Lock: {report['lock']}")
    if isinstance(env, Live):
        activate, python = (shlex.quote(f"{report['path']}/bin/{name}") for name in ("activate", "python"))
        lines += [f"Use it:  source {activate}", f"Or run:  {python}"]
    return lines


def _verdict(env: Measured) -> list[str]:
    if not (keep := env.comparison["keep"]):
        return []
    ((name, figures),), wheel = env.comparison["workloads"].items(), env.locked.lock.request.get("wheel", "optimized")
    own, official = (3600 / figures[rate] for rate in ("rate", "official_rate"))
    advice = {
        "current": "Keep the wheel that you have." if wheel != "optimized" else "Keep the default wheel, optimized.",
        "official": "Set tfrig_wheel: official." if wheel != "official" else "Both sides are that wheel.",
        "either": "Neither is clearly faster, so keep what you have. A longer run would tell more.",
    }
    return [f"{name} takes {own:.1f} s here, and {official:.1f} s on the official wheel. {advice[keep]}"]


def _listed(checks: list[str]) -> str:
    own = [name for name in checks if name.startswith("import-")]
    others = [name for name in checks if name not in own]
    return ", ".join(others + [f"the import of {len(own)} of your packages"] * bool(own))


def _warning_lines(report: Report) -> list[str]:
    return [f"Warning: {warning['message']} {warning['fix']}" for warning in report["warnings"]]
