from functools import cached_property

import pytest
from jsonschema import Draft202012Validator
from packaging.requirements import Requirement

from plugins.module_utils.common.components import BY_NAME, EXTRAS
from plugins.plugin_utils.base.collection import load_yaml
from plugins.plugin_utils.base.versions import within
from plugins.plugin_utils.catalog.loader import Catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.resolver.model import Plan
from plugins.plugin_utils.resolver.resolve import resolve


def test_every_file_follows_the_schema(catalog):
    schema = load_yaml((catalog.directory / "schemas/catalog.yml").read_bytes())
    Draft202012Validator(schema).validate(
        {path.stem: load_yaml(path.read_bytes()) for path in catalog.directory.glob("*.yml")}
    )


def test_every_rule_concerns_a_release_and_parses(catalog):
    for rule in catalog.rules:
        assert any(within(release, rule.releases) for release in catalog.releases), rule
        assert all(Requirement(line).name for line in (*rule.bounds, *rule.requires))


def test_every_apt_package_names_a_repository(catalog):
    builds = [build for each in catalog.builds.values() for build in each if build.source == "apt"]
    named = {pin.split()[1] for build in builds for pin in build.packages.values()}
    assert named | set(catalog.drivers.repositories.values()) == catalog.repositories.keys() - {
        "amd",
        "debian-13",
    }


def test_every_cuda_from_8_has_a_cudnn(catalog):
    assert [toolkit.version for toolkit in catalog.toolkits][:4] == ["8.0", "9.0", "9.1", "9.2"]
    for toolkit in catalog.toolkits:
        assert any(within(toolkit.version, build.cuda) for build in catalog.builds["cudnn"]), toolkit.version
        assert any(soname.startswith("libcupti") for soname in toolkit.provides)


@pytest.mark.parametrize("accelerator", ["cpu", "cuda"])
def test_every_patch_plans(accelerator, catalog):
    hardware = parse_hardware(None, {}, catalog)
    releases = catalog.releases
    assert len({tuple(release.split(".")[:2]) for release in releases}) >= 38
    for release in releases:
        plan = resolve(Request(release, accelerator), hardware, catalog)
        assert isinstance(plan, Plan) and plan.stack.tensorflow == release


@pytest.mark.parametrize(
    ("pci_id", "capability"),
    [
        ("102d", "3.7"),
        ("1db4", "7.0"),
        ("1eb8", "7.5"),
        ("20b0", "8.0"),
        ("2330", "9.0"),
        ("2b85", "12.0"),
        ("fffe", None),
    ],
)
def test_pci_ids_give_capabilities(pci_id, capability, catalog):
    assert catalog.capability_of(pci_id) == capability


def test_every_release_has_its_date(catalog):
    assert set(catalog.releases) == catalog.dates.keys(), "run: .venv/bin/python -m tools.release_dates"


@pytest.mark.parametrize("name", [name for name, value in vars(Catalog).items() if isinstance(value, cached_property)])
def test_every_part_loads_into_its_records(name, catalog):
    assert getattr(catalog, name)


def test_a_file_is_read_only_when_it_is_needed(catalog, tmp_path):
    (tmp_path / "platform.yml").write_bytes((catalog.directory / "platform.yml").read_bytes())
    assert Catalog(tmp_path).pythons == catalog.pythons


def test_every_component_and_extra_that_the_catalog_names_has_a_record(catalog):
    assert {*catalog.builds, *(fault.component for fault in catalog.faults)} <= BY_NAME.keys()
    assert {rule.extra for rule in catalog.rules} <= {None, *EXTRAS}


def test_a_stored_reason_finds_its_own_tuning(catalog):
    assert [catalog.tuning_of(tuning.reason) for tuning in catalog.tunings] == list(catalog.tunings)
    assert catalog.tuning_of("a reason of another release of tfrig") is None
