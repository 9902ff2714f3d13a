"""The result of a call: a page's text, or a failure's."""

from functools import partial

from shaper.decoding.body import MAX_BODY, decode
from shaper.failures.advice import MESSAGE_CHARS, advice_lines, remove_credentials
from shaper.failures.failure import Failed, Failure
from shaper.pipeline.faults import was_written
from shaper.pipeline.holding import hold
from shaper.pipeline.page import Page
from shaper.pipeline.result import Result, Status
from shaper.profile.plan import Plan
from shaper.render.budget import fit
from shaper.render.fit import compose
from shaper.render.notices import done_line, label
from shaper.tokens import Savings, get_tokenizer
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call


def page_result(page: Page, plan: Plan, call: Call) -> Result:
    if page.partial:
        remove_credentials(page.partial, call.hidden())
    composed = compose(page, plan, call)
    if composed.is_cut and call.store is not None and not page.reader and (handle := hold(page, plan, call)):
        page.reader = {"handle": handle}
        composed = compose(page, plan, call)
    result = text_result(
        composed.text, "ok" if composed.shown or composed.is_cut or plan.writes else "empty", plan, call
    )
    result.shown, result.received, result.total = composed.shown, page.received, page.total
    result.cut, result._columns = composed.is_cut, composed.columns
    if page.partial:
        result.partial, result.failure = True, page.partial
    return result


def failure_result(failure: Failure, plan: Plan, call: Call) -> Result:
    remove_credentials(failure, call.hidden())
    words, head = plan.words, [label(plan, call)] if plan.label else []
    # Worded as a failure, a write whose reply cannot be shown would be repeated.
    succeeded = was_written(failure, plan, call)
    repeats = call.count_repeats(failure) if call.count_repeats and not succeeded else 1

    def write(limit: int) -> str:
        if not succeeded:
            return "\n".join([*head, *advice_lines(failure, words, repeats, limit)])
        why = words.listing([failure.message], 1, limit)
        return "\n".join([done_line(plan, call), *head, words("unreadable_reply", why=why)])

    result = text_result(fit(write, MESSAGE_CHARS, plan), "ok" if succeeded else "error", plan, call)
    result.failure = failure
    return result


def text_result(text: str, status: Status, plan: Plan, call: Call) -> Result:
    return Result(text, status, partial(_count_savings, plan, call))


def baseline(plan: Plan, call: Call) -> tuple[str | None, str]:
    """What the model would have read with no shaping, and the name of that form. None if there is nothing."""
    data = call.response
    try:
        if isinstance(data, bytes | str):
            if len(data) > MAX_BODY:
                return None, "nothing"
            document = decode(data, plan, call)
            if document.text is not None:
                return (
                    document.text,
                    f"the {document.kind.upper() if document.kind != 'text' else 'text'} as it came",
                )
            data = document.data
        return dump_json(plain(data)), "minified JSON"
    except (Failed, RecursionError):
        if isinstance(call.response, bytes):
            return call.response.decode(errors="replace"), "the body as it came"
        return (call.response, "the body as it came") if isinstance(call.response, str) else (None, "nothing")


def _count_savings(plan: Plan, call: Call, text: str) -> Savings:
    before, form = baseline(plan, call) if call.response is not None else (None, "nothing")
    # With no response to compare with, no saving is claimed.
    return get_tokenizer(plan.profile.tokenizer).savings(text if before is None else before, text, form)
