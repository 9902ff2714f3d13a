"""What a sign-in gave: a token or cookies, and how long they last."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2

from shaper.decoding.body import decode_body
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.body_error import BodyError, describe, text_at
from shaper.failures.exceptions import NotCarriedOut
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import refusal_in, upstream_failure
from shaper.profile.auth import Auth
from shaper.profile.plan import Plan
from shaper.profile.sections import Errors
from shaper.redaction.credentials import credentials_in, secrets_in_cookies
from shaper.values.numbers import to_number

# As RFC 6749 names them, and most logins too.
_TOKEN, _LIFETIME = "access_token", "expires_in"
_LONGEST_MARGIN = 60  # seconds before its end at which a session is renewed
_MARGIN_SHARE = 0.2  # of the life of a shorter one
_KEYS_NAMED = 12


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


def session_from(response: httpx2.Response, body: bytes, auth: Auth, plan: Plan) -> Session:
    """Reads the reply to a sign-in. Raises NotCarriedOut, in the source's own words, if it gave no session."""
    reply, cookies = reply_of(response, body), httpx2.Cookies()
    if response.is_error:
        failure = upstream_failure(refusal_in(reply, plan.for_error_body), reply, Errors(), None)
        if failure.retry == "fix":  # a sign-in has no argument that a model could correct
            failure = replace(failure, reason="credentials", layer="upstream", retry="never")
        raise sign_in_failed(failure, plan)
    if auth.type == "login":
        cookies.extract_cookies(response)
    data = data_in(reply, plan)
    token = _token(data, reply, cookies, auth)
    place = auth.token_path or auth.token_header or auth.token_cookie
    if not token and (place or auth.send or not cookies):
        raise sign_in_failed(_no_token(place or _TOKEN, data, plan), plan)
    now = time.time()
    seconds = (
        _lifetime(data, auth) or min((cookie.expires or math.inf for cookie in cookies.jar), default=math.inf) - now
    )
    renew_at = now + seconds - min(_LONGEST_MARGIN, seconds * _MARGIN_SHARE)
    return Session(token, cookies, now, renew_at, tuple(credentials_in(data)) if isinstance(data, dict) else ())


def sign_in_failed(failure: Failure, plan: Plan) -> NotCarriedOut:
    return NotCarriedOut(replace(failure, message=plan.words("sign_in_failed", why=failure.message).strip()))


def reply_of(response: httpx2.Response, body: bytes) -> Reply:
    return Reply(body, response.status_code, dict(response.headers.items()))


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
