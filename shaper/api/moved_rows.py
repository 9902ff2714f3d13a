"""Noticing, from one call to the next, that a row has moved onto a page which was read already.

Where pages are counted, a row that is deleted or moved makes every later one change its place.
"""

from contextlib import suppress

import msgspec

from shaper.api.confirmations import fingerprint
from shaper.api.fetch import Steps
from shaper.api.page_rows import RowHashes
from shaper.api.paging_styles import Fetched, PageRequest, PagingStyle
from shaper.callers import callers_key
from shaper.failures.http import wait_from
from shaper.pipeline.waiting import wait_for


class _LastPage(msgspec.Struct, frozen=True):
    """The page of a search that was given last. It is kept in the tool's store, since any worker may give the next."""

    request: PageRequest
    ids: RowHashes
    total: int | None
    next_id: RowHashes  # of the row after it, where that was looked at


def note_on_moves(page: Fetched, ahead: Fetched | None, style: PagingStyle, *, skips: bool) -> Steps[tuple[str, ...]]:
    """The note, if any, on what has moved since the page before was given. It remembers this one for the next call."""
    store, key = style.store or style.memory.store, callers_key(f"page-{fingerprint(style.outgoing(style.first))}")
    own = _LastPage(page.request, page.ids, page.reading.page.position.total, ahead.ids[:1] if ahead else ())
    last = None
    with suppress(Exception):  # while the store is down, the rows matter more
        if (skips or not style.is_first(page.request)) and (kept := (yield from wait_for(store.get, key))):
            last = msgspec.json.decode(kept, type=_LastPage)
        yield from wait_for(store.put, key, msgspec.json.encode(own))
    if last is None or not (skips if last.request == own.request else style.can_shift(own.request)):
        return ()
    if None not in (last.total, own.total) and last.request != own.request:
        return () if last.total == own.total else (style.plan.words("pages_shifted"),)
    return (style.plan.words("rows_moved"),) if (yield from _has_changed(last, page, style)) else ()


def _has_changed(last: _LastPage, page: Fetched, style: PagingStyle) -> Steps[bool]:
    """Whether the last page would have other rows now. That may take one more request."""
    if last.request != page.request:
        if (last.next_id and last.next_id == page.ids[:1]) or wait_from(page.reading.reply.headers, None):
            return False
        page = yield from style.probe(last.request, page)
    return page.reading.verdict.has_data and page.ids[: len(last.ids)] != last.ids
