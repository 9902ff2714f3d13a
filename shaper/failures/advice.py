"""A failure as the lines that the model reads: what, why, what next, and whether to retry."""

import math
from collections.abc import Callable
from dataclasses import replace

from shaper.failures.failure import Failure
from shaper.profile.plan import Plan
from shaper.redaction.personal import without_personal_data
from shaper.values.inline import escape
from shaper.wording.call import Call
from shaper.wording.words import Words, masking_notice

MESSAGE_CHARS = 400
REPEATS = 3
_DETAILS = 5
_BRIEF_CHARS = 120


def masking(plan: Plan, call: Call) -> Callable[[str], str]:
    """What a source's words pass before they are quoted. Beside a whitelist they lose personal data too."""
    mask = call.failure_redactor().message
    return (lambda text: without_personal_data(mask(text))) if plan.columns else mask


def masked_failure(failure: Failure, plan: Plan, call: Call) -> Failure:
    """A masked copy, since applications log `result.failure` too."""
    mask = masking(plan, call)
    return replace(
        failure,
        message=mask(failure.message),
        details=list(map(mask, failure.details)),
        matches=tuple(map(mask, failure.matches)),
        code=failure.code and mask(failure.code),
        next_step=failure.next_step and mask(failure.next_step),
    )


def advice_lines(failure: Failure, words: Words, repeats: int, limit: int) -> tuple[list[str], list[str]]:
    """The lines that tell of a failure, and those that advise. `limit` caps each text from elsewhere."""

    def quoted(text: str) -> str:
        return _one_line(words.clip(text, limit))

    lines = [words("in_doubt" if failure.retry == "unknown" else "failed", what=_what(failure, words, limit))]
    if failure.message:
        lines.append(words("why", why=quoted(failure.message)))
    if details := failure.details:
        rest = f" {words('and_more', count=len(details) - _DETAILS)}" if len(details) > _DETAILS else ""
        lines.append(words("details", details=quoted("; ".join(details[:_DETAILS])) + rest))
    if failure.matches:
        lines.append(words("matches", matches=words.listing(failure.matches, min(10, limit // 8))))
    # Only the source's words can tell whether the call or the state of the data is at fault.
    is_open = failure.reason == "refused" and failure.retry == "fix"
    usual_step = words("step_refused" if is_open else f"step_{failure.retry}")
    step = quoted(failure.next_step) if failure.next_step else usual_step
    answer = words(f"retry_{failure.retry}")
    if failure.retry == "later" and failure.wait:
        answer = words("retry_wait", seconds=math.ceil(failure.wait))
    if limit >= MESSAGE_CHARS:  # a tight budget does without it
        lines += masking_notice("".join([*lines, step]), words)
    repeated = [words("repeated", count=repeats)] if repeats >= REPEATS else []
    return lines, [*repeated, words("next", step=step), words("retry", answer=answer)]


def partial_line(failure: Failure, words: Words) -> str:
    opening = failure.message.rstrip(".") if failure.details else failure.message
    said = "; ".join(filter(None, [opening, *failure.details])) or words(failure.reason)
    return words("partial", why=_one_line(words.clip(said, MESSAGE_CHARS)))


def in_brief(failure: Failure, words: Words) -> str:
    """One sentence on a failure that is not the whole call's, as that of a later page."""
    said = _one_line(words.clip(failure.message, _BRIEF_CHARS)).rstrip(".")
    return f"{_what(failure, words, _BRIEF_CHARS)}{': ' if said else ''}{said}."


def quoting(failure: Failure, said: str, words: Words) -> Failure:
    """The failure with the source's own words first, where no cap on its message can cut them off."""
    return (
        replace(failure, message=f"{words('source_says', said=said)} {failure.message}".rstrip()) if said else failure
    )


def quoted_words(said: str, words: Words) -> str:
    """The sentence that quotes a source's own status and message."""
    return words("source_says", said=_one_line(words.clip(said, MESSAGE_CHARS)))


def _what(failure: Failure, words: Words, limit: int) -> str:
    marks = [f"HTTP {failure.http_status}"] if failure.http_status else []
    if failure.code and failure.code not in (str(failure.http_status), failure.message):
        marks.append(_one_line(words.clip(failure.code, min(limit, 60))))
    return words(failure.reason) + (f" ({', '.join(marks)})" if marks else "")


def _one_line(text: str) -> str:
    return escape(" ".join(text.split()))
