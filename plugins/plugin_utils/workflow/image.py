"""lock -> image. The environment is installed and verified in a ROOT of its own on the controller, and then packed."""

import json
import re
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from ...module_utils.common.checks import WAIVED
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Lock
from ...module_utils.generation import launcher
from ...module_utils.ops.status import Probe
from ...module_utils.store.entries import content_id, generation_id
from ..base.collection import role_programs
from ..base.versions import at_least
from ..config.hardware import Gpu, Hardware, parse_hardware
from ..export import layers
from ..export.image import Image
from .install import temporary_generation
from .local import LocalRemote
from .plan import fit_warnings
from .programs import generation_programs
from .results import Failed, Locked, Machine
from .session import Session
from .verify import task_for, verify

#: With a space or a longer path, scripts would start in another way, and the image would differ.
PLAIN_PATH = re.compile(r"[\w./-]{1,50}", re.ASCII)
CHECKS = "share/tfrig/verify"
START = f'#!/bin/sh\nexec "${{0%/*}}/python" -B "${{0%/*}}/../{CHECKS}/verify_image.py" "$@"\n'


def write_image(session: Session, machine: Machine, env: Locked, archive: Path) -> tuple[str, str, tuple[Problem, ...]]:
    """Gives the image's name and digest, and warnings."""
    lock, say = env.lock, session.remote.say
    with tempfile.TemporaryDirectory(prefix="image") as name:
        directory = Path(name).resolve()
        if not PLAIN_PATH.fullmatch(str(directory)):
            fix = "Set TMPDIR to a short path of letters and digits, such as /var/tmp."
            raise TfrigError("export-failed", f"An image cannot be put together in {directory}.", fix)
        settings = replace(session.settings, root=str(directory / "root"), venvs={})
        local = replace(session, settings=settings, remote=LocalRemote(settings, False, say), is_fleet=False)
        here = _controller(local, machine.hardware, env)
        say("reading the base image")
        image = Image(directory / "image", settings.export.base, session.sources)
        warnings = _check_base(image, lock, machine.hardware.arch)
        generation, verified = _install(local, here, env)
        say("packing the layers")
        for layer in layers.layers_of(generation, lock, _own_files(local, here.hardware, lock)):
            image.add(layer.title, layer.write)
        repository = re.sub(r"[^a-z0-9]+", "-", env.name.lower()).strip("-")
        tag = f"{repository}:{lock.stack.tensorflow}-{generation_id(lock, generation_programs())[:8]}"
        digest = image.write(archive, tag, _labels(env.name, lock), _variables(env.name, lock))
    return tag, digest, (*warnings, *verified)


def _controller(session: Session, target: Hardware, env: Locked) -> Machine:
    """With the image's GPUs, as if they were only declared."""
    status = session.remote.call(Probe())
    hardware = parse_hardware(status.hardware, {}, session.catalog)
    if hardware.system not in ("linux", "wsl2") or hardware.arch != target.arch:
        message = f"An image is verified as it is made, which takes Linux on {target.arch}."
        raise TfrigError("export-failed", message, "Export it on such a machine.")
    if status.problem:
        raise _about_tmpdir(status.problem)
    hardware = replace(hardware, gpus=tuple(replace(x, present=False) for x in target.gpus), nvidia_driver=None)
    fit_warnings(env.lock, session.request(env.name), hardware, session.catalog)
    return Machine(hardware, hardware, status.root, shared=False)


def _check_base(image: Image, lock: Lock, arch: str) -> tuple[Problem, ...]:
    base, fix = image.survey(), "Set tfrig_export_base to another, such as ubuntu:24.04."
    faults = {
        f"is for {base.arch}, and the lock for {arch}": base.arch != arch,
        "has an environment of tfrig's already": base.is_ours,
        f"lacks {', '.join(base.lacks)}": bool(base.lacks),
        f"has glibc {base.glibc}, and the lock needs {lock.needs.glibc}": not at_least(base.glibc, lock.needs.glibc),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise TfrigError("export-failed", f"The base image {fault}.", fix)
    message = f"ROCm needs these of the base image, which is not checked: {', '.join(lock.needs.packages)}."
    return (Problem("base-packages", message, "Run tfrig-verify in the image."),) * bool(lock.needs.packages)


def _install(session: Session, machine: Machine, env: Locked) -> tuple[Path, tuple[Problem, ...]]:
    try:
        with temporary_generation(session, machine, env.name, env.lock, session.request(env.name)) as assembled:
            verified = verify(session, machine, assembled)
    except TfrigError as error:
        raise _about_tmpdir(error.problem) from error
    if isinstance(verified, Failed):
        raise TfrigError("export-failed", verified.problems[0].message, verified.problems[0].fix)
    return Path(machine.root, "generations", env.name, str(assembled.generation)), verified.warnings


def _about_tmpdir(problem: Problem) -> TfrigError:
    return TfrigError(problem.code, problem.message, problem.fix.replace("tfrig_root", "TMPDIR"))


def _own_files(session: Session, hardware: Hardware, lock: Lock) -> dict[str, bytes]:
    """tfrig-verify, with the checks and their tasks for a machine without a GPU and for one with any."""
    vendor = {"cuda": "nvidia", "rocm": "amd"}.get(lock.stack.accelerator)
    gpus = [replace(x, present=True, visible=True) for x in hardware.gpus if x.vendor == vendor]
    kinds = {"cpu": hardware}
    if vendor:
        kinds["gpu"] = replace(
            hardware, gpus=tuple(gpus or [Gpu(vendor, None)]), nvidia_driver=lock.needs.nvidia_driver
        )
    words = {"waived": session.settings.skip_checks, "waiver": WAIVED, "gpu_user": None}
    tasks = {kind: asdict(task_for(session, lock, each)) | words for kind, each in kinds.items()}
    programs = role_programs("verify/files/*.py", "export/files/*.py") | {
        "tasks.json": json.dumps(tasks, sort_keys=True)
    }
    return {f"{CHECKS}/{name}": text.encode() for name, text in programs.items()} | {"bin/tfrig-verify": START.encode()}


def _labels(name: str, lock: Lock) -> dict[str, str]:
    stack = lock.stack
    about = f"TensorFlow {stack.tensorflow} on Python {stack.python}, for {stack.accelerator}"
    return {"title": name, "version": stack.tensorflow, "description": about, "revision": content_id(lock)}


def _variables(name: str, lock: Lock) -> dict[str, str]:
    """The launcher sets the rest. NVIDIA's runtime reads the two of its own."""
    link = f"{layers.ROOT}/envs/{name}"
    if lock.stack.accelerator != "cuda":
        return {"PATH": f"{link}/bin"}
    gpus = {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
    return {"PATH": f"{link}/bin:{link}/{launcher.CUDA_DIR}/bin", **gpus}
