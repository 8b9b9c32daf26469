"""Every setting's record, by its key, and the lists that derive from the records."""

from .commands import ClusterSettings, CommandSettings, ExportSettings, RolloutSettings
from .environment import EnvironmentSettings
from .model import Scope, records_of
from .run import RunSettings

_CLASSES = (EnvironmentSettings, RunSettings, RolloutSettings, CommandSettings, ClusterSettings, ExportSettings)

SETTINGS = {record.key: record for settings_class in _CLASSES for record in records_of(settings_class).values()}
VARIABLES = frozenset(record.variable for record in SETTINGS.values())
#: The settings that an entry of `envs` may have.
ENVIRONMENT_KEYS = tuple(key for key, record in SETTINGS.items() if record.scope is Scope.ENVIRONMENT)
#: The settings that may stand at the top of tfrig.yml.
PROJECT_KEYS = tuple(key for key, record in SETTINGS.items() if record.scope is not Scope.RUN)
