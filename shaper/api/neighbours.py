"""What a look at the pages before and after a numbered page can tell of it."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from shaper.api.earlier_pages import Earlier, Marks, marks_of, opening_of
from shaper.api.fetch import fetch_once
from shaper.api.rows import with_rows_only_at
from shaper.api.series import Place, Series
from shaper.api.steps import Steps
from shaper.decoding.position import Position
from shaper.errors import CallStopped
from shaper.failures.advice import in_brief
from shaper.failures.http import wait_from
from shaper.failures.reported import statement_beside
from shaper.failures.statement import Statement
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.page import Reading
from shaper.profile.plan import Plan
from shaper.wording.call import Call

_PAST_THE_END = (404, 416)
_CRASHED = 500  # as a database does on a negative offset, every time
SMALLEST_CAP = 5  # rows; a first page with fewer is not short because of a source's limit


class Outlook(NamedTuple):
    """A page's position with what is known of more, and where that is."""

    position: Position
    following: Place | None = None
    ahead: Reading | None = None  # the following page, where it was fetched and has rows


class Look(NamedTuple):
    place: Place
    reading: Reading
    marks: Marks


def unsure(position: Position, why: str, *, may_go_on: bool = False) -> Position:
    return replace(position, has_more=None if may_go_on else False, caveat=why)


class Neighbours:
    def __init__(self, series: Series, plan: Plan, call: Call) -> None:
        self._series, self._plan, self._call = series, plan, call

    def behind(self, place: Place, marks: Marks, total: int | None) -> Steps[Earlier]:
        """What came before a page that this process has not offered, as far as one more request can tell."""
        series = self._series
        if not (series.paging.is_numbered and marks):
            return Earlier()
        steps = place.start - series.first.start
        if series.paging.style == "offset":
            return Earlier(steps, (), (opening_of((yield from self._look(series.first)).marks),))
        before = (yield from self._look(Place(place.start - 1, place.per_page))).marks
        if place.per_page and before and len(before) != place.per_page:
            raise CallStopped("bad_arguments", "other_page_size")
        count = steps * len(before)
        is_known = steps == 1 or len(before) in (series.size(place), len(marks)) or count + len(marks) == total
        return Earlier(count if before and is_known else None, before, (opening_of(before),))

    def has_page_zero(self, marks: Marks) -> Steps[bool | None]:
        """Whether other rows come before page 1, which has these `marks`. None where this search cannot tell.

        A source that counts from 1 answers for page 0 with an error, no rows, page 1, all rows or its last page. Only
        the last, if it is full, looks like a real page 0, which is why the tool cautions and does not start there.
        """
        zero = yield from self._look(Place(0, self._series.asked.per_page))
        if zero.marks and len(zero.marks) >= len(marks) and set(zero.marks).isdisjoint(marks):
            return True
        failure = zero.reading.verdict.failure
        may_pass = failure and failure.retry == "later" and failure.http_status != _CRASHED
        return None if may_pass or not marks else False

    def beyond(
        self, reading: Reading, position: Position, place: Place, following: Place, earlier: Earlier, marks: Marks
    ) -> Steps[Outlook]:
        """Goes by a flag, or by a total that promises more. Otherwise only the next page can show the end."""
        if position.has_more is None:
            is_promised = position.start is not None and position.is_short_of_total
            if is_promised == bool(
                marks
            ):  # an empty page where more is promised, like a full one where not, is checked
                position = replace(position, has_more=is_promised)
        is_short = len(marks) < (len(earlier.marks) or self._series.size(place))
        may_be_capped = is_short and self._may_show_a_cap(position, marks)
        if position.has_more is not None and not may_be_capped:
            return Outlook(position, following)
        if wait := wait_from(reading.reply.headers, None):
            why = self._plan.words("rate_limit_wait", seconds=math.ceil(wait))
            return Outlook(position if position.has_more else self._unknown(position, why, may_go_on=True), following)
        if may_be_capped:
            look = yield from self._past_a_cap(following, position, marks, reading.page.rows_path)
        else:
            look = yield from self._look(following, reading.page.rows_path)
        if not position.has_more:
            position = self._after_a_look(reading, position, look, earlier.followed_by(marks), is_short=is_short)
        return Outlook(position, look.place, look.reading if look.marks else None)

    def _may_show_a_cap(self, position: Position, marks: Marks) -> bool:
        is_sized = self._series.paging.style == "page" and self._series.takes_a_size
        least = 1 if position.has_more else SMALLEST_CAP
        return is_sized and not position.is_later_page and position.has_more is not False and len(marks) >= least

    def _past_a_cap(self, following: Place, position: Position, marks: Marks, rows_path: str) -> Steps[Look]:
        """The page after a short first one, at whichever size leaves no row out.

        A source that caps its pages may still count its offsets by the size asked for, and then needs pages of the
        size that it gave. One that only withholds some rows repeats a few at that size, and keeps the size asked for.
        """
        resized = yield from self._look(Place(following.start, len(marks)), rows_path)
        if resized.marks and set(marks).isdisjoint(resized.marks):
            return resized
        is_empty = resized.reading.verdict.has_data or resized.reading.reply.status in _PAST_THE_END
        if is_empty and not (resized.marks or position.has_more):
            return resized
        as_asked = yield from self._look(following, rows_path)
        return as_asked if {*marks, *as_asked.marks}.issuperset(resized.marks) else resized

    def _after_a_look(
        self, reading: Reading, position: Position, look: Look, earlier: Earlier, *, is_short: bool
    ) -> Position:
        verdict, words = look.reading.verdict, self._plan.words
        is_total_reached = position.start is not None and position.total == position.start + position.received
        if verdict.failure and not verdict.has_data:
            failure = verdict.failure
            is_refused = failure.http_status in _PAST_THE_END or (is_short and failure.layer in ("arguments", "shape"))
            if failure.retry != "later" and (is_total_reached or is_refused):
                return replace(position, has_more=False)
            return self._unknown(position, in_brief(failure, words), may_go_on=failure.retry == "later")
        if earlier.include(look.marks):
            # A short page after others is the last, though the source answers for any later one with it.
            is_last = position.is_later_page and (is_short or is_total_reached)
            return replace(position, has_more=False) if is_last else unsure(position, words("pages_repeat"))
        is_unexplained = not look.marks and verdict.outcome == "unconfirmed" and not is_total_reached
        if is_unexplained and self._statement(look.reading) != self._statement(reading):
            return self._unknown(position, verdict.said, may_go_on=False)
        has_new_rows = len(look.marks) > earlier.overlap(look.marks)
        return replace(position, has_more=has_new_rows or bool(look.reading.page.position.has_more))

    def _statement(self, reading: Reading) -> Statement:
        """What a source says on its pages with rows too tells nothing about one without."""
        return statement_beside(decode_whole(reading.reply, self._plan), reading.page, reading.reply, self._plan)

    def _unknown(self, position: Position, why: str, *, may_go_on: bool) -> Position:
        return unsure(position, self._plan.words("next_unknown", why=why), may_go_on=may_go_on)

    def _look(self, place: Place, rows_path: str = "") -> Steps[Look]:
        reading = yield from fetch_once(self._series.request(place), self._plan, self._call)
        reading = with_rows_only_at(rows_path, reading)
        return Look(place, reading, marks_of(reading, self._plan, self._call) if reading.verdict.has_data else ())
