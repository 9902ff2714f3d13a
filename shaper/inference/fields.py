"""The fields of a set of rows: every value inside any of them, flattened into columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial, reduce
from itertools import chain
from operator import ior, itemgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.embedded import json_in
from shaper.inference import vocabulary as known
from shaper.inference.wrappers import (
    NO_VALUE,
    TYPE_TAGS,
    XML_TEXT,
    EachItem,
    Step,
    Steps,
    Unwrap,
    are_pairs,
    is_rich_text,
    items_of,
    label_key,
    pair_keys,
    regroup,
    take,
    take_all,
    value_key,
    without_missing,
)
from shaper.paths.trails import path_text
from shaper.profile.fields import Column
from shaper.values.names import squashed
from shaper.values.plain import NUMBERS, distinct

_MOST_STEPS = 12  # an object further down is one value
_LEAST_FACTS = 6
_WIDEST_TAGGED = 4
_WIDEST_TUPLE = 4
# Objects with more keys than this between them, of which each has few, use their keys as data.
_MOST_SPARSE_KEYS, _MOST_SPARSE_KEYS_OF_A_ROW, _SPARSE = 40, 500, 5
_MOST_NESTED_KEYS = 250
# An attribute's mark, and the prefixes that toolkits make up. Any other prefix may mean something, as in `max:temp`.
_XML_PREFIX = re.compile(r"^@?(?:[a-z]|ns[0-9]{1,2}):(?=[A-Za-z])|^@(?=\w+$)")


class FieldPath(Struct, frozen=True, cache_hash=True):
    """Where a value is in a row, and what it is called."""

    steps: Steps = ()
    jmespath: str = ""  # the same steps, for a profile
    keys: tuple[str, ...] = ()  # the parts of its name
    lists: tuple[int, ...] = ()  # the number of keys before each list on the way
    wrapper: str = ""  # the key, such as `_source`, that holds the row's own facts and is left out of their names
    opened: tuple[str, ...] = ()  # every key on the way that its name leaves out; the text names them once
    is_metadata: bool = False  # it only accompanies a wrapped value, as its source or its style
    own_keys: int = 0  # the first so many keys lead to the row's own facts, and not to a thing inside it
    is_label: bool = False  # it names the object that holds it

    @property
    def name(self) -> str:
        return ".".join(self.keys) or "value"

    @property
    def depth(self) -> int:
        """How far it is from the row's own facts."""
        return max(len(self.keys) - 1 - self.is_label - self.own_keys, 0)

    def then(self, step: Step, jmespath: str, *keys: str) -> "FieldPath":
        return replace(self, steps=(*self.steps, step), jmespath=jmespath, keys=self.keys + keys, is_label=False)

    @lru_cache(maxsize=8192)  # noqa: B019, since a tool's responses have the same paths each time
    def under(self, key: str | int, *keys: str) -> "FieldPath":
        dot = "." if self.jmespath and isinstance(key, str) else ""
        return self.then(key, f"{self.jmespath}{dot}{path_text([key])}", *keys)

    def opening(self, *keys: str) -> "FieldPath":
        return replace(self, opened=self.opened + keys)

    def as_a_list(self) -> "FieldPath":
        return replace(self, lists=(*self.lists, len(self.keys)))

    def with_its_wrapper(self) -> "FieldPath":
        if not self.wrapper:
            return self
        lists = tuple(count + 1 for count in self.lists)
        return replace(self, keys=(self.wrapper, *self.keys), lists=lists, own_keys=self.own_keys + 1)


class FoundField(Struct, frozen=True):
    name: str
    path: FieldPath
    values: list[Any]  # one a row, MISSING where the row lacks it
    kinds: set[type]

    def column(self, max_chars: int | None = None) -> Column:
        return _column(self.name, self.path, max_chars)


@lru_cache(maxsize=8192)
def _column(name: str, path: FieldPath, max_chars: int | None) -> Column:
    column = Column(name, lambda row: _read(path.steps, [row])[0])
    column.path_text, column.read, column.max_chars = path.jmespath or "@", partial(_read, path.steps), max_chars
    return column


def _read(steps: Steps, rows: list[Any]) -> list[Any]:
    return without_missing(take_all(rows, steps))


def field_of(values: list[Any], path: FieldPath, name: str = "") -> FoundField:
    return FoundField(name or path.name, path, values, set(map(type, values)))


def every_column(rows: list[Any]) -> list[Column]:
    """A column for each field of plain rows, under the name that a text gives it."""
    return [field.column() for field in fields_of(rows)]


def fields_of(rows: list[Any]) -> list[FoundField]:
    if set(map(type, rows)) == {list}:
        width = max(map(len, rows))
        is_mostly_filled = width * len(rows) <= 2 * sum(map(len, rows))
        if width and is_mostly_filled:
            return named(_by_position(rows, FieldPath(), width))
    return named(fields_at(rows, FieldPath())) if rows else []


def named(fields: Iterable[FoundField]) -> list[FoundField]:
    """The fields under distinct names. Of two that would share one, the wrapped one keeps its wrapper."""
    listed = list(fields)
    if len({field.name for field in listed}) == len(listed):
        return listed
    paths = [field.path for field in listed]
    uses = Counter((path.keys, path.is_metadata) for path in paths)
    paths = [path.with_its_wrapper() if uses[path.keys, path.is_metadata] > 1 else path for path in paths]
    order = sorted(range(len(paths)), key=lambda at: paths[at].is_metadata)  # metadata takes the suffix
    for at, name in zip(order, distinct(paths[at].name for at in order), strict=True):
        listed[at] = replace(listed[at], name=name, path=paths[at])
    return listed


def fields_at(values: list[Any], path: FieldPath) -> list[FoundField]:
    """The fields inside a column of values. Their names may not be distinct yet."""
    kinds = set(map(type, values))
    present, inner = kinds - NO_VALUE, None
    if len(path.steps) < _MOST_STEPS:
        if present == {str}:
            inner = _in_strings(values, path)
        elif present == {dict}:
            inner = _in_objects(values, path)
        elif present == {list}:
            inner = _in_lists(values, path)
        elif dict in present or (list in present and dict in map(type, items_of(values))):
            inner = _in_mixed(values, path, present - {dict})
    return inner or [FoundField(path.name, path, values, kinds)]


def _by_position(lists: list[Any], path: FieldPath, width: int) -> list[FoundField]:
    return [field for at in range(width) for field in fields_at(take(lists, at), path.under(at, f"col{at}"))]


def _unwrapped(values: list[Any], path: FieldPath, how: Unwrap, jmespath: str) -> list[FoundField]:
    return fields_at(take(values, how), path.then(how, jmespath))


def _in_mixed(values: list[Any], path: FieldPath, other_kinds: set[type]) -> list[FoundField] | None:
    """The fields of the objects in a column that has other values too."""
    if other_kinds == {list}:
        return _unwrapped(values, path, Unwrap.LISTED, path.jmespath)
    if other_kinds == {str} and any(isinstance(each, dict) and XML_TEXT in each for each in values):
        return _unwrapped(values, path, Unwrap.ELEMENT, path.jmespath)
    inner = _unwrapped(values, path, Unwrap.CONTAINER, path.jmespath)
    is_one_value = [field.path.keys for field in inner] == [path.keys]
    return None if is_one_value else [*_unwrapped(values, path, Unwrap.SCALAR, path.jmespath), *inner]


def _in_strings(values: list[Any], path: FieldPath) -> list[FoundField] | None:
    first = next(filter(None, values), "")
    if first[:1] not in ("{", "[") or json_in(first) is None:
        return None
    opened = take(values, Unwrap.JSON)
    if any(type(each) is str and each for each in opened):  # the texts that are not JSON would be lost among its fields
        return None
    opened = [None if type(each) is str else each for each in opened]
    return fields_at(opened, path.then(Unwrap.JSON, f"from_json({path.jmespath or '@'})"))


def _in_objects(values: list[Any], path: FieldPath) -> list[FoundField] | None:
    objects = [each for each in values if type(each) is dict]
    keys = _short_names(keys_of(objects))
    if path.steps and all(map(is_rich_text, objects)):
        return _rich_text(values, path, path.jmespath)
    if _keys_are_data(keys, objects, path):
        return None
    if "type" in keys and (tags := _variant_tags(objects, path)):
        return _in_variants(values, path, keys, tags)
    if path.keys and (own := value_key(keys, objects)):
        return _in_wrapped_values(values, path, keys, own)
    label = label_key(objects[0]) if len(path.keys) > path.own_keys else None
    fields = []
    for key, cells in zip(keys, _columns(values, objects, keys), strict=True):
        inner = _under(path, key, cells, keys)
        fields += fields_at(cells, replace(inner, is_label=True) if key == label else inner)
    return fields


def keys_of(objects: list[Any]) -> Collection[str]:
    """In the order in which they first come."""
    return reduce(ior, objects, dict[str, Any]())


def _columns(values: list[Any], objects: list[Any], keys: Collection[str]) -> Iterator[list[Any]]:
    """Each key's values. Where every row has every key, a row is read once, and not once a key."""
    if len(keys) < 2 or sum(map(len, objects)) != len(keys) * len(values):
        return (take(values, key) for key in keys)
    cells = list(chain.from_iterable(map(itemgetter(*keys), objects)))
    return (cells[place :: len(keys)] for place in range(len(keys)))


def _under(path: FieldPath, key: str, cells: list[Any], siblings: dict[str, str]) -> FieldPath:
    """The path under a key. One such as `_source`, where a row keeps its own facts, adds nothing to their names.

    `siblings` has the name of each key of the object.
    """
    name = siblings[key]
    example = None if path.keys else next(filter(None, cells), None)
    if type(example) is not dict:
        return path.under(key, name)
    is_one_value = value_key(example, [example]) or (squashed(key) == "status" and label_key(example))
    if squashed(key) in known.WRAPPERS and not key.startswith("__") and not is_one_value:
        return replace(path.under(key).opening(name), wrapper=name)
    is_most_of_the_row = len(example) >= max(2 * len(siblings), _LEAST_FACTS)
    # However large, a thing that all the rows share, such as their author, is not what each is about.
    is_shared = len(cells) > 1 and cells.count(example) == len(cells)
    return replace(path.under(key, name), own_keys=1) if is_most_of_the_row and not is_shared else path.under(key, name)


def _short_names(keys: Collection[str]) -> dict[str, str]:
    """Each key without its XML prefix, unless only that tells it from another."""
    short = [_XML_PREFIX.sub("", key) if ":" in key or "@" in key else key for key in keys]
    if len(set(short)) < len(short):
        uses = Counter(short)
        short = [name if uses[name] == 1 else key for key, name in zip(keys, short, strict=True)]
    return dict(zip(keys, short, strict=True))


def _keys_are_data(keys: Collection[str], objects: list[Any], path: FieldPath) -> bool:
    """Whether each object has its own few keys, such as ids, so that a column a key would be mostly blank."""
    if len(keys) <= (_MOST_SPARSE_KEYS if path.steps else _MOST_SPARSE_KEYS_OF_A_ROW):
        return False
    is_sparse = len(keys) * len(objects) > _SPARSE * sum(map(len, objects))
    return is_sparse or (bool(path.keys) and len(keys) > _MOST_NESTED_KEYS)


def _in_wrapped_values(values: list[Any], path: FieldPath, keys: dict[str, str], own: str) -> list[FoundField]:
    """Objects such as {"value": 5, "source": "API"}, whose value takes their name."""
    is_annotated = own in (XML_TEXT, *TYPE_TAGS) or (
        len(keys) > 2 and known.NAMING_KEYS.isdisjoint(map(squashed, keys))
    )
    fields = []
    for key in keys:
        cells = take(values, key)
        if key == own:
            inner = path.under(key) if own == XML_TEXT else path.under(key).opening(key)
        else:
            inner = _under(path, key, cells, keys)
            inner = replace(inner, is_metadata=True) if is_annotated and squashed(key) not in known.UNITS else inner
        fields += fields_at(cells, inner)
    return fields


def _variant_tags(objects: list[Any], path: FieldPath) -> list[str]:
    """The tags, where each object is like {"type": "date", "date": ...} and has no other tag's key."""
    if not all(type(tag := each.get("type")) is str and tag != "type" and tag in each for each in objects):
        return []
    tags = dict.fromkeys(each["type"] for each in objects)
    is_exclusive = all(each[key] is None or key == each["type"] for each in objects for key in each if key in tags)
    is_wrapper = bool(path.keys) and max(map(len, objects)) <= _WIDEST_TAGGED
    return list(tags) if is_exclusive and (is_wrapper or len(tags) > 1) else []


def _in_variants(values: list[Any], path: FieldPath, keys: dict[str, str], tags: list[str]) -> list[FoundField]:
    """The tagged values as one field. Where their tags differ, `type` says what each is, and is no mere metadata."""
    beside = replace(path, is_metadata=True) if path.keys and len(tags) == 1 else path
    fields = []
    for key in (key for key in keys if key not in tags):
        cells = take(values, key)
        fields += fields_at(cells, _under(beside, key, cells, keys))
    ways = ", ".join(path.under(tag).jmespath for tag in tags)
    tagged = replace(path, keys=path.keys or ("content",)).opening(*tags)
    return fields + _unwrapped(values, tagged, Unwrap.TAGGED, ways if len(tags) == 1 else f"not_null({ways})")


def _rich_text(values: list[Any], path: FieldPath, words_path: str) -> list[FoundField]:
    """Its words, and beside them the whole of it, so that its styles and links are not dropped."""
    markup = replace(path, keys=(*path.keys, "markup"), is_metadata=True, is_label=False)
    return [*_unwrapped(values, path, Unwrap.RICH_TEXT, words_path), field_of(values, markup)]


def _in_lists(values: list[Any], path: FieldPath) -> list[FoundField] | None:
    lists = [each for each in values if type(each) is list]
    items, lengths = items_of(lists), set(map(len, lists))
    if set(map(type, items)) != {dict}:
        if path.keys and len(lists) == len(values) > 1 and len(lengths) == 1 and _is_a_tuple(lists[0]):
            return _by_position(values, path, len(lists[0]))
        return fields_at(take(values, 0), path.as_a_list().then(0, path.jmespath)) if lengths == {1} else None
    if is_rich_text(items):
        return _rich_text(values, path, f"{path.jmespath}[].plain_text")
    keys = pair_keys(items[0])
    if keys and all(not each or (are_pairs(each) and pair_keys(each[0]) == keys) for each in lists):
        return _in_pairs(values, path, *keys)
    if max(lengths) == 1:
        return fields_at(take(values, 0), path.as_a_list().then(0, f"{path.jmespath}[]"))
    return _in_each_item(values, items, path)


def _is_a_tuple(cells: list[Any]) -> bool:
    """Whether a short list mixes text and numbers, as [time, "value"] does: each place in it is a field."""
    kinds = set(map(type, cells))
    return len(cells) <= _WIDEST_TUPLE and str in kinds and not kinds.isdisjoint(NUMBERS)


def _in_each_item(values: list[Any], items: list[Any], path: FieldPath) -> list[FoundField]:
    """A field for each key of the lists' items, whose cells are lists."""
    start = replace(path, steps=(), jmespath="", keys=path.keys or ("value",), is_label=False).as_a_list()
    fields = []
    for field in fields_at(items, start):
        inner = field.path
        # A pipe would end the projection, and give the first item's value alone.
        way = f"not_null({inner.jmespath})" if " | " in inner.jmespath else inner.jmespath
        jmespath = f"{path.jmespath}[].{way}" if way else f"{path.jmespath}[]"
        whole = replace(inner, steps=(*path.steps, EachItem(inner.steps)), jmespath=jmespath)
        fields.append(field_of(regroup(field.values, values), whole))
    return fields


def _in_pairs(values: list[Any], path: FieldPath, name_key: str, value_key: str) -> list[FoundField]:
    objects = take(values, Unwrap.PAIRS)
    pivoted = path.then(Unwrap.PAIRS, path.jmespath).opening(f"{name_key}={value_key}")
    filled = [each for each in objects if isinstance(each, dict)]
    keys = keys_of(filled)
    if _keys_are_data(keys, filled, pivoted):
        return [field_of(objects, pivoted)]
    if len(values) > 1 and len(path.keys) == 1 and squashed(path.keys[0]) in known.WRAPPERS:
        pivoted = replace(pivoted.opening(*path.keys), keys=(), wrapper=path.keys[0])
    fields = []
    for key in keys:
        literal = key.replace("'", "\\'")
        jmespath = f"{path.jmespath}[?{path_text([name_key])}=='{literal}'].{path_text([value_key])} | [0]"
        fields += fields_at(take(objects, key), pivoted.then(key, jmespath, key))
    return fields
