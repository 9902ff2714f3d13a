"""The lines above the table: a write's outcome, the label, and an error that came beside the rows."""

import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from shaper.failures.advice import partial_line
from shaper.failures.verdict import Verdict
from shaper.profile.plan import Plan
from shaper.render.own_wording import own_wording
from shaper.values.dates import format_moment, iso
from shaper.values.escape import escape
from shaper.values.inline import inline
from shaper.values.numbers import is_blank
from shaper.values.plain import plain
from shaper.wording.call import Call


def heading(verdict: Verdict, label_line: str, plan: Plan, call: Call) -> tuple[str, ...]:
    lines: tuple[str, ...] = (label_line,) if label_line else ()
    if verdict.is_write or verdict.outcome == "accepted":
        lines = (outcome_line(verdict, plan, call), *lines)
    if verdict.failure:
        lines = (*lines, partial_line(verdict.failure, plan.words))
    return tuple(map(call.redactor.wording, lines)) if call.redactor.secrets else lines


def label(plan: Plan, call: Call, as_of: Any = None) -> str:
    """The source and the time, which is `as_of` where the response has its own."""
    if plan.label is None:
        return ""
    if as_of is not None and not is_blank(as_of):
        stamp = format_moment(as_of := plain(as_of), plan.zone, date_only=False)
        when = stamp or plan.words.listing([inline(as_of)], 1, 40)
    elif call.now is not None:
        when = iso(call.now.astimezone(plan.zone or UTC) if call.now.tzinfo else call.now, "minutes")
    else:
        when, line = _by_the_clock(plan, time.time() // 60)
        if line:
            return line
    source = escape(plan.source)
    return own_wording(plan.label, plan, call, source=source, time=when) or f"[{source} · {when}]"


@lru_cache(maxsize=1024)
def _by_the_clock(plan: Plan, minute: float) -> tuple[str, str | None]:
    """The time, and the label of every call in that minute unless it names an argument."""
    when = iso(datetime.fromtimestamp(minute * 60, plan.zone or UTC), "minutes")
    return when, plan.label.fill({"source": escape(plan.source), "time": when}) if plan.label else None


def outcome_line(verdict: Verdict, plan: Plan, call: Call) -> str:
    """What is known of a write that did not fail, or of a read that the source has only accepted."""
    if verdict.outcome == "success":
        return own_wording(plan.done, plan, call) or plan.words("done")
    if verdict.outcome == "accepted":
        return plan.words("write_accepted" if verdict.is_write else "accepted")
    return plan.words("partly_done" if verdict.outcome == "partial" else "sent")
