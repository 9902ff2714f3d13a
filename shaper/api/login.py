"""Signing in: the request that gets a session, sent once for all the calls that need it."""

import os
import time
from base64 import b64encode
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from shaper.api.filling import Filler
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.session import Session, session_from, sign_in_failed
from shaper.api.steps import Send, Sleep, Steps
from shaper.api.transport import Exchange
from shaper.errors import CallStopped
from shaper.failures.exceptions import NotCarriedOut, failure_from
from shaper.failures.failure import Failure
from shaper.failures.judge import failure_in_words
from shaper.held.lock import LOCK
from shaper.profile.auth import Auth
from shaper.profile.plan import Plan
from shaper.profile.request import Request
from shaper.redaction.redactor import Redactor

_POLL = 0.01  # seconds. Waiting by sleeping works alike across threads and event loops.
_CLIENT_REFUSED = (400, 401)
_SECRETS_REMEMBERED = 8


@dataclass
class _Attempt:
    """One sign-in, under way or over. The call that makes it sends it, and the others wait for its outcome."""

    overdue_at: float
    outcome: Session | Failure | None = None
    has_lapsed: bool = False
    secrets: tuple[str, ...] = ()  # its own and its forerunners', since a source may echo a token that was replaced

    @property
    def is_under_way(self) -> bool:
        return self.outcome is None and time.monotonic() < self.overdue_at

    @property
    def is_of_use(self) -> bool:
        if isinstance(self.outcome, Session):
            return time.time() < self.outcome.renew_at and not self.has_lapsed
        return self.is_under_way


# Each account's latest sign-in. Sessions live here alone, in memory, and never in a store.
_attempts: dict[Hashable, _Attempt] = {}


class Login:
    """A profile's `oauth2` or `login`. All tools that would send the same one share its session."""

    def __init__(self, auth: Auth, request: Request, plan: Plan, client: object) -> None:
        self._auth, self._plan = auth, plan
        own = auth.request_beside(request)
        self._template = RequestTemplate(own, is_write=True)
        self.variables = self._template.variables
        self._patience = 2 * request.timeout + 1  # for both ways of sending a client's secret
        # A client or a certificate of its own may be another identity.
        self._identity = (repr(auth), own.address, repr(plan.profile.tls), client)

    def address(self, environment: Mapping[str, str]) -> str:
        return self._template.build({}, environment).address

    def session(self, environment: Mapping[str, str], redactor: Redactor) -> Steps[Session]:
        """The account's session, from a new sign-in if need be. Raises NotCarriedOut if that fails."""
        own = _Attempt(time.monotonic() + self._patience)
        account = self._account(environment)
        with LOCK:
            if (attempt := _attempts.get(account)) is None or not attempt.is_of_use:
                own.secrets = attempt.secrets[-_SECRETS_REMEMBERED:] if attempt else ()
                attempt = _attempts[account] = own
        redactor.learn(attempt.secrets)
        if attempt is own:
            try:
                session = yield from self._sign_in(environment, redactor)
                own.secrets, own.outcome = (*own.secrets, *session.secrets), session
            except NotCarriedOut as refusal:
                own.outcome = refusal.failure
            finally:
                own.overdue_at = 0  # a call that is cancelled leaves the sign-in to the next
        while attempt.is_under_way:
            yield Sleep(_POLL)
        if isinstance(attempt.outcome, Failure):
            raise NotCarriedOut(attempt.outcome)
        return attempt.outcome or (yield from self.session(environment, redactor))

    def forget(self, session: Session, environment: Mapping[str, str]) -> None:
        """Drops a session that the source no longer takes, unless another call has replaced it already."""
        if (attempt := _attempts[self._account(environment)]).outcome is session:
            attempt.has_lapsed = True

    def _account(self, environment: Mapping[str, str]) -> Hashable:
        return self._identity, tuple(environment.items())

    def _sign_in(self, environment: Mapping[str, str], redactor: Redactor) -> Steps[Session]:
        first, *others = self._requests(environment, redactor)
        exchange: Exchange = yield Send(first, redactor)
        if others and getattr(exchange.outcome, "status_code", None) in _CLIENT_REFUSED:
            second: Exchange = yield Send(others[0], redactor)
            exchange = second if getattr(second.outcome, "is_success", False) else exchange
        if isinstance(exchange.outcome, Exception):
            raise sign_in_failed(self._failure_in(exchange.outcome), self._plan)
        return session_from(exchange.outcome, exchange.body, self._auth, self._plan)

    def _failure_in(self, error: Exception) -> Failure:
        return failure_in_words(error, self._plan.words) if isinstance(error, CallStopped) else failure_from(error)

    def _requests(self, environment: Mapping[str, str], redactor: Redactor) -> list[Outgoing]:
        """RFC 6749 has a client's secret in a header or in the form, and many servers take only one of the two."""
        auth, request = self._auth, self._template.build({}, environment)
        if auth.type == "login":
            return [request]
        client = Filler({}, environment).structure({"client_id": auth.client_id, "client_secret": auth.client_secret})
        encoded = basic_credentials(*(quote(text, safe="") for text in client.values()))
        redactor.learn([encoded])
        ways = {
            "basic": request.with_headers({"Authorization": f"Basic {encoded}"}),
            "body": replace(request, body=b"%s&%s" % (request.body, urlencode(client).encode())),
        }
        return [ways[auth.client_auth]] if auth.client_auth else list(ways.values())


def basic_credentials(username: str, password: str) -> str:
    return b64encode(f"{username}:{password}".encode()).decode()


def _after_fork() -> None:
    """A worker keeps its parent's sessions, but no thread of its own will finish a sign-in."""
    for attempt in _attempts.values():
        attempt.overdue_at = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
