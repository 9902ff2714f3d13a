"""A query that the engine refused: mending it, or else saying what would work."""

import re

from shaper.errors import CallStopped, nearest
from shaper.held.sql.binding import unit_column
from shaper.held.sql.column_types import type_text, typed
from shaper.held.sql.engine import QueryRefused
from shaper.held.sql.sources import Mistake, Read
from shaper.held.sql.spelling import with_members, with_quotes
from shaper.held.sql.statements import NO_SUCH_TABLE, WRAPPED
from shaper.held.tables import HeldTable
from shaper.render.notices import POSITION, sql_name
from shaper.values.plain import dump_json

_LONGEST_EXAMPLE = 30
_ENGINE_ONLY = re.compile(r"\s*(?:LINE \d+:|Candidate (?:bindings|functions):).*", re.DOTALL)
_QUOTED_NAME = re.compile(r'(?:column|named|key|table) "([^"]+)"')


def mended(sql: str, read: list[Read]) -> str:
    """The query with the quotes that its names need, and with each `owner.*` spelt out."""
    columns = dict.fromkeys(column.name for each in read for column in each.table.columns)
    return with_members(with_quotes(sql, _names(read)), columns)


def mistake(refusal: QueryRefused, read: list[Read]) -> Mistake:
    """The engine's message, less its suggestions, which know only the columns that were loaded."""
    if NO_SUCH_TABLE in str(refusal):
        return Mistake(CallStopped("bad_arguments", "sql_with_no_table"), read)
    message = WRAPPED.sub(r"\1", _ENGINE_ONLY.sub("", str(refusal)))
    unknown = _QUOTED_NAME.search(message) if message.startswith("Binder") else None
    close = unknown and nearest(unknown[1], _names(read))
    phrase = "sql_nearest" if unknown and close and close.lower() != unknown[1].lower() else "as_sent"
    return Mistake(CallStopped("bad_arguments", phrase, text=message, name=close), read)


def typed_columns(table: HeldTable) -> list[str]:
    """Each column's name and type, as a query would write them, with any value that keeps it from being numbers."""
    listed = []
    for column in table.columns:
        found = typed(column.read(table.rows), computes=True)
        reason = f" ({dump_json(found.odd_text[:_LONGEST_EXAMPLE])})" if found.odd_text else ""
        listed.append(f"{sql_name(column.name)} {type_text(found.structure)}{reason}")
        listed += [f"{sql_name(unit_column(column.name, found))} VARCHAR"] if found.units else []
    return listed


def _names(read: list[Read]) -> list[str]:
    """Those of the columns, of the objects that they are in, and of the tables."""
    columns = [column.name for each in read for column in each.table.columns]
    objects = (name[:place] for name in columns for place, sign in enumerate(name) if sign == ".")
    paths = (column.path_text for each in read for column in each.table.columns if "[]." in column.path_text)
    return list(
        dict.fromkeys([POSITION, *columns, *objects, *paths, *(name for each in read for name in each.result.named)])
    )
