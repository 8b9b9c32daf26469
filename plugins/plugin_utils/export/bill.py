"""A lock as a CycloneDX bill of materials. It has no time in it, so one lock always gives one text."""

import re
import uuid
from typing import Any

from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import TOOLS, Lock, LockedFile
from ..base.collection import COLLECTION, load_yaml, needed
from ..sources.clients import CHANNEL
from ..sources.licences import Licences


def _library(name: str) -> Any:
    return needed(f"cyclonedx.{name}", "cyclonedx-python-lib")


def bill_of_materials(name: str, lock: Lock, licences: Licences) -> str:
    model, kinds = _library("model.component"), _library("model.component").ComponentType
    bom = _library("model.bom").Bom(serial_number=uuid.uuid5(uuid.NAMESPACE_URL, digest_of([name, lock.to_data()])))
    bom.metadata.timestamp = None
    bom.metadata.component = model.Component(
        name=name, version=lock.stack.tensorflow, type=kinds.APPLICATION, bom_ref=name
    )
    version = (
        load_yaml((COLLECTION / "galaxy.yml").read_bytes())["version"] if (COLLECTION / "galaxy.yml").exists() else None
    )
    bom.metadata.tools.components.add(model.Component(name="tfrig", version=version, type=kinds.APPLICATION))
    for file in {file.sha256: file for file in lock.files}.values():
        roles = sorted({each.component for each in lock.files if each.sha256 == file.sha256})
        bom.components.add(_component(file, roles, licences[file.sha256], lock))
    bom.register_dependency(bom.metadata.component, bom.components)
    return str(_library("output.json").JsonV1Dot6(bom).output_as_string(indent=2)) + "\n"


def _component(file: LockedFile, roles: list[str], licences: list[str], lock: Lock) -> Any:
    """What only installs or builds the environment is `excluded`, as the format calls that."""
    base, model = _library("model"), _library("model.component")
    is_tool = all(role in TOOLS and role not in lock.stack.components for role in roles)
    facts = {"tfrig:file": file.basename, "tfrig:source": file.source, "tfrig:component": ",".join(roles)}
    factory = _library("contrib.license.factories").LicenseFactory()
    return model.Component(
        name=file.name,
        version=file.version,
        bom_ref=f"{file.name}-{file.sha256[:16]}",
        purl=needed("packageurl", "cyclonedx-python-lib").PackageURL(*purl_of(file)),
        scope=model.ComponentScope.EXCLUDED if is_tool else model.ComponentScope.REQUIRED,
        hashes=[base.HashType(alg=base.HashAlgorithm.SHA_256, content=file.sha256)],
        # The format allows an expression only on its own.
        licenses=map(factory.make_with_name if licences[1:] else factory.make_from_string, licences),
        properties=[base.Property(name=name, value=value) for name, value in facts.items()],
    )


def purl_of(file: LockedFile) -> tuple[str, str | None, str, str, dict[str, str]]:
    """Its type, namespace, name, version and qualifiers."""
    if file.source == "conda":
        build, __, kind = file.basename[len(f"{file.name}-{file.version}-") :].partition(".")
        qualifiers = {"build": build, "channel": CHANNEL, "subdir": file.file.partition("/")[0], "type": kind}
        return "conda", None, file.name, file.version, qualifiers
    if file.source == "git":
        return (
            "pypi",
            None,
            file.name,
            file.version,
            {"vcs_url": f"{re.split('[@#]', file.origin)[0]}@{file.file[:40]}"},
        )
    if file.is_python or file.file.endswith(".whl"):
        return "pypi", None, file.name, file.version, {"file_name": file.basename}
    if file.file.endswith(".deb") and file.source != "file":
        return "deb", file.source, file.name, file.version, {"arch": file.basename[: -len(".deb")].rpartition("_")[2]}
    return "generic", None, file.name, file.version, {"checksum": f"sha256:{file.sha256}"}
