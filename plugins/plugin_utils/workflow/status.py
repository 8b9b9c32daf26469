"""What is live beside what is wanted. It changes nothing, asks no registry and starts no TensorFlow."""

from functools import partial

from ...module_utils.common.lock import Stack
from ...module_utils.ops.status import Status
from .driver import assume_best_driver
from .lock import read_lock_or_plan
from .plan import read_request
from .probe import compare_with_live, probe_host
from .results import HostResult, Locked, Machine, Named, Requested
from .session import Session


class Observed(Named):
    """Both are None where nothing is live."""

    generation: int | None
    live: Stack | None


def status_all(session: Session) -> HostResult:
    host, status = probe_host(session)
    host = host.each(Named, partial(_observe, status)).then(partial(assume_best_driver, session))
    host = host.each(Named, partial(read_request, session), "refused")
    host = host.each(Requested, partial(read_lock_or_plan, session), "refused")
    return host.each(Locked, partial(compare_with_live, session, status))


def _observe(status: Status, _machine: Machine, env: Named) -> Observed:
    live = status.live.get(env.name)
    return Observed(None, env.name, live.generation if live else None, live.lock.stack if live and live.lock else None)
