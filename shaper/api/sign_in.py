"""A profile's [auth] as a layer that adds credentials to each request of a call."""

import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2

from shaper.api.fetch import Send, Steps, T, reply_of
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.sessions import Login, Session, basic_credentials, data_in, keep_cookies, with_cookies_of
from shaper.api.templates import Filler, read_variables, unfit_caller_value
from shaper.api.transport import Exchange
from shaper.errors import CallStopped
from shaper.failures.exceptions import NotCarriedOut
from shaper.failures.failure import failure_for
from shaper.paths.evaluate import is_true
from shaper.paths.path import compile_path
from shaper.profile.auth import Auth, TokenPlaces
from shaper.profile.plan import Plan
from shaper.profile.request import Request, caller_values_in, variables_in
from shaper.redaction.redactor import Redactor
from shaper.redaction.variables import names_sent_under, private_among, secrets_among

_UNAUTHORIZED = 401
_AS_BEARER = TokenPlaces.model_construct(headers={"Authorization": "Bearer {token}"})
_SIGN_IN_PAGE = re.compile(r"\b(?:(?:log|sign)[-_]?[io]n|sso\b)", re.IGNORECASE)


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
        request, redactor = send
        try:
            environment = read_variables(self._variables)
            given = Filler({}, environment).structure(self._auth.credentials)
            secrets = [*_secrets(given), *secrets_among(environment, self._sent_under)]
            redactor.learn(secrets, private_among(environment))
            for name in caller_values_in(self._auth.username):
                if ":" in environment[name]:  # it would end the name, and begin a password
                    raise unfit_caller_value(name)
            if self._login:
                return (yield from self._in_a_session(self._login, request, environment, redactor))
        except (CallStopped, NotCarriedOut, ValueError) as error:  # the last from a variable that makes no URL
            return Exchange(error)
        credential = given.get("token") or basic_credentials(given["username"], given["password"])
        redactor.learn([credential])
        header = {"Authorization": f"{self._auth.type.title()} {credential}"}
        exchange: Exchange = yield Send(request.with_headers(header), redactor)
        return exchange

    def _in_a_session(
        self, login: Login, request: Outgoing, environment: Mapping[str, str], redactor: Redactor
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
                keep_cookies(session.cookies, response)
                redactor.learn(session.secrets)
            if not self._has_lapsed(response, exchange.body, login, environment):
                return exchange
            login.forget(session, environment)
            # In a session that has only just begun, a refusal is about the credentials, and is reported as it came.
            if self._plan.writes and session.began_at < asked_at and not response.next_request:
                why, step = self._plan.words("lapsed"), self._plan.words("step_lapsed")
                raise NotCarriedOut(failure_for("credentials", why, retry="later", next_step=step))
        return exchange

    def _signed(self, request: Outgoing, session: Session, environment: Mapping[str, str]) -> Outgoing:
        request = with_cookies_of(session.cookies, request)
        if session.token is None:
            return request
        filler = Filler({"token": session.token}, environment, quote_escape="none")
        return self._template.with_more(request, *map(filler.structure, self._places.templates))

    def _has_lapsed(self, response: httpx2.Response, body: bytes, login: Login, environment: Mapping[str, str]) -> bool:
        if response.status_code in (_UNAUTHORIZED, *self._auth.expired_status):
            return True
        if (redirect := response.next_request) and not _SIGN_IN_PAGE.search(response.request.url.path):
            target = redirect.url.path
            return target == urlsplit(login.address(environment)).path or bool(_SIGN_IN_PAGE.search(target))
        when = self._auth.expired_when
        try:
            return when is not None and is_true(compile_path(when).get(data_in(reply_of(response, body), self._plan)))
        except CallStopped:  # a body that the condition cannot be asked of is some other reply
            return False


def _secrets(given: Mapping[str, str]) -> list[str]:
    """With no password, or a stand-in such as `X`, the name is the key, as at Stripe and Freshdesk."""
    basic = "password" if len(given["password"]) > 1 else "username"
    return [given.get(key, "") for key in (basic, "token", "client_secret")]
