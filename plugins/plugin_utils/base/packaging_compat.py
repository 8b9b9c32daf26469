"""The names that tfrig uses of the library `packaging`, each of which is None where that is not installed.

ansible-core depends on the library, and yet ansible-test imports every plugin without it.
"""

try:
    from packaging import tags
    from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.specifiers import InvalidSpecifier, SpecifierSet
    from packaging.tags import Tag
    from packaging.utils import InvalidWheelFilename, canonicalize_name, canonicalize_version, parse_wheel_filename
    from packaging.version import Version
except ImportError:
    pass

__all__ = [
    "InvalidRequirement",
    "InvalidSpecifier",
    "InvalidWheelFilename",
    "Marker",
    "Requirement",
    "SpecifierSet",
    "Tag",
    "UndefinedComparison",
    "UndefinedEnvironmentName",
    "Version",
    "canonicalize_name",
    "canonicalize_version",
    "parse_wheel_filename",
    "tags",
]
globals().update({name: None for name in __all__ if name not in globals()})
