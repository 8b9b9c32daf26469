"""The catalog's branches, which come from pci.ids and the architecture, against two lists that come from the driver."""

import gzip
import json
import re

import pytest

from plugins.plugin_utils.config.hardware import Gpu
from plugins.plugin_utils.driver.nvidia_packages import CURRENT, branch_range, can_be_open
from tools import debian

#: Fermi's last. Cards that end before it are too old for any TensorFlow, and get no driver.
OLDEST_BRANCH = 390
#: A Maxwell, the Tesla P4, a V100 and a Turing. 535's lists have them neither as supported nor as legacy, so they
#: follow their architectures: branch 470 would keep them from CUDA 12.
UNLISTED = ("137d", "1bb3", "1df5", "1f09")


@pytest.fixture
def card(catalog, container_environment):
    def known(pci_id):
        capability = catalog.capability_of(pci_id)
        assert capability, pci_id
        return Gpu("nvidia", capability, pci_id)

    return known


def test_nvidias_list_of_supported_gpus(card, catalog):
    chips = json.loads(
        gzip.decompress(next(debian.unpacked("nvidia-driver").rglob("supported-gpus.json.gz")).read_bytes())
    )["chips"]
    assert len(chips) > 2000
    with_open = {chip["devid"] for chip in chips if "kernelopen" in chip.get("features", [])}
    for chip in chips:
        gpu = card(chip["devid"][2:].lower())
        first, last = branch_range(gpu, catalog)
        theirs = int(chip.get("legacybranch", f"{CURRENT}.").partition(".")[0])
        assert first <= 535 <= last if theirs == CURRENT else last == theirs or max(last, theirs) < OLDEST_BRANCH, chip
        assert can_be_open(gpu, catalog) == (chip["devid"] in with_open), chip


def test_debians_lists_for_nvidia_detect(card, catalog):
    """A card is on the list of each branch that drives it, up to Debian's newest."""
    newest = {}
    for path in debian.unpacked("nvidia-detect").rglob("*.ids"):
        branch = int(found[0]) if (found := re.search(r"\d+", path.name)) else 535
        for pci_id in (line[4:8].lower() for line in path.read_text().split()):
            newest[pci_id] = max(branch, newest.get(pci_id, 0))
    assert len(newest) > 1000
    differing = {}
    for pci_id, theirs in newest.items():
        ours = min(branch_range(card(pci_id), catalog)[1], 535)
        if ours != theirs and max(ours, theirs) >= OLDEST_BRANCH:
            differing[pci_id] = (ours, theirs)
    assert differing == dict.fromkeys(UNLISTED, (535, 470))
