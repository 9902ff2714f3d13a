"""Fetching a page and placing it among the others. No source is trusted to honour a size or a position."""

from typing import NamedTuple

from msgspec.structs import replace

from shaper.api.earlier_pages import Earlier, Marks, PageMemory, marks_of
from shaper.api.fetch import fetch
from shaper.api.neighbours import SMALLEST_CAP, Neighbours, Outlook, unsure
from shaper.api.rows import with_rows, with_rows_only_at
from shaper.api.series import Place, Series
from shaper.api.steps import Steps
from shaper.decoding.position import Position, reconciled
from shaper.failures.http import wait_from
from shaper.pipeline.page import Page, Reading
from shaper.profile.plan import Plan
from shaper.wording.call import Call


class Turn(NamedTuple):
    """A page, placed among the others, and what the next one needs."""

    reading: Reading
    following: Place | None = None
    earlier: Earlier | None = None  # as seen from the following page
    ahead: Reading | None = None  # the following page, where it had to be looked at
    overlap: int = 0  # rows that were left out, since the page before had them


class Pager:
    def __init__(self, series: Series, memory: PageMemory, plan: Plan, call: Call) -> None:
        self.series, self._memory, self._plan, self._call = series, memory, plan, call
        self._neighbours = Neighbours(series, plan, call)

    def one_page(self) -> Steps[Reading]:
        """The page that the call asks for, with the calls that go on from it."""
        series, place = self.series, self.series.asked
        turn = yield from self.turn(place)
        if not turn.reading.verdict.has_data:
            return turn.reading
        page = turn.reading.page
        # A row's offset can be counted from those shown only where none is missing between them.
        is_countable = not (self._plan.query or turn.overlap) and page.position.received == series.size(place)

        def resume(reached: int) -> str:
            if series.paging.style == "offset" and is_countable:
                return series.call_text(Place(place.start + reached))
            return series.call_text(place, skip=reached)

        position = replace(page.position, skip=series.skip, resume_call=resume)
        if (yield from self.misses_page_zero(turn.reading)):
            position = position.with_caveat(self._plan.words("page_zero"))
        if turn.following:
            whole = series.call_text(None, all_pages=True) if self._call.holds else None
            position = replace(position, next_call=series.call_text(turn.following), all_pages_call=whole)
        notes = (self._plan.words("overlap", count=turn.overlap),) if turn.overlap else ()
        return replace(turn.reading, page=replace(page, position=position, notes=page.notes + notes))

    def misses_page_zero(self, asked: Reading) -> Steps[bool]:
        """Whether the page that was asked for is page 1 of a source that counts from 0. A total would show the loss."""
        series = self.series
        is_assumed = series.paging.style == "page" and series.paging.first is None and series.is_first(series.asked)
        if not is_assumed or self._memory.starts_at_one or asked.page.position.total is not None:
            return False
        if wait_from(asked.reply.headers, None):
            return False
        has_page_zero = yield from self._neighbours.has_page_zero(marks_of(asked, self._plan, self._call))
        self._memory.starts_at_one = has_page_zero is False
        return bool(has_page_zero)

    def turn(self, place: Place, before: Turn | None = None, deadline: float | None = None) -> Steps[Turn]:
        """Fetches the page at `place`, which follows the turn `before` if there was one in this call."""
        request, is_first = self.series.request(place), self.series.is_first(place)
        reading = (before and before.ahead) or (yield from fetch(request, self._plan, self._call, deadline))
        if not reading.verdict.has_data:
            return Turn(reading)
        if is_first and self._is_plainly_whole(reading, place):
            position = replace(reading.page.position, has_more=False, cursor=None, start=0)
            return Turn(replace(reading, page=replace(reading.page, position=position)))
        known = Earlier(0) if is_first else before.earlier if before else self._memory.recall(request)
        reading = with_rows_only_at(known.rows_path, reading) if known else reading
        marks = marks_of(reading, self._plan, self._call)
        earlier = known or (yield from self._neighbours.behind(place, marks, reading.page.position.total))
        turn = yield from self._placed(reading, place, marks, earlier)
        if turn.following and turn.earlier:
            self._memory.keep(self.series.request(turn.following), turn.earlier)
        return turn

    def _is_plainly_whole(self, reading: Reading, place: Place) -> bool:
        """Whether a first page is all that there is, by the source's flag, or by a total too small to be a limit."""
        position = reading.page.position
        if position.has_more or position.is_short_of_total or reading.verdict.outcome != "success":
            return False
        if position.has_more is False and not self._lacks_its_sign(reading.page):
            return True
        is_short = position.received < self.series.size(place)
        if not self.series.paging.is_numbered:
            return is_short
        return not position.received or (position.total is not None and is_short and position.received < SMALLEST_CAP)

    def _placed(self, reading: Reading, place: Place, marks: Marks, earlier: Earlier) -> Steps[Turn]:
        page, is_repeat = reading.page, earlier.include(marks)
        overlap = 0 if is_repeat else earlier.overlap(marks)
        position = replace(
            page.position,
            received=0 if is_repeat else len(marks) - overlap,
            has_more=page.position.has_more or (None if self._lacks_its_sign(page) else page.position.has_more),
            cursor=None,
            start=earlier.count,
            is_later_page=not self.series.is_first(place),
        )
        following = self.series.after(place, reading)
        if is_repeat:
            outlook = Outlook(unsure(position, self._plan.words("pages_repeat")))
        elif self.series.paging.is_numbered and following:
            outlook = yield from self._neighbours.beyond(reading, position, place, following, earlier, marks)
        else:
            outlook = Outlook(self._by_its_cursor(position, place, following, page), following)
        if position.received < len(marks):
            page = with_rows(page, [] if is_repeat else page.rows[overlap:], self._plan, self._call)
        reading = replace(reading, page=replace(page, position=self._counted(outlook.position)))
        if outlook.position.has_more is False:
            return Turn(reading, overlap=overlap)
        return Turn(reading, outlook.following, earlier.followed_by(marks, page.rows_path), outlook.ahead, overlap)

    def _by_its_cursor(self, position: Position, place: Place, following: Place | None, page: Page) -> Position:
        """Here the source's own sign is all that there is to go by."""
        if position.has_more and (following or position.received):
            return position
        may_be_renamed = not position.is_later_page and position.total is None and self._lacks_its_sign(page)
        if may_be_renamed and self._plan.next and position.received >= self.series.size(place):
            return unsure(position, self._plan.words("no_cursor", path=self._plan.next.text))
        return replace(position, has_more=False)

    def _counted(self, position: Position) -> Position:
        """The position with its total held against the rows that the source has really given."""
        if position.start is None or position.caveat:
            return position
        if position.has_more is False and position.is_short_of_total:
            reached = position.start + position.received
            return unsure(position, self._plan.words("ends_early", reached=reached, total=position.total))
        return reconciled(position)

    def _lacks_its_sign(self, page: Page) -> bool:
        """Whether the key that the profile reads for more is not there, which may mean that it was renamed."""
        return self._plan.next is not None and not self._plan.next.exists(page.data)
