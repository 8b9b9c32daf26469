"""The environment's own mpirun, with one rank on each host."""

from .verdicts import Member

#: The prefixes of the variables that name a launcher. Open MPI 4 reads the first, and 5 the second.
OPEN_MPI = ("OMPI_MCA_plm_rsh", "PRTE_MCA_plm_ssh")


def mpirun(members: list[Member]) -> tuple[list[str], dict[str, str]]:
    """Return the command and the variables with which the first member starts a rank on each of them."""
    endpoints = [member.endpoint for member in members]
    first = endpoints[0]
    program = f"{first.generation}/bin/mpirun"
    launcher = f"{first.directory}/note_launch"
    is_mpich = "mpich" in members[0].stack.components
    ranks: list[str] = []
    for endpoint in endpoints:
        if ranks:
            ranks.append(":")
        if not is_mpich:
            ranks += ["--host", endpoint.address]
        ranks += ["-n", "1", "-wdir", endpoint.directory, f"{endpoint.generation}/bin/python", "rank_mpi.py"]
    if is_mpich:
        addresses = ",".join(endpoint.address for endpoint in endpoints)
        hosts = ["-localhost", first.address, "-hosts", addresses, "-ppn", "1"]
        return [program, "-launcher", "rsh", "-launcher-exec", launcher, *hosts, *ranks], {}
    variables = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    for prefix in OPEN_MPI:
        variables |= {f"{prefix}_agent": launcher, f"{prefix}_no_tree_spawn": "1"}
    return [program, "--bind-to", "none", "--oversubscribe", *ranks], variables


def rank_variables(member: Member) -> dict[str, str]:
    """Return the variables that keep either MPI library on the member's own interface."""
    return dict.fromkeys(("OMPI_MCA_btl_tcp_if_include", "FI_TCP_IFACE"), member.endpoint.interface)


def launch_for(own: Member, members: list[Member], launches: list[str]) -> list[str]:
    """Return the command that mpirun would have run on this host through ssh, or an empty list if there is none.

    Of the hosts that are one machine, the first runs it.
    """
    first_on_machine = next(member for member in members if member.endpoint.address == own.endpoint.address)
    if own != first_on_machine:
        return []
    for launch in launches:
        address, __, command = launch.partition(" ")
        if address == own.endpoint.address:
            # Open MPI's command ends at once and leaves a daemon, which must not pass for the end of the rank.
            return ["/bin/sh", "-c", f"{command.replace(members[0].root, own.root)} && exec sleep 86400"]
    return []
