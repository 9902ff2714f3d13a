"""A profile's [auth]: the request that gets a session, and the layer that adds it to each request."""

import math
import os
import re
import time
import urllib.request
from base64 import b64encode
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import httpx2

from shaper.api.fetch import Send, Sleep, Steps, T
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.templates import Filler, read_variables
from shaper.api.transport import Exchange
from shaper.decoding.body import decode_body
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.envelopes import text_at
from shaper.failures.exceptions import NotCarriedOut, failure_from
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import BodyError, describe, refusal_in, upstream_failure
from shaper.failures.judge import failure_in_words
from shaper.held.stores import LOCK
from shaper.paths.path import compile_path
from shaper.profile.auth import Auth, TokenPlaces
from shaper.profile.model import Errors
from shaper.profile.plan import Plan
from shaper.profile.request import Request, variables_in
from shaper.redaction.credentials import credentials_in, secrets_in_cookies
from shaper.redaction.redactor import Redactor
from shaper.redaction.variables import names_sent_under, secrets_among
from shaper.values.numbers import to_number

_UNAUTHORIZED = 401
_AS_BEARER = TokenPlaces.model_construct(headers={"Authorization": "Bearer {token}"})
_SIGN_IN_PAGE = re.compile(r"\b(?:(?:log|sign)[-_]?[io]n|sso\b)", re.IGNORECASE)
_POLL = 0.01  # seconds. Waiting by sleeping works alike across threads and event loops.
_CLIENT_REFUSED = (400, 401)
_SECRETS_REMEMBERED = 8
# As RFC 6749 names them, and most logins too.
_TOKEN, _LIFETIME = "access_token", "expires_in"
_LONGEST_MARGIN = 60  # seconds before its end at which a session is renewed
_MARGIN_SHARE = 0.2  # of the life of a shorter one
_KEYS_NAMED = 12


class SignIn:
    """Adds credentials to each request of a call, and signs in where they have to be fetched."""

    def __init__(self, auth: Auth, request: Request, plan: Plan, client: object) -> None:
        self._auth, self._template, self._plan = auth, RequestTemplate(request), plan
        self._places = auth.send or _AS_BEARER
        self._login = Login(auth, request, plan, client) if auth.url else None
        templates = [*auth.templates, *self._places.templates]
        self._variables = sorted({*variables_in(templates), *(self._login.variables if self._login else ())})
        self._sent_under = names_sent_under(*templates)

    def around(self, steps: Steps[T]) -> Steps[T]:
        """The same steps, with each request signed."""
        answer: Any = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            answer = (yield from self._exchange(step)) if isinstance(step, Send) else (yield step)

    def _exchange(self, send: Send) -> Steps[Exchange]:
        request, redactor = Outgoing.of(send.request), send.redactor
        try:
            environment = read_variables(self._variables)
            given = Filler({}, environment).structure(self._auth.credentials)
            redactor.learn([*_secrets(given), *secrets_among(environment, self._sent_under)], environment.values())
            if self._login:
                return (yield from self._in_a_session(self._login, request, environment, redactor))
        except CallStopped as stop:
            return Exchange(NotCarriedOut(failure_in_words(stop, self._plan.words)))
        except (NotCarriedOut, ValueError) as error:  # the latter from a variable that makes no URL
            return Exchange(error)
        credential = given.get("token") or _basic_credentials(given["username"], given["password"])
        redactor.learn([credential])
        header = {"Authorization": f"{self._auth.type.title()} {credential}"}
        exchange: Exchange = yield Send(request.with_headers(header), redactor)
        return exchange

    def _in_a_session(
        self, login: "Login", request: Outgoing, environment: Mapping[str, str], redactor: Redactor
    ) -> Steps[Exchange]:
        """A read whose session has lapsed is sent once more, in a new one. A write never is."""
        for _ in range(1 if self._plan.writes else 2):
            asked_at = time.time()
            session = yield from login.session(environment, redactor)
            redactor.learn(session.secrets)
            exchange: Exchange = yield Send(self._signed(request, session, environment), redactor)
            if isinstance(response := exchange.outcome, Exception):
                return exchange
            if self._auth.type == "login":  # a source may roll its session on with each reply
                session.cookies.extract_cookies(response)
                redactor.learn(session.secrets)
            if not self._has_lapsed(response, exchange.body, login, environment):
                return exchange
            login.forget(session, environment)
            # In a session that has only just begun, a refusal is about the credentials, and is reported as it came.
            if self._plan.writes and session.began_at < asked_at and not response.next_request:
                why, step = self._plan.words("lapsed"), self._plan.words("step_lapsed")
                raise NotCarriedOut(failure_for("credentials", why, retry="later", next_step=step))
        return exchange

    def _signed(self, request: Outgoing, session: "Session", environment: Mapping[str, str]) -> Outgoing:
        if session.cookies:
            carrier = urllib.request.Request(request.url)
            session.cookies.jar.add_cookie_header(carrier)
            request = request.with_cookies(carrier.get_header("Cookie", ""))
        if session.token is None:
            return request
        filler = Filler({"token": session.token}, environment, quote_escape="none")
        return self._template.with_more(request, *map(filler.structure, self._places.templates))

    def _has_lapsed(
        self, response: httpx2.Response, body: bytes, login: "Login", environment: Mapping[str, str]
    ) -> bool:
        if response.status_code in (_UNAUTHORIZED, *self._auth.expired_status):
            return True
        if (redirect := response.next_request) and not _SIGN_IN_PAGE.search(response.request.url.path):
            target = redirect.url.path
            return target == urlsplit(login.address(environment)).path or bool(_SIGN_IN_PAGE.search(target))
        when = self._auth.expired_when
        try:
            return bool(when and compile_path(when).get(_data_in(_reply_of(response, body), self._plan)))
        except CallStopped:  # a body that the condition cannot be asked of is some other reply
            return False


def _secrets(given: Mapping[str, str]) -> list[str]:
    """With no password, or a stand-in such as `X`, the name is the key, as at Stripe and Freshdesk."""
    basic = "password" if len(given["password"]) > 1 else "username"
    return [given.get(key, "") for key in (basic, "token", "client_secret")]


@dataclass(frozen=True)
class Session:
    token: str | None = field(repr=False)
    cookies: httpx2.Cookies = field(repr=False)
    began_at: float
    renew_at: float
    other_secrets: tuple[str, ...] = field(repr=False)  # such as a refresh token

    @property
    def secrets(self) -> list[str]:
        cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.cookies.jar)
        return [*filter(None, [self.token]), *secrets_in_cookies(cookies), *self.other_secrets]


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
            raise _sign_in_failed(self._failure_in(exchange.outcome), self._plan)
        return _session_from(exchange.outcome, exchange.body, self._auth, self._plan)

    def _failure_in(self, error: Exception) -> Failure:
        return failure_in_words(error, self._plan.words) if isinstance(error, CallStopped) else failure_from(error)

    def _requests(self, environment: Mapping[str, str], redactor: Redactor) -> list[Outgoing]:
        """RFC 6749 has a client's secret in a header or in the form, and many servers take only one of the two."""
        auth, request = self._auth, self._template.build({}, environment)
        if auth.type == "login":
            return [request]
        client = Filler({}, environment).structure({"client_id": auth.client_id, "client_secret": auth.client_secret})
        encoded = _basic_credentials(*(quote(text, safe="") for text in client.values()))
        redactor.learn([encoded])
        ways = {
            "basic": request.with_headers({"Authorization": f"Basic {encoded}"}),
            "body": replace(request, body=b"%s&%s" % (request.body, urlencode(client).encode())),
        }
        return [ways[auth.client_auth]] if auth.client_auth else list(ways.values())


def _basic_credentials(username: str, password: str) -> str:
    return b64encode(f"{username}:{password}".encode()).decode()


def _after_fork() -> None:
    """A worker keeps its parent's sessions, but no thread of its own will finish a sign-in."""
    for attempt in _attempts.values():
        attempt.overdue_at = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _session_from(response: httpx2.Response, body: bytes, auth: Auth, plan: Plan) -> Session:
    """Reads the reply to a sign-in. Raises NotCarriedOut, in the source's own words, if it gave no session."""
    reply, cookies = _reply_of(response, body), httpx2.Cookies()
    if response.is_error:
        failure = upstream_failure(refusal_in(reply, plan.for_error_body), reply, Errors(), None)
        if failure.retry == "fix":  # a sign-in has no argument that a model could correct
            failure = replace(failure, reason="credentials", layer="upstream", retry="never")
        raise _sign_in_failed(failure, plan)
    if auth.type == "login":
        cookies.extract_cookies(response)
    data = _data_in(reply, plan)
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


def _reply_of(response: httpx2.Response, body: bytes) -> Reply:
    return Reply(body, response.status_code, dict(response.headers.items()))


def _data_in(reply: Reply, plan: Plan) -> Any:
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
