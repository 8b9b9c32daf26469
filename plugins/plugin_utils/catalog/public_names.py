"""Which series of TensorFlow, with the libraries of its time, has a dotted name: catalog/public_names.txt."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from ..base.packaging_compat import Requirement
from ..base.versions import next_series, shortened

#: The libraries whose former names are known, by their modules.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "pandas": "pandas",
    "matplotlib": "matplotlib",
    "PIL": "pillow",
}

#: A set of eras. Bit N stands for the Nth, so that thousands of files can be compared quickly.
Eras = int
#: These packages can be imported in many more releases than have them as attributes, so the table cannot date them.
INTERNAL = tuple(f"tensorflow.{name}." for name in ("compiler", "core", "security", "tools", "tsl"))


@dataclass(frozen=True)
class Era:
    """One series of TensorFlow, and the libraries that were the newest soon after it came out."""

    series: str
    bit: Eras
    #: The day on which the `versions` were the newest.
    day: str
    #: The version of each library. `tf.keras` has the one that this series writes into a saved model.
    versions: dict[str, str]


class PublicNames:
    """The content of the file. `narrowed` has, for some names, the versions beyond which they exist and do not work."""

    def __init__(self, content: str, narrowed: dict[str, str]) -> None:
        #: The oldest comes first.
        self.eras: list[Era] = []
        self._narrowed = narrowed
        self._lines: dict[str, list[str]] = {}
        for line in content.splitlines():
            first, __, rest = line.partition(" ")
            if first == "=":
                series, day, *versions = rest.split()
                pairs = dict(version.split("=") for version in versions)
                self.eras.append(Era(series, 1 << len(self.eras), day, pairs | {"tensorflow": series}))
            elif first != "#":
                self._lines.setdefault(first, []).append(rest)
        self.everywhere: Eras = (1 << len(self.eras)) - 1
        self._bits = {era.series: era.bit for era in self.eras}
        self._members = cache(self._read_members)
        self.eras_with = cache(self._eras_with)

    def era_of(self, release: str) -> Era:
        """Return the era of a release of TensorFlow. One that the table lacks counts as the newest."""
        return next((era for era in self.eras if era.series == shortened(release, 2)), self.eras[-1])

    def era_on(self, day: str) -> Era:
        """Return the era whose versions people had on a day."""
        return next((era for era in reversed(self.eras) if era.day <= day), self.eras[0])

    def listed(self, eras: Eras) -> list[Era]:
        """Return the members of a set of eras, oldest first."""
        return [era for era in self.eras if era.bit & eras]

    def eras_within(self, line: str) -> Eras:
        """Return the eras whose version of a package meets a requirement, such as `numpy<2`."""
        bound = Requirement(line)
        return sum(era.bit for era in self.eras if bound.specifier.contains(era.versions[bound.name], prereleases=True))

    def _eras_with(self, name: str) -> Eras:
        """Return the eras that have a dotted name. Whatever the table does not tell counts as present."""
        module, *rest = name.split(".")
        if f"{name}.".startswith(INTERNAL):
            return self.everywhere
        is_of_a_library = module in LIBRARIES
        eras = self.everywhere
        for part in rest:
            public = self._members(module)
            private = self._members(f".{module}")
            having = public.get(part, 0) | private.get(part, 0)
            if is_of_a_library:
                eras &= having or self.everywhere
            elif not part.startswith("_"):
                # In an era without a list of this module's names, it is a class, or its names are private.
                eras &= having | ~(public.get("", 0) | (private.get("", 0) if part in private else 0))
            module = f"{module}.{part}"
            if module in self._narrowed:
                eras &= self.eras_within(self._narrowed[module])
        return eras

    def bound_for(self, name: str) -> str:
        """Return the requirement with which a library still has a name that it has since lost, or an empty string."""
        if name in self._narrowed:
            return self._narrowed[name]
        package = LIBRARIES.get(name.partition(".")[0])
        having = self.listed(self.eras_with(name))
        if not (package and having) or having[-1] is self.eras[-1]:
            return ""
        return f"{package}<{next_series(having[-1].versions[package])}"

    def _read_members(self, module: str) -> dict[str, Eras]:
        """Return the eras of each name in a module, and under "" those in which it has any."""
        members: dict[str, Eras] = {}
        for line in self._lines.get(module, ()):
            spans, *names = line.split()
            eras = sum(map(self._span, spans.split(",")))
            for name in ("", *names):
                members[name] = members.get(name, 0) | eras
        return members

    def _span(self, span: str) -> Eras:
        first, __, last = span.partition("-")
        return 2 * self._bits[last or first] - self._bits[first]
