"""A held result as tables, whose columns answer to every name that a model may have seen."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.json_text import parse_json
from shaper.decoding.reply import Reply
from shaper.decoding.strings import json_in, open_strings
from shaper.errors import CallStopped
from shaper.inference.fields import every_column
from shaper.inference.position import Position
from shaper.paths.path import Path
from shaper.paths.trails import follow, path_text
from shaper.pipeline.held_result import ABSENT, Held
from shaper.pipeline.locate import keys_of, locate
from shaper.pipeline.page import Page
from shaper.profile.columns import Column
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.render.hints import POSITION
from shaper.values.names import squashed
from shaper.wording.call import Call

MAIN = "t"
_DEEPEST_STRING = 8
_DECODED = Reply(b"")


class HeldTable:
    """Rows, and their columns, which are found when they are first needed."""

    def __init__(self, name: str, rows: list[Any], whitelist: dict[str, str] | None = None) -> None:
        self.name, self.rows, self._whitelist = name, rows, whitelist

    @cached_property
    def columns(self) -> list[Column]:
        if self._whitelist is None:
            return every_column(self.rows)
        return [Column(name, path_text([name])) for name in self._whitelist]

    def column(self, name: str, *, loosely: bool = True) -> Column | None:
        """The column of a name in any letter case; or `loosely`, of a path or another spelling too."""
        found = self._by_name.get(name) or self._by_name.get(name.lower())
        if found or not loosely:
            return found
        return self._by_path.get(_bare(name)) or self.nested(name) or self._by_letters.get(squashed(name))

    def where(self, keeps: Callable[[Any], bool]) -> "HeldTable":
        """Some of the rows, with the columns of all."""
        some = HeldTable(self.name, list(filter(keeps, self.rows)), self._whitelist)
        some.columns = self.columns
        return some

    def nested(self, name: str) -> Column | None:
        """Whatever a dotted name leads to in the rows, such as a whole object or list."""
        keys = name.replace("[]", "").split(".")
        values = [_inside(row, keys) for row in self.rows]
        return column_of(name, values) if any(value is not None and value != [] for value in values) else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        position = column_of(POSITION, range(1, len(self.rows) + 1))
        exact = {POSITION: position} | {column.name: column for column in self.columns}
        return {name.lower(): column for name, column in reversed(exact.items())} | exact

    @cached_property
    def _by_path(self) -> dict[str, Column]:
        paths = self._whitelist or {column.name: column.path_text for column in self.columns}
        return {_bare(path): self._by_name[name] for name, path in reversed(paths.items())}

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


def _bare(path: str) -> str:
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


class Opened:
    """A held result, decoded as far as one call needs it."""

    def __init__(self, handle: str, held: Held) -> None:
        self.handle, self.held, self.position = handle, held, Position(**held.position)
        self.plan = plan_with(held.label, **held.settings, **held.layout)

    @cached_property
    def plan_for_parts(self) -> Plan:
        """What was asked for is cut by the budget alone, and the profile does not say where its rows are."""
        settings = {key: value for key, value in self.held.settings.items() if key != "max_rows"}
        return plan_with(self.held.label, **settings | {"max_chars": self.plan.max_bytes})

    @cached_property
    def data(self) -> Any:
        """What a path starts from: the response, or with a whitelist its rows or its one record."""
        if self.held.whitelist is None:
            return parse_json(bytes(self.held.response))
        return self.main.rows[0] if self.held.is_record else self.main.rows

    @property
    def is_text(self) -> bool:
        return bytes(memoryview(self.held.response)[:1]) == b'"'

    @cached_property
    def main(self) -> HeldTable:
        """The rows that the first text counted."""
        if self.is_text:
            return self.table_of(self.data, MAIN)
        rows = list(self._page.rows) if self.held.rows == ABSENT else parse_json(bytes(self.held.rows))
        return HeldTable(MAIN, rows, self.held.whitelist)

    @cached_property
    def named(self) -> dict[str, HeldTable]:
        """The tables that the response has, by the names that the first text gave them. The main one is first."""
        if self.held.whitelist is not None or self.is_text or not (found := self._page.outline):
            return {}
        tables = {table.name: HeldTable(table.name, table.rows) for table in found.tables}
        return tables if found.is_record else tables | {found.tables[0].name: self.main}

    def table(self, name: str) -> HeldTable | None:
        """The table of a name that the first text gave, in any letter case, with or without its quotes."""
        alike = (table for shown, table in self.named.items() if _bare(shown) == _bare(name))
        return self.named.get(name) or next(alike, None)

    def at(self, path: str) -> Any:
        """The part of the response at a JMESPath path, or else the rows or the column of that name."""
        try:
            return self._at_path(path.removeprefix("$").removeprefix(".") or "@")
        except CallStopped:
            if table := self.main if path == MAIN else self.table(path):
                return table.rows
            if column := self.main.column(path):
                values = column.read(self.main.rows)
                return values[0] if self.held.is_record else values
            raise

    def table_at(self, path: str) -> HeldTable:
        return self.table(path) or self.table_of(self.at(path), path)

    def table_of(self, value: Any, name: str) -> HeldTable:
        """A text's lines; a list's items; or the rows inside an object, which may be its own one row."""
        if type(value) is str and json_in(value) is None:
            lines = enumerate(value.split("\n"), 1)
            return HeldTable(name, [{"line": number, "text": line} for number, line in lines])
        if (
            type(value) is list
            and value
            and all(type(item) is list and dict in map(type, item) for item in value if item)
        ):
            value = list(chain.from_iterable(filter(None, value)))  # the lists of several rows, as one
        value = json_in(value) if type(value) is str else value
        return HeldTable(name, list(self.page_of(value).rows) if type(value) is dict else _as_rows(value))

    def beside(self, table: HeldTable) -> Any:
        """The response, with null in place of the table's rows."""
        own = set(map(id, table.rows))

        def without(value: Any) -> Any:
            if type(value) is dict:
                return {key: without(item) for key, item in value.items()}
            is_own = type(value) is list and value and all(id(item) in own for item in value)
            return None if is_own else list(map(without, value)) if type(value) is list else value

        return without(self.data)

    def page_of(self, part: Any) -> Page:
        """A part of the response, as if it were a response."""
        return _located(part, self.plan_for_parts)

    @cached_property
    def _page(self) -> Page:
        return replace(_located(self.data, self.plan), position=self.position)

    def _at_path(self, text: str) -> Any:
        try:
            path = Path(text)
        except ValueError as error:
            raise CallStopped("bad_arguments", "path_wrong", why=error) from None
        if (found := path.get(self.data)) is not None:
            return found
        data = open_strings(self.data, _DEEPEST_STRING)
        if path.exists(data):
            return path.get(data)
        gap = next(filter(None, (follow(trail, data) for trail in path.reads)), (data,))
        raise CallStopped("bad_arguments", "no_path", path=text, keys=keys_of(gap[0], self.plan))


@lru_cache(maxsize=256)
def plan_with(label: str, /, **settings: Any) -> Plan:
    """A plan that has these keys of a profile, and this label as it stands."""
    literal = label.replace("{", "{{").replace("}", "}}")
    return Plan(Profile(**settings, label=False).model_copy(update={"label": literal, "source": "held"}))


def _as_rows(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]


def _located(data: Any, plan: Plan) -> Page:
    page = locate(Document(data), _DECODED, plan, Call())
    if isinstance(page, CallStopped):
        raise page
    return page
