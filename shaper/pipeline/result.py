"""What `shape` returns, what it was made from, and what it saved."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Literal

from msgspec import Struct

from shaper.decoding.body import Document, decode_body
from shaper.decoding.files import File, file_in
from shaper.decoding.reply import MAX_BODY, PLAIN_BODIES, Reply
from shaper.errors import CallStopped
from shaper.failures.advice import MESSAGE_CHARS, advice_lines, masked_failure
from shaper.failures.failure import Failure, Verdict
from shaper.pipeline.page import NO_ROWS, Page, Reading
from shaper.profile.fields import Column
from shaper.profile.plan import Plan
from shaper.render.draft import Draft, Fitted, fit_lines
from shaper.render.notices import label, outcome_line
from shaper.tokens import Savings, savings_of
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call

Status = Literal["ok", "empty", "error"]


class Result(Struct, frozen=True, dict=True, eq=False):
    """The text for the model, and what the application may want to know about it."""

    text: str
    status: Status
    _count: Callable[[str], Savings]
    failure: Failure | None = None
    shown: int = 0
    """Rows in the text."""
    received: int = 0
    """Rows in the response."""
    total: int | None = None
    """The source's own total, where it gives one."""
    cut: bool = False
    """Whether rows, fields or parts of values that were received and wanted are not in the text."""
    partial: bool = False
    """Whether the source sent an error beside its data. `failure` is that error."""
    _columns: Sequence[Column] = ()
    file: File | None = None
    """The response's `media_type` and `content`, where it is a file and the profile has no whitelist."""
    is_answer: bool = False
    """Whether the text answers the SELECT that the call wanted."""

    @property
    def fields(self) -> dict[str, str]:
        """Each shown column's name, and its path."""
        return {column.name: column.path_text for column in self._columns}

    @property
    def savings(self) -> Savings:
        """Tokens before and after. They are counted on first use, since counting costs far more than shaping."""
        # Not a cached_property: Python 3.11 holds a lock while it fills one, and a fork then would keep it locked.
        kept: dict[str, Savings] = vars(self)
        if "savings" not in kept:
            kept["savings"] = self._count(self.text)
        return kept["savings"]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Result {self.status}: {self.shown} of {self.received} rows, {len(self.text)} characters>"


NO_BASELINE = "nothing"


def count_savings(reply: Reply, plan: Plan, text: str) -> Savings:
    """The tokens of the reply and of `text`. With no response to compare with, no saving is claimed."""
    before, form = _baseline(reply, plan) or (text, NO_BASELINE)
    return savings_of(before, text, form, plan.profile.tokenizer)


def _baseline(reply: Reply, plan: Plan) -> tuple[str, str] | None:
    """What the model would have read with no shaping, and the name of that form."""
    body = reply.as_sent.body if type(reply.as_sent.body) in PLAIN_BODIES else reply.body
    if body is None or file_in(body, reply.headers) or (isinstance(body, bytes | str) and len(body) > MAX_BODY):
        return None
    try:
        document = decode_body(body, plan, reply.headers) if isinstance(body, bytes | str) else Document(body)
        if document.text is None:
            return dump_json(plain(document.data)), "minified JSON"
        return document.text, f"the {document.kind.upper() if document.kind != 'text' else 'text'} as it came"
    except (CallStopped, RecursionError):
        body = body.decode(errors="replace") if isinstance(body, bytes) else body
        return (body, "the body as it came") if isinstance(body, str) else None


class Shaped(Struct, frozen=True):
    result: Result
    reading: Reading
    page: Page = NO_ROWS  # after filtering and sorting
    draft: Draft | None = None  # None where no rows are shown because of a failure


def shown(fitted: Fitted, draft: Draft, page: Page, reading: Reading, plan: Plan) -> Shaped:
    reply, verdict, position = reading.reply, reading.verdict, page.position
    if type(reply.body) not in PLAIN_BODIES and page.data is reading.page.rows and page.data is not reply.body:
        reply = Reply(page.data)  # an iterator is used up, so its rows stand for it
    if not verdict.has_data or (verdict.nothing_found and not verdict.is_write):  # what is shown is a body, not rows
        status: Status = "error" if verdict.is_error else "ok" if verdict.failure else "empty"
        result = Result(fitted.text, status, partial(count_savings, reply, plan), verdict.failure, cut=fitted.is_cut)
        return Shaped(result, reading, page, draft)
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
        file_in(reply.body, reply.headers) if page.is_text else None,
    )
    return Shaped(result, reading, page, draft)


def advised(reading: Reading, plan: Plan, call: Call, repeats: int = 1) -> Shaped:
    """Words a failure as advice alone. `repeats` is how many times in a row the tool has met it."""
    verdict = reading.verdict
    text = fit_lines(
        lambda limit: "\n".join(chain(*verdict_lines(reading, plan, call, repeats, limit))), MESSAGE_CHARS, plan
    )
    count = partial(count_savings, reading.reply, plan)
    return Shaped(Result(text, "error" if verdict.is_error else "ok", count, verdict.failure), reading)


def verdict_lines(
    reading: Reading, plan: Plan, call: Call, repeats: int, limit: int, *, has_body: bool = False
) -> tuple[list[str], list[str]]:
    """The lines of a call that gave no rows: those for above its body, and those for below."""
    verdict, failure, words = reading.verdict, reading.verdict.failure, plan.words
    assert failure
    head = [outcome_line(verdict, plan, call)] if verdict.is_write and not verdict.is_error else []
    head += [label(plan, call)] if plan.label else []
    head += [words.clip(call.redactor.wording(note), limit) for note in reading.page.notes]
    if failure.reason == "internal":
        return [*head, f"{words('own_fault')} {words('shown_as_text' if has_body else 'cannot_be_shown')}"], []
    if verdict.is_error:
        told, advice = advice_lines(failure, words, repeats, limit)
        return [*head, *told], advice
    why = words.listing([failure.message], 1, limit)
    return [*head, words("why" if has_body else "unreadable_reply", why=why)] if why else head, []


def refused(failure: Failure, plan: Plan, call: Call) -> Reading:
    """The reading of a call that failed before anything was sent."""
    return Reading(Reply(), Verdict("failure", masked_failure(failure, plan, call)))


def announced(text: str, plan: Plan, failure: Failure | None = None) -> Result:
    """A text that stands for no response, such as a preview."""
    return Result(text, "error" if failure else "ok", partial(count_savings, Reply(), plan), failure)
