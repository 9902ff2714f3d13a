"""A `want` that is a SELECT, answered in the tool's own call as read_result would answer it."""

from msgspec.structs import replace

from shaper.errors import CallStopped
from shaper.failures.judge import failure_in_words
from shaper.held.reading import Expired, queried
from shaper.held.request import ReadArguments, ReadRequest
from shaper.held.sql.query import QueryMistake
from shaper.held.tables import HeldResult
from shaper.pipeline.holding import Store, handle_for, hold, keep, log_fault, snapshot
from shaper.pipeline.result import Result, Shaped, shown
from shaper.pipeline.waiting import Waiting
from shaper.profile.plan import Plan
from shaper.render.draft import Draft
from shaper.render.fit import fit
from shaper.render.notices import reader_call
from shaper.wording.call import Call

_LONGEST_REASON = 400


def answer_want(shaped: Shaped, draft: Draft, store: Store | None, plan: Plan, call: Call) -> Waiting[Result]:
    """The query's answer. If it is refused, the ordinary text with the reason, so that a wrong guess costs no turn."""
    try:
        answer = yield from _answer(shaped, draft, store, plan, call)
        first = shaped.result  # which knows the response, and so what was saved
        return replace(first, text=answer.text, shown=answer.shown, cut=answer.cut, _columns=answer._columns)
    except QueryMistake as mistake:
        why = failure_in_words(mistake.why, plan.words).message
    except CallStopped as stop:
        why = failure_in_words(stop, plan.words).message
    except Expired:
        why = plan.words("handle_gone")
    except RecursionError:
        why = plan.words("too_nested")
    except Exception as error:
        log_fault(error, shaped, plan, call)
        why = type(error).__name__
    note = plan.words("want_refused", why=plan.words.listing([call.redactor.wording(why)], 1, _LONGEST_REASON))
    draft = replace(draft, notices=replace(draft.notices, notes=(note, *draft.notices.notes)))
    shaped = shown(fit(draft, plan, call), draft, shaped.page, shaped.reading, plan)
    return shaped.result if store is None else (yield from hold(shaped, store, plan, call))


def _answer(shaped: Shaped, draft: Draft, store: Store | None, plan: Plan, call: Call) -> Waiting[Result]:
    held, handle = snapshot(shaped, draft.table, plan, call), handle_for(plan, call)
    is_kept = store is not None and (yield from keep(held, handle, store, call))
    notes = [*map(call.redactor.wording, shaped.page.notes), *filter(None, [shaped.reading.verdict.said])]
    offer = plan.words("held", call=reader_call(call, {"handle": handle}, sql="select … from t"))
    notes += [offer] if is_kept else []
    asked = ReadArguments(handle if is_kept else "", call.query)
    request = ReadRequest(
        HeldResult(handle, held), asked, replace(call, args={"want": call.query}, want=""), draft.heading, tuple(notes)
    )
    answer = (yield from queried(request, store)).result
    # Where the answer is cut, the call that reads on has the handle already.
    return replace(answer, text=answer.text.replace(f"\n{offer}", "")) if answer.text.count(handle) > 1 else answer
