"""Fetching a page, in any style, and placing it among the others."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from shaper.api.fetch import Steps, fetch
from shaper.api.moved_rows import note_on_moves
from shaper.api.page_rows import PageHistory, RowHashes, row_hashes, with_rows, with_rows_at
from shaper.api.paging_styles import Continuation, Fetched, PageRequest, PagingStyle, in_doubt, lacks_next
from shaper.decoding.position import Position, next_link, reconciled
from shaper.pipeline.page import Reading
from shaper.redaction.personal import PERSONAL_MASK
from shaper.wording.call import arguments_text


class PlacedPage(NamedTuple):
    """A page with its position among the others, and what the next one needs."""

    reading: Reading
    fetched: Fetched | None = None  # as the source gave it
    following: PageRequest | None = None
    history: PageHistory | None = None  # of the following page
    ahead: Fetched | None = None  # the following page, where it had to be looked at
    overlap: int = 0  # rows that were left out, since the page before had them
    hashes: RowHashes = ()  # of the others


class Pager:
    def __init__(self, style: PagingStyle, repeated: Callable[[], dict[str, Any]]) -> None:
        """`repeated` gives the arguments that a model must send again for another page."""
        self.style, self._plan, self._call, self._repeated = style, style.plan, style.call, repeated
        self.first_reading: Reading | None = None  # kept so that a fault in paging does not lose it
        self.unsent: Sequence[str] = ()  # the arguments that its requests had no form for
        self.skip = style.at_least("skip", 0) or 0

    def one_page(self) -> Steps[Reading]:
        """The page that the call asks for, with the calls that go on from it."""
        style, asked = self.style, self.style.asked
        placed = yield from self.fetch_page(asked)
        if not placed.reading.verdict.has_data:
            return placed.reading
        page = placed.reading.page
        has_every_row = not (self._plan.query or placed.overlap) and page.position.received == style.size(asked)

        def resume(shown: int) -> str:
            return self.call_text(style.arguments_within(asked, shown, has_every_row=has_every_row))

        position = replace(page.position, skip=self.skip, resume_call=resume)
        if caution := (yield from style.caution(placed.reading)):
            position = position.with_caveat(caution)
        if placed.following:
            next_call = self.call_text(style.arguments_for(placed.following))
            all_pages_call = self.call_text({"all_pages": True}) if self._call.holds else None
            position = replace(position, next_call=next_call, all_pages_call=all_pages_call)
        notes: tuple[str, ...] = (self._plan.words("overlap", count=placed.overlap),) if placed.overlap else ()
        # A page is asked for twice only where its rest is not held.
        if placed.fetched and (style.can_shift(placed.following or asked) or not self._call.holds):
            notes += yield from note_on_moves(placed.fetched, placed.ahead, style, skips=self.skip > 0)
        return replace(placed.reading, page=replace(page, position=position, notes=page.notes + notes))

    def call_text(self, paging_arguments: dict[str, Any]) -> str:
        """This call again with other arguments for paging, as a model should write it."""
        named = self._repeated() | {name: value for name, value in paging_arguments.items() if value is not None}
        return f"{self._call.tool}({arguments_text(named)})"

    def fetch_page(
        self, request: PageRequest, before: PlacedPage | None = None, deadline: float | None = None
    ) -> Steps[PlacedPage]:
        """`before` is the page that this one follows, if it was fetched in this call."""
        style = self.style
        outgoing, is_first = style.outgoing(request), style.is_first(request)
        self.unsent = outgoing.unsent
        ahead = before and before.ahead
        reading = ahead.reading if ahead else (yield from fetch(outgoing, self._plan, self._call, deadline))
        if not reading.verdict.has_data:
            return PlacedPage(reading)
        self.first_reading = self.first_reading or reading
        if is_first and self._is_whole(reading):
            position = replace(reading.page.position, has_more=False, cursor=None, start=0)
            is_read_in_parts = self.skip or (position.received > self._plan.max_rows and not self._call.holds)
            whole = self._hashed(request, reading) if is_read_in_parts else None
            return PlacedPage(replace(reading, page=replace(reading.page, position=position)), whole)
        history = PageHistory(0) if is_first else before.history if before else style.memory.recall(outgoing)
        reading = with_rows_at(history.rows_path, reading, self._plan, self._call) if history else reading
        page = self._hashed(request, reading)
        if history is None:
            history = (yield from style.history_of(page)) if page.hashes else PageHistory()
        placed = yield from self._place(page, history)
        if placed.following and placed.history:
            style.memory.keep(style.outgoing(placed.following), placed.history)
        return placed

    def _hashed(self, request: PageRequest, reading: Reading) -> Fetched:
        return Fetched(request, reading, *row_hashes(reading, self._plan, self._call))

    def _is_whole(self, first: Reading) -> bool:
        """Whether a first page is plainly all that there is."""
        position = first.page.position
        if position.has_more or position.is_short_of_total or first.verdict.outcome != "success":
            return False
        is_said = position.has_more is False and not lacks_next(first.page, self._plan)
        return is_said or self.style.is_only_page(position)

    def _place(self, fetched: Fetched, history: PageHistory) -> Steps[PlacedPage]:
        page, hashes = fetched.reading.page, fetched.hashes
        is_repeat = history.includes(hashes)
        overlap = 0 if is_repeat else history.overlap(hashes)
        position = replace(
            page.position,
            received=0 if is_repeat else len(hashes) - overlap,
            has_more=page.position.has_more or (None if lacks_next(page, self._plan) else page.position.has_more),
            cursor=None,
            start=history.count,
            is_later_page=not self.style.is_first(fetched.request),
        )
        if is_repeat:
            onward = Continuation(in_doubt(position, self._plan.words("pages_repeat")))
        else:
            onward = yield from self.style.continuation(fetched, position, history)
        if onward.following and self._plan.privacy and _is_masked(onward.following, fetched.reading):
            onward = Continuation(in_doubt(onward.position, self._plan.words("cursor_withheld")))
        if position.received < len(hashes):
            page = with_rows(page, [] if is_repeat else page.rows[overlap:], self._plan, self._call)
        reading = replace(fetched.reading, page=replace(page, position=self._against_the_total(onward.position)))
        placed = PlacedPage(reading, fetched, overlap=overlap, hashes=hashes[len(hashes) - position.received :])
        if onward.position.has_more is False:
            return placed
        history = history.followed_by(hashes, page.rows_path)
        return placed._replace(following=onward.following, history=history, ahead=onward.ahead)

    def _against_the_total(self, position: Position) -> Position:
        """The position with its total held against the rows that the source has really given."""
        if position.start is None or position.caveat:
            return position
        if position.has_more is False and position.is_short_of_total:
            reached = position.start + position.received
            return in_doubt(position, self._plan.words("ends_early", reached=reached, total=position.total))
        return reconciled(position)


def _is_masked(following: PageRequest, reading: Reading) -> bool:
    """Whether the way to the next page had personal data in it, and so leads nowhere now."""
    ways = (following.start, reading.page.position.cursor, next_link(reading.reply.headers))
    return type(following.start) is str and PERSONAL_MASK.search(str(ways)) is not None
