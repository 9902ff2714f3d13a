"""One query, from its text to its rows."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from msgspec import Struct

from shaper.errors import CallStopped, nearest
from shaper.held.opened import Opened
from shaper.held.sql.answer import cautions, columns_of
from shaper.held.sql.binding import Binding, Source, unit_column
from shaper.held.sql.column_types import type_text, typed, widened
from shaper.held.sql.engine import POOL, Engine, QueryRefused
from shaper.held.sql.spelling import with_members, with_quotes, without_ends
from shaper.held.sql.statements import WRAPPED, statements
from shaper.held.sql.syntax import Name, Syntax, read_syntax
from shaper.held.tables import MAIN, HeldTable
from shaper.pipeline.held_result import HANDLE
from shaper.render.hints import POSITION, sql_name
from shaper.values.names import squashed
from shaper.values.plain import dump_json

MOST_SQL_CHARS = 10_000
_MOST_TABLES = 8
_LONGEST_EXAMPLE = 30
_MOST_PARTS_OF_A_NAME = 2  # the engine takes a third for a database
_ENGINE_ONLY = re.compile(r"\s*(?:LINE \d+:|Candidate (?:bindings|functions):).*", re.DOTALL)
_QUOTED_NAME = re.compile(r'(?:column|named|key|table) "([^"]+)"')


class Query(Struct, frozen=True):
    sql: str  # as it is run, which may be with more quotes than it was sent with
    syntax: Syntax

    @property
    def handles(self) -> list[str]:
        """The handles among its tables. One in a string or a comment is only text."""
        names = (table.name[0] for table in self.syntax.tables if table.name[0].lower() not in self.syntax.relations)
        return list(dict.fromkeys(filter(HANDLE.fullmatch, names)))


class Read(Struct, frozen=True):
    """A table that a query read, and the result that it is in."""

    name: str
    table: HeldTable
    result: Opened


class Rows(Struct, frozen=True):
    columns: dict[str, list[Any]]
    count: int  # of all the rows of the answer
    read: list[Read]
    cautions: list[str]


class Mistake(Exception):
    """A query that cannot be run, with the tables whose columns may help to correct it."""

    def __init__(self, why: CallStopped, read: list[Read]) -> None:
        self.why, self.read = why, read


def parse(sql: str, result: Opened, path: str) -> Query:
    if len(sql) > MOST_SQL_CHARS:
        raise CallStopped("bad_arguments", "sql_too_long", chars=MOST_SQL_CHARS)
    sql = without_ends(sql.encode(errors="replace").decode().replace("\0", " "))
    with POOL.engine() as engine:
        try:
            return _parse(sql, engine)
        except QueryRefused:
            read = [Read(table.name, table, result) for table in result.tables_at(path)]
            try:
                return _parse(_mended(sql, read), engine)
            except QueryRefused as refusal:
                raise _mistake(refusal, read[:1]) from None


def run(query: Query, tables: Iterator[HeldTable], results: Mapping[str, Opened], offset: int, room: int) -> Rows:
    """About `room` characters of the answer, from `offset` on. `t` is one of `tables`, of the first result."""
    read = _tables(query.syntax, _likeliest(tables, query.syntax), results)
    with POOL.engine() as engine:
        try:
            return _run(query, read, engine, offset, room)
        except QueryRefused as refusal:
            # Quotes are added only now, so that a query that is right as it stands keeps its meaning.
            if (mended := _mended(query.sql, list(read.values()))) == query.sql:
                raise _mistake(refusal, list(read.values())) from None
            try:
                return _run(_parse(mended, engine), read, engine, offset, room)
            except QueryRefused as again:
                raise _mistake(again, list(read.values())) from None


def typed_columns(table: HeldTable) -> list[str]:
    """Each column's name and type, as a query would write them, with any value that keeps it from being numbers."""
    listed = []
    for column in table.columns:
        found = typed(column.read(table.rows), computes=True)
        reason = f" ({dump_json(found.odd_text[:_LONGEST_EXAMPLE])})" if found.odd_text else ""
        listed.append(f"{sql_name(column.name)} {type_text(found.structure)}{reason}")
        listed += [f"{sql_name(unit_column(column.name, found))} VARCHAR"] if found.units else []
    return listed


def _parse(sql: str, engine: Engine) -> Query:
    syntax = read_syntax(engine.ask("parse", sql))
    if syntax.lacks_from:  # or count(*) would be 1
        sql = f"from {MAIN} {sql}"
        syntax = read_syntax(engine.ask("parse", sql))
    dotted = [".".join(table.name) for table in syntax.tables if len(table.name) > _MOST_PARTS_OF_A_NAME]
    if dotted:
        syntax = read_syntax(engine.ask("parse", sql := with_quotes(sql, dotted)))
    if (
        len({table.name for table in syntax.tables if ".".join(table.name).lower() not in syntax.relations})
        > _MOST_TABLES
    ):
        raise CallStopped("bad_arguments", "sql_too_many_tables", count=_MOST_TABLES)
    return Query(sql, syntax)


def _run(query: Query, read: dict[Name, Read], engine: Engine, offset: int, room: int) -> Rows:
    plan = next(iter(read.values())).result.plan if read else None
    shared = {id(each.table): Source(each.table) for each in read.values()}
    binding = Binding(query.syntax, {name: shared[id(each.table)] for name, each in read.items()})

    def ask() -> Any:
        setup, sql = statements(query.sql, query.syntax, binding, plan.profile.timezone if plan else None)
        return engine.ask("select", setup, sql, offset, room)

    try:
        reply = ask()
    except QueryRefused as refusal:
        if not str(refusal).startswith("Out of Range"):
            raise
        for loaded in (each for each in binding.columns if each.computes):
            loaded.typed = widened(loaded.typed)
        reply = ask()
    distinct = list({id(each.table): each for each in reversed(read.values())}.values())[::-1]
    notes = cautions(binding, plan.words) if plan else []
    return Rows(columns_of(reply, query.syntax, binding), reply["count"], distinct, notes)


def _likeliest(tables: Iterator[HeldTable], syntax: Syntax) -> HeldTable:
    """The first table; unless the query reads only one, and another has the columns that the first lacks too."""
    first, own_names = next(tables), {table.alias for table in syntax.tables} | syntax.relations
    if len({table.name for table in syntax.tables}) > 1:
        return first
    names = {
        ".".join(name[1:] if len(name) > 1 and name[0].lower() in own_names else name)
        for name in (mention.name for mention in syntax.mentions)
        if name[0].lower() not in syntax.aliases
    }
    return next((table for table in chain([first], tables) if all(map(table.column, names))), first)


def _tables(syntax: Syntax, main: HeldTable, results: Mapping[str, Opened]) -> dict[Name, Read]:
    """The held table for each name that is not the query's own."""
    own, read = next(iter(results.values())), {}
    for name in dict.fromkeys(table.name for table in syntax.tables):
        if name[0] in results:
            result, path = results[name[0]], ".".join(name[1:])
            found, shown = _table_at(path, result.main, result), "" if path else name[0]
        else:
            result, path, shown = own, ".".join(name), ""
            if path.lower() in syntax.relations - {MAIN} and not own.table(path):
                continue
            found = _table_at(path, main, own)
        if found is None or len(name) > _MOST_PARTS_OF_A_NAME:
            why = CallStopped("bad_arguments", "sql_no_table", name=".".join(name))
            raise Mistake(why, [Read(main.name, main, own)])
        read[name] = Read(shown or found.name, found, result)
    return read


def _table_at(path: str, main: HeldTable, result: Opened) -> HeldTable | None:
    """The main table answers to the name of its tool too, which the label shows."""
    if path.lower() in ("", MAIN):
        return main
    try:
        return next(result.tables_at(path))
    except CallStopped:
        return main if squashed(path) == squashed(result.handle.partition(":")[0].removesuffix(".ko")) else None


def _mended(sql: str, read: list[Read]) -> str:
    columns = dict.fromkeys(column.name for each in read for column in each.table.columns)
    return with_members(with_quotes(sql, _names(read)), columns)


def _names(read: list[Read]) -> list[str]:
    """Those of the columns, of the objects that they are in, and of the tables."""
    columns = [column.name for each in read for column in each.table.columns]
    objects = (name[:place] for name in columns for place, sign in enumerate(name) if sign == ".")
    paths = (column.path_text for each in read for column in each.table.columns if "[]." in column.path_text)
    return list(
        dict.fromkeys([POSITION, *columns, *objects, *paths, *(name for each in read for name in each.result.named)])
    )


def _mistake(refusal: QueryRefused, read: list[Read]) -> Mistake:
    """The engine's message, less its suggestions, which know only the columns that were loaded."""
    message = WRAPPED.sub(r"\1", _ENGINE_ONLY.sub("", str(refusal)))
    unknown = _QUOTED_NAME.search(message) if message.startswith("Binder") else None
    close = unknown and nearest(unknown[1], _names(read))
    phrase = "sql_nearest" if unknown and close and close.lower() != unknown[1].lower() else "as_sent"
    return Mistake(CallStopped("bad_arguments", phrase, text=message, name=close), read)
