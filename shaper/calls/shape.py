"""One response, from what came back to what the model reads."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from shaper.calls.policy import in_force
from shaper.calls.unpaged import read_unpaged
from shaper.decoding.reply import reply_from
from shaper.pipeline.holding import Store, hold
from shaper.pipeline.result import Result, Shaped
from shaper.pipeline.shape import write
from shaper.pipeline.waiting import Waiting, complete
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.wording.call import Call


def shape(
    data: Any,
    profile: ProfileLike = None,
    *,
    args: Mapping[str, Any] | None = None,
    now: datetime | None = None,
    status: int | None = None,
    headers: Mapping[str, str] | None = None,
    store: Store | None = None,
    want: str | None = None,
) -> Result:
    """Turns a response into compact text for a model.

    `data` is a body (bytes or text), Python data, an HTTP response or an exception. `profile` is a Profile,
    a name or a path; with none, the rows and fields are chosen from the data. `args` fill the wording.
    With a `store`, what is cut is kept there for `read_result`. `want` is what the model needs of the result:
    words, whose matches come first; a SELECT over the rows, as table `t`; or "all".

    A problem with `data` never raises: it gives status "error" and text that says what to do.
    """
    plan = in_force(plan_for(profile))
    call = Call(args, now, holds=store is not None, redactor=plan.redactor, want=want or "")
    shaped = write(read_unpaged(reply_from(data, status, headers), plan, call), plan, call)
    return shaped.result if store is None and not want else complete(finished(shaped, store, plan, call))


def finished(shaped: Shaped, store: Store | None, plan: Plan, call: Call) -> Waiting[Result]:
    """What follows the stages, and may have to wait: answering a query that the call wants, and holding the rows."""
    verdict = shaped.reading.verdict
    if call.query and shaped.draft and shaped.result.status == "ok" and verdict.has_data and not verdict.is_write:
        from shaper.held.reading import answer_want  # here, so that `import shaper` does not load what queries need

        return (yield from answer_want(shaped, shaped.draft, store, plan, call))
    return shaped.result if store is None else (yield from hold(shaped, store, plan, call))
