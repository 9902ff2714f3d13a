"""The fields of a set of rows: every value inside any of them, flattened into columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.embedded import json_in
from shaper.inference import vocabulary as known
from shaper.inference.wrappers import (
    MISSING,
    NOTHING,
    EachItem,
    Step,
    Steps,
    Unwrap,
    are_pairs,
    columns_of_like,
    date_from_parts,
    is_rich_text,
    is_typed_cell,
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
from shaper.values.plain import OBJECTS, distinct

_DEEPEST = 3  # levels of things inside things; an object below that is one value
_LONGEST_WAY = 10
_LEAST_FACTS = 6
_WIDEST_TAGGED = 4
_WIDEST_TUPLE = 4
# Objects with more keys than this between them, of which each has few, use their keys as data.
_MOST_SPARSE_KEYS, _MOST_SPARSE_KEYS_OF_A_ROW, _SPARSE = 40, 500, 5
_MOST_KEYS_OF_A_PART = 250
_MAY_HOLD_FIELDS = OBJECTS | {list, str}
_XML_PREFIX = re.compile(r"^@?(?:[a-z]{1,4}|ns[0-9]{1,2}):(?=[A-Za-z])|^@(?=\w+$)")


class Place(Struct, frozen=True):
    """Where a value is in a row, and what it is called."""

    steps: Steps = ()
    path: str = ""  # the steps as JMESPath
    keys: tuple[str, ...] = ()  # the parts of its name
    wrappers: tuple[str, ...] = ()  # the keys on the way that its name leaves out
    is_trimming: bool = False  # it only accompanies a wrapped value, as its source or its style
    lifted: int = 0  # the keys of its name under which the row keeps most of its own facts
    is_label: bool = False  # it names the object that holds it
    is_beside_a_label: bool = False

    @property
    def depth(self) -> int:
        """How far it is from the row's own facts."""
        return max(len(self.keys) - 1 - self.is_label - self.lifted, 0)

    @property
    def is_derived(self) -> bool:
        """Whether it is computed, so that nothing of the response is missing where it is not shown."""
        return self.steps[-1:] == (Unwrap.LENGTH,)

    def then(self, step: Step, path: str, *keys: str) -> "Place":
        return Place((*self.steps, step), path, self.keys + keys, self.wrappers, self.is_trimming, self.lifted)

    def under_its_wrapper(self) -> "Place":
        """The same place, named with the wrapper that it is in. That makes it no further from the row's own facts."""
        wrapper = self.wrappers[-1:]
        return replace(self, keys=wrapper + self.keys, lifted=self.lifted + len(wrapper))

    def under(self, key: str | int, *keys: str) -> "Place":
        step = _step_text(key)
        return self.then(key, f"{self.path}.{step}" if self.path and isinstance(key, str) else self.path + step, *keys)


@lru_cache(maxsize=8192)
def _step_text(key: str | int) -> str:
    return path_text([key])


class Field(Struct, frozen=True):
    name: str
    place: Place
    values: list[Any]  # one a row, MISSING where the row lacks it
    kinds: set[type]

    def column(self) -> Column:
        column = Column(self.name, lambda row: column.read([row])[0])
        column.path_text, column.read = self.place.path or "@", partial(_read, self.place.steps)
        return column


def _read(steps: Steps, rows: list[Any]) -> list[Any]:
    return without_missing(take_all(rows, steps))


def every_column(rows: list[Any]) -> list[Column]:
    """A column for each field of plain rows, under the name that a text gives it."""
    return [field.column() for field in fields_of(rows)]


def fields_of(rows: list[Any]) -> list[Field]:
    kinds = set(map(type, rows))
    if kinds == {list} and (width := max(map(len, rows))) and width * len(rows) <= 2 * sum(map(len, rows)):
        cells = (fields_at(take(rows, index), Place().under(index, f"col{index}")) for index in range(width))
        return named(chain.from_iterable(cells))
    return named(fields_at(rows, Place())) if rows else []


def named(fields: Iterable[Field]) -> list[Field]:
    """The fields under distinct names. Of two that would share one, the wrapped one keeps its wrappers."""
    listed = list(fields)
    uses = Counter((field.place.keys, field.place.is_trimming) for field in listed)
    places = [
        field.place.under_its_wrapper() if uses[field.place.keys, field.place.is_trimming] > 1 else field.place
        for field in listed
    ]
    order = sorted(range(len(places)), key=lambda index: places[index].is_trimming)  # a trimming takes the suffix
    named_in_order = zip(order, distinct(".".join(places[index].keys) or "value" for index in order), strict=True)
    names = [name for _, name in sorted(named_in_order)]
    return [
        Field(name, place, field.values, field.kinds) for name, place, field in zip(names, places, listed, strict=True)
    ]


def fields_at(values: list[Any], place: Place) -> Iterator[Field]:
    """The fields inside a column of values, as yet unnamed."""
    kinds = set(map(type, values))
    present = kinds - NOTHING
    inner = None
    if not present.isdisjoint(_MAY_HOLD_FIELDS) and place.depth <= _DEEPEST and len(place.steps) < _LONGEST_WAY:
        if present <= OBJECTS:
            inner = _in_objects(values, place)
        elif present == {list}:
            inner = _in_lists(values, place)
        elif present == {str}:
            inner = _in_strings(values, place)
        elif present & OBJECTS:
            inner = _in_mixed(values, place, present - OBJECTS)
    yield from inner or [Field("", place, values, kinds)]


def _unwrapped(values: list[Any], place: Place, how: Unwrap, path: str) -> list[Field]:
    return list(fields_at(take(values, how), place.then(how, path)))


def _in_mixed(values: list[Any], place: Place, other_kinds: set[type]) -> list[Field] | None:
    """The fields of the objects in a column that has other values too."""
    if other_kinds == {list}:
        return _unwrapped(values, place, Unwrap.LISTED, place.path)
    if other_kinds == {str} and any(isinstance(each, dict) and "#text" in each for each in values):
        return _unwrapped(values, place, Unwrap.ELEMENT, place.path)
    inner, others = _in_objects(values, place), take(values, Unwrap.NO_OBJECT)
    return inner and [Field("", place.then(Unwrap.NO_OBJECT, place.path), others, set(map(type, others))), *inner]


def _in_strings(values: list[Any], place: Place) -> list[Field] | None:
    first = next((each for each in values if type(each) is str and each), "")
    if first[:1] not in ("{", "[") or json_in(first) is None:
        return None
    opened = take(values, Unwrap.JSON)
    # Where only some are JSON, the others would be lost among its fields.
    is_all_json = not any(type(each) is str and each for each in opened)
    opened = [None if type(each) is str else each for each in opened]
    return list(fields_at(opened, place.then(Unwrap.JSON, f"from_json({place.path or '@'})"))) if is_all_json else None


def _in_objects(values: list[Any], place: Place) -> list[Field] | None:
    objects = values if OBJECTS.issuperset(map(type, values)) else [each for each in values if isinstance(each, dict)]
    first, columns = objects[0], columns_of_like(values) if objects is values else None
    keys = columns or dict.fromkeys(chain.from_iterable(objects))
    if (place.steps or place.keys) and keys and is_typed_cell(first) and all(map(is_typed_cell, objects)):
        return _unwrapped(values, place, Unwrap.TYPED, f"{place.path}.* | [0]".removeprefix("."))
    if place.steps and is_rich_text(first) and all(map(is_rich_text, objects)):
        return _unwrapped(values, place, Unwrap.RICH_TEXT, place.path)
    if place.steps and date_from_parts(first) and all(map(date_from_parts, objects)):
        return _unwrapped(values, place, Unwrap.DATE_PARTS, place.path)
    if _keys_are_data(keys, objects, place):
        return None
    tags = _type_tags(objects, place) if "type" in keys else []
    own = value_key(keys) if place.keys and not tags else None
    label = label_key(first) if len(place.keys) > place.lifted and not (own or tags) else None
    is_annotated = own is not None and len(keys) > 2 and known.NAMING_KEYS.isdisjoint(map(squashed, keys))
    trims = bool(place.keys) and (bool(tags) or own == "#text" or is_annotated)
    fields: list[Field] = []
    for key in keys:
        cells = columns[key] if columns else take(values, key)
        if key == own:
            fields += fields_at(cells, place.under(key))
        elif key not in tags:
            inner = _inside(place, key, cells, len(keys))
            is_trimming = inner.is_trimming or (trims and squashed(key) not in known.UNITS)
            fields += fields_at(
                cells,
                replace(
                    inner, is_trimming=is_trimming, is_label=key == label, is_beside_a_label=label not in (None, key)
                ),
            )
    if tags:
        paths = ", ".join(place.under(tag).path for tag in tags)
        held = replace(place, keys=place.keys or ("content",))
        fields += _unwrapped(values, held, Unwrap.TAGGED, paths if len(tags) == 1 else f"not_null({paths})")
    return fields


def _inside(place: Place, key: str, cells: list[Any], siblings: int) -> Place:
    """The place under a key. One such as `_source`, where a row keeps its own facts, adds nothing to their names."""
    name = _XML_PREFIX.sub("", key) if ":" in key or "@" in key else key
    example = next((cell for cell in cells if cell is not MISSING), None)
    holds_facts = not place.keys and isinstance(example, dict) and squashed(key) in known.WRAPPERS
    if (
        holds_facts
        and example
        and not (key.startswith("__") or value_key(example) or (squashed(key) == "status" and label_key(example)))
    ):
        return replace(place.under(key), wrappers=(*place.wrappers, name))
    is_most_of_the_row = (
        not place.keys and isinstance(example, dict) and len(example) >= max(2 * siblings, _LEAST_FACTS)
    )
    # However large, a thing that all the rows share, such as their author, is not what each is about.
    is_its_subject = is_most_of_the_row and (len(cells) == 1 or cells.count(example) < len(cells))
    return replace(place.under(key, name), lifted=1) if is_its_subject else place.under(key, name)


def _keys_are_data(keys: Collection[str], objects: list[Any], place: Place) -> bool:
    """Whether each object has its own few keys, such as ids, so that a column a key would be mostly blank."""
    most = _MOST_SPARSE_KEYS if place.steps else _MOST_SPARSE_KEYS_OF_A_ROW
    is_sparse = len(keys) * len(objects) > _SPARSE * sum(map(len, objects))
    return len(keys) > most and (is_sparse or (len(keys) > _MOST_KEYS_OF_A_PART and bool(place.keys)))


def _type_tags(objects: list[Any], place: Place) -> list[str]:
    """The tags, where each object is like {"type": "date", "date": ...} and has no other tag's key."""
    if not all(type(tag := each.get("type")) is str and tag != "type" and tag in each for each in objects):
        return []
    tags = dict.fromkeys(each["type"] for each in objects)
    is_exclusive = all(each[key] is None or key == each["type"] for each in objects for key in each if key in tags)
    is_wrapper = bool(place.keys) and max(map(len, objects)) <= _WIDEST_TAGGED
    return list(tags) if is_exclusive and (is_wrapper or len(tags) > 1) else []


def _in_lists(values: list[Any], place: Place) -> list[Field] | None:
    lists = [each for each in values if type(each) is list]
    items = items_of(lists)
    if not items or not isinstance(items[0], dict) or not OBJECTS.issuperset(map(type, items)):
        if place.keys and len(values) > 1 and len(lists) == len(values) and _are_tuples(lists):
            cells = (place.under(index, f"col{index}") for index in range(len(lists[0])))
            return [field for index, cell in enumerate(cells) for field in fields_at(take(values, index), cell)]
        is_lone_value = set(map(len, lists)) == {1}
        return list(fields_at(take(values, 0), place.then(0, place.path))) if is_lone_value else None
    if is_rich_text(items):
        return _unwrapped(values, place, Unwrap.RICH_TEXT, f"{place.path}[].plain_text")
    if (names := pair_keys(items[0])) and all(map(are_pairs, filter(None, lists))):
        return _in_pairs(values, place, *names)
    if max(map(len, lists)) == 1:
        return list(fields_at(take(values, 0), place.then(0, f"{place.path}[]")))  # another response may have more
    fields = []
    for field in fields_at(
        items,
        Place(
            keys=place.keys or ("value",), wrappers=place.wrappers, is_trimming=place.is_trimming, lifted=place.lifted
        ),
    ):
        inner, each = field.place, regroup(field.values, values)
        # A pipe would end the projection, and give the first item's value alone.
        inner_path = f"not_null({inner.path})" if " | " in inner.path else inner.path
        path = f"{place.path}[]{'.' * bool(inner_path)}{inner_path}"
        fields.append(
            Field(
                "", replace(inner, steps=(*place.steps, EachItem(inner.steps)), path=path), each, set(map(type, each))
            )
        )
    fields = [field for field in fields if Unwrap.LENGTH not in field.place.steps[-1].steps]  # type: ignore[union-attr]
    if len(set(map(len, lists))) > 1:
        fields += fields_at(take(values, Unwrap.LENGTH), place.then(Unwrap.LENGTH, f"length({place.path})", "length"))
    return fields


def _are_tuples(lists: list[list[Any]]) -> bool:
    """Whether short lists of one length mix text and numbers, as [time, "value"] does: each place is a field."""
    kinds = set(map(type, lists[0]))
    is_mixed = str in kinds and not kinds.isdisjoint((int, float, Decimal))
    return is_mixed and len(lists[0]) <= _WIDEST_TUPLE and len(set(map(len, lists))) == 1


def _in_pairs(values: list[Any], place: Place, name_key: str, value_key: str) -> list[Field]:
    objects = take(values, Unwrap.PAIRS)
    pivoted = place.then(Unwrap.PAIRS, place.path)
    filled = [each for each in objects if isinstance(each, dict)]
    keys = dict.fromkeys(chain.from_iterable(filled))
    if _keys_are_data(keys, filled, pivoted):
        return [Field("", pivoted, objects, set(map(type, objects)))]
    if len(values) > 1 and len(place.keys) == 1 and squashed(place.keys[0]) in known.WRAPPERS:
        pivoted = replace(pivoted, keys=(), wrappers=place.wrappers + place.keys)
    fields: list[Field] = []
    for key in keys:
        literal = key.replace("'", "\\'")
        path = f"{place.path}[?{_step_text(name_key)}=='{literal}'].{_step_text(value_key)} | [0]"
        fields += fields_at(take(objects, key), pivoted.then(key, path, key))
    return fields
