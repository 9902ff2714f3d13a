"""A page's rows: telling them from those of earlier pages, and putting others in their place."""

import zlib
from itertools import takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from shaper.api.confirmations import fingerprint
from shaper.api.request import Outgoing
from shaper.decoding.body import Document
from shaper.decoding.reply import DECODED
from shaper.errors import CallStopped
from shaper.held.stores import MemoryStore
from shaper.paths.path import compile_path
from shaper.paths.trails import with_value_at
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.locate import locate
from shaper.pipeline.page import NO_ROWS, Page, Reading
from shaper.profile.plan import Plan, plan_for
from shaper.values.identifiers import is_id_name
from shaper.values.numbers import is_blank
from shaper.values.plain import Rows, as_object, dump_json, plain
from shaper.wording.call import Call

RowHashes = tuple[int, ...]

_MEMORY_BYTES = 2_000_000
_OPENING_ROWS = 4
_PAGES_KNOWN = 100


def row_hashes(reading: Reading, plan: Plan, call: Call) -> tuple[RowHashes, RowHashes]:
    """A hash of each whole row, since rows that differ may be alike in all that a whitelist keeps; and one of its ids.

    The second outlasts a change to the row, and is the same in every process. With no ids it is of the first text, such
    as a name; and of the whole row where those repeat.
    """
    rows = list(map(plain, _whole_rows(reading, plan, call)))
    text_keys = [key for row in rows[:1] for key, value in as_object(row).items() if type(value) is str]
    texts, keys = list(map(dump_json, rows)), _id_keys(rows) or text_keys[:1]
    ids = [dump_json(list(map(as_object(row).get, keys))) for row in rows]
    ids = ids if keys and len(set(ids)) == len(ids) else texts
    return tuple(map(hash, texts)), tuple(zlib.crc32(text.encode(errors="replace")) for text in ids)


def rows_have_ids(reading: Reading, plan: Plan, call: Call) -> bool:
    return bool(_id_keys(_whole_rows(reading, plan, call)))


def _id_keys(rows: Rows) -> list[str]:
    return [key for row in rows[:1] for key in as_object(plain(row)) if is_id_name(key)]


def _whole_rows(reading: Reading, plan: Plan, call: Call) -> Rows:
    page = reading.page
    if (plan.is_prunable or plan.profile.deny) and len(page.rows):
        whole = locate(decode_whole(reply := reading.reply.as_sent, plan), reply, plan, call)
        page = whole if isinstance(whole, Page) and len(whole.rows) == len(page.rows) else page
    return page.rows


def opening_of(hashes: RowHashes) -> int:
    """The same for two pages that begin alike, whatever their sizes."""
    return hash(hashes[:_OPENING_ROWS])


def are_unique(hashes: RowHashes) -> bool:
    return len(set(hashes)) == len(hashes)


class PageHistory(msgspec.Struct, frozen=True):
    """What came before a page, so that no row is counted wrongly or shown twice."""

    count: int | None = None  # rows in all earlier pages, where that is known
    previous: RowHashes = ()  # of the page just before
    openings: tuple[int, ...] = ()  # of each page, since some sources start over past their end, or go round
    rows_path: str = ""  # where the rows were found, if the profile does not say

    def includes(self, page: RowHashes) -> bool:
        """Whether a page is one that came before."""
        return bool(page) and (page == self.previous or (are_unique(page) and opening_of(page) in self.openings))

    def overlap(self, page: RowHashes) -> int:
        """How many rows at a page's start the page before had. Where rows are not unique, equal ones prove nothing."""
        previous = self.previous
        if not (previous and are_unique(previous) and are_unique(page)):
            return 0
        end = page.index(previous[-1]) + 1 if previous[-1] in page else 0
        holds_it_whole = page[:end][-len(previous) :] == previous  # and so begins even earlier than it did
        return end if holds_it_whole else len(list(takewhile(set(previous).__contains__, page)))

    def followed_by(self, page: RowHashes, rows_path: str = "") -> "PageHistory":
        count = None if self.count is None else self.count + len(page) - self.overlap(page)
        openings = (*self.openings[:_PAGES_KNOWN], opening_of(page))
        return PageHistory(count, page or self.previous, openings, self.rows_path or rows_path)


class PageMemory:
    """The history of each page that a tool has offered. Whatever it has forgotten is fetched or left unsaid."""

    def __init__(self) -> None:
        self.store = MemoryStore(max_bytes=_MEMORY_BYTES)
        self.starts_at_one = False  # whether the source has shown that it has no page 0

    def keep(self, request: Outgoing, history: PageHistory) -> None:
        self.store.put(fingerprint(request), msgspec.msgpack.encode(history))

    def recall(self, request: Outgoing) -> PageHistory | None:
        kept = self.store.get(fingerprint(request))
        return None if kept is None else msgspec.msgpack.decode(kept, type=PageHistory)


def with_rows(page: Page, rows: list[Any], plan: Plan, call: Call) -> Page:
    """With no whitelist the envelope is shown too, so the rows take the place of the page's own in it."""
    if not rows:
        return NO_ROWS
    if plan.columns:
        return replace(page, rows=rows, is_record=False)
    keys = (plan.rows or compile_path(page.rows_path or "@")).keys
    attempts = []
    if keys and not (plan.key or plan.column_names):
        attempts = [(with_value_at(page.data, keys, rows), plan if plan.rows else plan.changed(rows=page.rows_path))]
    for data, layout in (*attempts, (rows, plan_for(None))):
        found = locate(Document(data), DECODED, layout, call)
        if isinstance(found, Page) and len(found.rows) == len(rows):
            return replace(found, as_of=page.as_of, notes=page.notes)
    raise CallStopped("changed_shape", "not_rows", path=page.rows_path)


def with_rows_at(rows_path: str, reading: Reading, plan: Plan, call: Call) -> Reading:
    """The reading with its rows from where earlier pages had theirs, though a guess may now fall on another list."""
    page = reading.page
    if not (rows_path and page.inferred and page.rows_path != rows_path):
        return reading
    found = locate(Document(page.data), reading.reply, plan.changed(rows=rows_path), call)
    found = found if isinstance(found, Page) and not is_blank(compile_path(rows_path).get(page.data)) else NO_ROWS
    return replace(reading, page=replace(found, position=replace(page.position, received=len(found.rows))))
