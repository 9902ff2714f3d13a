"""What stands above and below a page's table."""

from msgspec.structs import replace

from shaper.failures.verdict import Verdict
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.render.draft import Notices, Table
from shaper.render.label import heading, label
from shaper.wording.call import Call
from shaper.wording.masking import masking_notice


def label_for(page: Page, verdict: Verdict, plan: Plan, call: Call) -> tuple[str, ...]:
    """The label, with the lines on a write or a partial result. Text gets a label only from a named source."""
    is_bare_text = page.is_text and not (plan.profile.name or plan.profile.source)
    return heading(verdict, "" if is_bare_text else label(plan, call, page.as_of), plan, call)


def notices_for(page: Page, table: Table, verdict: Verdict, plan: Plan, call: Call) -> Notices:
    if notes := page.notes + table.notes:
        notes = tuple(map(call.redactor.wording, notes))
    if (failure := verdict.failure) or verdict.said:
        quoted = [verdict.said, *((failure.message, *failure.details) if failure else ())]
        notes += masking_notice("".join(quoted), plan.words, notes)
    notices = Notices(notes, page.position, len(page.rows), verdict.is_write)
    return _with_the_sources_words(notices, verdict) if verdict.said else notices


def _with_the_sources_words(notices: Notices, verdict: Verdict) -> Notices:
    """They are a note; but where they leave a lack of rows unexplained, they keep it from being called "none"."""
    if verdict.is_write or verdict.outcome != "unconfirmed":
        return replace(notices, notes=(*notices.notes, verdict.said))
    return replace(notices, position=notices.position.with_caveat(verdict.said))
