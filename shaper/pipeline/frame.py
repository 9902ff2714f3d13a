"""What stands above and below a page's table."""

from msgspec.structs import replace

from shaper.failures.verdict import Verdict
from shaper.pipeline.page import Page, Reading
from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.render.draft import Notices, Table
from shaper.render.label import heading, label
from shaper.wording.call import Call


def label_for(page: Page, verdict: Verdict, plan: Plan, call: Call) -> tuple[str, ...]:
    """The label, with the lines on a write or a partial result. Text gets a label only from a named source."""
    is_bare_text = page.is_text and not (plan.profile.name or plan.profile.source)
    return heading(verdict, "" if is_bare_text else label(plan, call, page.as_of), plan, call)


def notices_for(page: Page, table: Table, reading: Reading, plan: Plan, call: Call) -> Notices:
    notes = page.notes + table.notes
    notes = tuple(map(call.redactor.wording, notes)) if notes else notes
    if (failure := reading.verdict.failure) or reading.verdict.said:
        is_masked = MASK in "".join([reading.verdict.said, *((failure.message, *failure.details) if failure else ())])
        notes += (plan.words("masked"),) if is_masked and plan.words("masked") not in notes else ()
    notices = Notices(notes, page.position, len(page.rows), reading.verdict.is_write)
    return _with_the_sources_words(notices, reading.verdict) if reading.verdict.said else notices


def _with_the_sources_words(notices: Notices, verdict: Verdict) -> Notices:
    """They are a note; but where they leave a lack of rows unexplained, they keep it from being called "none"."""
    if verdict.is_write or verdict.outcome != "unconfirmed":
        return replace(notices, notes=(*notices.notes, verdict.said))
    caveat = f"{verdict.said} {notices.position.caveat}".rstrip()
    return replace(notices, position=replace(notices.position, caveat=caveat))
