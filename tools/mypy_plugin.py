"""Makes mypy refuse a message with typed parts in an f-string, where it would lose the adapter's words."""

from collections.abc import Callable

from mypy.plugin import MethodContext, Plugin
from mypy.types import Instance, Type, flatten_nested_unions, get_proper_type

PHRASE = "plugins.module_utils.common.text.Phrase"


class PhrasePlugin(Plugin):
    """mypy reads each field of an f-string as a call of `str.format`."""

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        return _refuse_phrases if fullname == "builtins.str.format" else None


def _refuse_phrases(context: MethodContext) -> Type:
    arguments = [argument for group in context.arg_types for argument in group]
    for member in map(get_proper_type, flatten_nested_unions(arguments)):
        if isinstance(member, Instance) and member.type.has_base(PHRASE):
            context.api.fail("Formatting a Text loses its typed parts: join it with text(...)", context.context)
    return context.default_return_type


def plugin(_version: str) -> type[Plugin]:
    """Return the plugin's class. mypy calls this function by its name."""
    return PhrasePlugin
