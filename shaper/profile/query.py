"""A filter, an order and aggregates, compiled against a set of columns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from shaper.errors import suggest
from shaper.paths.functions import Getter
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import path_text
from shaper.profile.fields import Column
from shaper.values.compare import ranked

_AGGREGATE = re.compile(r"\s*(count|sum|min|max)\s*(?:\(\s*(.*?)\s*\))?\s*", re.IGNORECASE)
_SORT = re.compile(r"\s*(-?)(.*?)(?:\s+(asc|desc))?\s*", re.IGNORECASE | re.DOTALL)


class Aggregate(NamedTuple):
    function: str
    column: Column | None

    def __str__(self) -> str:
        return f"{self.function}({self.column.name})" if self.column else self.function


class Order(NamedTuple):
    column: Column
    is_descending: bool

    def ranks(self, rows: list[Any]) -> list[int]:
        """The rows' positions, in this order."""
        return ranked(self.column.compared(rows), descending=self.is_descending)


class Query:
    """Raises ValueError, naming the key, for a mistake.

    A column's name stands for the value that the column shows; anything else is a path into the row.
    Aggregates print values, so they may name nothing but the whitelist's `columns`, if it has any.
    """

    def __init__(self, where: str | None, sort: Sequence[str], summary: Sequence[str], columns: list[Column]) -> None:
        self._columns = {column.path_text: column for column in columns} | {c.name: c for c in columns}
        self.named: list[Column] = []
        self.where: Path | None = None
        key = "where"
        try:
            if where:
                self.where = Path(where, self._alias)
            self.passes = self.where.as_filter() if self.where else None
            key = "sort"
            self.sort = [self._order(text) for text in sort]
            key = "summary"
            self.summary = [self._aggregate(text) for text in summary]
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None

    @property
    def required(self) -> list[Path]:
        """The paths that some row must have. A renamed key would otherwise filter out every row."""
        filtered_by = [compile_path(path_text(trail)) for trail in self.where.reads] if self.where else []
        return filtered_by + [column.path for column in self.named if column.path and not column.optional]

    def _column(self, name: str) -> Column:
        found = self._columns.get(name) or self._columns.get(name.strip('"')) or Column(name, name)
        self.named.append(found)
        return found

    def _alias(self, name: str) -> Getter | None:
        known = self._columns.get(name)
        if known is None or known.name != name or (known.path_text == name and known.is_plain):
            return None
        read = self._column(name).compared
        return lambda row: read([row])[0]

    def _order(self, text: str) -> Order:
        minus, name, direction = _SORT.fullmatch(text).groups("")  # type: ignore[union-attr]
        return Order(self._column(name), bool(minus) or direction.lower() == "desc")

    def _aggregate(self, text: str) -> Aggregate:
        match = _AGGREGATE.fullmatch(text)
        if not match or not (match[2] or match[1].lower() == "count"):
            raise ValueError(f"{text!r} is none of count, count(x), sum(x), min(x) and max(x)")
        name = (match[2] or "*").strip('"')
        if name == "*":
            return Aggregate("count", None)
        if self._columns and name not in self._columns:
            raise ValueError(f"{name!r} is not among the fields{suggest(name, self._columns)}")
        return Aggregate(match[1].lower(), self._column(match[2]))
