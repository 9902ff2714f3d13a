"""What `write` gives: the result, with what it was made from, so that its caller can word it again."""

from functools import partial

from msgspec import Struct

from shaper.decoding.reply import PLAIN_BODIES, Reply
from shaper.failures.advice import MESSAGE_CHARS, advice_lines, without_credentials
from shaper.failures.failure import Failure
from shaper.failures.verdict import Verdict
from shaper.pipeline.page import NO_ROWS, Page, Reading
from shaper.pipeline.result import Result
from shaper.pipeline.savings import count_savings
from shaper.profile.plan import Plan
from shaper.render.budget import fit_lines
from shaper.render.draft import Draft, Fitted
from shaper.render.label import label, outcome_line
from shaper.wording.call import Call


class Shaped(Struct, frozen=True):
    result: Result
    reading: Reading
    page: Page = NO_ROWS  # after filtering and sorting
    draft: Draft | None = None  # None where no rows are shown because of a failure


def shown(fitted: Fitted, draft: Draft, page: Page, reading: Reading, plan: Plan) -> Shaped:
    reply, verdict, position = reading.reply, reading.verdict, page.position
    if type(reply.body) not in PLAIN_BODIES and page.data is reading.page.rows and page.data is not reply.body:
        reply = Reply(page.data)  # an iterator is used up, so its rows stand for it
    result = Result(
        fitted.text,
        "ok" if fitted.shown or fitted.is_cut or verdict.is_write or verdict.outcome != "success" else "empty",
        partial(count_savings, reply, plan),
        verdict.failure,
        fitted.shown,
        position.received,
        position.total,
        fitted.is_cut,
        verdict.failure is not None,
        fitted.columns,
    )
    return Shaped(result, reading, page, draft)


def advised(reading: Reading, plan: Plan, call: Call, repeats: int = 1) -> Shaped:
    """Words a failure as advice. `repeats` is how many times in a row the tool has met it."""
    failure, words, went_through = reading.verdict.failure, plan.words, not reading.verdict.is_error
    assert failure
    head = [label(plan, call)] if plan.label else []

    def write(limit: int) -> str:
        if not went_through:
            return "\n".join([*head, *advice_lines(failure, words, repeats, limit)])
        why = words.listing([failure.message], 1, limit)
        return "\n".join([outcome_line(reading.verdict, plan, call), *head, words("unreadable_reply", why=why)])

    text, count = fit_lines(write, MESSAGE_CHARS, plan), partial(count_savings, reading.reply, plan)
    return Shaped(Result(text, "ok" if went_through else "error", count, failure), reading)


def refused(failure: Failure, call: Call) -> Reading:
    """The reading of a call that failed before anything was sent."""
    return Reading(Reply(), Verdict("failure", without_credentials(failure, call.failure_redactor())))


def announced(text: str, plan: Plan, failure: Failure | None = None) -> Result:
    """A text that stands for no response, such as a preview."""
    return Result(text, "error" if failure else "ok", partial(count_savings, Reply(), plan), failure)
