"""A held result, decoded as far as one call needs it: its tables, their columns, and its parts by path."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import chain, islice
from operator import getitem
from typing import Any

from shaper.decoding.embedded import json_in, open_strings
from shaper.decoding.position import Position
from shaper.errors import CallStopped
from shaper.inference.fields import every_column
from shaper.inference.outline import Outline, outline
from shaper.inference.text.first_text import main_text
from shaper.paths.functions import NotAPath
from shaper.paths.path import Path
from shaper.paths.trails import follow, path_text
from shaper.pipeline.held_result import ABSENT, HTML_PATH, Held, items_at
from shaper.pipeline.rows import keys_of
from shaper.profile.fields import Column
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.render.draft import POSITION
from shaper.render.images import without_images
from shaper.tokens import rough_size
from shaper.values.compare import Incomparable
from shaper.values.exact_json import parse_json
from shaper.values.names import squashed
from shaper.values.numbers import with_decimal_points
from shaper.wording.words import Words

MAIN = "t"
_MOST_NESTED = 40  # each is a pass over the rows, in the host, where no time limit stops it


class HeldTable:
    """Rows, and their columns, which are found when they are first needed."""

    def __init__(
        self, name: str, rows: list[Any], whitelist: dict[str, str] | None = None, separator: str = ""
    ) -> None:
        self.name, self.rows, self._whitelist, self._separator = name, rows, whitelist, separator
        self.taken_from: int | None = None  # of how many rows, where these are only some
        self.is_record = False  # it is one object, taken as a row
        self._nested: dict[str, Column | None] = {}

    @cached_property
    def rows_to_compute(self) -> list[Any]:
        """The same rows, but for the decimal commas of a CSV with semicolons."""
        if self._separator != ";":
            return self.rows
        if all(type(row) is dict for row in self.rows):
            return with_decimal_points(self.rows)
        return [row["cell"] for row in with_decimal_points([{"cell": cell} for cell in self.rows])]

    @cached_property
    def columns(self) -> list[Column]:
        if self._whitelist is None:
            return every_column(self.rows)
        return [Column(name, path_text([name])) for name in self._whitelist]

    def column(self, name: str, *, by_letters: bool = True) -> Column | None:
        """The column of a name or a path in any letter case; or `by_letters`, with other signs between its words."""
        found = self._by_name.get(name) or self._by_name.get(name.lower()) or self._by_path.get(bare(name))
        return found or self.nested(name) or (self._by_letters.get(squashed(name)) if by_letters else None)

    def where(self, keeps: Callable[[Any], bool]) -> "HeldTable":
        """Some of the rows, with the columns of all."""
        some = HeldTable(self.name, list(filter(keeps, self.rows)), self._whitelist, self._separator)
        some.columns, some.taken_from = self.columns, len(self.rows)
        return some

    def nested(self, name: str) -> Column | None:
        """Whatever a dotted name leads to in the rows, such as a whole object or list."""
        is_known = bare(name).partition(".")[0] in self._keys
        if is_known and name not in self._nested and len(self._nested) < _MOST_NESTED:
            self._nested[name] = self._find_nested(name)
        return self._nested.get(name)

    def _find_nested(self, name: str) -> Column | None:
        stem = bare(name).removesuffix(".*")
        members = {
            column.name[len(stem) + 1 :]: column
            for column in self.columns
            if column.name.lower().startswith(f"{stem}.")
        }
        # A name leaves out wrappers such as `fields`, which the path of a member has.
        wrappers = (bare(column.path_text).partition(f".{stem}.")[0] for column in members.values())
        for path in (name.replace("[]", "").removesuffix(".*"), *(f"{each}.{stem}" for each in islice(wrappers, 1))):
            keys = path.split(".")
            values = [_inside(row, keys) for row in self.rows]
            if any(value is not None and value != [] for value in values):
                return column_of(name, values)
        cells = zip(*(column.read(self.rows) for column in members.values()), strict=True)
        return column_of(name, [dict(zip(members, row, strict=True)) for row in cells]) if members else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        position = column_of(POSITION, range(1, len(self.rows) + 1))
        exact = {POSITION: position} | {column.name: column for column in self.columns}
        return {name.lower(): column for name, column in reversed(exact.items())} | exact

    @cached_property
    def _keys(self) -> set[str]:
        texts = (text for column in self.columns for text in (column.name, column.path_text))
        return {key for text in texts for key in re.split(r"[^\w@#$:-]+", text.lower()) + bare(text).split(".")}

    @cached_property
    def _by_path(self) -> dict[str, Column]:
        paths = self._whitelist or {column.name: column.path_text for column in self.columns}
        return {bare(path): self._by_name[name] for name, path in reversed(paths.items())}

    @cached_property
    def _by_letters(self) -> dict[str, Column | None]:
        """None where two names have the same letters."""
        found: dict[str, Column | None] = {"": None}
        for column in self.columns:
            found[squashed(column.name)] = None if squashed(column.name) in found else column
        return found


def column_of(name: str, values: Sequence[Any]) -> Column:
    """A column of values that are already known."""
    column = Column(name, "@")
    column.read = lambda _: list(values)
    return column


def bare(path: str) -> str:
    """A path as a query would write it: in lower case, with no quotes and no brackets."""
    return path.replace('"', "").replace("[]", "").lower()


def _inside(value: Any, keys: list[str]) -> Any:
    """Follows the keys in any letter case, into each item of a list and into JSON in a string."""
    if not keys:
        return value
    value = json_in(value) if type(value) is str else value
    if type(value) is list:
        found = (_inside(item, keys) for item in value)
        return list(chain.from_iterable(each if type(each) is list else [each] for each in found if each is not None))
    if type(value) is not dict:
        return None
    key = keys[0] if keys[0] in value else next((key for key in value if key.lower() == keys[0].lower()), keys[0])
    return _inside(value.get(key), keys[1:])


_DEEPEST_STRING = 8
_KEYS_AND_QUOTES = 2  # JSON is about so many times the size of its table
_WHOLE = "@"


class HeldResult:
    def __init__(self, handle: str, held: Held) -> None:
        self.handle, self.held, self.position = handle, held, Position(**held.position)
        self.plan = plan_with(held.label, **held.settings)
        self.is_text = bytes(memoryview(held.response)[:1]) == b'"'
        # Whether the first text showed the main table, rather than a text or a record with tables inside it.
        self.has_rows = bool(held.shown) and (held.whitelist is not None or bool(held.table))

    def plan_for(self, part: Any) -> Plan:
        """A plan that cuts what was asked for by the budget alone, and shows every field of a part that may fit."""
        settings = {key: value for key, value in self.held.settings.items() if key != "max_rows"}
        may_fit = rough_size(part) <= _KEYS_AND_QUOTES * self.plan.max_bytes
        every_field = {"fields": "*"} if may_fit else {}
        return plan_with(self.held.label, **settings | every_field | {"max_chars": self.plan.max_bytes})

    @cached_property
    def data(self) -> Any:
        """What a path starts from: the response, or with a whitelist its rows or its one record."""
        if self.held.whitelist is None:
            return parse_json(bytes(self.held.response))
        return self.main.rows[0] if self.held.is_record else self.main.rows

    @cached_property
    def outline(self) -> Outline | None:
        """None with a whitelist, and for a text."""
        if self.held.whitelist is not None or self.is_text:
            return None
        return outline(self.data, self.plan)

    @cached_property
    def main(self) -> HeldTable:
        """The rows that the first text counted. Of one record with tables inside it, the first of those."""
        if self.held.rows != ABSENT:
            return self._table(MAIN, parse_json(bytes(self.held.rows)), self.held.whitelist)
        if self.held.rows_at is not None:
            return self._table(MAIN, reduce(getitem, self.held.rows_at, self.data))
        if self.outline is None:
            return _lines_of(self.data, MAIN, self.plan.words)
        if not self.outline.tables:
            return self._table(MAIN, [self.data])
        first = self.outline.tables[0]
        return self._table(first.name if self.outline.is_record else MAIN, first.rows)

    def some_rows(self, part: slice) -> tuple[list[Any], int]:
        """Some rows of the main table, and the count of all."""
        if self.held.rows != ABSENT:
            return items_at(self.held.rows, (), part)
        if self.held.rows_at is not None:
            return items_at(self.held.response, self.held.rows_at, part)
        return self.main.rows[part], len(self.main.rows)

    @cached_property
    def named(self) -> dict[str, HeldTable]:
        """The tables of the response, by the names that the first text gave them."""
        if self.outline is None:
            return {}
        tables = {table.name: self._table(table.name, table.rows) for table in self.outline.tables}
        name = self.held.table or self.main.name
        return tables if name == MAIN and not self.held.table else tables | {name: self.main}

    def table(self, name: str) -> HeldTable | None:
        """The table of a name that the first text gave, in any letter case, with or without its quotes."""
        alike = (table for shown, table in self.named.items() if bare(shown) == bare(name))
        return self.named.get(name) or next(alike, None)

    def table_in(self, path: str, name: str) -> HeldTable | None:
        """The table of a name that the text of a part gave, which starts from that part."""
        tables = self.tables_at(path) if path else ()
        return next((table for table in tables if bare(table.name) == bare(f"{path} | {name}")), None)

    def first_table_at(self, path: str) -> HeldTable | None:
        try:
            return next(self.tables_at(path))
        except CallStopped:
            return None

    def tables_at(self, path: str) -> Iterator[HeldTable]:
        """What the rows at a path, or with none the rows, may mean. The likeliest comes first."""
        if not path:
            yield self.main
            yield from self.named.values()
            yield from _as_records(self.data, _WHOLE) if self.outline else ()
            if self.outline and (inner := main_text(self.data)):
                yield _lines_of(inner[1], path_text(inner[0]), self.plan.words)
            return
        if table := self.table(path):
            yield table
        part = self.at(path)
        if type(part) is str and (part := json_in(text := part)) is None:
            yield _lines_of(text, path, self.plan.words)
            return
        if type(part) is not dict:
            yield self._table(path, _as_rows(part))
        elif path == _WHOLE:  # its tables have their own names
            yield from _as_records(part, path)
        found = outline(part, self.plan)
        names = (path if table.name == _WHOLE else f"{path} | {table.name}" for table in found.tables)
        yield from map(self._table, names, (table.rows for table in found.tables))
        yield from _as_records(part, path)

    def at(self, path: str) -> Any:
        """The part of the response at a JMESPath path, or else the rows or the column of that name."""
        if path == HTML_PATH and self.held.html != ABSENT:
            return parse_json(bytes(self.held.html))
        try:
            return self._at_path(path.removeprefix("$").removeprefix(".") or _WHOLE)
        except CallStopped:
            if table := self.main if path == MAIN else self.table(path):
                return table.rows
            for table in self.tables_at(""):
                if column := table.column(path):
                    values = column.read(table.rows)
                    return values[0] if len(values) == 1 else values
            raise

    def _table(self, name: str, rows: list[Any], whitelist: dict[str, str] | None = None) -> HeldTable:
        return HeldTable(name, rows, whitelist, self.held.separator)

    def _at_path(self, text: str) -> Any:
        try:
            path = Path(text)
        except NotAPath as error:
            raise CallStopped("bad_arguments", "as_sent", text=error.why) from None
        try:
            return self._found_at(path)
        except Incomparable as error:  # the caller's own mistake, and not the profile's
            raise CallStopped("bad_arguments", error.phrase, place=text, shown="") from None

    def _found_at(self, path: Path) -> Any:
        if (found := path.get(self.data)) is not None and (found != [] or path.exists(self.data)):
            return found
        data = open_strings(self.data, _DEEPEST_STRING)
        if path.exists(data):
            return path.get(data)
        gap = next(filter(None, (follow(trail, data) for trail in path.reads)), (data,))
        raise CallStopped("bad_arguments", "no_path", path=path.text, keys=keys_of(gap[0], self.plan))


@lru_cache(maxsize=256)
def plan_with(label: str, /, **settings: Any) -> Plan:
    """A plan that has these keys of a profile, and this label as it stands."""
    literal = label.replace("{", "{{").replace("}", "}}")
    return Plan(Profile(**settings, label=False).model_copy(update={"label": literal, "source": "held"}))


def _lines_of(text: str, name: str, words: Words) -> HeldTable:
    lines = without_images(text, words, keeps_lines=True).removesuffix("\n").split("\n")
    return HeldTable(name, [{"line": number, "text": line} for number, line in enumerate(lines, 1)])


def _as_records(value: Any, name: str) -> Iterator[HeldTable]:
    """An object as the one row of a table; and then the one object inside it, as in {"data": {"user": ...}}."""
    while type(value) is dict:
        table = HeldTable(name, [value])
        table.is_record = True
        yield table
        inner = [item for item in value.values() if type(item) is dict]
        value = inner[0] if len(inner) == 1 else None


def _as_rows(value: Any) -> list[Any]:
    """A list's items. The lists of objects that `orders[].lines` finds are one list."""
    if type(value) is not list:
        return [] if value is None else [value]
    lists = [item for item in value if item is not None and item != []]
    are_lists_of_rows = bool(lists) and all(type(item) is list and type(item[0]) is dict for item in lists)
    return list(chain.from_iterable(lists)) if are_lists_of_rows else value
