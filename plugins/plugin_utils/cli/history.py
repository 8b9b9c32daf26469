"""Shows the environments in ROOT, and the generations of each, for `tfrig list`."""

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size
from ...module_utils.common.text import Words
from ...module_utils.ops.projects import ListEnvironments, Listing
from ...module_utils.ops.status import Probe
from ..report.host import Report, env_report, generation_report, host_report
from ..report.summary import describe_stack, time_made
from ..workflow import goals
from ..workflow.probe import probe_host
from ..workflow.results import Locked, Named
from .console import Console
from .job import Job


def show_environments(job: Job) -> None:
    """Print every environment in ROOT, or the one that --env names, and the room that they take."""
    console = job.console
    session = job.session(goals.STATUS)
    host, __ = probe_host(session, Probe())
    if host.stop:
        raise TfrigError.of(host.stop.problem)
    machine = host.probed
    listings = session.remote.call(ListEnvironments())
    if job.options.env:
        name_in_root = machine.names.get(job.options.env, job.options.env)
        listings = [listing for listing in listings if listing.name == name_in_root]
    report = host_report(host, console.words)
    entry_sizes: dict[str, int] = {}
    for listing in listings:
        _show_generations(console, listing)
        report["envs"][listing.name] = _report(listing, console.words)
        for sizes in listing.sizes:
            entry_sizes |= sizes
    if listings:
        console.result(f"They share their files, and take {human_size(sum(entry_sizes.values()))} in {machine.root}.")
    else:
        console.result(f"{machine.root} has no environment.")
    console.report(report)


def _show_generations(console: Console, listing: Listing) -> None:
    owner = f", of the project {listing.project}" if listing.project else ""
    console.result(listing.name + owner, "cyan")
    for past, sizes in zip(listing.generations, listing.sizes, strict=True):
        mark = "live" if past.live else ""
        size = human_size(sum(sizes.values()))
        stack = describe_stack(past.lock.stack)
        console.result(f"  {past.generation:>3}  {mark:4}  {time_made(past)}  {size:>7}  {stack}")


def _report(listing: Listing, words: Words) -> Report:
    """Return the report of an environment as its live generation has it, or else its newest."""
    live = next((past for past in listing.generations if past.live), listing.generations[-1])
    generations = [
        {**generation_report(past), "bytes": sum(sizes.values())}
        for past, sizes in zip(listing.generations, listing.sizes, strict=True)
    ]
    return {
        **env_report(Locked.after(Named(None, listing.name), live.lock), words),
        "status": "ok",
        "path": listing.path,
        "generation": live.generation,
        "project": listing.project,
        "generations": generations,
    }
