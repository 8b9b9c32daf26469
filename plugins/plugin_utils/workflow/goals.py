"""One record for each thing that a run can be for. The stages that several commands share follow its fields."""

from ...module_utils.common.data import Data


class Goal(Data):
    """What a run is for, and how that changes the stages which it shares with other runs."""

    name: str
    #: Whether it can work from declared hardware, and so contacts no host where the setting `probe` is false.
    works_offline: bool = False
    #: Whether the setting `bundle` names a source of locks and files for it.
    reads_bundle: bool = False
    #: Whether it may ask a registry if a lock is still current.
    asks_registries: bool = True
    #: Whether it brings the lock directory up to date: it stores a bundle's lock, and renews one of an older layout.
    updates_locks: bool = False
    #: Whether it ends with the locks, so that it needs no wheels of the user's directories.
    only_locks: bool = False
    #: Whether it refuses to resolve, where a lock is missing or stale.
    needs_current_lock: bool = False
    #: Whether its product leaves this machine, so that it takes copies of the directories that are editable here.
    copies_projects: bool = False
    #: Whether it makes generations live, and so records their verification in them.
    installs: bool = False
    #: Whether it compares with a live generation of a shared ROOT that has not been assigned to this node's class.
    accepts_unassigned: bool = False
    #: Whether it only works on what tfrig has installed, which no system but Linux can have.
    needs_linux: bool = False
    #: Whether it goes on although ROOT is unfit for use.
    tolerates_unfit_root: bool = False
    #: Whether its result is a change of an environment or its lock, which a user wants to see package by package.
    is_change: bool = False
    #: Whether its report describes the host's hardware in full.
    reports_hardware: bool = False


PLAN = Goal("plan", works_offline=True, reads_bundle=True, asks_registries=False)
LOCK = Goal("lock", works_offline=True, reads_bundle=True, updates_locks=True, only_locks=True, is_change=True)
INSTALL = Goal("install", reads_bundle=True, updates_locks=True, installs=True, is_change=True)
SWITCH = Goal("switch", installs=True, needs_linux=True, is_change=True)
BUILD = Goal("build", works_offline=True)
BUNDLE = Goal("bundle", works_offline=True, copies_projects=True)
EXPORT = Goal("export", works_offline=True, reads_bundle=True, needs_current_lock=True, copies_projects=True)
OUTDATED = Goal("outdated", works_offline=True, needs_current_lock=True)
#: A benchmark has this goal too.
VERIFY = Goal("verify", reports_hardware=True)
STATUS = Goal("status", accepts_unassigned=True)
DOCTOR = Goal("doctor", tolerates_unfit_root=True, reports_hardware=True)
ROLLBACK = Goal("rollback", needs_linux=True, is_change=True)
GC = Goal("gc", needs_linux=True)
UNINSTALL = Goal("uninstall", needs_linux=True)
CLUSTER = Goal("cluster")
