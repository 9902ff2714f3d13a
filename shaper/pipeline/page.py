"""What `read` finds out: the verdict on a reply, and its rows."""

from typing import Any

from msgspec import Struct

from shaper.decoding.reply import Reply
from shaper.failures.verdict import Verdict
from shaper.inference.layout import Layout
from shaper.inference.position import Position
from shaper.values.plain import Rows


class Page(Struct, frozen=True):
    """One response's rows, and their position in the source."""

    rows: Rows
    position: Position
    data: Any = None  # the response that they are in
    is_record: bool = False
    is_text: bool = False
    inferred: Layout | None = None  # where the profile leaves the rows or the fields to be found
    guessed_path: str | None = None  # the path to the rows, where the profile gives none
    is_small: bool = False  # so small, with no whitelist, that all of it is shown
    as_of: Any = None
    notes: tuple[str, ...] = ()


NO_ROWS = Page([], Position(0))


class Reading(Struct, frozen=True):
    reply: Reply
    verdict: Verdict
    page: Page = NO_ROWS
