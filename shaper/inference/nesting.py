"""Lists inside a table's rows that are tables of their own, with each row labelled by its parent."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference.fields import FoundField, fields_of
from shaper.inference.ranking import name_worth
from shaper.inference.tables import FoundTable, Header, header_of, headers_in, rows_under, table_at
from shaper.inference.wrappers import Missing, are_pairs, is_rich_text, label_key, take_all
from shaper.paths.trails import Trail, Wildcard, keys_in, path_text
from shaper.tokens import rough_size
from shaper.values.inline import scalar_text
from shaper.values.names import squashed, words_of
from shaper.values.numbers import is_blank
from shaper.values.plain import distinct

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
_BRANCHES = re.compile("child|replies|하위", re.IGNORECASE)

Keys = tuple[str, ...]
Labels = dict[str, list[Any]]  # the values that each parent gives to its children; the first tells the parents apart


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
    keeps_an_object = bool(subject and table.moved) and dict in map(type, first.values())
    is_a_named_list = len(subject) == 1 and len(table.rows[0]) == 2 and not keeps_an_object
    return not subject or is_a_named_list or (are_ids and "id" not in map(squashed, subject))


def with_inner_tables(parent: FoundTable, depth: int = _DEEPEST) -> list[FoundTable]:
    """The table, unless it only labels the tables inside it, and then those."""
    rows = parent.rows[:_SEARCHED_ROWS]
    if not depth or set(map(type, rows)) != {dict}:
        return [parent]
    if branch := branch_key(rows):
        return [_flattened_tree(parent, branch)]
    if not (moved := _lists_to_move(parent, rows)):
        return [parent]
    parent = replace(parent, moved=tuple(moved))
    fields = fields_of(without_moved(parent))
    label, names = _parent_labels(parent, fields)
    is_all_in = _fits_in_its_children(parent, fields)
    labels = {label: names} if is_all_in or len(names) > 1 else {}  # a lone parent needs no telling apart
    labels |= {field.name: field.values for field in fields if is_all_in and field.path.steps}
    inner = [table for way in moved for table in _children(parent, way, labels)]
    inner = list(chain.from_iterable(with_inner_tables(table, depth - 1) for table in inner))
    if is_all_in:
        return inner
    if label.endswith("#") and len(names) > 1:
        rows = [{label: name, **row} for name, row in zip(names, parent.rows, strict=True)]
        parent = replace(parent, rows=rows, labels=(label, *parent.labels))
    return [parent, *inner]


def _lists_to_move(parent: FoundTable, rows: list[Any]) -> list[Keys]:
    if headed := [way for way, _ in _inner_lists(rows[:1], ()) if _own_header(rows[0], way)]:
        return headed
    if len(parent.rows) > _FEW_PARENTS and (len(rows[0]) > _WIDEST_WRAPPER or not only_wraps(parent)):
        return []
    whole = sum(map(rough_size, rows))
    return [way for way, lists in _inner_lists(rows, ()) if _is_a_table(lists, whole, parent)]


def _inner_lists(rows: list[Any], way: Keys) -> Iterator[tuple[Keys, list[list[Any]]]]:
    """The way to each list in the rows, and those of them that have items."""
    by_key: dict[str, list[Any]] = {}
    for key, item in chain.from_iterable(map(dict.items, rows)):
        if item and type(item) in (list, dict):
            by_key.setdefault(key, []).append(item)
    for key, values in by_key.items():
        if lists := [each for each in values if type(each) is list]:
            yield (*way, key), lists
        elif len(way) < 2:
            yield from _inner_lists(values, (*way, key))


def _own_header(row: Any, way: Keys) -> Header | None:
    """The header that a row has for the positional rows inside it."""
    [lines] = take_all([row], way)
    if type(lines) is not list or not lines or type(lines[0]) is not list:
        return None
    [holder] = take_all([row], way[:-1])
    return header_of(lines, way, headers_in(row, ()) | headers_in(holder, way[:-1]))


def _is_a_table(lists: list[list[Any]], whole: int, parent: FoundTable) -> bool:
    first = lists[0]
    if not isinstance(first[0], dict | list) or are_pairs(first) or is_rich_text(first):
        return False
    share, items = sum(map(rough_size, lists)) / whole, sum(map(len, lists))
    if len(parent.rows) <= _FEW_PARENTS:
        return share > _NOTABLE_SHARE and items >= max(_LEAST_ITEMS, 2 * len(lists))
    # A map of groups may list the empty ones too, and then the share says nothing.
    is_a_sparse_map = parent.key is not None and len(lists) <= _FEW_PARENTS and len(first[0]) >= _LEAST_ITEMS
    return share > _MOST_SHARE or is_a_sparse_map


def _parent_labels(parent: FoundTable, fields: list[FoundField]) -> tuple[str, list[Any]]:
    """The name and values of a short field that tells the parents apart, or else of their positions."""
    count = len(parent.rows)
    unique = [
        field
        for field in fields
        if field.kinds <= {str, int}
        and len(set(field.values)) == count
        and max(map(len, map(str, field.values))) <= _LONGEST_LABEL
    ]
    best = max(unique, key=lambda field: (field.name in parent.labels, name_worth(field.path)), default=None)
    return (best.name, best.values) if best else (f"{_last_key(parent.trail)}#", list(range(1, count + 1)))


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
    return {key: item for key, item in value.items() if key != way[0] or type(item) is not list}


def _fits_in_its_children(parent: FoundTable, fields: list[FoundField]) -> bool:
    """Whether every parent has children, and so little besides that each child can carry it."""
    if len(parent.moved) > 1 or not all(type(each) is list and each for each in take_all(parent.rows, parent.moved[0])):
        return False
    is_bare = not any(without_moved(parent))
    is_little = len(fields) <= _MOST_LABELS and all(field.kinds.isdisjoint((Missing, list, dict)) for field in fields)
    return is_bare or is_little


def _children(parent: FoundTable, way: Keys, labels: Labels) -> Iterator[FoundTable]:
    """One table of all the parents' items; or one for each parent, where they differ in their keys or their header."""
    lists = {at: items for at, items in enumerate(take_all(parent.rows, way)) if type(items) is list and items}
    headers = {at: _own_header(parent.rows[at], way) for at in lists}
    has_one_header = len({header and tuple(header.names) for header in headers.values()}) == 1
    inside = () if parent.key and way == ("value",) else way
    has_a_path_to_each = Wildcard.ITEMS not in parent.trail
    if len(parent.rows) == 1 or (has_a_path_to_each and (not has_one_header or _are_few_and_unlike(parent, lists))):
        for at, items in lists.items():
            trail = (*parent.trail, parent.rows[at][parent.key] if parent.key else at, *inside)
            yield _child_table(parent, trail, {at: items}, headers[at], labels)
    else:
        trail = (*parent.trail, Wildcard.VALUES if parent.key else Wildcard.ITEMS, *inside)
        yield _child_table(parent, trail, lists, next(iter(headers.values())) if has_one_header else None, labels)


def _are_few_and_unlike(parent: FoundTable, lists: dict[int, list[Any]]) -> bool:
    keys = [set(items[0]) if isinstance(items[0], dict) else set() for items in lists.values()]
    return len(parent.rows) <= _FEW_PARENTS and len(set.intersection(*keys)) < _SAME_KEYS * max(map(len, keys))


def _child_table(
    parent: FoundTable, trail: Trail, lists: dict[int, list[Any]], header: Header | None, labels: Labels
) -> FoundTable:
    """The items of these parents, by the parents' positions, each with its parent's labels."""
    rows = list(chain.from_iterable(lists.values()))
    rows = rows_under(header.names, rows) if header else list(map(_as_object, rows))
    taken = set(chain.from_iterable(rows))
    added: Labels = {}
    for name, values in labels.items():
        if len(parent.rows) > 1 or not name.endswith("#"):
            own_name = distinct([*taken, *added, f"{_last_key(parent.trail)}.{name}" if name in taken else name])[-1]
            added[own_name] = [values[at] for at, items in lists.items() for _ in items]
    pinned = list(added)[:1]
    is_a_matrix = len(lists) > 1 and len(set(map(len, lists.values()))) == 1 and pinned[0].endswith("#")
    if is_a_matrix:
        pinned.append(f"{_last_key(trail)}#")
        added[pinned[-1]] = [place for items in lists.values() for place in range(1, len(items) + 1)]
    if added:
        rows = [dict(zip(added, cells, strict=True)) | row for row, *cells in zip(rows, *added.values(), strict=True)]
    first = next(iter(lists))
    to_the_parent = path_text([parent.rows[first][parent.key] if parent.key else first])
    names = header and f"{parent.path} | {to_the_parent}.{header.path}"
    return replace(table_at(trail, rows), column_names=names, labels=tuple(pinned), paging_from=len(parent.trail) + 1)


def _as_object(item: Any) -> dict[str, Any]:
    if type(item) is list:
        return {f"col{index}": cell for index, cell in enumerate(item)}
    return item if isinstance(item, dict) else {"value": item}


def _last_key(trail: Trail) -> str:
    return next(reversed(keys_in(trail)), "row")


def branch_key(rows: list[Any]) -> str | None:
    """The key under which the rows of a tree hold more rows like themselves."""
    for row in rows[:_WIDEST_WRAPPER]:
        for key, items in row.items() if len(row) > 2 else ():
            child = items[0] if type(items) is list and items and _BRANCHES.search(key) else None
            if type(child) is dict and len(child.keys() & row.keys()) >= len(row) - 1:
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
