"""Every page of a search as one result, which says how far it got if that is not the end."""

import math
import time
from itertools import chain

from msgspec.structs import replace

from shaper.api.fetch import Sleep, Steps
from shaper.api.page_rows import with_rows
from shaper.api.paging import Pager, PlacedPage
from shaper.decoding.position import Position, reconciled
from shaper.decoding.reply import MAX_BODY, Reply
from shaper.failures.advice import in_brief
from shaper.failures.http import wait_from
from shaper.failures.judge import judge_exception
from shaper.failures.rules import check_rules
from shaper.pipeline.page import Reading
from shaper.profile.plan import Plan
from shaper.wording.call import Call


def for_all_pages(plan: Plan) -> Plan:
    """The plan that words the joined rows. Rules about a response have been checked on each page by then."""
    row_rules = [rule for rule in plan.require if rule.on == "row"]
    if row_rules == plan.require:
        return plan
    return Plan(plan.profile.model_copy(update={"require": row_rules})).labelled(plan.source)


def all_pages(pager: Pager, plan: Plan, call: Call) -> Steps[Reading]:
    """Fetches from the page that the call gives up to the last page, the page limit or the deadline."""
    assert plan.profile.request
    deadline = time.monotonic() + plan.profile.request.deadline
    placed = _checked((yield from pager.fetch_page(pager.style.asked, None, deadline)), plan, call)
    if not placed.reading.verdict.has_data:
        return placed.reading
    caution = yield from pager.style.caution(placed.reading)
    pages, why, room = [placed], "", MAX_BODY
    while placed.following:
        room -= len(placed.reading.reply.body)
        is_full = room <= 0 or len(pages) >= pager.style.paging.max_pages
        if why := plan.words("page_limit") if is_full else _lack_of_time(placed, deadline, plan):
            break
        if wait := _wait_after(placed):
            yield Sleep(wait)
        fetched = _checked((yield from pager.fetch_page(placed.following, placed, deadline)), plan, call)
        verdict = fetched.reading.verdict
        if verdict.failure and not verdict.has_data:
            why = plan.words("page_failed", why=in_brief(verdict.failure, plan.words))
            break
        pages.append(placed := fetched)
    position = _position(pages, why, pager, plan)
    if caution:
        position = position.with_caveat(caution)
    return _joined(pages, position, plan, call)


def _checked(placed: PlacedPage, plan: Plan, call: Call) -> PlacedPage:
    reading = placed.reading
    try:
        if reading.verdict.has_data and not reading.verdict.nothing_found:
            check_rules([rule for rule in plan.require if rule.on != "row"], reading.page.data, (), plan.words)
    except Exception as error:
        return PlacedPage(Reading(reading.reply, judge_exception(error, reading.reply, plan, call)))
    return placed


def _wait_after(placed: PlacedPage) -> float:
    return 0 if placed.ahead else wait_from(placed.reading.reply.headers, None) or 0


def _lack_of_time(placed: PlacedPage, deadline: float, plan: Plan) -> str:
    """Why the page after this one cannot be fetched before the deadline; empty if it can."""
    wait = _wait_after(placed)
    if time.monotonic() + wait < deadline:
        return ""
    return plan.words("rate_limit_wait", seconds=math.ceil(wait)) if wait else plan.words("time_limit")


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
    first = readings[0]
    if len(readings) == 1:
        return replace(first, page=replace(first.page, position=position))
    rows = list(chain.from_iterable(reading.page.rows for reading in readings))
    notes = tuple(dict.fromkeys(note for reading in readings for note in reading.page.notes))
    if overlap := sum(placed.overlap for placed in pages):
        notes += (plan.words("overlap", count=overlap),)
    last = next((reading.page for reading in reversed(readings) if len(reading.page.rows)), first.page)
    page = replace(with_rows(last, rows, plan, call), position=position, as_of=first.page.as_of, notes=notes)
    verdict = next((reading.verdict for reading in readings if reading.verdict.failure), first.verdict)
    return Reading(Reply([reading.page.data for reading in readings]), verdict, page)
