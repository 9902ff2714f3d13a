"""A profile's [request], [params] and [paging], and the placeholders in their texts."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import FiniteFloat, PositiveFloat, PositiveInt, model_validator

from shaper.callers import CALLER
from shaper.errors import suggest
from shaper.profile.base import AnyCase, Charset, Section
from shaper.values.patterns import pattern

# `${NAME}` is an environment variable, `${caller.id}` a value of the caller's, `{name}` an argument, and `{{}` and
# `{$}` are `{` and `$`. Any other brace is text, so JSON and GraphQL need no doubling.
PLACEHOLDER = re.compile(r"\$\{(?P<variable>[A-Za-z_]\w*|caller\.[^{}]*)\}|\{(?P<argument>\w+)\}|\{(?P<literal>[{$])\}")
_NEEDS_ESCAPE = re.compile(r"\{(?=(?:\w*|[{$])(?:\}|\Z))|[{$]\Z|(?<=\$)\{(?=caller\.)")
_OF_THE_CALLER = re.compile(r"caller\.(?:id|headers\.[\w.-]+)", re.ASCII)
_GRAPHQL_TOKEN = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|#[^\n]*|[()]|(?<!\$)\{\w+\}')
XML_NAME = pattern(r"[^\W\d][\w.-]*(?::[^\W\d][\w.-]*)?")  # of an element or attribute in a body


def literal(text: str) -> str:
    """The template that stands for exactly this text, whatever placeholder is written after it."""
    return _NEEDS_ESCAPE.sub(r"{\g<0>}", text)


def arguments_in(template: Any) -> list[str]:
    """The arguments that a text, or the texts of a table or list, name."""
    return _named("argument", template)


def variables_in(template: Any) -> list[str]:
    """The same for environment variables, and the caller's values."""
    return _named("variable", template)


def caller_values_in(template: Any) -> list[str]:
    return [name for name in variables_in(template) if name.startswith(CALLER)]


def check_caller_values(template: Any) -> None:
    for name in caller_values_in(template):
        if not _OF_THE_CALLER.fullmatch(name):
            raise ValueError(f"a caller has no ${{{name}}}; write ${{caller.id}} or ${{caller.headers.NAME}}")


def with_selections_as_text(document: str) -> str:
    """A GraphQL document as a template. Values stand in parentheses, so `{name}` outside them selects a field."""
    depth = 0

    def rewrite(token: re.Match[str]) -> str:
        nonlocal depth
        depth += (token[0] == "(") - (token[0] == ")")
        return token[0] if depth else literal(token[0])

    return document if PLACEHOLDER.fullmatch(document) else _GRAPHQL_TOKEN.sub(rewrite, document)


def _named(kind: str, template: Any) -> list[str]:
    found = (match[kind] for text in _texts(template) for match in PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(filter(None, found)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


Method = Annotated[str, AnyCase, Key(pattern=r"^[A-Za-z][A-Za-z_-]*$", examples=["GET", "POST", "PATCH", "DELETE"])]
Body = dict[str, Any] | list[Any] | str | None
BodyFormat = Annotated[Literal["json", "form", "multipart", "xml", "raw"] | None, AnyCase]

CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded", "xml": "text/xml"}

_ORIGIN = re.compile(r"https?://[^/?#]+|\$\{[^{}]+\}[^/?#]*", re.IGNORECASE)


class Request(Section):
    method: Method = "get"
    base_url: str | None = Key(default=None, description="Goes before a url that begins with a slash.")
    url: str
    query: dict[str, Any] = {}
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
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
        if caller_values_in(origin[0]):
            raise ValueError("a caller's value cannot be part of the url's host")
        check_caller_values(self.templates)
        if "?" in self.address or "#" in self.address:
            raise ValueError("put the url's query in the query table")
        return self

    @model_validator(mode="after")
    def _body_suits_its_format(self) -> Self:
        is_text = isinstance(self.body, str)
        if is_text and self.format != "xml" and PLACEHOLDER.fullmatch(str(self.body)):
            return self
        if self.format == "raw":
            raise ValueError("a raw body is one {argument}")
        if self.body is not None and is_text != (self.format == "xml"):
            raise ValueError("body is text for xml, and a table or one {argument} for json or form")
        if self.format in ("form", "multipart") and not isinstance(self.body, dict):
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
    def takes_keys(self) -> bool:
        """Whether keys can be added to its body."""
        return not isinstance(self.body, list) and self.format != "raw"

    @property
    def templates(self) -> list[Any]:
        """All that may hold a placeholder."""
        return [self.address, self.query, self.headers, self.cookies, body_as_template(self.body)]


def body_as_template(body: Body) -> Body:
    """A `query` beside `variables` is GraphQL, whose own braces are text."""
    if isinstance(body, dict) and "variables" in body and isinstance(body.get("query"), str):
        return body | {"query": with_selections_as_text(body["query"])}
    return body


ParamType = Literal["string", "integer", "number", "boolean", "date", "array", "object", "file", "any"]
Style = Literal["simple", "label", "matrix", "form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"]

_TYPES_WITH_KEY = {
    "items": ("array",),
    "join": ("array",),
    "properties": ("object",),
    "required": ("object",),
    "additional_properties": ("object",),
    "minimum": ("integer", "number"),
    "maximum": ("integer", "number"),
}


class Param(Section):
    """One argument of the tool, or a part of one. It is required unless it has a default or is optional."""

    type: Annotated[ParamType, AnyCase] = "string"
    description: str = ""
    default: Any = None
    optional: bool = False
    nullable: bool = Key(default=False, description="Null can be sent: as itself if required, or else with `clear`.")
    enum: list[str | int | float] | None = None
    minimum: int | FiniteFloat | None = None
    maximum: int | FiniteFloat | None = None
    items: "Param | None" = Key(default=None, description="What each item of an array is; text by default.")
    join: str | None = Key(
        default=None, min_length=1, description="Sends an array as one text, with this between its items."
    )
    properties: "dict[str, Param] | None" = Key(default=None, description="An object's keys; any by default.")
    required: list[str] | None = Key(default=None, description="Makes an object's other properties optional.")
    additional_properties: "Param | bool | None" = Key(
        default=None, description="Whether an object takes keys besides its properties, or what their values are."
    )
    name: str | None = Key(default=None, description="The API's own name for a member, an XML item or a matrix part.")
    style: Style | None = Key(
        default=None, description="How it is written in a URL, a header or a form, as in OpenAPI."
    )
    explode: bool | None = Key(default=None, description="Whether its items or members stand by themselves.")
    allow_reserved: bool = Key(default=False, description="Leaves characters such as / and : unencoded in a query.")
    content_type: str | None = Key(
        default=None, pattern=r"^[ -~]+$", description="A part's or a file's media type; with JSON, it is sent as JSON."
    )
    xml: Literal["attribute", "text"] | None = Key(default=None, description="For a member that is no child element.")
    secret: bool = Key(default=False, description="Never repeated in any text or log.")
    example: Any = Key(default=None, description="The value that `shaper check` shapes samples with.")

    @model_validator(mode="before")
    @classmethod
    def _required_is_no_flag(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and isinstance(keys.get("required"), bool):
            raise ValueError("required lists an object's properties; a parameter is required unless optional = true")
        return keys

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        for key, types in _TYPES_WITH_KEY.items():
            if self.type not in types and getattr(self, key) is not None:
                raise ValueError(f"{key} goes with type {' or '.join(types)}, not {self.type}")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("minimum is above maximum")
        if self.items and self.enum:
            raise ValueError("enum goes inside items")
        if self.join and self.has_style:
            raise ValueError("give either join, or style and explode")
        for name in self.required or ():
            if name not in (self.properties or {}):
                raise ValueError(f"required: no property {name!r}{suggest(name, self.properties or {})}")
        return self

    @property
    def is_required(self) -> bool:
        return self.default is None and not self.optional

    @property
    def may_be_absent(self) -> bool:
        return self.default is None and self.optional

    @property
    def has_style(self) -> bool:
        return self.style is not None or self.explode is not None

    @property
    def is_exploded(self) -> bool:
        return self.style == "form" if self.explode is None else self.explode

    @property
    def other_members(self) -> "Param | None":
        """What an object takes under keys that are not its properties; None if it has no such keys."""
        if isinstance(self.additional_properties, Param):
            return self.additional_properties
        return Param(type="any") if self.additional_properties or not self.properties else None

    @property
    def item(self) -> "Param":
        """What each item of an array is. An `enum` on the array is its items'."""
        return self.items or Param(enum=self.enum)

    @property
    def members(self) -> "dict[str, Param]":
        """An object's properties, of which those that `required` leaves out are optional."""
        members = self.properties or {}
        optional = () if self.required is None else members.keys() - self.required
        return members | {name: members[name].model_copy(update={"optional": True}) for name in optional}


# What each style adds to the tool, which its class in `api.paging_styles` reads. The first is the position.
PAGING_ARGUMENTS = {
    "cursor": ("cursor", "skip"),
    "link": ("cursor", "skip"),
    "page": ("page", "skip", "per_page"),
    "offset": ("offset", "skip"),
}


class Paging(Section):
    style: Annotated[Literal[*PAGING_ARGUMENTS], AnyCase]  # type: ignore[valid-type]
    param: str | None = Key(default=None, description="The query parameter that takes the position.")
    size: str | None = Key(default=None, description="The query parameter that takes the page size.")
    first: int | None = Key(default=None, description="The first page's number (1) or first row's offset (0).")
    page_size: PositiveInt | None = Key(default=None, description="The size asked of the source; max_rows by default.")
    max_page_size: PositiveInt | None = Key(default=None, description="The size that all_pages asks for.")
    max_pages: PositiveInt = Key(default=100, description="The most pages that one call with all_pages fetches.")

    @property
    def arguments(self) -> tuple[str, ...]:
        return PAGING_ARGUMENTS[self.style]

    @property
    def argument(self) -> str:
        """The tool's own argument for the position, which the request may also use as a placeholder."""
        return self.arguments[0]

    @property
    def query(self) -> dict[str, str]:
        """What it adds to the request's query. A link has its position in it already."""
        added = {self.size: "max_rows", self.param: self.argument if self.style != "link" else ""}
        return {key: f"{{{name}}}" for key, name in added.items() if key and name}


def added_arguments(paging: Paging | None, *, writes: bool) -> list[str]:
    """The names that shaper fills itself, which no parameter may have."""
    if paging:
        return ["max_rows", *paging.arguments, "all_pages"]
    return ["max_rows", "confirm"] if writes else ["max_rows"]
