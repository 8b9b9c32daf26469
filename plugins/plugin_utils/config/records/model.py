"""What a setting's record holds, and how the records of a dataclass are read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from ....module_utils.common.data import field
from ....module_utils.common.text import Setting
from ..values import BadValueError

if TYPE_CHECKING:
    from pathlib import Path

    from _typeshed import DataclassInstance

    from ...catalog.loader import Catalog

T = TypeVar("T")
#: The variable of a setting is its key with this prefix.
PREFIX = "tfrig_"


class Scope(Enum):
    """What a setting applies to, and so where it may be written. Every setting can also be a variable."""

    #: Each environment may have its own value, in `envs` or in tfrig.yml.
    ENVIRONMENT = "environment"
    #: It holds for all environments, and may stand at the top of tfrig.yml.
    PROJECT = "project"
    #: It belongs to a run, and has no place in tfrig.yml.
    RUN = "run"


class Group(Enum):
    """The sections of the reference page, in their order. A member's value is its heading."""

    STACK = "The stack"
    PACKAGES = "Your packages"
    PROJECTS = "Projects, environments and locks"
    NETWORK = "Downloads"
    HARDWARE = "Hardware and drivers"
    VERIFICATION = "Verification and diagnosis"
    FLEETS = "Fleets"
    GENERATIONS = "Rollback and cleaning up"
    BUILDS = "Building TensorFlow"
    BENCHMARKS = "Benchmarks"
    CLUSTERS = "The check of a cluster"
    EXPORTS = "Exports"


class Flag(NamedTuple):
    """The option of the command that gives a setting its value."""

    #: Its spellings, with the long one last.
    names: tuple[str, ...]
    help: str
    #: What `--help` calls the value. A switch, which takes no value, has none.
    metavar: str = ""
    #: Whether it may be given several times.
    multiple: bool = False
    #: What the value is the path of, for the shell's completion.
    path: Literal["", "file", "directory"] = ""
    #: The environment variable that stands in for the flag.
    envvar: str = ""
    #: Whether `--help` names the setting's default.
    shows_default: bool = False
    #: Whether messages name the setting by this flag. They do not where most commands take only `--set`.
    in_messages: bool = True
    #: Whether a message gives a whole list by repeating the flag. It must do no harm to give an item again.
    spells_list: bool = False

    @property
    def is_switch(self) -> bool:
        return not self.metavar


class Context(NamedTuple):
    """What a parser may need to know beside the value. No setting's default needs the catalog."""

    catalog: Catalog | None = None
    inventory_dir: str | None = None
    #: The directory of tfrig.yml, if there is a project.
    project_dir: Path | None = None
    #: Whether the host is the controller itself.
    is_local: bool = False


NO_CONTEXT = Context()
#: A parser takes the setting's name, the value as the user gave it, and the context.
Parser = Callable[[Setting, Any, Context], T]


@dataclass(frozen=True)
class ValueType(Generic[T]):
    """The values that a setting takes, and the parser that makes a `T` of one."""

    #: What the manual calls the type.
    name: str
    parse: Parser[T]
    #: The words from which the value, or each of its items, is chosen, if there is such a list.
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class SettingRecord:
    """All that is known of one setting."""

    key: str
    type: ValueType[Any]
    #: The value, as a user would type it, that holds where none is given. None and "" mean that it has none.
    default: object
    #: Full sentences for the manual and for `ansible-doc`, with code in backticks.
    description: str
    group: Group
    scope: Scope
    flag: Flag | None
    #: Whether the value may hold a password where redaction would not find it. No error then shows the value.
    secret: bool
    #: Whether `--set` takes it.
    in_set_option: bool
    #: Whether a lock's request has the value just as tfrig.yml can hold it, so that a rollback can write it back.
    verbatim_in_lock: bool
    #: The only action in which a near miss of its name is refused. Inventories have their own variables of such names.
    action: str

    @property
    def variable(self) -> str:
        return PREFIX + self.key

    @property
    def flag_help(self) -> str:
        """What `--help` says of the setting's flag, with its default and its environment variable."""
        if self.flag is None:
            return ""
        sentences = [self.flag.help]
        if self.flag.shows_default:
            sentences.append(f"The default is {self.default}.")
        if self.flag.envvar:
            sentences.append(f"[env: {self.flag.envvar}]")
        return " ".join(sentences)

    def read(self, given: Mapping[str, Any], context: Context = NO_CONTEXT) -> Any:
        """Parse the value that `given` has under this setting's key, or else the default."""
        try:
            return self.type.parse(Setting(self.key), given.get(self.key, self.default), context)
        except BadValueError as error:
            if self.secret:
                raise error.without_value() from None
            raise


def setting(
    key: str,
    value_type: ValueType[T],
    *,
    description: str,
    group: Group,
    default: object = None,
    scope: Scope = Scope.RUN,
    flag: Flag | None = None,
    secret: bool = False,
    in_set_option: bool = True,
    verbatim_in_lock: bool = False,
    action: str = "",
    in_repr: bool = True,
    compare: bool = True,
) -> T:
    """Declare a setting, as a field of a dataclass whose annotation mypy holds against `value_type`.

    `in_repr` and `compare` are the field's. A setting of an environment is in its lock only if it is compared.
    `SettingRecord` describes the other arguments.
    """
    record = SettingRecord(
        key=key,
        type=value_type,
        default=default,
        description=description,
        group=group,
        scope=scope,
        flag=flag,
        secret=secret,
        in_set_option=in_set_option,
        verbatim_in_lock=verbatim_in_lock,
        action=action,
    )
    declared: T = field(
        default_factory=partial(record.read, {}),
        repr=in_repr and not secret,
        compare=compare,
        metadata={SettingRecord: record},
    )
    return declared


def records_of(settings_class: type[DataclassInstance]) -> dict[str, SettingRecord]:
    """Return the records that a dataclass declares or inherits, by the names of their fields."""
    declared = [each for each in fields(settings_class) if SettingRecord in each.metadata]
    return {each.name: each.metadata[SettingRecord] for each in declared}


def read_fields(
    settings_class: type[DataclassInstance], given: Mapping[str, Any], context: Context = NO_CONTEXT
) -> dict[str, Any]:
    """Parse each setting of a dataclass from `given`, and return the keyword arguments that make an instance."""
    return {name: record.read(given, context) for name, record in records_of(settings_class).items()}
