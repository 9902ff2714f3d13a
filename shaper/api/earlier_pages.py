"""What came before a page: how many rows, and which, so that none is counted wrongly or shown twice."""

from itertools import takewhile

import msgspec

from shaper.api.confirm import fingerprint
from shaper.api.request import Outgoing
from shaper.held.stores import MemoryStore
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.locate import locate
from shaper.pipeline.page import Page, Reading
from shaper.profile.plan import Plan
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call

# A hash for each row of a page.
Marks = tuple[int, ...]

_MEMORY_BYTES = 2_000_000
_OPENING_ROWS = 4
_PAGES_KNOWN = 100


class Earlier(msgspec.Struct, frozen=True):
    count: int | None = None  # rows in all earlier pages, where that is known
    marks: Marks = ()  # of the page just before
    openings: tuple[int, ...] = ()  # of each page, since some sources start over past their end, or go round
    rows_path: str = ""  # where the rows were found, if the profile does not say

    def include(self, marks: Marks) -> bool:
        """Whether a page is one that came before."""
        return bool(marks) and (marks == self.marks or (_are_unique(marks) and opening_of(marks) in self.openings))

    def overlap(self, marks: Marks) -> int:
        """How many rows at a page's start the page before had. Where rows are not unique, equal ones prove nothing."""
        if not (self.marks and _are_unique(self.marks) and _are_unique(marks)):
            return 0
        end = marks.index(self.marks[-1]) + 1 if self.marks[-1] in marks else 0
        holds_it_whole = marks[:end][-len(self.marks) :] == self.marks  # and so begins even earlier than it did
        return end if holds_it_whole else len(list(takewhile(set(self.marks).__contains__, marks)))

    def followed_by(self, marks: Marks, rows_path: str = "") -> "Earlier":
        count = None if self.count is None else self.count + len(marks) - self.overlap(marks)
        openings = (*self.openings[:_PAGES_KNOWN], opening_of(marks))
        return Earlier(count, marks or self.marks, openings, self.rows_path or rows_path)


def opening_of(marks: Marks) -> int:
    """The same for two pages that begin alike, whatever their sizes."""
    return hash(marks[:_OPENING_ROWS])


def _are_unique(marks: Marks) -> bool:
    return len(set(marks)) == len(marks)


def marks_of(reading: Reading, plan: Plan, call: Call) -> Marks:
    """Marks whole rows, since rows that differ may be alike in all that a whitelist keeps."""
    page = reading.page
    if plan.is_prunable and len(page.rows):
        whole = locate(decode_whole(reading.reply, plan), reading.reply, plan, call)
        page = whole if isinstance(whole, Page) else page
    return tuple(hash(dump_json(plain(row))) for row in page.rows)


class PageMemory:
    """What came before each page that a tool has offered. Whatever it has forgotten is fetched or left unsaid."""

    def __init__(self) -> None:
        self._store = MemoryStore(max_bytes=_MEMORY_BYTES)
        self.starts_at_one = False  # whether the source has shown that it has no page 0

    def keep(self, request: Outgoing, earlier: Earlier) -> None:
        self._store.put(fingerprint(request), msgspec.msgpack.encode(earlier))

    def recall(self, request: Outgoing) -> Earlier | None:
        kept = self._store.get(fingerprint(request))
        return None if kept is None else msgspec.msgpack.decode(kept, type=Earlier)
