"""Signing in with `oauth2` or `login`: the request, the session that it gives, and who shares that."""

import math
import os
import re
import time
import urllib.request
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from shaper.api.fetch import REDIRECTS, REPEATED_UNCHANGED, Send, Sleep, Steps, moved, reply_of, stays_in_origin
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.templates import Filler
from shaper.api.transport import Exchange
from shaper.callers import caller_id
from shaper.decoding.body import decode_body
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.exceptions import NotCarriedOut, failure_from
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import BodyError, describe, refusal_in, upstream_failure
from shaper.failures.statements import text_at
from shaper.held.stores import LOCK
from shaper.profile.auth import Auth
from shaper.profile.model import Errors
from shaper.profile.plan import Plan
from shaper.profile.request import Request
from shaper.redaction.credentials import credentials_in, secrets_in_cookies
from shaper.redaction.redactor import Redactor
from shaper.values.numbers import to_number

_POLL = 0.01  # seconds. Waiting by sleeping works alike across threads and event loops.
_CLIENT_REFUSED = (400, 401)
_SECRETS_REMEMBERED = 8
_SESSIONS_REMEMBERED = 5000  # past these, whoever called longest ago signs in again
# As RFC 6749 names them, and most logins too.
_TOKEN, _LIFETIME = "access_token", "expires_in"
_LONGEST_MARGIN = 60  # seconds before its end at which a session is renewed
_MARGIN_SHARE = 0.2  # of the life of a shorter one
_KEYS_NAMED = 12
_QUOTED_ATTRIBUTE = re.compile(r'(;\s*(?:path|domain)=)"([^";]*)"', re.IGNORECASE)


@dataclass(frozen=True)
class Session:
    token: str | None = field(repr=False)
    cookies: httpx2.Cookies = field(repr=False)
    began_at: float
    renew_at: float
    other_secrets: tuple[str, ...] = field(repr=False)  # such as a refresh token

    @property
    def secrets(self) -> list[str]:
        return [*filter(None, [self.token]), *_secrets_in(self.cookies), *self.other_secrets]


def _secrets_in(cookies: httpx2.Cookies) -> Iterable[str]:
    return secrets_in_cookies("; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies.jar))


def keep_cookies(cookies: httpx2.Cookies, response: httpx2.Response) -> None:
    """Gives a reply's cookies to the jar, respelling the two attributes that http.cookiejar misreads.

    It keeps the quotes of `Path="/"`, and never returns a cookie whose Domain is a host with no dot, such as localhost.
    """
    host, lines = response.request.url.host, response.headers.get_list("set-cookie")
    lines = [_QUOTED_ATTRIBUTE.sub(r"\1\2", line) for line in lines]
    if "." not in host:
        lines = [re.sub(rf"(?i);\s*domain=\.?{re.escape(host)}\s*(?=;|$)", "", line) for line in lines]
    headers = [(b"set-cookie", line.encode(response.headers.encoding)) for line in lines]
    cookies.extract_cookies(httpx2.Response(200, headers=headers, request=response.request))


def with_cookies_of(cookies: httpx2.Cookies, request: Outgoing) -> Outgoing:
    if not cookies:
        return request
    carrier = urllib.request.Request(request.url)
    cookies.jar.add_cookie_header(carrier)
    return request.with_cookies(carrier.get_header("Cookie", ""))


@dataclass
class _SignInAttempt:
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
_attempts: OrderedDict[Hashable, _SignInAttempt] = OrderedDict()


class Login:
    """A profile's `oauth2` or `login`. All tools that would send the same one for a caller share its session."""

    def __init__(self, auth: Auth, request: Request, plan: Plan, client: object) -> None:
        self._auth, self._plan = auth, plan
        own = auth.request_beside(request)
        self._template = RequestTemplate(own, is_write=True)
        self.variables = self._template.variables
        self._patience = 3 * request.timeout + 1  # for both ways of sending a client's secret, or for redirects
        # A client or a certificate of its own may be another identity.
        self._identity = (repr(auth), own.address, repr(plan.profile.tls), client)

    def address(self, environment: Mapping[str, str]) -> str:
        return self._template.build({}, environment).address

    def session(self, environment: Mapping[str, str], redactor: Redactor) -> Steps[Session]:
        """The account's session, from a new sign-in if need be. Raises NotCarriedOut if that fails."""
        own = _SignInAttempt(time.monotonic() + self._patience)
        account = self._account(environment)
        with LOCK:
            if (attempt := _attempts.get(account)) is None or not attempt.is_of_use:
                own.secrets = attempt.secrets[-_SECRETS_REMEMBERED:] if attempt else ()
                attempt = _attempts[account] = own
            _attempts.move_to_end(account)
            if len(_attempts) > _SESSIONS_REMEMBERED:
                _attempts.popitem(last=False)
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
        if (attempt := _attempts.get(self._account(environment))) and attempt.outcome is session:
            attempt.has_lapsed = True

    def _account(self, environment: Mapping[str, str]) -> Hashable:
        return self._identity, caller_id(), tuple(environment.items())

    def _sign_in(self, environment: Mapping[str, str], redactor: Redactor) -> Steps[Session]:
        (first, *others), cookies = self._requests(environment, redactor), httpx2.Cookies()
        exchange = yield from self._send(first, cookies, redactor)
        if others and getattr(exchange.outcome, "status_code", None) in _CLIENT_REFUSED:
            second = yield from self._send(others[0], cookies, redactor)
            exchange = second if getattr(second.outcome, "is_success", False) else exchange
        if isinstance(exchange.outcome, Exception):
            raise _sign_in_failed(failure_from(exchange.outcome, self._plan.words), self._plan)
        # The token is in the login's own reply, but a cookie may be set by any page that it redirects to.
        page: httpx2.Response | Exception = exchange.outcome
        for _ in range(REDIRECTS if self._auth.type == "login" else 0):
            if not (isinstance(page, httpx2.Response) and page.next_request and stays_in_origin(page)):
                break
            page = (yield from self._send(Outgoing.following(page.next_request), cookies, redactor)).outcome
        return _session_from(exchange.outcome, exchange.body, cookies, self._auth, self._plan)

    def _send(self, request: Outgoing, cookies: httpx2.Cookies, redactor: Redactor) -> Steps[Exchange]:
        """Sends a request, and again where a 307 or 308 moves it within its origin."""
        for _ in range(REDIRECTS + 1):
            exchange: Exchange = yield Send(with_cookies_of(cookies, request), redactor)
            if isinstance(response := exchange.outcome, Exception):
                break
            if self._auth.type == "login":
                keep_cookies(cookies, response)
                redactor.learn(_secrets_in(cookies))
            if not (response.next_request and response.status_code in REPEATED_UNCHANGED and stays_in_origin(response)):
                break
            request = moved(request, response.next_request.url)
        return exchange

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


def _session_from(response: httpx2.Response, body: bytes, cookies: httpx2.Cookies, auth: Auth, plan: Plan) -> Session:
    """Reads the reply to a sign-in. Raises NotCarriedOut, in the source's own words, if it gave no session."""
    reply = reply_of(response, body)
    if response.is_error:
        failure = upstream_failure(refusal_in(reply, plan.for_error_body), reply, Errors(), None)
        if failure.retry == "fix":  # a sign-in has no argument that a model could correct
            failure = replace(failure, reason="credentials", layer="upstream", retry="never")
        raise _sign_in_failed(failure, plan)
    if response.next_request and (auth.type == "oauth2" or response.status_code in REPEATED_UNCHANGED):
        said = plan.words("sign_in_moved", url=response.next_request.url.copy_with(query=None, userinfo=b""))
        raise _sign_in_failed(failure_for("rejected", said, http_status=reply.status), plan)
    data = data_in(reply, plan)
    token = _token(data, reply, cookies, auth)
    place = auth.token_path or auth.token_header or auth.token_cookie
    if not token and (place or auth.send or not cookies):
        raise _sign_in_failed(_no_token(place or _TOKEN, data, plan), plan)
    now = time.time()
    seconds = (
        _lifetime(data, auth) or min((cookie.expires or math.inf for cookie in cookies.jar), default=math.inf) - now
    )
    renew_at = now + seconds - min(_LONGEST_MARGIN, seconds * _MARGIN_SHARE)
    return Session(token, cookies, now, renew_at, tuple(credentials_in(data)) if isinstance(data, dict) else ())


def _sign_in_failed(failure: Failure, plan: Plan) -> NotCarriedOut:
    return NotCarriedOut(replace(failure, message=plan.words("sign_in_failed", why=failure.message).strip()))


def data_in(reply: Reply, plan: Plan) -> Any:
    """None for a page or an empty body, which a login that gives a cookie may well send."""
    try:
        return decode_body(reply.body, plan.for_error_body, reply.headers).data
    except (CallStopped, RecursionError):
        return None


def _token(data: Any, reply: Reply, cookies: httpx2.Cookies, auth: Auth) -> str | None:
    if auth.token_header:
        token = reply.headers.get(auth.token_header.lower())
    elif auth.token_cookie:
        token = next((cookie.value for cookie in cookies.jar if cookie.name == auth.token_cookie), None)
    else:
        token = text_at(auth.token_path or _TOKEN, data)
    return token and token.strip().removeprefix("Bearer ")


def _no_token(place: str, data: Any, plan: Plan) -> Failure:
    """Quotes only an object's message and keys, since any other text may be the token itself."""
    said, keys = (describe(data, Errors()), list(data)) if isinstance(data, dict) else (BodyError(), [])
    lack = plan.words("no_token", place=place, keys=plan.words.listing(keys, _KEYS_NAMED) or "-")
    return failure_for("credentials", f"{lack} {said.message}", code=said.code)


def _lifetime(data: Any, auth: Auth) -> float | None:
    stated = auth.expires_in or _LIFETIME
    seconds = to_number(text_at(stated, data)) if isinstance(stated, str) else stated
    return float(seconds) if seconds and seconds > 0 else None
