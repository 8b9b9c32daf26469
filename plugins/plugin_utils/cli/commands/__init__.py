"""The table of commands. A new command is a module here, with its record, and one line of the table."""

from . import (
    benchmark,
    build,
    bundle,
    cleanup,
    doctor,
    export,
    init,
    install,
    listing,
    lock,
    outdated,
    packages,
    plan,
    rollback,
    run,
    status,
    switch,
    tree,
    verify,
)

#: The commands by their names, in the order of `tfrig --help`.
COMMANDS = {
    command.name: command
    for command in (
        init.INIT,
        install.INSTALL,
        packages.ADD,
        packages.REMOVE,
        packages.UPDATE,
        outdated.OUTDATED,
        run.RUN,
        switch.SWITCH,
        plan.PLAN,
        lock.LOCK,
        tree.TREE,
        tree.WHY,
        listing.LIST,
        status.STATUS,
        verify.VERIFY,
        doctor.DOCTOR,
        rollback.ROLLBACK,
        cleanup.GC,
        cleanup.UNINSTALL,
        bundle.BUNDLE,
        export.EXPORT,
        build.BUILD,
        benchmark.BENCHMARK,
    )
}
