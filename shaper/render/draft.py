"""A text before it is fitted to its budget."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from shaper.inference.position import Position
from shaper.profile.columns import Column
from shaper.render.budget import NO_LIMIT


class Table(Struct, frozen=True):
    """The chosen columns, and their values in the rows under the cap."""

    columns: Sequence[Column] = ()
    values: Sequence[list[Any]] = ()  # a list a column
    is_record: bool = False
    is_text: bool = False
    is_automatic: bool = False  # the fields were chosen from the data, so nobody has vetted them
    leaves_out: bool = False  # the response has fields that are not among the columns
    notes: tuple[str, ...] = ()
    before: tuple[str, ...] = ()  # lines between the label and the table
    stated: Sequence[Column] = ()  # fields that those lines show
    standing_out: int = 0  # the last so many rows are shown ahead of their turn
    if_shrunk: Mapping[str, str] = {}  # lines that hold only while every row is shown, each with its stand-in or ""
    verbatim: str | None = None  # the response itself, where the table would cost no less
    tells_its_position: bool = False  # and it has the source's link to the next page

    @property
    def length(self) -> int:
        return len(self.values[0]) if self.values else 0


class Notices(Struct, frozen=True):
    """What the lines under the table are made from, once it is known how many rows fit."""

    notes: tuple[str, ...]
    position: Position
    matched: int  # the rows received that passed the filter
    is_write: bool = False
    reader: Mapping[str, Any] | None = None  # read_result's arguments, once the rows are held


class Draft(Struct, frozen=True):
    table: Table
    heading: tuple[str, ...]
    notices: Notices


class Fitted(Struct, frozen=True):
    text: str
    shown: int = 0
    columns: Sequence[Column] = ()
    is_cut: bool = False


class Extent(Struct, frozen=True):
    """How much of a table one attempt to fit it shows."""

    rows: int
    columns: int
    chars: int = NO_LIMIT  # a cap on every value
    spares_identifiers: bool = True
