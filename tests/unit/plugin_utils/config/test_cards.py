import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import parts_of
from plugins.plugin_utils.config.cards import INSTEAD_OF_A_NAME, LONGEST_NAME, NAME_SUBJECT
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.values import BadValueError

SPELLINGS = {
    "3.7": ["Tesla K80", "p2.xlarge"],
    "5.0": ["GeForce GTX 960M"],
    "5.2": ["GeForce GTX TITAN X", "GTX 960"],
    "6.1": ["TITAN X (Pascal)", "1080ti", "nvidia-tesla-p4"],
    "7.0": ["Tesla V100S-PCIE-32GB", "titanv", "p3.2xlarge"],
    "7.5": ["Tesla T4", "nvidia-tesla-t4", "g4dn.xlarge", "Quadro RTX 6000", "rtx_2080_ti", "GRID T4-16Q"],
    "8.0": ["NVIDIA A100-SXM4-80GB", "a100", "gpu:a100:4", "a2-highgpu-1g", "Standard_NC24ads_A100_v4", "p4d.24xlarge"],
    "8.6": ["NVIDIA A10G", "A2", "rtxa6000", "NVIDIA GeForce RTX 3050 Ti Laptop GPU", "ml.g5.2xlarge"],
    "8.9": ["RTX 4090", "4090", "GeForce RTX™ 4090 D", "L40S", "NVIDIA RTX 6000 Ada Generation", "rtx6000ada"],
    "9.0": ["h100", " H100 ", "NVIDIA H100 80GB HBM3 MIG 1g.10gb", "8xH100", "H100SXM", "NVIDIA GH200 480GB"],
    "10.0": ["NVIDIA B200", "p6-b200.48xlarge", "GB200"],
    "12.0": ["RTX 5090", "RTX PRO 6000", "NVIDIA RTX PRO 6000 Blackwell Server Edition"],
    "gfx90a": ["AMD Instinct MI250X/MI250", "mi210"],
    "gfx942": ["MI300X", "AMD Instinct MI 300X"],
    "gfx1031": ["Radeon RX 6800M"],
    "gfx1100": ["Radeon RX 7900 XTX", "7900xtx"],
}


def kinds(gpus, catalog):
    return [(gpu.vendor, gpu.arch) for gpu in parse_hardware(None, {"gpus": gpus}, catalog).gpus]


@pytest.mark.parametrize("arch", SPELLINGS)
def test_a_card_is_known_in_every_spelling(arch, catalog):
    found = {name: kinds([{"name": name}], catalog) for name in SPELLINGS[arch]}
    assert found == dict.fromkeys(found, [("amd" if arch.startswith("gfx") else "nvidia", arch)])  # noqa: RUF024


def test_each_card_of_the_catalog_is_found_by_its_own_name(catalog):
    assert catalog.cards
    for card in catalog.cards:
        assert kinds([card.name], catalog) == [(card.vendor, card.arch)], card.name
        assert card.vendor == "amd" or catalog.architecture(card.arch).capability == card.arch


def test_a_name_may_stand_alone_and_an_arch_wins_over_it(catalog):
    assert kinds("RTX 3090, h100", catalog) == [("nvidia", "8.6"), ("nvidia", "9.0")]
    assert kinds([{"name": 4090}, {"name": "the one by the door", "arch": "7.5"}], catalog) == [
        ("nvidia", "8.9"),
        ("nvidia", "7.5"),
    ]


@pytest.mark.parametrize(
    ("name", "readings"),
    [
        ("RTX 6000", ["Quadro RTX 6000 (7.5)", "RTX 6000 Ada (8.9)", "RTX PRO 6000 Blackwell (12.0)"]),
        ("Titan X", ["GTX TITAN X (5.2)", "TITAN X Pascal (6.1)"]),
    ],
)
def test_an_ambiguous_name_is_refused_with_its_readings(name, readings, catalog):
    with pytest.raises(TfrigError) as refused:
        kinds([{"name": name}], catalog)
    assert refused.value.problem.code == "ambiguous-gpu"
    assert [reading for reading in readings if reading not in str(refused.value)] == []


@pytest.mark.parametrize(
    ("card", "named"),
    [
        ({"name": "RTX 6090"}, "Did you mean RTX"),
        ({"name": "GeForce GT 750M"}, "'GeForce GT 750M'"),
        ({"name": "h100", "vendor": "amd"}, "'h100'"),
    ],
)
def test_an_unknown_name_is_refused(card, named, catalog):
    with pytest.raises(BadValueError, match=named) as refused:
        kinds([card], catalog)
    assert refused.value.subject == NAME_SUBJECT
    assert INSTEAD_OF_A_NAME in parts_of(refused.value.problem.fix)


def test_a_name_that_is_too_long_is_refused(catalog):
    with pytest.raises(BadValueError, match=str(LONGEST_NAME)):
        kinds([{"name": "h100 " * 99}], catalog)
