"""The names of what a text does not show, written compactly: `cve.metrics{baseScore, severity}, tags[]`."""

from collections.abc import Iterable

from shaper.inference.fields import FoundField
from shaper.inference.wrappers import NO_VALUE, EachItem
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.wording.words import Words

MOST_NAMES = 300  # in one line; past that, the largest objects are summed up as `owner.* (40 fields)`
_LONGEST_KEY = 80
_WORTH_REFERRING_TO = 30  # characters


class NameTree:
    """Dotted names, grouped under the keys that they share."""

    __slots__ = ("children", "is_a_name", "is_list", "note", "size")

    def __init__(self) -> None:
        self.children: dict[str, NameTree] = {}
        self.is_list = self.is_a_name = False
        self.note = ""  # such as its count of rows
        self.size = 0  # the names at it and under it

    def add(self, keys: Iterable[str], lists: Iterable[int] = (), note: str = "") -> None:
        """`lists` are the number of keys before each list on the way."""
        way = [self]
        for key in keys:
            children = way[-1].children
            way.append(children.get(key) or children.setdefault(key, NameTree()))
        for node in way:
            node.size += 1
        for depth in lists:
            way[depth].is_list = True
        way[-1].is_a_name, way[-1].note = True, note or way[-1].note

    def add_field(self, field: FoundField, note: str = "", under: tuple[str, ...] = ()) -> None:
        path = field.path
        keys = path.keys if ".".join(path.keys) == field.name else (field.name,)
        lists = [len(under) + depth for depth in path.lists if depth <= len(keys)]
        if field.kinds - NO_VALUE == {list} and EachItem not in map(type, path.steps):
            lists.append(len(under) + len(keys))
        self.add((*under, *keys), lists, note)

    def text(self, words: Words, most: int = MOST_NAMES) -> str:
        return _members(self, "", most, words, {})


def keys_of_table(trail: Trail) -> tuple[str, ...]:
    """A table's name, in the parts that its dots divide."""
    starts = [at for at, step in enumerate(trail) if not at or isinstance(step, str) or step is Wildcard.VALUES]
    return tuple(path_text(trail[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=False)) or ("@",)


def _members(node: NameTree, path: str, most: int, words: Words, written: dict[str, str]) -> str:
    """The names under a node, in about `most` names. The small objects are spelt out first."""
    children = list(node.children.items())[:most]
    quotas, left = {}, most
    for count, (key, child) in enumerate(sorted(children, key=lambda pair: pair[1].size)):
        quotas[key] = min(child.size, max(left // (len(children) - count), 1))
        left -= quotas[key]
    names = [_name(key, child, path, quotas[key], words, written) for key, child in children]
    rest = len(node.children) - len(children)
    return ", ".join(names) + (f" {words('and_more', count=rest)}" if rest else "")


def _name(key: str, node: NameTree, path: str, most: int, words: Words, written: dict[str, str]) -> str:
    """`written` has the members of each object so far, with its path, so that a like one can refer to it."""
    key = key if key.isidentifier() and len(key) <= _LONGEST_KEY else words.listing([key], 1, _LONGEST_KEY)
    name, note = key + "[]" * node.is_list, f" ({node.note})" if node.note else ""
    if not node.children:
        return name + note
    if most < len(node.children):
        return f"{name}.* ({node.note or words('fields', count=node.size)})"
    members = _members(node, f"{path}{key}.", most, words, written)
    if len(node.children) == 1 and not node.is_a_name:
        return f"{name}.{members}"
    if members in written and len(members) > _WORTH_REFERRING_TO:
        members = words("as_in", name=written[members])
    written.setdefault(members, path + key)
    return f"{name}{{{members}}}{note}"
