"""The stages, in their order. docs/architecture.md follows one response through them."""

from collections.abc import Callable, Iterator
from itertools import tee

from msgspec.structs import replace

from shaper.decoding.files import described, file_in
from shaper.decoding.reply import Reply
from shaper.failures.advice import masking
from shaper.failures.judge import judge, judge_flagged, judge_refusal, judge_unshaped
from shaper.failures.writes import ACCEPTED, CREATED, after_the_reply
from shaper.pipeline.choose import cap, choose, label_for, notices_for
from shaper.pipeline.decode import decode
from shaper.pipeline.failed import without_repeated_words, write_failure, write_without_rows
from shaper.pipeline.locate import locate
from shaper.pipeline.page import NO_ROWS, Page, Reading
from shaper.pipeline.result import Shaped, shown
from shaper.pipeline.select import select
from shaper.profile.plan import Plan
from shaper.render.draft import Draft
from shaper.render.fit import fit
from shaper.render.source_words import with_source_words
from shaper.wording.call import Call

_LONGEST_URL = 1000


def read(reply: Reply, plan: Plan, call: Call) -> Reading:
    """Finds out what came back. A tool may then try again, or place the page among others, before it writes."""
    if plan.privacy and not reply.redacted:
        return _read_redacted(read, reply, plan, call)
    if reply.error or (reply.status and reply.status >= 300):
        return Reading(reply, judge_refusal(reply, plan, call))
    try:
        file = file_in(reply.body, reply.headers)
        document = described(file, plan) if file else decode(reply, plan, call)
        if not plan.columns and isinstance(document.data, Iterator):  # so that a failure cannot lose what was read
            rows, spare = tee(document.data)
            document, reply = replace(document, data=rows), replace(reply, body=spare)
        page = locate(document, reply, plan, call)
        verdict = judge(document, page, reply, plan, call)
    except Exception as error:
        return Reading(reply, judge_unshaped(error, reply, plan, call))
    page = page if type(page) is Page and not verdict.nothing_found else NO_ROWS
    reading = Reading(reply, verdict, page, document.around)
    return _with_location(reading, plan, call) if reply.status in (CREATED, ACCEPTED) else reading


def read_flagged(reply: Reply, plan: Plan, call: Call) -> Reading:
    """For what a tool itself flagged as an error."""
    if plan.privacy and not reply.redacted:
        return _read_redacted(read_flagged, reply, plan, call)
    return Reading(reply, judge_flagged(reply, plan, call))


def _read_redacted(reader: Callable[[Reply, Plan, Call], Reading], reply: Reply, plan: Plan, call: Call) -> Reading:
    from shaper.pipeline.privacy import judge_unredacted, redacted  # only a profile that withholds something loads it

    try:
        reply = redacted(reply, plan, call, is_error=reader is read_flagged)
    except Exception as error:  # none of the body is known to be safe to show
        return Reading(replace(reply, body=None), judge_unredacted(error, reply, plan, call))
    return _with_what_is_withheld(reader(reply, plan, call))


def _with_what_is_withheld(reading: Reading) -> Reading:
    notes = reading.reply.redacted.notes if reading.reply.redacted else ()
    return replace(reading, page=replace(reading.page, notes=(*reading.page.notes, *notes)))


def _with_location(reading: Reading, plan: Plan, call: Call) -> Reading:
    """Says where to ask how an accepted job went, or where a new record is that the reply does not give."""
    headers = reading.reply.headers  # FHIR and Azure give a job's place under the other two
    location = headers.get("location") or headers.get("operation-location") or headers.get("content-location")
    if not location or (reading.reply.status == CREATED and len(reading.page.rows)):
        return reading
    url = plan.words.listing([masking(plan, call)(location)], 1, _LONGEST_URL)
    return replace(reading, page=replace(reading.page, notes=(*reading.page.notes, plan.words("location", url=url))))


def write(reading: Reading, plan: Plan, call: Call, repeats: int = 1) -> Shaped:
    """Takes the five steps, or else words the failure. A profile's own callables run here, and once."""
    if not reading.verdict.has_data:
        return write_failure(reading, plan, call, repeats)
    try:
        if not (plan.columns or len(reading.page.rows)) and (shaped := write_without_rows(reading, plan, call)):
            return shaped
        page = select(reading.page, plan, call)
        rows = cap(page, plan)  # 1
        table = choose(rows, page, plan, call)  # 2
        label = label_for(page, reading.verdict, plan, call)  # 4
        notices = notices_for(page, table, reading.verdict, plan, call)  # 5
        draft = Draft(table, label, notices)  # 3 is left to `fit`, since the budget decides each cell
        if reading.around:
            draft = with_source_words(draft, reading.around, page.data, plan, call)
        fitted = fit(draft, plan, call)
        if reading.verdict.failure and not plan.columns:
            fitted, draft = without_repeated_words(fitted, draft, reading.verdict, plan, call)
        return shown(fitted, draft, page, reading, plan)
    except Exception as error:
        verdict = after_the_reply(reading.verdict, judge_unshaped(error, reading.reply, plan, call))
        return write_failure(_with_what_is_withheld(Reading(reading.reply, verdict)), plan, call, repeats)
