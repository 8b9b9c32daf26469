import json
import sys

import pytest

from tests.support.mirror import Mirror
from tests.support.playbooks import CHECKOUT, run_playbook

RTX_3080 = {"os": "ubuntu-22.04", "gpus": [{"vendor": "nvidia", "arch": "8.6"}], "nvidia_driver": "535.161.08"}


def test_declared_hardware_needs_no_network_and_no_host(playbook, tmp_path):
    (tmp_path / "hosts").write_text("not-bought ansible_connection=ssh ansible_ssh_executable=/bin/false\n")
    with Mirror() as witness:
        outcome = playbook(
            "plan.yml",
            *("-e", "tfrig_tensorflow=v2.15 tfrig_accelerator=CUDA tfrig_with=nccl,keras2 tfrig_update=yes"),
            inventory=tmp_path / "hosts",
            hardware=RTX_3080,
            probe=False,
            proxy=witness.url,
        ).succeeded()
    assert witness.requests == [] and not (tmp_path / "locks").exists()
    assert {key: outcome.report[key] for key in ("format", "host", "status", "problems")} == {
        "format": 1,
        "host": "not-bought",
        "status": "planned",
        "problems": [],
    }
    assert (outcome.env["tensorflow"], outcome.env["python"], outcome.env["accelerator"]) == ("2.15.1", "3.11", "cuda")
    assert outcome.env["components"] == {"cuda": "12.2", "cudnn": "8.9.4", "nccl": "2.16.5"}


def test_a_refused_or_unreachable_host_stops_no_other(playbook, tmp_path):
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    (tmp_path / "ssh").write_text("#!/bin/sh\necho 'ssh: No route to host' >&2\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    hosts = {
        "good": local,
        "typo": {**local, "tfrig_tensorflow": 2.10},
        "windows": {"ansible_shell_type": "powershell", "ansible_ssh_executable": "/bin/false"},
        "away": {"ansible_ssh_executable": str(tmp_path / "ssh")},
    }
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    outcome = playbook("plan.yml", inventory=tmp_path / "hosts.json")
    assert outcome.status != 0
    statuses = {host: report["status"] for host, report in outcome.reports.items()}
    assert statuses == {"good": "planned", "typo": "refused", "windows": "refused", "away": "unreachable"}
    assert outcome.reports["windows"]["envs"]["default"]["problems"][0]["code"] == "unsupported-system"


def test_no_inventory_means_this_machine(playbook):
    assert playbook("plan.yml", inventory=None).succeeded().report["host"] == "localhost"


@pytest.mark.parametrize("options", [["-i", "mistyped.yml"], ["--limit", "nobody"], ["-i", "a,", "--limit", "b"]])
def test_an_inventory_or_limit_that_matches_nothing_fails(options, playbook):
    outcome = playbook("plan.yml", *options, inventory=None)
    assert outcome.status != 0 and not outcome.reports


@pytest.mark.parametrize(
    ("option", "code"),
    [
        ("tfrig_tensorflow=2.99", "unknown-version"),
        ("tfrig_tensorfow=2.15", "unknown-variable"),
        ('tfrig_accelerator=cuda tfrig_tensorflow=2.15 tfrig_versions="{cudnn: 8.8}"', "pin-unusable"),
        ("tfrig_root=/two words", "bad-value"),
        ("tfrig_python={{undefined_name}}", "bad-value"),
    ],
)
def test_bad_input_leaves_the_host_as_it_was(option, code, playbook, tmp_path, x86_64):
    assert playbook("gpu_box.yml", "-e", option).problem()["code"] == code
    assert [path.name for path in tmp_path.iterdir()] == ["reports"]


def test_the_filter_plans_in_a_users_playbook(tmp_path):
    tasks = [
        {"tfrig.stack.probe": None, "register": "probed"},
        {
            "assert": {
                "that": [
                    "('2.15' | tfrig.stack.plan(card)).components.cudnn == '8.9.4'",
                    "({'tensorflow': '2.15', 'python': '3.8'} | tfrig.stack.plan).status == 'refused'",
                    "({'accelerator': 'cpu'} | tfrig.stack.plan(probed.hardware)).status == 'planned'",
                ]
            }
        },
    ]
    play = {"hosts": "all", "gather_facts": False, "vars": {"card": RTX_3080}, "tasks": tasks}
    (tmp_path / "mine.yml").write_text(json.dumps([play]))
    collections = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "collections")}
    run_playbook(tmp_path, "mine.yml", checkout=tmp_path, environment=collections).succeeded()
