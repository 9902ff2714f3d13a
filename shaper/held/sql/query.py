"""One query, from its text to its rows."""

import re
from typing import Any

from msgspec import Struct

from shaper.errors import CallStopped
from shaper.held.opened import Opened
from shaper.held.sql.binding import Binding, Source
from shaper.held.sql.column_types import widened
from shaper.held.sql.engine import POOL, Engine, QueryRefused
from shaper.held.sql.mistakes import mended, mistake
from shaper.held.sql.rows import cautions, columns_of
from shaper.held.sql.sources import MOST_PARTS_OF_A_NAME, Read
from shaper.held.sql.spelling import with_quotes, without_ends
from shaper.held.sql.statements import statements
from shaper.held.sql.syntax import Name, Syntax, read_syntax
from shaper.held.tables import MAIN
from shaper.pipeline.held_result import HANDLE

_MOST_CHARS = 10_000
_MOST_TABLES = 8
_HINT_AS_IT_STANDS = re.compile(r"^select (?:…|\.\.\.) ", re.IGNORECASE)


class Query(Struct, frozen=True):
    sql: str  # as it is run, which may be with more quotes than it was sent with
    syntax: Syntax

    @property
    def handles(self) -> list[str]:
        """The handles among its tables. One in a string or a comment is only text."""
        return [name[0] for name in self.syntax.held_tables if HANDLE.fullmatch(name[0])]


class Rows(Struct, frozen=True):
    columns: dict[str, list[Any]]
    count: int  # of all the rows of the answer
    read: list[Read]
    cautions: list[str]


def parse(sql: str, result: Opened, path: str) -> Query:
    """Raises Mistake or CallStopped unless it is one SELECT. `path` is that of the part which it is to read."""
    if len(sql) > _MOST_CHARS:
        raise CallStopped("bad_arguments", "sql_too_long", chars=_MOST_CHARS)
    sql = without_ends(sql.encode(errors="replace").decode().replace("\0", " "))
    with POOL.engine() as engine:
        try:
            return _parse(sql := _HINT_AS_IT_STANDS.sub("select * ", sql), engine)
        except QueryRefused:
            read = [Read(table.name, table, result) for table in result.tables_at(path)]
            try:
                return _parse(mended(sql, read), engine)
            except QueryRefused as refusal:
                raise mistake(refusal, read[:1]) from None


def run(query: Query, read: dict[Name, Read], offset: int, room: int) -> Rows:
    """About `room` characters of the answer, from `offset` on. `read` has the table for each name."""
    with POOL.engine() as engine:
        try:
            return _run(query, read, engine, offset, room)
        except QueryRefused as refusal:
            # Quotes are added only now, so that a query that is right as it stands keeps its meaning.
            if (sql := mended(query.sql, list(read.values()))) == query.sql:
                raise mistake(refusal, list(read.values())) from None
            try:
                return _run(_parse(sql, engine), read, engine, offset, room)
            except QueryRefused as again:
                raise mistake(again, list(read.values())) from None


def _parse(sql: str, engine: Engine) -> Query:
    syntax = read_syntax(engine.ask("parse", sql))
    if syntax.lacks_from:  # or count(*) would be 1
        sql = f"from {MAIN} {sql}"
        syntax = read_syntax(engine.ask("parse", sql))
    dotted = [".".join(table.name) for table in syntax.tables if len(table.name) > MOST_PARTS_OF_A_NAME]
    if dotted:
        syntax = read_syntax(engine.ask("parse", sql := with_quotes(sql, dotted)))
    if len(syntax.held_tables) > _MOST_TABLES:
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
    distinct = list({id(each.table): each for each in read.values()}.values())
    notes = cautions(binding, plan.words) if plan else []
    return Rows(columns_of(reply, query.syntax, binding), reply["count"], distinct, notes)
