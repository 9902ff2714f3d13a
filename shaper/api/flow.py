"""One call of an API tool, written once for sync and async.

It is a generator that does no I/O: it yields what it needs done and is sent the outcome.
"""

import random
import time
import uuid
from typing import Any
from urllib.parse import unquote

import httpx2
from msgspec.structs import replace

from shaper.api import confirm
from shaper.api.paging import Links, Pager
from shaper.api.parameters import ToolArguments
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.steps import Approve, Send, Sleep, Steps
from shaper.api.transport import Exchange
from shaper.calls.runner import Runner
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.failure import Failure, failure_for
from shaper.failures.judge import failure_in_words
from shaper.failures.writes import after_retry, verdict_on_redirect
from shaper.held.stores import MemoryStore
from shaper.inference.position import after_looking_ahead
from shaper.pipeline.holding import Store
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Result
from shaper.pipeline.shape import read
from shaper.pipeline.shaped import announced, refused
from shaper.pipeline.waiting import Waiting
from shaper.profile.paging import Paging
from shaper.redaction.forms import MASK
from shaper.redaction.redactor import Redactor
from shaper.redaction.variables import secrets_among
from shaper.render.budget import NO_LIMIT, fit_lines
from shaper.render.label import label
from shaper.values.escape import escape
from shaper.wording.call import Call

_TRIES = 3
_REDIRECTS = 5
_FIRST_WAIT = 0.25  # seconds; it doubles with each try, and up to as much again is added at random


class Flow:
    def __init__(self, runner: Runner, confirmations: Store | None = None) -> None:
        self.runner, self._plan = runner, runner.plan
        profile = runner.plan.profile
        assert profile.request
        self._request, self._paging = profile.request, profile.paging
        self.arguments = ToolArguments(profile)
        self._confirmations = confirmations or runner.store or MemoryStore(max_bytes=4_000_000)
        added = {}
        if paging := profile.paging:
            added = {paging.size: "{max_rows}"} if paging.size else {}
            added |= {paging.param: f"{{{paging.argument}}}"} if paging.param and paging.style != "link" else {}
        self._template = RequestTemplate(profile.request, added, profile.params, is_write=profile.writes)

    def run(self, given: dict[str, Any]) -> Steps[Result]:
        plan, call = self._plan, self._call(given, {})
        try:
            arguments = self.arguments.check(given)
            code, environment = arguments.pop("confirm", None), self._template.environment()
            call, values = self._call(arguments, environment), arguments | {"max_rows": plan.max_rows}
            if self._paging:
                reading = yield from self._paged(self._paging, values, environment, call)
                return (yield from self.runner.finish(reading, call))
            outgoing = self._template.build(values, environment)
            if plan.writes and (stop := (yield from self._gate(outgoing, values, code, call))):
                return stop
        except CallStopped as stop:
            return (yield from self._refuse(failure_in_words(stop, plan.words), call))
        except Exception as error:  # from the store of confirmations
            return (yield from self.runner.shape(error, call))
        return (yield from self.runner.finish((yield from self._fetch(outgoing, call)), call))

    def _call(self, arguments: dict[str, Any], environment: dict[str, str]) -> Call:
        variables = secrets_among(environment, self._template.sent_under)
        redactor = Redactor((*self.arguments.secrets_among(arguments).values(), *variables), (*environment.values(),))
        return replace(self.runner.begin(arguments), redactor=redactor)

    def _refuse(self, failure: Failure, call: Call) -> Waiting[Result]:
        return self.runner.finish(refused(failure, call), call)

    def _gate(self, outgoing: Outgoing, values: dict[str, Any], code: str | None, call: Call) -> Steps[Result | None]:
        """The result of a write that is previewed, unconfirmed or declined; None for one that may be sent."""
        plan, words, described = self._plan, self._plan.words, self._described(values, call)
        if plan.profile.tool.preview and not code:
            head = [label(plan, call)] if plan.label else []
            issued = yield from confirm.issue(self._confirmations, outgoing)
            tail = words("confirm", code=issued, minutes=confirm.MINUTES)

            def preview(limit: int) -> str:
                return "\n".join([*head, words("preview", request=escape(words.clip(described, limit))), tail])

            return self.runner.report(announced(fit_lines(preview, NO_LIMIT, plan), plan).result, call)
        if code and not (yield from confirm.redeem(self._confirmations, code, outgoing)):
            failure = failure_for("not_sent", words("bad_confirmation"), next_step=words("step_preview"))
            return (yield from self._refuse(failure, call))
        if (yield Approve(described)) is not True:
            return (yield from self._refuse(failure_for("not_sent", words("declined"), retry="never"), call))
        if self._request.idempotency_header:
            outgoing.headers[self._request.idempotency_header] = str(uuid.uuid4())
        return None

    def _described(self, values: dict[str, Any], call: Call) -> str:
        """The request as its approver reads it, without credentials."""
        hidden, codec = dict.fromkeys(self.arguments.secrets_among(values), MASK), self._template.codec
        masked = self._template.build(values | hidden, dict.fromkeys(self._template.variables, MASK))
        body = (masked.body or b"").decode("utf-8" if self._request.format == "json" else codec)
        body = unquote(body, codec) if self._request.format == "form" else body
        return call.redactor.unvetted(
            f"{masked.method} {unquote(call.redactor.link(masked.url), codec)} {body}".strip()
        )

    def _paged(self, paging: Paging, values: dict[str, Any], environment: dict[str, str], call: Call) -> Steps[Reading]:
        pager = Pager(paging, values, self._plan.max_rows)
        outgoing = self._template.build(values | {paging.argument: pager.start}, environment)
        links = None
        if paging.style == "link":
            links = Links(outgoing, self._template.secret_query_keys, list(call.redactor.secrets))
            outgoing = links.follow(pager.start, call) if pager.start else outgoing
        reading = yield from self._fetch(outgoing, call)
        if not reading.verdict.has_data:
            return reading
        position = pager.place(reading.page.position)
        if links and position.has_more:
            position = replace(position, cursor=links.cursor(reading, call, outgoing))
        if not position.is_settled:
            # With no total and no flag, a full page may be the last and a short one may be the server's limit.
            ahead = yield from self._fetch(self._template.build(values | pager.following(position), environment), call)
            position = after_looking_ahead(position, found_more=_has_other_rows(ahead, reading))
        position = pager.with_ways_on(position, call, self.arguments.parameters, self._plan)
        return replace(reading, page=replace(reading.page, position=position))

    def _fetch(self, outgoing: Outgoing, call: Call) -> Steps[Reading]:
        """Sends a request, and again while its failure may pass and repeating it is safe."""
        reading = yield from self._try(outgoing, call)
        deadline = time.monotonic() + self._request.deadline
        is_safe = not self._plan.writes or self._request.idempotency_header is not None
        for tried in range(_TRIES - 1 if is_safe else 0):
            failure = None if reading.verdict.has_data else reading.verdict.failure
            if failure is None or failure.retry not in ("later", "unknown"):
                break
            wait = max(failure.wait or 0, _FIRST_WAIT * (2**tried + random.random()))
            if time.monotonic() + wait >= deadline:
                break
            yield Sleep(wait)
            again = yield from self._try(outgoing, call)
            reading = replace(again, verdict=after_retry(reading.verdict, again.verdict))
        return reading

    def _try(self, outgoing: Outgoing, call: Call) -> Steps[Reading]:
        """Sends a request once, following the redirects that are safe to follow."""
        plan = self._plan
        request: Outgoing | httpx2.Request = outgoing
        for _ in range(_REDIRECTS + 1):
            exchange: Exchange = yield Send(request, call.redactor)
            response = exchange.outcome
            if isinstance(response, Exception):
                return read(Reply(method=outgoing.method, error=response), plan, call)
            reply = Reply(exchange.body, response.status_code, dict(response.headers.items()), outgoing.method)
            if (following := response.next_request) is None:
                return read(reply, plan, call)
            target = following.url
            if (plan.writes and response.status_code < 307) or not _same_origin(response.request.url, target):
                break
            request = following
        return Reading(reply, verdict_on_redirect(reply, target.path, plan))


def _has_other_rows(ahead: Reading, current: Reading) -> bool:
    """Whether the next page has rows of its own. One that the source refuses as out of range has none."""
    if (failure := ahead.verdict.failure) and not ahead.verdict.has_data:
        return failure.layer != "arguments"
    is_repeat = ahead.reply.body == current.reply.body or ahead.page.rows[:1] == current.page.rows[:1]
    return bool(ahead.page.rows) and not is_repeat


def _same_origin(here: httpx2.URL, there: httpx2.URL) -> bool:
    upgrades = (here.scheme, there.scheme, here.port, there.port) == ("http", "https", None, None)
    return here.host == there.host and (upgrades or (here.scheme, here.port) == (there.scheme, there.port))
