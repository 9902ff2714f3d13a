"""A profile's [auth] and [tls]."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import PositiveFloat, model_validator

from shaper.profile.base import AnyCase, OneOrMany, PathText, Section
from shaper.profile.request import (
    CONTENT_TYPES,
    Body,
    BodyFormat,
    Method,
    Request,
    arguments_in,
    body_as_template,
    caller_values_in,
    check_caller_values,
)

_RENEWAL = ("expires_in", "expired_status", "expired_when", "send")
_TOKEN_PLACES = ("token_path", "token_header", "token_cookie")
# For each type, the keys that it needs, and those that it may have.
_KEYS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "basic": (("username",), ("password",)),
    "bearer": (("token",), ()),
    "oauth2": (("url", "client_id", "client_secret"), ("scope", "client_auth", "query", "headers", "body", *_RENEWAL)),
    "login": (("url",), ("method", "query", "headers", "body", "body_format", *_TOKEN_PLACES, *_RENEWAL)),
}


class TokenPlaces(Section):
    """What is added to each request once signed in, with {token} in it."""

    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    body: dict[str, str] = Key(default={}, description="Keys added to the body; in XML, empty elements to fill.")

    @model_validator(mode="after")
    def _names_the_token(self) -> Self:
        if arguments_in(self.templates) != ["token"]:
            raise ValueError('write {token}, and no other argument, as in headers = { X-Token = "{token}" }')
        check_caller_values(self.templates)
        if caller_values_in([text for name, text in self.headers.items() if name.lower() == "cookie"]):
            raise ValueError("a cookie with a caller's value goes in request.cookies")
        return self

    @property
    def templates(self) -> list[dict[str, str]]:
        return [self.headers, self.query, self.body]


class Auth(Section):
    """How the tool signs in. Write each credential as a ${VARIABLE}."""

    type: Annotated[Literal["basic", "bearer", "oauth2", "login"], AnyCase]
    username: str | None = None
    password: str = ""
    token: str | None = Key(default=None, description="For bearer: the token.")

    url: str | None = Key(default=None, description="Where to sign in; may be a path under request.base_url.")
    client_id: str | None = None
    client_secret: str | None = None
    scope: Annotated[list[str], OneOrMany] = []
    client_auth: Annotated[Literal["basic", "body"] | None, AnyCase] = Key(
        default=None, description="Where the client's secret goes; by default basic, and body if that is refused."
    )

    method: Method = "post"
    query: dict[str, Any] = {}
    headers: dict[str, str] = {}
    body: Body = None
    body_format: BodyFormat = None
    token_path: PathText | None = Key(default=None, description="Path to the token in the login's reply.")
    token_header: str | None = Key(default=None, description="The header of the login's reply that is the token.")
    token_cookie: str | None = Key(default=None, description="The cookie of the login's reply that is the token.")

    send: TokenPlaces | None = Key(default=None, description="Where the token goes; Authorization: Bearer by default.")
    expires_in: PositiveFloat | PathText | None = Key(
        default=None, description="The seconds that a sign-in lasts, or the path to them in its reply."
    )
    expired_status: Annotated[list[int], OneOrMany] = Key(
        default=[], description="HTTP statuses that, like 401, mean that the sign-in has lapsed."
    )
    expired_when: PathText | None = Key(default=None, description="True for a body that means the same.")

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        needed, allowed = _KEYS[self.type]
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"type {self.type} needs {' and '.join(missing)}")
        if stray := self.model_fields_set - {"type", *needed, *allowed}:
            raise ValueError(f"type {self.type} has no {min(stray)}; it takes {', '.join(needed + allowed)}")
        if sum(getattr(self, key) is not None for key in _TOKEN_PLACES) > 1:
            raise ValueError(f"give only one of {', '.join(_TOKEN_PLACES)}")
        if self.type == "oauth2" and not isinstance(self.body, dict | None):
            raise ValueError("body is a table of further form fields, such as audience")
        if names := arguments_in(self.templates):
            raise ValueError(f"nothing fills {{{names[0]}}}: a sign-in serves every call, so it takes only ${{NAME}}")
        check_caller_values(self.templates)
        return self

    @property
    def credentials(self) -> dict[str, str]:
        return self.model_dump(
            include={"username", "password", "token", "client_id", "client_secret"}, exclude_none=True
        )

    @property
    def templates(self) -> list[Any]:
        """All that may hold a variable, but for `send`."""
        return [self.credentials, self.url, self.scope, self.query, self.headers, body_as_template(self.body)]

    def request_beside(self, tool: Request) -> Request:
        """The request that signs in. An OAuth2 client's own credentials are yet to be added to it."""
        own = self.model_dump(include={"method", "url", "query", "headers", "body", "body_format"})
        if self.type == "oauth2":
            scope = {"scope": " ".join(self.scope)} if self.scope else {}
            own["body"] = {"grant_type": "client_credentials", **scope, **(own["body"] or {})}
            own["body_format"] = "form"
            own["headers"] = {"Accept": "application/json", "Content-Type": CONTENT_TYPES["form"], **self.headers}
        # Unlike a tool's URL, this one keeps its query, as RFC 6749 has a token's endpoint do.
        url = own.pop("url")
        request = Request(**own, url=url.partition("?")[0], base_url=tool.base_url, encoding=tool.encoding)
        return request.model_copy(update={"url": url})


class Tls(Section):
    """PEM files. Each is a path from the profile's own folder, or a ${VARIABLE}."""

    ca: str | None = Key(default=None, description="The authorities to trust, in place of the system's.")
    cert: str | None = Key(default=None, description="The client's certificate.")
    key: str | None = Key(default=None, description="Its private key, unless cert holds that too.")
    password: str | None = Key(default=None, description="For an encrypted key.")

    @model_validator(mode="after")
    def _key_has_a_cert(self) -> Self:
        if (self.key or self.password) and not self.cert:
            raise ValueError("key needs cert, the client's certificate")
        templates = [self.ca, self.cert, self.key, self.password]
        if caller_values_in(templates):
            raise ValueError("a connection serves every caller, so a caller's value cannot choose its certificate")
        if names := arguments_in(templates):
            raise ValueError(f"nothing fills {{{names[0]}}}; a variable is written ${{NAME}}")
        return self
