"""The tables of a profile that describe its source: errors, rules, the tool and its request."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import PositiveFloat, model_validator
from pydantic.json_schema import SkipJsonSchema

from shaper.errors import Retry
from shaper.profile.base import AnyCase, Charset, Code, OneOrMany, PathText, Section

# `${NAME}` is an environment variable and `{name}` an argument. Other braces, such as GraphQL's, are text.
PLACEHOLDER = re.compile(r"\$\{([A-Za-z_]\w*)\}|\{(\w+)\}")


class Advice(Section):
    advice: str | None = Key(default=None, description="What the model should do next.")
    retry: Annotated[Retry | None, AnyCase] = None


class Errors(Section):
    """How the source reports a failure inside a successful response."""

    when: PathText | None = Key(default=None, description="True for a failure.")
    code: PathText | None = None
    message: PathText | None = None
    success: Annotated[list[Code], OneOrMany] = Key(default=[], description="Any other code is a failure.")
    empty: Annotated[list[Code], OneOrMany] = Key(default=[], description='Codes that mean "nothing found".')
    codes: dict[Code, Advice] = Key(default={}, description="Advice by the source's code or HTTP status.")

    @model_validator(mode="after")
    def _codes_have_a_path(self) -> Self:
        if (self.success or self.empty) and not self.code:
            raise ValueError("success and empty need code, the path to the source's code")
        return self


class Rule(Section):
    """A condition that a well-formed response must also meet."""

    on: Annotated[Literal["row", "response"], AnyCase] = "row"
    present: PathText | None = None
    sum: PathText | None = None
    equals: PathText | None = None
    date: PathText | None = None
    not_before: PathText | None = None
    check: SkipJsonSchema[Callable[[Any], Any] | None] = None
    message: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {key for key, value in self if value is not None} - {"on", "message"}
        if given not in ({"present"}, {"sum", "equals"}, {"date", "not_before"}, {"check"}):
            raise ValueError("a rule is one of: present; sum with equals; date with not_before; check")
        return self

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.present, self.sum, self.equals, self.date, self.not_before) if path]


class Tool(Section):
    """What a model needs in order to choose this tool, and whether it changes data."""

    description: str = ""
    use_when: str = ""
    not_for: dict[str, str] = Key(default={}, description="Another tool's name, and the case that is its job.")
    writes: bool | None = None
    preview: bool = Key(default=True, description="Whether a write needs a confirmed preview.")


class Param(Section):
    """One argument of the tool. It is required unless it has a default or is optional."""

    type: Annotated[Literal["string", "integer", "number", "boolean", "date", "array"], AnyCase] = "string"
    description: str = ""
    default: Any = None
    optional: bool = False
    enum: list[str | int] | None = None
    secret: bool = Key(default=False, description="Never repeated in any text or log.")
    example: Any = Key(default=None, description="The value that `shaper check` shapes samples with.")

    @property
    def required(self) -> bool:
        return self.default is None and not self.optional


class Request(Section):
    method: Annotated[Literal["get", "head", "post", "put", "patch", "delete"], AnyCase] = "get"
    url: str
    query: dict[str, Any] = {}
    headers: dict[str, str] = {}
    body: dict[str, Any] | list[Any] | str | None = None
    body_format: Annotated[Literal["json", "form", "xml"] | None, AnyCase] = Key(
        default=None, description="By default json for a table and xml for text."
    )
    encoding: Charset = Key(default="utf-8", description="The charset of the URL and of a form or XML body.")
    timeout: PositiveFloat = Key(default=15, description="Seconds for one try.")
    deadline: PositiveFloat = Key(default=30, description="No retry starts later than this many seconds in.")
    idempotency_header: str | None = Key(default=None, description="Sent with a fresh key; lets a write retry.")

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        origin = re.match(r"(?:https?://[^/?#]+|\$\{\w+\}[^/?#]*)", self.url, re.IGNORECASE)
        if not origin:
            raise ValueError("url must begin with http://, https:// or a ${VARIABLE}")
        if any(match[2] for match in PLACEHOLDER.finditer(origin[0])):
            raise ValueError("an argument cannot be part of the url's host")
        if "?" in self.url or "#" in self.url:
            raise ValueError("put the url's query in the query table")
        if self.body is not None and isinstance(self.body, str) != (self.format == "xml"):
            raise ValueError("body is text for xml, and a table for json or form")
        if self.format == "form" and not isinstance(self.body, dict):
            raise ValueError("a form's body is a table")
        return self

    @property
    def format(self) -> str:
        return self.body_format or ("xml" if isinstance(self.body, str) else "json")

    def placeholders(self) -> list[re.Match[str]]:
        texts = _texts([self.url, self.query, self.headers, self.body])
        return [match for text in texts for match in PLACEHOLDER.finditer(text)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


class Paging(Section):
    style: Annotated[Literal["cursor", "link", "page", "offset"], AnyCase]
    param: str | None = Key(default=None, description="The query parameter that takes the position.")
    size: str | None = Key(default=None, description="The query parameter that takes max_rows.")
    first: int | None = Key(default=None, description="The first page's number (1) or first row's offset (0).")

    @property
    def argument(self) -> str:
        """The tool's own argument for the position, which the request may also use as a placeholder."""
        return "cursor" if self.style == "link" else self.style

    @property
    def arguments(self) -> tuple[str, ...]:
        return (self.argument, "skip", "per_page") if self.style == "page" else (self.argument, "skip")
