"""What `shape` returns."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from shaper.failures.failure import Failure
from shaper.profile.columns import Column
from shaper.tokens import Savings

Status = Literal["ok", "empty", "error"]


class Result(Struct, frozen=True, dict=True, eq=False):
    """The text for the model, and what the application may want to know about it."""

    text: str
    status: Status
    _count: Callable[[str], Savings]
    failure: Failure | None = None
    shown: int = 0
    """Rows in the text."""
    received: int = 0
    """Rows in the response."""
    total: int | None = None
    """The source's own total, where it gives one."""
    cut: bool = False
    """Whether rows, fields or parts of values that were received and wanted are not in the text."""
    partial: bool = False
    """Whether the source sent an error beside its data. `failure` is that error."""
    _columns: Sequence[Column] = ()

    @property
    def fields(self) -> dict[str, str]:
        """Each shown column's name, and its path."""
        return {column.name: column.path_text for column in self._columns}

    @property
    def savings(self) -> Savings:
        """Tokens before and after. They are counted on first use, since counting costs far more than shaping."""
        # Not a cached_property: Python 3.11 holds a lock while it fills one, and a fork then would keep it locked.
        kept: dict[str, Savings] = vars(self)
        if "savings" not in kept:
            kept["savings"] = self._count(self.text)
        return kept["savings"]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Result {self.status}: {self.shown} of {self.received} rows, {len(self.text)} characters>"
