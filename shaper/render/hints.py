"""The calls of read_result that a text offers."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from shaper.profile.columns import Column
from shaper.render.draft import Draft, Extent
from shaper.wording.call import Call, arguments_text

POSITION = "#"
_MOST_COLUMNS_NAMED = 8
_NEEDS_NO_QUOTES = re.compile(r"(?!\d)\w+(?:\.(?!\d)\w+)*")


def reader_call(call: Call, arguments: Mapping[str, Any], **changes: Any) -> str:
    given = {name: value for name, value in {**arguments, **changes}.items() if value}
    return f"{call.reader}({arguments_text(given)})"


def quoted(name: str) -> str:
    """A name as SQL quotes it."""
    return '"' + name.replace('"', '""') + '"'


def sql_name(name: str) -> str:
    """A name as a model should write it in a query."""
    return name if _NEEDS_NO_QUOTES.fullmatch(name) else quoted(name)


def selecting(names: Iterable[str], source: str = "t") -> str:
    return f"select {', '.join(map(sql_name, list(dict.fromkeys(names))[:_MOST_COLUMNS_NAMED]))} from {source}"


def call_for_the_cut(draft: Draft, shortened: list[tuple[Column, int]], extent: Extent, call: Call) -> str:
    """The call that gives the cells that were shortened, or else the columns that were dropped or left out."""
    table, reader, skip = draft.table, draft.notices.reader or {}, draft.notices.position.skip
    source = f"({reader['sql']})" if "sql" in reader else "t"
    names = [column.name for column, _ in shortened] or [column.name for column in table.columns[extent.columns :]]
    if not names:
        return reader_call(call, reader, sql="select … from t", offset=0)
    rows = {row for _, row in shortened}
    if len(rows) > 1:
        return reader_call(call, reader, sql=selecting([table.columns[0].name, *names], source), offset=skip)
    if table.is_record:
        cells = {column.name: values[0] for column, values in zip(table.columns, table.values, strict=True)}
        if len(names) == 1 and isinstance(cells[names[0]], list) and "path" not in reader:
            return reader_call(call, reader, path=names[0], offset=0)
        return reader_call(call, reader, sql=selecting(names, source), offset=0)
    row = min(rows, default=0)
    if table.columns[0].name == POSITION and "sql" not in reader:  # the rows are not consecutive
        reader, before = {**reader, "search": ""}, table.values[0][row] - 1
    else:
        before = skip + row
    return reader_call(call, reader, sql=f"{selecting(names, source)} limit 1 offset {before}", offset=0)
