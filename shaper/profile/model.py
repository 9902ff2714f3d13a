"""The profile."""

import keyword
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, NonNegativeInt, PositiveInt, ValidationError, model_validator
from pydantic import Field as Key
from pydantic.json_schema import SkipJsonSchema

from shaper.errors import ProfileError, Retry, suggest
from shaper.profile import files
from shaper.profile.auth import Auth, Tls
from shaper.profile.base import AnyCase, Charset, Code, OneOrMany, PathText, Section, TemplateText
from shaper.profile.fields import Column, Fields, compile_columns
from shaper.profile.formats import INPUT_FORMATS
from shaper.profile.query import Query
from shaper.profile.request import Paging, Param, Request, added_arguments, arguments_in
from shaper.redaction.personal import FormName
from shaper.tokens import DEFAULT_TOKENIZER, TOKENIZERS, get_tokenizer
from shaper.wording.words import Template, words_for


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
    columns: list[str] = Key(
        default=[],
        description="The columns that a description names for a want's SELECT, with no whitelist. [] names none.",
    )
    writes: bool | None = None
    preview: bool = Key(default=True, description="Whether a write needs a confirmed preview.")


FORMATS = ("markdown", "tsv", "csv", "records", "json", "sentence")


def _format(name: str) -> str:
    if name not in FORMATS:
        from tabulate import tabulate_formats

        if name not in tabulate_formats:
            raise ValueError(f"unknown format {name!r}{suggest(name, [*FORMATS, *tabulate_formats])}")
    return name


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        hint = suggest(name, available_timezones())
        raise ValueError(f"unknown zone {name!r}{hint if len(hint) < 80 else '; use one like Asia/Seoul'}") from None


def _tokenizer(name: str) -> str:
    if name not in TOKENIZERS:
        raise ValueError(f"unknown tokenizer {name!r}{suggest(name, TOKENIZERS)}")
    return name


def _key_pattern(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError(f"{text!r} names no key")
    if re.search(r"[.,\[]", text):
        raise ValueError(f"{text!r} is not the name of one key; a name is denied at any depth, so give no path")
    return text


KeyPattern = Annotated[str, AfterValidator(_key_pattern)]


class Profile(Section):
    """How one tool's responses are shaped. It takes the keys of a profile file: see docs/profiles.md.

    A mistake raises ProfileError, naming the key and the nearest valid spelling.

        Profile(name="erp-stock", rows="data.items", fields=["ITEM_CD", "ITEM_NM"])
    """

    name: str | None = Key(default=None, description="The file's stem by default.")
    extends: str | None = Key(default=None, description="The name or path of a profile to start from.")

    rows: PathText | None = Key(default=None, description="Path to the records; found in the data by default.")
    columns: PathText | None = Key(default=None, description="For rows that are arrays: path to their names.")
    key: str | None = Key(default=None, description="For rows in a map: the field that holds the map's key.")
    fields: Fields | Literal["*"] | None = Key(default=None, description='The whitelist, or "*" for every field.')
    extra_fields: Fields | None = Key(default=None, description="Not shown, but open to read_result.")
    total: PathText | None = Key(default=None, description="Path to the source's total.")
    next: PathText | None = Key(default=None, description="Path to the source's cursor or has-more flag.")

    deny: Annotated[list[KeyPattern], OneOrMany] = Key(default=[], description='Keys to withhold; "*" is any text.')
    mask: Annotated[list[Annotated[FormName, AnyCase]], OneOrMany] = Key(default=[], description="Forms to mask.")

    where: str | None = Key(default=None, description="A JMESPath condition that a row must meet.")
    sort: Annotated[list[str], OneOrMany] = Key(default=[], description='Columns or paths; "-x" descends.')
    summary: Annotated[list[str], OneOrMany] = Key(default=[], description="count, count(x), sum, min, max.")

    max_rows: PositiveInt = 20
    max_chars: PositiveInt = Key(default=200, description="Cap on a table cell.")
    whole_up_to: NonNegativeInt = Key(default=4000, description="With no whitelist, the tokens that are shown whole.")
    max_bytes: PositiveInt = Key(default=16000, description="Cap on the whole text.")
    max_tokens: PositiveInt | None = None
    tokenizer: Annotated[str, AnyCase, AfterValidator(_tokenizer)] = DEFAULT_TOKENIZER

    format: Annotated[str, AnyCase, AfterValidator(_format)] = Key(default="markdown", examples=list(FORMATS))
    template: TemplateText | None = Key(default=None, description="A row's sentence, with {column} in it.")
    overview: bool | None = Key(default=None, description="Describe the rows that are cut; on with no whitelist.")
    fold: bool | None = Key(default=None, description="State constant columns once; on for chosen fields.")

    source: str | None = Key(default=None, description="The label's source; the name by default.")
    label: TemplateText | Literal[False] = "[{source} · {time}]"
    timestamp: PathText | None = Key(default=None, description="Path to the response's own as-of time.")
    timezone: Annotated[str, AfterValidator(_zone)] | None = None

    language: Annotated[Literal["en", "ko"], AnyCase] = "en"
    empty: TemplateText | None = None
    more: TemplateText | None = None
    done: TemplateText | None = None

    input: Annotated[Literal[tuple(INPUT_FORMATS)] | None, AnyCase] = None  # type: ignore[valid-type]
    encoding: Charset | None = None

    error: Errors = Key(default_factory=Errors)
    require: list[Rule] = []
    tool: Tool = Key(default_factory=Tool)
    params: dict[str, Param] = {}
    request: Request | None = None
    auth: Auth | None = None
    tls: Tls | None = None
    paging: Paging | None = None

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**files.inherit(keys).keys)
        except ValidationError as error:
            raise ProfileError(_explain(error)) from None

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> Self:
        """Reads a path, or a name from $SHAPER_PROFILES, then ./profiles, then the bundled profiles."""
        file = files.find(name)
        return cls.from_file_keys(file, files.read_file(file).keys)

    @classmethod
    def from_file_keys(cls, file: Path, keys: dict[str, Any]) -> Self:
        """The profile with the keys that were read from `file`, which a mistake names."""
        try:
            return cls(**keys)
        except ProfileError as error:
            raise ProfileError(f"{file}: {error}") from None

    def replace(self, **keys: Any) -> Self:
        """A copy with these keys changed, checked as a new profile is."""
        return type(self)(**{key: getattr(self, key) for key in self.model_fields_set} | keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self.sets_max_rows == other.sets_max_rows and super().__eq__(other)

    @property
    def whitelist(self) -> Fields:
        """The fields by name. It is empty where they are chosen from the data."""
        return self.fields if isinstance(self.fields, dict) else {}

    @property
    def sets_max_rows(self) -> bool:
        """Whether the cap was given. With no whitelist, only then does it cut a response that would fit whole."""
        return "max_rows" in self.model_fields_set

    @property
    def writes(self) -> bool:
        return bool(self.done) if self.tool.writes is None else self.tool.writes

    def query_over(self, columns: list[Column]) -> Query | None:
        return Query(self.where, self.sort, self.summary, columns) if self.where or self.sort or self.summary else None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_columns()
        self._check_budget()
        if self.request:
            self._check_request(self.request)
        elif stray := [key for key in ("paging", "auth", "tls") if getattr(self, key)]:
            raise ValueError(f"{stray[0]}: needs a [request]")
        return self

    def _check_columns(self) -> None:
        shown, extra = self.whitelist, self.extra_fields or {}
        if shown and self.input == "text":
            raise ValueError("fields: plain text has none to choose from")
        if extra and not shown:
            raise ValueError("extra_fields: needs fields")
        if both := shown.keys() & extra.keys():
            raise ValueError(f"extra_fields: {min(both)!r} is in fields already")
        self.query_over(compile_columns(shown | extra, None))
        if (self.format == "sentence") != (self.template is not None):
            raise ValueError('template: goes with format = "sentence", and that needs one')
        if self.template:
            names = Template(self.template).names
            if not shown or not names:
                raise ValueError("template: needs fields, and a {column} to show")
            for name in names:
                if name not in shown:
                    raise ValueError(f"template: no column {name!r}{suggest(name, shown)}")

    def _check_budget(self) -> None:
        words = words_for(self.language)
        label = self.label and self.label.replace("{source}", self.source or self.name or "")
        frame = "\n".join(
            [
                (label or "").replace("{time}", "2000-01-01T00:00+00:00"),
                self.done or words("done") if self.writes else "",
                words("of_received", shown=1, received=1000),
                words("narrow"),
            ]
        )
        if self.max_bytes < (needed := len(frame.encode(errors="replace"))):
            raise ValueError(f"max_bytes: the label and notices alone take {needed}")
        if self.max_tokens and self.max_tokens < (needed := get_tokenizer(self.tokenizer).count(frame)):
            raise ValueError(f"max_tokens: the label and notices alone take {needed}")

    def _check_request(self, request: Request) -> None:
        if request.method not in ("get", "head") and self.tool.writes is None:
            raise ValueError(f"tool.writes: say true or false, since {request.method.upper()} can be either")
        added = added_arguments(self.paging, writes=self.writes)
        used = set(arguments_in(request.templates))
        for name in sorted(used - {*self.params, *added}):
            as_text = "a literal { is written {{}, and a GraphQL query needs variables beside it"
            raise ValueError(f"request: nothing fills {{{name}}}{suggest(name, self.params)} ({as_text})")
        for name in self.params:
            if name in added or keyword.iskeyword(name) or not name.isidentifier() or name[0] == "_":
                raise ValueError(f"params.{name}: this name is taken or is not a Python name; choose another")
            if self.params[name].may_be_absent and name in arguments_in(request.address):
                raise ValueError(f"params.{name}: is part of the url, so it cannot be optional")
        if self.auth and self.auth.send and self.auth.send.body and not request.takes_keys:
            raise ValueError("auth.send.body: a body that is a list or raw has no place for these keys")
        if self.auth and self.auth.url:
            try:
                self.auth.request_beside(request)
            except ValidationError as error:
                raise ValueError(f"auth: {_explain(error)}") from None
        if paging := self.paging:
            if self.writes:
                raise ValueError("paging: a write cannot be paged")
            if paging.style == "cursor" and not self.next:
                raise ValueError("paging: the cursor style needs next, the path to the cursor")
            if paging.style != "link" and not paging.param and paging.argument not in used:
                raise ValueError(f"paging.param: name it, or use {{{paging.argument}}} in the request")


def _explain(error: ValidationError) -> str:
    problems = error.errors(include_url=False)
    # A union reports once for each of its members; the one that raised has the most to say.
    problem = next((each for each in problems if each["type"] == "value_error"), problems[0])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"{problem['input']!r} is not valid{suggest(str(problem['input']), choices)}"
    place = ".".join(str(part) for part in problem["loc"] if not re.search(r"^(function|literal)[-\[]", str(part)))
    return f"{place}: {message}" if place else message
