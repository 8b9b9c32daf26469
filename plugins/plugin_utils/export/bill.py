"""A lock as a CycloneDX bill of materials. It has no time in it, so one lock always gives one text.

cyclonedx-python-lib takes long to import, and only this export needs it, so it is imported late.
"""

from __future__ import annotations

import re
import uuid
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils.common.components import TOOLS
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock, LockedFile
from ..base.collection import COLLECTION, importing, load_yaml
from ..sources.licences import Licences
from ..sources.spdx import identifier_of
from ..sources.user_config import CHANNEL

if TYPE_CHECKING:
    from cyclonedx.model.component import Component
    from cyclonedx.model.license import License

LIBRARY = "cyclonedx-python-lib"


class Purl(NamedTuple):
    """The parts of a package URL."""

    type: str
    namespace: str | None
    name: str
    version: str
    qualifiers: dict[str, str]


def bill_of_materials(name: str, lock: Lock, licences: Licences) -> str:
    """Return the JSON text that lists each distinct file of an environment's lock as a component."""
    with importing(LIBRARY):
        from cyclonedx.model.bom import Bom  # noqa: PLC0415
        from cyclonedx.model.component import Component, ComponentType  # noqa: PLC0415
        from cyclonedx.output.json import JsonV1Dot6  # noqa: PLC0415

    bom = Bom(serial_number=uuid.uuid5(uuid.NAMESPACE_URL, digest_of([name, lock.to_data()])))
    bom.metadata.timestamp = None  # type: ignore[assignment]
    environment = Component(name=name, version=lock.stack.tensorflow, type=ComponentType.APPLICATION, bom_ref=name)
    bom.metadata.component = environment
    bom.metadata.tools.components.add(Component(name="tfrig", version=_own_version(), type=ComponentType.APPLICATION))
    for file in {file.sha256: file for file in lock.files}.values():
        bom.components.add(_component(file, licences[file.sha256], lock))
    bom.register_dependency(environment, bom.components)
    return JsonV1Dot6(bom).output_as_string(indent=2) + "\n"


def _own_version() -> str | None:
    """Return tfrig's version, or None in an installed collection, which has no galaxy.yml."""
    galaxy = COLLECTION / "galaxy.yml"
    return str(load_yaml(galaxy.read_bytes())["version"]) if galaxy.exists() else None


def _component(file: LockedFile, licences: list[str], lock: Lock) -> Component:
    """Describe one file. One that only installs or builds the environment has the scope `excluded`."""
    with importing(LIBRARY):
        from cyclonedx.contrib.license.factories import LicenseFactory  # noqa: PLC0415
        from cyclonedx.model import HashAlgorithm, HashType, Property  # noqa: PLC0415
        from cyclonedx.model.component import Component, ComponentScope  # noqa: PLC0415
        from cyclonedx.spdx import is_supported_id  # noqa: PLC0415
        from packageurl import PackageURL  # noqa: PLC0415

    roles = sorted({each.component for each in lock.files if each.sha256 == file.sha256})
    is_tool = all(role in TOOLS and role not in lock.stack.components for role in roles)
    facts = {"tfrig:file": file.basename, "tfrig:source": file.source, "tfrig:component": ",".join(roles)}
    if file == lock.wheel:
        facts |= {f"tfrig:patch:{patch.name}": f"{patch.file} sha256:{patch.after}" for patch in lock.patches}
    factory = LicenseFactory()
    licences = [identifier_of(licence) or licence for licence in licences]

    def make_licence(licence: str) -> License:
        if len(licences) == 1:  # The format allows an expression only on its own.
            return factory.make_from_string(licence)
        return factory.make_with_id(licence) if is_supported_id(licence) else factory.make_with_name(licence)

    return Component(
        name=file.name,
        version=file.version,
        bom_ref=f"{file.name}-{file.sha256[:16]}",
        purl=PackageURL(*purl_of(file)),
        scope=ComponentScope.EXCLUDED if is_tool else ComponentScope.REQUIRED,
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=file.sha256)],
        licenses=[make_licence(licence) for licence in licences],
        properties=[Property(name=name, value=value) for name, value in facts.items()],
    )


def purl_of(file: LockedFile) -> Purl:
    """Return the package URL by which a scanner of vulnerabilities knows a file."""
    source = file_source(file.source)
    generic = Purl("generic", None, file.name, file.version, {"checksum": f"sha256:{file.sha256}"})
    if source.is_conda_channel:
        build, __, kind = file.basename[len(f"{file.name}-{file.version}-") :].partition(".")
        qualifiers = {"build": build, "channel": CHANNEL, "subdir": file.file.partition("/")[0], "type": kind}
        return generic._replace(type="conda", qualifiers=qualifiers)
    if source.is_commit:
        repository = re.split("[@#]", file.origin)[0]
        return generic._replace(type="pypi", qualifiers={"vcs_url": f"{repository}@{file.file[:40]}"})
    if file.is_python or file.file.endswith(".whl"):
        return generic._replace(type="pypi", qualifiers={"file_name": file.basename})
    if file.file.endswith(".deb") and not source.is_supplied:
        arch = file.basename.removesuffix(".deb").rpartition("_")[2]
        return generic._replace(type="deb", namespace=file.source, qualifiers={"arch": arch})
    return generic
