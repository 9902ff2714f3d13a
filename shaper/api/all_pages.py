"""Every page of a search as one result, which says how far it got if that is not the end."""

import math
import time
from typing import Any

from msgspec.structs import replace

from shaper.api.fetch import Sleep, Steps
from shaper.api.page_rows import are_unique, rows_have_ids, with_rows
from shaper.api.paging import Pager, PlacedPage
from shaper.api.paging_styles import PagingStyle
from shaper.decoding.position import Position, reconciled
from shaper.decoding.reply import MAX_BODY, Reply
from shaper.failures.advice import in_brief
from shaper.failures.http import wait_from
from shaper.failures.judge import judge_unshaped
from shaper.paths.path import compile_path
from shaper.paths.trails import with_value_at
from shaper.pipeline.page import Reading
from shaper.pipeline.select import check_rules
from shaper.profile.plan import Plan
from shaper.values.identifiers import is_id_name
from shaper.values.plain import as_object, dump_json, plain, shallow
from shaper.wording.call import Call


def for_all_pages(plan: Plan) -> Plan:
    """The plan that words the joined rows. Rules about a response have been checked on each page by then."""
    row_rules = [rule for rule in plan.require if rule.on == "row"]
    return plan if row_rules == plan.require else plan.changed(require=row_rules)


def all_pages(pager: Pager, plan: Plan, call: Call) -> Steps[Reading]:
    """Fetches from the page that the call gives up to the last page, the page limit or the deadline."""
    assert plan.profile.request
    deadline = time.monotonic() + plan.profile.request.deadline
    placed = _checked((yield from _first_page(pager, deadline)), plan, call)
    if not placed.reading.verdict.has_data:
        return placed.reading
    caution = yield from pager.style.caution(placed.reading)
    pages, why, room = [placed], "", MAX_BODY
    while placed.following:
        room -= len(placed.reading.reply.as_sent.body)
        is_full = room <= 0 or len(pages) >= pager.style.paging.max_pages
        latest = None if placed.ahead else placed.reading
        if why := plan.words("page_limit") if is_full else (yield from _pause_after(latest, deadline, plan)):
            break
        fetched = _checked((yield from pager.fetch_page(placed.following, placed, deadline)), plan, call)
        verdict = fetched.reading.verdict
        if verdict.failure and not verdict.has_data:
            why = plan.words("page_failed", why=in_brief(verdict.failure, plan.words))
            break
        pages.append(placed := fetched)
    position = _position(pages, why, pager, plan)
    if not position.caveat:
        position = position.with_caveat((yield from _second_look(pages, position, pager.style, deadline)))
    if caution:
        position = position.with_caveat(caution)
    if len(pages) == 1:
        return replace(placed.reading, page=replace(placed.reading.page, position=position))
    return _joined(pages, position, plan, call)


def _first_page(pager: Pager, deadline: float) -> Steps[PlacedPage]:
    """Asks for large pages, and for ordinary ones if the source refuses that."""
    style, ordinary = pager.style, pager.style.asked
    style.asked = style.enlarged(ordinary)
    placed = yield from pager.fetch_page(style.asked, None, deadline)
    verdict = placed.reading.verdict
    if style.asked == ordinary or verdict.has_data or not verdict.failure or verdict.failure.retry == "later":
        return placed
    style.asked = ordinary
    return (yield from pager.fetch_page(ordinary, None, deadline))


def _checked(placed: PlacedPage, plan: Plan, call: Call) -> PlacedPage:
    reading = placed.reading
    try:
        if reading.verdict.has_data and not reading.verdict.nothing_found:
            check_rules([rule for rule in plan.require if rule.on != "row"], reading.page.data, (), plan.words)
    except Exception as error:
        return PlacedPage(Reading(reading.reply, judge_unshaped(error, reading.reply, plan, call)))
    return placed


def _pause_after(latest: Reading | None, deadline: float, plan: Plan) -> Steps[str]:
    """Waits as long as the latest reply asks. Gives the reason if no request can then start before the deadline."""
    wait = (latest and wait_from(latest.reply.headers, None)) or 0
    if time.monotonic() + wait >= deadline:
        return plan.words("rate_limit_wait", seconds=math.ceil(wait)) if wait else plan.words("time_limit")
    if wait:
        yield Sleep(wait)
    return ""


def _second_look(pages: list[PlacedPage], position: Position, style: PagingStyle, deadline: float) -> Steps[str]:
    """Why rows may be missing, if a page now has a row that none had: one that moved onto it after it was read.

    Where they are as many as a steady total, the first page is enough. It changes in a list of a fixed length.
    """
    read, words = [placed.fetched for placed in pages if placed.fetched], style.plan.words
    if not (read and style.can_shift(read[-1].request)):
        return ""
    known, latest = {row for page in read for row in page.ids}, read[-1].reading
    is_counted = position.total == len(known)
    is_last_full = len(read[-1].ids) >= style.size(read[-1].request)  # or else no row lay beyond it
    for page in read if is_last_full and not is_counted else read[:-1]:
        is_late = yield from _pause_after(latest, deadline, style.plan)
        again = None if is_late else (yield from style.probe(page.request, page))
        if not (again and again.reading.verdict.has_data):
            return "" if is_counted else words("pages_unchecked")
        if not known.issuperset(again.ids):
            return words("rows_moved")
        if is_counted and page is read[0] and again.ids == page.ids:
            break
        latest = again.reading
    return ""


def _position(pages: list[PlacedPage], why: str, pager: Pager, plan: Plan) -> Position:
    style, words = pager.style, plan.words
    positions = [placed.reading.page.position for placed in pages]
    first, last, following = positions[0], positions[-1], pages[-1].following
    totals = [position.total for position in positions if position.total is not None]
    received = sum(position.received for position in positions)
    next_call = following and pager.call_text(style.arguments_for(following) | {"all_pages": True})
    last_words = pages[-1].reading.verdict.said if pages[1:] and pages[-1].reading.verdict.outcome != "success" else ""
    caveats = [words("pages_from")] if first.is_later_page else []
    if why := why or last.caveat or last_words or (words("no_way_on") if last.has_more else ""):
        count = sum(position.received > 0 for position in positions)
        caveats.append(words("pages_stopped", pages=count, rows=received, why=why))
    elif len(set(totals)) > 1:
        caveats.append(words("pages_shifted"))
    position = Position(
        received,
        totals[-1] if totals else None,
        last.has_more,
        start=first.start,
        is_later_page=first.is_later_page,
        skip=pager.skip,
        caveat=" ".join([*caveats, *([words("later_pages", call=next_call)] if next_call else [])]),
        next_call=next_call,
        resume_call=lambda shown: pager.call_text(
            style.arguments_for(style.asked) | {"all_pages": True, "skip": shown}
        ),
    )
    return reconciled(position)


def _joined(pages: list[PlacedPage], position: Position, plan: Plan, call: Call) -> Reading:
    readings = [placed.reading for placed in pages]
    first, filled = readings[0], [reading.page for reading in readings if len(reading.page.rows)]
    notes = list(dict.fromkeys(note for reading in readings for note in reading.page.notes))
    rows, repeats = _rows_once(pages, plan, call)
    left_out = position.received - len(rows)
    position = replace(position, received=len(rows))
    if overlap := sum(placed.overlap for placed in pages) + left_out:
        notes.append(plan.words("overlap", count=overlap))
    if repeats > left_out:
        notes.append(plan.words("repeats_kept", count=repeats))
    # Where one row came twice, another may have moved to a page that was read already.
    if repeats and not position.caveat:
        position = position.with_caveat(plan.words("rows_moved"))
    page = filled[-1] if filled else first.page
    if not plan.columns and (keys := (plan.rows or compile_path(first.page.rows_path or "@")).keys):
        merger = _Merger()
        page = replace(page, data=merger.merged([with_value_at(each.data, keys, []) for each in filled] or [page.data]))
        notes += [plan.words("others_once", count=merger.left_out)] if merger.left_out else []
    page = replace(with_rows(page, rows, plan, call), position=position, as_of=first.page.as_of, notes=tuple(notes))
    verdict = next((reading.verdict for reading in readings if reading.verdict.failure), first.verdict)
    return Reading(Reply([reading.page.data for reading in readings], readings[-1].reply.status), verdict, page)


def _rows_once(pages: list[PlacedPage], plan: Plan, call: Call) -> tuple[list[Any], int]:
    """The rows, and how many of them an earlier page had too. Those are left out only if they are surely the same."""
    rows: list[Any] = []
    is_repeat, seen = list[bool](), set[int]()
    for placed in pages:
        rows += placed.reading.page.rows
        is_repeat += [each in seen for each in placed.hashes]
        seen.update(placed.hashes)
    if (
        any(is_repeat)
        and all(are_unique(page.hashes) for page in pages)
        and rows_have_ids(pages[0].reading, plan, call)
    ):
        rows = [row for row, is_again in zip(rows, is_repeat, strict=True) if not is_again]
    return rows, sum(is_repeat)


class _Merger:
    """Joins what stands around the rows of each page, such as the users that its orders name."""

    def __init__(self) -> None:
        self.left_out = 0

    def merged(self, values: list[Any]) -> Any:
        """Lists are joined, and objects by their keys. Of any other value, the last page's is kept."""
        given = [value for value in map(shallow, values) if value is not None]
        if given and all(isinstance(value, dict) for value in given):
            keys = dict.fromkeys(key for value in given for key in value)
            return {key: self.merged([value[key] for value in given if key in value]) for key in keys}
        if given and all(isinstance(value, list) for value in given):
            return given[0] if given.count(given[0]) == len(given) else self._joined(given)
        return values[-1]

    def _joined(self, lists: list[list[Any]]) -> list[Any]:
        """A record with an id that several pages bring is one record."""
        joined, seen = [], set[str]()
        for items in lists:
            marks = [dump_json(plain(item)) if any(map(is_id_name, as_object(item))) else "" for item in items]
            joined += [item for item, mark in zip(items, marks, strict=True) if mark not in seen]
            seen.update(filter(None, marks))
        self.left_out += sum(map(len, lists)) - len(joined)
        return joined
