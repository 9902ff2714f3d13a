"""One call of an API tool, written once for sync and async.

It is a generator that does no I/O: it yields what it needs done and is sent the outcome.
"""

import uuid
from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import httpx2
import tenacity

from shaper.api import confirm
from shaper.api.paging import Links, Pager
from shaper.api.parameters import check_arguments, parameters_of
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.transport import Reply
from shaper.calls.runner import Runner
from shaper.failures.failure import Failure
from shaper.failures.status_words import reads_as_refusal
from shaper.held.stores import MemoryStore
from shaper.pipeline.faults import failure_of
from shaper.pipeline.page import Page
from shaper.pipeline.respond import text_result
from shaper.pipeline.result import Result
from shaper.pipeline.shape import prepare
from shaper.redaction.credentials import is_credential
from shaper.redaction.forms import MASK, mask_data, mask_secrets, mask_urls
from shaper.render.budget import fit
from shaper.render.cells import NO_LIMIT
from shaper.render.notices import label
from shaper.values.escape import escape
from shaper.wording.call import Call, Store

_TRIES = 3
_REDIRECTS = 5
_BACKOFF = tenacity.wait_exponential(multiplier=0.25) + tenacity.wait_random(0, 0.25)


class Send(NamedTuple):
    """Answered with a Reply."""

    request: Outgoing | httpx2.Request
    hidden: list[str]


class Sleep(NamedTuple):
    seconds: float


class Approve(NamedTuple):
    """Answered with the application's yes or no."""

    preview: str


T = TypeVar("T")
Steps = Generator[Send | Sleep | Approve, Any, T]


class Flow:
    def __init__(self, runner: Runner, confirmations: Store | None = None) -> None:
        self.runner, self._plan = runner, runner.plan
        profile = runner.plan.profile
        assert profile.request
        self._request, self._paging = profile.request, profile.paging
        self.parameters = parameters_of(profile)
        self._confirmations = confirmations or runner.store or MemoryStore(max_bytes=4_000_000)
        added = {}
        if paging := profile.paging:
            added = {paging.size: "{max_rows}"} if paging.size else {}
            added |= {paging.param: f"{{{paging.argument}}}"} if paging.param and paging.style != "link" else {}
        self._template = RequestTemplate(profile.request, added)

    def run(self, given: dict[str, Any]) -> Steps[Result]:
        call = self.runner.begin(None)
        outcome: Page | Failure | Result
        try:
            outcome = yield from self._outcome(given, call)
        except Exception as error:
            outcome = failure_of(error, self._plan, call)
        return self.runner.report(outcome, call) if isinstance(outcome, Result) else self.runner.finish(outcome, call)

    def _outcome(self, given: dict[str, Any], call: Call) -> Steps[Page | Failure | Result]:
        plan = self._plan
        call.secrets = list(self._secrets_among(given).values())
        arguments = check_arguments(given, self.parameters, plan.words)
        if isinstance(arguments, Failure):
            return arguments
        code = arguments.pop("confirm", None)
        environment = self._template.environment()
        call.secrets = [
            *self._secrets_among(arguments).values(),
            *map(environment.__getitem__, self._template.secret_variables),
        ]
        call.args, call.private = arguments, list(environment.values())
        values = arguments | {"max_rows": plan.profile.max_rows}
        if self._paging:
            return (yield from self._paged(values, environment, call))
        outgoing = self._template.build(values, environment)
        if plan.writes and (stop := (yield from self._gate(outgoing, values, code, call))):
            return stop
        return (yield from self._fetch(outgoing, call))

    def _secrets_among(self, arguments: dict[str, Any]) -> dict[str, str]:
        return {
            name: str(value)
            for name, each in self.parameters.items()
            if (value := arguments.get(name)) and (each.secret or is_credential(name, value))
        }

    def _gate(
        self, outgoing: Outgoing, values: dict[str, Any], code: str | None, call: Call
    ) -> Steps[Failure | Result | None]:
        """What stands between a write and the wire."""
        plan, words = self._plan, self._plan.words
        masked = self._template.build(
            values | dict.fromkeys(self._secrets_among(values), MASK),
            dict.fromkeys(self._template.variables, MASK),
        )
        body = (masked.body or b"").decode("utf-8" if self._request.format == "json" else self._template.codec)
        body = unquote(body, self._template.codec) if self._request.format == "form" else body
        shown = f"{masked.method} {unquote(mask_urls(masked.url, strict=True), self._template.codec)} {body}".strip()
        shown = mask_data(mask_secrets(shown, call.secrets))
        if plan.profile.tool.preview:
            if not code:
                head = [label(plan, call)] if plan.label else []
                tail = words("confirm", code=confirm.issue(self._confirmations, outgoing), minutes=confirm.MINUTES)
                text = fit(
                    lambda limit: "\n".join([*head, words("preview", request=escape(words.clip(shown, limit))), tail]),
                    NO_LIMIT,
                    plan,
                )
                return text_result(text, "ok", plan, call)
            if not confirm.redeem(self._confirmations, code, outgoing):
                return Failure("not_sent", words("bad_confirmation"), next_step=words("step_preview"))
        if (yield Approve(shown)) is not True:
            declined = Failure("not_sent", words("declined"))
            declined.retry = "never"
            return declined
        if self._request.idempotency_header:
            outgoing.headers[self._request.idempotency_header] = str(uuid.uuid4())
        return None

    def _paged(self, values: dict[str, Any], environment: dict[str, str], call: Call) -> Steps[Page | Failure]:
        assert self._paging
        plan, argument = self._plan, self._paging.argument
        pager = Pager(self._paging, values, plan.profile.max_rows)
        call.skip = pager.skip
        outgoing = self._template.build(values | {argument: pager.start}, environment)
        links = None
        if self._paging.style == "link":
            links = Links(outgoing, self._template.secret_query_keys, list(call.secrets))
            outgoing = links.follow(pager.start, call) if pager.start else outgoing
        page = yield from self._fetch(outgoing, call)
        if isinstance(page, Failure):
            return page
        if links and page.has_more:
            page.cursor = links.cursor(page, call, outgoing)
        if not pager.locate(page):
            # With no total and no flag, a full page may be the last and a short one may be the server's limit.
            probe = self.runner.begin(call.args)
            probe.secrets, probe.private = call.secrets, call.private
            following = yield from self._fetch(self._template.build(values | pager.following(page), environment), probe)
            if isinstance(following, Page):
                page.has_more = (
                    following.received > 0 and probe.response != call.response and following.rows[:1] != page.rows[:1]
                )
            else:
                page.has_more = following.layer != "arguments"
        pager.word(page, call, self.parameters, plan)
        return page

    def _fetch(self, outgoing: Outgoing, call: Call) -> Steps[Page | Failure]:
        outcome = yield from self._try(outgoing, call)
        if not self._is_worth_retrying(outcome):
            return outcome
        waits: list[float] = []
        retrying = tenacity.Retrying(
            sleep=waits.append,
            retry=tenacity.retry_if_result(self._is_worth_retrying),
            stop=tenacity.stop_after_attempt(_TRIES) | tenacity.stop_before_delay(self._request.deadline),
            wait=lambda state: max(getattr(outcome, "wait", None) or 0, _BACKOFF(state)),
            retry_error_callback=lambda _: None,
        )
        may_have_run = False
        for attempt in retrying:
            if waits:
                yield Sleep(waits.pop())
                outcome = yield from self._try(outgoing, call)
            may_have_run = may_have_run or (isinstance(outcome, Failure) and outcome.retry == "unknown")
            attempt.retry_state.set_result(outcome)
        if may_have_run and isinstance(outcome, Failure):
            outcome.retry = "unknown"
        return outcome

    def _is_worth_retrying(self, outcome: Page | Failure) -> bool:
        is_safe = not self._plan.writes or self._request.idempotency_header is not None
        return isinstance(outcome, Failure) and is_safe and outcome.retry in ("later", "unknown")

    def _try(self, outgoing: Outgoing, call: Call) -> Steps[Page | Failure]:
        plan = self._plan
        request: Outgoing | httpx2.Request = outgoing
        call.response, call.status, call.method = None, None, outgoing.method
        for _ in range(_REDIRECTS + 1):
            reply: Reply = yield Send(request, [*call.secrets, *call.private])
            response, call.private = reply.outcome, [*call.private, *reply.credentials]
            if isinstance(response, Exception):
                failure = failure_of(response, plan, call)
                if plan.writes and failure.layer == "decoding":
                    failure.retry = "unknown"
                return failure
            call.status, call.headers = response.status_code, dict(response.headers.items())
            following = response.next_request
            if following is None:
                return prepare(reply.body, plan, call)
            if (
                plan.writes and response.status_code == 303 and not reads_as_refusal(following.url.path)
            ):  # "done; see this other page"
                return Page([])
            if not _same_origin(response.request.url, following.url) or (plan.writes and response.status_code < 307):
                break
            request = following
        refused = Failure("rejected", plan.words("redirected"), http_status=call.status)
        refused.retry = "unknown" if plan.writes else "never"
        return refused


def _same_origin(here: httpx2.URL, there: httpx2.URL) -> bool:
    upgrades = (here.scheme, there.scheme, here.port, there.port) == ("http", "https", None, None)
    return here.host == there.host and (upgrades or (here.scheme, here.port) == (there.scheme, there.port))
