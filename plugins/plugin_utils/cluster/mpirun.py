"""The environment's own mpirun, with one rank on each host."""

from .verdicts import Member

#: Open MPI 4 reads the first prefix, and 5 the second.
OPEN_MPI = ("OMPI_MCA_plm_rsh", "PRTE_MCA_plm_ssh")


def mpirun(members: list[Member]) -> tuple[list[str], dict[str, str]]:
    """The command and its variables, for the first of them."""
    ends = [member.endpoint for member in members]
    program, launcher = f"{ends[0].generation}/bin/mpirun", f"{ends[0].directory}/note_launch"
    is_mpich = "mpich" in members[0].stack.components
    ranks = [
        word
        for end in ends
        for word in (
            *(":", *(() if is_mpich else ("--host", end.address)), "-n", "1", "-wdir", end.directory),
            *(f"{end.generation}/bin/python", "rank_mpi.py"),
        )
    ][1:]
    if is_mpich:
        hosts = ["-localhost", ends[0].address, "-hosts", ",".join(end.address for end in ends), "-ppn", "1"]
        return [program, "-launcher", "rsh", "-launcher-exec", launcher, *hosts, *ranks], {}
    variables = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    for plm in OPEN_MPI:
        variables |= {f"{plm}_agent": launcher, f"{plm}_no_tree_spawn": "1"}
    return [program, "--bind-to", "none", "--oversubscribe", *ranks], variables


def rank_variables(member: Member) -> dict[str, str]:
    return dict.fromkeys(("OMPI_MCA_btl_tcp_if_include", "FI_TCP_IFACE"), member.endpoint.interface)


def launch_for(own: Member, members: list[Member], launches: list[str]) -> list[str]:
    """What mpirun would have run on this host through ssh. Of hosts that are one machine, the first does.

    Open MPI's command ends at once and leaves a daemon, which must not pass for the end of the rank.
    """
    if own == next(member for member in members if member.endpoint.address == own.endpoint.address):
        for address, __, command in (launch.partition(" ") for launch in launches):
            if address == own.endpoint.address:
                return ["/bin/sh", "-c", f"{command.replace(members[0].root, own.root)} && exec sleep 86400"]
    return []
