"""Reads the Release and Packages files of an apt repository, with python-debian."""

from ..base.collection import importing

#: Only these are read, so that a description which the library would refuse does no harm.
FIELDS = ["Version", "Filename", "Size", "SHA256", "Depends"]
#: As for apt, only an empty line ends a stanza.
STRICTNESS = {"whitespace-separates-paragraphs": False}


class PackageIndex:
    """A Packages file. Debian's has 60,000 stanzas, so only those of a package that is asked for are parsed."""

    def __init__(self, content: str) -> None:
        self._stanzas: dict[str, list[str]] = {}
        for stanza in content.split("\n\n"):
            from_its_name = f"\n{stanza}".partition("\nPackage:")[2]
            if name := from_its_name.partition("\n")[0].strip():
                self._stanzas.setdefault(name, []).append(stanza)

    def __contains__(self, name: str) -> bool:
        return name in self._stanzas

    def records(self, name: str) -> list[dict[str, str]]:
        """Return the fields of each version of a package, newest first."""
        with importing("python-debian"):
            from debian.deb822 import Deb822  # noqa: PLC0415
            from debian.debian_support import Version  # noqa: PLC0415

        # Given a string, the library would also end a line at a form feed in a description.
        stanzas = [stanza.split("\n") for stanza in self._stanzas.get(name, [])]
        records = [dict(Deb822(lines, fields=FIELDS, strict=STRICTNESS)) for lines in stanzas]
        versioned = [record for record in records if record.get("Version")]
        return sorted(versioned, key=lambda record: Version(record["Version"]), reverse=True)


def dependencies_of(record: dict[str, str]) -> list[list[str]]:
    """Return what a package depends on. Each entry has the names of the packages of which one will do."""
    with importing("python-debian"):
        from debian.deb822 import PkgRelation  # noqa: PLC0415

    depends = record.get("Depends", "").strip(", \n")
    if not depends:
        return []
    # dpkg accepts a version with no operator. The library gives such a relation back whole, as its name.
    return [
        [relation["name"].partition("(")[0].strip() for relation in alternatives]
        for alternatives in PkgRelation.parse_relations(depends)
    ]


def signed_hashes(release: str) -> dict[str, str]:
    """Return the sha256 of each file that a Release file lists, by its path."""
    with importing("python-debian"):
        from debian.deb822 import Release  # noqa: PLC0415

    entries = Release(release).get("SHA256", [])
    return {entry["name"].removeprefix("./"): entry["sha256"] for entry in entries if "name" in entry}
