"""What `read` finds out: the verdict on a reply, and its rows."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from shaper.decoding.embedded import SurroundingText
from shaper.decoding.position import Layout, Position
from shaper.decoding.reply import Reply
from shaper.failures.failure import Verdict
from shaper.values.plain import Rows

if TYPE_CHECKING:
    from shaper.inference.outline import Outline


class PolicyNote(str):
    """A note that says what `deny` or `mask` has withheld."""


class Page(Struct, frozen=True):
    """One response's rows, and their position in the source."""

    rows: Rows
    position: Position
    data: Any = None  # the response that they are in
    is_record: bool = False
    as_of: Any = None
    notes: tuple[str, ...] = ()
    inferred: Layout | None = None  # where the profile leaves the rows or the fields to be found
    is_text: bool = False
    outline: "Outline | None" = None  # all of a response that has no whitelist, with credentials masked
    json: bytes | None = None  # the data, where it was encoded in order to look for credentials, and has none
    separator: str = ""  # between the cells of a CSV
    html: str = ""  # the page that the data was read from

    @property
    def is_masked(self) -> bool:
        return self.outline is not None and self.outline.is_masked

    @property
    def rows_path(self) -> str:
        return self.inferred.rows.text if self.inferred else ""


NO_ROWS = Page([], Position(0))


class Reading(Struct, frozen=True):
    reply: Reply
    verdict: Verdict
    page: Page = NO_ROWS
    around: SurroundingText | None = None  # the source's words, where the data stood among them
