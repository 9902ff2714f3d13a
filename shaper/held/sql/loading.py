"""What the engine is given before a query: the columns that it names, and the macros that convert them."""

import re
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from shaper.held.sql.columns import BOOLEAN, NULL, TEXT, ZONED, TypedColumn, type_column, unit_of
from shaper.held.tables import HeldTable, column_of
from shaper.pipeline.held_result import encode
from shaper.profile.fields import Column
from shaper.render.notices import quoted, sql_name
from shaper.values.dates import format_moment, is_iso_date, to_datetime
from shaper.values.quantities import DECIMALS

Statement = tuple[str, list[str]]  # with its parameters

ROW_NUMBER = "shaper: row"
AS_LIST = "[]"  # after a name: its lists, where the column has the one item that each of them holds
NO_SUCH_TABLE = "shaper: no such table"  # how the engine hands back a mistake that shaper words

_ROWS_THAT_TELL_THE_ZONE = 20
_EACH_ITEM = re.compile(r"\[\*?\]\.?")
_UNIT_ENDING = re.compile(r"(.+)_(?:currency|unit)")


class ListPath(NamedTuple):
    to_list: str
    within_item: str

    @property
    def unnesting(self) -> str:
        """The query that has a row for each item."""
        item = sql_name(f"item.{self.within_item}".rstrip("."))
        return f"select {item} from t, unnest({sql_name(self.to_list)}) as item"


class LoadedTable:
    """A held table, and those of its columns that a query needs."""

    def __init__(self, table: HeldTable, zone: tzinfo | None) -> None:
        self.table, self._zone = table, zone
        self.columns: dict[str, TypedColumn] = {}  # by held name
        self.named: set[TypedColumn] = set()  # those that the query names, and does not only reach by a star
        self.lists: dict[TypedColumn, ListPath] = {}
        self.numbers_rows = False

    def find(self, name: str, *, by_letters: bool) -> TypedColumn | None:
        if name.endswith(AS_LIST):
            column = self.table.nested(name)
            column = column if column and list in map(type, column.read(self.table.rows)) else None
        else:
            column = self.table.column(name, by_letters=by_letters) or self._units(name.lower())
        if column is None:
            return None
        self.named.add(typed := self._load(column))
        return typed

    def load_all(self) -> list[TypedColumn]:
        return list(map(self._load, self.table.columns))

    def extras(self) -> set[str]:
        """The loaded columns that `*` does not stand for, such as `#` and whole objects."""
        own = {column.name for column in self.table.columns}
        return {typed.name for name, typed in self.columns.items() if name not in own}

    def creation(self, name: str) -> Statement:
        places = {column.name: place for place, column in enumerate(self.table.columns)} if self.columns else {}
        columns = [self.columns[held] for held in sorted(self.columns, key=lambda held: places.get(held, len(places)))]
        items, parameters = _unnested({column.name: (column.structure, column.values) for column in columns})
        if self.numbers_rows or not items:
            items.append(f"unnest(range({len(self.table.rows)})) as {quoted(ROW_NUMBER)}")
        return f"create table {name} as select {', '.join(items)}", parameters

    def _load(self, column: Column) -> TypedColumn:
        if column.name not in self.columns:
            # The engine cannot tell apart names that differ only in letter case.
            name, taken = column.name.replace("\0", "") or "_", {each.name.lower() for each in self.columns.values()}
            while name.lower() in taken:
                name += "_"
            rows, respelt = self.table.rows, self.table.rows_to_compute
            typed = type_column(name, column.read(rows), self._zone, None if respelt is rows else column.read(respelt))
            self.columns[column.name] = typed
            if typed.items:
                steps = _EACH_ITEM.split(column.path_text) if column.path_text != "@" else name.split(".")
                self.lists[typed] = ListPath(steps[0].replace('"', ""), ".".join(steps[1:]).replace('"', ""))
        return self.columns[column.name]

    def _units(self, name: str) -> Column | None:
        """The currency or unit of each value of another column."""
        amounts = (stem := _UNIT_ENDING.fullmatch(name)) and self.table.column(stem[1])
        units = list(map(unit_of, amounts.read(self.table.rows))) if amounts else []
        return column_of(name, units) if any(units) else None


def unit_column(amounts: TypedColumn) -> str:
    """The name of the column that has the currency or the unit of each amount."""
    return amounts.name + ("_unit" if amounts.units.isdisjoint(DECIMALS) else "_currency")


def creation(name: tuple[str, ...], table: LoadedTable | None) -> list[Statement]:
    """A table. A name of the query's own gets one that fails if read, to hide any view of the engine's so named."""
    text = ".".join(map(quoted, name))
    schema: list[Statement] = [(f"create schema if not exists {quoted(name[0])}", [])] if len(name) > 1 else []
    failing: Statement = f"create view {text} as from range(1) where error('{NO_SUCH_TABLE}')", []
    return [*schema, table.creation(text) if table else failing]


def _unnested(columns: dict[str, tuple[Any, list[Any]]]) -> tuple[list[str], list[str]]:
    items = [f"unnest(from_json_strict(?, ?)) as {quoted(name)}" for name in columns]
    parts = chain.from_iterable((values, [structure]) for structure, values in columns.values())
    return items, [encode(part).decode() for part in parts]


def zone_of(table: HeldTable) -> tzinfo:
    """The offset that a table's times are written in. It is that of `current_date`, and of a time with none."""
    rows = table.rows[:_ROWS_THAT_TELL_THE_ZONE]
    texts = (value for column in table.columns for value in column.read(rows) if type(value) is str)
    moments = filter(None, map(to_datetime, filter(is_iso_date, texts)))
    return next((moment.tzinfo for moment in moments if moment.tzinfo and moment.utcoffset()), UTC)


class Need(Enum):
    """What one place in a query needs a value to be."""

    TEXT = auto()  # as the source wrote it
    VALUE = auto()  # the number or the time that it spells
    INSTANT = auto()  # a time, which a number such as 20270102 or an epoch may be too
    CALENDAR = auto()  # the same, on the clock that it was written by


# By the digits of a number, what makes it a time.
_TIME_OF = {
    8: ("strptime(x::varchar, '%Y%m%d')::date", "DATE"),
    9: ("to_timestamp(x::double)", ZONED),
    10: ("to_timestamp(x::double)", ZONED),
    12: ("strptime(x::varchar, '%Y%m%d%H%M')", "TIMESTAMP"),
    13: ("to_timestamp(x / 1000)", ZONED),
    14: ("strptime(x::varchar, '%Y%m%d%H%M%S')", "TIMESTAMP"),
}
Conversion = tuple[str, TypedColumn]  # SQL in terms of x, and the column that it gives


class Macros:
    """The macros of one query. `declared` is the profile's zone, in which all days are then counted."""

    def __init__(self, table: HeldTable | None, declared: tzinfo | None) -> None:
        self._table, self._declared = table, declared
        self.definitions: list[Statement] = []
        self._names: dict[str, str] = {}
        self._conversions: dict[tuple[TypedColumn, Need], Conversion | None] = {}

    @cached_property
    def zone(self) -> tzinfo:
        return self._declared or (zone_of(self._table) if self._table else UTC)

    def zone_setting(self) -> Statement:
        offset = datetime(2000, 1, 1, tzinfo=self.zone).isoformat()[len("2000-01-01T00:00:00") :]
        return "set TimeZone = ?", [str(self.zone) if hasattr(self.zone, "key") else f"GMT{offset}"]

    def name_for(self, body: str) -> str:
        if body not in self._names:
            self._names[body] = f"shaper_{len(self._names)}"
            self.definitions.append((f"create macro {self._names[body]}(x) as {body}", []))
        return self._names[body]

    def conversion(self, column: TypedColumn, need: Need) -> Conversion | None:
        """The next step towards what is needed; None where the column is that already, or cannot be."""
        if (column, need) not in self._conversions:
            self._conversions[column, need] = self._conversion(column, need)
        return self._conversions[column, need]

    def _conversion(self, column: TypedColumn, need: Need) -> Conversion | None:
        own = column.items or column
        if not (step := self._step(own, need)):
            return None
        body, result = step[0], column.with_items(step[1]) if column.items else step[1]
        if body is None:
            return self._lookup(column, result), result
        return f"list_transform(x, lambda x: {body})" if column.items else body, result

    def _step(self, column: TypedColumn, need: Need) -> tuple[str | None, TypedColumn] | None:
        """As a conversion, with no SQL where the values have to be looked up."""
        if type(column.structure) is not str:
            return None
        if need is Need.TEXT:
            return (
                None if column.structure == TEXT else ("x::varchar" if _casts_as_sent(column) else None, column.as_text)
            )
        if column.parsed:
            return None, column.parsed
        if need is Need.VALUE:
            return None
        if column.structure == NULL:
            return "null::timestamp", replace(column, structure="TIMESTAMP")
        if column.is_number:
            return self._time_of(column, need)
        if need is Need.CALENDAR and column.structure == ZONED and not self._is_in_the_zone(column):
            clocks = [moment and moment.replace(tzinfo=None) for moment in column.values]
            return None, TypedColumn(column.name, clocks, "TIMESTAMP", clocks)
        return None

    def _is_in_the_zone(self, column: TypedColumn) -> bool:
        return bool(self._declared) or {moment.tzinfo for moment in column.values if moment} <= {self.zone}

    def _time_of(self, column: TypedColumn, need: Need) -> Conversion | None:
        numbers = list(filter(None, column.values))
        ends = (min(numbers), max(numbers)) if numbers else ()
        ways = {format_moment(end, None, date_only=False) and _TIME_OF.get(len(str(int(end)))) for end in ends}
        if len(ways) != 1 or not (way := ways.pop()):
            return None
        body, structure = way
        if structure == ZONED and need is Need.CALENDAR and not self._declared:
            body, structure = f"timezone('UTC', {body})", "TIMESTAMP"
        return f"case when x <> 0 then {body} end", TypedColumn(column.name, [], structure, [])

    def _lookup(self, column: TypedColumn, result: TypedColumn) -> str:
        """A table from each value to what it becomes. One that the query made up, as coalesce may, is cast."""
        keys = map(repr, column.values) if column.items else column.values
        pairs = dict(zip(keys, zip(column.values, result.values, strict=True), strict=True)).values()
        before, after = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        items, parameters = _unnested({"before": (column.structure, before), "after": (result.structure, after)})
        table = f'"shaper: lookup {len(self.definitions)}"'
        self.definitions.append((f"create table {table} as select {', '.join(items)}", parameters))
        found = f'(select any_value(l."after") from {table} l where l."before" is not distinct from x)'
        return f"coalesce({found}, x::varchar)" if result.structure == TEXT else found


def _casts_as_sent(column: TypedColumn) -> bool:
    """Whether the engine's own text for each value is the one that was sent."""
    if column.structure in (NULL, BOOLEAN, "BIGINT", "HUGEINT") and not column.was_text:
        return True
    if column.structure == "DATE":
        return all(text == (day and day.date().isoformat()) for day, text in column.spellings.items())
    decimals, texts = column.decimals, zip(column.values, column.as_text.values, strict=True)
    is_exact = column.structure.startswith(("BIGINT", "DECIMAL"))
    return is_exact and all(text == (None if number is None else f"{number:.{decimals}f}") for number, text in texts)
