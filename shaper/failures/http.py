"""HTTP responses of requests, httpx and httpx2, and what their status and headers say of a failure."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from shaper.failures.body_error import Report
from shaper.failures.failure import Failure, reason_for
from shaper.profile.sections import Errors
from shaper.values.numbers import to_count, to_number

_CLIENTS = ("requests", "httpx", "httpx2")


def is_response(value: Any) -> bool:
    return any(
        base.__name__ == "Response" and base.__module__.partition(".")[0] in _CLIENTS for base in type(value).__mro__
    )


def method_of(holder: Any) -> str | None:
    """The method of the request behind a response or a client's exception."""
    try:
        return str(holder.request.method).upper()
    except (AttributeError, RuntimeError):  # httpx raises the latter where no request was set
        return None


def next_link(headers: Mapping[str, str]) -> str | None:
    """The target of the Link header's rel="next" (RFC 8288)."""
    for target, parameters in re.findall(r"<([^<>]*)>([^<]*)", headers.get("link", "")):
        relation = re.search(r'rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters, re.IGNORECASE)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(target)
    return None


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


def upstream_failure(
    report: Report, status: int | None, headers: Mapping[str, str], declared: Errors, now: datetime | None
) -> Failure:
    """The failure that an error status or an error in the body amounts to."""
    failing_status = status if status and status >= 300 else None
    wait = wait_from(headers, now)
    reason = report.reason or reason_for(failing_status or report.status, f"{report.code or ''} {report.message}")
    if wait is not None and reason in ("forbidden", "rejected"):
        reason = "rate_limit"
    failure = Failure(reason, report.message, report.details, report.code, failing_status, wait)
    if advice := declared.codes.get(report.code or "") or declared.codes.get(str(status)):
        failure.next_step, failure.retry = advice.advice, advice.retry or failure.retry
    return failure
