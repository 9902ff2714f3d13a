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


class Earlier(msgspec.Struct, frozen=True):
    count: int | None = None  # rows in all earlier pages, where that is known
    marks: Marks = ()  # of the page just before
    opening: Marks = ()  # of the very first rows, since some sources start over past their end

    def include(self, marks: Marks) -> bool:
        """Whether a page is one that came before."""
        return bool(marks) and (marks == self.marks or opening_of(marks) == self.opening)

    def overlap(self, marks: Marks) -> int:
        """How many rows at a page's start the page before had. Where rows are not unique, equal ones prove nothing."""
        before = set(self.marks)
        if not before or len(before) < len(self.marks) or len(set(marks)) < len(marks):
            return 0
        end = marks.index(self.marks[-1]) + 1 if self.marks[-1] in marks else 0
        holds_it_whole = marks[:end][-len(self.marks) :] == self.marks  # and so begins even earlier than it did
        return end if holds_it_whole else len(list(takewhile(before.__contains__, marks)))

    def followed_by(self, marks: Marks) -> "Earlier":
        count = None if self.count is None else self.count + len(marks) - self.overlap(marks)
        return Earlier(count, marks or self.marks, opening_of(marks) if self.count == 0 else self.opening)


def opening_of(marks: Marks) -> Marks:
    return marks[:_OPENING_ROWS]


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

    def keep(self, request: Outgoing, earlier: Earlier) -> None:
        self._store.put(fingerprint(request), msgspec.msgpack.encode(earlier))

    def recall(self, request: Outgoing) -> Earlier | None:
        kept = self._store.get(fingerprint(request))
        return None if kept is None else msgspec.msgpack.decode(kept, type=Earlier)
