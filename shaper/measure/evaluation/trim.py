"""A saved response cut down to its first rows."""

import copy
from typing import Any

from shaper.decoding.position import Layout
from shaper.paths.path import Path
from shaper.profile.plan import Plan


def first_rows(data: Any, layout: Layout | Plan, count: int) -> Any:
    """A copy of plain `data` with `count` rows. With none, its total and its sign of more are cleared too."""
    assert layout.rows
    data = copy.deepcopy(data)
    rows = layout.rows.get(data)
    if type(rows) is dict and layout.key:
        for key in list(rows)[count:]:
            del rows[key]
    elif type(rows) is list and rows is layout.rows.get(data):
        del rows[count:]
    elif type(rows) is list:
        # A projection builds a new list each time, so its rows are taken out of the lists that hold them.
        _remove(data, {id(row) for row in rows[count:] if type(row) in (dict, list)})
    if not count:
        _clear(data, layout.total, 0)
        _clear(data, layout.next, None)
    return data


def _remove(value: Any, unwanted: set[int]) -> bool:
    """Whether a list under `value` lost all its items. What held only those rows goes with them."""
    if type(value) is dict:
        return any([_remove(item, unwanted) for item in value.values()])  # noqa: C419
    if type(value) is not list or not value:
        return False
    value[:] = [
        item for item in value if id(item) not in unwanted and not (_remove(item, unwanted) and type(item) is dict)
    ]
    return not value


def _clear(data: Any, path: Path | None, blank: int | None) -> None:
    for *steps, last in filter(None, path.reads if path else ()):
        holder = data
        try:
            for step in steps:
                holder = holder[step]
            holder[last] = False if holder[last] is True else blank
        except (LookupError, TypeError):
            continue
