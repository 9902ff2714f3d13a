"""Lists inside a table's rows that are tables of their own, with each row labelled by its parent."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference.fields import Field, fields_of
from shaper.inference.tables import FoundTable, rows_under, shared_header, table_at
from shaper.inference.worth import name_worth
from shaper.inference.wrappers import Missing, are_pairs, is_rich_text, label_key, take, take_all
from shaper.paths.trails import Step, Trail, Wildcard, path_text
from shaper.tokens import rough_size
from shaper.values.inline import scalar_text
from shaper.values.names import squashed, words_of
from shaper.values.numbers import is_blank
from shaper.values.plain import OBJECTS

_FEW_PARENTS = 5
_SEARCHED_ROWS = 300
_WIDEST_WRAPPER = 12
_LARGEST_WRAPPER = 400  # characters
_LEAST_ITEMS = 3
_MOST_LABELS = 4
_NOTABLE_SHARE, _MOST_SHARE = 0.15, 0.6
_LONGEST_LABEL = 32  # characters; a longer one costs too much in every child
_SAME_KEYS = 0.5
_DEEPEST = 3


def subject_keys(value: dict[str, Any]) -> list[str]:
    """The keys of the scalars that speak of a subject, as opposed to the response that carries it."""
    return [
        key
        for key, item in value.items()
        if not isinstance(item, dict | list)
        and not is_blank(item)
        and not key.startswith("@")
        and known.ENVELOPE_WORDS.isdisjoint(words_of(key))
    ]


def only_wraps(table: FoundTable) -> bool:
    """Whether a table's rows have nothing of their own but a label or an id or two."""
    first = without_moved(replace(table, rows=table.rows[:1]))[0]
    if table.moved and rough_size(first) > _LARGEST_WRAPPER:
        return False
    subject = [key for key in subject_keys(first) if key not in table.labels] if isinstance(first, dict) else []
    are_ids = len(subject) <= 2 and all(words_of(key)[-1:] == ("id",) for key in subject)
    keeps_an_object = bool(subject and table.moved) and not OBJECTS.isdisjoint(map(type, first.values()))
    is_a_named_list = len(subject) == 1 and len(table.rows[0]) == 2 and not keeps_an_object
    return not subject or is_a_named_list or (are_ids and "id" not in map(squashed, subject))


def with_inner_tables(parent: FoundTable, depth: int = _DEEPEST) -> list[FoundTable]:
    """The table, unless it only labels the tables inside it, and then those."""
    rows = parent.rows[:_SEARCHED_ROWS]
    if not depth or not rows or not OBJECTS.issuperset(map(type, rows)):
        return [parent]
    if branch := branch_key(rows):
        return [_flattened_tree(parent, branch)]
    is_few = len(parent.rows) <= _FEW_PARENTS
    if not is_few and (len(rows[0]) > _WIDEST_WRAPPER or not only_wraps(parent)):
        return [parent]
    whole = sum(map(rough_size, rows))
    moved = [way for way, lists in _inner_lists(rows, ()) if _is_a_table(lists, whole, parent)]
    if not moved:
        return [parent]
    parent = replace(parent, moved=tuple(moved))
    fields = fields_of(without_moved(parent))
    label, names = _parent_labels(parent, fields)
    is_all_in = _fits_in_its_children(parent, fields)
    labels = {label: names} | {field.name: field.values for field in fields if is_all_in and field.place.steps}
    inner = [table for way in moved for table in _children(parent, way, labels)]
    inner = list(chain.from_iterable(with_inner_tables(table, depth - 1) for table in inner))
    if is_all_in:
        return inner
    if label.endswith("#") and len(names) > 1:
        rows = [{label: name, **row} for name, row in zip(names, parent.rows, strict=True)]
        parent = replace(parent, rows=rows, labels=(label, *parent.labels))
    return [parent, *inner]


def _inner_lists(rows: list[Any], way: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[list[Any]]]]:
    """The way to each list in the rows, and those of them that have items."""
    for key in dict.fromkeys(chain.from_iterable(rows)):
        values = take(rows, key)
        if lists := [each for each in values if type(each) is list and each]:
            yield (*way, key), lists
        elif len(way) < 2 and (objects := [each for each in values if isinstance(each, dict)]):
            yield from _inner_lists(objects, (*way, key))


def _is_a_table(lists: list[list[Any]], whole: int, parent: FoundTable) -> bool:
    first = lists[0]
    if not isinstance(first[0], dict | list) or are_pairs(first) or is_rich_text(first):
        return False
    share, items = sum(map(rough_size, lists)) / whole, sum(map(len, lists))
    if len(parent.rows) <= _FEW_PARENTS:
        return share > _NOTABLE_SHARE and items >= max(_LEAST_ITEMS, 2 * len(lists))
    # A map of groups may list the empty ones too, and then the share says nothing.
    return share > _MOST_SHARE or (
        parent.key is not None and len(lists) <= _FEW_PARENTS and len(first[0]) >= _LEAST_ITEMS
    )


def _parent_labels(parent: FoundTable, fields: list[Field]) -> tuple[str, list[Any]]:
    """The name and values of a short field that tells the parents apart, or else of their positions."""
    count = len(parent.rows)
    distinct_fields = [
        field
        for field in fields
        if field.kinds <= {str, int}
        and len(set(field.values)) == count
        and max(map(len, map(str, field.values))) <= _LONGEST_LABEL
    ]
    if best := max(
        distinct_fields, key=lambda field: (field.name in parent.labels, name_worth(field.place)), default=None
    ):
        return best.name, best.values
    return f"{_last_key(parent.trail)}#", list(range(1, count + 1))


def without_moved(table: FoundTable) -> list[Any]:
    """A table's rows without the lists that are tables of their own."""
    rows = table.rows
    for way in table.moved:
        rows = [_without(row, way) for row in rows]
    return rows


def _without(value: Any, way: Trail) -> Any:
    if not isinstance(value, dict) or way[0] not in value:
        return value
    if len(way) > 1:
        inner = _without(value[way[0]], way[1:])
        return {key: inner if key == way[0] else item for key, item in value.items() if key != way[0] or inner != {}}
    return {key: item for key, item in value.items() if key != way[0] or type(item) is not list or not item}


def _fits_in_its_children(parent: FoundTable, fields: list[Field]) -> bool:
    """Whether every parent has children, and so little besides that each child can carry it."""
    if len(parent.moved) > 1 or not all(type(each) is list and each for each in take_all(parent.rows, parent.moved[0])):
        return False
    is_bare = not any(without_moved(parent))
    return is_bare or (len(fields) <= _MOST_LABELS and not any(Missing in field.kinds for field in fields))


def _children(parent: FoundTable, way: tuple[str, ...], labels: dict[str, list[Any]]) -> Iterator[FoundTable]:
    """One table of all the parents' items; or one for each parent, where they are few and their items are unlike.

    Each row gets its parent's `labels`, of which the first tells the parents apart.
    """
    label = next(iter(labels))
    lists = [each if type(each) is list else [] for each in take_all(parent.rows, way)]
    is_map, is_grid = parent.key is not None, len(lists) > 1 and len(set(map(len, lists))) == 1
    inside: Trail = () if is_map and way == ("value",) else way
    shapes = [set(items[0]) if isinstance(items[0], dict) else set() for items in lists if items]
    are_unlike = len(set.intersection(*shapes)) < _SAME_KEYS * max(map(len, shapes))
    apart = len(lists) == 1 or (are_unlike and len(lists) <= _FEW_PARENTS and Wildcard.ITEMS not in parent.trail)
    for group in [[index] for index in range(len(lists)) if lists[index]] if apart else [list(range(len(lists)))]:
        own: Step = parent.rows[group[0]][parent.key] if is_map else group[0]
        trail = (*parent.trail, own if apart else Wildcard.VALUES if is_map else Wildcard.ITEMS, *inside)
        rows = [item for index in group for item in lists[index]]
        header, filled = None, [index for index in group if lists[index]]
        if set(map(type, rows)) == {list} and not is_map:
            header = shared_header([parent.rows[index] for index in filled], way, max(map(len, rows)))
        rows = rows_under(header[1], rows) if header else list(map(_as_object, rows))
        added: dict[str, Iterable[Any]] = {}
        taken = set(chain.from_iterable(rows))
        for name, values in labels.items():
            if len(lists) > 1 or not name.endswith("#"):
                own_name = f"{_last_key(parent.trail)}.{name}" if name in taken else name
                added[own_name] = [values[index] for index in group for _ in lists[index]]
        pinned = list(added)[:1]
        if is_grid and label.endswith("#") and not apart:
            pinned.append(f"{way[-1]}#")
            added[pinned[-1]] = [place for items in lists for place in range(1, len(items) + 1)]
        if added:
            rows = [
                dict(zip(added, cells, strict=True)) | row for row, *cells in zip(rows, *added.values(), strict=True)
            ]
        names_path = header and f"{parent.path} | {path_text([filled[0]])}.{header[0]}"
        yield replace(
            table_at(trail, rows), column_names=names_path, labels=tuple(pinned), paging_from=len(parent.trail) + 1
        )


def _as_object(item: Any) -> dict[str, Any]:
    if type(item) is list:
        return {f"col{index}": cell for index, cell in enumerate(item)}
    return item if isinstance(item, dict) else {"value": item}


def _last_key(trail: Trail) -> str:
    return next((step for step in reversed(trail) if isinstance(step, str)), "row")


def branch_key(rows: list[Any]) -> str | None:
    """The key under which the rows of a tree hold more rows like themselves."""
    for row in rows[:_WIDEST_WRAPPER]:
        for key, items in row.items():
            if (
                type(items) is list
                and items
                and isinstance(items[0], dict)
                and len(row) > 2
                and len(items[0].keys() & row.keys()) >= len(row) - 1
            ):
                return str(key)
    return None


def _flattened_tree(table: FoundTable, branch: str) -> FoundTable:
    """Every node, level by level, with the way to it."""
    label, way_key = label_key(table.rows[0]), "parent_path"
    nodes = [(row, "") for row in table.rows]
    for index, (node, way) in enumerate(nodes):  # it grows as it is read
        items = node.get(branch) if isinstance(node, dict) else None
        name = scalar_text(node[label]) if items and label and type(node.get(label)) in (str, int) else f"#{index + 1}"
        nodes += [(item, f"{way}/{name}" if way else name) for item in items] if type(items) is list else []
    rows = [{way_key: way or None, **_without(_as_object(node), (branch,))} for node, way in nodes]
    return replace(table, rows=rows, labels=(*table.labels, way_key))
