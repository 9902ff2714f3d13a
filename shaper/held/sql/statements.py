"""The SQL that the engine runs: the statements that load the columns, and the query in their names."""

import re
from collections.abc import Iterator
from datetime import datetime

from shaper.held.sql.binding import Binding, Loaded, Source, Target
from shaper.held.sql.column_types import JSON, NULL, TEXT, TIMES, ZONED, Typed
from shaper.held.sql.syntax import MONTH, NUMBER, Mention, Name, Span, Syntax, Use
from shaper.inference.times import is_epoch
from shaper.pipeline.held_result import encode
from shaper.render.notices import quoted
from shaper.values.dates import format_moment

Statement = tuple[str, list[str]]

NO_SUCH_TABLE = "shaper: no such table"  # how the engine hands back a mistake that shaper words

# The query's own columns are wrapped in macros of these names, which the answer's header leaves out again.
WRAPPED = re.compile(r'\bas_used_\d+\(((?:"[^"]*"|[^()"])*)\)')
_LIST_AS_SHOWN = "coalesce(array_to_string({}, ', '), '')"
_EPOCH_AS_SHOWN = "strftime(epoch_ms(x::bigint * if(x::bigint < 1e10, 1000, 1)), '%xT%XZ')"
# By the digits of a number, what makes it a time.
_TIME_OF = {
    8: "strptime(x::varchar, '%Y%m%d')::date",
    9: "to_timestamp(x::double)",
    10: "to_timestamp(x::double)",
    12: "strptime(x::varchar, '%Y%m%d%H%M')",
    13: "to_timestamp(x / 1000)",
    14: "strptime(x::varchar, '%Y%m%d%H%M%S')",
}


def statements(sql: str, syntax: Syntax, binding: Binding, zone: str | None) -> tuple[list[Statement], str]:
    """What is run first, and the query. `zone` is the profile's."""
    setup: list[Statement] = [("set TimeZone = ?", [zone or _shared_zone(binding.columns)])]
    created: set[Name] = set()
    for name in dict.fromkeys(table.name for table in syntax.tables):
        if (folded := tuple(map(str.lower, name))) not in created:
            created.add(folded)
            setup += _create(name, binding.sources.get(name))
    macros: dict[tuple[Use, Loaded], str | None] = {}
    edits: dict[Span, str] = {}
    for mention, target in binding.targets:
        if target and mention.span:
            if (key := (mention.use, target.loaded)) not in macros:
                setup += (definition := _macro(macro := f"as_used_{len(macros)}", *key))
                macros[key] = macro if definition else None
            edits |= _edits(sql, mention, mention.span, target, macros[key])
        if mention.span and mention.is_interpolated and _may_be_decimal(mention, target):
            edits[mention.span] = f"({edits.get(mention.span) or _text_at(mention.span, sql)} * 1.0000)"
    return setup, _edited(sql, edits)


def _create(name: Name, source: Source | None) -> Iterator[Statement]:
    """A table. A name of the query's own gets one that fails if read, to hide any view of the engine's so named."""
    table = ".".join(map(quoted, name))
    if len(name) > 1:
        yield f"create schema if not exists {quoted(name[0])}", []
    if source is None:
        yield f"create view {table} as from range(1) where error('{NO_SUCH_TABLE}')", []
    elif source.loaded:
        yield _load(table, {loaded.name: loaded.typed for loaded in source.loaded.values()})
    else:
        yield f'create table {table} as select range + 1 as "#" from range({len(source.table.rows)})', []


def _load(table: str, columns: dict[str, Typed]) -> Statement:
    items, parameters = [], []
    for name, column in columns.items():
        is_json = column.structure == JSON
        items.append(f"unnest(from_json_strict(?, ?)){'::json' * is_json} as {quoted(name)}")
        parameters += [encode(column.values).decode(), encode([TEXT if is_json else column.structure]).decode()]
    return f"create table {table} as select {', '.join(items)}", parameters


def _edits(sql: str, mention: Mention, span: Span, target: Target, macro: str | None) -> dict[Span, str]:
    """Gives a mention its column's name, inside the macro that its use needs."""
    loaded = target.loaded
    name = _text_at(span, sql)
    if not target.is_alias and mention.name != (*target.qualifier, loaded.name):
        name = ".".join(map(quoted, (*target.qualifier, loaded.name)))
    if mention.use is Use.TIME and (macro or loaded.typed.structure in TIMES):
        months = {place: f"'{text}-01'" for place, text in mention.literals if MONTH.fullmatch(text)}
        return {span: f"{macro}({name})" if macro else name} | months
    if macro:
        return {span: f"{macro}({name})"}
    if _is_flat_list(loaded.typed) and not target.is_alias:
        return {span: _for_its_items(name, mention)}
    # The engine rounds the text '1.5' to compare it with whole numbers.
    literals = mention.literals if loaded.typed.is_number else ()
    return {span: name} | {place: f" {text} " for place, text in literals if NUMBER.fullmatch(text)}


def _may_be_decimal(mention: Mention, target: Target | None) -> bool:
    """Whether it is a held column of decimals, or something that the query has worked out, such as a sum."""
    is_decimal = target is None or str(target.loaded.typed.structure).startswith("DECIMAL")
    return is_decimal and mention.use is Use.VALUE and not mention.literals


def _text_at(span: Span, sql: str) -> str:
    return sql.encode()[slice(*span)].decode()


def _is_flat_list(column: Typed) -> bool:
    return type(column.structure) is list and type(column.structure[0]) is str


def _for_its_items(name: str, mention: Mention) -> str:
    """A cell does not show that it is a list, so `tags = 'bug'` and `sum(lines.qty)` are taken to mean its items."""
    if mention.aggregate:
        return f"list_{mention.aggregate}({name})"
    if not mention.literals or mention.use not in (Use.SPELT, Use.BLANK):
        return name
    wanted = ", ".join("'" + text.replace("'", "''") + "'" for _, text in mention.literals)
    return f"coalesce(list_intersect([{wanted}], {name}::varchar[])[1], {_LIST_AS_SHOWN.format(name)})"


def _macro(name: str, use: Use, loaded: Loaded) -> list[Statement]:
    """Defines the macro that turns a column into what a use needs. There is none where the column is that already."""
    column = loaded.typed
    if use is Use.TEXT and is_epoch(loaded.column.name, loaded.values):
        body = _EPOCH_AS_SHOWN
    elif use in (Use.TEXT, Use.SPELT, Use.BLANK) and column.meanings:
        return _spelling_macro(name, loaded)
    elif use is Use.TEXT and column.structure != TEXT:
        body = _LIST_AS_SHOWN.format("x") if _is_flat_list(column) else "x::varchar"
    elif use is Use.TIME and (conversion := _time_of(column)):
        body = f"case when x <> 0 then {conversion} end"
    else:
        return []
    return [(f"create macro {name}(x) as {body}", [])]


def _spelling_macro(name: str, loaded: Loaded) -> list[Statement]:
    """Looks up the text that a number or a time was sent as, so that LIKE sees what the model saw."""
    meanings = loaded.typed.meanings or {}
    texts = {meaning: text for text, meaning in meanings.items()}
    blanks = [text for text in (*loaded.typed.placeholders, "") if text in loaded.values]
    texts |= {None: blanks[0]} if blanks else {}
    columns = {"sent meaning": Typed(loaded.typed.structure, list(texts)), "sent text": Typed(TEXT, [*texts.values()])}
    lookup = f'select any_value("sent text") from (from {name}) where "sent meaning" is not distinct from x'
    return [_load(name, columns), (f"create macro {name}(x) as coalesce(({lookup}), x::varchar)", [])]


def _time_of(column: Typed) -> str | None:
    """How a column of numbers such as 20270102 or 1798882200 becomes times, if they all do so in one way."""
    if column.structure == NULL:
        return "null::timestamp"
    numbers = list(filter(None, column.values)) if column.is_number else []
    ends = (min(numbers), max(numbers)) if numbers else ()
    if not all(format_moment(end, None, date_only=False) for end in ends):
        return None
    ways = {_TIME_OF.get(len(str(int(end)))) for end in ends}
    return ways.pop() if len(ways) == 1 else None


def _shared_zone(columns: list[Loaded]) -> str:
    """The offset that all the times were sent with, so that a day is the day that the text shows; or else UTC."""
    zoned = (loaded.typed.meanings or {} for loaded in columns if loaded.typed.structure == ZONED)
    zones = {moment.tzinfo for meanings in zoned for moment in meanings.values()} - {None}
    offset = datetime(2000, 1, 1, tzinfo=zones.pop()).isoformat()[19:] if len(zones) == 1 else "+00:00"
    return "UTC" if offset == "+00:00" else f"GMT{offset}"


def _edited(sql: str, edits: dict[Span, str]) -> str:
    text = sql.encode()
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new.encode() + text[end:]
    return text.decode()
