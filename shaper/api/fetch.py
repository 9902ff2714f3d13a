"""Sending one request and reading its reply, with the redirects and further tries that are safe.

A call is a generator that does no I/O, so that it is written once for sync and async. It yields the steps below, and is
sent their outcomes.
"""

import dataclasses
import random
import time
from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

import httpx2
from msgspec.structs import replace

from shaper.api.request import Outgoing
from shaper.api.transport import Exchange
from shaper.decoding.reply import Reply
from shaper.failures.failure import Verdict
from shaper.failures.judge import judge_redirect
from shaper.failures.writes import after_retry
from shaper.pipeline.page import Reading
from shaper.pipeline.shape import read
from shaper.pipeline.waiting import Wait
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.wording.call import Call

_TRIES = 3
REDIRECTS = 5
_FIRST_WAIT = 0.25  # seconds; it doubles with each try, and up to as much again is added at random
_SEE_OTHER = 303
REPEATED_UNCHANGED = (307, 308)


class Send(NamedTuple):
    """Answered with an Exchange."""

    request: Outgoing
    redactor: Redactor


class Sleep(NamedTuple):
    seconds: float


class Approve(NamedTuple):
    """Answered with the application's yes or no."""

    preview: str


T = TypeVar("T")
Steps = Generator[Send | Sleep | Approve | Wait, Any, T]


def fetch(outgoing: Outgoing, plan: Plan, call: Call, deadline: float | None = None) -> Steps[Reading]:
    """Sends a request, and again while its failure may pass and repeating it is safe.

    No try starts after the `deadline`, a time of the monotonic clock; by default it counts from the first failure.
    """
    request = plan.profile.request
    assert request
    reading = yield from fetch_once(outgoing, plan, call)
    deadline = deadline or time.monotonic() + request.deadline
    is_safe = not plan.writes or request.idempotency_header is not None
    for tried in range(_TRIES - 1 if is_safe else 0):
        wait = _wait_before_retry(reading.verdict, tried)
        if wait is None or time.monotonic() + wait >= deadline:
            break
        yield Sleep(wait)
        again = yield from fetch_once(outgoing, plan, call)
        reading = replace(again, verdict=after_retry(reading.verdict, again.verdict))
    return reading


def fetch_once(outgoing: Outgoing, plan: Plan, call: Call) -> Steps[Reading]:
    """Sends a request once, following the redirects that are safe to follow."""
    request = outgoing
    for _ in range(REDIRECTS + 1):
        exchange: Exchange = yield Send(request, call.redactor)
        response = exchange.outcome
        if isinstance(response, Exception):
            return read(Reply(method=outgoing.method, error=response), plan, call)
        reply = reply_of(response, exchange.body, outgoing.method)
        if (following := response.next_request) is None:
            return read(reply, plan, call)
        target = following.url
        if (plan.writes and reply.status not in REPEATED_UNCHANGED) or not stays_in_origin(response):
            break
        request = Outgoing.following(following) if reply.status == _SEE_OTHER else moved(request, target)
    return Reading(reply, judge_redirect(reply, target.path, target.query.decode(), plan, call))


def reply_of(response: httpx2.Response, body: bytes, method: str | None = None) -> Reply:
    return Reply(body, response.status_code, dict(response.headers.items()), method)


def _wait_before_retry(verdict: Verdict, tried: int) -> float | None:
    """None where another try would bring the same reply, or might start a second job beside an accepted one."""
    failure = verdict.failure
    if not (verdict.is_error and failure) or failure.retry not in ("later", "unknown"):
        return None
    if failure.reason in ("pending", "unconfirmed") or failure.layer in ("decoding", "shape"):
        return None
    return float(max(failure.wait or 0, _FIRST_WAIT * (2**tried + random.random())))


def moved(outgoing: Outgoing, target: httpx2.URL) -> Outgoing:
    """The same request at its new address. Sent on as a bare GET, as browsers do, a search would lose its filter."""
    address = str(target.copy_with(query=None, fragment=None))
    return dataclasses.replace(outgoing, address=address, query=target.query.decode() or outgoing.query)


def stays_in_origin(response: httpx2.Response) -> bool:
    """Whether it is a redirect to the same origin, or from HTTP to HTTPS on the same host."""
    if response.next_request is None:
        return False
    here, there = response.request.url, response.next_request.url
    upgrades = (here.scheme, there.scheme, here.port, there.port) == ("http", "https", None, None)
    return here.host == there.host and (upgrades or (here.scheme, here.port) == (there.scheme, there.port))
