"""One query, from its text to its rows: the tables that it names, the repairs that it may need, and its mistakes."""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from shaper.errors import CallStopped, nearest
from shaper.held.sql.answers import cautions, check_meaning, columns_of, whole_rows
from shaper.held.sql.columns import type_text
from shaper.held.sql.engine import POOL, Engine, QueryRefused
from shaper.held.sql.loading import NO_SUCH_TABLE, ROW_NUMBER, LoadedTable, Macros, creation, unit_column
from shaper.held.sql.operands import Operands, is_a_time
from shaper.held.sql.rewrite import Rewriter
from shaper.held.sql.syntax import (
    Name,
    Node,
    checked,
    column_node,
    cte_names,
    function_name,
    nodes_in,
    table_names,
    with_members,
    with_quotes,
    without_ends,
)
from shaper.held.tables import MAIN, HeldResult, HeldTable
from shaper.pipeline.held_result import HANDLE
from shaper.redaction.forms import MASK
from shaper.render.draft import POSITION
from shaper.render.notices import sql_name
from shaper.values.names import squashed
from shaper.values.plain import dump_json

_MOST_CHARS = 10_000
_MOST_TABLES = 8
_MOST_PARTS_OF_A_NAME = 2  # the engine takes a third for a database
_LONGEST_EXAMPLE = 30
_HINT_AS_IT_STANDS = re.compile(r"^select (?:…|\.\.\.) ", re.IGNORECASE)
_ENGINE_ONLY = re.compile(r"\s*(?:LINE \d+:|This error signals|Stack Trace:|Candidate \w+:).*", re.DOTALL)
_QUOTED_NAME = re.compile(r'(?:column|named|key|table) "([^"]+)"')
_OF_A_LIST = re.compile(r"\[\]|lambda expressions")
# With no such column, the engine answers these with its own name.
_ENGINE_NAMES = ("user", "current_user", "session_user", "current_role", "current_catalog", "current_schema")


class Select(Struct, frozen=True):
    sql: str  # as it is run, which may be with more quotes than it was sent with
    tree: Node

    @property
    def held_tables(self) -> list[Name]:
        own = cte_names(self.tree)
        return [name for name in table_names(self.tree) if ".".join(name).lower() not in own]

    @property
    def handles(self) -> list[str]:
        """The handles among its tables. One in a string or a comment is only text."""
        return [name[0] for name in self.held_tables if HANDLE.fullmatch(name[0])]


class Source(Struct, frozen=True):
    """A table that a query reads, and the result that it is in."""

    name: str
    table: HeldTable
    result: HeldResult


class Rows(Struct, frozen=True):
    columns: dict[str, list[Any]]
    count: int  # of all the rows of the answer
    sources: list[Source]
    cautions: list[str]


class QueryMistake(CallStopped):
    """A query that cannot be run, with the tables whose columns may help to correct it."""

    def __init__(self, sources: list[Source], phrase: str, /, **values: object) -> None:
        super().__init__("bad_arguments", phrase, **values)
        self.sources = sources


def parse(sql: str, result: HeldResult, path: str) -> Select:
    """Raises CallStopped unless it is one SELECT. `path` is that of the part which it is to read."""
    if len(sql) > _MOST_CHARS:
        raise CallStopped("bad_arguments", "sql_too_long", chars=_MOST_CHARS)
    sql = without_ends(sql.encode(errors="replace").decode().replace("\0", " "))
    with POOL.engine() as engine:
        try:
            return _parse(sql := _HINT_AS_IT_STANDS.sub("select * ", sql), engine)
        except QueryRefused:
            sources = [Source(table.name, table, result) for table in result.tables_at(path)]
            try:
                return _parse(_with_names_spelt_out(sql, sources), engine)
            except QueryRefused as refusal:
                raise _mistake(refusal, sources[:1]) from None


def _parse(sql: str, engine: Engine) -> Select:
    tree = checked(engine.ask("parse", sql))
    if _lacks_from(tree):  # or count(*) would be 1
        tree = checked(engine.ask("parse", sql := f"from {MAIN} {sql}"))
    if dotted := [".".join(name) for name in table_names(tree) if len(name) > _MOST_PARTS_OF_A_NAME]:
        tree = checked(engine.ask("parse", sql := with_quotes(sql, dotted)))
    if len((query := Select(sql, tree)).held_tables) > _MOST_TABLES:
        raise CallStopped("bad_arguments", "sql_too_many_tables", count=_MOST_TABLES)
    return query


def _lacks_from(tree: Node) -> bool:
    """Whether it needs rows, and does not say whose."""
    if tree.get("from_table", {}).get("type") != "EMPTY" or table_names(tree) or cte_names(tree):
        return False
    nodes = list(nodes_in(tree))
    needs_rows = any(
        function_name(node) == "count_star" or (node.get("class") in ("COLUMN_REF", "STAR") and not is_a_time(node))
        for node in nodes
    )
    return needs_rows and not any(node.get("type") == "SUBQUERY" for node in nodes)


def run(
    query: Select, tables: Iterator[HeldTable], results: Mapping[str, HeldResult], path: str, offset: int, room: int
) -> Rows:
    """About `room` characters of the answer, from `offset` on. `t` is the first of `tables`, of the first result.

    A query is repaired only once it has been refused, so that one which is right as it stands keeps its meaning.
    """
    own = next(iter(results.values()))
    sources = _sources(query, next(tables), results, path)
    with POOL.engine() as engine:
        for attempt in _attempts(query, sources, tables, own, engine):
            try:
                return attempt.rows(engine, offset, room)
            except QueryRefused as refusal:
                mistake = attempt.mistake(refusal)
    raise mistake


def _attempts(
    query: Select, sources: dict[Name, Source], others: Iterator[HeldTable], own: HeldResult, engine: Engine
) -> Iterator["_Attempt"]:
    """The query as it is; with its names spelt out; and on the one other table that has all its columns."""
    yield (attempt := _Attempt(query, sources, own))
    if (sql := _with_names_spelt_out(query.sql, list(sources.values()))) != query.sql:
        with suppress(QueryRefused):
            yield (attempt := _Attempt(_parse(sql, engine), sources, own))
    if not attempt.rewriter.unknown or [".".join(name).lower() for name in sources] != [MAIN]:
        return
    fitting: dict[int, _Attempt] = {}
    for table in others:
        on_it = dict.fromkeys(sources, Source(table.name, table, own))
        if _Attempt(query, on_it, own).knows_every_name():  # a record and its wrappers count as one
            fitting.setdefault(0 if table.is_record else id(table), _Attempt(query, on_it, own))
    yield from fitting.values() if len(fitting) == 1 else ()


class _Attempt:
    """One try at a query, on given tables."""

    def __init__(self, query: Select, sources: dict[Name, Source], own: HeldResult, *, widens: bool = False) -> None:
        self._query, self._sources, self._own = query, sources, own
        self._distinct = list({id(source.table): source for source in sources.values()}.values())
        loaded = {id(source.table): LoadedTable(source.table, own.plan.zone) for source in self._distinct}
        self._tables = {name: loaded[id(source.table)] for name, source in sources.items()}
        self._operands = Operands(Macros(self._distinct[0].table if sources else None, own.plan.zone), widens=widens)
        self.rewriter = Rewriter(query.sql, self._tables, self._operands)

    def knows_every_name(self) -> bool:
        self.rewriter.query(copy.deepcopy(self._query.tree))
        return not self.rewriter.unknown

    def rows(self, engine: Engine, offset: int, room: int) -> Rows:
        tree = copy.deepcopy(self._query.tree)
        if shown_whole := self._table_shown_whole(tree):
            # Its other columns need not be loaded. The engine pages one cell by its parts, so it gets two.
            tree["select_list"], shown_whole.numbers_rows = [column_node(ROW_NUMBER), column_node(ROW_NUMBER)], True
        relation = self.rewriter.query(tree)
        relation.load_all()
        for name in self.rewriter.unknown:
            if ".".join(name).lower() in _ENGINE_NAMES:
                raise QueryRefused(f'Binder Error: Referenced column "{name[0]}" not found in FROM clause!')
        tables = list(dict.fromkeys(self._tables.values()))
        check_meaning(self._operands.uses, tables)
        self._check_masks()
        try:
            reply = self._select(tree if tree != self._query.tree else None, engine, offset, room)
        except QueryRefused as refusal:
            if self._operands.widens or not str(refusal).startswith("Out of Range"):
                raise
            return _Attempt(self._query, self._sources, self._own, widens=True).rows(engine, offset, room)
        columns = whole_rows(reply, shown_whole.table, room) if shown_whole else columns_of(reply, relation)
        notes = cautions(self._operands.uses, tables, self._own.plan.words)
        return Rows(columns, reply["count"], self._distinct, notes)

    def _check_masks(self) -> None:
        """Equal credentials that two workers numbered under different keys would seem to differ."""
        numberings = {name: source.result.held.numbering for name, source in self._sources.items()}
        if len(set(numberings.values())) > 1:
            loaded = {name: [column.sent for column in self._tables[name].columns.values()] for name in numberings}
            if len({numberings[name] for name in loaded if f"{MASK}#" in str(loaded[name])}) > 1:
                raise CallStopped("bad_arguments", "masks_differ")

    def _table_shown_whole(self, tree: Node) -> LoadedTable | None:
        """The table of a `select * from t where … order by …`, whose rows are then known by their numbers."""
        if tree["type"] != "SELECT_NODE" or tree["cte_map"]["map"] or tree["from_table"]["type"] != "BASE_TABLE":
            return None
        star, *others = tree["select_list"]
        changes = ("columns", "relation_name", "exclude_list", "qualified_exclude_list", "replace_list", "rename_list")
        is_plain = star["class"] == "STAR" and not others and not any(map(star.get, changes))
        is_grouped = tree["group_expressions"] or tree["aggregate_handling"] != "STANDARD_HANDLING"
        terms = [order["expression"]["class"] for modifier in tree["modifiers"] for order in modifier.get("orders", ())]
        is_distinct = any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in tree["modifiers"])
        if not is_plain or is_grouped or is_distinct or {"STAR", "CONSTANT", "POSITIONAL_REFERENCE"} & {*terms}:
            return None
        table = self._tables[table_names(tree["from_table"])[0]]
        return table if len(table.table.columns) > 1 and not tree["from_table"]["column_name_alias"] else None

    def _select(self, changed: Node | None, engine: Engine, offset: int, room: int) -> Any:
        sql, macros = self._query.sql, self._operands.macros
        if changed:
            reply = engine.ask("unparse", json.dumps({"error": False, "statements": [{"node": changed}]}))
            checked(reply)  # what runs is what is checked
            sql = reply["sql"]
        names = {tuple(map(str.lower, name)): name for name in table_names(self._query.tree)}.values()
        tables = [statement for name in names for statement in creation(name, self._tables.get(name))]
        return engine.ask("select", [macros.zone_setting(), *tables, *macros.definitions], sql, offset, room)

    def mistake(self, refusal: QueryRefused) -> QueryMistake:
        lists = (path for table in self._tables.values() for each, path in table.lists.items() if each in table.named)
        if _OF_A_LIST.search(message := _ENGINE_ONLY.sub("", str(refusal))) and (path := next(lists, None)):
            return QueryMistake(self._distinct, "sql_of_a_list", text=message, query=path.unnesting)
        return _mistake(refusal, self._distinct)


def _sources(query: Select, main: HeldTable, results: Mapping[str, HeldResult], path: str) -> dict[Name, Source]:
    """The held table for each name. One of the query's own may be one too, as in `with t as (select … from t)`."""
    own, sources, held = next(iter(results.values())), {}, query.held_tables
    tool = own.handle.partition(":")[0].removesuffix(".ko")  # the label shows the tool's name
    known: dict[str, Source | None] = {}
    for name in table_names(query.tree):
        text, result = ".".join(name), results.get(name[0], own)
        if name[0] in results:
            table = result.first_table_at(".".join(name[1:]))
        elif text.lower() == MAIN:
            table = main
        else:
            table = (own.table_in(path, text) or own.first_table_at(text)) if name in held else own.table(text)
            table = table or (main if squashed(text) == squashed(tool) else None)
        found = Source(text if name[0] in results else table.name, table, result) if table else None
        if (source := known.setdefault(text.lower(), found)) and len(name) <= _MOST_PARTS_OF_A_NAME:
            sources[name] = source
        elif name in held:
            raise QueryMistake([Source(main.name, main, own)], "sql_no_table", name=text)
    return sources


def _with_names_spelt_out(sql: str, sources: list[Source]) -> str:
    """The query with the quotes that its names need, and with each `owner.*` as its members."""
    columns = dict.fromkeys(column.name for source in sources for column in source.table.columns)
    return with_members(with_quotes(sql, _names(sources)), columns)


def _mistake(refusal: QueryRefused, sources: list[Source]) -> QueryMistake:
    """The engine's message, less its suggestions, which know only the columns that were loaded."""
    if NO_SUCH_TABLE in str(refusal):
        return QueryMistake(sources, "sql_with_no_table")
    message = _ENGINE_ONLY.sub("", str(refusal))
    unknown = _QUOTED_NAME.search(message) if message.startswith("Binder") else None
    close = unknown and nearest(unknown[1], _names(sources))
    phrase = "sql_nearest" if unknown and close and close.lower() != unknown[1].lower() else "as_sent"
    return QueryMistake(sources, phrase, text=message, name=close)


def _names(sources: list[Source]) -> list[str]:
    """Those of the columns, of the objects that they are in, and of the tables."""
    columns = [column for source in sources for column in source.table.columns]
    objects = (column.name[:place] for column in columns for place, sign in enumerate(column.name) if sign == ".")
    paths = (column.path_text for column in columns if "[]." in column.path_text)
    tables = (name for source in sources for name in source.result.named)
    return list(dict.fromkeys([POSITION, *(column.name for column in columns), *objects, *paths, *tables]))


def described_columns(source: Source) -> list[str]:
    """Each column's name and type, as a query would write them, with any value that keeps it from being numbers."""
    listed, table = [], LoadedTable(source.table, source.result.plan.zone)
    for column in table.load_all():
        odd, amounts = column.out_of_order(), column.parsed or column
        reason = "" if odd is None else f" ({dump_json(odd[:_LONGEST_EXAMPLE])})"
        listed.append(f"{sql_name(column.name)} {type_text(column.structure)}{reason}")
        listed += [f"{sql_name(unit_column(amounts))} VARCHAR"] if amounts.units else []
    return listed
