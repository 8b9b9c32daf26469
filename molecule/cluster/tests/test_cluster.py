"""A cluster with Slurm and a shared ROOT. The controller is of another class than the nodes."""

import contextlib
import re
import time

import pytest
import testinfra

from tests.support.manual import example

NODES = ("tfrig-node1", "tfrig-node2")
LOAD = "module use /shared/tfrig/modules; module load tfrig/default"
VERSION = "python -c 'import tensorflow as tf; print(tf.__version__)'"
RANK = "from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(21), MPI.Get_processor_name())"


def run(script, host="tfrig-head", user="tester"):
    return testinfra.get_host(f"docker://{user}@{host}").check_output("bash -lc %s", f"cd /shared/jobs; {script}")


def write(name, text):
    testinfra.get_host("docker://tester@tfrig-head").check_output("printf %s %s > /shared/jobs/%s", "%s", text, name)


def until(condition, seconds=300):
    run(f"timeout {seconds} sh -c 'until {condition}; do sleep 1; done'")


def ours_that_run():
    commands = [line for node in NODES for line in run("ps -eo args", node).splitlines()]
    return [command for command in commands if re.search("supervisor|rank_|hydra|mpi", command)]


def problems(outcome):
    assert outcome.status and "Traceback" not in outcome.output and ours_that_run() == [], outcome.output
    return {host: report["envs"]["default"]["problems"][0] for host, report in outcome.reports.items()}


@pytest.fixture
def check(playbook):
    return lambda *options, limit="compute", **settings: playbook(
        "cluster_check.yml", f"--limit={limit}", *options, **settings
    )


@contextlib.contextmanager
def dropped(rule, node="tfrig-node2"):
    """What the node would send is lost, as behind a firewall."""
    run(f"ip rule add {rule} blackhole", node, "root")
    try:
        yield
    finally:
        run(f"ip rule del {rule} blackhole", node, "root")


@pytest.fixture
def manuals_job():
    write("job.sh", example("clusters.md", "bash"))
    write("train.py", example("clusters.md", "python"))


def test_the_manuals_job_trains_one_model_on_two_nodes(manuals_job):
    said = run("sbatch --wait --output=first job.sh; cat first")
    learnt = dict(re.findall(r"task (\d) learnt (.*)", said))
    assert learnt.keys() == {"0", "1"} and learnt["0"] == learnt["1"], said
    assert [round(float(each), 1) for each in learnt["0"].split()] == [3, 1]


@pytest.mark.parametrize("start", ["srun --mpi=pmi2", "mpirun"])
def test_our_mpi_runs_under_slurm(start):
    write("mpi.sh", f'#!/bin/bash -l\n{LOAD}\n{start} python -u -c "{RANK}" 2>&1\n')
    said = run("sbatch --wait --nodes=2 --output=ranks mpi.sh; cat ranks")
    assert said.count("42") == 2 and all(node in said for node in NODES), said


@pytest.mark.parametrize("version", ["", "/2.15.1"])
def test_each_class_gets_its_own_environment_by_one_name(version):
    code = 'import sys, importlib.util as it; print(sys.prefix, bool(it.find_spec("tomli_w")))'
    script = f"{LOAD}{version}; python -c '{code}'"
    head, one, two = (run(script, host).split() for host in ("tfrig-head", *NODES))
    assert one == two and head[0] != one[0] and (head[1], one[1]) == ("True", "False")


def test_the_check_passes_and_reports_the_bandwidth(check):
    outcome = check().succeeded()
    for env in (report["envs"]["default"] for report in outcome.reports.values()):
        names = [each["name"] for each in env["checks"] if each["status"] == "passed"]
        assert names == ["cluster-lock", "cluster-network", "cluster-train", "cluster-mpi"]
        rates = env["cluster"]["bytes_per_second"]
        assert rates.keys() == {"tcp", "tensorflow", "mpi"} and min(rates.values()) > 1e6
    assert not outcome.changed and ours_that_run() == []


def test_it_names_a_blocked_port(check):
    with dropped("ipproto 6 sport 29500"):
        found = problems(check())
    assert found[NODES[0]] == found[NODES[1]] and found[NODES[0]]["code"] == "cluster-network"
    assert re.match(
        r"tfrig-node1 cannot reach tfrig-node2 on port 29500 of [\d.]+ \(eth0\)", found[NODES[0]]["message"]
    )


def test_it_ends_in_time_where_only_mpi_is_blocked(check):
    began = time.monotonic()
    with dropped("ipproto 6 dport 32768-65534 sport 32768-65534"):
        outcome = check(cluster_timeout=60)
    problem = problems(outcome)[NODES[0]]
    assert problem["message"].startswith("MPI") and "tfrig-node2" in problem["message"] and "ports" in problem["fix"]
    assert time.monotonic() - began < 120


def test_it_names_a_wrong_interface(check):
    assert "eth0" in problems(check(cluster_interface="ib0"))[NODES[0]]["fix"]
    assert "127.0.0.1 (lo): another host" in problems(check(cluster_interface="lo"))[NODES[0]]["message"]


def test_it_names_the_host_on_another_lock(check):
    found = problems(check(limit="tfrig-node1,tfrig-head"))
    assert {each["code"] for each in found.values()} == {"cluster-lock"}
    assert "tfrig-head is on another lock than tfrig-node1: tomli-w" in found["tfrig-node1"]["message"]
    outcome = check(limit="all")
    assert [outcome.reports[host]["status"] for host in (*NODES, "tfrig-head")] == ["ok", "ok", "failed"]
    assert "goes on without tfrig-head" in outcome.output and ours_that_run() == []


def test_an_upgrade_of_the_cluster(playbook, manuals_job):
    jobs_keep_2_15_while_2_18_is_installed_and_gc_runs(playbook)
    status_has_a_block_for_each_class_and_gc_lets_the_module_go_when_told(playbook)


def jobs_keep_2_15_while_2_18_is_installed_and_gc_runs(playbook):
    write("long.sh", f"#!/bin/bash -l\n{LOAD}\n{VERSION}\nuntil [ -e moved ]; do sleep 1; done\n{VERSION}\necho end\n")
    run("sbatch --output=running --error=/dev/null long.sh; sbatch --hold --job-name=queued --output=queued job.sh")
    until("grep -q 2.15 running")
    playbook("gpu_box.yml", tensorflow="2.18").succeeded()
    kept = playbook("gc.yml", "--limit=login", keep=0, force=True).succeeded()
    assert "named by the module tfrig/default/2.15.1" in kept.output
    run("touch moved; scontrol release name=queued")
    until('[ -z "$(squeue --noheader)" ]')
    assert run("cat running").split() == ["2.15.1", "2.15.1", "end"] and run("cat queued").count("learnt") == 2
    assert run(f"{LOAD}; {VERSION}", NODES[0]).startswith("2.18.")


def status_has_a_block_for_each_class_and_gc_lets_the_module_go_when_told(playbook):
    settings = {"tensorflow": "2.18", "keep": 0, "keep_modules": "2.18"}
    status = playbook("status.yml", **settings).succeeded()
    assert status.output.count("is live as wanted") == 2 and "tfrig-node1, tfrig-node2: " in status.output
    cleaned = playbook("gc.yml", "--limit=login", force=True, **settings).succeeded().report["cleaned"]
    assert cleaned["modules"] == ["tfrig/default/2.15.1"]
    assert cleaned["freed"] == status.reports["tfrig-head"]["reclaimable_bytes"] > 1e9
    assert "2.15" not in run("module use /shared/tfrig/modules; module --ignore_cache avail 2>&1")


def test_open_mpi_and_keras_3(playbook, check):
    settings = {"tensorflow": "2.18", "mpi": "openmpi"}
    playbook("gpu_box.yml", "--limit=tfrig-node1", fetch="controller", **settings).succeeded()
    assert "an all-reduce" in check(**settings).succeeded().reports[NODES[1]]["envs"]["default"]["checks"][3]["detail"]
    test_our_mpi_runs_under_slurm("mpirun")
