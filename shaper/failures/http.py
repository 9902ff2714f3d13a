"""What a reply's status and headers say of a failure."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import declared_charset, decode_body, text_of_body
from shaper.decoding.reply import Reply, check_limits
from shaper.errors import CallStopped
from shaper.failures.body_error import BodyError, describe
from shaper.failures.exceptions import said_by
from shaper.failures.failure import Failure, failure_for, reason_for
from shaper.failures.statement import is_identified, statement_in
from shaper.profile.model import Advice, Errors
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.inline import inline
from shaper.values.numbers import to_number
from shaper.values.plain import plain

_LONGEST_WAIT = 10**9  # seconds; a greater number is a moment, in seconds or milliseconds since 1970
_LINE_BYTES = 400
_SENTENCE_WORDS = 3


def wait_from(headers: Mapping[str, str], now: datetime | None) -> float | None:
    """The seconds that lower-cased `headers` ask the caller to wait, by Retry-After or a limit that is used up."""
    after = headers.get("retry-after")
    if (seconds := to_number(after)) is not None:
        return float(min(max(seconds, 0), _LONGEST_WAIT))
    until = _moment(after) if after else _limit_reset(headers)
    if until is None or (until <= _LONGEST_WAIT and not after):
        return until
    return max(until - (now or datetime.now(UTC)).timestamp(), 0)


def _moment(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        # HTTP's dates are in GMT, though the asctime form does not say so.
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _limit_reset(headers: Mapping[str, str]) -> float | None:
    for name in ("x-ratelimit", "ratelimit", "x-rate-limit"):
        if headers.get(f"{name}-remaining") == "0" and (reset := to_number(headers.get(f"{name}-reset"))) is not None:
            return float(max(reset / 1000 if reset > 1000 * _LONGEST_WAIT else reset, 0))
    return None


def upstream_failure(error: BodyError, reply: Reply, declared: Errors, now: datetime | None) -> Failure:
    """The failure that an error status or an error in the body amounts to."""
    failing_status = reply.status if reply.status and reply.status >= 300 else None
    wait = wait_from(reply.headers, now)
    reason = error.reason or reason_for(failing_status or error.status, f"{error.code or ''} {error.message}")
    if wait is not None and reason in ("forbidden", "rejected", "quota"):
        reason = "rate_limit"
    advice = declared.codes.get(error.code or "") or declared.codes.get(str(reply.status)) or Advice()
    return failure_for(
        reason,
        error.message,
        retry=advice.retry,
        details=list(error.details),
        code=error.code,
        http_status=failing_status,
        wait=wait,
        next_step=advice.advice,
    )


def refusal_in(reply: Reply, plan: Plan) -> BodyError:
    """The source's own words beside an error status, where it has any."""
    data = reply.body if reply.body is not None or reply.error is None else said_by(reply.error)
    try:
        if isinstance(data, bytes | str):
            check_limits(data)
            document = decode_body(data, plan.for_error_body, reply.headers)
            data = document.data
            if document.around and not describe(data, plan.error).message:  # the words are the message
                data = document.around.before or document.around.after
        return BodyError(data.strip().partition("\n")[0]) if isinstance(data, str) else error_in(data, plan)
    except CallStopped as stop:
        return BodyError(str(stop.values.get("title", "")))
    except RecursionError:
        return BodyError()


def error_in(data: Any, plan: Plan) -> BodyError:
    """What data that is known to be an error says, by the common keys or any that name a message; or else all of it."""
    error = describe(data, plan.error)
    if error.message:
        return error
    statement = statement_in({"response": data})
    stated = statement.as_error()
    if not statement.has_message and data and (not plan.columns or _is_all_sentences(plain(data))):
        stated = replace(stated, message=inline(NO_SECRETS.data(plain(data))))
    return replace(stated, code=error.code or stated.code, status=error.status)


def _is_all_sentences(value: Any) -> bool:
    """Whether every value is a sentence, as in no record, so that a whitelist has nothing to hold back."""
    if isinstance(value, dict) and is_identified(list(value)):
        return False
    if isinstance(value, dict | list):
        return all(map(_is_all_sentences, value.values() if isinstance(value, dict) else value))
    return type(value) is str and len(value.split()) >= _SENTENCE_WORDS


def line_in(reply: Reply, plan: Plan) -> str:
    """The body, where it is one short line of words and so can only be the source's message."""
    body = reply.body
    if not isinstance(body, bytes | str) or len(body) > _LINE_BYTES:
        return ""
    try:
        text = (body if isinstance(body, str) else text_of_body(body, declared_charset(plan, reply.headers))).strip()
    except CallStopped:
        return ""
    return "" if re.search(r"[\n<]|^[\[{]", text) else re.split(r"\[?\{|\[[\[('\"]", text)[0].strip()
