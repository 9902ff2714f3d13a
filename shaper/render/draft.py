"""A text before it is fitted to its budget, and the search for the most that fits."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.profile.fields import Column
from shaper.profile.plan import Plan

NO_LIMIT = sys.maxsize
AIM = 1500  # the tokens of a first text that cannot be whole
POSITION = "#"
POSITIONS = Column(POSITION, '"#"')

# Where, in a long text, so many characters that match the call's `want` start.
PassageFinder = Callable[[str, int], int]


def largest_fitting(low: int, high: int, write: Callable[[int], str], plan: Plan) -> int | None:
    """The largest size in the range whose text fits, or None. Only a size that was tried is returned."""
    best = None
    while low <= high:
        middle = (low + high) // 2
        if plan.fits(write(middle)):
            best, low = middle, middle + 1
        else:
            high = middle - 1
    return best


def fit_lines(write: Callable[[int], str], limit: int, plan: Plan) -> str:
    """`write(limit)`, with a lower limit on its variable parts if need be, and cut short as a last resort."""
    if plan.fits(text := write(limit)):
        return text
    if (size := largest_fitting(0, min(limit, plan.max_bytes), write, plan)) is not None:
        return write(size)
    text = write(0)
    size = largest_fitting(0, len(text), lambda end: text[:end] + "…", plan)
    return "" if size is None else text[:size] + "…"


class Table(Struct, frozen=True):
    """The chosen columns, and their values in the rows under the cap."""

    columns: Sequence[Column] = ()
    values: Sequence[list[Any]] = ()  # a list a column
    is_record: bool = False
    is_automatic: bool = False  # the fields were chosen from the data, so nobody has vetted them
    leaves_out: bool = False  # the response has fields that are not among the columns
    notes: tuple[str, ...] = ()
    before: tuple[str, ...] = ()  # lines between the label and the table
    stated: Sequence[Column] = ()  # fields that those lines show
    positions: Sequence[int] = ()  # of its rows among those received, where they do not simply follow one another
    reasons: Mapping[int, str] = {}  # by their position, the rows that stand out, and the field in which each does
    find_passage: PassageFinder | None = None
    verbatim: str | None = None  # the response itself, where the table would cost no less
    tells_its_position: bool = False  # and it has the source's link to the next page
    write: "Callable[[Draft], Fitted] | None" = None  # where its one value is a text, which is not cut as rows are

    @property
    def length(self) -> int:
        return len(self.values[0]) if self.values else 0

    @property
    def own_columns(self) -> Sequence[Column]:
        """Those of the response: all but the one that numbers the rows."""
        return self.columns[1:] if self.positions else self.columns

    def at_positions(self, positions: list[int], reasons: Mapping[int, str]) -> "Table":
        """The table with a first column that numbers its rows."""
        columns, values = [POSITIONS, *self.columns], [[row + 1 for row in positions], *self.values]
        return replace(self, columns=columns, values=values, positions=positions, reasons=reasons)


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
