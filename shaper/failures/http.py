"""What a reply's status and headers say of a failure."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from shaper.decoding.body import decode_body
from shaper.decoding.limits import check_limits
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.body_error import BodyError, describe
from shaper.failures.exceptions import said_by
from shaper.failures.failure import Failure, failure_for, reason_for
from shaper.profile.plan import Plan
from shaper.profile.sections import Advice, Errors
from shaper.values.numbers import to_count, to_number


def wait_from(headers: Mapping[str, str], now: datetime | None) -> float | None:
    """The seconds that lower-cased `headers` ask the caller to wait."""
    after = headers.get("retry-after")
    if (seconds := to_number(after)) is not None:
        return float(min(max(seconds, 0), 10**9))
    reset = to_count(headers.get("x-ratelimit-reset")) if headers.get("x-ratelimit-remaining") == "0" else None
    try:
        if reset is not None and not after:
            until = reset // 1000 if reset > 10**12 else reset if reset > 10**9 else None
        else:
            until = int(parsedate_to_datetime(after or "").timestamp())
    except (ValueError, OverflowError):
        return None
    return max(until - (now or datetime.now(UTC)).timestamp(), 0) if until else reset


def upstream_failure(error: BodyError, reply: Reply, declared: Errors, now: datetime | None) -> Failure:
    """The failure that an error status or an error in the body amounts to."""
    failing_status = reply.status if reply.status and reply.status >= 300 else None
    wait = wait_from(reply.headers, now)
    reason = error.reason or reason_for(failing_status or error.status, f"{error.code or ''} {error.message}")
    if wait is not None and reason in ("forbidden", "rejected"):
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
            data = decode_body(data, plan.for_error_body, reply.headers).data
        return (
            BodyError(data.strip().partition("\n")[0]) if isinstance(data, str) else describe(data, plan.profile.error)
        )
    except CallStopped as stop:
        return BodyError(str(stop.values.get("title", "")))
    except RecursionError:
        return BodyError()
