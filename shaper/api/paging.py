"""Fetching a page, and finding out where it stands. No source is trusted to honour a size or a position."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from shaper.api.earlier_pages import Earlier, Marks, PageMemory, marks_of
from shaper.api.fetch import fetch, fetch_once
from shaper.api.rows import with_rows
from shaper.api.series import Place, Series
from shaper.api.steps import Steps
from shaper.errors import CallStopped
from shaper.failures.advice import in_brief
from shaper.failures.http import wait_from
from shaper.inference.position import Position, reconciled
from shaper.pipeline.page import Page, Reading
from shaper.profile.plan import Plan
from shaper.wording.call import Call

_PAST_THE_END = (404, 416)
_ROUND = 5  # a source's limits are multiples of this, so such a count may be a limit and not the end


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

    def one_page(self) -> Steps[Reading]:
        """The page that the call asks for, with the calls that go on from it."""
        series, place = self.series, self.series.asked
        turn = yield from self.turn(place)
        if not turn.reading.verdict.has_data:
            return turn.reading
        page = turn.reading.page
        # A row's offset can be counted from those shown only where none is missing between them.
        is_countable = not (self._plan.query or turn.overlap) and page.position.received >= series.size(place)

        def resume(reached: int) -> str:
            if series.paging.style == "offset" and is_countable:
                return series.call_text(Place(place.start + reached))
            return series.call_text(place, skip=reached)

        position = replace(page.position, skip=series.skip, resume_call=resume)
        if turn.following:
            whole = series.call_text(None, all_pages=True) if self._call.holds else None
            position = replace(position, next_call=series.call_text(turn.following), all_pages_call=whole)
        notes = (self._plan.words("overlap", count=turn.overlap),) if turn.overlap else ()
        return replace(turn.reading, page=replace(page, position=position, notes=page.notes + notes))

    def turn(self, place: Place, before: Turn | None = None, deadline: float | None = None) -> Steps[Turn]:
        """Fetches the page at `place`, which follows the turn `before` if there was one in this call."""
        request = self.series.request(place)
        reading = (before and before.ahead) or (yield from fetch(request, self._plan, self._call, deadline))
        if not reading.verdict.has_data:
            return Turn(reading)
        if self.series.is_first(place) and self._is_plainly_whole(reading, place):
            return Turn(_with_position(reading, replace(reading.page.position, has_more=False, cursor=None, start=0)))
        marks = marks_of(reading, self._plan, self._call)
        known = (
            Earlier(0) if self.series.is_first(place) else before.earlier if before else self._memory.recall(request)
        )
        earlier = known or (yield from self._look_behind(place, marks, reading.page.position))
        turn = yield from self._placed(reading, place, marks, earlier)
        if turn.following and turn.earlier:
            self._memory.keep(self.series.request(turn.following), turn.earlier)
        return turn

    def _is_plainly_whole(self, reading: Reading, place: Place) -> bool:
        """Whether a first page is all that there is, by the source's flag, or by a total that is no limit."""
        position = reading.page.position
        if position.has_more or position.is_short_of_total or reading.verdict.outcome != "success":
            return False
        if position.has_more is False and not self._lacks_its_sign(reading.page):
            return True
        is_below_any_limit = position.received < self.series.size(place) and position.received % _ROUND != 0
        return not position.received or (position.total is not None and is_below_any_limit)

    def _placed(self, reading: Reading, place: Place, marks: Marks, earlier: Earlier) -> Steps[Turn]:
        is_repeat = earlier.include(marks)
        left_out = len(marks) if is_repeat else earlier.overlap(marks)
        page = reading.page
        position = replace(
            page.position,
            received=len(marks) - left_out,
            has_more=None if self._lacks_its_sign(page) and not page.position.has_more else page.position.has_more,
            cursor=None,
            start=earlier.count,
            is_later_page=not self.series.is_first(place),
        )
        following, onward, ahead = self.series.after(place, reading), earlier.followed_by(marks), None
        if is_repeat:
            position, following = self._unsure(position, "pages_repeat"), None
        elif self.series.paging.is_numbered and following:
            position, following, ahead = yield from self._by_number(
                reading, position, place, following, onward, earlier
            )
        else:
            position = self._by_cursor(position, place, following, page)
        goes_on = position.has_more is not False
        page = with_rows(page, page.rows[left_out:], self._plan, self._call) if left_out else page
        page = replace(page, position=self._counted(position))
        return Turn(
            replace(reading, page=page), following if goes_on else None, onward, ahead, left_out * (not is_repeat)
        )

    def _by_cursor(self, position: Position, place: Place, following: Place | None, page: Page) -> Position:
        """Here the source's own sign is all that there is to go by."""
        if position.has_more and (following or position.received):
            return position
        may_be_renamed = not position.is_later_page and position.total is None and self._lacks_its_sign(page)
        if may_be_renamed and self._plan.next and position.received >= self.series.size(place):
            return self._unsure(position, "no_cursor", path=self._plan.next.text)
        return replace(position, has_more=False)

    def _by_number(
        self, reading: Reading, position: Position, place: Place, following: Place, onward: Earlier, earlier: Earlier
    ) -> Steps[tuple[Position, Place, Reading | None]]:
        """Goes by a flag, or by a total that promises more. The end is known only from a look at the next page."""
        if position.has_more is None and position.start is not None and position.is_short_of_total:
            position = replace(position, has_more=True if position.received else None)
        elif position.has_more is None and not position.received:
            position = replace(position, has_more=False)
        is_short = position.received < (len(earlier.marks) or self.series.size(place))
        is_first_of_a_size = self.series.paging.style == "page" and self.series.takes_a_size and earlier.count == 0
        may_be_capped = is_first_of_a_size and is_short and position.received > 0 and not position.is_later_page
        if may_be_capped and position.has_more is not False and (position.has_more or position.received % _ROUND == 0):
            following, may_be_capped = (yield from self._at_the_sources_size(place, following, onward.marks)), False
        if position.has_more is not None:
            return position, following, None
        if wait := wait_from(reading.reply.headers, None):
            why = self._plan.words("rate_limit_wait", seconds=math.ceil(wait))
            return self._unsure(position, "next_unknown", has_more=None, why=why), following, None
        ahead = yield from fetch_once(self.series.request(following), self._plan, self._call)
        position = self._after_a_look(position, ahead, onward, is_short=is_short)
        if may_be_capped and position.has_more:
            resized = yield from self._at_the_sources_size(place, following, onward.marks)
            return position, resized, ahead if resized == following else None
        return position, following, ahead if position.has_more else None

    def _at_the_sources_size(self, place: Place, following: Place, marks: Marks) -> Steps[Place]:
        """The next place after a short first page: at that page's size, if asking for just so many gives the same.

        A source that caps its pages may still count its offsets by the size asked for, and would skip rows. One that
        only withholds some rows gives fewer again, and its pages must keep their size.
        """
        again = yield from fetch_once(self.series.request(Place(place.start, len(marks))), self._plan, self._call)
        is_same = again.verdict.has_data and marks_of(again, self._plan, self._call) == marks
        return Place(following.start, len(marks)) if is_same else following

    def _after_a_look(self, position: Position, ahead: Reading, onward: Earlier, *, is_short: bool) -> Position:
        is_total_reached = position.start is not None and position.total == position.start + position.received
        if (failure := ahead.verdict.failure) and not ahead.verdict.has_data:
            is_refused = failure.http_status in _PAST_THE_END or (is_short and failure.layer in ("arguments", "shape"))
            if failure.retry != "later" and (is_total_reached or is_refused):
                return replace(position, has_more=False)
            has_more = None if failure.retry == "later" else False
            return self._unsure(position, "next_unknown", has_more=has_more, why=in_brief(failure, self._plan.words))
        marks = marks_of(ahead, self._plan, self._call)
        if onward.include(marks):
            # A short page after others is the last, though the source answers for any later one with it.
            is_last = is_total_reached or (position.is_later_page and is_short)
            return replace(position, has_more=False) if is_last else self._unsure(position, "pages_repeat")
        if not marks and ahead.verdict.outcome == "unconfirmed" and not is_total_reached:
            return self._unsure(position, "next_unknown", why=ahead.verdict.said)
        return replace(position, has_more=len(marks) > onward.overlap(marks) or bool(ahead.page.position.has_more))

    def _look_behind(self, place: Place, marks: Marks, position: Position) -> Steps[Earlier]:
        """What came before a page that this process has not offered, as far as one more request can tell."""
        series = self.series
        if not (series.paging.is_numbered and marks):
            return Earlier()
        steps = place.start - series.first.start
        behind = series.first if series.paging.style == "offset" else Place(place.start - 1, place.per_page)
        reading = yield from fetch_once(series.request(behind), self._plan, self._call)
        before = marks_of(reading, self._plan, self._call)
        first_page = hash(before) if series.is_first(behind) else None
        if series.paging.style == "offset":
            return Earlier(steps, (), first_page)
        if place.per_page and before and len(before) != place.per_page:
            raise CallStopped("bad_arguments", "other_page_size")
        count = steps * len(before)
        is_known = steps == 1 or len(before) in (series.size(place), len(marks)) or count + len(marks) == position.total
        return Earlier(count if before and is_known else None, before, first_page)

    def _counted(self, position: Position) -> Position:
        """The position with its total held against the rows that the source has really given."""
        if position.has_more is False and position.start is not None and position.is_short_of_total:
            reached = position.start + position.received
            return (
                position
                if position.caveat
                else self._unsure(position, "ends_early", reached=reached, total=position.total)
            )
        return position if position.start is None else reconciled(position)

    def _lacks_its_sign(self, page: Page) -> bool:
        """Whether the key that the profile reads for more is not there, which may mean that it was renamed."""
        return self._plan.next is not None and not self._plan.next.exists(page.data)

    def _unsure(self, position: Position, phrase: str, has_more: bool | None = False, **values: object) -> Position:
        return replace(position, has_more=has_more, caveat=self._plan.words(phrase, **values))


def _with_position(reading: Reading, position: Position) -> Reading:
    return replace(reading, page=replace(reading.page, position=position))
