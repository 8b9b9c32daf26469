"""Whether a GPU and a driver can load the kernels of a real wheel, by the word of NVIDIA's own tools.

It imports nothing of tfrig. It cuts fat binaries out of the libraries, and leaves all reading of them to cuobjdump.
"""

import io
import re
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tests.support.nvidia_tools import PTXAS, cuobjdump, ptxas_of

#: Compute capability times ten -> the first and last driver branch for it, from NVIDIA's release notes.
GPUS = {
    **dict.fromkeys((30, 35, 37), (375, 470)),
    **dict.fromkeys((50, 52, 60, 61), (375, 580)),
    **{70: (384, 580), 75: (410, 999), 80: (450, 999), 86: (455, 999), 89: (520, 999), 90: (520, 999)},
    **{100: (570, 999), 103: (575, 999), 120: (570, 999), 121: (580, 999)},
}
#: No registry has the ptxas of these branches. The oldest that can be had answers, up to the PTX that their CUDA has.
OLDER_BRANCHES = {375: 50, 384: 60, 390: 61, 396: 62, 410: 63, 418: 64, 440: 65}
OLDER_BRANCHES |= {450: 70, 455: 71, 460: 72, 465: 73, 470: 74, 495: 75, 510: 76}
BRANCHES = [*OLDER_BRANCHES, *PTXAS]
START = re.compile(rb"\x50\xed\x55\xba\x01\x00\x10\x00(.{8})", re.DOTALL)
#: Of a section with more fat binaries than this, as many are taken at even steps.
MOST = 320


@dataclass(frozen=True)
class Kernel:
    section: str
    cubins: frozenset
    #: The architecture under which each PTX is filed -> its text.
    ptx: tuple


def pairs():
    return [(gpu, branch) for gpu, (first, last) in GPUS.items() for branch in BRANCHES if first <= branch <= last]


def libraries_in(wheel):
    """The content of each of TensorFlow's libraries that may have kernels."""
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if re.search(r"/(lib)?(_?pywrap_)?tensorflow\w*\.so(\.\d)?$|/lib_pywrap\w+\.so$", name):
                yield archive.read(name)


def kernels_of(libraries):
    """For each section and each set of architectures in it, the smallest fat binary that has a kernel."""
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cut.fatbin")
        for library in libraries:
            for section, content in _fat_binaries(library):
                path.write_bytes(content)
                listed = _listed(path)
                if not _has_entry(found.get((section, listed))):
                    found[section, listed] = _read(section, listed, path)
    return [kernel for kernel in found.values() if _has_entry(kernel) or not kernel.ptx]


def library_code(library):
    """All the machine code of one of NVIDIA's libraries, and its shortest PTX that has a kernel."""
    cubins = frozenset(arch for arch, kind in _listed(library) if kind == "cubin")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cut.fatbin")
        for __, content in _fat_binaries(library.read_bytes()):
            path.write_bytes(content)
            if ptx := [each for each in _ptx_of(path) if ".entry" in each[1]]:
                return Kernel("library", cubins, tuple(sorted(ptx)))
    return Kernel("library", cubins, ())


def generated_kernel(libraries, name, scratch):
    """The fat binary that has the generated kernel of this name, and its PTX."""
    for library in libraries:
        for section, content in _fat_binaries(library, most=10**6):
            if section == ".rodata" and name.partition("_")[0].encode() in content:  # The rest may be compressed.
                (scratch / "cut.fatbin").write_bytes(content)
                for __, text in _ptx_of(scratch / "cut.fatbin"):
                    if f".entry {name}(" in text:
                        return content, text
    raise LookupError(name)


def _has_entry(kernel):
    return bool(kernel) and any(".entry" in text for __, text in kernel.ptx)


def element_wise_ptx(library, scratch):
    """The PTX of every generated kernel of a library. Those are outside of the section that cuobjdump reads."""
    cut = [content for section, content in _fat_binaries(library.read_bytes(), most=10**6) if section == ".rodata"]
    (scratch / "cut.fatbin").write_bytes(b"".join(cut))
    return [text for __, text in _ptx_of(scratch / "cut.fatbin")]


def _fat_binaries(library, most=MOST):
    for section in ELFFile(io.BytesIO(library)).iter_sections("SHT_PROGBITS"):
        start, end = section["sh_offset"], section["sh_offset"] + section["sh_size"]
        spans = [(x.start(), x.end() + int.from_bytes(x[1], "little")) for x in START.finditer(library, start, end)]
        spans = sorted((span for span in spans if span[1] <= end), key=lambda span: span[1] - span[0])
        yield from ((section.name, library[first:last]) for first, last in spans[:: len(spans) // most + 1])


def _listed(path):
    # cuobjdump 12.1 gives the Pascal code of old compilers an "a", a suffix that came with Hopper.
    listing = re.sub(r"(\.sm_6\d)a", r"\1", cuobjdump("--list-elf", "--list-ptx", path).stdout)
    return frozenset(re.findall(r"\.sm_(\w+)\.(cubin|ptx)$", listing, re.MULTILINE))


def _read(section, listed, path):
    ptx = _ptx_of(path) if any(kind == "ptx" for __, kind in listed) else []
    cubins = frozenset(arch for arch, kind in listed if kind == "cubin")
    return Kernel(section, cubins, tuple(sorted(ptx)))


def _ptx_of(path):
    dump = cuobjdump("--dump-ptx", path).stdout
    ptx = re.findall(r"Fatbin ptx code:\n=+\narch = sm_(\d+).*?^(\.version.*?)(?=^Fatbin|\Z)", dump, re.DOTALL | re.M)
    return [(int(arch), text) for arch, text in ptx]


def runs_on(cubin, gpu):
    """The rule of binary compatibility, from NVIDIA's programming guide."""
    number = int(cubin.rstrip("af"))
    return number == gpu if cubin.endswith("a") else number // 10 == gpu // 10 and number <= gpu


@cache
def compile_error(text, gpu, branch):
    """None where the driver's compiler takes it."""
    version = int("".join(re.match(r"\.version (\d)\.(\d)", text).groups()))
    if version > OLDER_BRANCHES.get(branch, version):
        return f"branch {branch} predates PTX {version / 10}"
    if branch in OLDER_BRANCHES or (branch == 580 and gpu < 75):  # CUDA 13 has dropped GPUs that driver 580 still has.
        return compile_error(text, gpu, 515 if branch in OLDER_BRANCHES else 575)
    suffix = "a" if re.search(rf"^\.target sm_{gpu}a", text, re.MULTILINE) else ""
    command = [ptxas_of(branch), f"--gpu-name=sm_{gpu}{suffix}", "--compile-only", "-O0", "-o", "/dev/null", "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return result.stderr.strip() or "ptxas failed" if result.returncode else None


def obstacle(kernels, gpu, branch, with_linked=True):
    """Why one of the kernels cannot load, or None. In these wheels, only NCCL has been linked by nvlink."""
    relocatable = next((each.ptx for each in kernels if each.section == "__nv_relfatbin"), ())
    for kernel in (each for each in kernels if each.section != "__nv_relfatbin"):
        is_linked = kernel.section == ".nv_fatbin" and not kernel.ptx
        if not any(runs_on(cubin, gpu) for cubin in kernel.cubins) and (with_linked or not is_linked):
            # Code that nvlink has linked has no PTX of its own. The driver links it again from its parts.
            ptx = relocatable if is_linked else kernel.ptx
            usable = [text for arch, text in ptx if arch <= gpu]
            if error := compile_error(usable[-1], gpu, branch) if usable else "no code":
                return f"{kernel.section}: {error}"
    return None
