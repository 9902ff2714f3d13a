"""Which held table each table name in a query means."""

from collections.abc import Iterator, Mapping
from itertools import chain

from msgspec import Struct

from shaper.errors import CallStopped
from shaper.held.opened import Opened
from shaper.held.sql.syntax import Name, Syntax
from shaper.held.tables import MAIN, HeldTable
from shaper.values.names import squashed

MOST_PARTS_OF_A_NAME = 2  # the engine takes a third for a database


class Read(Struct, frozen=True):
    """A table that a query read, and the result that it is in."""

    name: str
    table: HeldTable
    result: Opened


class Mistake(Exception):
    """A query that cannot be run, with the tables whose columns may help to correct it."""

    def __init__(self, why: CallStopped, read: list[Read]) -> None:
        self.why, self.read = why, read


def tables_named(
    syntax: Syntax, candidates: Iterator[HeldTable], results: Mapping[str, Opened], path: str
) -> dict[Name, Read]:
    """The held table for each name that is not the query's own.

    `t` is one of the `candidates`, which are of the first result, and of its part at `path`.
    """
    own, main, read = next(iter(results.values())), _likeliest(candidates, syntax), {}
    for name in dict.fromkeys(table.name for table in syntax.tables):
        if name[0] in results:
            result, inside = results[name[0]], ".".join(name[1:])
            table = _table_at(inside, result) if inside else result.main
            found = Read(".".join(name), table, result) if table else None
        else:
            table = _table_of(name, syntax, main, own, path)
            found = Read(table.name, table, own) if table else None
        if found and len(name) <= MOST_PARTS_OF_A_NAME:
            read[name] = found
        elif not syntax.is_own(name):
            why = CallStopped("bad_arguments", "sql_no_table", name=".".join(name))
            raise Mistake(why, [Read(main.name, main, own)])
    return read


def _likeliest(tables: Iterator[HeldTable], syntax: Syntax) -> HeldTable:
    """The first table; unless the query reads only one, and another has the columns that the first lacks too."""
    first, own_names = next(tables), {table.alias for table in syntax.tables} | syntax.relations
    if len(syntax.held_tables) > 1:
        return first
    names = {
        ".".join(name[1:] if len(name) > 1 and name[0].lower() in own_names else name)
        for name in (mention.name for mention in syntax.mentions)
        if name[0].lower() not in syntax.aliases
    }
    return next((table for table in chain([first], tables) if all(map(table.column, names))), first)


def _table_at(path: str, result: Opened) -> HeldTable | None:
    try:
        return next(result.tables_at(path))
    except CallStopped:
        return None


def _table_of(name: Name, syntax: Syntax, main: HeldTable, result: Opened, path: str) -> HeldTable | None:
    """A name of the query's own may stand for a held table too, as in `with t as (select … from t)`."""
    text, tool = ".".join(name), result.handle.partition(":")[0].removesuffix(".ko")
    if text.lower() == MAIN:
        return main
    if syntax.is_own(name):
        found = result.table(text)
    else:
        found = (result.table_in(path, text) if path else None) or _table_at(text, result)
    return found or (main if squashed(text) == squashed(tool) else None)  # the label shows the tool's name
