"""lock -> image. The environment is installed and verified in a ROOT of its own on the controller, and then packed."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Setting, text
from ...module_utils.generation import launcher
from ...module_utils.ops.status import Probe
from ...module_utils.store.entries import content_id, generation_id
from ..base.collection import role_programs
from ..base.versions import at_least
from ..config.hardware import Gpu, Hardware, parse_hardware
from ..export import layers
from ..export.image import Image
from .host_result import Machine
from .install import temporary_generation
from .local import LocalRemote
from .plan import fit_warnings
from .probe import runs_linux
from .programs import generation_programs
from .results import Failed, Locked
from .session import Session
from .verify import task_for, verify

#: With a space or a longer path, scripts would start in another way, and the image would differ.
PLAIN_PATH = re.compile(r"[\w./-]{1,50}", re.ASCII)
CHECKS = "share/tfrig/verify"
START = f'#!/bin/sh\nexec "${{0%/*}}/python" -B "${{0%/*}}/../{CHECKS}/verify_image.py" "$@"\n'


def write_image(session: Session, machine: Machine, env: Locked, archive: Path) -> tuple[str, str, tuple[Problem, ...]]:
    """Write an environment's image to an archive. Return the image's tag, its digest, and warnings."""
    lock = env.lock
    say = session.remote.say
    with tempfile.TemporaryDirectory(prefix="image") as name:
        directory = Path(name).resolve()
        if not PLAIN_PATH.fullmatch(str(directory)):
            fix = "Set TMPDIR to a short path of letters and digits, such as /var/tmp."
            raise TfrigError("export-failed", f"An image cannot be put together in {directory}.", fix)
        # This store is thrown away, so the next image needs the downloads again.
        keep_cache = session.settings.keep_cache is not False
        settings = replace(session.settings, root=str(directory / "root"), venvs={}, keep_cache=keep_cache)
        remote = LocalRemote(settings, dry=False, say=say, root_named_by="TMPDIR")
        local = replace(session, settings=settings, remote=remote, is_fleet=False)
        here = _controller(local, machine.hardware, env)
        say("reading the base image")
        image = Image(directory / "image", settings.export.base, session.sources)
        warnings = _check_base(image, lock, machine.hardware.arch)
        generation, check_warnings = _install(local, here, env)
        say("packing the layers")
        for layer in layers.layers_of(generation, lock, _own_files(local, here.hardware, lock)):
            image.add(layer.title, layer.write)
        repository = re.sub(r"[^a-z0-9]+", "-", env.name.lower()).strip("-")
        tag = f"{repository}:{lock.stack.tensorflow}-{generation_id(lock, generation_programs())[:8]}"
        digest = image.write(archive, tag, _labels(env.name, lock), _variables(env.name, lock))
    return tag, digest, (*warnings, *check_warnings)


def _controller(session: Session, target: Hardware, env: Locked) -> Machine:
    """Return the machine that builds the image, with the image's GPUs as if they were only declared."""
    status = session.remote.call(Probe())
    hardware = parse_hardware(status.hardware, {}, session.catalog)
    if not runs_linux(hardware) or hardware.arch != target.arch:
        message = f"An image is verified as it is made, which takes Linux on {target.arch}."
        raise TfrigError("export-failed", message, "Export it on such a machine.")
    if status.problem:
        raise TfrigError.of(status.problem)
    hardware = replace(hardware, gpus=tuple(replace(gpu, present=False) for gpu in target.gpus), nvidia_driver=None)
    fit_warnings(env.lock, session.request(env.name), hardware, session.catalog)
    return Machine(hardware=hardware, target=hardware, root=status.root, shared=False)


def _check_base(image: Image, lock: Lock, arch: str) -> tuple[Problem, ...]:
    """Refuse a base image on which the lock cannot run. Return a warning of what cannot be checked."""
    if fault := _fault_of_base(image, lock, arch):
        fix = text("Change ", Setting("export_base"), " to another, such as ubuntu:24.04.")
        raise TfrigError("export-failed", f"The base image {fault}.", fix)
    if not lock.needs.packages:
        return ()
    message = f"ROCm needs these of the base image, which is not checked: {', '.join(lock.needs.packages)}."
    return (Problem("base-packages", message, "Run tfrig-verify in the image."),)


def _fault_of_base(image: Image, lock: Lock, arch: str) -> str | None:
    base = image.survey()
    if base.arch != arch:
        return f"is for {base.arch}, and the lock for {arch}"
    if base.is_ours:
        return "has an environment of tfrig's already"
    if base.lacks:
        return f"lacks {', '.join(base.lacks)}"
    if not at_least(base.glibc, lock.needs.glibc):
        return f"has glibc {base.glibc}, and the lock needs {lock.needs.glibc}"
    return None


def _install(session: Session, machine: Machine, env: Locked) -> tuple[Path, tuple[Problem, ...]]:
    """Install and verify the generation that goes into the image. Return its directory, and its checks' warnings."""
    with temporary_generation(session, machine, env.name, env.lock, session.request(env.name)) as assembled:
        verified = verify(session, machine, assembled)
    if isinstance(verified, Failed):
        raise TfrigError("export-failed", verified.problems[0].message, verified.problems[0].fix)
    return Path(machine.root, "generations", env.name, str(assembled.generation)), verified.warnings


def _own_files(session: Session, hardware: Hardware, lock: Lock) -> dict[str, bytes]:
    """Return the files of tfrig-verify: the checks, and their tasks for a machine without a GPU and one with any."""
    machines = {"cpu": hardware}
    if vendor := {"cuda": "nvidia", "rocm": "amd"}.get(lock.stack.accelerator):
        gpus = [replace(gpu, present=True, visible=True) for gpu in hardware.gpus if gpu.vendor == vendor]
        gpus = gpus or [Gpu(vendor, None)]
        machines["gpu"] = replace(hardware, gpus=tuple(gpus), nvidia_driver=lock.needs.nvidia_driver)
    tasks = {
        kind: replace(task_for(session, lock, machine), waived=session.settings.skip_checks, gpu_user=None).to_data()
        for kind, machine in machines.items()
    }
    programs = role_programs("verify/files/*.py", "export/files/*.py") | {
        "tasks.json": json.dumps(tasks, sort_keys=True)
    }
    files = {f"{CHECKS}/{name}": source.encode() for name, source in programs.items()}
    return files | {"bin/tfrig-verify": START.encode()}


def _labels(name: str, lock: Lock) -> dict[str, str]:
    stack = lock.stack
    about = f"TensorFlow {stack.tensorflow} on Python {stack.python}, for {stack.accelerator}"
    return {"title": name, "version": stack.tensorflow, "description": about, "revision": content_id(lock)}


def _variables(name: str, lock: Lock) -> dict[str, str]:
    """Return the image's variables: PATH, and those that NVIDIA's runtime reads. The launcher sets the rest."""
    link = f"{layers.ROOT}/envs/{name}"
    if lock.stack.accelerator != "cuda":
        return {"PATH": f"{link}/bin"}
    gpus = {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
    return {"PATH": f"{link}/bin:{link}/{launcher.CUDA_DIR}/bin", **gpus}
