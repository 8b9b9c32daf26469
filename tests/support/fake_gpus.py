"""Stands in for a host's NVIDIA driver: an nvidia-smi that answers any query in the real one's form, and a libcuda."""

import subprocess
from pathlib import Path

from tests.support import nvidia_tools
from tests.support.programs import needs

CARDS = {
    "T4": {"pci.device_id": "0x1EB810DE", "name": "Tesla T4", "compute_cap": "7.5", "mig.mode.current": "[N/A]"},
    "H100": {"pci.device_id": "0x233010DE", "name": "NVIDIA H100 80GB HBM3", "compute_cap": "9.0"},
    "B200": {"pci.device_id": "0x290110DE", "name": "NVIDIA B200", "compute_cap": "10.0"},
}
IDLE = {"mig.mode.current": "Disabled", "compute_mode": "Default", "memory.used": "0 MiB", "memory.free": "15000 MiB"}
PROGRAM = """#!/usr/bin/python3
import sys
rows, listing = {!r}, {!r}
if sys.argv[1] == "-L":
    sys.exit(print(listing))
for row in rows:
    line = ", ".join(row[field] for field in sys.argv[1].partition("=")[2].split(","))
    print(line.replace(" MiB", "") if "nounits" in sys.argv[2] else line)
"""


def uuid(kind, number):
    return f"{kind}-{number:x}5d1c0de-0000-4000-8000-00000000000{number:x}"


def write_nvidia_smi(directory, cards, driver="580.95.05", slices=None, **fields):
    """`slices` maps a GPU's number to its MIG profiles."""
    rows, lines = [], []
    for number, card in enumerate(cards):
        profiles = (slices or {}).get(number)
        mig = {} if profiles is None else {"mig.mode.current": "Enabled"}
        rows.append({**IDLE, **CARDS[card], **mig, "index": str(number), "driver_version": driver, **fields})
        lines.append(f"GPU {number}: {CARDS[card]['name']} (UUID: {uuid('GPU', number)})")
        lines += [f"  MIG {x:<11} Device {n:>2}: (UUID: {uuid('MIG', 8 + n)})" for n, x in enumerate(profiles or ())]
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "nvidia-smi").write_text(PROGRAM.format(rows, "\n".join(lines)))
    (directory / "nvidia-smi").chmod(0o755)


def write_libcuda(directory, cards, branch=None, faulty="", fault=""):
    """With `branch`, the real ptxas of that driver's CUDA judges the PTX."""
    major, minor = CARDS[cards[0]]["compute_cap"].split(".")
    macros = {"GPUS": len(cards), "MAJOR": major, "MINOR": minor, "FAULTY": f'"{faulty}"', "FAULT": fault}
    macros |= {"PTXAS": f'"{nvidia_tools.ptxas_of(branch)}"'} if branch else {}
    command = [
        needs("cc"),
        "-shared",
        "-fPIC",
        "-Werror",
        f"-I{nvidia_tools.cuda_headers()}",
        "-Wl,-soname,libcuda.so.1",
    ]
    command += [f"-D{name}={value}" for name, value in macros.items()]
    directory.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).parents[1] / "fixtures/fake_libcuda.c"
    subprocess.run([*command, source, "-o", directory / "libcuda.so.1"], check=True)
