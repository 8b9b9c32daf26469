"""What a saved model records of the software that wrote it. The file is only searched, and nothing in it is loaded.

h5py would bring NumPy to the controller, and give a stranger's file to a parser in C, for the sake of two strings.
"""

from __future__ import annotations

import base64
import binascii
import re
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path

from ...module_utils.common.errors import TfrigError

MODEL_ENDINGS = (".h5", ".hdf5", ".keras", "saved_model.pb")
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
#: A model's description stands before its weights. This much of a file is searched.
SEARCHED = 32_000_000
#: This matches an object of an HDF5 heap, after its length, that is a version. Keras stores only its own that way.
VERSION_IN_HDF5 = re.compile(rb"\0{7}(\d\.\d{1,2}\.\d{1,2}(?:-tf)?)(?:rc\d)?\0")
#: This matches the fields `tensorflow_version` and `tensorflow_git_version` of a MetaInfoDef.
VERSION_IN_A_GRAPH = re.compile(rb"\x2a[\x05-\x20](\d\.\d{1,2}\.\d{1,2})[\w.-]{0,20}\x32")
VERSION_IN_JSON = re.compile(rb'"keras_version": "(\d\.\d{1,2}\.\d{1,2})')
#: This matches a marshalled code object in base64, as Keras saves the function of a Lambda layer.
MARSHALLED = re.compile(rb'"((?:4w|Yw)[A-Za-z0-9+/]{2}AAA(?:[A-Za-z0-9+/=]|\\{1,2}n){20,})\\?"')
#: The instruction with which a function starts from Python 3.11 on, and the Python of it. Two Pythons share the first.
RESUME: dict[bytes, tuple[str, ...]] = {b"\x97\0": (), b"\x95\0": ("3.13",), b"\x80\0": ("3.14",)}


@dataclass(frozen=True)
class SavedModel:
    """The versions that a model records. Each is empty where it does not."""

    keras: str = ""
    tensorflow: str = ""
    #: If it has a Lambda layer, the Pythons that can run that, the likeliest first.
    pythons: tuple[str, ...] = ()


def is_model(path: Path) -> bool:
    """Return whether a path has the name of a saved model, or is the directory of a SavedModel."""
    return path.name.lower().endswith(MODEL_ENDINGS) or (path / "saved_model.pb").is_file()


def read_model(path: Path, searched: int = SEARCHED) -> SavedModel:
    """Return what a model records, or refuse a file that is none."""
    try:
        if path.is_dir() or path.name == "saved_model.pb":
            return _saved_model(path if path.is_dir() else path.parent, searched)
        content = _start_of(path, searched)
        if content.startswith(HDF5_SIGNATURE):
            return SavedModel(keras=_first(VERSION_IN_HDF5, content), pythons=_pythons(content))
        if content.startswith(b"version https://git-lfs"):
            raise _no_model(path, "it is a pointer of Git LFS", "Run `git lfs pull`.")
        with zipfile.ZipFile(path) as archive:
            metadata = archive.open("metadata.json").read(searched)
            return SavedModel(
                _first(VERSION_IN_JSON, metadata), "", _pythons(archive.open("config.json").read(searched))
            )
    except OSError as error:
        raise _no_model(path, str(error.strerror), "Correct its path.") from error
    except (zipfile.BadZipFile, KeyError, NotImplementedError, RuntimeError) as error:
        raise _no_model(path, "it is neither HDF5 nor Keras's archive", "It may have been cut short.") from error


def _no_model(path: Path, reason: str, fix: str) -> TfrigError:
    return TfrigError("bad-value", f"{path} cannot be read as a saved model: {reason}.", fix)


def _saved_model(directory: Path, searched: int) -> SavedModel:
    graph = _start_of(directory / "saved_model.pb", searched)
    metadata = directory / "keras_metadata.pb"
    layers = _start_of(metadata, searched) if metadata.is_file() else graph
    return SavedModel(tensorflow=_first(VERSION_IN_A_GRAPH, graph), pythons=_pythons(layers))


def _start_of(path: Path, size: int) -> bytes:
    if path.exists() and not path.is_file():  # To open a pipe would wait for ever.
        return b""
    with path.open("rb") as stream:
        return stream.read(size)


def _first(pattern: re.Pattern[bytes], content: bytes) -> str:
    found = pattern.search(content)
    return found[1].decode() if found else ""


def _pythons(description: bytes) -> tuple[str, ...]:
    """Return the Pythons that can run all of a model's Lambda layers."""
    pythons: tuple[str, ...] = ()
    for encoded in MARSHALLED.findall(description):
        try:
            own = pythons_for(base64.b64decode(re.sub(rb"\\+n", b"", encoded)))
        except (binascii.Error, struct.error, IndexError):
            continue
        pythons = tuple(python for python in own if python in pythons) or pythons or own
    return pythons


def pythons_for(marshalled: bytes) -> tuple[str, ...]:
    """Return the Pythons whose bytecode a marshalled function may be, the likeliest first.

    Some counts stand before the bytecode: four in Python 2, six in 3.8 to 3.10, and five in the others.
    """
    counts = next((number for number in (6, 5) if _starts_bytes(marshalled, 1 + 4 * number)), 4)
    if counts == 4:
        return ("2.7",)
    (length,) = struct.unpack_from("<I", marshalled, 2 + 4 * counts)
    code = marshalled[6 + 4 * counts :][:length]
    opcodes = set(code[::2])
    if counts == 6:
        return _of_3_8_to_3_10(marshalled, code, opcodes)
    instructions = (code[start : start + 2] for start in range(0, len(code), 2))
    resume = next((instruction for instruction in instructions if instruction in RESUME), None)
    if resume is None:
        return ("3.7",) if 160 in opcodes else ("3.7", "3.6")  # LOAD_METHOD came with 3.7.
    return RESUME[resume] or _of_3_11_and_3_12(code, opcodes)


def _starts_bytes(marshalled: bytes, offset: int) -> bool:
    """Return whether a marshalled string of bytes starts here. A count of flags can start with the same byte."""
    kind, length = struct.unpack_from("<BI", marshalled, offset)
    return bool(kind & 0x7F == ord("s") and 0 < length < len(marshalled))


def _of_3_11_and_3_12(code: bytes, opcodes: set[int]) -> tuple[str, ...]:
    # Only 3.11 has PRECALL before each CALL, and only 3.12 has nine caches after LOAD_ATTR.
    if 166 in opcodes:
        return ("3.11",)
    if opcodes & {171, 121, 27} or re.search(rb"(?s)\x6a.\0{18}", code):
        return ("3.12",)
    return ("3.11",) if opcodes & {106, 116} else ("3.12", "3.11")


def _of_3_8_to_3_10(marshalled: bytes, code: bytes, opcodes: set[int]) -> tuple[str, ...]:
    """Tell these apart by the table of lines at the end, which in 3.10 covers the bytecode to its last byte."""
    for size in range(2, min(len(code) * 2, len(marshalled) - 5) + 1, 2):
        is_the_table = marshalled[-size - 4 : -size] == struct.pack("<I", size) and marshalled[-size - 5] & 0x7F == 115
        if is_the_table and sum(marshalled[-size::2]) == len(code):
            return ("3.10",)
    if opcodes & {82, 117, 118, 163, 164, 165} or (162 in opcodes and 103 in opcodes):  # These came with 3.9.
        return ("3.9",)
    return ("3.8",) if opcodes & {149, 150, 151, 152, 153, 158} else ("3.8", "3.9")
