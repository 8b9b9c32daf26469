"""Which well-known distribution holds a module: catalog/modules.txt."""

from __future__ import annotations


def module_named_like(distribution: str) -> str:
    """Return the module that a distribution usually has. The file does not spell that one out."""
    return distribution.replace("-", "_")


class KnownModules:
    """The content of the file. Each of its words is `DISTRIBUTION` or `DISTRIBUTION=MODULE,...`."""

    def __init__(self, content: str, preferred: dict[str, str], never: list[str]) -> None:
        #: The modules of each distribution.
        self.held: dict[str, list[str]] = {}
        for word in content.partition("\n\n")[2].split():
            name, __, modules = word.partition("=")
            self.held[name] = modules.split(",") if modules else [module_named_like(name)]

        # The file starts with the most downloaded. A distribution that is named like the module comes before that.
        holders = {module: name for name, modules in reversed(self.held.items()) for module in modules}
        for module in holders:
            namesake = module.lower().replace("_", "-").replace(".", "-")
            if module in self.held.get(namesake, ()):
                holders[module] = namesake
        self._holders = {module: name for module, name in (holders | preferred).items() if module not in never}

    def module_of(self, name: str) -> str | None:
        """Return the well-known module to which a dotted name belongs, such as `google.protobuf`."""
        parts = name.split(".")
        candidates = (".".join(parts[:count]) for count in range(min(len(parts), 4), 0, -1))
        return next((module for module in candidates if module in self._holders), None)

    def distribution_of(self, name: str) -> str | None:
        """Return the well-known distribution to which a dotted name belongs."""
        return self._holders.get(self.module_of(name) or "")
