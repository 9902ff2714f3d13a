"""A profile's [request]."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import PositiveFloat, model_validator

from shaper.profile.base import AnyCase, Charset, Section
from shaper.profile.placeholders import PLACEHOLDER, arguments_in, with_selections_as_text

Method = Annotated[Literal["get", "head", "post", "put", "patch", "delete"], AnyCase]
Body = dict[str, Any] | list[Any] | str | None
BodyFormat = Annotated[Literal["json", "form", "xml"] | None, AnyCase]

CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded", "xml": "text/xml"}

_ORIGIN = re.compile(r"https?://[^/?#]+|\$\{\w+\}[^/?#]*", re.IGNORECASE)


class Request(Section):
    method: Method = "get"
    base_url: str | None = Key(default=None, description="Goes before a url that begins with a slash.")
    url: str
    query: dict[str, Any] = {}
    headers: dict[str, str] = {}
    body: Body = None
    body_format: BodyFormat = Key(default=None, description="By default json for a table and xml for text.")
    quote_escape: Annotated[Literal["double", "backslash", "none"] | None, AnyCase] = Key(
        default=None, description="How an argument between quotes writes that quote."
    )
    encoding: Charset = Key(default="utf-8", description="The charset of the URL and of a form or XML body.")
    timeout: PositiveFloat = Key(default=15, description="Seconds for one try.")
    deadline: PositiveFloat = Key(default=30, description="No retry starts later than this many seconds in.")
    idempotency_header: str | None = Key(default=None, description="Sent with a fresh key; lets a write retry.")

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if not (origin := _ORIGIN.match(self.address)):
            raise ValueError("url must begin with http://, https:// or a ${VARIABLE}, or with / under a base_url")
        if arguments_in(origin[0]):
            raise ValueError("an argument cannot be part of the url's host")
        if "?" in self.address or "#" in self.address:
            raise ValueError("put the url's query in the query table")
        is_text = isinstance(self.body, str)
        if is_text and self.format != "xml" and PLACEHOLDER.fullmatch(str(self.body)):
            return self
        if self.body is not None and is_text != (self.format == "xml"):
            raise ValueError("body is text for xml, and a table or one {argument} for json or form")
        if self.format == "form" and not isinstance(self.body, dict):
            raise ValueError("a form's body is a table")
        return self

    @property
    def address(self) -> str:
        """The whole URL, as a template."""
        return self.base_url.rstrip("/") + self.url if self.base_url and self.url.startswith("/") else self.url

    @property
    def format(self) -> str:
        return self.body_format or ("xml" if isinstance(self.body, str) else "json")

    @property
    def templates(self) -> list[Any]:
        """All that may hold a placeholder."""
        return [self.address, self.query, self.headers, body_as_template(self.body)]


def body_as_template(body: Body) -> Body:
    """A `query` beside `variables` is GraphQL, whose own braces are text."""
    if isinstance(body, dict) and "variables" in body and isinstance(body.get("query"), str):
        return body | {"query": with_selections_as_text(body["query"])}
    return body
