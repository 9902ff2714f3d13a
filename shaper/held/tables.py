"""Held rows as a table, whose columns answer to every name that a model may have seen."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

from shaper.decoding.embedded import json_in
from shaper.inference.fields import every_column
from shaper.paths.trails import path_text
from shaper.profile.fields import Column
from shaper.render.notices import POSITION
from shaper.values.names import squashed
from shaper.values.numbers import with_decimal_points

MAIN = "t"
_MOST_NESTED = 40  # each is a pass over the rows, in the host, where no time limit stops it


class HeldTable:
    """Rows, and their columns, which are found when they are first needed."""

    def __init__(
        self, name: str, rows: list[Any], whitelist: dict[str, str] | None = None, separator: str = ""
    ) -> None:
        self.name, self.rows, self._whitelist, self._separator = name, rows, whitelist, separator
        self.taken_from: int | None = None  # of how many rows, where these are only some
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

    def column(self, name: str, *, loosely: bool = True) -> Column | None:
        """The column of a name in any letter case; or `loosely`, of a path or another spelling too."""
        found = self._by_name.get(name) or self._by_name.get(name.lower())
        if found or not loosely:
            return found
        return self._by_path.get(bare(name)) or self.nested(name) or self._by_letters.get(squashed(name))

    def where(self, keeps: Callable[[Any], bool]) -> "HeldTable":
        """Some of the rows, with the columns of all."""
        some = HeldTable(self.name, list(filter(keeps, self.rows)), self._whitelist, self._separator)
        some.columns, some.taken_from = self.columns, len(self.rows)
        return some

    def nested(self, name: str) -> Column | None:
        """Whatever a dotted name leads to in the rows, such as a whole object or list."""
        if name not in self._nested and len(self._nested) < _MOST_NESTED:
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
