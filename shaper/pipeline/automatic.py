"""Steps 1 and 2 where there is no whitelist: the rows and fields that make the most of a first text."""

from shaper.inference.sharing import share_out, view_of
from shaper.inference.view import cost_of
from shaper.pipeline.page import Page
from shaper.pipeline.parts import Parts, parts_of
from shaper.pipeline.sections import Written, write_parts
from shaper.pipeline.verbatim import as_it_came
from shaper.profile.plan import Plan
from shaper.render.draft import AIM, WHOLE, WHOLE_PAGE, Table
from shaper.render.view import Writer
from shaper.tokens import rough_count
from shaper.wording.call import Call

_FRAME_TOKENS = 70  # the label, the count and the hint
_BYTES_A_TOKEN = 3.2
_USUAL_NAMING = 250
_WORTH_TRIMMING = 500
_TRIES = 4
_SURELY_TOO_MUCH = 1.3
_TOLERANCE, _WELL_SPENT = 1.04, 0.8


def choose_automatically(page: Page, plan: Plan, call: Call) -> Table:
    """The main table, with the rest of the response in the lines around it. All of it, if that fits."""
    assert page.outline
    if not page.rows and page.outline.is_record and (plan.query or not page.data):
        return Table()
    limit = min(plan.max_bytes / _BYTES_A_TOKEN, plan.max_tokens or plan.max_bytes)
    most = max(limit - _FRAME_TOKENS, limit / 2)
    parts, writer = parts_of(page, plan, call), Writer(plan, call.redactor)
    whole = _whole(parts, writer, most if plan.every_field else min(most, WHOLE_PAGE if parts.is_lean else WHOLE))
    return whole or _the_best_of(parts, writer, most)


def _whole(parts: Parts, writer: Writer, budget: float) -> Table | None:
    """Every row and field; or all but what only accompanies a wrapped value; or the response as it came."""
    if not parts.may_be_whole:
        return None
    own = as_it_came(parts.page, writer, budget)
    if not own and sum(part.need for part in parts.all) >= _SURELY_TOO_MUCH * budget:
        return None
    written = None
    may_trim = parts.has_trimmings and not (own and own.tokens < _WORTH_TRIMMING)
    for trimmings in (True, False) if may_trim else (True,):
        views = {part: part.whole(trimmings=trimmings) for part in parts.all}
        if own or sum(map(cost_of, views.values())) < _SURELY_TOO_MUCH * budget:
            written = write_parts(parts, views, writer, budget)
            size = rough_count(written.text)
            if size <= budget and _leaves_room(written, writer.plan) and not (own and own.is_as_cheap_as(size)):
                return written.table
    return own.in_place_of(written.table) if own and written else None


def _the_best_of(parts: Parts, writer: Writer, most: float) -> Table:
    # Every field is owed its name. Where that alone takes much of the room, it must not crowd out the rows.
    naming = sum(part.naming for part in parts.all)
    shares = share_out(min(most, AIM + max(naming - _USUAL_NAMING, 0)), parts.all, most)
    aim, scale = sum(shares.values()), 1.0
    # The shares rest on sampled cells, so the text is measured, and tried again where it is far off.
    for attempt in range(_TRIES):
        written = write_parts(parts, {part: view_of(part, share, scale) for part, share in shares.items()}, writer, aim)
        size = rough_count(written.text)
        if size > aim * _TOLERANCE or not _leaves_room(written, writer.plan):
            scale *= min(aim / size, 0.93) if size > aim else 0.75
        elif attempt or parts.is_lean or not 0 < size <= aim * _WELL_SPENT:
            break
        else:
            scale *= min(aim / size, 1.5)
    return written.table


def _leaves_room(written: Written, plan: Plan) -> bool:
    return plan.fits(written.text + " x" * _FRAME_TOKENS)
