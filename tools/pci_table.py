"""Writes catalog/pci.yml from the PCI ID Repository's list.

.venv/bin/python -m tools.pci_table /usr/share/misc/pci.ids
"""

from __future__ import annotations

import argparse
import itertools
import re
from pathlib import Path

from plugins.plugin_utils.catalog.loader import Catalog

HEADER = """\
---
# NVIDIA's PCI device ids -> compute capability, for hosts with no driver to ask.
# `python -m tools.pci_table` writes this file from pci.ids {version}, the PCI ID Repository's list (3-clause BSD).
"""
FIRST_FERMI = "06c0"
NOT_A_GPU = re.compile(r"Audio|USB|bridge|PCIe host|NVSwitch")


def table(pci_ids: str, catalog: Catalog) -> str:
    """Return the text of catalog/pci.yml: the ranges of NVIDIA's device ids that share a compute capability."""
    chips = {chip: row.capability for row in catalog.architectures for chip in row.chips}
    section = re.split(r"^10de .*\n", pci_ids, flags=re.MULTILINE)[1]
    section = re.split(r"^[0-9a-f]{4} ", section, flags=re.MULTILINE)[0]
    devices = []
    for device, name in re.findall(r"^\t([0-9a-f]{4})  (.*)", section, re.MULTILINE):
        chip = max((chip for chip in chips if name.startswith(chip)), key=len, default=None)
        if not NOT_A_GPU.search(name):
            # Chips from before Fermi are G, GT, NV and the like. Their ids end among Kepler's first.
            is_older = device < FIRST_FERMI or (device < "1100" and re.match(r"G\d|GT\d|NV\d|MCP|C\d", name))
            older = "1.0" if is_older else None
            devices.append((device, chips[chip] if chip else older))
    lines = []
    for capability, group in itertools.groupby(devices, key=lambda device: device[1]):
        ids = [device for device, __ in group]
        if capability:
            lines.append(f'"{ids[0]}-{ids[-1]}": "{capability}"\n')
    version = re.search(r"Version: (\S+)", pci_ids)
    return HEADER.format(version=version[1] if version else "") + "".join(lines)


def main() -> None:
    """Write catalog/pci.yml from the file that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pci_ids", type=Path)
    catalog = Catalog()
    (catalog.directory / "pci.yml").write_text(table(parser.parse_args().pci_ids.read_text(encoding="utf-8"), catalog))


if __name__ == "__main__":
    main()
