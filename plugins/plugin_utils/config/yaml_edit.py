"""Changes one value of a YAML text, and leaves every other character as it is. PyYAML tells where each value stands."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

#: A place is the way to a value, by keys of mappings and positions in lists.
Place = Sequence[str | int]
#: This matches a line up to its comment, outside quotes.
COMMENT = re.compile(r"""(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*'|(?<=\S)#)*(?<!\S)(#.*)""")
#: This matches a string that needs no quotes.
PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[A-Za-z][\w./+=<>!~-]*", re.ASCII)
#: This matches what may follow the last value on a line: a comma, and a comment.
LINE_REST = re.compile(r"\s*(,?)\s*(#.*)?")


def put(text: str, place: Place, value: object) -> str:
    """Replace the value at a place, or add its key together with any mapping above it that is missing."""
    *above, last = place
    parent = _node(text, above)
    if not isinstance(parent, yaml.CollectionNode):
        if above:
            return put(text, above, {last: value})
        return _insert_line_after(text, len(text), f"{last}: {as_yaml(value)}")
    node = _node(text, place)
    if node is None:
        return _add_entry(text, parent, f"{last}: {as_yaml(value)}")
    start = _after_colon(text, place) if _is_block(node) else node.start_mark.index
    space = " " if text[start - 1] == ":" else ""
    return text[:start] + space + as_yaml(value) + text[_end(node) :]


def append(text: str, place: Place, item: str) -> str:
    """Add an item to the end of the list at a place, or put a list of that item there."""
    node = _node(text, place)
    if isinstance(node, yaml.SequenceNode):
        return _add_entry(text, node, as_yaml(item))
    return put(text, place, [item])


def delete(text: str, place: Place, position: int, keeps_comment: bool = False) -> str:
    """Remove an item of a list. If it has a line to itself, that line's comment goes too, unless `keeps_comment`."""
    parent = _node(text, place)
    item = parent.value[position]
    start = item.start_mark.index
    end = _end(item)
    starts_line = re.fullmatch(r"\s*(-\s+)?", text[_line_start(text, start) : start])
    ends_line = LINE_REST.fullmatch(text[end : _line_end(text, end)])
    if not (starts_line and ends_line):
        return _without_flow_entry(text, start, end)
    rest = _without_lines(text, start, end, keeps_comment)
    if parent.flow_style or len(parent.value) > 1:
        return rest
    colon = _after_colon(text, place)
    return f"{rest[:colon]} []{rest[colon:]}"


def delete_key(text: str, place: Place) -> str:
    """Remove a key with its value, if it is there. The comments on its lines stay."""
    parent = _node(text, place[:-1])
    key, value = _pair(parent, str(place[-1]))
    if key is None:
        return text
    if parent.flow_style:
        return _without_flow_entry(text, key.start_mark.index, _end(value))
    return _without_lines(text, key.start_mark.index, _end(value), keeps_comments=True)


def _without_lines(text: str, start: int, end: int, keeps_comments: bool) -> str:
    """Remove the whole lines from `start` to `end`. Each comment that is kept gets a line of its own."""
    first = _line_start(text, start)
    last = _line_end(text, end)
    kept = ""
    if keeps_comments:
        lines = text[first:last].splitlines()
        indent = " " * (len(lines[0]) - len(lines[0].lstrip()))
        comments = [found[1] for found in map(COMMENT.match, lines) if found]
        kept = "".join(indent + comment + _newline(text) for comment in comments)
    return text[:first] + kept + re.sub(r"^\r?\n", "", text[last:])


def _without_flow_entry(text: str, start: int, end: int) -> str:
    """Remove an entry from between brackets, with the comma after it, or else with the one before it."""
    if comma := re.match(r"\s*,[ \t]*", text[end:]):
        return text[:start] + text[end + comma.end() :]
    return re.sub(r",[ \t]*$", "", text[:start]) + text[end:]


def _add_entry(text: str, parent: Any, entry: str) -> str:
    """Add an entry to the end of a list or a mapping, in the layout of its last one."""
    if not parent.value:
        inside = parent.start_mark.index + 1
        return text[:inside] + entry + text[inside:]
    is_list = isinstance(parent, yaml.SequenceNode)
    start = (parent.value[-1] if is_list else parent.value[-1][0]).start_mark.index
    end = _end(_last_value(parent))
    lead = text[_line_start(text, start) : start]
    if not parent.flow_style:
        if is_list and "-" not in lead:  # The last item stands on the line below its dash.
            lead = f"{lead[:-2]}- "
        return _insert_line_after(text, end, lead + entry)
    rest = LINE_REST.fullmatch(text[end : _line_end(text, end)])
    if not rest or lead.strip():
        return f"{text[:end]}, {entry}{text[end:]}"
    # Each entry between the brackets has a line to itself.
    trailing_comma = rest[1]
    if not trailing_comma:
        text = f"{text[:end]},{text[end:]}"
    return _insert_line_after(text, end, lead + entry + trailing_comma)


def _insert_line_after(text: str, index: int, line: str) -> str:
    """Insert a line below the one that holds `index`."""
    end = _line_end(text, index)
    if end == len(text) and text[-1:] in ("", "\n"):
        return text + line + _newline(text)
    return text[:end] + _newline(text) + line + text[end:]


def _node(text: str, place: Place) -> Any:
    """Return PyYAML's node at a place, or None if a key on the way is missing."""
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for step in place:
        node = node.value[step] if isinstance(step, int) else _pair(node, step)[1]
    return node


def _pair(node: Any, name: str) -> tuple[Any, Any]:
    """Return the nodes of a mapping's key, in any case, and of its value. Both are None if there is no such key."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.value.lower() == name.lower():
                return key, value
    return None, None


def _after_colon(text: str, place: Place) -> int:
    """Return the index just behind the colon of a place's last key."""
    key, __ = _pair(_node(text, place[:-1]), str(place[-1]))
    return text.index(":", key.end_mark.index) + 1


def _is_block(node: Any) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _last_value(collection: Any) -> Any:
    last = collection.value[-1]
    return last if isinstance(collection, yaml.SequenceNode) else last[1]


def _end(node: Any) -> int:
    """Return the index behind a node's last character.

    PyYAML lets a block end at the next key, behind the comments that belong to that key.
    """
    if _is_block(node):
        return _end(_last_value(node))
    end: int = node.end_mark.index
    includes_newline = getattr(node, "style", None) in ("|", ">")
    return end - 1 if includes_newline else end


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _line_end(text: str, index: int) -> int:
    return index + len(re.split(r"[\r\n]", text[index:], maxsplit=1)[0])


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def as_yaml(value: object) -> str:
    """Return a value on one line, with quotes only where a string needs them."""
    if isinstance(value, dict):
        entries = [f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    if isinstance(value, str) and PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
