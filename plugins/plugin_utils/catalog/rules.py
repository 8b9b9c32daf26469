"""What the catalog knows of releases beyond their wheels: catalog/rules.yml and catalog/tuning.yml."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Rule:
    """A fact about a range of releases that cannot be read from their wheels. docs/catalog.md explains the fields."""

    releases: str
    reason: str
    #: The checks that these releases cannot take.
    lacks: tuple[str, ...] = ()
    cpu_flags: tuple[str, ...] = ()
    cudnn: str | None = None
    tensorrt: str | None = None
    tensorrt_soname: str | None = None
    wheel: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    gpus: str | None = None
    libraries: dict[str, str] = field(default_factory=dict)
    #: The flags with which XLA works on the `gpus`.
    xla_flags: tuple[str, ...] = ()
    #: The package that provides Keras 2.
    keras2: str | None = None
    #: The extra without which the rule does not apply.
    extra: str | None = None
    pythons: str | None = None
    #: A requirement that the resolved packages must meet for the bounds to apply.
    beside: str | None = None
    bounds: tuple[str, ...] = ()
    #: Whether the bounds give way to the user's packages.
    yields: bool = False
    requires: tuple[str, ...] = ()
    #: The name by which another maker's wheel can waive the rule.
    id: str | None = None

    @property
    def is_about_the_build(self) -> bool:
        """Whether the rule describes the official binaries, and not the source, which every maker's wheel shares."""
        return any((self.cpu_flags, self.cudnn, self.tensorrt, self.tensorrt_soname, self.gpus, self.wheel))


@dataclass(frozen=True)
class Tuning:
    """One change that `wheel: optimized` makes for speed on a CPU."""

    releases: str
    reason: str
    cpu_flags: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    wheel: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    #: The variables whose values are worked out each time that Python starts.
    at_start: tuple[str, ...] = ()
    mkl_dnn: bool = False
    #: What `wheel` gains. It is shown for a release of which only an older patch has that wheel.
    faster: str = ""
    #: The kinds of model that `wheel` slows down.
    slower: str = ""
