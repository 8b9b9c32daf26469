"""Changes one value of a YAML text, and leaves every other character as it is. PyYAML tells where each value stands."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

#: Keys of mappings, and positions in lists.
Place = Sequence[str | int]
#: The comment at the end of a line, outside quotes.
COMMENT = re.compile(r"""(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*'|(?<=\S)#)*(?<!\S)(#.*)""")
PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[A-Za-z][\w./+=<>!~-]*", re.ASCII)


def put(text: str, place: Place, value: Any) -> str:
    """Replaces a value, or adds its key."""
    *above, last = place
    parent = _node(text, above)
    if not isinstance(parent, yaml.CollectionNode):
        return put(text, above, {last: value}) if above else _after_line(text, len(text), f"{last}: {_written(value)}")
    if node := _node(text, place):
        start, end = node.start_mark.index, _end(node)
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            start = _colon(text, place)
        return text[:start] + " " * (text[start - 1] == ":") + _written(value) + text[end:]
    return _add(text, parent, f"{last}: {_written(value)}")


def append(text: str, place: Place, item: str) -> str:
    node = _node(text, place)
    return _add(text, node, _written(item)) if isinstance(node, yaml.SequenceNode) else put(text, place, [item])


def delete(text: str, place: Place, position: int, keeps_comment: bool = False) -> str:
    """Remove an item of a list. A comment behind it, on a line of its own, goes with it unless `keeps_comment`."""
    parent = _node(text, place)
    start, end = parent.value[position].start_mark.index, _end(parent.value[position])
    line_start, line_end = text.rfind("\n", 0, start) + 1, _line_end(text, end)
    if re.fullmatch(r"\s*(-\s+)?", text[line_start:start]) and re.fullmatch(r"\s*,?\s*(#.*)?", text[end:line_end]):
        colon = _colon(text, place)
        rest = _without_lines(text, start, end, keeps_comment)
        return rest if parent.flow_style or parent.value[1:] else f"{rest[:colon]} []{rest[colon:]}"
    return _without_flow_entry(text, start, end)


def delete_key(text: str, place: Place) -> str:
    """Remove a key with its value, if it is there. The comments on its lines stay."""
    parent, name = _node(text, place[:-1]), str(place[-1]).lower()
    for key, value in _pairs(parent):
        if key.value.lower() == name:
            start, end = key.start_mark.index, _end(value)
            return (
                _without_flow_entry(text, start, end) if parent.flow_style else _without_lines(text, start, end, True)
            )
    return text


def _without_lines(text: str, start: int, end: int, keeps_comments: bool) -> str:
    first, last = text.rfind("\n", 0, start) + 1, _line_end(text, end)
    lines = text[first:last].splitlines()
    indent = " " * (len(lines[0]) - len(lines[0].lstrip()))
    comments = [found[1] for found in map(COMMENT.match, lines) if found] if keeps_comments else []
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[:first] + "".join(indent + x + newline for x in comments) + re.sub(r"^\r?\n", "", text[last:])


def _without_flow_entry(text: str, start: int, end: int) -> str:
    if comma := re.match(r"\s*,[ \t]*", text[end:]):
        return text[:start] + text[end + comma.end() :]
    return re.sub(r",[ \t]*$", "", text[:start]) + text[end:]


def _add(text: str, parent: Any, entry: str) -> str:
    if not parent.value:
        return text[: parent.start_mark.index + 1] + entry + text[parent.start_mark.index + 1 :]
    is_list = isinstance(parent, yaml.SequenceNode)
    first, last = (parent.value[-1],) * 2 if is_list else parent.value[-1]
    start, end = first.start_mark.index, _end(last)
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    if not parent.flow_style:
        return _after_line(text, end, (lead if "-" in lead or not is_list else f"{lead[:-2]}- ") + entry)
    rest = re.fullmatch(r"\s*(,?)\s*(#.*)?", text[end : _line_end(text, end)])
    if rest and not lead.strip():
        return _after_line(text[:end] + "," * (not rest[1]) + text[end:], end, lead + entry + rest[1])
    return f"{text[:end]}, {entry}{text[end:]}"


def _after_line(text: str, index: int, line: str) -> str:
    newline, end = "\r\n" if "\r\n" in text else "\n", _line_end(text, index)
    if end == len(text) and text[-1:] in ("", "\n"):
        return text + line + newline
    return text[:end] + newline + line + text[end:]


def _node(text: str, place: Place) -> Any:
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for step in place:
        if isinstance(step, int):
            node = node.value[step]
        else:
            node = next((value for key, value in _pairs(node) if key.value.lower() == step.lower()), None)
    return node


def _pairs(node: Any) -> list[tuple[Any, Any]]:
    return node.value if isinstance(node, yaml.MappingNode) else []


def _colon(text: str, place: Place) -> int:
    """Just behind that of the last key."""
    key = next(key for key, __ in _pairs(_node(text, place[:-1])) if key.value.lower() == str(place[-1]).lower())
    return text.index(":", key.end_mark.index) + 1


def _end(node: Any) -> int:
    """PyYAML lets a block end at the next key, behind the comments that belong to that."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1])
    return int(node.end_mark.index - (getattr(node, "style", None) in ("|", ">")))


def _line_end(text: str, index: int) -> int:
    return index + len(re.split(r"[\r\n]", text[index:], maxsplit=1)[0])


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(key)}: {_written(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    return value if isinstance(value, str) and PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
