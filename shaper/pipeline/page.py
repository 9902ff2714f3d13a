"""One response's rows, and what its source says about the rest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shaper.failures.failure import Failure
from shaper.paths.path import path_text
from shaper.profile.columns import Column
from shaper.values.plain import LazyList

Rows = list[Any] | LazyList


class Page:
    """The stages fill this in turn. The defaults live on the class, so that making one is cheap."""

    is_record = False
    is_text = False
    finished = True  # False for an iterator that was not read to its end
    total: int | None = None
    has_more: bool | None = None
    cursor: str | None = None
    as_of: Any = None
    partial: Failure | None = None

    skip = 0  # rows of this page that an earlier call has shown
    position: int | None = None  # rows before this page, where that is known
    is_later_page = False
    next_call: str | None = None
    resume_call: Callable[[int], str] | None = None  # the call that skips so many rows of this page
    reader: Mapping[str, Any] | None = None  # read_result's arguments, once the rows are held

    columns: Sequence[Column] = ()
    values: Sequence[list[Any]] = ()  # a list a column, for the rows that may be shown
    notes: Sequence[str] = ()

    # For fields that were chosen from the data, which nobody has vetted.
    is_automatic = False
    is_small = False
    fields_left_out = False
    others: Mapping[str, Any] | None = None  # what the response holds outside its rows, by path

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.received = len(rows)
        self.wholes: dict[tuple[Column, int], Any] = {}

    @classmethod
    def of_text(cls, text: str, name: str, *, is_automatic: bool) -> "Page":
        page = cls([{name: text}])
        page.is_text, page.is_record, page.is_automatic = True, True, is_automatic
        page.columns, page.values = [Column(name, path_text([name]))], [[text]]
        return page

    def note(self, line: str) -> None:
        self.notes = [*self.notes, line]

    @property
    def source_has_more(self) -> bool:
        if self.has_more is not None:
            return self.has_more
        return not self.finished or (self.total or 0) > (self.position or 0) + self.received

    @property
    def is_whole(self) -> bool:
        """Whether these are all the rows that there are."""
        return not (self.source_has_more or self.is_later_page or (self.total or 0) > self.received)
